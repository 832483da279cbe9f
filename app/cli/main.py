"""The command line. Each command is a thin call into the Python function of the same name."""

import os
import sys

import typer

from lipflow.cli.capture import devices, enroll, live, serve
from lipflow.cli.clips import align, recognize, track
from lipflow.cli.graphs import check, draw, nodes, run, templates
from lipflow.cli.options import Version, one_value_each
from lipflow.cli.printing import flush_results, prepare_streams, report_error
from lipflow.cli.training import clear_cache, compare, demo, evaluate, manifest, train
from lipflow.flow.errors import LipflowError
from lipflow.parallel.endings import leave_on, signals
from lipflow.parallel.workers import ONE_THREAD, spare_the_collector

_COMMANDS = (
    serve, train, recognize, align, evaluate, compare, track, templates, live, enroll, devices,
    run, check, draw, nodes, demo, manifest, clear_cache,
)  # fmt: skip

cli = typer.Typer(
    help="Speech recognition that listens and reads lips.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in _COMMANDS:
    cli.command()(command)


@cli.callback()
def _lipflow(version: Version = False) -> None:
    pass


def main() -> None:
    os.environ.update(ONE_THREAD | os.environ)
    spare_the_collector()
    leave_on(signals("SIGINT", "SIGTERM", "SIGHUP"))
    # Typer expands wildcards on Windows only if it reads the arguments itself.
    sys.argv[1:] = one_value_each(sys.argv[1:])
    try:
        prepare_streams()
        try:
            cli(prog_name="lipflow")
        finally:
            flush_results()
    except BrokenPipeError:  # the reader has all that it wants, as `head` does
        sys.exit(1)
    except (LipflowError, OSError) as error:
        report_error(str(error))
        sys.exit(1)

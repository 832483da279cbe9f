"""The arguments and options that several commands share."""

from collections import Counter
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Exit, Option

from lipflow.progress import note


class Streams(StrEnum):
    audio = "audio"
    lips = "lips"
    both = "both"


def _profile(context: Context, wanted: bool) -> bool:
    if wanted:
        from lipflow.flow.scheduler import Run
        from lipflow.reports.tables import profile_table

        totals = Run.totals = Counter()
        context.call_on_close(lambda: note(profile_table(totals)))
    return wanted


def _jobs(context: Context, jobs: int | None) -> int | None:
    return 1 if context.params.get("profile") else jobs  # only this process's time is counted


def _version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"lipflow {version('lipflow')}")
        raise Exit


_FILES = "A video, sound file or photo; a folder of them or of numbered frames; or a manifest."
Files = Annotated[list[str], Argument(metavar="FILE", help=_FILES)]
GraphName = Annotated[str, Argument(metavar="GRAPH", help="A shipped name, YAML file or model.")]
GraphOption = Annotated[
    str | None, Option("--graph", metavar="GRAPH", help="A shipped name or a YAML file.")
]
ModelFile = Annotated[
    str | None, Option("--model", metavar="MODEL", help="By default, the shipped one.")
]
Output = Annotated[Path, Option("-o", "--output", help="The model file to write.")]
Grammar = Annotated[Path | None, Option(help="A phrase on each line, or JSGF.")]
Sets = Annotated[
    list[str] | None, Option("--set", metavar="NODE.PARAM=VALUE", help="Change the graph.")
]
Plugins = Annotated[
    list[Path] | None, Option("--plugin", help="A Python or ONNX file that the model may run.")
]
Jobs = Annotated[int | None, Option(min=1, max=1024, callback=_jobs, help="Processes to use.")]
Cluster = Annotated[str | None, Option(metavar="ADDRESS", help="Work on this Dask scheduler.")]
Fps = Annotated[float, Option(min=1, max=1000, help="For a folder of numbered frames.")]
CameraName = Annotated[str | None, Option(metavar="N|URL|FILE", help="Or 'none'.")]
MicrophoneName = Annotated[str | None, Option(metavar="NAME|FILE", help="Or 'none'.")]
AudioTrack = Annotated[
    int | None, Option(min=1, metavar="N", help="Which sound track, if not the default one.")
]
Overwrite = Annotated[
    bool, Option("--overwrite", help="Replace files even if lipflow did not write them.")
]
ActionsFile = Annotated[
    Path | None, Option("--actions", metavar="FILE", help="A program to run for each phrase.")
]
Export = Annotated[Path | None, Option(help="Write each file's words to this folder.")]
Formats = Annotated[
    list[str] | None, Option("--format", help="srt (the default), vtt, ctm or textgrid.")
]
Noise = Annotated[Path | None, Option(help="A sound file to add as noise.")]
Snrs = Annotated[list[float] | None, Option(metavar="DB...", help="By default 10 0 -10.")]
Report = Annotated[Path | None, Option(help="Write a self-contained HTML page.")]
Json = Annotated[bool, Option("--json", help="Print JSON Lines.")]
Cache = Annotated[bool, Option(help="Reuse the tracking of earlier runs.")]
_PROFILE = "Show each node's share of the time, in one process."
Profile = Annotated[bool, Option("--profile", callback=_profile, is_eager=True, help=_PROFILE)]
Version = Annotated[bool, Option("--version", callback=_version, help="Show the version and exit.")]


def one_value_each(arguments: list[str]) -> list[str]:
    """`--snr 10 0 -10` and compare's `--graph a b` as the parser wants them."""
    result: list[str] = []
    for argument in arguments:
        option, given, _ = (result or [""])[-1].partition("=")
        number = argument.lstrip("+-").replace(".", "", 1).isdecimal()
        graph = (
            result[:1] == ["compare"] and argument[:1] != "-" and argument[-4:].lower() != ".csv"
        )
        if (number and option == "--snr") or (graph and option == "--graph"):
            result[-1:] = [*(result[-1:] if given else ()), f"{option}={argument}"]
        else:
            result.append(argument)
    return result

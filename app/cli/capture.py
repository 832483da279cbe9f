"""Commands that use the camera and the microphone."""

import json
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import lipflow
from lipflow.cli.options import (
    ActionsFile,
    CameraName,
    Grammar,
    GraphOption,
    Jobs,
    Json,
    MicrophoneName,
    ModelFile,
    Output,
    Plugins,
    Profile,
    Sets,
)
from lipflow.progress import note


def serve(
    model: Annotated[
        str | None, Option("--model", metavar="MODEL", help="Kept up to date; it may be new.")
    ] = None,
    grammar: Grammar = None,
    actions: ActionsFile = None,
    port: Annotated[int, Option(min=0, max=65535, help="By default, any that is free.")] = 0,
    browser: Annotated[
        bool | None, Option(help="Open the page. By default, if this is a terminal.")
    ] = None,
    settings: Sets = None,
    plugins: Plugins = None,
) -> None:
    """Open a page that listens, takes phrases and learns lips."""
    lipflow.serve(
        model,
        grammar=grammar,
        actions=actions,
        port=port,
        browse=sys.stdout.isatty() if browser is None else browser,
        settings=settings or (),
        plugins=plugins or (),
    )


def live(
    model: ModelFile = None,
    camera: CameraName = None,
    microphone: MicrophoneName = None,
    view: Annotated[bool, Option("--view", help="Serve a page that shows it at work.")] = False,
    as_json: Json = False,
    refused: Annotated[bool, Option("--refused", help="With --json, print refusals too.")] = False,
    grammar: Grammar = None,
    actions: ActionsFile = None,
    learn: Annotated[
        Path | None, Option(metavar="MODEL", help="Learn your lips from what you say, into this.")
    ] = None,
    settings: Sets = None,
    plugins: Plugins = None,
    profile: Profile = False,
) -> None:
    """Recognise from the camera and the microphone, as you speak."""
    for sentence in lipflow.live(
        model,
        camera=camera,
        microphone=microphone,
        view=view,
        refused=True,
        grammar=grammar,
        actions=actions,
        learn=learn,
        settings=settings or (),
        plugins=plugins or (),
    ):
        if sys.stderr.isatty():  # each guess overwrites the last
            guess = "" if sentence.final or not sentence.words else f"{sentence.text} ..."
            print(f"\r\x1b[K{guess}", end="", file=sys.stderr, flush=True)
        if (refusal := sentence.refusal) and not (as_json and refused):
            note(f"refused: {refusal.reason}")
        elif sentence.final:
            print(json.dumps(sentence.as_json()) if as_json else sentence.text, flush=True)


def enroll(
    phrases: Annotated[list[str], Argument(metavar="PHRASE", help="Each in quotes.")],
    output: Output,
    takes: Annotated[int, Option(help="Of each phrase.")] = 5,
    other: Annotated[float, Option(help="Seconds of anything else, to learn to refuse.")] = 30.0,
    camera: CameraName = None,
    microphone: MicrophoneName = None,
    graph: GraphOption = None,
    settings: Sets = None,
    jobs: Jobs = None,
    profile: Profile = False,
) -> None:
    """Record your own phrases, voiced or silent, and train."""
    done = lipflow.enroll(
        phrases,
        output,
        takes=takes,
        other=other,
        camera=camera,
        microphone=microphone,
        graph=graph or "avsr",
        settings=settings or (),
        jobs=jobs,
        progress=True,
    )
    shares = ", ".join(f"{streams} {share:.0%}" for streams, share in done.accuracy.items())
    print(f"Phrases right, cross-validated: {shares or 'none'}")
    for pair in done.alike:
        print("These look alike on the lips: '{}' and '{}'".format(*pair))
    print(f"The takes are in {done.manifest.parent}. Next: lipflow live --model {output}")


def devices() -> None:
    """List the cameras and microphones."""
    for kind, names in lipflow.devices().items():
        print(f"{kind}:", *names or ["none found"], sep="\n  ")

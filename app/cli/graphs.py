"""Commands that run and show graphs and their parts."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import lipflow
from lipflow.cli.options import (
    AudioTrack,
    Fps,
    GraphName,
    Plugins,
    Profile,
    Sets,
)
from lipflow.cli.printing import print_json
from lipflow.progress import note


def run(
    graph: GraphName,
    file: Annotated[str | None, Argument(metavar="[INPUT]", help="The file to read.")] = None,
    model: Annotated[Path | None, Option(help="Where nodes get what they have learnt.")] = None,
    npz: Annotated[Path | None, Option(help="Save the outputs as arrays instead.")] = None,
    plot: Annotated[Path | None, Option(help="Draw the streams instead, as .png or .svg.")] = None,
    show: Annotated[
        list[str] | None,
        Option(metavar="NODE[.PORT]", help="This stream, in place of the outputs."),
    ] = None,
    start: Annotated[float, Option(min=0, help="Seconds into the file.")] = 0.0,
    end: Annotated[float | None, Option(min=0, help="Where to stop.")] = None,
    audio_track: AudioTrack = None,
    fps: Fps = 25.0,
    settings: Sets = None,
    plugins: Plugins = None,
    profile: Profile = False,
) -> None:
    """Run any graph, and print its outputs as JSON Lines."""
    clip = file and lipflow.Clip(file, start=start, end=end, fps=fps, audio_track=audio_track)
    for sample in lipflow.run(
        graph,
        clip,
        npz=npz,
        plot=plot,
        show=show or (),
        model=model,
        settings=settings or (),
        plugins=plugins or (),
    ):
        print_json(sample, flush=file is None)


def check(graph: GraphName, settings: Sets = None, plugins: Plugins = None) -> None:
    """Check a graph, and show the type of every stream."""
    print(lipflow.check(graph, settings or (), plugins or ()))


def draw(
    graph: GraphName,
    dot: Annotated[bool, Option("--dot", help="For Graphviz.")] = False,
    settings: Sets = None,
    plugins: Plugins = None,
) -> None:
    """Print a graph as a Mermaid diagram."""
    print(lipflow.draw(graph, settings or (), plugins or (), dot))


def nodes(name: Annotated[str | None, Argument(help="Show this one in full.")] = None) -> None:
    """List the nodes and graphs that a graph may use."""
    from lipflow.commands.nodes import node_list, node_page

    print(node_page(name) if name else node_list())


def templates(
    folder: Annotated[Path, Argument(help="A new folder.")],
    model: Annotated[Path | None, Option(help="By default, the shipped set.")] = None,
) -> None:
    """Write a set of lip templates as YAML, to look at or edit."""
    note(f"wrote {lipflow.templates(folder, model)}")

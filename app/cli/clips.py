"""Commands that read clips."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from lipflow.cli.options import (
    AudioTrack,
    Cluster,
    Export,
    Files,
    Formats,
    Fps,
    Grammar,
    GraphOption,
    Jobs,
    Json,
    ModelFile,
    Overwrite,
    Plugins,
    Profile,
    Sets,
    Streams,
)
from lipflow.cli.printing import print_json, report_error
from lipflow.flow.errors import LipflowError, read_text
from lipflow.progress import note, some

_LONGEST_TRANSCRIPT = 20_000_000  # bytes


def recognize(
    files: Files,
    model: ModelFile = None,
    streams: Annotated[Streams, Option(case_sensitive=False, help="What to use.")] = Streams.both,
    grammar: Grammar = None,
    as_json: Json = False,
    export: Export = None,
    formats: Formats = None,
    overwrite: Overwrite = False,
    audio_track: AudioTrack = None,
    fps: Fps = 25.0,
    settings: Sets = None,
    plugins: Plugins = None,
    jobs: Jobs = 1,
    cluster: Cluster = None,
    profile: Profile = False,
) -> None:
    """Print the words said in each file."""
    from lipflow.commands.recognize import recognize_all
    from lipflow.formats.manifests import named_clips

    failed, clips = False, named_clips(files, fps, audio_track)
    for result in recognize_all(
        clips,
        model,
        streams=streams.value,
        grammar=grammar,
        export=export,
        formats=formats or (),
        overwrite=overwrite,
        settings=settings or (),
        plugins=plugins or (),
        jobs=jobs,
        cluster=cluster,
        progress=True,
    ):
        if as_json:
            print_json(result.as_json())
        elif result.read:
            print(f"{result.file}: {result.text}" if len(clips) > 1 else result.text)
        if result.absent:
            note(f"{result.file}: nothing to recognise: {result.absent}")
        elif not (as_json or result.text or result.error):
            reasons = "; ".join(dict.fromkeys(refusal.reason for refusal in result.refused))
            why = f" ({reasons})" if reasons else ""
            note(f"{result.file}: nothing that this model knows was said{why}")
        failed |= report_error(result.error)
    raise typer.Exit(failed)


def align(
    files: Files,
    text: Annotated[str | None, Option(help="What is said; a manifest has its own.")] = None,
    text_file: Annotated[Path | None, Option(help="The same, from a file.")] = None,
    model: ModelFile = None,
    streams: Annotated[Streams, Option(case_sensitive=False, help="What to use.")] = Streams.both,
    as_json: Json = False,
    export: Export = None,
    formats: Formats = None,
    overwrite: Overwrite = False,
    audio_track: AudioTrack = None,
    fps: Fps = 25.0,
    plugins: Plugins = None,
    jobs: Jobs = 1,
    cluster: Cluster = None,
    profile: Profile = False,
) -> None:
    """Print the times of the words and phones of a known transcript."""
    from lipflow.commands.align import align_all
    from lipflow.formats.manifests import named_clips
    from lipflow.reports.tables import word_line

    if text is not None and text_file:
        raise LipflowError("give --text or --text-file, and not both")
    failed = False
    for result in align_all(
        named_clips(files, fps, audio_track),
        read_text(text_file, _LONGEST_TRANSCRIPT) if text_file else text,
        model=model,
        streams=streams.value,
        export=export,
        formats=formats or (),
        overwrite=overwrite,
        plugins=plugins or (),
        jobs=jobs,
        cluster=cluster,
        progress=True,
    ):
        if as_json:
            print_json(result.as_json())
        for word in () if as_json else result.words:
            print(word_line(result.file, word))
        failed |= report_error(result.error)
    raise typer.Exit(failed)


def track(
    files: Files,
    as_json: Json = False,
    csv: Annotated[Path | None, Option(help="Write a row for each frame.")] = None,
    crops: Annotated[Path | None, Option(help="Write steady mouth clips to this folder.")] = None,
    overlay: Annotated[Path | None, Option(help="Draw on the video, or on a .png sheet.")] = None,
    praat: Annotated[
        Path | None, Option(help="Write the measures as tiers to this folder.")
    ] = None,
    preset: Annotated[str | None, Option(help="Crop for auto-avsr or av-hubert.")] = None,
    overwrite: Overwrite = False,
    faces: Annotated[str, Option(help="talker, or all: each with its number.")] = "talker",
    eyes_mm: Annotated[
        float | None, Option(help="The distance between the pupils; adds sizes in millimetres.")
    ] = None,
    graph: GraphOption = None,
    audio_track: AudioTrack = None,
    fps: Annotated[
        float | None, Option(min=1, max=1000, help="Of the crops, and of numbered frames.")
    ] = None,
    settings: Sets = None,
    plugins: Plugins = None,
    jobs: Jobs = 1,
    cluster: Cluster = None,
    profile: Profile = False,
) -> None:
    """Find the face, eyes and lips in each frame."""
    from lipflow.commands.track import track_all
    from lipflow.formats.files import check_outputs
    from lipflow.formats.manifests import named_clips
    from lipflow.reports.tables import frame_line

    check_outputs([csv], files)  # a manifest is an input too
    failed, found = False, dict[str, bool]()
    for frame in track_all(
        named_clips(files, fps or 25.0, audio_track, written=crops),
        csv=csv,
        crops=crops,
        overlay=overlay,
        praat=praat,
        preset=preset,
        crop_rate=fps,
        plugins=plugins or (),
        overwrite=overwrite,
        faces=faces,  # type: ignore[arg-type]
        eyes_mm=eyes_mm,
        lips=as_json,
        graph=graph,
        settings=settings or (),
        jobs=jobs,
        cluster=cluster,
        progress=True,
    ):
        if "error" not in frame and not found.get(frame["file"]):
            found[frame["file"]] = bool(frame["face"] or frame["mouth"])
        if as_json:
            print_json(frame)
        elif "error" not in frame and not (csv or crops or overlay or praat):
            print(frame_line(frame))
        failed |= report_error(frame.get("error"))
    if faceless := [file for file in found if not found[file]]:
        note(f"no face was found in {len(faceless)} of {len(found)}: {some(faceless)}")
    raise typer.Exit(failed)

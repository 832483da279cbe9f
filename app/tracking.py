"""Face, eyes and lips, frame by frame."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from lipflow.clips import Clip, ClipLike, as_clips
from lipflow.encoding import video_file
from lipflow.exports import saving_csv
from lipflow.feeding import failure, run_clip
from lipflow.files import check_outputs, outputs_in
from lipflow.flow.errors import LipflowError
from lipflow.flow.scheduler import joined
from lipflow.flow.stream import Block
from lipflow.loading import GraphLike, Settings
from lipflow.model import Model, open_graph
from lipflow.nodes.io.decoding import DamagedFile
from lipflow.overlay import check_overlay, write_overlay
from lipflow.workers import over_clips

Frame = dict[str, Any]

_COLUMNS = {"face": "face", "eyes": "eyes", "centre": "mouth", "lips": "lips", "cavity": "cavity"}


def track(
    clips: ClipLike | Iterable[ClipLike],
    *,
    csv: str | Path | None = None,
    crops: str | Path | None = None,
    overlay: str | Path | None = None,
    graph: GraphLike | Model = "track",
    settings: Settings = (),
    jobs: int | None = 1,
    cluster: str | None = None,
    progress: bool = False,
) -> Iterator[Frame]:
    """A dictionary for each frame, as `track --json` prints it, or one with a file's `error`.

    The files asked for are written as the frames are taken, and are whole once all have been.
    """
    model, listed = open_graph(graph, settings), as_clips(clips)
    if not model.outputs.keys() & _COLUMNS or (crops and "image" not in model.outputs):
        raise LipflowError(
            f"track needs a graph with outputs among {', '.join(_COLUMNS)} and image"
        )
    if overlay:
        check_overlay(Path(overlay), listed)
    names = [clip.name for clip in listed]
    crop_files = outputs_in(crops, names, ".mp4") if crops else [None] * len(listed)
    check_outputs([csv, overlay, *crop_files], [file for clip in listed for file in clip.files])
    work = list(zip(listed, crop_files))
    frames = over_clips(_track, work, (model, overlay), jobs, cluster, progress and "tracking")
    if csv:
        frames = saving_csv(frames, csv)
    return frames


def _track(
    job: tuple[Clip, Path | None], model: Model, overlay: str | Path | None
) -> Iterator[Frame]:
    clip, crop_file = job
    wanted = {*_COLUMNS, *["image"] * bool(crop_file)}
    ports = {name: port for name, port in model.outputs.items() if name in wanted}
    drawn: list[Frame] = []
    error, seen = None, False
    try:
        with ExitStack() as stack:
            try:
                for blocks in joined(run_clip(model, clip, ports.values(), "lips"), ports):
                    if crop_file and not seen:
                        video = stack.enter_context(video_file(crop_file, quality=12))
                    if crop_file:
                        for time, image in zip(blocks["image"].times, blocks["image"].values):
                            video.add(time, image)
                    seen, frames = True, _frames(clip.name, blocks)
                    drawn += frames if overlay else []
                    yield from frames
            except DamagedFile as damage:  # what was read is still saved
                error = str(damage)
        if not (seen or error):
            raise LipflowError(f"{clip.name}: it has no picture")
        if overlay and drawn:
            write_overlay(Path(overlay), clip, drawn)
    except LipflowError as raised:
        error = failure(clip, raised)
    if error:
        yield {"file": clip.name, "error": error}


def _frames(file: str, blocks: dict[str, Block]) -> list[Frame]:
    times = next(iter(blocks.values())).times.round(4).tolist()
    columns: dict[str, list] = {name: [None] * len(times) for name in _COLUMNS.values()}
    for name in blocks.keys() & _COLUMNS:
        # Nodes count from the first pixel's centre; users' tools count from its corner.
        values = (
            (blocks[name].values.astype(float) + 0.5 * (name not in ("face", "cavity")))
            .round(2)
            .tolist()
        )
        valid = blocks[name].valid
        columns[_COLUMNS[name]] = [value if known else None for value, known in zip(values, valid)]
    sizes = [size or (None, None) for size in columns.pop("cavity")]
    return [
        {"file": file, "time": time, **dict(zip(columns, values)), "height": height, "width": width}
        for time, (height, width), *values in zip(times, sizes, *columns.values())
    ]

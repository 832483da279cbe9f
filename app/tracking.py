"""Face, eyes and lips, frame by frame."""

from collections.abc import Iterable, Iterator
from typing import Any

from lipflow.clips import Clip, ClipLike, as_clips
from lipflow.feeding import failure, run_clip
from lipflow.flow.errors import LipflowError
from lipflow.flow.scheduler import joined
from lipflow.flow.stream import Block
from lipflow.loading import GraphLike, Settings
from lipflow.model import Model, open_graph
from lipflow.workers import over_clips

FIELDS = ("face", "eyes", "mouth", "lips", "height", "width")

Frame = dict[str, Any]


def track(
    clips: ClipLike | Iterable[ClipLike],
    *,
    graph: GraphLike = "track",
    settings: Settings = (),
    jobs: int | None = 1,
    progress: bool = False,
) -> Iterator[Frame]:
    """A dictionary for each frame, as `track --json` prints it, or one with a file's `error`."""
    model = open_graph(graph, settings)
    return over_clips(_track, as_clips(clips), (model,), jobs, progress and "tracking")


def _track(clip: Clip, model: Model) -> Iterator[Frame]:
    ports = {name: port for name, port in model.outputs.items() if name in FIELDS}
    seen = False
    try:
        for blocks in joined(run_clip(model, clip, ports.values(), "lips"), ports):
            seen = True
            yield from _frames(clip.name, blocks)
        if not seen:
            raise LipflowError(f"{clip.name}: it has no picture")
    except LipflowError as error:
        yield {"file": clip.name, "error": failure(clip, error)}


def _frames(file: str, blocks: dict[str, Block]) -> Iterator[Frame]:
    times = next(iter(blocks.values())).times.round(4).tolist()
    columns = {name: [None] * len(times) for name in FIELDS}
    for name, block in blocks.items():
        values = block.values.astype(float).round(2).tolist()
        columns[name] = [value if valid else None for value, valid in zip(values, block.valid)]
    for time, *values in zip(times, *columns.values()):
        yield {"file": file, "time": time} | dict(zip(columns, values))

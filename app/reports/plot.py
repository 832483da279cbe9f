"""Draws a graph's streams above one another, on one axis of time."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from lipflow.flow.errors import LipflowError
from lipflow.flow.stream import Block, Stream
from lipflow.formats.files import replacing, spare
from lipflow.formats.seals import is_sealed, seal
from lipflow.nodes.kinds import COLOUR, IMAGE, SCORES, SOUND, VIDEO, WORDS

LONGEST = 120.0  # seconds

_SEALS = {".png": ".png", ".svg": ".html"}
_INCHES, _ROW, _WIDEST = 4.0, 1.25, 40.0  # for a second; for a stream; in all
_COLUMNS, _LINES = 4000, 6  # of a wave's envelope; the most values that are drawn as lines
_NATS = 12  # below each frame's best, where scores fade out
_INK = "#17665f"


def check_plot(path: Path) -> None:
    if path.suffix.lower() not in _SEALS:
        raise LipflowError(f"{path}: a plot is a .png or a .svg")
    spare(path, "plot", lambda own: is_sealed(own, "plot", _SEALS[own.suffix.lower()]), "remove it")


def is_drawable(stream: Stream) -> bool:
    return stream.kind.dtype is not object or stream.kind in (WORDS, VIDEO, COLOUR)


def write_plot(path: Path, streams: Mapping[str, tuple[Stream, Block]]) -> None:
    from matplotlib.figure import Figure

    times = [block.times[[0, -1]] for _, block in streams.values() if len(block)]
    start, end = (np.min(times), max(np.max(times), np.min(times) + 0.1)) if times else (0, 1)
    width = float(np.clip(_INCHES * (end - start), 10, _WIDEST))
    figure = Figure((width, _ROW * len(streams) + 0.6), layout="constrained")
    rows = figure.subplots(len(streams), sharex=True, squeeze=False)[:, 0]
    for axes, (name, (stream, block)) in zip(rows, streams.items()):
        axes.set_title(f"{name}: {stream}", loc="left", fontsize=9, parse_math=False)
        axes.tick_params(labelsize=8)
        if not block.valid.any():
            axes.set_yticks([])
        elif stream.kind == WORDS:
            _words(axes, block)
        elif stream.kind in (IMAGE, VIDEO, COLOUR):
            _pictures(axes, block[block.valid], (end - start) / width * _ROW * 0.7)
        elif stream.kind == SOUND:
            _wave(axes, block)
        else:
            _numbers(axes, block, stream)
    rows[-1].set(xlim=(start, end), xlabel="seconds")
    with replacing(path) as draft:
        figure.savefig(draft, format=path.suffix[1:].lower(), dpi=110)
        seal(draft, "plot", _SEALS[path.suffix.lower()])


def _wave(axes: Any, block: Block) -> None:
    firsts = np.arange(0, len(block), max(1, len(block) // _COLUMNS))
    low, high = (edge.reduceat(block.values, firsts) for edge in (np.minimum, np.maximum))
    axes.fill_between(block.times[firsts], low, high, color=_INK, linewidth=0.4)


def _pictures(axes: Any, block: Block, seconds: float) -> None:
    """Each is centred on its time, and takes up so many seconds."""
    seconds *= block.values[0].shape[1] / block.values[0].shape[0]
    for time in np.arange(block.times[0] + seconds / 2, block.times[-1] + seconds, seconds):
        if abs(block.times[nearest := abs(block.times - time).argmin()] - time) <= seconds / 2:
            extent = time - seconds / 2, time + seconds / 2, 0, 1
            axes.imshow(block.values[nearest], "gray", aspect="auto", extent=extent)
    axes.set_yticks([])


def _numbers(axes: Any, block: Block, stream: Stream) -> None:
    values = block.values.reshape(len(block), -1).astype("f4")
    if stream.kind == SCORES:
        values = (values - values.max(1, keepdims=True)).clip(-_NATS)
    values[~block.valid] = np.nan
    if values.shape[1] <= _LINES:
        axes.plot(block.times, values, linewidth=1)
        return
    colours = "bone_r" if stream.kind == SCORES else "cividis"
    rows = np.arange(values.shape[1])
    axes.pcolormesh(block.times, rows, values.T, cmap=colours, shading="nearest", rasterized=True)
    if stream.units:
        ticks = rows[:: max(1, len(rows) // 6)]
        axes.set_yticks(ticks, [stream.units.labels[tick] for tick in ticks], parse_math=False)


def _words(axes: Any, block: Block) -> None:
    for sentence in (own for own in block.values if own.final):
        spans = [(word.start, word.end, word.word, word.confidence) for word in sentence.words]
        if refusal := sentence.refusal:
            spans.append((refusal.start, refusal.end, f"refused: {refusal.reason}", 0))
        for start, end, text, sure in spans:
            axes.axvspan(start, end, facecolor=_INK, edgecolor="white", alpha=0.1 + 0.25 * sure)
            axes.text((start + end) / 2, 0.5, text, ha="center", va="center", parse_math=False)
    axes.set(ylim=(0, 1), yticks=[])

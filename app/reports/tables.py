"""Results as text for a terminal."""

from collections.abc import Mapping, Sequence
from typing import Any

from lipflow.clips import STREAMS
from lipflow.nodes.search.sentence import Word
from lipflow.reports.contrasts import contrasts, worth_showing
from lipflow.reports.scores import Score


def columns(rows: Sequence[Sequence[str]], align: str = "<") -> str:
    widths = [max(map(len, column)) for column in zip(*rows)]
    lines = (
        "  ".join(f"{cell:{align}{width}}" for cell, width in zip(row, widths)) for row in rows
    )
    return "\n".join(line.rstrip() for line in lines)


def noise_name(snr: float | None) -> str:
    return "clean" if snr is None else f"{snr:g} dB"


def rate_with_interval(score: Score) -> str:
    return "{:.1%} ({:.1%}-{:.1%})".format(score.wer, *score.interval)


def false_commands(score: Score) -> str:
    accepted = f", {score.accepted():.1%} accepted" if score.spoken else ""
    return f"{score.false_per_hour() or 0:.1f} ({score.false_commands()}){accepted}"


def _score_grids(scores: Sequence[Score]) -> dict[str, list[list[str]]]:
    """One model's tables by their titles: a row for each noise, and a column for each stream."""
    first, own = scores[0], {(score.snr, score.streams): score for score in scores}
    cells = {}
    if first.spoken:
        cells[f"Word error rate (95% interval) on {first.words} words"] = rate_with_interval
    if first.others:
        minutes = 60 * first.other_hours
        cells[f"False commands an hour (in all) in {minutes:.1f} minutes with no text"] = (
            false_commands
        )
    levels, header = dict.fromkeys(snr for snr, _ in own), ["noise", *STREAMS.values()]
    return {
        title: [
            header,
            *([noise_name(snr), *(cell(own[snr, s]) for s in STREAMS)] for snr in levels),
        ]
        for title, cell in cells.items()
    }


def _contrast_grids(scores: Sequence[Score]) -> dict[str, list[list[str]]]:
    first, rows = scores[0], []
    for own in contrasts(worth_showing(scores)):
        score, against = own.score, ["", ""]
        if own.interval and own.difference is not None and own.p is not None:
            points = (100 * value for value in (own.difference, *own.interval))
            against = ["{:+.1f} ({:+.1f} to {:+.1f})".format(*points), f"{own.p:.2g}"]
        cells = [noise_name(score.snr), STREAMS[score.streams], score.model]
        cells += [rate_with_interval(score), *against] * bool(first.spoken)
        rows.append(cells + [false_commands(score)] * bool(first.others))
    header = ["noise", "streams", "model"]
    header += ["word errors", "points from the first", "p"] * bool(first.spoken)
    header += ["false an hour"] * bool(first.others)
    return {f"On {first.words} words, with 95% intervals and a paired test": [header, *rows]}


def grids(scores: Sequence[Score]) -> dict[str, list[list[str]]]:
    """Tables by their titles. Several models share one, which sets each against the first."""
    several = len({score.model for score in scores}) > 1
    return (_contrast_grids if several else _score_grids)(scores)


def score_table(scores: Sequence[Score], named: bool = True) -> str:
    alone = len({score.model for score in scores}) == 1
    name = f", {scores[0].model}" if named and alone else ""
    return "\n\n".join(
        f"{title}{name}\n{columns(rows, '>' if alone else '<')}"
        for title, rows in grids(scores).items()
    )


def profile_table(seconds: Mapping[str, float]) -> str:
    total = sum(seconds.values()) or 1
    spent = sorted(seconds.items(), key=lambda item: -item[1])
    return columns(
        [("node", "seconds", "share"), *((n, f"{s:.3f}", f"{s / total:.1%}") for n, s in spent)],
        ">",
    )


def word_line(file: str, word: Word) -> str:
    phones = "  ".join(f"{phone.phone} {phone.start:.2f}" for phone in word.phones)
    return f"{file}  {word.start:.2f} to {word.end:.2f} s  {word.word}  ({phones})"


def frame_line(frame: dict[str, Any]) -> str:
    found = "the mouth is covered" if frame["face"] else "no face"
    if frame["mouth"]:
        found = "mouth at {:.1f}, {:.1f}".format(*frame["mouth"])
    if frame["height"] is not None:
        found += f"  height {frame['height']:.1f}  width {frame['width']:.1f}"
    if frame.get("height_mm") is not None:
        found += f"  ({frame['height_mm']:.1f} by {frame['width_mm']:.1f} mm)"
    if frame.get("number"):
        found = f"face {frame['number']}{', speaking' * frame['speaking']}: {found}"
    return f"{frame['file']}  {frame['time']:.3f} s  {found}"

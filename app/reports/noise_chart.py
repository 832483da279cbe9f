"""A chart of word error rate against noise, for each model and stream."""

from collections.abc import Sequence
from html import escape

from lipflow.clips import STREAMS
from lipflow.reports.scores import Score
from lipflow.reports.tables import noise_name, rate_with_interval

_DASHES = ("", "7 4", "2 4", "10 3 2 3")
_WIDTH, _HEIGHT, _LEFT, _TOP = 720, 330, 50, 14


def noise_chart(scores: Sequence[Score]) -> str:
    """The error axis is a square root, so that 1% and 80% can both be read."""
    models = list(dict.fromkeys(score.model for score in scores))
    levels = sorted({score.snr for score in scores}, key=lambda snr: -1e9 if snr is None else -snr)
    top = max(1.0, *(score.interval[1] for score in scores))

    def x(snr: float | None) -> float:
        return round(_LEFT + (_WIDTH - _LEFT) * (levels.index(snr) + 0.5) / len(levels), 1)

    def y(rate: float) -> float:
        return round(_HEIGHT - (_HEIGHT - _TOP) * (rate / top) ** 0.5, 1)

    parts = [
        f'<path class="rule" d="M{_LEFT} {y(rate)}H{_WIDTH}"/>'
        f'<text x="{_LEFT - 8}" y="{y(rate) + 4}" text-anchor="end">{rate:.0%}</text>'
        for rate in (0, 0.01, 0.05, 0.1, 0.25, 0.5, 1)
    ]
    parts += [
        f'<text x="{x(s)}" y="{_HEIGHT + 22}" text-anchor="middle">{noise_name(s)}</text>'
        for s in levels
    ]
    series = [(model, streams) for model in models for streams in STREAMS]
    legend = []
    for number, (model, streams) in enumerate(series):
        own = sorted(
            (s for s in scores if (s.model, s.streams) == (model, streams)), key=lambda s: x(s.snr)
        )
        nudge = 5 * (number - (len(series) - 1) / 2)
        dash = _DASHES[models.index(model) % len(_DASHES)]
        line = " ".join(f"{x(s.snr) + nudge},{y(s.wer)}" for s in own)
        marks = "".join(
            f'<path d="M{x(s.snr) + nudge} {y(s.interval[0])}V{y(s.interval[1])}"/>'
            f'<circle cx="{x(s.snr) + nudge}" cy="{y(s.wer)}" r="3.5">'
            f"<title>{rate_with_interval(s)}</title></circle>"
            for s in own
        )
        parts.append(
            f'<g class="{streams}"><polyline points="{line}" stroke-dasharray="{dash}"/>{marks}</g>'
        )
        swatch = f'<polyline points="0,4 28,4" stroke-dasharray="{dash}"/>'
        swatch = f'<svg width="28" height="8" class="{streams}">{swatch}</svg>'
        legend.append(
            f"<span>{swatch} {STREAMS[streams]}{f', {escape(model)}' * (len(models) > 1)}</span>"
        )
    return (
        f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT + 30}" role="img" '
        'aria-label="Word error rate against noise">'
        f'{"".join(parts)}</svg><p class="legend">{"".join(legend)}</p>'
    )

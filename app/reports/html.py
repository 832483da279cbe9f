"""One self-contained page of an evaluation: error against noise, confusions and failed clips."""

from collections import Counter
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path
from string import Template

from lipflow.clips import STREAMS
from lipflow.formats.files import replacing
from lipflow.formats.seals import seal
from lipflow.reports.contrasts import worth_showing
from lipflow.reports.noise_chart import noise_chart
from lipflow.reports.scores import Outcome, Score
from lipflow.reports.tables import grids, noise_name
from lipflow.reports.trade_off import trade_off

_CONFUSIONS = 10


def write_report(
    path: str | Path,
    scores: Sequence[Score],
    manifests: Iterable[object],
    noise: str | Path | None,
    method: str = "",
) -> None:
    models = list(dict.fromkeys(score.model for score in scores))
    names = ", ".join(str(own) for own in manifests if isinstance(own, str | Path))
    summary = (
        f"{scores[0].words} words in {len(scores[0].outcomes)} clips{f' of {names}' * bool(names)}"
    )
    summary += f", with {f'{noise} as noise' if noise else 'no added noise'}. {method}"
    tables = (
        f"<h2>{title}</h2>{_table(rows[0], rows[1:])}" for title, rows in grids(scores).items()
    )
    sections = (_section(model, [s for s in scores if s.model == model]) for model in models)
    page = Template((Path(__file__).parent / "report.html").read_text("utf-8")).substitute(
        summary=escape(summary),
        chart=noise_chart(scores) if scores[0].spoken and noise else "",
        sections="".join([*tables, *sections]),
    )
    with replacing(path) as draft:
        draft.write_text(page, "utf-8", "replace")
        seal(draft, "report", ".html")


def _table(header: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    """On a narrow screen each row stands alone, and its cells carry their own titles."""
    lines = [
        "".join(
            f'<td data-title="{title}">{escape(str(cell))}</td>' for title, cell in zip(header, row)
        )
        for row in rows
    ]
    if not lines:
        return "<p>None.</p>"
    titles, kind = "".join(f"<th>{title}</th>" for title in header), "wide" * (len(header) > 3)
    return f'<table class="{kind}"><tr>{titles}</tr><tr>{"</tr><tr>".join(lines)}</tr></table>'


def _section(model: str, scores: list[Score]) -> str:
    by_streams = {
        name: own
        for streams, name in STREAMS.items()
        if (own := [score for score in worth_showing(scores) if score.streams == streams])
    }
    confusions = (
        f"<div><h4>{name}</h4>{_confusions(own)}</div>" for name, own in by_streams.items()
    )
    parts = [
        f"<h2>{escape(model)}</h2>",
        trade_off([score for score in scores if score.snr is None]),
        "<h3>Words taken for others, over all noise levels</h3>",
        f'<div class="row">{"".join(confusions)}</div>',
        _by_talker([own[0] for own in by_streams.values()]),
        "<h3>Clips with errors, the worst first</h3>",
        *(_failures(name, own) for name, own in by_streams.items()),
    ]
    return f"<section>{''.join(parts)}</section>"


def _confusions(scores: list[Score]) -> str:
    errors = [pair for score in scores for outcome in score.spoken for pair in outcome.errors]
    pairs = Counter(pair for pair in errors if all(pair)).most_common(_CONFUSIONS)
    added, missed = (sum(pair[side] is None for pair in errors) for side in (0, 1))
    table = _table(("said", "taken for", "times"), ((*pair, count) for pair, count in pairs))
    return f"{table}<p>Besides, {missed} words were missed or refused, and {added} were added.</p>"


def _by_talker(scores: list[Score]) -> str:
    talkers = dict.fromkeys(outcome.speaker for outcome in scores[0].spoken)
    rows = []
    for talker in talkers if len(talkers) > 1 else ():
        own = [[o for o in score.spoken if o.speaker == talker] for score in scores]
        words = sum(len(outcome.said) for outcome in own[0])
        rows.append(
            [talker, words, *(f"{sum(len(o.errors) for o in its) / words:.1%}" for its in own)]
        )
    header = ["talker", "words", *(STREAMS[score.streams] for score in scores)]
    return f"<h3>By talker, with no added noise</h3>{_table(header, rows)}" * bool(rows)


def _failures(name: str, scores: list[Score]) -> str:
    failed = [(score.snr, o) for score in scores for o in score.outcomes if o.errors]
    rows = [
        (_place(o), o.speaker, noise_name(snr), " ".join(o.said) or "(no command)",
         " ".join(o.heard) or "(nothing)", len(o.errors))
        for snr, o in sorted(failed, key=lambda pair: -len(pair[1].errors))
    ]  # fmt: skip
    table = _table(("clip", "talker", "noise", "said", "recognised", "errors"), rows)
    return f"<details><summary>{name}: {len(rows)}</summary>{table}</details>"


def _place(outcome: Outcome) -> str:
    end = "the end" if outcome.end is None else f"{outcome.end:g} s"
    return outcome.file + f", {outcome.start:g} s to {end}" * bool(outcome.start or outcome.end)

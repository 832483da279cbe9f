"""Results as text for a terminal."""

import json
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from lipflow.feeding import STREAMS
from lipflow.flow.errors import LipflowError, suggest
from lipflow.inspection import list_nodes
from lipflow.loading import LIBRARY

if TYPE_CHECKING:
    from lipflow.evaluation import Score


def _columns(rows: Sequence[Sequence[str]], align: str = "<") -> str:
    widths = [max(map(len, column)) for column in zip(*rows)]
    lines = (
        "  ".join(f"{cell:{align}{width}}" for cell, width in zip(row, widths)) for row in rows
    )
    return "\n".join(line.rstrip() for line in lines)


def noise_name(snr: float | None) -> str:
    return "clean" if snr is None else f"{snr:g} dB"


def rate_with_interval(score: "Score") -> str:
    return "{:.1%} ({:.1%}-{:.1%})".format(score.wer, *score.interval)


def score_table(scores: Sequence["Score"], named: bool = True) -> str:
    tables = []
    for model in dict.fromkeys(score.model for score in scores):
        own = {(s.snr, s.streams): s for s in scores if s.model == model}
        rows = [["noise", *STREAMS.values()]]
        for snr in dict.fromkeys(snr for snr, _ in own):
            cells = [own[snr, streams] for streams in STREAMS]
            shown = map(rate_with_interval, cells)
            rows.append([noise_name(snr), *shown])
        title = f"Word error rate (95% interval) on {cells[0].words} words"
        tables.append(f"{title}{f', {model}' * named}\n{_columns(rows, '>')}")
    return "\n\n".join(tables)


def profile_table(seconds: Mapping[str, float]) -> str:
    total = sum(seconds.values()) or 1
    spent = sorted(seconds.items(), key=lambda item: -item[1])
    return _columns(
        [("node", "seconds", "share"), *((n, f"{s:.3f}", f"{s / total:.1%}") for n, s in spent)],
        ">",
    )


def frame_line(frame: dict[str, Any]) -> str:
    found = "no face"
    if frame["mouth"]:
        found = "mouth at {:.1f}, {:.1f}".format(*frame["mouth"])
    if frame["height"] is not None:
        found += f"  height {frame['height']:.1f}  width {frame['width']:.1f}"
    return f"{frame['file']}  {frame['time']:.3f} s  {found}"


def node_list() -> str:
    nodes = [(node.name, node.doc.partition("\n")[0]) for node in list_nodes()]
    files = {name: LIBRARY.graphs / f"{name}.yaml" for name in LIBRARY.graph_names()}
    graphs = [(n, f.read_text("utf-8").partition("\n")[0].lstrip("# ")) for n, f in files.items()]
    return f"Nodes\n{_columns(nodes)}\n\nGraphs\n{_columns(graphs)}"


def node_page(name: str) -> str:
    """A node's ports and parameters in Markdown, or a shipped graph's YAML."""
    if graph := LIBRARY.graph_file(name, None):
        return graph.read_text("utf-8")
    nodes = {node.name: node for node in list_nodes()}
    if name not in nodes:
        raise LipflowError(f"no node is called '{name}'{suggest(name, nodes)}")
    node = nodes[name]
    inputs, outputs = (
        ", ".join(f"`{port}` ({kind})" for port, kind in ports.items()) or "none"
        for ports in (node.inputs, node.outputs)
    )
    lines = [f"## {name}", "", node.doc, "", f"- Inputs: {inputs}", f"- Outputs: {outputs}"]
    lines += ["- Learns in `train`."] * node.learns
    lines += [
        f"- `{key}: {json.dumps(value)}` {doc}" for key, (value, doc) in node.parameters.items()
    ]
    return "\n".join(lines)

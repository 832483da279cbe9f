"""Whatever a node does, it must do the same however its input is cut into blocks."""

import numpy as np
import pytest

import lipflow
from lipflow import Model, Source, run_node
from lipflow.flow.stream import concatenate
from lipflow.library import LIBRARY
from lipflow.model import open_graph
from lipflow.playback import run_clip
from lipflow.synthetic.talker import say
from support import ROOT, end_to_end

NODES = [name for name in LIBRARY.node_names() if not issubclass(LIBRARY.node(name), Source)]


@pytest.fixture(scope="module")
def graphs(model_file, avsr, untold_file):
    """Between them, these use every node."""
    return [
        Model.load(model_file),
        Model.load(avsr, ["search.partial=0.2"]),
        Model.load(untold_file),
        Model.load(ROOT / "tests/fixtures/format-1-avsr.model"),
        open_graph("track"),
        open_graph("track-templates"),
        open_graph("hough-dct", ["mouth.face.use=face-detector"]),
        open_graph("hough-dct", ["mouth.use=cropped-mouth"]),
    ]


@pytest.fixture(scope="module")
def clip():
    """Two sentences, with a lost face and a muted stretch."""
    clip = end_to_end([say("fan on", 1), say("music low", 2)], rest=1.5)
    clip.video[50:58], clip.audio[40000:44000] = 0, 0
    return clip


def _works(step):
    return (step.node.learnt or {}).get("seconds", 1) > 0


def flattened(block):
    if block.values.dtype == object and hasattr(block.values[0], "shift"):
        return np.array([(match.number, *match.shift) for match in block.values[block.valid]])
    if block.values.dtype == object and isinstance(block.values[block.valid][0], list):
        return np.array([face.fit.points for faces in block.values[block.valid] for face in faces])
    if block.values.dtype != object:
        return block.values[block.valid].astype(float)
    words = [word for sentence in block.values for word in sentence.words]
    return np.array([(hash(w.word) % 1000, w.start, w.end, w.confidence) for w in words])


@pytest.mark.parametrize("name", NODES)
def test_output_does_not_depend_on_cuts(name, graphs, clip):
    graph, step = next(
        (g, s) for g in graphs for s in g.steps.values() if s.use == name and _works(s)
    )
    streams = run_clip(graph, clip, step.wires.values()).collect()
    inputs = {port: streams[wire] for port, wire in step.wires.items()}
    rate = graph.streams[next(iter(step.wires.values()))].rate
    units = {port: graph.streams[wire].units for port, wire in step.wires.items()}
    whole = run_node(step.node, inputs, rate, units=units)
    whole = {port: block for port, block in whole.items() if block.valid.any()}
    assert whole
    random = np.random.default_rng(0)
    for cuts in (random.uniform(0, 5, 4), random.uniform(0, 5, 60), np.arange(0, 5, 0.01)):
        pieces = run_node(step.node, inputs, rate, cuts, units)
        for port, block in ((port, pieces[port]) for port in whole):
            np.testing.assert_array_equal(block.times, whole[port].times)
            np.testing.assert_array_equal(block.valid, whole[port].valid)
            scale = abs(flattened(whole[port])).max()
            np.testing.assert_allclose(flattened(block), flattened(whole[port]), atol=1e-4 * scale)
    nothing = {port: concatenate([block[:0]]) for port, block in inputs.items()}
    assert not any(map(len, run_node(step.node, nothing, rate, units=units).values()))


def test_every_node_is_documented():
    for node in lipflow.nodes():
        assert node.doc.partition("\n")[0].endswith("."), node.name
        assert all(doc for _, doc in node.parameters.values()), node.name

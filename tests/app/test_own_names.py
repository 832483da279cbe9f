"""A user's graph, whose nodes have other names, is as good as a shipped one."""

import json
import re

import numpy as np
import pytest

import lipflow
from lipflow.capture.devices import on_devices
from lipflow.flow.clock import SimulatedClock
from lipflow.flow.scheduler import Run
from lipflow.formats.video import write_clip
from lipflow.page.monitor import Monitor, with_contour
from lipflow.synthetic.talker import say
from support import ROOT, end_to_end

NAMES = {"clip": "tape", "mouth": "front", "fused": "blend", "search": "beam", "words": "said"}


def renamed(text):
    return re.sub(r"^\w+", lambda name: NAMES.get(name[0], name[0]), text)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    arrays = dict(np.load(ROOT / "tests/fixtures/format-1-avsr.model"))
    header = json.loads(arrays["lipflow.json"].tobytes())
    graph = header["graph"]
    for entry in graph["nodes"].values():
        if isinstance(wires := entry.get("in"), dict):
            entry["in"] = {port: renamed(wire) for port, wire in wires.items()}
        elif wires:
            entry["in"] = renamed(wires).replace(".image", ".lips")
    front = graph["nodes"]["mouth"]["use"]
    front["nodes"]["cut"] = front["nodes"].pop("crop")
    front["outputs"] = {"lips": "cut.image", "where": "cut.placement"}
    graph["nodes"] = {renamed(name): entry for name, entry in graph["nodes"].items()}
    graph["outputs"] = ["said"]
    arrays["lipflow.json"] = np.frombuffer(json.dumps(header).encode(), np.uint8)
    path = tmp_path_factory.mktemp("names") / "own.npz"
    np.savez(path, **{renamed(key): array for key, array in arrays.items()})
    return lipflow.Model.load(path)


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    path = tmp_path_factory.mktemp("names") / "talk.mp4"
    write_clip(path, end_to_end([say("fan on", seed) for seed in range(3)], rest=1))
    return path


def test_recognize_and_live(model, file):
    assert lipflow.recognize(file, model, streams="lips").text == "fan on fan on fan on"
    heard = lipflow.live(model, camera=file, clock=SimulatedClock())
    assert [sentence.text for sentence in heard if sentence.final] == ["fan on"] * 3


def test_listener(model):
    with lipflow.Listener(model) as listener:
        heard = [
            s for n, f in enumerate(say("fan on").video) for s in listener.push_video(f, n / 25)
        ]
        assert [s.text for s in heard + listener.finish() if s.final] == ["fan on"]


def test_the_page(model, file):
    graph = on_devices(with_contour(model), file, file)
    monitor = Monitor(graph)
    run = Run(graph, monitor.ports.values(), clock=SimulatedClock())
    for fresh in run:
        monitor.update(fresh, run.seconds)
        if run.clock.now() > 1:
            break
    state = monitor.state(with_picture=True)
    assert list(state["weights"]) == ["audio", "lips"] and state["sees"] == "face"
    assert all(state[part] is not None for part in ("picture", "crop", "face", "lips"))


def test_enroll(file, tmp_path):
    nodes = {
        "tape": {"use": "media-file"},
        "front": {"use": "track-mouth", "in": "tape.video", "size": 48},
        "cosines": {"use": "dct", "in": "front.image"},
        "steady": {"use": "rate-aligner", "in": "cosines"},
        "said": {"use": "multistream-decoder", "in": {"eye": "steady"}},
    }
    graph, clock = {"nodes": nodes, "outputs": ["said"]}, SimulatedClock()
    output = tmp_path / "own.model"
    done = lipflow.enroll("fan on", output, takes=3, camera=file, graph=graph, jobs=1, clock=clock)
    assert "lips" in done.accuracy
    assert lipflow.recognize(say("fan on", 9), done.model).text == "fan on"

"""Plots, tiers, crops for other people's networks, and those networks as nodes."""

import wave
from dataclasses import replace

import av
import cv2
import numpy as np
import pytest
from onnx import numpy_helper, parser, save

import lipflow
from lipflow import Block, Clip, LipflowError, run_node
from lipflow.formats.manifests import read_manifests
from lipflow.formats.video import write_clip
from lipflow.model import load_graph
from lipflow.nodes.features.onnx_encoders import Lips
from lipflow.synthetic.talker import say
from support import command

POOLING = """<ir_version: 8, opset_import: ["": 13]>
lips (float[1, 1, T, 48, 48] x) => (float[1, T, 36] y) {
  pooled = AveragePool<kernel_shape=[3, 8, 8], strides=[1, 8, 8], pads=[1, 0, 0, 1, 0, 0]>(x)
  y = Reshape(pooled, shape)
}"""
FRAMING = """<ir_version: 8, opset_import: ["": 13]>
sound (float[1, N] x) => (float[1, T, 1] y) {
  rows = Reshape(x, shape)
  y = ReduceMean<axes=[2]>(rows)
}"""


def network(path, text, *shape):
    model = parser.parse_model(text)
    model.graph.initializer.append(numpy_helper.from_array(np.array([1, -1, *shape]), "shape"))
    save(model, path)
    return path


def test_a_network_gives_the_same_in_chunks_as_on_the_whole(tmp_path):
    file = network(tmp_path / "pool.onnx", POOLING, 36)
    nodes = {"a": {"use": "media-file"}, "b": {"use": "track-mouth", "in": "a.video"}}
    nodes["c"] = {"use": f"{file}:lips", "in": "b.image", "chunk": 0.4, "context": 0.04}
    node = load_graph({"nodes": nodes, "outputs": ["c"]}).steps["c"].node
    images = np.random.default_rng(0).integers(0, 256, (53, 64, 64), np.uint8)
    means = images[:, 8:56, 8:56].reshape(53, 6, 8, 6, 8).mean((2, 4)).reshape(53, 36) / 255
    for cuts in (), np.arange(0, 2, 0.07):
        made = run_node(node, {"image": Block.of(images, 25)}, cuts=cuts)["features"]
        np.testing.assert_allclose(made.times, np.arange(53) / 25, atol=1e-9)
        np.testing.assert_allclose(
            made.values[1:-1], (means[:-2] + means[1:-1] + means[2:]) / 3, 1e-4
        )


def test_features_of_sound_are_timed_by_the_samples_behind_them(tmp_path):
    file = network(tmp_path / "frames.onnx", FRAMING, 320)
    nodes = {"a": {"use": "media-file"}, "b": {"use": f"{file}:sound", "in": "a.audio", "chunk": 1}}
    ramp = Clip(audio=np.arange(48_000, dtype="f4") / 160_000)
    samples = list(lipflow.run({"nodes": nodes, "outputs": ["b"]}, ramp))
    assert len(samples) == 150
    assert all(own["time"] == pytest.approx(10 * own["value"][0], abs=1e-4) for own in samples)


def test_a_network_runs_once_for_each_clip_and_only_when_vouched_for(corpus, tmp_path, monkeypatch):
    file, calls = network(tmp_path / "pool.onnx", POOLING, 36), []
    monkeypatch.setattr(
        Lips, "begin", lambda self, begin=Lips.begin: (calls.append(self), begin(self))
    )
    graph = {"extends": "hough-dct", "nodes": {"dct": {"use": f"{file}:lips"}}}
    clips = read_manifests(corpus / "train.csv")[::4]
    for _ in range(2):
        lipflow.train(clips, tmp_path / "a.model", graph=graph, jobs=1)
    assert len(calls) == len(clips)
    with pytest.raises(LipflowError, match=r"pass --plugin pool\.onnx"):
        lipflow.recognize(say("fan on", 9), tmp_path / "a.model")
    scores = lipflow.evaluate(clips[:4], tmp_path / "a.model", plugins=[file], jobs=2)
    assert [score.wer for score in scores] == [0, 0, 0]
    network(file, POOLING.replace("AveragePool", "MaxPool"), 36)
    with pytest.raises(LipflowError, match="has changed; train again"):
        lipflow.Model.load(tmp_path / "a.model", plugins=[file])


def test_crops_for_other_networks_have_their_size_rate_and_sound(tmp_path):
    clip = say("fan on", fps=60, size=256)
    clip.video[:6] = 0
    write_clip(tmp_path / "a.mp4", clip)
    for options in "--preset auto-avsr", "--preset AV-HuBERT", "--fps 25":
        folder = options.split()[0].strip("-")
        assert (
            command("track", "a.mp4", "--crops", folder, *options.split(), cwd=tmp_path).returncode
            == 0
        )
        with av.open(tmp_path / folder / "a.mp4") as file:
            frames = [frame.to_ndarray(format="gray") for frame in file.decode(video=0)]
            assert file.streams.video[0].average_rate == 25
        assert len(frames) == pytest.approx(len(clip.video) * 25 / 60, abs=1)
        assert (len(frames[0]), frames[0].std() > 10) == (
            (64, False) if folder == "fps" else (96, True)
        )
    with wave.open(str(tmp_path / "preset/a.wav")) as file:
        sound = np.frombuffer(file.readframes(10**6), "<i2")
        assert file.getparams()[:3] == (1, 2, 16000)
    assert np.corrcoef(sound[: len(clip.audio)], clip.audio)[0, 1] > 0.9


def test_tiers_hold_what_track_gives(tmp_path):
    write_clip(tmp_path / "a.mp4", say("fan on"))
    for _ in range(2):
        frames = list(lipflow.track(tmp_path / "a.mp4", praat=tmp_path, eyes_mm=63))
    lines = (tmp_path / "a.height.RealTier").read_text().splitlines()
    values = [float(line.split()[-1]) for line in lines if "value =" in line]
    assert (
        values == [frame["height_mm"] for frame in frames] and f"size = {len(values)}" in lines[5]
    )


def test_a_plot_has_a_row_for_each_stream_on_the_way(avsr_file, tmp_path):
    clip = say("fan on")
    lipflow.run(avsr_file, clip, plot=tmp_path / "a.svg")
    drawn = (tmp_path / "a.svg").read_text("utf-8")
    assert all(
        f"<!-- {own}" in drawn for own in ("clip: sound", "mouth/crop", "dct", "heard", "fan -->")
    )
    write_clip(tmp_path / "a.mp4", replace(clip, audio=None))
    for shown in ["--show", "mouth.image"], ["--show", "mouth.eyes", "--show", "clip.audio"]:
        assert (
            command("run", "shipped", "a.mp4", "--plot", "a.png", *shown, cwd=tmp_path).returncode
            == 0
        )
    assert cv2.imread(str(tmp_path / "a.png")).std() > 5
    with pytest.raises(LipflowError, match="limit of 120 s"):
        lipflow.run(
            "shipped", Clip(audio=np.zeros(16000 * 130)), plot=tmp_path / "b.png", show="spectrum"
        )

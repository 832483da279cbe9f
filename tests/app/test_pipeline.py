"""Training, recognition and scoring, end to end, on the synthetic talker."""

import json
import random
import shutil
import zipfile
from dataclasses import replace

import numpy as np
import pytest

import lipflow
from lipflow import Clip, LipflowError, Model
from lipflow.formats.video import write_clip
from lipflow.synthetic.talker import SENTENCES, babble, say
from support import assert_same, command, json_lines

PLUGIN = """
from lipflow import FEATURES, Node

class Scale(Node):
    inputs = outputs = {"features": FEATURES}

    def fit(self, corpus):
        return {"scale": max(abs(u.inputs["features"].values).max() for u in corpus)}

    def process(self, features):
        return features.with_values(features.values / self.learnt["scale"])
"""


def test_evaluate_shows_lips_helping_in_noise(corpus, model_file, tmp_path):
    write_clip(tmp_path / "noise.mp4", Clip(audio=babble(5)))
    result = command("evaluate", corpus / "test.csv", "--model", model_file, "--noise",
                     tmp_path / "noise.mp4", "--snr", 10, -10, "--json", "--jobs", 1)  # fmt: skip
    wer = {(line["streams"], line["snr"]): line["wer"] for line in json_lines(result.stdout)}
    assert len(wer) == 9
    assert wer["audio", None] == wer["both", None] == 0
    assert wer["lips", None] <= 0.1
    assert wer["both", -10] < wer["audio", -10] / 2


def test_recognize_goes_on_after_a_bad_file(corpus, model_file):
    good = str(corpus / "test/003.mp4")
    result = command("recognize", "missing.mp4", good, "--model", model_file, "--json")
    bad, heard = json_lines(result.stdout)
    assert result.returncode == 1 and bad.keys() == {"file", "error"}
    assert (heard["file"], heard["text"]) == (good, SENTENCES[3])
    assert 0.2 < heard["words"][0]["start"] < heard["words"][1]["start"] < heard["words"][1]["end"]


@pytest.mark.parametrize("fps", [15, 30])
def test_arrays_at_any_frame_rate(model_file, fps):
    clip = say("phone off", 5, fps)
    assert lipflow.recognize(replace(clip, audio=None), model_file).text == "phone off"


@pytest.mark.parametrize("missing", ["audio", "video"])
def test_a_corpus_with_one_stream_trains(missing):
    texts = ["lights", "music", "phone"]
    clips = [replace(say(text, seed), **{missing: None}) for seed, text in enumerate(texts * 4)]
    model = lipflow.train(clips, graph="hough-dct", jobs=1)
    assert [lipflow.recognize(say(text, 99), model).text for text in texts] == texts


def test_two_jobs_train_the_same_model(corpus, model_file):
    alone = Model.load(model_file).arrays()
    together = lipflow.train(corpus / "train.csv", graph="hough-dct", jobs=2).arrays()
    for name, array in alone.items():
        assert_same(array, together[name])


def test_a_model_runs_a_plugin_only_when_told_to(corpus, tmp_path):
    (tmp_path / "mine.py").write_text(PLUGIN)
    graph = tmp_path / "mine.yaml"
    graph.write_text("extends: hough-dct\nnodes:\n  cepstra: {use: 'mine.py:Scale'}\n")
    lipflow.train(corpus / "train.csv", tmp_path / "m", graph=graph, jobs=2)
    clip = corpus / "test/000.mp4"
    assert (
        "pass --plugin mine.py" in command("recognize", clip, "--model", "m", cwd=tmp_path).stderr
    )
    result = command("recognize", clip, "--model", "m", "--plugin", "mine.py", cwd=tmp_path)
    assert result.stdout.strip() == SENTENCES[0]


def test_an_interrupted_save_leaves_the_old_model_whole(model_file, tmp_path, monkeypatch):
    def interrupted(file, **_):
        file.write(b"half")
        raise KeyboardInterrupt

    path = shutil.copy(model_file, tmp_path / "old.model")
    monkeypatch.setattr(np, "savez", interrupted)
    with pytest.raises(KeyboardInterrupt):
        Model.load(model_file).save(path)
    assert path.read_bytes() == model_file.read_bytes()
    assert list(tmp_path.iterdir()) == [path]


def test_train_refuses_before_it_can_do_harm(corpus, tmp_path):
    (tmp_path / "bad.mp4").write_text("not a video")
    manifest = tmp_path / "m.csv"
    manifest.write_text(f"path,text\nbad.mp4,hello\n{corpus}/test/000.mp4,lights on\n")
    for output, message in [(manifest, "also an input"), (tmp_path / "no/m", "no folder"),
                            (tmp_path / "m", "bad.mp4: not a video")]:  # fmt: skip
        with pytest.raises(LipflowError, match=message):
            lipflow.train(manifest, output, jobs=1)
    assert not (tmp_path / "m").exists()


def test_a_damaged_model_opens_whole_or_gives_a_clear_error(model_file, tmp_path):
    chance, content = random.Random(0), model_file.read_bytes()
    whole = Model.load(model_file).arrays()
    for _ in range(60):
        at = chance.choice(
            [chance.randrange(len(content)), len(content) - chance.randrange(1, 1500)]
        )
        rest = chance.choice(
            [b"", bytes([content[at] ^ 1 << chance.randrange(8)]) + content[at + 1 :]]
        )
        (tmp_path / "bad").write_bytes(content[:at] + rest)
        try:
            arrays = Model.load(tmp_path / "bad").arrays()
        except LipflowError as error:
            assert "bad: " in str(error)
        else:
            assert all(np.array_equal(arrays[name], array) for name, array in whole.items())


def test_a_newer_format_is_named(tmp_path):
    header = np.frombuffer(json.dumps({"format": 99, "graph": {}}).encode(), np.uint8)
    np.savez(tmp_path / "new.npz", **{"lipflow.json": header})
    assert zipfile.is_zipfile(tmp_path / "new.npz")
    with pytest.raises(LipflowError, match="format 99 needs a newer lipflow"):
        Model.load(tmp_path / "new.npz")


def test_run_prints_any_graphs_outputs(corpus, model_file):
    [line] = json_lines(command("run", model_file, corpus / "test/001.mp4").stdout)
    assert (line["output"], line["value"]["text"]) == ("words", SENTENCES[1])
    nodes = {"clip": {"use": "media-file"}, "mfcc": {"use": "mfcc", "in": "clip.audio"}}
    samples = list(lipflow.run({"nodes": nodes, "outputs": ["mfcc"]}, Clip(audio=babble(1))))
    assert len(samples) == 100 and len(samples[5]["value"]) == 13 and samples[5]["time"] == 0.05


def test_a_grammar_file_limits_what_is_heard(corpus, model_file, tmp_path):
    grammar = tmp_path / "g.jsgf"
    grammar.write_text("public <s> = lights (off | up);")
    heard = lipflow.recognize(corpus / "test/000.mp4", model_file, grammar=grammar).text
    assert heard in ("lights off", "lights up")

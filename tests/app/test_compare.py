"""Variants on the same folds, their differences, and the report."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import lipflow
from lipflow import Clip, LipflowError
from lipflow.commands import compare
from lipflow.formats.manifests import read_manifests, write_manifest
from lipflow.learning.folds import make_folds
from lipflow.reports.html import write_report
from lipflow.reports.scores import Outcome, Score
from lipflow.reports.statistics import paired
from page_support import CHROMIUM, chromium
from support import command, json_lines

SOUND = """
nodes:
  clip:   {use: media-file}
  mfcc:   {use: mfcc, in: clip.audio}
  scores: {use: multistream-hmm, in: {audio: mfcc}, mixtures: 1}
  words:  {use: viterbi-decoder, in: scores}
outputs: [words]
"""


@pytest.fixture
def folder(corpus, tmp_path):
    clips = [c for c in read_manifests(corpus / "train.csv") if c.words[0] in ("fan", "music")]
    talkers = [replace(clip, speaker="abc"[n // 8]) for n, clip in enumerate(clips)]
    write_manifest(tmp_path / "m.csv", talkers)
    (tmp_path / "sound.yaml").write_text(SOUND)
    return tmp_path


def test_a_paired_difference_has_textbook_values():
    more = np.random.default_rng(0).integers(-2, 4, 40)
    difference, interval, _ = paired(more, [6] * 40)
    assert difference == pytest.approx(more.mean() / 6)
    assert interval == pytest.approx(stats.ttest_1samp(more / 6, 0).confidence_interval())
    assert paired([1] * 7 + [-1, 0, 0], [6] * 10)[2] == pytest.approx(stats.binomtest(7, 8).pvalue)
    assert paired([0, 0, 0], [6] * 3) == (0, (0, 0), 1)


def test_every_clip_is_scored_once_and_never_by_a_model_that_met_it():
    clips = [Clip(f"{n}.mp4", "abc"[n % 3], "xy"[n % 2]) for n in range(12)]
    for folds in make_folds(clips, 4), make_folds(clips, "speaker"):
        assert Counter(clip for fold in folds for clip in fold.scored) == Counter(clips)
        assert all({*fold.training} == {*clips} - {*fold.scored} for fold in folds)
        assert all({clip.text for clip in fold.scored} == {*"abc"} for fold in folds)
    with pytest.raises(LipflowError, match="also to be trained on"):
        make_folds(clips, None, [Clip("./3.mp4")])


def test_the_command_gives_one_table_or_a_line_for_each_variant(folder):
    words = "compare m.csv --graph sound.yaml hough-dct --folds speaker --jobs 1"
    table = command(*words.split(), "--report", "r.html", cwd=folder).stdout
    assert table.count("paired test") == 1 and "hough-dct" in table
    assert "m.csv, with no added noise" in (folder / "r.html").read_text()
    result = command(*words.split(), "--json", cwd=folder)
    sound, both = (
        {own["streams"]: own for own in line["scores"]} for line in json_lines(result.stdout)
    )
    assert result.stderr.count("done before") == 6
    assert sound["lips"]["wer"] == 1 and sound["lips"]["p"] is None and both["lips"]["words"] == 48
    assert both["lips"]["difference_interval"][1] < 0 and both["lips"]["p"] < 0.001


def test_work_is_shared_and_a_stopped_run_resumes(folder, monkeypatch):
    trained, train = [], compare.train

    def counted(*arguments, **options):
        trained.append(options["graph"].steps["scores"].node.mixtures)
        if len(trained) == 3:
            raise KeyboardInterrupt
        return train(*arguments, **options)

    def run():
        vary = {"scores.mixtures": [1, 2], "words.beam": [300, 400]}
        return lipflow.compare(folder / "m.csv", folder / "sound.yaml", vary=vary, folds=2, jobs=1)

    monkeypatch.setattr(compare, "train", counted)
    with pytest.raises(KeyboardInterrupt):
        run()
    assert len({score.model for score in run()}) == 4 and trained == [1, 2, 1, 1, 2]
    (folder / "m.csv").write_text((folder / "m.csv").read_text().replace("fan up", "fan low", 1))
    run()
    assert len(trained) == 9


@pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
def test_the_report_has_every_failure_and_fits_a_phone(tmp_path):
    def score(model, streams, wrong):
        heard = [("fan", "off"), ()] * (wrong // 2) + [("fan", "on")] * (20 - wrong)
        clips = [f"some/long/folder/of/talker-{n}/01.mp4" for n in range(20)]
        outcomes = [
            Outcome(f, "ann", ("fan", "on"), own, start=1.5) for f, own in zip(clips, heard)
        ]
        return Score(model, streams, None, outcomes)

    models = {"first": 12, "<b>second": 2}
    scores = [score(m, s, n) for m, n in models.items() for s in ("audio", "lips", "both")]
    write_report(tmp_path / "r.html", scores, ["dev.csv"], None)
    with chromium(width=320) as context:
        page = context.new_page()
        page.goto((tmp_path / "r.html").as_uri())
        page.locator("summary").first.click()
        failures = page.locator("details").first
        assert failures.locator("td:first-child").count() == 12
        assert "talker-11/01.mp4, 1.5 s to the end" in failures.inner_text()
        assert (
            "-37.5 (" in (table := page.locator("table").first.inner_text())
            and "<b>second" in table
        )
        assert page.locator(".row td").all_inner_texts()[:3] == ["on", "off", "6"]
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

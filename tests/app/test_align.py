"""Times for a known transcript, against the synthetic English voice."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from praatio import textgrid

import lipflow
from english_talker import SWITCH, TIMER, speak
from lipflow import Clip, LipflowError
from lipflow.formats.manifests import read_manifests
from lipflow.formats.video import write_clip
from support import DATA, command, json_lines, needs_data


def test_words_and_phones_go_to_every_format(tmp_path):
    write_clip(tmp_path / "a.mp4", clip := speak(0))
    formats = [word for name in ("srt", "vtt", "ctm", "textgrid") for word in ("--format", name)]
    result = command(
        "align", "a.mp4", "--text", clip.text, "--json", "--export", "out", *formats, cwd=tmp_path
    )
    [line] = json_lines(result.stdout)
    phones = [phone for word in line["words"] for phone in word["phones"]]
    assert line["text"] == SWITCH and [phone["phone"] for phone in phones[:3]] == ["T", "ER", "N"]
    assert all(one["start"] < one["end"] <= other["start"] for one, other in pairwise(phones))
    grid = textgrid.openTextgrid(str(tmp_path / "out/a.TextGrid"), False)
    assert grid.maxTimestamp == pytest.approx(len(clip.video) / 25, abs=0.07)
    assert (
        len(grid.getTier("phones").entries) == len(phones)
        and len([*(tmp_path / "out").iterdir()]) == 7
    )
    assert (tmp_path / "out/a.phones.ctm").read_text().split()[:5:4] == ["a", "T"]


def test_the_lips_alone_place_words_near_where_the_sound_does():
    heard, seen = (lipflow.align(speak(1), streams=own).words for own in ("audio", "lips"))
    assert (
        np.median([abs(one.start - other.start) for one, other in zip(heard, seen, strict=True)])
        < 0.1
    )


def test_a_recording_longer_than_a_window_keeps_its_place():
    one = np.concatenate([speak(0).audio, speak(1).audio])
    sound = np.concatenate([np.tile(one, 8), np.zeros(40 * 16000, "f4"), np.tile(one, 8)])
    result = lipflow.align(Clip(audio=sound), f"{SWITCH} {TIMER} " * 16)
    starts = np.array([word.start for word in result.words]).reshape(16, -1)
    starts -= (np.arange(16) * len(one) / 16000 + 40 * (np.arange(16) >= 8))[:, None]
    assert not result.error and abs(starts - starts[0]).max() < 0.1


def test_a_text_that_does_not_fit_is_reported():
    clip = replace(speak(0), video=None)
    for text in TIMER, "turn the garden", f"{SWITCH} and then open all of the windows upstairs":
        [result] = lipflow.align([clip], text)
        assert "does not fit" in result.error and "windows" not in result.text
    with pytest.raises(LipflowError, match="does not fit"):
        lipflow.align(clip, "please call my mother")
    with pytest.raises(LipflowError, match="cannot sound out 水"):
        lipflow.align(clip, "水")


@needs_data
def test_real_clips():
    for result in lipflow.align(read_manifests(DATA / "grid/original.csv")):
        assert len(result.words) == 6 and not result.error

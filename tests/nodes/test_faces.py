"""Faces that are covered, turned, far off or several, all drawn by the synthetic talker."""

from itertools import groupby, islice

import av
import cv2
import numpy as np
import pytest

import lipflow
from lipflow import Block, Clip, LipflowError
from lipflow.nodes.face.network_fitter import NetworkFitter
from lipflow.reports.frames import frames_of
from lipflow.synthetic.talker import Gesture, draw_face, say
from support import end_to_end

SPEECH = end_to_end([say("fan up", 1), say("lights low", 2)]).video  # 192 pixels each way
STILL = say("on", 5).video[0]
MOUTH, EYES = np.array([96, 131]), 39  # pixels


def tracked(video, **options):
    return list(lipflow.track(Clip(video=np.ascontiguousarray(video)), **options))


def heights(frames):
    return np.array([frame["height"] for frame in frames], float)


def staged(*casts, size=(192, 420)):
    """Each cast is pictures, and their left edge in each frame. Later ones are in front."""
    video = np.full((len(casts[0][0]), *size, 3), (58, 74, 96), np.uint8)
    for pictures, lefts in casts:
        for stage, picture, left in zip(video, pictures, np.broadcast_to(lefts, len(video))):
            stage[:192, left : left + 120] = picture[:, 36:156]
    return video


def test_the_opening_follows_what_was_drawn_with_teeth_or_without():
    openings = np.linspace(0.1, 1, 10)
    for teeth in 0, 1:
        gestures = (Gesture(0, 0, 0, 0, 0, opening, 0.2, teeth) for opening in openings)
        found = heights(tracked([draw_face(gesture, np.zeros(3), 384) for gesture in gestures]))
        assert np.corrcoef(found, openings)[0, 1] > 0.97
        assert found[-1] == pytest.approx(28, rel=0.25)


def test_a_moustache_does_not_hide_the_opening():
    video = SPEECH.copy()
    video[:, 120:127, 76:116] //= 3
    assert np.corrcoef(heights(tracked(video)), heights(tracked(SPEECH)))[0, 1] > 0.9


def test_a_covered_mouth_gives_a_face_but_no_lips():
    video = SPEECH[:30].copy()
    video[10:20, 112:160, 62:130] = (192, 136, 112)
    frames = tracked(video)
    assert all(frame["face"] and frame["eyes"] for frame in frames)
    assert [bool(frame["lips"]) for frame in frames] == [n not in range(10, 20) for n in range(30)]
    assert frames[15]["visibility"] < 0.2 < 0.8 < frames[25]["visibility"]
    assert (
        lipflow.recognize(Clip(video=video[10:20]), streams="lips").absent == "the mouth is covered"
    )


def test_a_mouth_alone_is_no_face():
    mouths = [cv2.resize(picture[108:158, 62:130], None, fx=3, fy=3) for picture in SPEECH[:25]]
    assert not any(frame["face"] for frame in tracked(mouths))


@pytest.mark.parametrize("degrees", [45, 90, -90])
def test_a_face_on_its_side_is_found_and_measured_as_upright(degrees):
    turn = cv2.getRotationMatrix2D((95.5, 95.5), degrees, 1)
    frames = tracked([cv2.warpAffine(p, turn, (192, 192), borderMode=1) for p in SPEECH[:35]])
    assert np.hypot(*(frames[0]["mouth"] - turn @ [*MOUTH, 1])) < 0.15 * EYES
    assert np.corrcoef(heights(frames), heights(tracked(SPEECH[:35])))[0, 1] > 0.95


def test_a_fractal_is_no_face():
    with av.open("mandelbrot=s=640x480", format="lavfi") as pattern:
        video = [frame.to_ndarray(format="rgb24") for frame in islice(pattern.decode(), 100)]
    assert not any(frame["face"] for frame in tracked(video))


def test_a_far_face_is_found_in_a_large_picture():
    picture = np.full((1080, 1920, 3), 40, np.uint8)
    picture[400:510, 800:910] = cv2.resize(STILL, (110, 110), interpolation=cv2.INTER_AREA)
    [frame] = tracked(picture[None])
    assert np.hypot(*(frame["mouth"] - MOUTH * 110 / 192 - (800, 400))) < 4


def test_a_face_is_found_in_the_first_frame_after_black():
    frames = tracked(np.concatenate([np.zeros((101, 192, 192, 3), np.uint8), SPEECH[:3]]))
    assert [bool(frame["lips"]) for frame in frames[100:]] == [False, True, True, True]


def test_an_empty_room_is_seldom_combed_and_yet_a_newcomer_on_their_side_is_found(monkeypatch):
    sweeps, sweep = [], NetworkFitter.sweep
    monkeypatch.setattr(NetworkFitter, "sweep", lambda *own: sweeps.append(0) or sweep(*own))
    room = np.broadcast_to(np.linspace(40, 200, 192, dtype=np.uint8)[:, None], (200, 192, 192, 3))
    assert not any(frame["face"] for frame in tracked(room))
    assert len(sweeps) <= 2 * len(NetworkFitter.sweeps)  # in eight seconds
    frames = tracked(np.concatenate([room, np.rot90(SPEECH[:35], axes=(1, 2))]))
    assert frames[-1]["lips"]


def test_the_talker_is_kept_through_a_blank_frame():
    talker = SPEECH.copy()
    talker[30] = 0
    frames = tracked(staged(([STILL] * len(talker), 0), (talker, 280)))
    assert not frames[30]["mouth"] and all(f["mouth"][0] > 280 for f in frames[31:])


def test_two_people_who_take_turns_are_each_followed_while_they_speak():
    rest = [STILL] * len(SPEECH)
    video = staged(([*SPEECH, *rest], 0), ([*rest, *SPEECH], 280))
    right = np.array([frame["mouth"][0] > 200 for frame in tracked(video)])
    assert not right[20 : len(SPEECH)].any() and right[len(SPEECH) + 20 :].all()
    everyone = tracked(video, faces="all")
    assert len(everyone) == 2 * len(video)
    for number in 1, 2:
        own = [frame for frame in everyone if frame["number"] == number]
        speaking = np.array([frame["speaking"] for frame in own])
        mine, other = np.split(speaking, 2)[:: -1 if own[0]["mouth"][0] > 200 else 1]
        assert mine.mean() > 0.4 and other[20:].mean() == 0
        assert np.isfinite(heights(own)).all()


def test_faces_keep_their_numbers_when_they_cross():
    other, lefts = STILL.copy(), np.arange(0, 300, 5)
    other[72:92, 56:136] //= 2  # dark glasses
    frames = tracked(staged(([STILL] * 60, lefts), ([other] * 60, lefts[::-1])), faces="all")
    first, *_, last = (
        {frame["number"]: frame["mouth"][0] for frame in faces if frame["mouth"]}
        for _, faces in groupby(frames, lambda frame: frame["time"])
    )
    assert first.keys() == last.keys() == {1, 2}
    assert (first[1] < first[2]) == (last[1] > last[2])


def test_area_rounding_and_millimetres_of_known_shapes():
    turns = np.exp(1j * np.pi * (1 + np.arange(12) / 6))
    inner, outer = (
        np.column_stack([a * turns.real, b * turns.imag]) for a, b in [(20, 5), (30, 15)]
    )
    streams = {"lips": inner, "outer": outer, "cavity": [10, 40], "eyes": [[0, 0], [72, 96]]}
    [frame] = frames_of("", {k: Block.of([v], 25) for k, v in streams.items()}, eyes_mm=60)
    # A regular polygon of twelve sides in a unit circle has an area of 3.
    assert (frame["area"], frame["rounding"]) == (300, 0.5)
    assert (frame["height_mm"], frame["width_mm"], frame["area_mm2"]) == (5, 20, 75)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"eyes_mm": 6.3}, "from 30 to 90 mm"),
        ({"faces": "both"}, "talker or all"),
        ({"faces": "all", "crops": "crops"}, "of the talker"),
        ({"faces": "all", "settings": ["mouth.use=find-mouth"]}, "needs a landmark-tracker"),
    ],
)
def test_options_that_cannot_work_are_refused(options, message):
    with pytest.raises(LipflowError, match=message):
        tracked(SPEECH[:1], **options)

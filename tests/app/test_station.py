"""What the page of `serve` does, without a browser."""

import json
import struct
import sys
import time
from contextlib import closing, contextmanager
from dataclasses import replace
from http.client import HTTPConnection

import cv2
import numpy as np
import pytest
from websockets.exceptions import ConnectionClosedError, InvalidStatus
from websockets.sync.client import connect

import lipflow
from lipflow import Clip
from lipflow.actions import Actions
from lipflow.commands.demo import GRAMMAR
from lipflow.commands.serve import Home, serving
from lipflow.formats.manifests import read_manifests
from lipflow.learning.noise import read_noise
from lipflow.page.station import Station
from lipflow.page.view import Tab
from lipflow.synthetic.talker import say
from page_support import Carer, chunk_message, frame_message
from support import end_to_end


@contextmanager
def visiting(path, actions=None, trains=True):
    home, carer = Home(path), Carer()
    station = Station(home.book(), home.load, home.course, Actions(actions), carer.now)
    if not trains:
        station.schooling.start = lambda course: None
    with closing(station):
        yield carer.at(station)


def until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


def mouthed(*texts, seed=0):
    takes = [say(text, seed + number) for number, text in enumerate(texts)]
    return replace(end_to_end(takes, rest=1), audio=None)


def spoken():
    """A synthetic English voice, and a wall."""
    sound = np.pad(read_noise(GRAMMAR.with_name("switch.opus")), 16000)
    wall = np.random.default_rng(0).integers(80, 99, (len(sound) // 640, 32, 32, 3), np.uint8)
    return Clip(audio=sound, video=wall)


SAID = read_manifests(GRAMMAR.with_name("said.csv"))[0].text[:-1].lower()


def test_a_typed_phrase_works_at_once_and_is_kept(tmp_path):
    with visiting(tmp_path / "home.model") as carer:
        assert not carer.play(spoken()) and carer.state()["refusal"]
        assert not carer.do("add", text=f"{SAID.capitalize()}!") and not carer.do("add", text="水")
        assert carer.play(spoken()) == [f"{SAID.capitalize()}!"]
        assert "already" in carer.do("add", text=SAID) and "a word" in carer.do("add", text="!")
        assert [phrase["sayable"] for phrase in carer.state()["phrases"]] == [True, False]
    with visiting(tmp_path / "home.model") as carer:
        assert carer.play(spoken())
        carer.do("rename", text=SAID, to="open the window")
        assert not carer.play(spoken())
    assert (tmp_path / "home-takes/phrases.txt").read_text("utf-8") == "open the window\n水\n"


def test_lips_are_taught_a_killed_training_loses_nothing_and_enroll_carries_on(tmp_path):
    path = tmp_path / "home.model"
    with visiting(path) as carer:
        for text in "Fan on", "music off":
            carer.do("add", text=text)
        carer.do("teach", text="")
        assert not carer.play(mouthed(*["fan on", "music off"] * 3))  # no lesson is acted on
        until(lambda: carer.state()["training"])
        carer.station.schooling.process.kill()
        assert "takes are kept" in until(lambda: carer.state()["training"].get("fault"))
        assert [len(phrase["takes"]) for phrase in carer.state()["phrases"]] == [3, 3]
        carer.do("train")
        until(lambda: carer.state()["training"].get("ready"))
        assert carer.play(mouthed("music off", "fan on", seed=20)) == ["music off", "Fan on"]
        carer.do("add", text="open the window")  # a phrase that is only typed spoils nothing
        assert carer.play(mouthed("fan on", seed=30)) == ["Fan on"]
        first = carer.state()["phrases"][0]["takes"][0]
        carer.do("redo", take=first)
        carer.play(mouthed("fan on", seed=40))
        until(lambda: not carer.state()["lesson"])
        takes = carer.state()["phrases"][0]["takes"]
        assert len(takes) == 3 and first not in takes
    done = lipflow.enroll(
        ["fan on", "music off"], path, takes=3, other=0, graph="hough-dct", jobs=1
    )
    assert len(read_manifests(done.manifest)) == 6


def test_a_correction_becomes_a_clip_only_when_asked_and_can_be_undone(avsr_file, tmp_path):
    (path := tmp_path / "home.model").write_bytes(avsr_file.read_bytes())
    with visiting(path, trains=False) as carer:
        assert carer.play(end_to_end([say("fan on", 5)], rest=1)) == ["fan on"]
        [number] = carer.state()["correctable"]
        assert not (tmp_path / "home-takes").exists()
        for text in "", "fan off":
            assert not carer.do("correct", number=number, text=text)
            [clip] = read_manifests(tmp_path / "home-takes/manifest.csv")
            assert (
                clip.text == text and lipflow.recognize(clip, path, streams="lips").text == "fan on"
            )
        carer.do("undo", number=number)
        assert not list((tmp_path / "home-takes").iterdir())
        assert "no longer" in carer.do("correct", number=99, text="")


def test_a_model_that_the_page_did_not_make_is_kept(avsr_file, tmp_path):
    (path := tmp_path / "home.model").write_bytes(avsr_file.read_bytes())
    (tmp_path / "home-takes").mkdir()
    for phrases in ["fan on"], ["fan off"]:
        assert list(Home(path).course(phrases)()) == [{"ready": True}]
    assert (tmp_path / "home-takes/earlier.model").read_bytes() == avsr_file.read_bytes()


def test_another_tab_or_a_sleep_takes_over_where_the_first_left_off(avsr_file):
    clip = end_to_end([say("fan on", 5)], rest=1)
    with visiting(avsr_file) as carer:
        first = carer.tab
        assert carer.play(clip) == ["fan on"]
        carer.tab, carer.time = Tab(), carer.time + 3600
        assert carer.state()["feeder"] == "another" and not carer.play(clip)
        carer.do("claim")
        assert carer.play(clip) == ["fan on"] and carer.station.state(first)["feeder"] == "another"


def test_an_action_waits_for_its_confirmation(avsr_file, tmp_path):
    program = [sys.executable, "-c", "open('ran', 'w')"]
    (file := tmp_path / "a.yaml").write_text(
        json.dumps({"fan on": {"run": program, "confirm": True}})
    )
    with visiting(avsr_file, file) as carer:
        carer.play(end_to_end([say("fan on", 5)], rest=1))
        [entry] = carer.state()["said"]
        assert entry["action"] == "asking" and not (tmp_path / "ran").exists()
        carer.do("answer", number=entry["number"], yes=True)
        until((tmp_path / "ran").exists)


HUGE = cv2.imencode(".jpg", np.zeros((8, 4000), np.uint8))[1].tobytes()


@pytest.mark.parametrize(
    ("message", "complaint"),
    [
        ("[", "does not know"),
        ('{"do": "actions"}', "does not know"),
        ('{"do": "add", "text": 5}', "right parts"),
        (json.dumps({"do": "add", "text": "a" * 201}), "limit"),
        (b"short", "without a time"),
        (struct.pack("<dI", 0, 0) + b"no picture", "not a JPEG"),
        (struct.pack("<dI", 0, 0) + HUGE, "limit"),
        (chunk_message(0, np.zeros(20_000)), "limit"),
    ],
    ids=range(8),
)
def test_a_bad_message_gets_a_complaint(tmp_path, message, complaint):
    with visiting(tmp_path / "home.model") as carer:
        carer.station.receive(carer.tab, message)
        assert complaint in carer.state()["complaint"]


def test_only_the_page_itself_is_served_and_within_limits(tmp_path):
    with serving(Home(tmp_path / "home.model"), Actions()) as server:
        here, token = f"127.0.0.1:{server.port}", server.token

        def status(path, host=here):
            with closing(HTTPConnection(here, timeout=10)) as connection:
                connection.request("GET", path, headers={"Host": host})
                return connection.getresponse().status

        assert [status(f"/{token}{end}") for end in ("/", "", "/../server.py")] == [200, 307, 404]
        assert status("/") == status(f"/{token}/", f"other.example:{server.port}") == 403
        address = f"ws://{here}/{token}/socket"
        for origin in None, "http://other.example":
            with pytest.raises(InvalidStatus, match="403"):
                connect(address, origin=origin, proxy=None)
        tiny = frame_message(0, np.zeros((8, 8, 3), np.uint8))
        for messages, code in ([bytes(1_000_001)], 1009), ([tiny] * 2600, 1008):
            with connect(address, origin=f"http://{here}", proxy=None) as tab:
                assert json.loads(tab.recv())["feeder"] == "none"
                with pytest.raises(ConnectionClosedError, match=str(code)):
                    [*map(tab.send, messages), *tab]

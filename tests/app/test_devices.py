"""Devices that misbehave, with stand-ins for the libraries that reach them."""

import queue
import threading
from contextlib import closing
from unittest.mock import Mock

import numpy as np
import pytest

from lipflow import Block
from lipflow.capture.takes import Footage, Take
from lipflow.flow.clock import Clock
from lipflow.flow.stream import objects
from lipflow.learning.noise import read_noise
from lipflow.nodes.io import camera, feeds, microphone


@pytest.fixture
def capture(monkeypatch):
    """It opens, and gives no frame."""
    capture = Mock(**{"isOpened.return_value": True, "read.return_value": (False, None)})
    monkeypatch.setattr(camera.cv2, "VideoCapture", lambda *_: capture)
    return capture


def opened():
    node = camera.Camera()
    node.clock = Clock()
    return closing(node.open())


def test_a_camera_that_gives_nothing_is_named_once(capture, caplog, monkeypatch):
    monkeypatch.setattr(feeds, "_RETRY", 0.01)
    tries = threading.Semaphore(0)
    capture.release.side_effect = tries.release
    with opened():
        assert all(tries.acquire(timeout=10) for _ in range(4))
    [message] = caplog.messages
    assert "opens, but gives nothing" in message


def test_a_camera_is_set_up_by_the_thread_that_opened_it(capture):
    openers, setters = [], []
    capture.isOpened.side_effect = lambda: openers.extend([threading.get_ident()] * 2) or True
    capture.set.side_effect = lambda *_: setters.append(threading.get_ident())
    with opened():
        assert setters[:2] == openers[:2] != []


def test_macos_is_given_time_to_ask_for_permission(capture, caplog, monkeypatch):
    monkeypatch.setattr(camera, "sys", Mock(platform="darwin"))
    monkeypatch.setattr(camera, "_ASK_EVERY", 0.01)
    capture.isOpened.side_effect = lambda: capture.isOpened.call_count > 3
    with opened():
        assert "allow it" in caplog.messages[0]


@pytest.mark.parametrize(("first", "warnings"), [(0.0, 1), (0.1, 0)])
def test_a_microphone_that_only_ever_gives_zeros_is_named_once(first, warnings, caplog):
    seconds = [(np.full(16000, level, "f4").tobytes(), 0) for level in (first, *[0] * 9)]
    chunks = Mock(**{"get.side_effect": [*seconds, queue.Empty]})
    assert len(list(microphone._captured(Mock(), Mock(), chunks, 16000, 1))) == 10
    assert ["only zeros" in message for message in caplog.messages] == [True] * warnings


def test_a_take_that_lost_a_quarter_of_its_frames_is_taken_again():
    frames = Block.of(objects([np.zeros((8, 8))] * 60), 30)
    lossy = frames[np.arange(60) % 20 < 15]
    sound = Block.of(np.zeros(32000), 16000)
    assert Take(frames, sound, frames, True, True).fault(True) is None
    assert "too busy" in Take(lossy, sound, lossy, True, True).fault(True)


def test_a_take_that_opens_with_zeros_is_saved(tmp_path):
    sound = np.append(np.zeros(48_000), np.random.default_rng(0).normal(0, 0.1, 48_000))
    take = Footage(Block.of(objects([]), 30), Block.of(sound, 16_000))
    saving = threading.Thread(target=take.save, args=[tmp_path / "a.mp4"], daemon=True)
    saving.start()
    saving.join(10)
    assert len(read_noise(tmp_path / "a.mp4")) >= len(sound)

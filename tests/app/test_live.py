"""Live recognition: replayed under a simulated clock, then through the real capture code."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time

import pytest

import lipflow
from lipflow import LipflowError
from lipflow.flow.clock import SimulatedClock
from lipflow.formats.video import write_clip
from lipflow.synthetic.talker import SENTENCES, say
from support import ROOT, command, end_to_end, json_lines

MODEL = ROOT / "tests/fixtures/format-1-avsr.model"
TEXTS = SENTENCES[1::5]


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    path = tmp_path_factory.mktemp("live") / "talk.mp4"
    write_clip(path, end_to_end([say(text, seed) for seed, text in enumerate(TEXTS)], rest=0.5))
    return path


@pytest.fixture
def start():
    started = []

    def start(*words):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL}
        started.append(subprocess.Popen(list(map(str, words)), text=True, **pipes))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


def listen(start, model, camera, microphone, *more):
    devices = "--camera", camera, "--microphone", microphone
    return start(sys.executable, "-m", "lipflow", "live", "--model", model, *devices, *more)


def wait_for(stream, pattern):
    for line in stream:
        if found := re.search(pattern, line):
            return found
    raise AssertionError(f"it ended without saying {pattern}")


def test_replay_gives_the_offline_words_promptly_with_guesses_first(recording):
    clock = SimulatedClock()
    events = [
        (s, clock.now())
        for s in lipflow.live(MODEL, camera=recording, microphone=recording, clock=clock)
    ]
    finals = [(sentence, now) for sentence, now in events if sentence.final]
    assert [sentence.text for sentence, _ in finals] == TEXTS
    assert max(now - sentence.words[-1].end for sentence, now in finals) < 0.5
    assert not events[0][0].final and events[0][1] < finals[0][0].words[-1].end + 0.2


def test_any_graph_can_use_devices(recording):
    nodes = {
        "mic": {"use": "microphone", "device": str(recording)},
        "mfcc": {"use": "mfcc", "in": "mic"},
    }
    began = time.monotonic()
    for sample in lipflow.run({"nodes": nodes, "outputs": ["mfcc"]}):
        if sample["time"] >= 0.5:
            break
    assert time.monotonic() - began >= 0.5 and len(sample["value"]) == 13


def test_a_missing_device_says_what_to_do():
    result = command("live", "--model", MODEL, "--camera", 97, "--microphone", "none")
    assert result.returncode == 1 and "lipflow devices" in result.stderr


def test_a_clip_is_no_camera():
    with pytest.raises(LipflowError, match=r"the camera must be .* not a Clip; .*Listener"):
        next(lipflow.live(MODEL, camera=say("fan on")))


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="ffmpeg stands in for a network camera")
def test_a_camera_that_goes_away_is_picked_up_again(recording, start):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        url = f"http://127.0.0.1:{probe.getsockname()[1]}"

    def serve():
        # The filter paces frames from the moment that the client connects.
        start(
            "ffmpeg",
            "-v",
            "quiet",
            "-i",
            recording,
            "-vf",
            "realtime",
            "-q:v",
            2,
            "-f",
            "mpjpeg",
            "-listen",
            1,
            url,
        )

    serve()
    live = listen(start, MODEL, url, "none", "--json")
    wait_for(live.stderr, "the camera has gone away")
    serve()
    wait_for(live.stderr, "the camera is back")
    wait_for(live.stderr, "the camera has gone away")
    live.send_signal(signal.SIGINT)
    heard = [line["text"] for line in json_lines(live.communicate(timeout=20)[0])]
    assert heard.count(TEXTS[-1]) == 2 and live.returncode == 0


@pytest.mark.skipif(
    "LIPFLOW_TEST_PULSE" not in os.environ, reason="see .ci/run for a PulseAudio stand-in"
)
def test_a_real_microphone_through_pulseaudio(recording, start, tmp_path):
    assert "pulse" in command("devices").stdout
    subprocess.run(["ffmpeg", "-v", "quiet", "-i", recording, tmp_path / "a.wav"], check=True)
    live = listen(start, MODEL, "none", "pulse", "--json")
    wait_for(live.stderr, "listening")
    time.sleep(2.5)  # an idle null sink takes two seconds to start
    subprocess.run(["paplay", tmp_path / "a.wav"], check=True)
    time.sleep(0.5)
    live.send_signal(signal.SIGINT)
    assert [line["text"] for line in json_lines(live.communicate(timeout=20)[0])] == TEXTS

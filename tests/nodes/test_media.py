import struct

import av
import cv2
import numpy as np
import pytest

from lipflow import Clip, LipflowError
from lipflow.encoding import sound_frame, video_file, write_clip
from lipflow.feeding import run_clip
from lipflow.flow.wiring import Port
from lipflow.model import open_graph
from lipflow.nodes.io.pictures import read_pictures

TONE = np.sin(2 * np.pi * 440 * np.arange(16000) / 16000).astype("f4") / 2
CARD = np.kron([[0, 80, 160], [240, 120, 40]], np.ones((32, 32))).astype(np.uint8)


def read(path, **clip):
    ports = [Port("clip", "video"), Port("clip", "audio")]
    return run_clip(open_graph("track"), Clip(path, **clip), ports).collect().values()


def looks_like(picture, expected):
    return (
        picture.shape == expected.shape
        and np.corrcoef(picture.ravel(), expected.ravel())[0, 1] > 0.95
    )


def test_times_come_from_the_container(tmp_path):
    times = [0, 0.04, 0.2, 0.23, 0.9]
    with video_file(tmp_path / "a.mkv", [sound_frame(TONE, 0.5)]) as file:
        for time in times:
            file.add(time, CARD)
    video, audio = read(tmp_path / "a.mkv")
    np.testing.assert_allclose(video.times - video.times[0], times, atol=2e-3)
    assert audio.times[(abs(audio.values) > 0.2).argmax()] - video.times[0] == pytest.approx(
        0.5, abs=0.01
    )


def test_stereo_at_44100_with_one_live_channel(tmp_path):
    tone = np.sin(2 * np.pi * 440 * np.arange(44100) / 44100) * 20000
    frame = av.AudioFrame.from_ndarray(
        np.c_[0 * tone, tone].astype("i2").reshape(1, -1), "s16", "stereo"
    )
    frame.sample_rate = 44100
    with av.open(tmp_path / "a.wav", "w") as file:
        file.mux(file.add_stream("pcm_s16le", 44100, layout="stereo").encode(frame))
    video, audio = read(tmp_path / "a.wav")
    assert not len(video) and len(audio) == 16000
    assert np.corrcoef(audio.values, TONE)[0, 1] > 0.999


def test_start_and_end_cut_both_tracks(tmp_path):
    write_clip(tmp_path / "a.mp4", Clip(audio=np.tile(TONE, 4), video=np.array([CARD] * 100)))
    video, audio = read(tmp_path / "a.mp4", start=2.4, end=3.0)
    assert (len(video), len(audio)) == (15, 9600)
    assert video.times[0] == pytest.approx(2.4) == audio.times[0]
    assert np.corrcoef(audio.values, TONE[6400:])[0, 1] > 0.99


@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_agrees_with_opencv(tmp_path, orientation):
    exif = b"Exif\0\0II*\0" + struct.pack("<IHHHIHHI", 8, 1, 0x112, 3, 1, orientation, 0, 0)
    jpeg = cv2.imencode(".jpg", CARD)[1].tobytes()
    path = tmp_path / "a.jpg"
    path.write_bytes(jpeg[:2] + b"\xff\xe1" + struct.pack(">H", len(exif) + 2) + exif + jpeg[2:])
    [(_, picture)] = read_pictures(path)
    assert looks_like(picture, cv2.imread(str(path), cv2.IMREAD_GRAYSCALE))


def test_numbered_frames_are_read_in_order_of_number(tmp_path):
    for number in (10, 9, 100):
        cv2.imwrite(str(tmp_path / f"frame{number}.png"), np.full((8, 8), number, np.uint8))
    video, audio = read(tmp_path, fps=10)
    assert [picture[0, 0] for picture in video.values] == [9, 10, 100] and not len(audio)
    assert video.times.tolist() == [0, 0.1, 0.2]


@pytest.mark.parametrize(
    ("content", "message"),
    [(None, "No such file"), (b"", "empty"), (b"hello" * 50, "not a video, sound or photo")],
)
def test_unreadable_files_get_a_clear_message(tmp_path, content, message):
    if content is not None:
        (tmp_path / "a.mp4").write_bytes(content)
    with pytest.raises(LipflowError, match=rf"a\.mp4: .*{message}"):
        read(tmp_path / "a.mp4")

import re
import struct
import wave
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from lipflow import Clip, LipflowError
from lipflow.flow.scheduler import Run
from lipflow.flow.wiring import Port
from lipflow.formats.video import sound_frame, video_file, write_clip
from lipflow.model import open_graph
from lipflow.nodes.io.channels import ChannelMixer
from lipflow.nodes.io.pictures import read_pictures
from lipflow.nodes.io.sound import read_sound
from lipflow.playback import run_clip
from lipflow.synthetic.talker import say
from support import command, end_to_end, json_lines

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


@pytest.mark.parametrize("codec", ["h264", "mpeg4"])  # the index gives only the first's size
def test_an_mp4_is_read_whether_or_not_its_index_gives_the_size(tmp_path, codec):
    with av.open(tmp_path / "a.mp4", "w") as file:
        track = file.add_stream(codec, 25, width=CARD.shape[1], height=CARD.shape[0])
        file.mux(track.encode(av.VideoFrame.from_ndarray(CARD, "gray")) + track.encode())
    [(_, picture)] = read_pictures(tmp_path / "a.mp4")
    assert looks_like(picture, CARD)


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


def encode(path, pictures, codec="mpeg2video", **settings):
    with av.open(path, "w") as file:
        track = file.add_stream(codec, 25)
        track.codec_context.height, track.codec_context.width = pictures[0].shape
        for name, value in settings.items():
            setattr(track.codec_context, name, value)
        for picture in pictures:
            file.mux(track.encode(av.VideoFrame.from_ndarray(picture, "gray")))
        file.mux(track.encode(None))
    return path


def test_non_square_pixels(tmp_path):
    path = encode(
        tmp_path / "a.mp4", [CARD[:, ::2].copy()], "libx264", sample_aspect_ratio=Fraction(2)
    )
    assert looks_like(next(read_pictures(path))[1], CARD)


def test_interlaced_video_has_no_comb(tmp_path):
    combed = CARD.copy()
    combed[1::2] = CARD[1::2, ::-1]
    path = encode(
        tmp_path / "a.ts", [combed] * 40, options={"flags": "+ildct+ilme"}, bit_rate=9_000_000
    )
    assert looks_like(next(read_pictures(path))[1], CARD)


def test_a_size_that_changes_and_timestamps_that_start_again(tmp_path):
    parts = [
        encode(tmp_path / "p.ts", [p] * 40, "libx264").read_bytes()
        for p in (CARD, CARD.repeat(2, 0))
    ]
    (tmp_path / "a.ts").write_bytes(b"".join(parts))
    video, _ = read(tmp_path / "a.ts")
    assert [picture.shape[0] for picture in video.values] == [64] * 40 + [128] * 40
    np.testing.assert_allclose(np.diff(video.times), 0.04, atol=1e-3)


def test_cover_art_is_no_picture_and_sound_may_be_kept_apart(tmp_path):
    with av.open(tmp_path / "a.mp3", "w") as file:
        sound, cover = file.add_stream("mp3", 16000, layout="mono"), file.add_stream("png")
        cover.codec_context.height, cover.codec_context.width = CARD.shape
        cover.codec_context.pix_fmt = "gray"
        file.mux([*cover.encode(av.VideoFrame.from_ndarray(CARD, "gray")), *cover.encode(None)])
        file.mux([*sound.encode(sound_frame(TONE, 0)), *sound.encode(None)])
    assert not len(next(iter(read(tmp_path / "a.mp3"))))
    video, audio = read(encode(tmp_path / "a.mpg", [CARD] * 25), audio=tmp_path / "a.mp3")
    assert len(video) == 25 and len(audio) >= 16000


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
def test_a_file_cut_short_gives_what_could_be_read(tmp_path, model_file, suffix):
    write_clip(tmp_path / "whole.mp4", end_to_end([say("fan on")] * 4, rest=1))
    path, options = tmp_path / f"cut.{suffix}", {"movflags": "faststart"} if suffix == "mp4" else {}
    with av.open(tmp_path / "whole.mp4") as whole, av.open(path, "w", options=options) as copy:
        tracks = [copy.add_stream_from_template(track) for track in whole.streams]
        for packet in whole.demux():
            if packet.dts is not None:
                packet.stream = tracks[packet.stream.index]
                copy.mux(packet)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    result = command("recognize", path, "--model", model_file, "--json")
    [line] = json_lines(result.stdout)
    assert result.returncode == 1 and line["text"].startswith("fan on")
    assert 3 < float(re.search(r"damaged at ([\d.]+) s", line["error"])[1]) < 7


def write_wav(path, samples, rate=16000):
    with wave.open(str(path), "wb") as file:
        file.setparams((samples.shape[1], 2, rate, 0, "NONE", ""))
        file.writeframes((samples * 32767).astype("<i2").tobytes())
    return path


def sound_of(path, **options):
    return np.concatenate([samples for _, samples in read_sound(path, **options)])


@pytest.mark.parametrize(
    "gains", [[1, -1], [-0.9, 1], np.eye(6)[3], np.eye(9)[8], np.eye(32)[20], [1, -1] * 16]
)
def test_any_channel_layout_keeps_its_sound(tmp_path, gains):
    samples = np.outer(TONE, gains)
    arrays = Clip(audio=samples).arrays()["audio"].values
    for mono in sound_of(write_wav(tmp_path / "a.wav", samples)), arrays:
        assert abs(np.corrcoef(mono, TONE)[0, 1]) > 0.999
        assert 0.49 < mono.std() / TONE.std() < 1.5


@pytest.mark.parametrize("layout", ["5.1", "7.1", "hexadecagonal"])
def test_planar_sound_in_the_bass_channel_alone(tmp_path, layout):
    planes = np.outer(np.eye(av.AudioLayout(layout).nb_channels)[3], TONE * 32767).astype("i2")
    frame = av.AudioFrame.from_ndarray(planes, "s16p", layout)
    frame.sample_rate = 16000
    with av.open(tmp_path / "a.nut", "w") as file:
        file.mux(file.add_stream("pcm_s16le_planar", 16000, layout=layout).encode(frame))
    assert np.corrcoef(sound_of(tmp_path / "a.nut"), TONE)[0, 1] > 0.999


@pytest.mark.parametrize("gains", [[[1, 0], [0, 1]], [[1, 1], [0, 0]], [[0, 1], [0, 0]]])
def test_ordinary_stereo_is_mixed_as_ffmpeg_mixes_it(tmp_path, gains):
    samples = np.random.default_rng(0).uniform(-0.5, 0.5, (100_000, 2)) @ gains
    path, resampler = (
        write_wav(tmp_path / "a.wav", samples, 44100),
        av.AudioResampler("flt", "mono", 16000),
    )
    with av.open(path) as file:
        mixed = [f for frame in [*file.decode(audio=0), None] for f in resampler.resample(frame)]
    expected = np.concatenate([frame.to_ndarray()[0] for frame in mixed])
    np.testing.assert_allclose(sound_of(path), expected, atol=1e-6)


def test_a_mixer_takes_small_chunks_and_outlives_nan():
    mixer, inverted = ChannelMixer(), np.c_[TONE, -TONE]
    assert np.isnan(mixer.mix(np.full((9, 2), np.nan))).all()
    mono = np.concatenate([mixer.mix(chunk) for chunk in np.array_split(inverted, 100)])
    np.testing.assert_allclose(mono, TONE, atol=1e-6)


def test_the_default_sound_track_is_read_unless_another_is_chosen(tmp_path):
    with av.open(path := tmp_path / "a.mkv", "w") as file:
        quiet, loud = (file.add_stream("pcm_f32le", 16000, layout="mono") for _ in range(2))
        loud.disposition = av.stream.Disposition.default
        for track, gain in (quiet, 0.2), (loud, 1):
            file.mux(track.encode(sound_frame(gain * TONE[:1600], 0)))

    def peak(number):
        clip, port = Clip(path, audio_track=number), Port("clip", "audio")
        graph = open_graph("track").with_parameters("clip", **clip.source_parameters())
        return Run(graph, [port]).collect()[port].values.max()

    assert [peak(None), peak(1), peak(2)] == pytest.approx([0.5, 0.1, 0.5])
    with pytest.raises(LipflowError, match="no sound track 3; it has 2"):
        peak(3)


def transport_stream(path, seconds, sound_seconds):
    """Each picture's shade is its number. There is a beep at 1 s, and a key frame every 4 s."""
    sound = np.zeros(round(16000 * sound_seconds), "f4")
    sound[16000:17600] = TONE[:1600]
    with av.open(path, "w") as file:
        video = file.add_stream("libx264", 25, {"x264-params": "keyint=100:scenecut=0:qp=1"})
        video.codec_context.width = video.codec_context.height = 32
        audio = file.add_stream("mp2", 16000, layout="mono")
        file.mux([*audio.encode(sound_frame(sound, 0)), *audio.encode(None)])
        for number in range(25 * seconds):
            planes = np.full((48, 32), number, np.uint8)
            file.mux(video.encode(av.VideoFrame.from_ndarray(planes, "yuv420p")))
        file.mux(video.encode(None))
    return path


@pytest.mark.parametrize("start", [0.5, 1.5, 3, 5.5, 7])
def test_start_and_end_between_the_key_frames_of_a_transport_stream(tmp_path, start):
    path = transport_stream(tmp_path / "a.ts", 10, 10)
    whole, _ = read(path)
    video, audio = read(path, start=start, end=start + 3)
    expected = whole.split(start)[1].split(start + 3)[0]
    assert [p[0, 0] for p in video.values] == [p[0, 0] for p in expected.values]
    assert (len(video), len(audio)) == (75, 48000)


@pytest.mark.parametrize("sound_seconds", [1.5, 2.1, 3])
def test_joined_transport_streams_stay_in_step(tmp_path, sound_seconds):
    piece = transport_stream(tmp_path / "piece.ts", 2, sound_seconds).read_bytes()
    (path := tmp_path / "a.ts").write_bytes(piece * 20)
    video, audio = read(path)
    loud = audio.times[abs(audio.values) > 0.2]
    beeps = loud[np.diff(loud, prepend=-1) > 0.5]
    assert len(video) == 1000
    np.testing.assert_allclose(beeps, video.times[25::50], atol=0.04)
    late, _ = read(path, start=30)
    assert late.times.tolist() == video.split(30)[1].times.tolist()


@pytest.mark.parametrize("name", ["photo%d.jpg", "100%.png", "50%done/photo.jpg"])
def test_a_photo_s_name_is_no_pattern(tmp_path, name, recwarn):
    (tmp_path / "50%done").mkdir()
    for other in "photo1.jpg", "photo2.jpg":
        cv2.imwrite(str(tmp_path / other), 255 - CARD)
    cv2.imwrite(str(tmp_path / name), CARD)
    [(_, picture)] = read_pictures(tmp_path / name)
    assert looks_like(picture, CARD) and not recwarn


@pytest.mark.parametrize("name", ["a.mp4", "a.wav", "a.ts", "frames"])
def test_a_start_past_the_end_is_an_error(tmp_path, name):
    write_clip(tmp_path / "a.mp4", Clip(audio=TONE, video=np.array([CARD] * 25)))
    write_wav(tmp_path / "a.wav", TONE[:, None])
    transport_stream(tmp_path / "a.ts", 2, 2)
    (tmp_path / "frames").mkdir()
    cv2.imwrite(str(tmp_path / "frames/1.png"), CARD)
    with pytest.raises(LipflowError, match=rf"{name}: start \(5 s\) is past its end"):
        read(tmp_path / name, start=5)


def test_a_start_past_the_end_of_arrays_is_an_error():
    with pytest.raises(LipflowError, match="past the end"):
        Clip(audio=TONE, start=5).arrays()

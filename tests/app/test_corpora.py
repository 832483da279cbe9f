"""Many clips at once, as a phonetician or an engineer hands them over."""

import ntpath
import os
import shutil

import joblib
import pytest

import lipflow
from lipflow import Clip, LipflowError
from lipflow.formats.files import outputs_in
from lipflow.formats.manifests import named_clips, read_manifests, write_manifest
from lipflow.formats.video import write_clip
from lipflow.nodes.io.pictures import read_pictures
from lipflow.synthetic.talker import say
from support import ROOT, command, json_lines

MODEL = ROOT / "tests/fixtures/format-1-avsr.model"


@pytest.fixture
def folder(corpus, tmp_path):
    for number, name in enumerate(["talks/ann/01.mp4", "talks/bob/01.mp4"]):
        (tmp_path / name).parent.mkdir(parents=True)
        shutil.copy(corpus / f"test/00{number}.mp4", tmp_path / name)
    return tmp_path


def test_a_folder_gives_crops_of_any_size_under_names_of_their_own(folder):
    for _ in range(2):  # our own crops may be replaced
        words = "track talks --crops talks/mouths --set mouth.size=96 --set mouth.span=2"
        assert command(*words.split(), cwd=folder).returncode == 0
    crops = sorted((folder / "talks/mouths").iterdir())
    assert [crop.name for crop in crops] == ["ann-01.mp4", "bob-01.mp4"]
    pictures = [picture for _, picture in read_pictures(crops[0])]
    assert len(pictures) == len(list(read_pictures(folder / "talks/ann/01.mp4")))
    assert pictures[0].shape == (96, 96) and pictures[0].std() > 10


def test_a_manifest_of_only_paths_lists_the_clips(folder, model_file):
    (folder / "list.csv").write_text("path\ntalks/bob/01.mp4\ntalks/ann/01.mp4\n")
    result = command("recognize", "list.csv", "--model", model_file, "--json", cwd=folder)
    assert [line["text"] for line in json_lines(result.stdout)] == ["lights off", "lights on"]
    assert "also an input" in command("track", "list.csv", "--csv", "list.csv", cwd=folder).stderr


def test_output_names_say_what_differs(tmp_path):
    clips = [Clip(name) for name in ("a/x.mp4", "a/x.mov", "b/y.mp4", "c/Y.mp4", "d/e/z.mp4")]
    clips += [Clip("long.mp4", end=1.5), Clip("long.mp4", start=1.5)]
    names = ["x.mp4", "x.mov", "b-y", "c-Y", "z", "long-0.000", "long-1.500"]
    assert [path.stem for path in outputs_in(tmp_path, clips, ".srt")] == names


@pytest.mark.parametrize(
    "words",
    [
        "track --csv talks/ann/01.mp4 talks/bob/01.mp4",
        "track talks/bob/01.mp4 --crops talks/ann",
        "run track --npz talks/ann/01.mp4 talks/bob/01.mp4",
        "enroll on -o talks/ann/01.mp4",
    ],
)
def test_a_slip_never_replaces_a_recording(folder, words):
    before = (folder / "talks/ann/01.mp4").read_bytes()
    result = command(*words.split(), cwd=folder)
    assert result.returncode == 1 and "01.mp4: exists, and is no" in result.stderr
    assert (folder / "talks/ann/01.mp4").read_bytes() == before


def test_python_calls_write_their_files_though_nobody_reads_the_results(folder, model_file):
    clip = folder / "talks/ann/01.mp4"
    frames = lipflow.track(clip, csv=folder / "lips.csv")
    lipflow.recognize([clip], model_file, export=folder)
    assert "lights on" in (folder / "01.srt").read_text()
    rows = (folder / "lips.csv").read_text().splitlines()[1:]
    assert list(frames) == list(lipflow.track(clip)) and len(rows) > 20
    with pytest.raises(LipflowError, match="lipflow manifest"):
        lipflow.train(folder / "talks")


def test_finding_nothing_is_said_but_is_no_failure(tmp_path, model_file):
    grey = say("on").video * 0 + 90
    write_clip(tmp_path / "wall.mp4", Clip(video=grey))
    tracked = command("track", "wall.mp4", "--csv", "a.csv", cwd=tmp_path)
    heard = command("recognize", "wall.mp4", "--model", model_file, cwd=tmp_path)
    assert "no face was found in 1 of 1: wall.mp4" in tracked.stderr and "nothing" in heard.stderr
    assert tracked.returncode == heard.returncode == 0 and heard.stdout == "\n"


def test_workers_follow_the_working_folder_and_leave_joblib_to_its_caller(
    folder, model_file, monkeypatch
):
    for talker, text in ("ann", "lights on"), ("bob", "lights off"):
        monkeypatch.chdir(folder / "talks" / talker)
        assert {r.text for r in lipflow.recognize(["01.mp4"] * 2, model_file, jobs=2)} == {text}
    assert joblib.Parallel(2)(joblib.delayed(abs)(n) for n in (-1, -2)) == [1, 2]


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def found_in(folder):
    clips = named_clips([str(folder)], 25)
    return [clip.files[0].relative_to(folder).as_posix() for clip in clips]


def test_a_folder_gives_clips_of_every_usual_suffix(tmp_path):
    names = [f"{n}.{s}" for n, s in enumerate(["ts", "M2TS", "flv", "mxf", "dv", "vob", "wma"])]
    touch(tmp_path, *names, "notes.txt", ".hidden/a.mp4", "folder.mp4/notes.txt")
    assert found_in(tmp_path) == names


def test_linked_folders_are_followed_once(tmp_path):
    touch(tmp_path, "corpus/own/a.mp4", "elsewhere/b.mp4", "stranger.mp4")
    links = {"corpus/linked": "elsewhere", "corpus/alias": "corpus/own", "corpus/up": "."}
    links |= {"elsewhere/back": "corpus", "elsewhere/again": "elsewhere"}
    for link, target in links.items():
        (tmp_path / link).symlink_to(tmp_path / target)
    assert found_in(tmp_path / "corpus") == ["linked/b.mp4", "own/a.mp4"]


@pytest.mark.parametrize("clip", ["talks/a.mp4", "talks/a.wav", "a.mp4"])
def test_photos_hide_no_clip(tmp_path, capsys, clip):
    touch(tmp_path, "1.jpg", "2.jpg", "3.jpg", clip)
    assert found_in(tmp_path) == [clip]
    assert "3 numbered photos are left out" in capsys.readouterr().err


def test_a_sound_beside_frames_belongs_to_them(tmp_path):
    touch(tmp_path, "1.jpg", "2.jpg", "3.jpg", "sound.wav")
    [clip] = named_clips([str(tmp_path)], 25)
    assert clip.files == [tmp_path, tmp_path / "sound.wav"]


def test_a_manifest_says_which_columns_it_ignores(tmp_path, capsys):
    touch(tmp_path, "a.mp4")
    manifest = tmp_path / "m.csv"
    manifest.write_text("path,text,onset,offset,audio_track,\na.mp4,on,1,2,2")
    [clip] = read_manifests(manifest)
    assert capsys.readouterr().err == f"{manifest}: ignoring the columns 'onset', 'offset'\n"
    assert (clip.start, clip.audio_track) == (0, 2)


def test_a_manifest_may_be_on_another_drive(tmp_path, monkeypatch):
    touch(tmp_path, "clips/a.mp4")
    with monkeypatch.context() as windows:
        windows.setattr(os.path, "relpath", lambda *_: ntpath.relpath("C:/a.mp4", "D:/"))
        write_manifest(tmp_path / "m.csv", [Clip(tmp_path / "clips/a.mp4", "on")])
    assert read_manifests(tmp_path / "m.csv")[0].path == tmp_path / "clips/a.mp4"


@pytest.mark.parametrize(
    ("has", "streams", "cause"),
    [
        ("sound", "lips", "it has no picture"),
        ("sound wall", "lips", "no face was found"),
        ("face", "audio", "it has no sound"),
        ("wall", "both", "it has no sound, and no face was found"),
        ("sound wall", "both", None),
    ],
)
def test_an_absent_stream_is_named(tmp_path, has, streams, cause):
    take = say("fan on")
    video = take.video if "face" in has else take.video * 0 + 90 if "wall" in has else None
    write_clip(
        tmp_path / "a.mp4", Clip(audio=0 * take.audio if "sound" in has else None, video=video)
    )
    result = lipflow.recognize(tmp_path / "a.mp4", MODEL, streams=streams)
    assert (result.text, result.absent, result.as_json().get("absent")) == ("", cause, cause)


def test_track_finds_its_outputs_by_kind(tmp_path):
    graph = """
    nodes:
      film:  {use: media-file}
      a:     {use: track-mouth, in: film.video, rest: 0}
      b:     {use: archetype-classifier, in: a.image, templates: shipped}
      c:     {use: template-fitter, in: {image: a.image, match: b}}
      d:     {use: contour-placer, in: {contour: c, placement: a.placement}}
      e:     {use: cavity-size, in: d}
      f:     {use: centre-refiner, in: {centre: a.centre, contour: d}}
      other: {use: dct, in: a.image, coefficients: 2}
    outputs: {face: a.eyes, box: a.face, fine: f, rough: a.centre, crop: a.image, outline: d,
              lips: c, gap: e, cavity: other}
    """
    (tmp_path / "own.yaml").write_text(graph)
    write_clip(clip := tmp_path / "a.mp4", Clip(video=say("on").video[:10]))
    frames = list(lipflow.track(clip, graph=tmp_path / "own.yaml", crops=tmp_path / "crops"))
    assert frames == list(lipflow.track(clip, graph="track-templates"))
    assert frames[-1]["height"] is not None
    assert len(list(read_pictures(tmp_path / "crops/a.mp4"))) == 10
    quick = list(lipflow.track(clip, crops=tmp_path / "crops"))
    assert quick[-1]["mouth"] and quick[-1]["lips"] is None

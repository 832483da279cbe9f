import cv2
import numpy as np
import pytest
from scipy.stats import entropy

import lipflow
from lipflow import Block, Clip, run_node
from lipflow.flow.wiring import Port
from lipflow.model import open_graph
from lipflow.nodes.face import face_tracker
from lipflow.nodes.face.eye_locator import centre_votes
from lipflow.nodes.face.eye_smoother import EyeSmoother
from lipflow.nodes.geometry import cut, placement
from lipflow.nodes.imaging import blurred
from lipflow.nodes.mouth.hough_forest import Forest
from lipflow.nodes.mouth.hough_training import class_uncertainty, spatial_uncertainty, train_forest
from lipflow.playback import run_clip
from lipflow.synthetic.talker import Gesture, draw_face, say
from support import end_to_end

RANDOM = np.random.default_rng(0)
FACE = draw_face(Gesture(0, 0, 0, 0, 0, 0, 0, 0), np.zeros(3), 384)
EYES, MOUTH = np.array([[153, 166], [231, 166]]), np.array([192, 261])  # as drawn


def moving(shifts, scale=0.5):
    maps = [np.array([[scale, 0, x], [0, scale, y]]) for x, y in shifts]
    soft = cv2.GaussianBlur(FACE, (0, 0), 0.8)
    return np.array(
        [cv2.warpAffine(soft, m, (320, 240), borderMode=cv2.BORDER_REPLICATE) for m in maps]
    )


def test_blur_agrees_with_opencv():
    image = RANDOM.normal(size=(20, 30)).astype("f4")
    expected = cv2.GaussianBlur(image, (11, 11), 1.5, borderType=cv2.BORDER_REPLICATE)
    np.testing.assert_allclose(blurred(image, 1.5), expected, atol=1e-5)


def test_a_cut_does_not_depend_on_resolution():
    scene = cv2.resize(RANDOM.uniform(80, 170, (30, 30)), (600, 600))
    large = (scene + RANDOM.uniform(-80, 80, scene.shape)).astype(np.uint8)  # would alias
    small = cv2.resize(large, (100, 100), interpolation=cv2.INTER_AREA)
    near = cut(small, placement(1 + 0j, 30 + 30j), (40, 40))
    far = cut(large, placement(6 + 0j, 182.5 + 182.5j), (40, 40))
    assert np.corrcoef(near.ravel(), far.ravel())[0, 1] > 0.85  # without averaging, 0.4


def test_isophotes_vote_for_the_centre_of_a_dark_spot_only():
    y, x = np.mgrid[:21, :25]
    spot = np.exp(-((x - 14) ** 2 + (y - 8) ** 2) / 18).astype("f4")
    votes = centre_votes(-spot, 0.5, 5.0)
    assert votes[8, 14] > 0.9 * votes.sum() > 0
    assert centre_votes(spot, 0.5, 5.0).sum() == 0


def test_kalman_filter_smooths_and_rides_through_a_blink():
    face = Block.of(np.tile([0.0, 0, 100, 100], (60, 1)), 25)
    true = np.array([[30.0, 40], [70, 40]])
    seen = true + RANDOM.normal(0, 1, (60, 2, 2))
    seen[30:35, :, 1] -= 12  # the brows
    out = run_node(EyeSmoother(), {"eyes": Block.of(seen, 25), "face": face})["eyes"]
    assert out.valid.all()
    assert abs(out.values - true)[10:].max() < 2.5
    assert (out.values - true)[10:].std() < 0.75


def test_split_measures_match_their_definitions():
    offsets = RANDOM.normal(size=(7, 2))
    assert class_uncertainty(10.0, 3.0) == pytest.approx(10 * entropy([3, 7]))
    measured = spatial_uncertainty(7.0, *offsets.sum(0), (offsets**2).sum())
    assert measured == pytest.approx(((offsets - offsets.mean(0)) ** 2).sum())


def test_a_forest_learns_to_find_a_shape():
    centres = RANDOM.integers(14, 26, (160, 2))
    images = RANDOM.integers(110, 130, (160, 40, 40), np.uint8)
    for image, centre in zip(images, centres):
        cv2.ellipse(image, centre, (9, 4), 0, 0, 360, 20, 2)
    forest = Forest(train_forest(images[:140], centres[:140], trees=3, candidates=40, leaf_size=8))
    assert abs(forest.locate(images[140:], 2, 1.5)[:, :2] - centres[140:]).max() < 1.5


def test_tracker_follows_without_detecting_and_finds_a_lost_face_again(monkeypatch):
    searches, detect = [], face_tracker.detect
    monkeypatch.setattr(face_tracker, "detect", lambda *a: searches.append(1) or detect(*a))
    shifts = [(10 + 3 * n, 20 + n % 9) for n in range(30)]
    video = moving([*shifts, *shifts[:15]])
    video[30:35] = 0
    graph = open_graph("hough-dct", ["mouth.recheck=100", "mouth.face.rest=0"])
    [boxes] = (
        run_clip(graph, Clip(video=video[:30]), [Port("mouth/face", "face")]).collect().values()
    )
    assert len(searches) == 1 and boxes.valid.all()
    assert abs(boxes.values[:, :2] - boxes.values[0, :2] - shifts + shifts[0]).max() < 6
    [boxes] = run_clip(graph, Clip(video=video), [Port("mouth/face", "face")]).collect().values()
    assert not boxes.valid[30:35].any() and boxes.valid[39:].all()


@pytest.mark.parametrize("front_end", ["find-mouth", "track-mouth"])
def test_eyes_and_mouth_are_found_where_they_were_drawn(front_end):
    [frame] = lipflow.track(Clip(video=FACE[None]), settings=[f"mouth.use={front_end}"])
    assert abs(frame["eyes"] - EYES).max() < 0.05 * 78
    assert abs(frame["mouth"] - MOUTH).max() < 0.06 * 78


@pytest.mark.parametrize("graph", ["hough-dct", "avsr"])
def test_the_crop_holds_still_on_a_shaking_head(graph):
    shifts = RANDOM.uniform(58, 62, (50, 2))
    port = Port("mouth/crop", "placement")
    maps = run_clip(open_graph(graph), Clip(video=moving(shifts)), [port]).collect()[port]
    assert np.diff(maps.values[20:, :, 2] - shifts[20:], axis=0).std() < 0.15


@pytest.mark.parametrize("entrance", [0, 20])
def test_the_face_that_speaks_is_followed_even_if_it_is_smaller_and_comes_later(entrance):
    speech = end_to_end([say("fan up", 1), say("lights low", 2), say("fan up", 3)]).video
    video = np.full((len(speech), 240, 432, 3), 90, np.uint8)
    video[:, :, :240] = say("on", size=240).video[0]
    video[entrance:, :192, 240:] = speech[entrance:]
    across = np.array([frame["mouth"][0] for frame in lipflow.track(Clip(video=video))])
    assert across[0] < 240 < across[-40:].min()
    assert np.count_nonzero(np.diff(across > 240)) == 1

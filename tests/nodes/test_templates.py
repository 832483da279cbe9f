import csv

import av
import cv2
import numpy as np
import pytest
from scipy.optimize import approx_fprime

import lipflow
from lipflow import Block, Clip, LipflowError, run_node
from lipflow.flow.stream import objects
from lipflow.formats.video import write_clip
from lipflow.nodes.imaging import blurred
from lipflow.nodes.mouth.archetype_classifier import ArchetypeClassifier, Match
from lipflow.nodes.mouth.archetypes import classify, halved, mismatch, pyramid, relit
from lipflow.nodes.mouth.template import from_arrays
from lipflow.nodes.mouth.template_energy import penalty, twelve_points
from lipflow.nodes.mouth.template_fitter import TemplateFitter
from lipflow.nodes.mouth.template_learning import learn_templates
from lipflow.synthetic.talker import Gesture, draw_face, say
from support import command, json_lines

RANDOM = np.random.default_rng(0)
DIAMOND = """\
templates:
  - points: [[14, 32], [32, 26], [50, 32], [32, 38]]
    springs: [[0, 2, 0.05], [1, 3, 0.05], [0, 1, 0.1], [1, 2, 0.1]]
"""


def mouth(opening, teeth=0, spread=0):
    face = draw_face(Gesture(0, 0, 0, 0, 0, opening, spread, teeth), np.zeros(3), 384)
    crop = cv2.cvtColor(face[212:314, 141:243], cv2.COLOR_RGB2GRAY)
    return cv2.resize(crop, (64, 64), interpolation=cv2.INTER_AREA)


def fit(images, templates="shipped", **settings):
    image = Block.of(np.array(images), 25)
    match = run_node(ArchetypeClassifier(templates=templates), {"image": image})["match"]
    return run_node(TemplateFitter(**settings), {"image": image, "match": match})["contour"]


def test_equations_1_and_2():
    a, b = RANDOM.normal(size=(2, 8, 8)).astype("f4")
    np.testing.assert_allclose(halved(a[None])[0], a.reshape(4, 2, 4, 2).mean((1, 3)), atol=1e-6)
    assert mismatch(a, b, 2, -1) == pytest.approx(abs(a[1:, :6] - b[:7, 2:]).mean(), abs=1e-6)


def test_lighting_is_normalised():
    y, x = np.mgrid[:64, :64]
    shaded = (0.5 * mouth(0.5) + 0.8 * x + 0.4 * y).round().astype(np.uint8)
    assert abs(relit(shaded) - relit(mouth(0.5))).max() < 0.1


def test_classifier_gives_class_and_alignment():
    archetypes = np.array([blurred(a, 3.0) for a in RANDOM.normal(size=(5, 64, 64)).astype("f4")])
    images = np.array([np.roll(archetypes[3], (-5, 7), (0, 1)), archetypes[1]])
    matches = classify(pyramid(archetypes), pyramid(images), 2, np.array([1, 2, 5]))
    assert matches[..., -1].argmin(1).tolist() == [3, 1]
    assert matches[[0, 1], [3, 1]].tolist() == [[7, -5, 0], [0, 0, 0]]


def test_gradient_agrees_with_finite_differences():
    template = from_arrays(ArchetypeClassifier().pretrained())[3]
    image, points = blurred(relit(mouth(0.6)), 1.0), template.points + RANDOM.normal(0, 1, (12, 2))
    rest = (
        image.astype(float),
        template.points,
        template.normals,
        template.springs,
        (RANDOM.random((12, 9, 9)) ** 8, template.points - 8, 1.5),
    )

    def energy(flat, gradient=None):
        return penalty(
            flat.reshape(12, 2),
            *rest,
            (1.0, 0.3),
            np.zeros((12, 2)) if gradient is None else gradient,
        )

    energy(points.ravel(), gradient := np.zeros((12, 2)))
    np.testing.assert_allclose(
        gradient.ravel(), approx_fprime(points.ravel(), energy, 1e-7), atol=1e-4
    )


@pytest.mark.parametrize(("edges", "teeth"), [("dark", 0), ("learnt", 0), ("learnt", 1)])
def test_height_follows_the_drawn_opening(edges, teeth):
    openings = np.linspace(0.15, 0.9, 10)
    contours = fit([mouth(opening, teeth) for opening in openings], edges=edges).values
    drawn = 2 * (13 * openings + 1) * 64 / 102
    heights = contours[:, 9, 1] - contours[:, 3, 1]
    assert np.corrcoef(heights, drawn)[0, 1] > 0.95 and np.ptp(heights) > 0.7 * np.ptp(drawn)


def test_archetype_default_shape_and_springs_all_count():
    openings, turns = np.linspace(0, 1, 300), np.exp(1j * np.pi * (1 + np.arange(12) / 6))
    across = np.tile(32 + 18 * turns.real, (300, 1))
    shapes = np.stack([across, 32 + np.outer(13 * openings + 1, turns.imag) * 64 / 102], 2)
    templates = learn_templates(np.array([mouth(opening) for opening in openings]), shapes, 3)
    image = Block.of(mouth(0.7)[None], 25)

    def height(template, **settings):
        match = image.with_values(objects([Match(0, (0, 0), 0, template)]))
        fitted = run_node(TemplateFitter(**settings), {"image": image, "match": match})["contour"]
        return fitted.values[0, 9, 1] - fitted.values[0, 3, 1]

    shut, wide, drawn = templates[0], templates[-1], 2 * (13 * 0.7 + 1) * 64 / 102
    assert abs(height(wide) - drawn) < 0.7 < abs(height(shut) - drawn)
    for template in shut, wide:
        default = template.points[9, 1] - template.points[3, 1]
        assert height(template, stiffness=1000) == pytest.approx(default, abs=0.3)


def test_blending_smooths_a_switch_of_template():
    images = [mouth(opening) for opening in np.linspace(0, 0.9, 40)]
    jumps = [
        np.diff(contours[:, 9, 1] - contours[:, 3, 1]).max()
        for contours in (
            fit(images, edges="dark", iterations=0, follow=False, blend=blend).values
            for blend in (0, 0.03)
        )
    ]
    assert jumps[1] < 0.7 * jumps[0]


def test_no_mouth_is_invalid_and_no_contour_is_crossed():
    covered = mouth(0.5)
    covered[14:] = 150 + np.arange(64) // 4
    assert not fit(
        [np.zeros((64, 64), np.uint8), np.full((64, 64), 99, np.uint8), covered]
    ).valid.any()
    for points in RANDOM.uniform(0, 64, (200, 9, 2)):
        contour = twelve_points(points, 4) @ (1, 1j)
        level = ((contour - contour[0]) / (contour[6] - contour[0])).imag
        assert (level[1:6] <= level[:6:-1] + 1e-9).all()


def test_a_written_template_of_four_points_gives_twelve(tmp_path):
    (tmp_path / "t.yaml").write_text(DIAMOND)
    cavities = [cv2.ellipse(mouth(0), (32, 30), (18, half), 0, 0, 360, 30, -1) for half in (4, 9)]
    contours = fit(cavities, str(tmp_path / "t.yaml"), iterations=100).values
    assert np.diff(contours[:, 9, 1] - contours[:, 3, 1]) == pytest.approx(10, abs=1)


def test_an_exported_set_fits_as_the_shipped_one(tmp_path):
    exported = str(lipflow.templates(tmp_path / "set"))
    np.testing.assert_allclose(
        fit([mouth(0.6)], exported).values, fit([mouth(0.6)]).values, atol=0.1
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[32, 26]", "[32, 46]", ":2: the upper lip crosses"),
        ("[32, 26]", "[32]", r":2: 'points' must be a list of \[x, y\]"),
        ("[0, 2,", "[0, 9,", ":3: a spring joins two points from 0 to 3"),
        ("springs", "spring", ":3: .*did you mean 'springs'"),
    ],
)
def test_a_bad_template_is_refused_with_its_line(tmp_path, old, new, message):
    (tmp_path / "t.yaml").write_text(DIAMOND.replace(old, new))
    with pytest.raises(LipflowError, match=message):
        fit([mouth(0.3)], str(tmp_path / "t.yaml"))


def test_two_learnt_templates_are_closed_and_open(corpus):
    model = lipflow.train(
        corpus / "train.csv", graph="templates-multi", settings=["archetype.count=2"], jobs=1
    )
    closed, opened = (t.points[9, 1] - t.points[3, 1] for t in model.steps["archetype"].node.set)
    assert opened > closed + 3
    assert lipflow.evaluate(corpus / "test.csv", model, jobs=1)[1].wer < 0.2


def test_three_streams(corpus):
    model = lipflow.train(corpus / "train.csv", graph="three-streams", jobs=1)
    assert len(model.steps["words/scores"].node.streams) == 3
    assert lipflow.evaluate(corpus / "test.csv", model, jobs=1)[2].wer == 0


def test_track_writes_every_kind_of_output(tmp_path):
    clip = say("fan up")
    clip.video[5] = 0
    write_clip(tmp_path / "=a.mp4", clip)
    options = ["--json", "--csv", "a.csv", "--crops", "crops", "--overlay", "drawn.mp4"]
    frames = json_lines(command("track", "=a.mp4", *options, cwd=tmp_path).stdout)
    released = ["file", "time", "face", "eyes", "mouth", "lips", "height", "width"]
    assert list(frames[0]) == [*released, "outer", "area", "rounding", "visibility"]
    assert frames[5]["lips"] is None and len(frames[-1]["lips"]) == 12
    rows = list(csv.DictReader((tmp_path / "a.csv").open()))
    assert len(rows) == len(frames) == len(clip.video) and rows[0]["file"] == "'=a.mp4"
    assert float(rows[0]["width_in_eyes"]) == pytest.approx(58 / 78, abs=0.12)
    with av.open(tmp_path / "crops/=a.mp4") as crops, av.open(tmp_path / "drawn.mp4") as drawn:
        assert [frame.width for frame in crops.decode(video=0)] == [64] * len(frames)
        assert drawn.streams.video[0].frames == len(frames) and drawn.streams.audio
    list(lipflow.track(tmp_path / "=a.mp4", overlay=tmp_path / "sheet.png"))
    assert (cv2.imread(str(tmp_path / "sheet.png")) == (120, 255, 90)).all(2).any()


def test_outputs_never_replace_an_input_or_each_other(tmp_path):
    for name in ("a/x.mp4", "b/x.mp4", "b/X.mkv"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        write_clip(tmp_path / name, Clip(video=say("on").video[:3]))
    list(lipflow.track(sorted(tmp_path.glob("?/*")), crops=tmp_path / "crops"))
    assert len({path.name.lower() for path in (tmp_path / "crops").iterdir()}) == 3
    with pytest.raises(LipflowError, match="also an input"):
        lipflow.track(tmp_path / "a/x.mp4", crops=tmp_path / "a")


def test_track_takes_clips_of_only_a_mouth():
    [frame] = lipflow.track(Clip(video=mouth(0.6)[None]), settings=["mouth.use=cropped-mouth"])
    assert frame["face"] is None and frame["width"] == pytest.approx(58 * 64 / 102, abs=5)

"""The faces that are learnt from, each cut upright at one size, with model-labelled points.

Face Mesh labels them. Most photos also get versions with another pose, mouth, beard or spectacles.
"""

import pickle

import cv2
import numpy as np
from build_model import is_even
from datasets import (
    BUILD,
    DATA,
    MESH_EYES,
    MESH_LOWER,
    MESH_MOUTH,
    MESH_UPPER,
    grid_faces,
    labelled,
    london_faces,
    mesh_points,
    paths,
)
from distortions import disguised, reshaped, turned

from lipflow.formats.manifests import read_manifests
from lipflow.formats.video import video_file
from lipflow.nodes.face.landmarks import MIRRORED, pose_of
from lipflow.nodes.geometry import as_complex, cut, placement, to_image, to_picture
from lipflow.nodes.io.pictures import read_pictures
from lipflow.nodes.mouth.template_energy import twelve_points
from lipflow.synthetic.talker import SENTENCES, say

FOLDER = BUILD / "face"
SIDE, EYES = 208, 56  # pixels across a portrait, and between the eyes of one that faces the camera
SCORING, TUNING = 6, 24  # one in this many of FairFace's photos is kept for each
POINTS = [*MESH_EYES, *MESH_MOUTH, 33, 263, 133, 362, 105, 334, 64, 294, 2, 199, 205, 425]
INNER = MESH_UPPER + MESH_LOWER[-2:0:-1]
OUTER = [61, 185, 40, 39, 37, 0, 267, 269, 270, 409, 291, 375, 321, 405, 314, 17, 84, 181, 91, 146]
MOST_TURNED = 1.1  # eye distances from the eyes' middle across to the nose; Face Mesh fails beyond


def contours(mesh):
    """(24, 2): the lips' inner edges, and then their outer."""
    return np.vstack([twelve_points(mesh[edge], 10) for edge in (INNER, OUTER)])


def fairface(part):
    """The files and points of the photos for "training", "tuning" or "scoring"."""
    files = paths("fairface/labels.csv")
    for number, (file, [mesh]) in enumerate(zip(files, mesh_points(files))):
        own = "scoring" if number % SCORING == 0 else "training"
        if part == ("tuning" if number % TUNING == 1 else own) and np.isfinite(mesh).all():
            left, right, nose = as_complex(mesh[[*MESH_EYES, 4]])
            if abs(((nose - left) / (right - left)).real - 0.5) < MOST_TURNED:
                yield file, mesh


def _frames(files, every):
    for file, meshes in zip(files, mesh_points(files)):
        for (_, picture), mesh in list(zip(read_pictures(file), meshes))[::every]:
            if np.isfinite(mesh).all():
                yield picture.copy(), mesh


def _photos(part):
    return [(next(read_pictures(file))[1].copy(), mesh) for file, mesh in fairface(part)]


def _talks(every):
    clips = filter(is_even, read_manifests(DATA / "addresses/addresses.csv"))
    return _frames([clip.files[0] for clip in clips], every)


def everyday_faces():
    """For the papers' nodes: FairFace's training photos, and frames of the speeches."""
    return [labelled(picture, "", mesh) for picture, mesh in (*_photos("training"), *_talks(4))]


def _drawn():
    """The demo's synthetic talker."""
    with video_file(path := FOLDER / "drawn.mp4") as video:
        takes = (say(text, seed).video[6:-8] for seed, text in enumerate(SENTENCES[::3]))
        for number, picture in enumerate(np.concatenate(list(takes))):
            video.add(number / 25, picture)
    return _frames([path], 2)


def mean_shape(meshes):
    points = as_complex(np.array(meshes)[:, POINTS])
    shape = ((points - points.mean(1, keepdims=True)) / (points[:, 1:2] - points[:, :1])).mean(0)
    return ((shape - shape[MIRRORED].conj()) / 2)[:, None].view(float)


def _scenery(pictures, random):
    """Part of some picture, upside down or on its side so that no face in it counts as one."""
    picture = pictures[random.integers(len(pictures))]
    step = (
        min(picture.shape) / SIDE * random.uniform(0.2, 0.9) * np.exp(1j * random.uniform(2, 4.3))
    )
    middle = complex(*random.random(2) * picture.shape[::-1])
    place = placement(step, middle, SIDE / 2 * (1 + 1j))
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(picture, place, (SIDE, SIDE), flags=flags, borderMode=cv2.BORDER_REFLECT)


def _portrait(picture, mesh, shape, scenery, random):
    across, middle = pose_of(mesh[POINTS], shape)
    place = placement(across / EYES, middle, (SIDE - 1) / 2 * (1 + 1j))
    image = cut(picture, place, (SIDE, SIDE))
    if scenery and random.random() < 0.7:  # beyond a tight photo, in place of its repeated edge
        x, y = to_picture(place, np.mgrid[:SIDE, :SIDE].T.reshape(-1, 2).astype(float)).T
        beyond = np.max([-x, -y, x - picture.shape[1], y - picture.shape[0]], 0) / abs(across)
        share = (beyond.reshape(SIDE, SIDE) / random.uniform(0.02, 0.5)).clip(0, 1)
        image = (image + share * (scenery[random.integers(len(scenery))] - 1.0 * image)).astype(
            "u1"
        )
    return image, to_image(place, mesh)


def _made():
    random, london = np.random.default_rng(0), london_faces()
    shape = mean_shape([face.mesh for face in london])
    photos = {part: _photos(part) for part in ("training", "tuning")}
    speaking = [*_talks(2), *((face.picture, face.mesh) for face in grid_faces(120))]
    places = [picture for picture, _ in speaking[::20] * 8 + photos["training"][::4]]
    scenery = [_scenery(places, random) for _ in range(1500)]
    sources = [  # with how many versions each gets, and the share of those whose mouth is changed
        (photos["training"], 5, 0.2),
        ([(face.picture, face.mesh) for face in london], 5, 0.6),
        (speaking, 3, 0),
        (_drawn(), 2, 0),
    ]
    portraits = []
    for faces, versions, changed in sources:
        for picture, mesh in faces:
            for version in range(versions):
                image, own = _portrait(picture, mesh, shape, scenery, random)
                if version and random.random() < changed:
                    image, own = reshaped(image, own, random)
                if version and random.random() < 0.4:
                    image = disguised(image, own, random)
                portraits.append(turned(image, own, random) if version else (image, own))
    tuning = [_portrait(*face, shape, scenery, random) for face in photos["tuning"]]

    def packed(faces):
        points = [np.vstack([mesh[POINTS], contours(mesh)]) for _, mesh in faces]
        return np.array([image for image, _ in faces]), np.array(points)

    return {"training": packed(portraits), "tuning": packed(tuning)}, np.array(scenery), shape


def prepared():
    """Images and points for training and for tuning; images of no face; the mean shape."""
    path = FOLDER / "portraits.pickle"
    if not path.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        path.with_suffix(".draft").write_bytes(pickle.dumps(_made()))
        path.with_suffix(".draft").replace(path)
    return pickle.loads(path.read_bytes())

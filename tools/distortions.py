"""Makes studio photos look as cheap cameras and ordinary rooms would show them."""

import cv2
import numpy as np
from datasets import MESH_LOWER, MESH_UPPER


def distorted(image, random, strength=1.0):
    """The same geometry under other light, focus and noise."""
    rows, columns = image.shape
    level = (image / 255.0).astype(np.float32) ** np.exp(random.normal(0, 0.35 * strength))
    shade = random.normal(0, 0.3 * strength, random.integers(2, 5, 2)) * random.random()
    level *= np.exp(cv2.resize(shade, (columns, rows), interpolation=cv2.INTER_CUBIC))
    level = cv2.GaussianBlur(level, (0, 0), 0.2 + strength * random.random() ** 2 * columns / 60)
    level *= random.uniform(0.6, 1.0 + 0.25 * strength) / max(np.percentile(level, 97), 1e-3)
    level += random.normal(0, 0.025 * strength * random.random(), level.shape)
    return (level.clip(0, 1) * 255).round().astype(np.uint8)


def jittered(place, size, random, shift, scale, roll, squeeze=0.05):
    """A placement moved at random about its image's middle, and mirrored half the time."""
    angle, middle = random.normal(0, roll), (np.array(size) - 1) / 2
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    linear = turn @ (np.eye(2) + random.normal(0, squeeze, (2, 2)) * [[1, 0.6], [0.3, 1]])
    linear *= np.exp(random.normal(0, scale)) * np.array([random.choice([-1, 1]), 1])
    move = np.column_stack([linear, middle - linear @ middle + random.normal(0, shift, 2)])
    return place @ np.vstack([move, [0, 0, 1]])


def disguised(image, mesh, random):
    """Paints on a moustache, beard and spectacles at random. `mesh` is in the image's pixels."""
    level, eyes = image.astype(np.float32), np.linalg.norm(mesh[468] - mesh[473])

    def paint(polygons, shade, opacity, softness, grain=0.0, line=0):
        mask = np.zeros((image.shape[0] * 4, image.shape[1] * 4), np.uint8)
        for polygon in polygons:
            points = [(polygon * 4 + 1.5).round().astype(np.int32)]
            if line:
                cv2.polylines(mask, points, True, 255, max(1, round(line * eyes * 4)))
            else:
                cv2.fillPoly(mask, points, 255)
        mask = cv2.resize(mask, image.shape[::-1], interpolation=cv2.INTER_AREA) / 255
        mask = cv2.GaussianBlur(mask, (0, 0), softness * eyes) * opacity
        level[:] += mask * (shade * (1 + random.normal(0, grain, image.shape)) - level)

    if random.random() < 0.4:  # light from above shades the upper lip and the hollow of the chin
        upper = mesh[[61, 40, 37, 0, 267, 270, 291, *MESH_UPPER[::-1]]]
        paint([upper], 0, random.uniform(0.2, 0.65), random.uniform(0.008, 0.025))
        hollow = mesh[[181, 84, 17, 314, 405, 421, 200, 201]]
        paint([hollow], 0, random.uniform(0, 0.4), random.uniform(0.02, 0.05))
    hair = np.median(image) * random.choice([0.15, 0.3, 0.5, 0.7, 1.3], p=[0.3, 0.3, 0.2, 0.1, 0.1])
    bearded = random.random() < 0.35
    if bearded and random.random() < 0.85:
        over, high = random.uniform(-0.1, 0.8), random.uniform(0.55, 1.1)
        outer = mesh[[57, 61, 40, 37, 0, 267, 270, 291, 287]]
        inner = mesh[[43, 78, 80, 82, 13, 312, 310, 308, 273]]
        top = mesh[[212, 216, 203, 97, 2, 326, 423, 436, 432]]
        edge = np.vstack([outer + over * (inner - outer), (outer + high * (top - outer))[::-1]])
        halves = (
            [edge] if random.random() < 0.6 else [edge[[0, 1, 2, 3, 14, 15, 16, 17]], edge[5:13]]
        )
        paint(halves, hair, random.uniform(0.7, 1), random.uniform(0.01, 0.035), 0.2)
    if bearded and random.random() < 0.7:
        goatee = [182, 84, 17, 314, 406, 431, 400, 152, 176, 211]
        full = [132, 207, 57, 106, 83, 18, 313, 335, 287, 427, 361, 397, 378, 152, 149, 172]
        chin = mesh[goatee if random.random() < 0.5 else full] + (0, random.uniform(0, 0.1) * eyes)
        paint([chin], hair, random.uniform(0.6, 1), random.uniform(0.02, 0.05), 0.2)
    if random.random() < 0.35:
        across = (mesh[473] - mesh[468]) @ (1, 1j)
        turn = np.linspace(0, 2 * np.pi, 24)
        rounded = np.sign([np.cos(turn), np.sin(turn)]) * abs(
            np.array([np.cos(turn), np.sin(turn)])
        ) ** random.uniform(0.5, 1)
        rim = random.uniform(0.34, 0.44) * rounded[0] + 1j * random.uniform(0.2, 0.34) * rounded[1]
        drop = complex(random.normal(0, 0.03), random.uniform(-0.02, 0.16))
        lenses = [
            (mesh[eye] @ (1, 1j) + across * (rim + drop))[:, None].view(float) for eye in (468, 473)
        ]
        shade = np.median(image) * random.choice([0.15, 0.4, 1.4])
        paint(lenses, shade, random.uniform(0.4, 1), 0.006, line=random.uniform(0.015, 0.07))
        for eye in (468, 473)[: random.integers(3)]:  # reflections
            glare = mesh[eye] + eyes * (random.normal(0, 0.13, 2) + random.normal(0, 0.06, (4, 2)))
            paint([glare], 255, random.uniform(0.3, 0.9), 0.015)
    return level.clip(0, 255).astype(np.uint8)


def reshaped(image, mesh, random):
    """Purses the lips or drops the jaw. The gap is painted with darkness, teeth and tongue.

    The London photos have only shut mouths and smiles; this lends their faces to speech.
    """
    rows, columns = image.shape
    y, x = np.mgrid[:rows, :columns].astype(np.float32)
    mesh, middle = mesh.copy(), mesh[[13, 14]].mean(0)
    half = abs(mesh[308, 0] - mesh[78, 0]) / 2
    purse = random.uniform(-0.05, 0.28) * (random.random() < 0.5)

    def pursed(x, y):
        near = np.exp(-(((y - middle[1]) / half) ** 2) / 1.5 - ((x - middle[0]) / half) ** 2 / 8)
        return purse * near * (x - middle[0])

    source = x + pursed(x + pursed(x, y), y)
    image = cv2.remap(image, source.astype("f4"), y, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    mesh[:, 0] -= pursed(*mesh.T)
    if random.random() < 0.35:
        return image, mesh
    half = abs(mesh[308, 0] - mesh[78, 0]) / 2
    upper, lower = (mesh[lip][mesh[lip, 0].argsort()] for lip in (MESH_UPPER, MESH_LOWER))
    seam = np.interp(x, *lower.T) - 0.3 * (np.interp(x, *lower.T) - np.interp(x, *upper.T))
    drop, flat = half * random.uniform(0.05, 0.85) ** 1.3, random.uniform(0.6, 1.2)
    across = (x - mesh[[78, 308], 0].mean()) / half
    gap = drop * np.clip(1 - across**2, 0, 1) ** flat
    rest = (drop * np.exp(-(across**2) / 5) - gap).clip(0)  # the cheeks stretch instead
    lift = random.uniform(0, 0.3)
    follow = rest * (0.5 + 0.5 * np.tanh((y - seam - drop / 2) / (0.4 * half + drop / 2)))
    follow = 0.5 * follow * (1 + np.tanh((y - seam - drop) / half).clip(0))
    depth = y - follow + lift * gap * np.exp(-(((y - seam) / half) ** 2)) - seam
    shifted = seam + np.where(depth > 0, (depth - gap).clip(0), depth)
    face = cv2.remap(image, x, shifted.astype("f4"), cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    skin = np.median(image)
    inside = skin * random.uniform(0.1, 0.6) + 0 * x
    inside += (
        skin
        * random.uniform(0, 0.45)
        * (depth / (gap + 1e-3)).clip(0, 1) ** 2
        * np.exp(-2 * across**2)
    )
    tooth = skin * random.uniform(0.7, 1.4) * np.exp(-(across**2) * random.uniform(0.8, 2.5))
    tooth *= 1 - 0.3 * np.cos(across * random.uniform(8, 12)) ** 8
    shown = half * random.uniform(-0.15, 0.3, 2) * (1, 0.6)
    inside = np.where(
        (depth < shown[0]) & (depth > 0.7) | (gap - depth < shown[1]) & (gap - depth > 0.7),
        tooth,
        inside,
    )
    cover = np.minimum(depth + 0.5, gap - depth + 0.5).clip(0, 1) * gap.clip(0, 1)
    result = face + cover * (cv2.GaussianBlur(inside, (0, 0), half / 30) - face)
    column = mesh[:, 0].round().astype(int).clip(0, columns - 1)
    below = mesh[:, 1] > seam[0, column]
    below[MESH_LOWER], below[MESH_UPPER] = True, False
    at = mesh[:, 1].round().astype(int).clip(0, rows - 1), column
    near = np.exp(-(((mesh[:, 1] - seam[at]) / half) ** 2))
    mesh[:, 1] += gap[at] * (below - lift * near) + follow[at]
    return result.clip(0, 255).astype(np.uint8), mesh


def turned(image, mesh, random):
    """The middle of the face shifted against its rim, much as when the head turns or nods."""
    y, x = np.mgrid[: len(image), : len(image)].astype(np.float32)
    eyes, nose = np.linalg.norm(mesh[468] - mesh[473]), mesh[4]
    move = random.normal(0, 0.09, 2) * eyes

    def bulge(x, y):
        return np.exp(-((x - nose[0]) ** 2 / 0.9 + (y - nose[1]) ** 2 / 1.6) / eyes**2)

    share = bulge(x - move[0] * bulge(x, y), y - move[1] * bulge(x, y))
    maps = (x - move[0] * share).astype("f4"), (y - move[1] * share).astype("f4")
    image = cv2.remap(image, *maps, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    return image, mesh + move * bulge(*mesh.T)[:, None]

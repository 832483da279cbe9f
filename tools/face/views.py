"""Windows on the portraits as the networks meet them: ill placed, ill lit, blurred, covered."""

import cv2
import numpy as np

from face.portraits import EYES, SIDE, prepared
from lipflow.nodes.face.landmarks import COUNT, MIRRORED, MOUTH
from lipflow.nodes.face.point_network import FACE_SPAN, WINDOW
from lipflow.nodes.geometry import as_complex
from lipflow.nodes.mouth.lip_network import MIRRORED as MIRRORED_LIPS
from lipflow.nodes.mouth.mouth_cropper import SPAN

MIRRORED_ALL = [*MIRRORED, *(COUNT + n for n in MIRRORED_LIPS)]
# How far a window is from its place: in eye distances, log scale and radians.
TRACKED, SOUGHT, CROPPED = (0.05, 0.045, 0.05), (0.3, 0.2, 0.27), (0.07, 0.09, 0.06)
SOUGHT_SHARE, FACELESS_SHARE, COVERED_SHARE = 0.27, 0.1, 0.14
MOUSTACHED_SHARE, SHADED_SHARE = 0.12, 0.25
NOSE = 14
MIDDLE = (WINDOW - 1) / 2
GRID = np.mgrid[:WINDOW, :WINDOW][::-1].astype("f4")


class Views:
    def __init__(self, seed):
        self.random = random = np.random.default_rng(seed)
        self.parts, self.scenery, self.shape = prepared()
        knots = (random.normal(size=random.integers(2, 6, 2)).astype("f4") for _ in range(2000))
        self.shades = np.array([cv2.resize(k, (WINDOW,) * 2, interpolation=2) for k in knots])
        self.grain = random.standard_normal((500, WINDOW, WINDOW), "f4")

    def _any(self, images):
        return images[self.random.integers(len(images))]

    def _window(self, image, points, across, middle, span, jitter):
        """And the points in its pixels. `across` is an eye distance, as a vector."""
        random, (shift, scale, roll) = self.random, np.array(jitter) * self.random.uniform(0.3, 1.3)
        draws = random.standard_normal(8).clip(-2.3, 2.3)
        step = across * span / WINDOW * np.exp(scale * draws[0] + 1j * roll * draws[1])
        mirror = random.choice([-1, 1])
        right, down = step * mirror * (1 + 0.05 * draws[2]), step * (1j + 0.04 * draws[3])
        corner = middle + across * shift * complex(*draws[4:6]) - MIDDLE * (right + down)
        place = np.array(
            [[z.real for z in (right, down, corner)], [right.imag, down.imag, corner.imag]]
        )
        back = cv2.invertAffineTransform(place)
        if abs(step) > 1.75:  # as `cut` averages
            image = cv2.resize(image, (SIDE // 2,) * 2, interpolation=cv2.INTER_AREA)
            place = (place - [0, 0, 0.5]) / 2
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        window = cv2.warpAffine(image, place, (WINDOW,) * 2, None, flags, cv2.BORDER_REPLICATE)
        points = points @ back[:, :2].T + back[:, 2]
        return window, points[MIRRORED_ALL] if mirror < 0 else points

    def _covered(self, window, middle, size):
        """Under a hand, a mask, a cup or a blank. Gives the cover's outline as a mask, too."""
        random, mask = self.random, np.zeros((WINDOW, WINDOW), np.uint8)
        sides, angle = size * random.uniform((0.8, 0.55), (2.2, 1.3)), random.normal(0, 30)
        box = tuple(middle), tuple(sides), angle * (random.random() < 0.7)
        if random.random() < 0.5:
            cv2.ellipse(mask, box, 1, -1)
        else:
            cv2.fillConvexPoly(mask, cv2.boxPoints(box).round().astype(np.int32), 1)
        sort, skin = random.random(), window[24:40, 20:44].mean()
        if sort < 0.25:
            cover = self._any(self.scenery)[::2, ::2][:WINDOW, :WINDOW]
        else:
            shade = skin * random.uniform(0.7, 1.3) if sort < 0.75 else random.uniform(0, 255)
            cover = shade * (1 + 0.15 * random.random() ** 2 * self._any(self.shades))
            if sort < 0.6:  # fingers
                turn, finger = random.uniform(0, np.pi), size * random.uniform(0.22, 0.34)
                along = (GRID[0] * np.cos(turn) + GRID[1] * np.sin(turn)) * np.pi / finger
                cover *= 1 - random.uniform(0.1, 0.7) * (1 - abs(np.sin(along))) ** 2
        soft = cv2.GaussianBlur(mask.astype("f4"), (0, 0), random.uniform(0.2, 1))
        return (window + soft * (cover - window.astype("f4"))).clip(0, 255).astype(np.uint8), mask

    def _dressed(self, window, points):
        """Perhaps with a bar of hair, and with a face that is darker than what is behind it."""
        random, level = self.random, window.astype("f4")
        left, right, lip, _ = as_complex(points[MOUTH])
        nose, half = complex(*points[NOSE]), (right - left) / 2
        size = abs(complex(*points[MOUTH].mean(0) - points[:2].mean(0)))  # from eyes to mouth
        if random.random() < MOUSTACHED_SHARE:
            middle = lip + (nose - lip) * random.uniform(0.2, 0.75)
            bar = (GRID[0] + 1j * GRID[1] - middle) * np.complex64(abs(half) / half)
            wide, tall = abs(half) * random.uniform(0.7, 1.35), size * random.uniform(0.04, 0.11)
            droop = max(0, random.uniform(-0.3, 0.3)) * bar.real**2 / wide
            bar = np.minimum(wide - abs(bar.real), tall - abs(bar.imag - droop))
            level *= 1 - random.uniform(0.35, 0.9) * (0.5 + bar / random.uniform(1, 3)).clip(0, 1)
        if random.random() < SHADED_SHARE:
            x, y = points[[0, 1, 4, 16, 17]].mean(0)
            rim = np.hypot((GRID[0] - x) / random.uniform(0.8, 1.15), (GRID[1] - y) / 1.5) / size
            inside = ((1.05 - rim) * random.uniform(4, 20)).clip(0, 1).astype("f4")
            level *= 1 - inside * random.uniform(0.2, 0.75) * (
                1 - random.random() * (level / 255) ** 4
            )
        return level.astype(np.uint8)

    def _spoilt(self, window, blur):
        random = self.random
        gamma, shading, sharp, grain, coded, gain = random.random(6)
        if coded > 0.9:  # a face that is small in the picture
            small = round(WINDOW / random.uniform(1.3, 1 + 1.5 * blur))
            window = cv2.resize(window, (small, small), interpolation=cv2.INTER_AREA)
            window = cv2.resize(window, (WINDOW, WINDOW))
        elif sharp > 0.6:
            window = cv2.GaussianBlur(window, (0, 0), 0.4 + blur * (sharp - 0.6) * 2)
        logs = np.log((window + np.float32(3)) / 258) * np.float32(np.exp(1.1 * gamma - 0.55))
        level = np.exp(logs + np.float32(0.5 * shading**2) * self._any(self.shades))
        level *= (0.35 + 0.8 * gain) * 255 / level.max()
        level += np.float32(7 * grain**3) * self._any(self.grain)
        window = level.clip(0, 255).astype(np.uint8)
        if coded < 0.2:
            quality = cv2.IMWRITE_JPEG_QUALITY, int(25 + 300 * coded)
            window = cv2.imdecode(cv2.imencode(".jpg", window, quality)[1], cv2.IMREAD_GRAYSCALE)
        return window

    def _portrait(self, part):
        images, points = self.parts[part]
        number = self.random.integers(len(images))
        return images[number], points[number]

    def _faceless(self, image, points):
        """Scenery, or a face that is upside down, off to one side, or only a mouth or an eye."""
        random, middle = self.random, (SIDE - 1) / 2 * (1 + 1j)
        sort, across = random.random(), complex(EYES)
        if sort < 0.45:
            image, across = self._any(self.scenery), across * random.uniform(0.3, 1.2)
        elif sort < 0.6:
            across *= np.exp(1j * random.uniform(1.3, 5))
        elif sort < 0.72:
            middle += across * random.uniform(1.3, 1.9) * np.exp(2j * np.pi * random.random())
        else:
            across *= random.uniform(0.2, 0.5)
            middle = complex(*points[random.choice([0, 1, 4, 4, 5, 14, 14, 15])])
        return self._window(image, points, across, middle, FACE_SPAN, SOUGHT)

    def face(self, part="training"):
        """A window; its points; whether it has a face, and a mouth in view; its points' weight."""
        random, (image, points) = self.random, self._portrait(part)
        sort, visible = random.random() if part == "training" else 1, 1.0
        if sort < FACELESS_SHARE:
            window, points = self._faceless(image, points)
            return self._spoilt(window, 1), points[:COUNT], (0, 0), 0.0
        sought = sort < FACELESS_SHARE + SOUGHT_SHARE
        middle, jitter = (SIDE - 1) / 2 * (1 + 1j), SOUGHT if sought else TRACKED
        window, points = self._window(image, points, complex(EYES), middle, FACE_SPAN, jitter)
        window = self._dressed(window, points) if part == "training" else window
        if part == "training" and (cover := random.random()) < 2 * COVERED_SHARE:
            size, lips = WINDOW / FACE_SPAN, points[COUNT:].round().astype(int).clip(0, WINDOW - 1)
            spot = points[MOUTH].mean(0) + random.normal(0, 0.17 * size, 2)
            if cover > COVERED_SHARE:
                spot, size = random.uniform(0, WINDOW, 2), size * 0.7
            window, mask = self._covered(window, spot, size)
            visible = 1 - mask[lips[:, 1], lips[:, 0]].mean()
        window = self._spoilt(window, 1) if part == "training" else window
        return window, points[:COUNT], (1, visible), (0.3 if sought else 1) * (0.4 + 0.6 * visible)

    def lips(self, part="training"):
        """A mouth image, and its contours."""
        image, points = self._portrait(part)
        left, right = as_complex(points[:2])
        middle = complex(*points[MOUTH].mean(0))
        window, points = self._window(image, points, right - left, middle, SPAN, CROPPED)
        if part == "training":
            window = self._spoilt(self._dressed(window, points), 1.3)
        return window, points[COUNT:]

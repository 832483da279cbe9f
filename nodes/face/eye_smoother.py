"""Kalman filters on the pupils, which ride through blinks.

eyes: {use: eye-smoother, in: {eyes: pupils, face: face}}
"""

from math import inf

import numpy as np

from lipflow.flow.kernel import kernel
from lipflow.flow.node import Node
from lipflow.flow.parameters import param
from lipflow.flow.stream import Block
from lipflow.nodes.kinds import BOX, EYES

_GATE = 9.0  # squared standard deviations beyond which a measurement is taken for a blink


@kernel
def _filter(
    times: np.ndarray,
    measured: np.ndarray,
    seen: np.ndarray,
    state: np.ndarray,
    noise: float,
    agility: float,
    blink: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Constant-velocity filters, one for each eye, on (n, 2) complex positions.

    A row of `state` is position, velocity, their covariance (pp, pv, vv), the time of the last
    step, and that of the last measurement believed.
    """
    positions, known = np.zeros_like(measured), np.ones(len(times), np.bool_)
    for eye in range(2):
        place, speed = state[eye, 0], state[eye, 1]
        pp, pv, vv = state[eye, 2].real, state[eye, 3].real, state[eye, 4].real
        stepped, believed = state[eye, 5].real, state[eye, 6].real
        for index in range(len(times)):
            time = times[index]
            if time - believed <= blink:
                step = time - stepped
                place += speed * step
                pp += step * (2 * pv + step * vv) + agility**2 * step**3 / 3
                pv += step * vv + agility**2 * step**2 / 2
                vv += agility**2 * step
                surprise, spread = measured[index, eye] - place, pp + noise**2
                if seen[index] and abs(surprise) ** 2 < _GATE * spread:
                    place, speed = place + pp / spread * surprise, speed + pv / spread * surprise
                    vv -= pv * pv / spread
                    pp, pv, believed = pp * noise**2 / spread, pv * noise**2 / spread, time
            elif seen[index]:
                place, speed, believed = measured[index, eye], 0j, time
                pp, pv, vv = 4 * noise**2, 0.0, agility**2
            else:
                known[index] = False
            positions[index, eye], stepped = place, time
        for slot, value in enumerate((place, speed, pp + 0j, pv + 0j, vv + 0j)):
            state[eye, slot] = value
        state[eye, 5], state[eye, 6] = stepped, believed
    return positions, known


class EyeSmoother(Node):
    """Smooths the pupils' paths within the face box, so that head motion adds no lag."""

    inputs = {"eyes": EYES, "face": BOX}
    outputs = {"eyes": EYES}

    noise: float = param(0.012, "A measurement's error, in face widths.", 1e-4, 1)
    agility: float = param(0.06, "Random change of speed in a second, in face widths.", 1e-4, 100)
    blink: float = param(0.4, "The longest time to go on without a believable pupil.", 0, 10)

    def begin(self) -> None:
        self.state = np.zeros((2, 7), complex)
        self.state[:, 6] = -inf

    def process(self, eyes: Block, face: Block) -> Block:
        corner, side = face.values[:, None, :2], np.maximum(face.values[:, None, 2:], 1)
        within = ((eyes.values - corner) / side).view(complex)[..., 0]
        smooth, known = _filter(eyes.times, within, eyes.valid & face.valid, self.state,
                                self.noise, self.agility, self.blink)  # fmt: skip
        return eyes.with_values(smooth[..., None].view(float) * side + corner, known & face.valid)

"""A deformable template of the oral cavity.

Points run from the left corner along the upper lip to the right corner, and back along the lower.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lipflow.flow.node import Arrays
from lipflow.nodes.descent import CHANNELS
from lipflow.nodes.mouth.archetypes import SIDE
from lipflow.nodes.mouth.edge_detectors import SHAPE

POINTS = 12
STAGES, _SAMPLES = 3, 7


@dataclass(frozen=True, eq=False)
class Template:
    archetype: np.ndarray  # (SIDE, SIDE), relit
    points: np.ndarray  # (n, 2) the default shape, on the archetype
    corner: int  # the index of the right corner
    springs: np.ndarray  # (m, 3): two points and a strength. Each rests at its default length.
    # What edges look like: a detector for each point, or steps for `descend`, which suit strangers
    # better. With neither, edges are dark inside.
    profiles: np.ndarray

    @property
    def has_detectors(self) -> bool:
        return self.profiles.shape[1:] == SHAPE

    @cached_property
    def normals(self) -> np.ndarray:
        """(n, 2) outward, for the segment from each default point to the next."""
        along = np.roll(self.points, -1, axis=0) - self.points
        return along[:, ::-1] * (1, -1) / np.maximum(np.hypot(*along.T), 1e-9)[:, None]

    @cached_property
    def offsets(self) -> np.ndarray:
        return profile_offsets(len(self.points), self.corner)


def profile_offsets(points: int, corner: int) -> np.ndarray:
    """(STAGES, points, samples, 2): a line across each lip, and a cross at each corner."""
    line = np.column_stack([np.zeros(_SAMPLES), np.arange(_SAMPLES) - _SAMPLES // 2])
    cross = np.array([(-2.4, 0), (-1.2, 0), (0, 0), (1.2, 0), (2.4, 0), (0, -1.4), (0, 1.4)])
    shapes = np.array([cross if point in (0, corner) else line for point in range(points)])
    return np.array([4.0, 3.0, 2.2])[:, None, None, None] * shapes


def no_profiles(points: int) -> np.ndarray:
    return np.zeros((0, 2 * points, points * _SAMPLES * CHANNELS + 1), np.float32)


def are_profiles(profiles: np.ndarray, points: int) -> bool:
    steps = profiles.shape[1:] == no_profiles(points).shape[1:] and len(profiles) <= STAGES
    return steps or profiles.shape == (points, *SHAPE)


def to_arrays(templates: list[Template]) -> Arrays:
    halves = {"archetype", "profiles"}
    return {
        f"{number}.{name}": np.asarray(getattr(template, name), "f2" if name in halves else None)
        for number, template in enumerate(templates)
        for name in Template.__dataclass_fields__
    }


def from_arrays(arrays: Arrays) -> list[Template]:
    templates = []
    for number in range(sum(name.endswith(".points") for name in arrays)):
        archetype, points, corner, springs, profiles = (
            arrays[f"{number}.{name}"] for name in Template.__dataclass_fields__
        )
        if not (
            archetype.shape == (SIDE, SIDE)
            and points.shape[1:] == (2,)
            and 1 < corner < len(points) - 1
            and springs.shape[1:] == (3,)
            and ((springs[:, :2] >= 0) & (springs[:, :2] < len(points))).all()
            and are_profiles(profiles, len(points))
        ):
            raise ValueError(f"template {number} is not whole")
        wide = archetype.astype("f4"), points.astype(float), int(corner), springs.astype(float)
        templates.append(Template(*wide, profiles.astype("f4")))
    return templates

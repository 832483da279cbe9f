"""The layout in which a decoder keeps its inputs side by side, a row for each frame."""

from collections.abc import Collection, Mapping

import numpy as np

from lipflow.flow.stream import Block, Units
from lipflow.nodes.search.lexicon import OTHER


class Sheet:
    """Each stream has its units, its score for other speech, its level and its weight.

    A stream with no unit for other speech has its best score taken off as its level. So its other
    speech is just the `tolerance` below 0, and it can borrow the columns of another such stream.
    """

    def __init__(
        self, streams: Mapping[str, Units], tolerance: float, trust: Mapping[str, float]
    ) -> None:
        self.streams, self.tolerance, self.trust = dict(streams), tolerance, trust
        edges = np.cumsum([0, *(len(units) + 3 for units in streams.values())]).tolist()
        self.firsts, self.width = dict(zip(streams, edges)), edges[-1]
        self.others, self.levels, self.weights = (
            {name: edge - back for name, edge in zip(streams, edges[1:])} for back in (3, 2, 1)
        )

    def is_open(self, name: str) -> bool:
        return OTHER in self.streams[name].columns

    def scores(self, rows: np.ndarray, name: str) -> np.ndarray:
        return rows[:, self.firsts[name] : self.others[name]]

    def valid(self, rows: np.ndarray, name: str) -> np.ndarray:
        return rows[:, self.weights[name]] > 0

    def filled(self, blocks: Mapping[str, Block], weights: Block | None, spare: int = 0) -> Block:
        """A stream's weight is 0 where it is invalid. The last `spare` columns are the caller's."""
        valid = np.array([blocks[name].valid for name in self.streams]).T
        rows = np.zeros((len(valid), self.width + spare), np.float32)
        for name, units in self.streams.items():
            if (block := blocks[name]).valid.any():
                if block.values.shape[1:] != (len(units),):
                    raise ValueError(
                        f"'{name}' gave {block.values.shape[1:]}, not {len(units)} scores"
                    )
                self._write(rows, name, block.values)
        shares = valid * np.array([self.trust.get(name, 1.0) for name in self.streams])
        if weights is not None:
            shares[weights.valid] *= weights.values[weights.valid].clip(1e-6)
        rows[:, list(self.weights.values())] = shares
        return block.with_values(rows, np.any(valid, axis=1))

    def _write(self, rows: np.ndarray, name: str, scores: np.ndarray) -> None:
        if self.is_open(name):
            self.scores(rows, name)[:] = scores
            rows[:, self.others[name]] = scores[:, self.streams[name].columns[OTHER]]
        else:
            rows[:, self.levels[name]] = best = scores.max(1)
            np.subtract(scores, best[:, None], out=self.scores(rows, name))
        rows[:, self.others[name]] -= self.tolerance

    def blended(self, rows: np.ndarray, name: str, scores: np.ndarray, share: float) -> np.ndarray:
        """With a share of new scores for a stream that has a unit for other speech."""
        rows, own = rows.copy(), self.scores(rows, name)
        self._write(rows, name, own + np.float32(share) * (scores - own))
        return rows

    def without(self, rows: np.ndarray, names: Collection[str]) -> np.ndarray:
        """As if those streams were invalid."""
        rows = rows.copy()
        rows[:, [self.weights[name] for name in names]] = 0
        return rows

    def delayed(self, rows: np.ndarray, names: Collection[str], frames: int) -> np.ndarray:
        """With those streams later by some frames, or earlier. They are invalid where they lack."""
        sources, moved = np.arange(len(rows)) - frames, rows.copy()
        for name in names:
            own = slice(self.firsts[name], self.weights[name] + 1)
            moved[:, own] = rows[sources.clip(0, len(rows) - 1), own]
            moved[(sources < 0) | (sources >= len(rows)), self.weights[name]] = 0
        return moved

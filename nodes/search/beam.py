"""Frame-synchronous Viterbi beam search. It sees only the score of each state at each frame.

Only chains within the beam are visited, and only the ends of chains are remembered (Young, Russell
and Thornton's token passing), so time and memory follow the beam and not the network.
"""

from math import inf
from typing import NamedTuple

import numpy as np

from lipflow.flow.kernel import kernel
from lipflow.nodes.search.network import Network

Span = tuple[int, slice]  # a chain, and the frames spent in it

_START = -1  # the history of a path that has finished no chain
_FIRST_ROOM = 4096  # rows of history; it doubles when it is full
# Columns of the history, which has a row for each time that a path reaches a node.
_CHAIN, _STOP, _BEFORE, _SPOKE = range(4)  # the last is the row of its last chain of speech
# What `_Tokens.counts` holds.
_FRAMES, _ROWS, _CHAINS, _NODES, _BEST_CHAIN, _BEST_HISTORY, _RESTED = range(7)


class _Tables(NamedTuple):
    """A network in the form that the search reads."""

    stay: np.ndarray  # (positions,) log probabilities
    leave: np.ndarray
    enter: np.ndarray  # (chains,)
    outgoing: np.ndarray  # the chains, by their source
    first_outgoing: np.ndarray  # (nodes + 1,) places in that


class _Tokens(NamedTuple):
    """The best path into each position and node: its score, and its last row of history."""

    scores: np.ndarray
    histories: np.ndarray
    node_scores: np.ndarray
    node_histories: np.ndarray
    reach: np.ndarray  # (chains,) how many of its first positions may hold a token
    nearest: np.ndarray  # (chains,) how near the best path it has ever ended, in nats
    chains: np.ndarray  # those with tokens come first
    nodes: np.ndarray  # the same
    counts: np.ndarray
    floor: np.ndarray  # (1,) the score at or below which a token is dropped


class Search:
    """The search through one utterance, which may be fed in pieces."""

    def __init__(self, network: Network, beam: float = inf) -> None:
        self.network, self.beam = network, float(beam)
        chains, nodes = len(network.words), len(network.finals)
        self.tables = _Tables(
            np.log(network.stay),
            np.log(1 - network.stay),
            np.log(np.maximum(network.entries, np.finfo(float).tiny)),
            np.argsort(network.sources, kind="stable"),
            np.append(0, np.bincount(network.sources, minlength=nodes).cumsum()),
        )
        positions = len(network.states)
        self.tokens = _Tokens(
            np.empty(positions), np.empty(positions, np.int32),
            np.empty(nodes), np.empty(nodes, np.int32),
            np.empty(chains, np.int32), np.empty(chains),
            np.empty(chains, np.int32), np.empty(nodes, np.int32),
            np.empty(_RESTED + 1, np.int64), np.empty(1),
        )  # fmt: skip
        self.restart()

    def restart(self) -> None:
        tokens = self.tokens
        tokens.node_scores[:], tokens.nearest[:], tokens.floor[:] = -inf, -inf, -inf
        tokens.reach[:], tokens.counts[:] = 0, 0
        tokens.nodes[0], tokens.node_scores[0], tokens.node_histories[0] = 0, 0, _START
        tokens.counts[_NODES], tokens.counts[_BEST_HISTORY] = 1, _START
        self.history = np.empty((_FIRST_ROOM + len(tokens.nodes), _SPOKE + 1), np.int32)
        self.times = np.empty(len(self.history))  # of the last frame of each row

    def advance(self, scores: np.ndarray, times: np.ndarray, pauses: np.ndarray) -> int | None:
        """Take frames until the best path has rested at a node for as long as that node's pause.

        Gives how many that took, or None if it took them all without such a rest.
        """
        taken = 0
        while True:
            taken += _advance(self.network, self.tables, self.tokens, self.history, self.times,
                              scores[taken:], times[taken:], pauses, self.beam)  # fmt: skip
            if self.tokens.counts[_RESTED]:
                return taken
            if taken == len(scores):
                return None
            self.history = np.concatenate([self.history, self.history])
            self.times = np.concatenate([self.times, self.times])

    @property
    def has_spoken(self) -> bool:
        chain, row = self.tokens.counts[[_BEST_CHAIN, _BEST_HISTORY]]
        return bool(self.network.words[chain] or (row >= 0 and self.history[row, _SPOKE] >= 0))

    def guess(self) -> list[Span]:
        """The best path so far, wherever it has got to."""
        chain, row, frames = self.tokens.counts[[_BEST_CHAIN, _BEST_HISTORY, _FRAMES]].tolist()
        spans = self._spans(row)
        return [*spans, (chain, slice(spans[-1][1].stop if spans else 0, frames))]

    def path(self) -> list[Span] | None:
        """The best path that ends in a final node, if the beam holds any."""
        scores = np.where(self.network.finals, self.tokens.node_scores, -inf)
        if not self.tokens.counts[_FRAMES] or scores.max() == -inf:
            return None
        return self._spans(self.tokens.node_histories[scores.argmax()])

    def rivals(self, most: int) -> np.ndarray:
        """The chains that came nearest to the best path."""
        return np.argsort(-self.tokens.nearest, kind="stable")[:most]

    def _spans(self, row: int) -> list[Span]:
        ends: list[tuple[int, int]] = []
        while row != _START:
            chain, stop, row, _ = self.history[row].tolist()
            ends.insert(0, (chain, stop))
        starts = [0, *(stop for _, stop in ends)]
        return [(chain, slice(first, stop)) for first, (chain, stop) in zip(starts, ends)]


def searched(network: Network, scores: np.ndarray, beam: float = inf) -> Search:
    """The search through a whole utterance."""
    search = Search(network, beam)
    search.advance(scores, np.zeros(len(scores)), np.full(len(network.finals), inf))
    return search


def best_path(network: Network, scores: np.ndarray) -> np.ndarray | None:
    """The position at each frame, found with no beam; None if no path fits."""
    path = searched(network, scores).path()
    return positions_along(path, network, scores) if path else None


def positions_along(path: list[Span], network: Network, scores: np.ndarray) -> np.ndarray:
    """Viterbi again, within each chain of a path."""
    positions = np.empty(path[-1][1].stop, np.int64)
    for chain, frames in path:
        own = slice(*network.bounds[chain : chain + 2])
        heard, stay = scores[frames].take(network.states[own], 1), network.stay[own]
        _place(heard.astype(float), np.log(stay), np.log(1 - stay), positions[frames])
        positions[frames] += own.start
    return positions


@kernel
def _advance(
    network: Network,
    tables: _Tables,
    tokens: _Tokens,
    history: np.ndarray,
    ended: np.ndarray,
    scores: np.ndarray,
    times: np.ndarray,
    pauses: np.ndarray,
    beam: float,
) -> int:
    """Gives the frames taken. It stops early at a rest, or when the history may overflow."""
    counts = tokens.counts
    counts[_RESTED] = 0
    for frame in range(len(scores)):
        if counts[_ROWS] + len(tokens.nodes) > len(history):
            return frame
        _wake_chains(tables, tokens)
        best = _move_tokens(network, tables, tokens, scores[frame])
        tokens.floor[0] = best - beam
        counts[_FRAMES] += 1
        _reach_nodes(network, tables, tokens, history, best)
        ended[counts[_ROWS] - counts[_NODES] : counts[_ROWS]] = times[frame]
        chain, row = counts[_BEST_CHAIN], counts[_BEST_HISTORY]
        resting = chain < len(pauses) and row != _START and history[row, _SPOKE] != _START
        if resting and times[frame] - ended[history[row, _SPOKE]] >= pauses[chain] - 1e-6:
            counts[_RESTED] = 1
            return frame + 1
    return len(scores)


@kernel
def _wake_chains(tables: _Tables, tokens: _Tokens) -> None:
    """List the chains that leave a node within the beam."""
    counts = tokens.counts
    for node in tokens.nodes[: counts[_NODES]]:
        if tokens.node_scores[node] > tokens.floor[0]:
            leaving = tables.outgoing[tables.first_outgoing[node] : tables.first_outgoing[node + 1]]
            for chain in leaving:
                if tokens.reach[chain] == 0:
                    tokens.reach[chain] = -1  # listed, and still empty
                    tokens.chains[counts[_CHAINS]] = chain
                    counts[_CHAINS] += 1


@kernel
def _move_tokens(network: Network, tables: _Tables, tokens: _Tokens, scores: np.ndarray) -> float:
    """One frame within every listed chain. Gives the best score."""
    counts, floor, best, kept = tokens.counts, tokens.floor[0], -inf, 0
    for chain in tokens.chains[: counts[_CHAINS]]:
        source, first = network.sources[chain], network.bounds[chain]
        inflow = tokens.node_scores[source] + tables.enter[chain]
        came, held = tokens.node_histories[source], first + max(tokens.reach[chain], 0)
        tokens.reach[chain] = 0
        for step in range(first, min(held + 1, network.bounds[chain + 1])):
            position = np.uint64(step)
            old, old_history = tokens.scores[position], tokens.histories[position]
            if step == held or old <= floor:
                old = -inf
            stayed = old + tables.stay[position]
            score = max(inflow, stayed) + scores[np.uint64(network.states[position])]
            history = came if inflow > stayed else old_history
            tokens.scores[position], tokens.histories[position] = score, history
            if score > -inf:
                tokens.reach[chain] = step + 1 - first
            if score > best:
                best, counts[_BEST_CHAIN], counts[_BEST_HISTORY] = score, chain, history
            inflow, came = old + tables.leave[position], old_history
        if tokens.reach[chain]:
            tokens.chains[kept] = chain
            kept += 1
    counts[_CHAINS] = kept
    return best


@kernel
def _reach_nodes(
    network: Network, tables: _Tables, tokens: _Tokens, history: np.ndarray, best: float
) -> None:
    """Let tokens out of the ends of chains, and write a row for the best into each node."""
    counts = tokens.counts
    for node in tokens.nodes[: counts[_NODES]]:
        tokens.node_scores[node] = -inf
    counts[_NODES] = 0
    for chain in tokens.chains[: counts[_CHAINS]]:
        last, node = network.bounds[chain + 1] - 1, network.targets[chain]
        if network.bounds[chain] + tokens.reach[chain] <= last:
            continue
        score = tokens.scores[last] + tables.leave[last]
        tokens.nearest[chain] = max(tokens.nearest[chain], score - best)
        if score <= tokens.floor[0] and not network.finals[node]:
            continue
        if tokens.node_scores[node] == -inf:
            tokens.nodes[counts[_NODES]], tokens.node_histories[node] = node, counts[_ROWS]
            counts[_NODES] += 1
            counts[_ROWS] += 1
        if score > tokens.node_scores[node]:
            tokens.node_scores[node] = score
            row, before = tokens.node_histories[node], tokens.histories[last]
            spoke = _START if before == _START else history[before, _SPOKE]
            history[row, _CHAIN], history[row, _STOP] = chain, counts[_FRAMES]
            history[row, _BEFORE] = before
            history[row, _SPOKE] = row if network.words[chain] else spoke


@kernel
def _place(totals: np.ndarray, stay: np.ndarray, leave: np.ndarray, places: np.ndarray) -> None:
    """The best way through one chain. Its (frames, places) scores are summed in place."""
    for frame in range(len(totals)):
        inflow = -inf if frame else 0.0
        for place in range(len(stay)):
            before = totals[frame - 1, place] if frame else -inf
            totals[frame, place] += max(inflow, before + stay[place])
            inflow = before + leave[place]
    place = len(stay) - 1
    for frame in range(len(totals) - 1, -1, -1):
        places[frame] = place
        if frame and place:
            stayed = totals[frame - 1, place] + stay[place]
            place -= totals[frame - 1, place - 1] + leave[place - 1] > stayed

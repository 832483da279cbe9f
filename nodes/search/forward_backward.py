"""How likely each position of a network is at each frame (Rabiner, 1989, with scaling)."""

import numpy as np

from lipflow.flow.kernel import copy_into, kernel
from lipflow.nodes.search.network import Network

_DEEPEST = 200.0  # nats below a frame's best score, so that one odd frame cannot end every path
_NEGLIGIBLE = 1e-200  # of a frame's total; kept paths stay clear of underflow


def occupancy(
    network: Network, scores: np.ndarray, ends: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """From (frames, states) log-likelihoods of utterances that stop before the frames `ends`:

    (frames, positions) posteriors; (positions,) expected self-loops; each utterance's
    log-likelihood. One that no path explains has -inf, and adds nothing to the other two.
    """
    ends = np.array([len(scores)]) if ends is None else ends
    best = scores.max(1, keepdims=True)
    likelihoods = np.exp((scores - best).clip(-_DEEPEST, 0), dtype=float)
    posteriors, loops = np.zeros((len(scores), len(network.states))), np.zeros(len(network.states))
    totals = _sweep(network, likelihoods, ends, posteriors, loops)
    return posteriors, loops, totals + np.diff(best.cumsum(dtype=float)[ends - 1], prepend=0)


@kernel
def forward_step(
    network: Network,
    before: np.ndarray,
    nodes: np.ndarray,
    likelihoods: np.ndarray,
    after: np.ndarray,
) -> float:
    """One frame. `after` and `nodes` are rewritten to sum to 1; gives the sum that they had."""
    stay, bounds, states = network.stay, network.bounds, network.states
    # One long loop vectorises, as many short ones do not. It is wrong only where a chain begins.
    for position in range(len(after) - 1):
        moved = before[position] * (1 - stay[position])
        after[position + 1] = before[position + 1] * stay[position + 1] + moved
    for chain in range(len(network.words)):
        first, entered = bounds[chain], nodes[network.sources[chain]] * network.entries[chain]
        after[first] = before[first] * stay[first] + entered
    total = 0.0
    for position in range(len(after)):
        after[position] *= likelihoods[np.uint64(states[position])]
        total += after[position]
    scale = 1 / max(total, 1e-300)
    for position in range(len(after)):
        share = after[position] * scale
        after[position] = share if share > _NEGLIGIBLE else 0.0
    nodes[:] = 0
    for chain in range(len(network.words)):
        last = bounds[chain + 1] - 1
        nodes[network.targets[chain]] += after[last] * (1 - stay[last])
    return total


@kernel
def _sweep(
    network: Network,
    likelihoods: np.ndarray,
    ends: np.ndarray,
    alpha: np.ndarray,
    loops: np.ndarray,
) -> np.ndarray:
    stay, bounds, states = network.stay, network.bounds, network.states
    totals, sums = np.zeros(len(ends)), np.zeros(len(alpha))
    nodes, ahead = np.zeros(len(network.finals)), np.zeros(len(stay))
    onward = np.zeros(len(stay))  # `ahead` of wherever each position leads
    for utterance in range(len(ends)):
        first, stop = ends[utterance - 1] if utterance else 0, ends[utterance]
        nodes[:], nodes[0], ahead[:] = 0, 1, 0
        for frame in range(first, stop):
            before = alpha[frame - 1] if frame > first else ahead
            sums[frame] = forward_step(network, before, nodes, likelihoods[frame], alpha[frame])
            totals[utterance] += np.log(sums[frame])
        finished = 0.0
        for node in range(len(nodes)):
            finished += nodes[node] * network.finals[node]
        totals[utterance] += np.log(finished)
        if finished == 0:
            alpha[first:stop] = 0
            continue
        # Backwards, `ahead` is beta times the likelihood, of the frame after this one.
        for node in range(len(nodes)):
            nodes[node] = network.finals[node] / finished
        for frame in range(stop - 1, first - 1, -1):
            here, heard, scale = alpha[frame], likelihoods[frame], 1 / sums[frame]
            copy_into(onward, ahead[1:])
            for chain in range(len(network.words)):
                onward[bounds[chain + 1] - 1] = nodes[network.targets[chain]]
            for position in range(len(here)):
                looped = stay[position] * ahead[position]
                beta = looped + (1 - stay[position]) * onward[position]
                beta = beta if here[position] > 0 else 0.0
                loops[position] += here[position] * looped
                here[position] *= beta
                ahead[position] = beta * scale if here[position] > 1e-30 else 0.0
            for position in range(len(here)):
                ahead[position] *= heard[np.uint64(states[position])]
            nodes[:] = 0
            for chain in range(len(network.words)):
                nodes[network.sources[chain]] += network.entries[chain] * ahead[bounds[chain]]
    return totals

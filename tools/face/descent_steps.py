"""Learns the steps by which the shipped templates place their points on a stranger's mouth."""

import numpy as np

from lipflow.nodes.descent import edge_channels, sample_edges
from lipflow.nodes.mouth.template import POINTS, profile_offsets

PENALTY = 3.0


def ridge(features, targets):
    """(outputs, features) least-squares weights. The last feature is a constant, and is free."""
    gram = (features.T @ features).astype(float)
    gram[np.diag_indices(len(gram))] += np.append(np.full(len(gram) - 1, PENALTY), 1e-3)
    return np.linalg.solve(gram, features.T @ targets.astype(np.float32)).T.astype(np.float32)


def learn_steps(lit, starts, targets, groups, count):
    """(count, stages, ...) steps that take each image's start to its target.

    Each group of images gets its own, drawn towards those that suit them all.
    """
    channels, offsets = list(map(edge_channels, lit)), profile_offsets(POINTS, POINTS // 2)
    random, points, stages = np.random.default_rng(0), starts.astype(float), []
    for stage in offsets:
        features = np.array([sample_edges(c, p, stage) for c, p in zip(channels, points)])
        wanted = (targets - points).reshape(len(points), -1)
        shared = ridge(features, wanted)
        wanted -= features @ shared.T
        own = [shared] * count
        for group in np.unique(groups) if len(own) > 1 else ():
            members = groups == group
            extra = ridge(features[members], wanted[members])
            wanted[members] -= features[members] @ extra.T
            own[group] = shared + extra
        stages.append(own)
        # Strangers are fitted worse than these images, so the next stage practises on more error.
        worse = random.uniform(1, 1.8, (len(points), 1, 1))
        points = targets - worse * wanted.reshape(targets.shape)
    return np.array(stages).swapaxes(0, 1).copy()

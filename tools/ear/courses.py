"""What each ear is taught, and how fast.

A few hours of speech make Whisper forget the voices and noises that it has met, even at a low rate.
So each ear's top layers are held near those of the frozen Whisper, which hears less of the noise.
"""

from functools import partial
from itertools import cycle

import torch
from torch.nn import functional as F

from ear.examples import Examples
from ear.network import Ear, SecondEar, heard_whole, whisper
from ear.training import BATCH, train

HOLD = (0.5, 1.0, 1.5)  # the weight of each top layer's distance from the teacher's
SHAPES = ((8, 400), (4, 800), (8, 400), (20, 160))  # cuts and frames, for sentences of any length
HEAD_ALONE = 1000  # steps, so that a head which knows nothing does not disturb the layers


class Lessons(torch.utils.data.IterableDataset):
    """Batches with the teacher's answers. A second process makes them."""

    def __init__(self, seed):
        self.seed = seed

    def __iter__(self):
        examples, teacher = Examples(self.seed), whisper().bfloat16()
        usual = 0
        for count in range(1, 10**9):
            heard, clearer, states, families = map(torch.from_numpy, examples.batch(BATCH))
            layers = torch.stack(heard_whole(teacher, clearer.bfloat16())).float()
            # What only tells the position in the cut is no lesson for a network that streams.
            usual = usual + (layers.mean(1, keepdim=True) - usual) / min(count, 500)
            layers -= usual - usual.mean(2, keepdim=True)
            if count > 20:
                yield heard, states, families, layers.bfloat16()


def _held(targets, layers):
    return sum(
        weight * F.mse_loss(own.float(), target.float()) / target.float().var((0, 1)).mean()
        for weight, own, target in zip(HOLD, layers[-len(HOLD) :], targets[-len(HOLD) :])
    )


def first_ear(steps=13_500):
    def lessons(seed):
        for *batch, targets in torch.utils.data.DataLoader(Lessons(seed), None, num_workers=1):
            yield *batch, partial(_held, targets)

    ear = Ear(whisper())
    groups = [
        (ear.body.parameters(), 1.3e-4, range(300)),
        ([*ear.head.parameters(), ear.position], 1.5e-3, range(20)),
        ([*ear.distances, ear.sinks], 3e-2, range(20)),
    ]
    return train("ear", ear, groups, lessons, steps)


def second_ear(steps=1800):
    def held(clearer, layers):
        if not layers[-1].requires_grad:
            return torch.zeros(())
        return _held(heard_whole(teacher, clearer.bfloat16()), layers)

    def lessons(seed):
        examples = Examples(seed)
        for shape in cycle(SHAPES):
            heard, clearer, states, families = map(torch.from_numpy, examples.batch(*shape))
            yield heard, states, families, partial(held, clearer)

    ear, teacher = SecondEar(whisper("base")), whisper("base").bfloat16()
    body = [own for name, own in ear.body.named_parameters() if "positions" not in name]
    groups = [
        (body, 2e-5, range(HEAD_ALONE, HEAD_ALONE + 100)),
        (ear.head.parameters(), 2e-3, range(20)),
    ]
    return train("second-ear", ear, groups, lessons, steps)

"""The small convolutional network that places points, and its training."""

import time
from copy import deepcopy
from itertools import pairwise

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F

from face.portraits import FOLDER
from face.views import MIDDLE, Views
from lipflow.nodes.face.point_network import OUTPUTS, UNIT, WINDOW

CHANNELS = (1, 32, 48, 48, 80, 80)
STRIDES = (4, 2, 1, 2, 1)
HIDDEN = 160
BATCH, PEAK_RATE, SAVE_EVERY = 64, 3e-3, 2000
FACE_WEIGHTS = torch.tensor([3.0] * 2 + [2.0] * 4 + [1.0] * 4 + [0.4] * 8)  # pupils, mouth, others


class Points(nn.Module):
    """A layer that keeps its input's size adds to it."""

    def __init__(self):
        super().__init__()
        self.convolutions = nn.ModuleList(
            nn.Conv2d(*sizes, 8 if stride == 4 else 3, stride, 2 if stride == 4 else 1, bias=False)
            for sizes, stride in zip(pairwise(CHANNELS), STRIDES)
        )
        self.norms = nn.ModuleList(map(nn.BatchNorm2d, CHANNELS[1:]))
        self.hidden = nn.Linear(CHANNELS[-1] * (WINDOW // np.prod(STRIDES)) ** 2, HIDDEN)
        self.last = nn.Linear(HIDDEN, OUTPUTS)

    def forward(self, windows):
        x = F.layer_norm(windows[:, None].float(), (WINDOW, WINDOW), eps=1e-3)
        with torch.autocast("cpu", torch.bfloat16):
            for convolution, norm, stride in zip(self.convolutions, self.norms, STRIDES):
                x = F.relu(norm(convolution(x)) + x if stride == 1 else norm(convolution(x)))
            x = F.relu(self.hidden(x.flatten(1)))
        return self.last(x.float())


def _misses(outputs, points):
    """(batch, points, 2) pixels."""
    return outputs[:, : points[0].numel()].unflatten(1, (-1, 2)) * UNIT + MIDDLE - points


def face_loss(outputs, points, truths, weights):
    misses = _misses(outputs, points).norm(dim=2) @ FACE_WEIGHTS / FACE_WEIGHTS.sum()
    doubts = F.binary_cross_entropy_with_logits(outputs[:, -2:], truths, reduction="none")
    # The logarithm lets a face that Face Mesh mislabelled count for less.
    placing = (weights * 2 * torch.log1p(misses / 2)).mean()
    return placing + (doubts[:, 0] + truths[:, 0] * doubts[:, 1]).mean() / 2


def lip_loss(outputs, points):
    misses = _misses(outputs, points)
    gaps = (misses[:, [2, 3, 4]] - misses[:, [10, 9, 8]])[..., 1].abs().mean(1)
    widths = (misses[:, 6] - misses[:, 0])[:, 0].abs()
    return 3 * torch.log1p((misses.norm(dim=2).mean(1) + gaps / 2 + widths / 6) / 3).mean()


LOSSES = {"face": face_loss, "lips": lip_loss}


def batch(views, name, count, part="training"):
    examples = [getattr(views, name)(part) for _ in range(count)]
    return [torch.from_numpy(np.array(own, "f4")) for own in zip(*examples)]


def train(name, steps):
    """It resumes after a stop."""
    torch.manual_seed(0)
    checkpoint, network = FOLDER / f"{name}.pt", Points().to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(
        network.parameters(), betas=(0.9, 0.99), weight_decay=0.05, fused=True
    )
    done = 0
    if checkpoint.exists():
        saved, state, done = torch.load(checkpoint)
        network.load_state_dict(saved)
        optimiser.load_state_dict(state)
    tuning = batch(Views(0), name, 600, "tuning")
    views, began, recent = Views(1 + done), time.monotonic(), []
    for step in range(done + 1, steps + 1):
        optimiser.param_groups[0]["lr"] = PEAK_RATE * min(step / 200, 1, 1.3 * (1 - step / steps))
        windows, *truths = batch(views, name, BATCH)
        loss = LOSSES[name](network(windows), *truths)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        recent.append(loss.item())
        if step % SAVE_EVERY == 0 or step == steps:
            torch.save((network.state_dict(), optimiser.state_dict(), step), f"{checkpoint}.draft")
            checkpoint.with_suffix(".pt.draft").replace(checkpoint)
            with torch.no_grad():
                held = LOSSES[name](deepcopy(network).eval()(tuning[0]), *tuning[1:])
            spent = time.monotonic() - began
            print(
                f"step {step}, {spent:.0f} s: {np.mean(recent):.3f}; tuning {held:.3f}", flush=True
            )
            recent = []
    return network.eval()

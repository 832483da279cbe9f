"""The lip reader's two networks, trained as one: a frame's features, and phones over time."""

import random
import time
from collections import deque
from copy import deepcopy

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F

from reader.disguises import (
    MIDDLE,
    OUTER,
    SHAPE,
    SIDE,
    look_of,
    normal,
    refilmed,
    relooked,
    reshaped,
    sometimes,
    uniform,
)

STEPS = ((4, 2), (2, 1), (1, 1), (2, 1), (1, 1), (1, 0))  # each convolution's stride and padding
FEATURES, UNIT = 48, 8.0  # outputs for a frame; pixels for an output of 1, where they are points
WIDTH, DEPTH, MOTION, HIDDEN, PHONES = 160, 4, 64, 192, 118
MEMORY, DELAY = 75, 1.5  # frames: of the running mean; by which the lips come before the sound
CLIPS, FRAMES, REPLAYS, REMEMBERED = 8, 44, 3, 150  # in a batch; batches of features met again
SHARES = {"s1": 0.5, "s": 0.3, "a": 0.2}  # of the clips: one talker, GRID's others, the speeches
MOST_OPEN, MOST_LOPSIDED = 3.5, 4.0  # pixels, in a photo that lends its looks
LAGS = range(-25, 26)  # hundredths of a second, by which the speeches' sound may be out of step


class Encoder(nn.Module):
    """It starts as the network that places the lips, which has met two thousand faces."""

    def __init__(self, lips):
        super().__init__()
        self.convolutions, unit = nn.ModuleList(), 5 / 128
        for number, step in enumerate(STEPS):
            weights, scales, biases = (
                torch.tensor(lips[f"layer{number}.{key}"])
                for key in ("weights", "scales", "biases")
            )
            layer = nn.Conv2d(weights.shape[1], len(weights), weights.shape[2], *step)
            layer.weight.data = weights * scales[:, None, None, None]
            layer.bias.data, unit = biases * scales * unit, lips[f"layer{number}.unit"].item()
            self.convolutions.append(layer)
        self.points, self.last = (nn.Linear(len(weights), FEATURES) for _ in range(2))
        for name, key in ("weight", "weights"), ("bias", "biases"):
            getattr(self.points, name).data = torch.tensor(lips[f"layer{len(STEPS)}.{key}"])
        self.norm = nn.BatchNorm1d(FEATURES, affine=False)
        self.to(memory_format=torch.channels_last)

    def forward(self, images):
        """Features, and points on the lips."""
        x = F.layer_norm(images.flatten(0, 1)[:, None].float(), (SIDE, SIDE), eps=1e-3)
        for convolution in self.convolutions:
            x = F.relu(convolution(x))
        x = x.flatten(1)
        points = self.points(x).view(*images.shape[:2], -1, 2) * UNIT + MIDDLE
        return self.norm(self.last(x)).unflatten(0, images.shape[:2]), points


def less_running_mean(features, met_before):
    """A stream that has `met_before` starts with a mean from its rest, or from its speech."""
    clips, ages = len(features), torch.arange(features.shape[1])
    shares = (ages[:, None] >= ages) * (-(ages[:, None] - ages).abs() / MEMORY).exp()
    earlier = torch.lerp(features[:, :1], features.mean(1, keepdim=True), torch.rand(clips, 1, 1))
    weight = (met_before * sometimes(0.5, clips) * uniform(0, MEMORY, clips))[:, 0]
    weight = weight * (-ages[:, None] / MEMORY).exp()
    return features - (shares @ features + weight * earlier) / (shares.sum(1)[:, None] + weight)


def _over_time(inputs, outputs):
    return nn.Conv1d(inputs, outputs, 3, padding=1, padding_mode="replicate")


class Reader(nn.Module):
    def __init__(self, lips):
        super().__init__()
        self.encoder, self.first = Encoder(lips), _over_time(2 * FEATURES, WIDTH)
        self.blocks = nn.ModuleList(
            nn.Sequential(_over_time(WIDTH, WIDTH), nn.BatchNorm1d(WIDTH)) for _ in range(DEPTH)
        )
        self.motion = nn.Sequential(
            nn.Conv1d(WIDTH, MOTION, 1), nn.BatchNorm1d(MOTION, affine=False)
        )
        self.head = nn.Sequential(nn.Linear(MOTION, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, PHONES))

    def logits(self, features):
        x = torch.cat([features, less_running_mean(features, self.training)], 2).mT
        x = F.relu(self.first(F.dropout1d(x, 0.08, self.training)))
        for block in self.blocks:
            x = x + F.dropout(F.relu(block(x)), 0.2, self.training)
        return self.head(self.motion(x).mT)


class Talks:
    """The films of `talks.gathered`, with what a frozen network of lips makes of them."""

    def __init__(self, arrays, lips):
        self.images, self.phones, self.films, self.photos = (
            torch.tensor(arrays[key]) for key in ("images", "phones", "films", "photos")
        )
        self.talkers, self.teacher = arrays["talkers"], Encoder(lips).eval().requires_grad_(False)
        self.points, self.photo_points = map(self._points, (self.images, self.photos))
        lopsided = (self.photo_points[:, OUTER].mean(1) - SHAPE.mean(0)).abs().amax(1)
        lending = (_opening(self.photo_points) < MOST_OPEN) & (lopsided < MOST_LOPSIDED)
        self.looks = look_of(self.photos[lending, None].float(), self.photo_points[lending, None])
        self.rests, self.own_looks = map(torch.stack, zip(*map(self._at_rest, self.films.tolist())))
        self.lags = torch.zeros(len(self.films), dtype=torch.long)
        self.groups = np.array([name if name in SHARES else name[0] for name in self.talkers])
        self.speeches = torch.tensor(self.groups == "a")

    def leave_out(self, talkers):
        used = ~np.isin(self.talkers, talkers)
        sizes = {group: (used & (self.groups == group)).sum() for group in SHARES}
        self.chances = torch.tensor(used * [SHARES[own] / sizes[own] for own in self.groups])

    def _points(self, images):
        return torch.cat([self.teacher(piece[None])[1][0] for piece in images.split(4096)])

    def _at_rest(self, film):
        first, count, _ = film
        shut = first + _opening(self.points[first : first + count]).argsort()[: count // 8]
        look = look_of(self.images[shut][None].float(), self.points[shut][None])
        return self.points[shut].mean(0, keepdim=True), look.mean(1)

    def batch(self, with_speeches):
        """Images, and their timing: the film, its first frame, and the frames to each image."""
        chosen = torch.multinomial(self.chances * (with_speeches | ~self.speeches), CLIPS, True)
        first, count, _ = self.films[chosen].T[..., None]
        start = (torch.rand(CLIPS, 1) * (count - FRAMES).clamp(min=0)).long()
        slower = 1 + (sometimes(0.12, CLIPS) * uniform(0.3, 1.3, CLIPS)).view(-1, 1)  # cameras
        slower *= 1 - sometimes(0.05, CLIPS).view(-1, 1)  # a mouth that keeps still, in any shape
        frames = start + (torch.arange(FRAMES) * slower).round().long()
        frames = first + torch.minimum(frames, count - 1)
        images, points = self.images[frames].float(), self.points[frames]
        lent = self.looks[torch.randint(len(self.looks), (CLIPS,))]
        images = relooked(images, points, lent - self.own_looks[chosen])
        return refilmed(reshaped(images, points, self.rests[chosen])), (chosen, start, slower)

    def paced(self, features, chosen, start, slower):
        """The features at a new, uneven pace; the phones that go with them; and their weights."""
        clips, (_, count, heard_from) = len(chosen), self.films[chosen].T[..., None]
        wobble = F.interpolate(normal(0.15, clips, 8), FRAMES, mode="linear")[:, 0]
        paces = (wobble + normal(0.16, clips).view(-1, 1) - 0.05).exp()
        places = paces.cumsum(1) - paces[:, :1] * torch.rand(clips, 1)
        ticks = (4 * (start + places + DELAY)).round().long() + self.lags[chosen, None]
        phones = self.phones[heard_from + torch.minimum(ticks.clamp(min=0), 4 * count - 1)].float()
        phones = torch.where(slower[..., None] == 0, torch.eye(PHONES)[0], phones)
        among = (places / slower.clamp(min=1))[..., None]
        before = among.long().clamp(max=FRAMES - 2).expand(-1, -1, FEATURES)
        between = torch.lerp(*(features.gather(1, before + n) for n in (0, 1)), among.frac())
        return between, phones, (among[..., 0] < FRAMES - 1) * (1 - 0.5 * phones[..., 0])

    @torch.no_grad()
    def agreements(self, reader, number):
        """For each of `LAGS`, the mean log ratio by which a film's lips foretell its speech."""
        first, count, heard_from = self.films[number].tolist()
        features = reader.encoder(self.images[None, first : first + count])[0]
        seen = reader.logits(features)[0].softmax(1)
        ratios = seen / (seen.mean(0) + 1e-4)
        ticks = 4 * torch.arange(count) + round(4 * DELAY) + torch.tensor(LAGS)[:, None]
        phones = self.phones[heard_from + ticks.clamp(0, 4 * count - 1)].float()
        speech = 1 - phones[..., 0]
        return (((phones * ratios).sum(2) + 0.05).log() * speech).sum(1) / speech.sum(1)

    def put_in_step(self, reader):
        for number in self.speeches.nonzero()[:, 0].tolist():
            self.lags[number] = LAGS[self.agreements(reader, number).argmax()]


def _opening(points):
    return points[..., 9, 1] - points[..., 3, 1]


def train(talks, reader, steps, checkpoint, in_step=False):
    """GRID comes first, until the speeches can be put in step by it. It resumes after a stop.

    Features cost far more to make than to learn from, so each batch of them is met several times.
    """
    later = [own for name, own in reader.named_parameters() if "convolutions" not in name]
    groups = [{"params": reader.encoder.convolutions.parameters()}, {"params": later}]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.99), weight_decay=0.1, fused=True)
    done, shares = 0, torch.zeros(PHONES)
    if checkpoint.exists():
        saved, state, talks.lags, shares, done = torch.load(checkpoint)
        reader.load_state_dict(saved)
        optimiser.load_state_dict(state)
    remembered, began = deque(maxlen=REMEMBERED), time.monotonic()
    reader.train()
    for step in range(done + 1, steps + 1):
        for group, rate in zip(optimiser.param_groups, (4e-4, 2e-3)):
            group["lr"] = rate * min(step / 100, 1, 1.4 * (1 - step / steps))
        if step == steps // 8:
            talks.put_in_step(deepcopy(reader).eval())
        images, timing = talks.batch(in_step or step >= steps // 8)
        features = reader.encoder(images)[0]
        remembered.append((features.detach(), *timing))
        batches = [(features, *timing), *random.choices(remembered, k=REPLAYS)]
        inputs, phones, weights = talks.paced(*map(torch.cat, zip(*batches)))
        surprise = -(reader.logits(inputs).log_softmax(2) * phones).sum(2)
        loss = (surprise * weights).sum() / weights.sum()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        shares += (phones * weights[..., None]).mean((0, 1))
        if step % 250 == 0 or step == steps:
            saved = reader.state_dict(), optimiser.state_dict(), talks.lags, shares, step
            torch.save(saved, f"{checkpoint}.draft")
            checkpoint.with_suffix(".pt.draft").replace(checkpoint)
            print(f"step {step}, {time.monotonic() - began:.0f} s: {loss.item():.3f}", flush=True)
    return reader.eval(), shares / shares.sum()

"""The two ears in torch. Each is one of Whisper's encoders under a head that scores phones.

The first streams: each layer attends to a short past and a shorter future, and a learnt bias for
each distance replaces Whisper's positions. The second hears a finished sentence whole.
"""

import math
from copy import deepcopy

import torch
from torch import nn
from torch.nn import functional as F
from transformers import WhisperModel

from lipflow.nodes.search.phones import FAMILIES, PHONES, STATES

BEHIND, AHEAD = 48, (3, 3, 2, 2)  # steps of 20 ms that each layer attends to
CLASSES = 1 + STATES * len(PHONES)
EDGES = 2 * len(PHONES)  # first and last states, which have a neighbour
HEAD = 320


def whisper(size="tiny"):
    model = WhisperModel.from_pretrained(f"openai/whisper-{size}")
    return model.encoder.eval().requires_grad_(False)


def _embedded(encoder, spectrum):
    """From natural logarithms, (batch, frames, bands)."""
    scaled = (spectrum / math.log(10) + 4) / 4
    return F.gelu(encoder.conv2(F.gelu(encoder.conv1(scaled.mT)))).mT


def _layer(layer, hidden, bias=None):
    attention, normal = layer.self_attn, layer.self_attn_layer_norm(hidden)
    query, key, value = (
        project(normal).unflatten(-1, (attention.num_heads, -1)).transpose(1, 2)
        for project in (attention.q_proj, attention.k_proj, attention.v_proj)
    )
    if bias is None:
        mixed = F.scaled_dot_product_attention(query, key, value)
    else:  # the last column lets a head attend to nothing
        key, value = (F.pad(part, (0, 0, 0, 1)) for part in (key, value))
        mixed = (query * attention.scaling @ key.mT + bias).softmax(-1) @ value
    hidden = hidden + attention.out_proj(mixed.transpose(1, 2).flatten(2))
    return hidden + layer.fc2(F.gelu(layer.fc1(layer.final_layer_norm(hidden))))


def heard_whole(encoder, spectrum):
    """What each layer makes of a whole cut."""
    spectrum = torch.maximum(spectrum, spectrum.amax((1, 2), keepdim=True) - 8 * math.log(10))
    hidden = _embedded(encoder, spectrum)
    layers = [hidden + encoder.embed_positions.weight[: hidden.shape[1]]]
    for layer in encoder.layers:
        layers.append(_layer(layer, layers[-1]))
    return [F.layer_norm(layer, hidden.shape[-1:]) for layer in layers[1:]]


class Head(nn.ModuleDict):
    def __init__(self, width):
        super().__init__({
            "joined": nn.Linear(2 * width, HEAD),
            "mixed": nn.Linear(3 * HEAD, HEAD),
            "states": nn.Linear(HEAD, 2 * CLASSES),
            "families": nn.Linear(HEAD, EDGES * len(FAMILIES)),
        })  # fmt: skip

    def forward(self, layers):
        """Logits of states for each frame, and of families for each step; the layers' outputs."""
        joined = F.gelu(self["joined"](torch.cat([layers[-2], layers[-1]], -1)))
        padded = F.pad(F.dropout(joined, 0.1, self.training), (0, 0, 1, 1))
        around = torch.cat([padded[:, :-2], padded[:, 1:-1], padded[:, 2:]], -1)
        top = joined + F.gelu(self["mixed"](around))
        states = self["states"](top).reshape(len(top), -1, CLASSES)
        return states, self["families"](top).unflatten(-1, (EDGES, -1)), layers


class Ear(nn.Module):
    def __init__(self, encoder):
        super().__init__()
        width, heads = encoder.config.d_model, encoder.config.encoder_attention_heads
        self.body = deepcopy(encoder).requires_grad_(True)
        self.position = nn.Parameter(encoder.embed_positions.weight[:200].mean(0))
        del self.body.embed_positions, self.body.layer_norm
        self.distances = nn.ParameterList(
            -0.04 * torch.arange(-BEHIND, ahead + 1).abs().repeat(heads, 1) for ahead in AHEAD
        )
        self.sinks = nn.Parameter(torch.zeros(len(AHEAD), heads))
        self.head = Head(width)

    def _bias(self, number, steps):
        offsets = torch.arange(steps) - torch.arange(steps)[:, None] + BEHIND
        table = self.distances[number]
        bias = table[:, offsets.clamp(0, table.shape[1] - 1)]
        bias = bias.masked_fill((offsets < 0) | (offsets >= table.shape[1]), -1e4)
        return torch.cat([bias, self.sinks[number, :, None, None].expand(-1, steps, 1)], -1)

    def forward(self, spectrum):
        hidden, layers = _embedded(self.body, spectrum) + self.position, []
        for number, layer in enumerate(self.body.layers):
            bias = self._bias(number, hidden.shape[1])
            hidden = _layer(layer, hidden, bias.bfloat16() if self.training else bias)
            layers.append(F.layer_norm(hidden, hidden.shape[-1:]))
        return self.head(layers)


class SecondEar(nn.Module):
    def __init__(self, encoder):
        super().__init__()
        self.body, self.head = encoder, Head(encoder.config.d_model)
        del self.body.layer_norm

    def forward(self, spectrum):
        return self.head(heard_whole(self.body, spectrum))

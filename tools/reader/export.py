"""Writes the trained reader as the arrays of the node `lip-reader`."""

import torch
from face.export import in_integers
from torch.nn.utils import fuse_conv_bn_eval, fuse_linear_bn_weights

from lipflow.nodes.neural.perceptron import layer_arrays


def _without_norm(weights, biases, norm):
    ones, statistics = torch.ones(len(biases)), (norm.running_mean, norm.running_var, norm.eps)
    return fuse_linear_bn_weights(weights, biases, *statistics, ones, 0 * ones)


@torch.no_grad()
def arrays_of(reader, shares, images):
    """`images` show what range each layer needs."""
    encoder, (narrow, norm), (hidden, _, last) = reader.encoder, reader.motion, reader.head
    convolutions = [(layer.weight, layer.bias) for layer in encoder.convolutions]
    looks = _without_norm(encoder.last.weight, encoder.last.bias, encoder.norm)
    over_time = [reader.first, *(fuse_conv_bn_eval(*block) for block in reader.blocks)]
    layers = [(layer.weight.permute(2, 1, 0).flatten(0, 1), layer.bias) for layer in over_time]
    weights, biases = _without_norm(narrow.weight[..., 0], narrow.bias, norm)
    layers += [((hidden.weight @ weights).T, hidden(biases)), (last.weight.T, last.bias)]
    arrays = layer_arrays((own.detach().numpy() for own in layer) for layer in layers)
    return in_integers(convolutions, looks, images) | arrays | {"shares": shares.numpy()}

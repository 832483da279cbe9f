"""Writes a trained network of points as 8-bit integers, and the graph that runs any such."""

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch.nn import functional as F
from torch.nn.utils import fuse_conv_bn_eval

from face.training import STRIDES, batch
from face.views import Views
from lipflow.nodes.face.point_network import OUTPUTS, WINDOW
from lipflow.nodes.neural.integer_layers import LARGEST_WEIGHT

STEPS = [*((stride, 2 if stride == 4 else 1) for stride in STRIDES), (1, 0)]  # strides and padding
INPUT_SCALE, INPUT_ZERO = 5 / 128, 128  # five standard deviations each way
KEPT = 0.99999  # the share of a layer's outputs that fit in eight bits


def _as_convolutions(network):
    """Weights and biases. A layer that adds to its input does so by its middle tap."""
    for convolution, norm, stride in zip(network.convolutions, network.norms, STRIDES):
        fused = fuse_conv_bn_eval(convolution, norm)
        if stride == 1:
            fused.weight[..., 1, 1] += torch.eye(len(fused.weight))
        yield fused.weight, fused.bias
    side = WINDOW // np.prod(STRIDES)
    yield network.hidden.weight.unflatten(1, (-1, side, side)), network.hidden.bias


def arrays_of(network, name):
    last, windows = (network.last.weight, network.last.bias), batch(Views(0), name, 1000)[0]
    return in_integers(_as_convolutions(network), last, windows)


@torch.no_grad()
def in_integers(convolutions, last, windows):
    x = F.layer_norm(windows[:, None], (WINDOW, WINDOW), eps=1e-3)
    layers, unit = [], INPUT_SCALE
    for (weights, biases), step in zip(convolutions, STEPS):
        x, scales = F.relu(F.conv2d(x, weights, biases, *step)), weights.abs().amax((1, 2, 3))
        scales = scales.clamp(min=1e-4) / LARGEST_WEIGHT
        layers.append({
            "weights": (weights / scales[:, None, None, None]).round().to(torch.int8),
            "scales": scales,
            "biases": (biases / scales / unit).round().to(torch.int32),
            "unit": torch.tensor([unit := float(np.quantile(x, KEPT)) / 255]),
        })  # fmt: skip
    layers.append(dict(zip(("weights", "biases"), last)))
    return {
        f"layer{number}.{key}": np.array(array.detach().numpy(), order="C")
        for number, layer in enumerate(layers)
        for key, array in layer.items()
    }


def graph_for(arrays):
    """The operators alone. The weights are marked as lying elsewhere, and come from a model."""
    nodes = []

    def add(operator, *inputs, **attributes):
        nodes.append(helper.make_node(operator, inputs, [f"made{len(nodes)}"], **attributes))
        return nodes[-1].output[0]

    coding = "input scale", "input zero"
    x = add("QuantizeLinear", "windows", *coding)
    for number, (stride, padding) in enumerate(STEPS):
        weights, scales, biases, unit = (
            f"layer{number}.{key}" for key in ("weights", "scales", "biases", "unit")
        )
        inputs, coding = (x, *coding, weights, scales, "signed zero"), (unit, "zero")
        # Outputs have no sign, which is the rectifier.
        x = add("QLinearConv", *inputs, *coding, biases, strides=[stride] * 2, pads=[padding] * 4)
    x, last = add("Flatten", add("DequantizeLinear", x, *coding)), f"layer{len(STEPS)}"
    x = add("Gemm", x, f"{last}.weights", f"{last}.biases", transB=1)
    constants = {
        "input scale": np.float32(INPUT_SCALE), "input zero": np.uint8(INPUT_ZERO),
        "zero": np.uint8(0), "signed zero": np.int8(0),
    }  # fmt: skip
    known = [numpy_helper.from_array(np.array(value), name) for name, value in constants.items()]
    known += [
        TensorProto(
            name=name, dims=array.shape, data_type=helper.np_dtype_to_tensor_dtype(array.dtype),
            data_location=TensorProto.EXTERNAL,
            external_data=[onnx.StringStringEntryProto(key="location", value="arrays")],
        )
        for name, array in arrays.items()
    ]  # fmt: skip
    windows, outputs = (
        helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)
        for name, shape in (("windows", [None, 1, WINDOW, WINDOW]), (x, [None, OUTPUTS]))
    )
    graph = helper.make_graph(nodes, "points", [windows], [outputs], known)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=7)
    return model.SerializeToString()

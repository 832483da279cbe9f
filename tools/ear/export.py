"""Writes a trained ear as arrays of 8-bit integers, and the one operator that multiplies them."""

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper

from ear.examples import Examples
from ear.network import AHEAD, EDGES, Ear
from lipflow.nodes.neural.integer_layers import LARGEST_WEIGHT, ZERO


def _integers(weights, biases, sizes):
    """`sizes` are each input's. Half of their unevenness moves to the weights (SmoothQuant)."""
    gains = (weights.abs().amax(1) / sizes.clamp(min=sizes.max() / 100)).sqrt()
    weights = weights / gains[:, None]
    scales = weights.abs().amax(0) / LARGEST_WEIGHT
    rounded = (weights / scales).round().to(torch.int8)
    return {"weights": rounded, "gains": gains, "scales": scales, "biases": biases}


def _input_sizes(ear):
    """The largest input that each channel of each layer meets in some training sound."""
    sizes = {}

    def note(module, inputs):
        rows = inputs[0].mT if isinstance(module, torch.nn.Conv1d) else inputs[0]
        if isinstance(module, torch.nn.LayerNorm):
            rows = torch.nn.functional.layer_norm(rows, rows.shape[-1:])
        sizes[module] = rows.abs().amax((0, 1))

    for module in ear.modules():
        if isinstance(module, torch.nn.Linear | torch.nn.Conv1d | torch.nn.LayerNorm):
            module.register_forward_pre_hook(note)
    ear(torch.from_numpy(Examples(0).batch(16)[0]))
    return sizes


@torch.no_grad()
def ear_arrays(ear, counts):
    sizes = _input_sizes(ear)

    def plain(linear, order=slice(None)):
        return _integers(linear.weight.T[:, order], linear.bias[order], sizes[linear])

    def convolution(conv):
        return _integers(conv.weight.permute(2, 1, 0).flatten(0, 1), conv.bias, sizes[conv].tile(3))

    def after(norm, weights, biases):
        return _integers(norm.weight[:, None] * weights, biases + norm.bias @ weights, sizes[norm])

    by_family = torch.arange(ear.head["families"].out_features).reshape(EDGES, -1).T.ravel()
    layers = {"first": convolution(ear.body.conv1), "second": convolution(ear.body.conv2)}
    layers |= {name: plain(ear.head[name]) for name in ("joined", "mixed", "states")}
    layers["families"] = plain(ear.head["families"], by_family)
    for number, layer in enumerate(ear.body.layers):
        name, own = f"layer{number}", layer.self_attn
        weights = [own.q_proj.weight * own.scaling, own.k_proj.weight, own.v_proj.weight]
        biases = [own.q_proj.bias * own.scaling, 0 * own.q_proj.bias, own.v_proj.bias]
        layers |= {
            f"{name}.look": after(
                layer.self_attn_layer_norm, torch.cat(weights).T, torch.cat(biases)
            ),
            f"{name}.gather": plain(own.out_proj),
            f"{name}.widen": after(layer.final_layer_norm, layer.fc1.weight.T, layer.fc1.bias),
            f"{name}.narrow": plain(layer.fc2),
        }
        if isinstance(ear, Ear):
            layers[name] = {
                "distances": ear.distances[number],
                "sinks": ear.sinks[number],
                "ahead": torch.tensor(AHEAD[number]),
            }
    arrays = {f"{name}.{key}": array for name in layers for key, array in layers[name].items()}
    families = counts["families"] / counts["families"].sum(1, keepdim=True)
    arrays |= {"position": ear.position} if isinstance(ear, Ear) else {}
    arrays |= {
        "state_shares": counts["states"] / counts["states"].sum(),
        "family_shares": families.T.clamp(min=0.01),  # a rare one is no surer for being rare
    }
    return {name: np.array(array.detach().numpy(), order="C") for name, array in arrays.items()}


def multiplier():
    rows, weights, sums = (
        helper.make_tensor_value_info(name, kind, [None, None])
        for name, kind in (
            ("rows", TensorProto.UINT8),
            ("weights", TensorProto.INT8),
            ("sums", TensorProto.INT32),
        )
    )
    node = helper.make_node("MatMulInteger", ["rows", "weights", "zero"], ["sums"])
    zero = numpy_helper.from_array(np.uint8(ZERO), "zero")
    graph = helper.make_graph([node], "multiply", [rows, weights], [sums], [zero])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=7)
    onnx.checker.check_model(model)
    return model.SerializeToString()

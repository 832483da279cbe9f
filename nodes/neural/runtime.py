"""Opens ONNX graphs. The package's own hold no weights: those come as arrays."""

import os
from pathlib import Path
from typing import Any

from lipflow.flow.node import Arrays
from lipflow.nodes import PRETRAINED

_PROCESSOR = ["CPUExecutionProvider"]


def _runtime() -> tuple[Any, Any]:
    """The library, and the options of a session."""
    # Unless told before it starts, ONNX Runtime makes an identifier and reports to Microsoft.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # for builds that do not read that
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4  # what fails is raised too
    return onnxruntime, options


def session(graph: str, weights: Arrays) -> Any:
    onnxruntime, options = _runtime()
    values = [onnxruntime.OrtValue.ortvalue_from_numpy(array) for array in weights.values()]
    if weights:
        options.add_external_initializers(list(weights), values)
    try:
        return onnxruntime.InferenceSession((PRETRAINED / graph).read_bytes(), options, _PROCESSOR)
    except onnxruntime.capi.onnxruntime_pybind11_state.Fail as error:
        raise ValueError("its layers do not fit together") from error


def users_session(file: Path) -> Any:
    onnxruntime, options = _runtime()
    try:
        return onnxruntime.InferenceSession(file, options, _PROCESSOR)
    except Exception as error:  # its errors share no base of their own
        raise ValueError(f"{file.name} cannot be run: {error}") from error

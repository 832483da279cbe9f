"""The built-in nodes, one algorithm a file. The node `a-b` is the class `AB` in `a_b.py`."""

from pathlib import Path

_FOLDERS = {
    "io": ["media-file", "camera", "microphone"],
    "face": [
        "face-detector",
        "face-tracker",
        "eye-locator",
        "eye-smoother",
        "face-normaliser",
        "landmark-tracker",
    ],
    "mouth": [
        "hough-mouth",
        "mouth-anchor",
        "mouth-cropper",
        "whole-picture",
        "lip-network",
        "archetype-classifier",
        "template-fitter",
        "cavity-size",
        "contour-placer",
        "centre-refiner",
    ],
    "features": [
        "filterbank",
        "mfcc",
        "dct",
        "deltas",
        "mean-normaliser",
        "rate-aligner",
    ],
    "speech": [
        "ear",
        "lip-reader",
        "phone-learner",
        "multistream-hmm",
        "state-network",
        "stream-weigher",
        "viterbi-decoder",
        "two-pass-decoder",
        "word-judge",
    ],
}

BUILTINS = {
    name: f"{__name__}.{folder}.{name.replace('-', '_')}:{name.title().replace('-', '')}"
    for folder, names in _FOLDERS.items()
    for name in names
}
RUNNERS = {
    ".onnx": {own: f"{__name__}.features.onnx_encoders:{own.title()}" for own in ("lips", "sound")}
}
PRETRAINED = Path(__file__).parent / "pretrained"

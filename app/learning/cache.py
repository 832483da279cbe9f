"""Keeps what the front end made of each clip, so that experiments on later nodes are quick.

A key covers the clip's bytes, the settings and arrays of every node upstream, their source code,
and the libraries under it. So an entry can go unused, but never stale.
"""

import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from hashlib import file_digest, sha256
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from lipflow.clips import Clip
from lipflow.flow.errors import LipflowError
from lipflow.flow.stream import Block
from lipflow.flow.wiring import Port
from lipflow.formats.files import replacing
from lipflow.model import Model
from lipflow.nodes.arrays import read_arrays

MOST_BYTES = 5_000_000_000
_SLACK = 100_000_000  # bytes that a process may write before it trims the cache again
_LIBRARIES = ("av", "numba", "numpy", "onnxruntime", "opencv-python-headless", "scipy")


def cache_folder() -> Path:
    return user_cache_path("lipflow") / "features"


def clear_cache() -> int:
    """Empty the feature cache. Gives the bytes freed."""
    freed = sum(file.stat().st_size for file in cache_folder().glob("*.npz"))
    shutil.rmtree(cache_folder(), ignore_errors=True)
    return freed


def trim_cache(most_bytes: int) -> None:
    """Drop the entries that have gone unused the longest."""
    with suppress(OSError):  # another run may be trimming too
        entries = [(file.stat(), file) for file in cache_folder().glob("*.npz")]
        for status, file in sorted(entries, key=lambda entry: -entry[0].st_mtime):
            most_bytes -= status.st_size
            if most_bytes < 0:
                file.unlink(missing_ok=True)


class FeatureCache:
    untrimmed = _SLACK  # bytes written by this process; its first entry makes it trim

    def __init__(self, model: Model, ports: Iterable[Port]) -> None:
        self.makers = {}
        for port in ports:
            names = model.upstream([port])
            # Sound is quicker to decode again, and a plug-in's code cannot be followed.
            ours = all(type(model.steps[n].node).__module__.startswith("lipflow.") for n in names)
            if ours and len(names) > 1 and model.streams[port].kind.dtype is not object:
                model.load_pretrained(names)
                self.makers[port] = _fingerprint(model, names, port)

    def fetch(self, clip: Clip) -> dict[Port, Block]:
        found = {}
        for port, file in self._files(clip).items():
            with suppress(LipflowError, OSError):  # missing or damaged: it is made again
                found[port] = Block(**read_arrays(file))  # type: ignore[arg-type]
                file.touch()
        return found

    def store(self, clip: Clip, streams: dict[Port, Block]) -> None:
        for port, file in self._files(clip).items() if streams.keys() & self.makers else ():
            with suppress(LipflowError, OSError, KeyError):  # a full cache disk stops no training
                block = streams[port]
                file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)  # it holds faces
                with replacing(file, durable=False) as draft:
                    np.savez(draft, times=block.times, values=block.values, valid=block.valid)
                FeatureCache.untrimmed += file.stat().st_size
        if FeatureCache.untrimmed > _SLACK:
            FeatureCache.untrimmed = 0
            trim_cache(MOST_BYTES - _SLACK)

    def _files(self, clip: Clip) -> dict[Port, Path]:
        if not (self.makers and clip.files and all(file.is_file() for file in clip.files)):
            return {}
        if clip.video is not None or isinstance(clip.audio, np.ndarray):
            return {}
        facts = [(clip.start, clip.end, clip.fps, clip.audio_track), *map(content, clip.files)]
        return {
            port: cache_folder() / f"{sha256(repr((maker, facts)).encode()).hexdigest()}.npz"
            for port, maker in self.makers.items()
        }


def library_versions() -> list[str]:
    return [version(name) for name in _LIBRARIES]


def content(file: Path) -> str:
    with suppress(OSError), file.open("rb") as opened:
        return file_digest(opened, "sha256").hexdigest()
    return ""  # unreadable, as decoding is about to say


def _fingerprint(model: Model, names: list[str], port: Port) -> str:
    digest = sha256(repr([port, *library_versions()]).encode())
    steps = [model.steps[name] for name in names]
    for name, step in zip(names, steps):
        digest.update(repr((name, step)).encode())
        for key, array in sorted((step.node.learnt or {}).items()):
            digest.update(repr((key, array.dtype, array.shape)).encode() + array.tobytes())
    modules = ["lipflow.flow.scheduler", *(type(step.node).__module__ for step in steps)]
    for module in modules:  # grows as imports are found
        spec = find_spec(module)
        assert spec and spec.origin
        code = Path(spec.origin).read_text("utf-8")
        digest.update(code.encode())
        imported = re.findall(r"^ *from (lipflow[\w.]+) import", code, re.MULTILINE)
        modules += [name for name in dict.fromkeys(imported) if name not in modules]
    return digest.hexdigest()

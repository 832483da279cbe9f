import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest

from lipflow import Block, Clip, run_node

ROOT = Path(__file__).parent.parent
DATA = ROOT.parent / "shared" / "data"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the real recordings are not here")


def command(*arguments, **options):
    words = [sys.executable, "-m", "lipflow", *map(str, arguments)]
    result = subprocess.run(words, capture_output=True, text=True, timeout=300, **options)
    assert "Traceback" not in result.stderr, result.stderr
    return result


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def through(node, values, rate=100, valid=None):
    """The one output of a node with one input."""
    block = Block.of(values, rate)
    block = block.with_values(block.values, None if valid is None else np.array(valid, bool))
    [output] = run_node(node, {next(iter(node.inputs)): block}, rate).values()
    return output


def sentences(grammar, longest=5):
    """All that a grammar allows, up to a length."""
    found, paths = set(), {((), 0)}
    for _ in range(longest):
        paths = {
            ((*said, w), to) for said, at in paths for source, w, to in grammar.arcs if source == at
        }
        found |= {said for said, at in paths if at in grammar.finals}
    return found


def end_to_end(takes, rest=0.0):
    """Clips of arrays as one, each followed by some seconds of stillness."""
    videos = [np.concatenate([take.video, take.video[[-1] * round(25 * rest)]]) for take in takes]
    sounds = [
        np.append(t.audio, np.resize(t.audio[:3200], 640 * len(v)))[: 640 * len(v)]
        for t, v in zip(takes, videos)
    ]
    return Clip(audio=np.concatenate(sounds), video=np.concatenate(videos))


def browser_page(url):
    """The document once Chromium has run it."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    flags = (
        "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    )
    flags += "--disable-component-update --disable-sync --virtual-time-budget=500 --dump-dom"
    flags += " --no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        words = [chromium, *flags.split(), f"--user-data-dir={profile}", url]
        return subprocess.run(words, capture_output=True, text=True, check=True, timeout=60).stdout


def assert_same(ours, theirs):
    """But for rounding, which differs between a kernel that is compiled and one that is cached."""
    if ours.dtype.kind == "f":
        np.testing.assert_allclose(ours, theirs, rtol=1e-6, atol=1e-9)
    else:
        np.testing.assert_array_equal(ours, theirs)

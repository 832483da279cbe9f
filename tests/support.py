import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from lipflow import Block, run_node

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

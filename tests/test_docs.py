"""The manual's examples run, and what is generated from the code is current."""

import json
import re
import runpy
import shlex
import shutil
import subprocess
import sys

import jsonschema
import pytest
import yaml

from lipflow.commands.demo import GRAMMAR
from lipflow.library import LIBRARY
from support import ROOT, command

DOCS = ROOT / "docs"
PAGES = ["phrases", "graphs", "writing-a-node", "formats", "embedding", "experiments"]


@pytest.mark.parametrize("page", PAGES)
def test_examples(page, corpus, avsr_file, tmp_path):
    folder = shutil.copytree(corpus, tmp_path / "demo")
    shutil.copy(avsr_file, folder / "synthetic.model")
    shutil.copytree(GRAMMAR.parent, folder / "voice")
    blocks = re.findall(r"```(\w+)\n(.*?)```", (DOCS / f"{page}.md").read_text("utf-8"), re.DOTALL)
    assert any(language in ("console", "python") for language, _ in blocks)
    for language, text in blocks:
        if named := re.match(r"(?:#|//) (\S+\.\w+)\n", text):
            (folder / named[1]).write_text(text, "utf-8")
        elif language == "python":
            subprocess.run([sys.executable, "-c", text], cwd=folder, check=True)
        for line in text.splitlines() if language == "console" else ():
            result = command(*shlex.split(line)[1:], cwd=folder)
            assert result.returncode == 0, f"{line}\n{result.stderr}"


def test_generated_pages_are_current():
    for name, make in runpy.run_path(ROOT / "tools/build_docs.py")["GENERATED"].items():
        assert (DOCS / name).read_text("utf-8") == make(), "run tools/build_docs.py"


def test_the_schema_takes_shipped_graphs_and_refuses_a_slip():
    schema = json.loads((DOCS / "graph.schema.json").read_text("utf-8"))
    for path in LIBRARY.graphs.glob("*.yaml"):
        jsonschema.validate(yaml.safe_load(path.read_text("utf-8")), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"nodes": {"a": {"use": "deltas", "widht": 2}}}, schema)

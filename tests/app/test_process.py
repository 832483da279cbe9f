"""The command as a process: its streams, its signals, and workers in other folders."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import lipflow
from lipflow.formats.video import write_clip
from lipflow.parallel.folders import WorkingFolder
from lipflow.synthetic.talker import say
from support import ROOT, command

LIPFLOW = [sys.executable, "-m", "lipflow"]
MODEL = ROOT / "tests/fixtures/format-1-avsr.model"
posix = pytest.mark.skipif(os.name != "posix", reason="it needs a POSIX shell and signals")


@posix
@pytest.mark.parametrize(
    ("redirection", "status", "message"),
    [(">&-", 1, "standard output is closed"), (">/dev/full", 1, "No space"), ("2>&-", 0, "")],
)
def test_streams_that_cannot_be_written(redirection, status, message):
    if "full" in redirection and not Path("/dev/full").exists():
        pytest.skip("there is no /dev/full")
    words = ["sh", "-c", f'"$@" draw track {redirection}', "sh", *LIPFLOW]
    done = subprocess.run(words, capture_output=True, text=True)
    assert done.returncode == status and message in done.stderr
    assert len(done.stderr.splitlines()) == status


def test_output_is_utf8_whatever_the_code_page():
    windows = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert "灯" in command("check", "灯", env=windows, encoding="utf-8").stderr


_SIGNALLED_IN_THE_COMPILER = """
import signal, sys, time
import llvmlite.binding as llvm
from lipflow.parallel.endings import leave_on

leave_on([number := signal.Signals[sys.argv[1]]])
llvm.initialize_native_target()
llvm.initialize_native_asmprinter()
machine = llvm.Target.from_default_triple().create_target_machine()
engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
engine.set_object_cache(lambda *_: signal.raise_signal(number))
try:
    engine.finalize_object()
    for _ in range(1000):
        time.sleep(0.01)
except (KeyboardInterrupt, SystemExit) as ending:
    print(type(ending).__name__)
"""


@pytest.mark.parametrize(
    ("name", "ending"), [("SIGINT", "KeyboardInterrupt"), ("SIGTERM", "SystemExit")]
)
def test_a_signal_while_a_kernel_compiles_is_not_lost(name, ending):
    words = [sys.executable, "-c", _SIGNALLED_IN_THE_COMPILER, name]
    done = subprocess.run(words, capture_output=True, text=True)
    assert (done.stdout.strip(), done.stderr) == (ending, "")


@posix
def test_a_hang_up_during_training_leaves_nothing_behind(tmp_path):
    write_clip(tmp_path / "a.mp4", say("on"))
    (tmp_path / "m.csv").write_text("path,text\n" + "a.mp4,on\n" * 40)
    (scratch := tmp_path / "scratch").mkdir()
    places = {"TMPDIR": str(scratch), "XDG_CACHE_HOME": str(tmp_path / "cache")}
    words = [*LIPFLOW, "train", "m.csv", "-o", "a.model", "--jobs", "2"]
    with subprocess.Popen(
        words, cwd=tmp_path, env=os.environ | places, start_new_session=True, stderr=subprocess.PIPE
    ) as process:
        while process.poll() is None and not any(tmp_path.rglob("*.npz")):
            time.sleep(0.02)
        os.killpg(process.pid, signal.SIGHUP)
        said = process.communicate(timeout=120)[1]
    assert process.returncode == 128 + signal.SIGHUP and b"Traceback" not in said
    assert not [*scratch.iterdir(), *tmp_path.rglob(".*"), *tmp_path.glob("*.model")]


def test_recognising_keeps_no_identifier_and_queues_no_report(tmp_path):
    write_clip(tmp_path / "a.mp4", say("on"))
    (home := tmp_path / "home").mkdir()
    environment = {name: value for name, value in os.environ.items() if "ORT_" not in name}
    environment |= dict.fromkeys(("HOME", "TMPDIR", "XDG_CACHE_HOME"), str(home))
    subprocess.run([*LIPFLOW, "recognize", "a.mp4"], cwd=tmp_path, env=environment, check=True)
    assert not [*home.iterdir()]


def test_a_cluster_started_elsewhere_follows_relative_paths(tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 1, "threads_per_worker": 2, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(host="127.0.0.1", **options) as cluster:
        monkeypatch.chdir(tmp_path)
        write_clip("a.mp4", say("fan on"))
        Path("m.csv").write_text("path,text\na.mp4,fan on\n")
        for call in (
            lambda **o: lipflow.recognize(["a.mp4", "absent.mp4"], MODEL, **o),
            lambda **o: lipflow.track("a.mp4", crops="crops", **o),
            lambda **o: lipflow.evaluate("m.csv", MODEL, jobs=1, cache=False, **o),
        ):
            assert list(call(cluster=cluster.scheduler_address)) == list(call())


def test_callers_in_different_folders_take_turns(tmp_path):
    shared, home = WorkingFolder(), Path.cwd()

    def visit(folder):
        with shared.moved_to(folder):
            time.sleep(0.002)
            return Path.cwd()

    folders = [tmp_path, tmp_path.parent] * 10
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(visit, folders)) == folders
    assert Path.cwd() == home

import os
import subprocess
import sys

HEAD = "from lipflow.flow.kernel import kernel\n"


def call(folder):
    """What `outer.twice()` gives in a new process, and whether that had to compile it."""
    words = [sys.executable, "-B", "-c", "import outer; print(outer.twice())"]
    environment = os.environ | {"XDG_CACHE_HOME": str(folder / "user")}
    done = subprocess.run(words, cwd=folder, env=environment, capture_output=True, text=True)
    return int(done.stdout), "compiling" in done.stderr


def write(folder, number):
    (folder / "inner.py").write_text(f"{HEAD}@kernel\ndef once(): return {number}")
    if not (outer := folder / "outer.py").exists():
        outer.write_text(f"{HEAD}from inner import once\n@kernel\ndef twice(): return 2 * once()")


def test_a_kernel_is_compiled_once_and_again_when_one_that_it_calls_changes(tmp_path):
    write(tmp_path, 1)
    assert [call(tmp_path), call(tmp_path)] == [(2, True), (2, False)]
    write(tmp_path, 5)
    assert call(tmp_path) == (10, True)


def test_kernels_are_cached_where_their_own_folder_cannot_be_written(tmp_path):
    write(tmp_path, 1)
    (tmp_path / "__pycache__").write_text("in the way, even for root")
    assert [call(tmp_path), call(tmp_path)] == [(2, True), (2, False)]


def test_kernels_run_where_no_folder_can_be_written(tmp_path):
    write(tmp_path, 1)
    for folder in "__pycache__", "user":
        (tmp_path / folder).write_text("in the way, even for root")
    assert call(tmp_path) == (2, False)


def test_a_cached_kernel_loads_without_numbas_array_library(tmp_path):
    (tmp_path / "outer.py").write_text(
        f"{HEAD}import sys, numpy as np\n@kernel\ndef made(): return len(np.zeros(2))\n"
        "def twice(): return made() + ('numba.np.arrayobj' in sys.modules)"
    )
    assert [call(tmp_path), call(tmp_path)] == [(3, True), (2, False)]

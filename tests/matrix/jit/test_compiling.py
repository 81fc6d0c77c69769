import os
import shutil
import subprocess
import sys
from pathlib import Path

import linsep

SCRIPT = """
import numpy as np
from linsep import progress
from linsep.matrix.jit.randomness import shuffle
class Listener:
    def compiling(self): print("compiled")
items = np.arange(9, dtype=np.uint32)
with progress.listening(Listener()):
    shuffle(np.ones(1, np.uint64), items)
print(items)
"""


def run_copy(folder, prelude=""):
    env = os.environ | {"PYTHONPATH": str(folder), "NUMBA_CACHE_DIR": str(folder / "cache")}
    command = [sys.executable, "-c", prelude + SCRIPT]
    return subprocess.run(command, env=env, capture_output=True, text=True, check=True).stdout


def test_the_cache_is_used_until_any_kernel_changes(tmp_path):
    ignored = shutil.ignore_patterns("__pycache__")
    copy = shutil.copytree(Path(linsep.__file__).parent, tmp_path / "linsep", ignore=ignored)
    first = run_copy(tmp_path)
    assert first == "compiled\n" + run_copy(tmp_path)
    with (copy / "matrix" / "jit" / "vectors.py").open("a") as other_file:
        other_file.write("# changed\n")
    assert run_copy(tmp_path) == first


def test_kernels_run_where_no_folder_is_writable(tmp_path):
    read_only = (
        "import tempfile\n"
        "def refuse(*args, **kwargs): raise PermissionError\n"
        "tempfile.TemporaryFile = refuse\n"
    )
    assert sorted(run_copy(tmp_path, read_only).splitlines()[-1][1:-1].split()) == list("012345678")
    assert not list(tmp_path.rglob("*.nbc"))


def test_a_damaged_cache_is_rebuilt(tmp_path):
    first = run_copy(tmp_path)
    (path,) = tmp_path.rglob("*.nbc")
    content = path.read_bytes()
    path.write_bytes(content[:500] + bytes(500) + content[1000:])
    assert run_copy(tmp_path) == first
    assert "compiled" not in run_copy(tmp_path)

"""What a process loads and compiles as it starts. Each case needs a new interpreter."""

import ast
import os
import subprocess
import sys
from types import ModuleType

from support.data import ROOT
from support.scenes import camera_bag

from tracking_nodes import registry
from tracking_nodes.api import compiling
from tracking_nodes.cli.info import FOR_RUNNING

DECODE_RVL = """
import sys
from tracking_nodes.messages import compressed

assert "numba" not in sys.modules
compressed.warm_up()
"""


def run(code, **environment):
    command = [sys.executable, "-c", code]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


def loaded_by(code):
    return set(run(f"{code}\nimport sys; print(*sys.modules)").stdout.splitlines()[-1].split())


def test_only_a_start_that_compiles_says_so(tmp_path):
    first, second = (run(DECODE_RVL, NUMBA_CACHE_DIR=str(tmp_path)).stderr for _ in range(2))
    assert first.splitlines()[0] == (
        "Compiling kernel 1, in tracking_nodes.messages.compressed; "
        "`tracking-nodes compile` does this in advance"
    )
    assert second == ""


def test_a_cached_kernel_loads_without_the_compiler_which_still_works_afterwards(tmp_path):
    run(DECODE_RVL, NUMBA_CACHE_DIR=str(tmp_path))
    afterwards = """
assert "numba.cpython.unicode" not in sys.modules
import numba
assert numba.njit(lambda text: len(text.split()))("a b c") == 3
"""
    run(DECODE_RVL + afterwards, NUMBA_CACHE_DIR=str(tmp_path))


def test_compile_prepares_the_nodes_that_are_named(cli):
    status, output, _ = cli("compile", "--nodes", "attitude")
    assert status == 0 and output.splitlines()[-1].startswith("[3/3] attitude: ")

    status, output, errors = cli("compile", "--nodes", "attitudes")
    assert (status, output) == (1, "") and "did you mean attitude?" in errors


def test_compile_fails_if_nothing_could_be_kept(cli, monkeypatch):
    monkeypatch.setattr(compiling, "can_cache", lambda: False)
    status, output, errors = cli("compile")
    assert (status, output) == (1, "") and "set NUMBA_CACHE_DIR" in errors


def test_info_loads_no_library_that_only_a_running_node_needs(tmp_path):
    bag = camera_bag(tmp_path / "bag")
    loaded = loaded_by(f"from tracking_nodes.cli.main import main; main(['info', {str(bag)!r}])")
    assert "tracking_nodes.core.fusion.fusion" in loaded
    assert not loaded & {"numba", "scipy", "matplotlib", "gtsam", "filterpy", "onnxruntime"}


def test_every_name_that_info_defers_can_be_deferred():
    """A constant or an exception cannot, for nothing can stand in for it."""
    checked = 0
    for folder in ("core", "messages", "storage", "sources", "replay"):
        for path in (ROOT / "tracking_nodes" / folder).rglob("*.py"):
            for line in ast.parse(path.read_text()).body:
                if isinstance(line, ast.ImportFrom) and line.module.startswith(FOR_RUNNING):
                    names = [one.name for one in line.names]
                    module = __import__(line.module, fromlist=names)
                    for one in (getattr(module, name) for name in names):
                        assert callable(one) or isinstance(one, ModuleType), (path, one)
                        assert not (isinstance(one, type) and issubclass(one, Exception)), path
                        checked += 1
    assert checked > 50


def test_the_default_nodes_load_no_library_that_they_do_not_use():
    loaded = loaded_by(
        "from tracking_nodes import registry\n"
        f"[registry.node(name) for name in {registry.ON_A_ROBOT}]"
    )
    assert "scipy.linalg" in loaded
    assert not loaded & {"matplotlib", "gtsam", "rosbags.typesys"}

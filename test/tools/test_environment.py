import os
import platform
import runpy
import subprocess
import sys

import pytest
from support.data import ROOT

SCRIPT = ROOT / "tools/environment.py"


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the ROS wheels are for x86-64 only")
def test_a_missing_compiler_is_named_before_anything_is_installed(tmp_path):
    environment = {**os.environ, "ROS_DISTRO": "", "CXX": "no-such-compiler"}
    command = [sys.executable, SCRIPT, tmp_path / "venv"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 1
    assert "needs a C++ compiler" in done.stderr
    assert "apt install build-essential" in done.stderr
    assert not (tmp_path / "venv").exists()


def test_a_step_is_repeated_only_when_its_input_changes(tmp_path):
    step, done, lock = runpy.run_path(str(SCRIPT))["step"], [], tmp_path / "lock"
    for content in ("a", "a", "b", "b"):
        lock.write_text(content)
        step(tmp_path, "libraries", [lock], lambda: done.append(lock.read_text()))
    assert done == ["a", "b"]


def test_the_oldest_lock_is_not_laid_over_a_distro(tmp_path):
    command = [sys.executable, SCRIPT, tmp_path / "venv", "tools/oldest.lock"]
    environment = {**os.environ, "ROS_DISTRO": "jazzy"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert (done.returncode, "without ROS jazzy" in done.stderr) == (1, True)
    assert not (tmp_path / "venv").exists()

"""Installs as a user without ROS would. `make test-install` runs this; it needs a package index."""

import os
import re
import subprocess
import sys

from support.data import ROOT
from support.scenes import FIRST_BOX, read_rows, write_video


def run(*command, cwd):
    inherited = ("PYTHONPATH", "LD_LIBRARY_PATH", "_ROS_WHEELS_BOOTSTRAP_COMPLETE")
    environment = {name: value for name, value in os.environ.items() if name not in inherited}
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)


def succeed(*command, cwd):
    done = run(*command, cwd=cwd)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_from_a_wheel_and_from_a_git_url(tmp_path):
    pip, tool = tmp_path / "venv/bin/pip", tmp_path / "venv/bin/tracking-nodes"
    succeed("git", "clone", ROOT, "clone", cwd=tmp_path)
    succeed(sys.executable, "-m", "build", "--outdir", "dist", "clone", cwd=tmp_path)
    succeed(sys.executable, "-m", "venv", "venv", cwd=tmp_path)
    video = write_video(tmp_path / "clip.avi")

    for number, origin in enumerate((next(tmp_path.glob("dist/*.whl")), f"git+{ROOT.as_uri()}")):
        succeed(pip, "install", origin, cwd=tmp_path)
        # Once is enough to show that every node's libraries are installed.
        if number == 0:
            out = succeed(tool, "demo", cwd=tmp_path)
            assert float(re.search(r"Success AUC +(\S+)", out)[1]) > 0.7
            assert int(re.search(r"Loops kept +(\S+)", out)[1]) > 0
            assert re.search(r"Gestures recognised +8 of 8", out)
        box = f"tracker.initial_box:={FIRST_BOX}"
        succeed(
            tool, "replay", video, "--nodes=tracker", "-p", box, f"--out={number}", cwd=tmp_path
        )
        assert len(read_rows(tmp_path / f"{number}/target.csv")) == 30
        assert "--live needs ROS 2" in run(tool, "demo", "--live", cwd=tmp_path).stderr
        succeed(pip, "uninstall", "--yes", "tracking_nodes", cwd=tmp_path)
        assert not tool.exists()

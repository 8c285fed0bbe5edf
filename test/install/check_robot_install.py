"""The robot install of docs/install.md, over the versions of Jazzy's apt packages.

`make test-robot` runs this. It needs a package index.
"""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from support.data import ROOT

IMPORT_ALL = """
import importlib, pkgutil, tracking_nodes

for module in pkgutil.walk_packages(tracking_nodes.__path__, "tracking_nodes."):
    if module.name.split(".")[1] in ("core", "messages", "storage", "sources", "replay"):
        importlib.import_module(module.name)
"""


def test_it_keeps_numpy_and_opencv_and_the_demo_runs_without_a_display(tmp_path):
    hidden = ("PYTHONPATH", "LD_LIBRARY_PATH", "_ROS_WHEELS_BOOTSTRAP_COMPLETE", "DISPLAY")
    environment = {name: value for name, value in os.environ.items() if name not in hidden}
    venv, distro = tmp_path / "venv", tmp_path / "distro"
    site = Path(sysconfig.get_path("purelib", "posix_prefix", {"base": venv}))
    install = venv / "bin/pip", "install", "--quiet", "--no-compile"

    def run(*command):
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)

    run(sys.executable, "-m", "venv", venv)
    run(*install, "--target", distro, "--requirement", ROOT / "tools/ubuntu-24.04.txt")
    # pip sees a distro's NumPy, outside the environment, but knows nothing of its OpenCV.
    shutil.rmtree(next(distro.glob("opencv*.dist-info")))
    (site / "distro.pth").write_text(f"{distro}\n")

    run(*install, "--requirement", ROOT / "requirements.txt", "numpy==1.26.4")
    run(*install, "--no-deps", "--editable", ROOT)

    found = run(venv / "bin/python", "-c", "import cv2, numpy; print(cv2.__file__, numpy.__file__)")
    assert [Path(file).is_relative_to(distro) for file in found.split()] == [True, True]
    run(venv / "bin/python", "-c", IMPORT_ALL)
    run(venv / "bin/tracking-nodes", "demo", "--out", "demo")
    assert "loop_closure" in (tmp_path / "demo/report.html").read_text(encoding="utf-8")

"""A colcon workspace with a copy of the checkout in it."""

import shutil
import subprocess
import sys

from support.data import ROOT


def colcon_build(workspace, *options):
    """Gives the folder that the package was installed in."""
    unwanted = shutil.ignore_patterns(".*", "results", "test", "build", "install", "*.egg-info")
    shutil.copytree(ROOT, workspace / "src/tracking_nodes", ignore=unwanted)
    subprocess.run([sys.executable, "-m", "colcon", "build", *options], cwd=workspace, check=True)
    return workspace / "install/tracking_nodes"

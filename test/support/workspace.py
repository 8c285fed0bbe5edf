"""A colcon workspace with a copy of the checkout in it."""

import shutil
import subprocess
import sys

from support.data import ROOT


def colcon_build(workspace, *options):
    """Gives the folder that the package was installed in."""
    patterns = shutil.ignore_patterns(".*", "test", "build", "install", "*.egg-info")

    def unwanted(folder, names):
        return patterns(folder, names) | ({"results"} if folder == str(ROOT) else set())

    shutil.copytree(ROOT, workspace / "src/tracking_nodes", ignore=unwanted)
    subprocess.run([sys.executable, "-m", "colcon", "build", *options], cwd=workspace, check=True)
    return workspace / "install/tracking_nodes"

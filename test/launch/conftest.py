import shutil
import subprocess
import sys

import pytest
from support.data import ROOT


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """The package as colcon installs it from a copy of the checkout."""
    workspace = tmp_path_factory.mktemp("workspace")
    unwanted = shutil.ignore_patterns(".*", "results", "test", "build", "install", "*.egg-info")
    shutil.copytree(ROOT, workspace / "src/tracking_nodes", ignore=unwanted)
    subprocess.run([sys.executable, "-m", "colcon", "build"], cwd=workspace, check=True)
    return workspace / "install/tracking_nodes"

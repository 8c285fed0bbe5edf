import os
import shutil
import signal
from contextlib import closing

import pytest

# Before rclpy loads: a number of the wrong type then raises instead of being sent corrupted.
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"
# Before NumPy loads, as in the nodes and commands: more threads would round differently.
os.environ["OPENBLAS_NUM_THREADS"] = "1"
# A shell's `&` ignores SIGINT. `ros2 launch` would inherit that, and leave its nodes running.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def graph(tmp_path):
    """Real rclpy over real DDS, on loopback and in a domain of its own."""
    from support.live import Graph

    with closing(Graph(tmp_path / "logs")) as graph:
        yield graph
    for log in sorted((tmp_path / "logs").iterdir()):
        text = log.read_text()
        print(f"--- {log.name}\n{text}")
        assert "Traceback" not in text and "internal error" not in text


@pytest.fixture
def cli(capfd, monkeypatch, tmp_path):
    """Runs `tracking-nodes` in an empty folder; gives the status, the output and the errors."""
    from tracking_nodes.cli.main import main

    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        capfd.readouterr()
        status = main([str(argument) for argument in arguments])
        output, errors = capfd.readouterr()
        assert "internal error" not in output + errors
        return status, output, errors

    return run


@pytest.fixture
def desktop(monkeypatch):
    if not shutil.which("Xvfb"):
        pytest.skip("Xvfb is not installed")
    from support.desktop import Desktop

    with closing(Desktop()) as desktop:
        monkeypatch.setenv("DISPLAY", desktop.name)
        yield desktop

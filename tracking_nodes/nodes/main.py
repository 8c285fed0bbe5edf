"""The executables. Each imports its node late, so that Ctrl-C is clean from the first moment."""

import importlib
import os
import signal
import sys


def attitude() -> int:
    return _run("attitude", "AttitudeNode")


def detector() -> int:
    return _run("detector", "DetectorNode")


def fusion() -> int:
    return _run("fusion", "FusionNode")


def gesture() -> int:
    return _run("gesture", "GestureNode")


def laser_slam() -> int:
    return _run("laser_slam", "LaserSlamNode")


def loop_closure() -> int:
    return _run("loop_closure", "LoopClosureNode")


def motion_detector() -> int:
    return _run("motion_detector", "MotionDetectorNode")


def player() -> int:
    return _run("player", "PlayerNode")


def sky() -> int:
    return _run("sky", "SkyNode")


def target_locator() -> int:
    return _run("target_locator", "TargetLocatorNode")


def tf_tree() -> int:
    return _run("tf_tree", "TfTreeNode")


def touch() -> int:
    return _run("touch", "TouchNode")


def tracker() -> int:
    return _run("tracker", "TrackerNode")


def visual_odometry() -> int:
    return _run("visual_odometry", "VisualOdometryNode")


def _run(name: str, kind: str) -> int:
    for number in (signal.SIGINT, signal.SIGTERM):
        # Until `run` takes the signals over, there is nothing to tidy.
        signal.signal(number, lambda *_: os._exit(0))
    # The matrices here are small, and idle BLAS threads spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        from tracking_nodes.ros.run import run

        module = importlib.import_module(f"tracking_nodes.nodes.{name}")
    except ModuleNotFoundError as error:
        sys.exit(
            f"{name}: {sys.executable} cannot import {error.name}; nodes need a sourced ROS 2 "
            "distro and the robot install in docs/install.md"
        )
    return run(name, getattr(module, kind))


if __name__ == "__main__":
    sys.exit(globals()[sys.argv.pop(1)]())

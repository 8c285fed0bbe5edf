"""With CALIBRATION_SEEDS=N: every rig, N times. Without it: the hardest rig, briefly."""

import math
import os
from dataclasses import replace

import numpy as np
import pytest
from support.chessboard import BRISK, DRIVE, film, holds_in

from tracking_nodes.core.calibration.lidar_camera import calibrate
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.sources.simulator.chessboard import Showing


def mount(xyz, degrees):
    return Pose.from_rpy(xyz, np.radians(degrees))


RIGS = {
    "plain": {},
    "offset": {
        "lidar_mount": mount((-0.3, 0.4, 0.9), (0, 0, 70)),
        "laser_mount": mount((0.25, -0.3, 0.25), (0, 0, -50)),
    },
    "pitched": {
        "mount": mount((0.1, 0.05, 0.9), (4, 14, 10)),
        "lidar_mount": mount((0, 0, 1.1), (-5, 20, 0)),
        "laser_mount": mount((0.05, 0, 0.6), (3, 6, 0)),
    },
    "fisheye": {"model": "equidistant", "distortion": (-0.02, 0.01)},
    "inverted": {
        "distortion": (-0.25, 0.08, 0.001, -0.001),
        "lidar_mount": mount((0.1, -0.1, 0.4), (180, 0, 180)),
        "laser_mount": mount((0.2, 0.1, 0.3), (180, 0, 170)),
    },
}
SEEDS = range(1, 1 + int(os.environ.get("CALIBRATION_SEEDS", "0")))
CASES = [(name, Showing(seed)) for name in RIGS for seed in SEEDS] or [("inverted", BRISK)]


@pytest.mark.parametrize(("name", "showing"), CASES)
def test_recovers_the_mount(tmp_path, name, showing):
    rig = replace(DRIVE.rig, **RIGS[name])
    simulation = film(tmp_path / "bag", showing, rig, ["/points", "/scan"])
    for lidar, most_metres, most_degrees in (("points", 0.01, 0.3), ("scan", 0.02, 1.0)):
        finder = holds_in(tmp_path / "bag", lidar)
        found = calibrate(finder.holds, finder.board, finder.planar)
        camera, sensor = (
            simulation.true_pose(frame, simulation.start)
            for frame in (finder.camera_frame, finder.lidar_frame)
        )
        metres, radians = (camera.inverse() @ sensor).distance(found.camera_from_lidar)
        print(
            f"{name} seed {showing.seed} {lidar}: {len(found.used)} poses, "
            f"error {1000 * metres:.1f} mm {math.degrees(radians):.2f} deg, "
            f"deviation {1000 * found.metres:.1f} mm {math.degrees(found.radians):.2f} deg, "
            f"residual {1000 * found.residual:.1f} mm"
        )
        assert len(finder.holds) == len(showing.turns)
        assert metres < most_metres
        assert math.degrees(radians) < most_degrees

"""Accuracy gates on real recordings, through `replay` with its defaults."""

import json
from contextlib import closing

import numpy as np
import pytest
from support.data import real

from tracking_nodes.benchmarks.trajectory_metrics import compare
from tracking_nodes.core.geometry.matrices import inverse
from tracking_nodes.core.loop_closure.global_optimization import correct, job_for
from tracking_nodes.sources.open_source import open_source
from tracking_nodes.storage.tum_file import read_tum
from tracking_nodes.storage.visual_map import read_map

FILES = ("odometry.tum", "trajectory.tum")


def replayed(cli, folder, name, mode):
    arguments = ("--nodes=visual_odometry,loop_closure", "-p", f"visual_odometry.mode:={mode}")
    status, _, errors = cli("replay", real(f"visual/{name}"), *arguments, "--out", folder)
    assert (status, errors) == (0, "")
    return json.loads((folder / "summary.json").read_text())["visual_odometry"]


@pytest.mark.parametrize(
    ("name", "mode", "share", "limits"),
    [
        ("tum_fr1_xyz", "rgbd", 0.98, (0.01, 0.01)),
        ("tum_fr1_xyz", "mono", 0.9, (0.015, 0.015)),
        ("redkitchen", "rgbd", 0.98, (0.06, 0.035)),
        ("kitti_06", "stereo", 0.98, (0.08, 0.08)),
    ],
)
def test_the_error_is_small(cli, tmp_path, name, mode, share, limits):
    summary = replayed(cli, tmp_path / "out", name, mode)
    with closing(open_source(real(f"visual/{name}"))) as source:
        truth = source.truth("camera_optical_frame" if mode == "mono" else "camera_link")
        frames = source.topics["/image"].count
    assert (summary["frames"], summary["mode"]) == (frames, mode)
    errors = []
    for file, limit in zip(FILES, limits, strict=True):
        found = compare(read_tum(tmp_path / "out" / file), truth, with_scale=mode == "mono")
        assert found.matched >= share * frames
        assert found.ate < limit
        errors.append(found.ate)
    assert errors[1] < errors[0] + 0.001
    if name == "tum_fr1_xyz" and mode == "rgbd":
        # This camera's depth is distorted: its surfaces would put the keyframes 10 mm off.
        global_map = read_map(tmp_path / "out/visual_map.npz")
        poses = correct(job_for(global_map)).poses @ inverse(global_map.keyframes[0].base_from_view)
        assert compare(global_map.path()._replace(poses=poses), truth).ate < 0.008


def test_a_camera_that_stands_still_stays_still(cli, tmp_path):
    summary = replayed(cli, tmp_path / "out", "euroc_v101_still", "auto")
    assert (summary["mode"], summary["keyframes"]) == ("stereo", 1)
    for file in FILES:
        poses = read_tum(tmp_path / "out" / file).poses
        assert len(poses) == 6
        assert np.abs(poses - poses[0]).max() < 0.005

import math
from dataclasses import replace

import numpy as np
from support.data import real
from support.slam import Trip, altered, drive, film, seconds

from tracking_nodes.benchmarks.slam.benchmark import run_modes
from tracking_nodes.core.geometry import matrices
from tracking_nodes.sources.open_source import open_source
from tracking_nodes.sources.simulator import room

DRIVES = [drive(lambda time, start=start: room.path(start + time), 6) for start in (0, 6, 12, 18)]


def sigmas_off(one, poses):
    """For each pose but the first: its six errors and the twist's, in standard deviations."""
    true = np.array([one.path(seconds(pose.stamp)).matrix for pose in poses])
    true = poses[0].pose.matrix @ matrices.inverse(true[0]) @ true
    for pose, before, now in zip(poses[1:], true, true[1:], strict=False):
        turn = matrices.to_vector(pose.pose.matrix @ matrices.inverse(now))[3:]
        error = np.append(pose.pose.translation - now[:3, 3], turn)
        step = matrices.to_vector(matrices.inverse(before) @ now)
        twist = np.array([math.hypot(*step[:2]), 0, 0, 0, 0, step[5]]) * one.rig.rate
        variances = np.append(pose.pose_covariance.diagonal(), pose.twist_covariance.diagonal())
        yield np.append(error, pose.twist - twist) / np.sqrt(variances)


def test_the_95_percent_bounds_hold_about_that_often():
    rows = []
    for one in DRIVES:
        for kind in ("rgbd", "stereo", "wheels"):
            poses = Trip().play(film(one, kind)).poses
            rows += sigmas_off(one, poses)
            every = [m for pose in poses for m in (pose.pose_covariance, pose.twist_covariance)]
            assert np.linalg.eigvalsh(every).min() > 0
    held = np.abs(rows) < 1.96
    print(f"Held: pose {held[:, :6].mean():.1%}, twist {held[:, 6:].mean():.1%}")
    assert 0.9 < held[:, :6].mean() < 0.99
    assert 0.9 < held[:, 6:].mean() < 0.99


def test_they_hold_for_a_real_rolling_shutter_camera(tmp_path):
    with open_source(real("visual/tum_fr1_xyz")) as source:
        held = run_modes(source, ["rgbd"], tmp_path, lambda share: None)["rgbd"].coverage
    assert min(held) > 0.9
    assert np.mean(held) < 0.99


def test_the_uncertainty_grows_as_features_disappear():
    def narrowed(image):
        return replace(image, pixels=np.where(abs(np.arange(320) - 160) < 50, image.pixels, 0))

    pairs = film(DRIVES[0], "rgbd")
    whole, narrow = (
        Trip().play(p).poses[30:] for p in (pairs, altered(pairs, "/image", narrowed, 2))
    )
    for name in ("pose_covariance", "twist_covariance"):
        sizes = [np.median([np.trace(getattr(p, name)) for p in run]) for run in (whole, narrow)]
        assert sizes[1] > 1.5 * sizes[0]

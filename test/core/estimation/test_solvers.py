"""Known poses and points, recovered from noisy observations."""

import numpy as np
import pytest

from tracking_nodes.core.estimation import bundle_adjustment
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.geometry.pinhole import Pinhole
from tracking_nodes.core.vision import calibration_bias, pnp

CAMERA = Pinhole(500, 480, 320, 240, 640, 480)
WIDTHS = (8.0, 4.0, 2.0, 1.0, 1.0, 1.0, 1.0, 1.0)


def scene(count, with_depth, outliers=0.0):
    """The true problem, and one that starts a few centimetres off."""
    random = np.random.default_rng(count)
    steps = np.linspace(0, 1, count)[:, None] * (1.5, 0.2, 0.5, 0.05, -0.2, 0.03)
    poses = np.array([matrices.from_vector(step) for step in steps])
    points = random.uniform((-2, -1.5, 3), (2, 1.5, 7), (300, 3))
    views, landmarks = np.mgrid[:count, :300].reshape(2, -1)
    seen = matrices.apply(matrices.inverse(poses)[views], points[landmarks])
    inverse_depth = 1 / seen[:, 2] + random.normal(0, 0.002, len(seen)) if with_depth else np.nan
    readings = np.empty((len(seen), 3))
    readings[:, :2] = CAMERA.project(seen) + random.normal(0, 0.2, (len(seen), 2))
    readings[:, 2] = inverse_depth
    wrong = random.random(len(seen)) < outliers
    readings[wrong, :2] += random.choice((-1, 1), (wrong.sum(), 2)) * 25
    cameras, free = np.tile((*CAMERA[:4], 0.002), (count, 1)), np.arange(count) > 0
    true = bundle_adjustment.Problem(poses, free, cameras, points, views, landmarks, readings)
    nudges = random.normal(0, (0.02,) * 3 + (0.005,) * 3, (count, 6)) * free[:, None]
    start = true._replace(
        world_from_views=poses @ np.array([matrices.from_vector(one) for one in nudges]),
        points=points + random.normal(0, 0.05, points.shape),
    )
    return true, start, wrong


@pytest.mark.parametrize("count", [6, 50], ids=["dense", "sparse"])
def test_adjustment_finds_the_poses_and_the_wrong_observations(count):
    true, start, wrong = scene(count, with_depth=True, outliers=0.1)
    adjusted = bundle_adjustment.adjust(start, WIDTHS)
    assert adjusted.world_from_views == pytest.approx(true.world_from_views, abs=0.004)
    assert np.mean((adjusted.errors > 3) == wrong) > 0.99
    assert np.median(np.linalg.norm(adjusted.points - true.points, axis=1)) < 0.015


def test_without_depth_new_points_that_are_guessed_too_far_leave_the_scale_alone():
    true, _, _ = scene(6, with_depth=False)
    used = (true.landmarks < 120) | (true.views >= 4)
    points = true.points.copy()
    points[120:] += 0.4 * (points[120:] - true.world_from_views[4, :3, 3])
    parts = {name: getattr(true, name)[used] for name in ("views", "landmarks", "readings")}
    adjusted = bundle_adjustment.adjust(true._replace(points=points, **parts), WIDTHS)
    assert adjusted.world_from_views == pytest.approx(true.world_from_views, abs=0.004)


def test_distortion_that_the_calibration_left_out_is_learned():
    true, start, _ = scene(6, with_depth=True)
    effects = calibration_bias.effects(
        CAMERA, 0.002, true.readings[:, :2], true.readings[:, 2], np.zeros(6)
    )
    start = start._replace(readings=true.readings + effects @ (0, 0.02, 0, 0, 0, 0))
    believed = bundle_adjustment.Biases(
        effects, np.zeros(6), calibration_bias.prior_information(len(effects))
    )
    plain, learned = (
        bundle_adjustment.adjust(start._replace(biases=one), WIDTHS) for one in (None, believed)
    )
    errors = [
        np.abs(one.world_from_views - true.world_from_views).max() for one in (plain, learned)
    ]
    assert learned.biases[1] + learned.biases[2] / 2 == pytest.approx(0.02, abs=0.005)
    assert errors[1] < errors[0] / 2


@pytest.mark.parametrize("origin", [0, 1e5])
def test_a_pose_is_found_without_a_guess_among_outliers(origin):
    true, _, wrong = scene(2, with_depth=False, outliers=0.4)
    points, pixels = true.points + origin, true.readings[300:, :2]
    observations = pnp.Observations(points, np.zeros((300, 3)), pixels, np.ones(300))
    rough = pnp.search(CAMERA, points, pixels, 2.0)
    fit = pnp.refine(CAMERA, observations, rough, (1.0,))
    found = matrices.inverse(fit.view_from_world)
    found[:3, 3] -= origin
    assert found == pytest.approx(true.world_from_views[1], abs=0.003)
    assert np.array_equal(fit.errors > 3, wrong[300:])


def test_a_point_of_unknown_depth_counts_only_across_its_ray():
    true, _, _ = scene(2, with_depth=False)
    points, spreads = true.points.copy(), np.zeros((300, 3))
    points[30:] *= 1.01
    spreads[30:] = points[30:]
    observations = pnp.Observations(points, spreads, true.readings[300:, :2], np.ones(300))
    pose = matrices.inverse(true.world_from_views[1])
    trusting = observations._replace(spreads=0 * spreads)
    fits = (pnp.refine(CAMERA, one, pose, (2.0,)) for one in (observations, trusting))
    careful, careless = (np.abs(fit.view_from_world - pose).max() for fit in fits)
    assert careful < 0.004 < careless / 2

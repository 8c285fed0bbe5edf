"""Preintegration, its factors and the smoother, on exact samples of a known motion."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from tracking_nodes.core.estimation import bundle_adjustment
from tracking_nodes.core.estimation.bundle_inertial import inertial_prior
from tracking_nodes.core.estimation.inertial_factors import (
    GRAVITY_VECTOR,
    PER_POSE,
    SHARED,
    UNIT,
    ImuNoise,
    InertialState,
    linearise,
)
from tracking_nodes.core.estimation.inertial_fit import Gaussian, fit_inertial
from tracking_nodes.core.estimation.inertial_prediction import predict
from tracking_nodes.core.estimation.preintegration import TIME_OFFSET, ImuSamples, white_noise
from tracking_nodes.core.geometry import matrices

DOWN, LEVER, TICK = np.array([0, 0, -9.80665]), np.array([0.1, -0.05, 0.02]), 1e-4
BIASES, LATE, METRES = np.array([0.02, -0.01, 0.03, 0.05, -0.1, 0.08]), 0.012, 2.5
SIGMAS = np.repeat((100, 0.04, 0.12, 0.015, 0.03, 0.01, 10, 30), (3, 3, 3, 3, 1, 1, 3, 1))


def view(times):
    waves = np.sin(np.outer(times, (1.9, 2.6, 3.1, 1.3, 1.7, 2.3)) + np.arange(6))
    return matrices.rigid(Rotation.from_rotvec(0.4 * waves[:, 3:]).as_matrix(), 0.3 * waves[:, :3])


def around(times):
    """The IMU's poses a tick before, at and after."""
    return [view(times + side * TICK) @ matrices.rigid(np.eye(3), LEVER) for side in (-1, 0, 1)]


def samples():
    times = np.arange(0, 6, 0.005)
    before, now, after = around(times)
    rates = Rotation.from_matrix((matrices.inverse(before) @ after)[:, :3, :3]).as_rotvec()
    push = (before + after - 2 * now)[:, :3, 3] / TICK**2 - DOWN
    forces = np.einsum("ni,nij->nj", push, now[:, :3, :3]) + BIASES[3:]
    stamps = np.int64((times + LATE) * 1e9)
    return ImuSamples(stamps, rates / (2 * TICK) + BIASES[:3], forces, 0.005, LEVER)


def truth(count):
    times = 0.2 + 0.2 * np.arange(count)
    before, _, after = around(times)
    return InertialState(
        np.int64(times * 1e9),
        matrices.scaled(view(times), 1 / METRES),
        (after - before)[:, :3, 3] / (2 * TICK),
        np.r_[BIASES, 0, 0, 0, LATE, 0, DOWN, METRES],
    )


def test_the_true_state_leaves_no_residual():
    assert np.abs(linearise(samples(), truth(10), ImuNoise()).residuals).max() < 0.05


def test_the_jacobians_are_the_residuals_slopes():
    imu, state = samples(), truth(2)
    factors = linearise(imu, state, ImuNoise())
    for column, change in enumerate(1e-5 * np.eye(2 * PER_POSE + SHARED)):
        own = change[:-SHARED].reshape(2, PER_POSE)
        poses = state.world_from_views @ [matrices.from_vector(one[:6]) for one in own]
        moved = state.stamps, poses, state.velocities + own[:, 6:], state.shared + change[-SHARED:]
        after = linearise(imu, InertialState(*moved), ImuNoise())
        slope, stated = (after.residuals - factors.residuals) / 1e-5, factors.jacobians[..., column]
        assert np.abs(slope - stated).max() < 0.05 * np.abs(stated).max(), column


def test_the_smoother_finds_everything_from_nothing_and_predicts_a_second():
    imu, true = samples(), truth(20)
    shared = np.r_[np.zeros(SHARED - 4), 2, -1, -9, 1]
    start = true._replace(velocities=np.zeros((20, 3)), shared=shared)
    prior = Gaussian(np.r_[0, 0, 0, shared], np.diag(SIGMAS**2))
    fit = fit_inertial(imu, start, np.tile(np.eye(6) / 3e-4**2, (20, 1, 1)), prior, ImuNoise())
    found = fit.state.shared
    assert found[UNIT] == pytest.approx(METRES, rel=0.003)
    assert found[TIME_OFFSET] == pytest.approx(LATE, abs=3e-4)
    assert found[:3] == pytest.approx(BIASES[:3], abs=3e-4)
    assert found[3:6] == pytest.approx(BIASES[3:], abs=0.02)
    assert found[GRAVITY_VECTOR] == pytest.approx(DOWN, abs=0.02)
    felt, (last, then) = predict(imu, fit, 5 * 10**9), view(np.array([4.0, 5.0]))
    assert felt.last_view_from_view == pytest.approx(matrices.inverse(last) @ then, abs=0.003)
    assert 0.003 < felt.covariance[0, 0] ** 0.5 < 0.03


def test_white_noise_is_told_from_vibration():
    imu, random = samples(), np.random.default_rng(0)
    hum = np.sin(2 * np.pi * 50 * imu.stamps / 1e9)[:, None]
    forces = imu.forces + random.normal(0, 0.5, imu.forces.shape)
    gyro, accelerometer = white_noise(imu._replace(rates=imu.rates + 0.3 * hum, forces=forces))
    assert gyro < 1e-3 and accelerometer == pytest.approx(0.5 * 0.005**0.5, rel=0.25)


def test_in_bundle_adjustment_the_imu_places_a_keyframe_that_sees_one_point():
    state, random = truth(6), np.random.default_rng(0)
    true = state.world_from_views
    points = random.uniform((-1, -1, 4), (1, 1, 6), (60, 3))
    views, landmarks = np.r_[np.repeat(np.arange(5), 60), 5], np.r_[np.tile(np.arange(60), 5), 0]
    seen = matrices.apply(matrices.inverse(true)[views], points[landmarks])
    readings = np.c_[400 * seen[:, :2] / seen[:, 2:], 1 / seen[:, 2]]
    poses = true.copy()
    poses[5] = true[5] @ matrices.from_vector(np.array([0.001, -0.001, 0.001, 0.002, 0, -0.003]))
    cameras = np.tile((400, 400, 0, 0, 0.003), (6, 1))
    problem = bundle_adjustment.Problem(
        poses, np.arange(6) > 0, cameras, points, views, landmarks, readings
    )
    known, start = np.diag((SIGMAS[3:] / 100) ** 2), state._replace(world_from_views=poses)
    prior = inertial_prior(samples(), start, known, ImuNoise(), np.arange(6))
    alone, aided = (
        np.abs(bundle_adjustment.adjust(one, (2.0,) * 4).world_from_views[5] - true[5]).max()
        for one in (problem, problem._replace(prior=prior))
    )
    assert aided < 2e-4 and alone > 2e-3

from dataclasses import replace

import numpy as np
import pytest
from numpy.lib.recfunctions import drop_fields
from support.lidar_odometry import (
    HALL,
    IMU,
    LIDAR,
    PERIOD,
    START,
    TUNNEL,
    camera,
    carried,
    emptied,
    miss,
    on_tf,
    run,
    said,
    samples,
    shaking,
    sweeps,
    true_pose,
    weaving,
)

from tracking_nodes.core.errors import DataError
from tracking_nodes.core.geometry.pose import Pose


def states(results):
    return "".join(one.state.value[0] for one in results)


def sigma_x(result):
    return result.odometry.pose_covariance[0, 0] ** 0.5


def test_follows_a_robot_that_is_already_moving_and_owns_odom():
    _, results = run(sweeps())
    assert states(results) == "t" * 25
    assert miss(results) < 0.03
    assert results[10].odometry.twist[0] == pytest.approx(1 + 0.45 * np.cos(1.5 * 0.95), abs=0.1)
    edges = [edge for one in results for edge in one.edges]
    assert [(str(edge), edge.stamp) for edge in edges] == [
        ("odom -> base_link", one.stamp) for one in sweeps()
    ]
    assert max(edges[-1].parent_from_child.distance(results[-1].odometry.pose)) < 1e-6


@pytest.mark.parametrize(("unit", "bound"), [(1.0, 0.03), (9.80665, 0.03), (None, 0.08)])
def test_deskews_a_shaken_lidar_with_an_imu_in_either_unit_or_with_none(unit, bound):
    felt = [replace(one, acceleration=one.acceleration / unit) for one in samples(shaking) if unit]
    pipeline, results = run(sweeps(HALL, shaking), felt)
    assert miss(results, shaking, first=0 if unit else 5) < bound
    assert pipeline.capability.figures()["imu"] == ("used" if unit else "unused")
    assert ("unit is g" in said(pipeline)) == (unit == 9.80665)
    last = results[-1]
    placed = (true_pose(shaking, last.stamp) @ LIDAR.parent_from_child).apply
    off_floor = [np.abs(placed(one)[:, 2]) for one in (last.deskewed(), last.sweep.points)]
    on_floor = [(one < 0.03).sum() for one in off_floor]
    assert on_floor[0] > 1.5 * on_floor[1]


@pytest.mark.parametrize("missing", [(), (12,)])
def test_a_hand_held_lidar_without_an_imu_keeps_its_heading(missing):
    """Registered one by one, these sweeps leave `odom` turned by several degrees."""
    clouds = sweeps(HALL, carried)
    _, results = run(one for index, one in enumerate(clouds) if index not in missing)
    start = true_pose(carried, START)
    misses = [
        (start @ one.odometry.pose).distance(true_pose(carried, one.stamp)) for one in results
    ]
    assert (np.max(misses[4:], axis=0) < (0.03, 0.015)).all()


@pytest.mark.parametrize("fault", ["degrees", "upside down"])
def test_a_wrong_imu_is_set_aside(fault):
    felt, mount = samples(shaking), IMU
    if fault == "degrees":
        felt = [replace(one, rate=np.degrees(one.rate)) for one in felt]
    else:
        mount = replace(IMU, parent_from_child=Pose.from_rpy((0, 0, 0), (np.pi, 0, 0)))
    pipeline, results = run(sweeps(HALL, shaking), felt, mounts=(LIDAR, mount))
    assert "the IMU is not used: it moves otherwise" in said(pipeline)
    assert miss(results, shaking, first=10) < 0.08


def test_a_cloud_without_times_is_used_as_it_is():
    plain = [replace(one, points=drop_fields(one.points, "time")) for one in sweeps()]
    pipeline, results = run(plain)
    assert miss(results) < 0.08
    assert "the points have no times" in said(pipeline)


def test_empty_and_nan_sweeps_are_named_and_bridged():
    clouds = emptied(sweeps(), {0, 10, 11})
    clouds[12] = replace(clouds[12], points=clouds[12].points.copy())
    clouds[12].points["x"] = np.nan
    _, results = run(clouds)
    assert states(results) == "s" + "t" * 9 + "bbb" + "t" * 12
    assert results[0].odometry is None
    assert miss(results) < 0.1
    assert sigma_x(results[12]) > 2 * sigma_x(results[14])


def test_a_long_blindness_is_a_loss_unless_the_camera_sees():
    clouds = emptied(sweeps(), range(5, 20))
    pipeline, results = run(clouds[:19])
    assert "lost: the sweep has too few returns" in said(pipeline)
    _, results = run(clouds)
    assert states(results) == "t" * 5 + "b" * 10 + "l" * 6 + "t" * 4
    assert results[17].odometry is None
    assert miss(results) < 2 * sigma_x(results[-1])
    assert miss(results, first=21) < 0.02

    _, results = run(clouds, camera())
    assert states(results) == "t" * 5 + "b" * 15 + "t" * 5
    assert miss(results) < 0.05


@pytest.mark.parametrize("aid", ["camera", "wheels", "IMU"])
def test_odom_goes_on_while_the_driver_is_silent_and_takes_the_lidar_back(aid):
    others = {"camera": camera(40), "wheels": on_tf(camera(40)), "IMU": samples(count=40)}[aid]
    clouds = sweeps(count=40)
    pipeline, _ = run(clouds[:15], others[: len(others) * 3 // 4])
    assert f"sweeps have stopped; check its driver (going by the {aid})" in said(pipeline)
    results = run(clouds[:15] + clouds[30:], others)[1][:40]
    assert states(results) == "t" * 15 + "b" * 15 + "t" * 10
    sent = [one.odometry for one in results]
    if aid != "wheels":
        sent = [edge for one in results for edge in one.edges]
    assert [one.stamp for one in sent] == [one.stamp for one in clouds]
    assert miss(results) < 0.06
    assert miss(results[29:31]) < 0.015


def test_a_late_camera_leaves_no_gap_when_the_lidar_returns():
    def arrival(one):
        return one.stamp + 2 * PERIOD * (one not in sweeps())

    _, results = run(sweeps()[:8] + sweeps()[18:], camera(), arrival=arrival)
    assert [one.odometry.stamp for one in results] == [one.stamp for one in sweeps()]


def test_the_camera_goes_on_when_the_imu_stops_with_the_lidar():
    felt = [one for one in samples() if one.stamp < sweeps()[9].stamp + PERIOD // 2]
    _, results = run(sweeps()[:10], felt, camera())
    assert states(results) == "t" * 10 + "b" * 14
    assert miss(results) < 0.03


def test_what_the_camera_missed_in_a_silence_is_made_up_without_a_jump():
    slipping = [
        replace(one, pose=Pose((0, 0.02 * min(max(index - 28, 0), 10), 0)) @ one.pose)
        for index, one in enumerate(camera(60))
    ]
    _, results = run(sweeps(count=60)[:10] + sweeps(count=60)[20:], slipping)
    assert miss(results[:20]) > 0.15
    assert max(miss(results[index : index + 2]) for index in range(19, 59)) < 0.025
    assert miss([results[0], results[-1]]) < 0.03


def test_sweeps_that_were_only_held_up_are_still_used():
    clouds = sweeps(count=60)
    held = dict.fromkeys(clouds[10:50], clouds[50].stamp - 1)
    _, results = run(clouds, samples(count=60), arrival=lambda one: held.get(one, one.stamp))
    stamps = [one.stamp for one in results if one.odometry]
    assert stamps[:60] == [one.stamp for one in clouds]
    assert miss([results[0], results[-1]]) < 0.1


def test_a_jump_of_the_imus_clock_is_no_silence():
    ahead = {replace(one, stamp=one.stamp + 900 * PERIOD): one.stamp for one in samples()[100:]}
    streams = sweeps(), samples()[:100], ahead
    _, results = run(*streams, arrival=lambda one: ahead.get(one, one.stamp))
    assert states(results) == "t" * 25


@pytest.mark.parametrize("aid", ["camera", "wheels", "last velocity"])
def test_a_blank_tunnel_is_flagged_and_crossed_by_other_evidence(aid):
    others = {"camera": camera(), "wheels": on_tf(camera())}.get(aid, ())
    pipeline, results = run(sweeps(TUNNEL), others)
    assert set(states(results[5:])) == {"d"}
    assert f"the scene does not show x (going by the {aid})" in said(pipeline)
    assert miss(results, first=5) < (0.05 if others else 2 * sigma_x(results[-1]))
    sigmas = np.sqrt(results[-1].odometry.pose_covariance.diagonal())
    assert sigmas[0] > (1 if others else 10) * sigmas[1]


def test_gives_way_to_wheels_and_starts_at_their_pose():
    moved = [replace(one, pose=Pose((5, 0, 0)) @ one.pose) for one in camera(8)]
    pipeline, results = run(sweeps()[:8], on_tf(moved), camera(8))
    assert not any(one.edges for one in results)
    assert results[0].odometry.pose.translation == pytest.approx((5, 0, 0), abs=1e-6)
    assert "odom -> base_link has another publisher" in said(pipeline)


def test_takes_odom_over_from_visual_odometry_without_a_jump():
    """That node stops sending once it has seen this one's edge."""
    sent = [one for one in camera() if one.stamp <= START + 11 * PERIOD]
    _, results = run(sweeps()[10:], camera(), on_tf(sent))
    edges = [edge for one in results for edge in one.edges]
    assert [edge.stamp for edge in edges] == [one.stamp for one in sweeps()[10:]]
    for edge in edges:
        assert edge.parent_from_child.distance(true_pose(weaving, edge.stamp))[0] < 0.04


def test_a_mount_that_the_wheels_contradict_withholds_the_pose():
    turned = replace(LIDAR, parent_from_child=Pose.from_rpy((0.2, 0, 1), (0, 0, 0.4 + np.pi / 2)))
    pipeline, results = run(sweeps(count=60), on_tf(camera(60)), mounts=(turned,))
    assert (results[-1].state.value, results[-1].odometry) == ("withheld", None)
    assert "the LiDAR is turned" in said(pipeline)


def test_a_planar_scanners_cloud_is_refused():
    flat = replace(sweeps()[0], points=sweeps()[0].points.copy())
    flat.points["z"] = 0
    with pytest.raises(DataError, match="use laser_slam"):
        run([flat])

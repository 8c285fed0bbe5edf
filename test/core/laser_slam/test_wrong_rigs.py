"""`laser_slam` on rigs that are not what their messages say."""

import math
from dataclasses import replace

import pytest
from support.rigs import scanner_drive, wrong

from tracking_nodes.benchmarks.faults import injection
from tracking_nodes.benchmarks.faults.recording import TF, edge_row
from tracking_nodes.benchmarks.faults.watching import watch
from tracking_nodes.core.stamps import SECOND


def end_miss(watched):
    return watched.pose.distance(watch(scanner_drive()).pose)[0]


def test_a_sound_rig_is_left_alone():
    watched = watch(scanner_drive())
    assert (watched.named, watched.withheld) == ([], 0)


@pytest.mark.parametrize(("axis", "degrees"), [(2, 8), (2, 90), (2, 180), (0, 180)])
def test_a_turned_scanner_is_withheld_and_the_edge_that_is_named_is_the_true_one(axis, degrees):
    sound = scanner_drive()
    watched = watch(injection.turned(sound, "scan", axis, degrees), thorough=True)
    assert watched.withheld > 0.55 * watched.steps
    edge = wrong(watched.final)["scan", "mount"].mount
    true = next(it.edges[0] for it in sound.readings(TF) if it.edges[0].child == edge.child)
    metres, radians = edge.parent_from_child.distance(true.parent_from_child)
    assert (edge.parent, metres) == (true.parent, pytest.approx(0, abs=1e-6))
    assert math.degrees(radians) < 1


def test_it_resumes_when_the_mount_is_corrected():
    sound = scanner_drive()
    turned = injection.turned(sound, "scan", 2, 90)
    mounts = [edge_row(it.edges[0]) for it in sound.readings(TF) if it.edges[0].static]
    half = len(turned.rows) // 2
    watched = watch(replace(turned, rows=turned.rows[:half] + mounts + turned.rows[half:]))
    assert 0 < watched.withheld < watched.steps / 2
    assert not wrong(watched.final)


def test_wheels_of_the_wrong_size_are_named_and_the_poses_stay_right():
    watched = watch(injection.wheels(scanner_drive(), lengths=1.5))
    assert wrong(watched.final)["odometry", "units"].size == pytest.approx(1 / 1.5, rel=0.03)
    assert not watched.withheld
    assert end_miss(watched) < 0.05


def test_ranges_in_millimetres_are_converted():
    watched = watch(injection.scaled(scanner_drive(), "scan", 1000))
    assert wrong(watched.final)["scan", "units"].parameter == ("scan.scale", 0.001)
    assert end_miss(watched) < 0.01


def test_ranges_in_feet_are_withheld_until_their_scale_is_stated():
    feet = injection.scaled(scanner_drive(), "scan", 1 / 0.3048)
    name, value = wrong((watched := watch(feet)).final)["scan", "units"].parameter
    assert watched.withheld > watched.steps / 2
    assert end_miss(watch(replace(feet, values={name: value}))) < 0.01


def test_a_late_scanner_is_withheld_until_its_offset_is_stated():
    late = injection.delayed(scanner_drive(), "scan", 0.4)
    verdict = wrong(watch(late, thorough=True).final)["scan", "time offset"]
    assert verdict.withholds
    cured = watch(replace(late, values=dict([verdict.parameter])))
    assert (cured.named, cured.withheld) == ([], 0)
    assert end_miss(cured) < 0.05


def test_a_frozen_scanner_gives_no_pose_and_the_wheels_bridge_it():
    sound = scanner_drive()
    start = sound.span[0] + SECOND
    watched = watch(injection.frozen(sound, "scan", start, start + 3 * SECOND))
    assert [one.text for _, one in watched.named] == [
        "the scanner is frozen: it repeats one reading as the robot moves"
    ]
    assert 0 < watched.withheld < watched.steps / 4
    assert not wrong(watched.final)
    assert end_miss(watched) < 0.05

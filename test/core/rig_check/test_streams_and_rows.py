import numpy as np
import pytest

from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.rig_check.movement import RobotMovement
from tracking_nodes.core.rig_check.stream_check import StreamCheck, other_clocks
from tracking_nodes.core.rig_check.table import CuredVerdict, merge
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.verdicts import ODOMETRY, Aspect, State, Verdict

TIMES = 100 + np.arange(300) / 10
RANDOM = np.random.default_rng(0)
KEPT = RANDOM.random(300)


def faults(stamps, arrivals=None):
    stream = StreamCheck("s")
    for stamp, arrival in zip(stamps, stamps if arrivals is None else arrivals, strict=True):
        stream.add(round(stamp * SECOND), round(arrival * SECOND))
    verdicts = stream.verdicts(100 * SECOND, 130 * SECOND)
    return [(one.aspect.value, one.text) for one in verdicts if one.state is State.WRONG]


@pytest.mark.parametrize(
    ("stamps", "arrivals"),
    [
        (TIMES + RANDOM.normal(0, 0.01, 300), TIMES),
        (TIMES[KEPT > 0.03], None),
        (TIMES[100:], None),
        (np.floor(TIMES) + TIMES % 1 / 100, None),
        (np.where(np.arange(300) == 50, 0, TIMES), TIMES),
        (np.where(np.arange(300) == 50, 500, TIMES), TIMES),
        (TIMES, np.where((TIMES > 110) & (TIMES < 114), 114, TIMES)),
    ],
    ids=["jitter", "few lost", "late start", "bursts", "one zero", "one ahead", "stalled recorder"],
)
def test_what_real_drivers_do_is_no_fault(stamps, arrivals):
    assert faults(stamps, arrivals) == []


@pytest.mark.parametrize(
    ("stamps", "arrivals", "aspect", "text"),
    [
        ([], None, "rate", "no message came in 30.0 s"),
        (TIMES[::20], None, "rate", "0.5 Hz"),
        (TIMES[KEPT > 0.3], None, "gaps", "never arrived"),
        (TIMES[(TIMES < 110) | (TIMES > 113)], None, "gaps", "nothing came for 3.2 s, from 9.9 s"),
        (TIMES[:101], None, "gaps", "stopped 10.0 s in"),
        (0 * TIMES, TIMES, "stamps", "300 of 300 are zero"),
        (np.minimum(TIMES, 120), TIMES, "stamps", "stand still"),
        (TIMES - 8 * (TIMES > 115), TIMES, "stamps", "jump back by 7.900 s"),
        (TIMES + 8 * (TIMES > 115), TIMES, "stamps", "jump ahead by 8.000 s"),
        (TIMES - 0.3 * (np.arange(300) % 2), TIMES, "stamps", "out of order"),
    ],
)
def test_each_fault_of_a_stream_has_its_row(stamps, arrivals, aspect, text):
    ((found, said),) = faults(stamps, arrivals)
    assert found == aspect and text in said


def test_the_odd_clock_out_is_blamed():
    (odd,) = other_clocks({"a": 500 * SECOND, "b": 500 * SECOND + 1000, "c": 0})
    assert (odd.sensor, round(odd.size)) == ("c", -500)
    (odd,) = other_clocks({"a": 500 * SECOND, "c": 0})
    assert (odd.sensor, odd.size) == ("a", 500)


def states(*verdicts):
    sensors = {one.sensor: {} for one in verdicts} | {ODOMETRY: {}}
    return {row.sensor: row.state for row in merge(map(CuredVerdict, verdicts), sensors)}


def test_a_fault_outweighs_evidence_and_evidence_its_lack():
    good, bad, unknown = (
        Verdict("a", Aspect.MOUNT, one, "") for one in (State.GOOD, State.WRONG, State.UNOBSERVED)
    )
    assert states(unknown, good) == {"a": "good"}
    assert states(good, bad, unknown) == {"a": "wrong"}


@pytest.mark.parametrize(("factor", "depth"), [(2.0, "good"), (0.5, "wrong")])
def test_depth_is_not_blamed_for_the_wheels_scale(factor, depth):
    wheels = Verdict(ODOMETRY, Aspect.UNITS, State.WRONG, "", size=0.5)
    camera = Verdict("depth", Aspect.UNITS, State.WRONG, "", size=factor, against_odometry=True)
    assert states(wheels, camera) == {ODOMETRY: "wrong", "depth": depth}


def test_motions_are_wanted_until_they_are_made():
    robot, pose, time = RobotMovement(), Pose(), 0
    assert robot.wanted() is None

    def move(seconds, speed, rate):
        nonlocal pose, time
        for _ in range(10 * seconds):
            pose = pose @ Pose.from_rpy((speed / 10, 0, 0), (0, 0, rate / 10))
            time += SECOND // 10
            robot.add_edge(time, Edge("odom", "base_link", pose, time, static=False))
            robot.add_edge(time, Edge("odom", "target", Pose((time, 0, 0)), time, static=False))
        return len(robot.wanted())

    assert [move(10, 0, 0), move(6, 0.3, 0), move(6, 0, 0.5)] == [3, 2, 1]
    assert [move(2, 0, rate) for rate in (0, 0.5) * 3] == [1, 1, 1, 1, 1, 0]

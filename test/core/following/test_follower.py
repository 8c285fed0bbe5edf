import pickle
from dataclasses import replace

import numpy as np
import pytest
from support.following import click, gesture, objects, scan, stamp_of

import tracking_nodes as tn
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.stream.readings import Detection, Odometry

AHEAD = {"1": 3 + 0j}


class Stage:
    def __init__(self, label="person", scans=True, **parameters):
        self.follower, self.tick = tn.Follower(**{"cmd_vel": "twist", **parameters}), 0
        self._label, self._scans = label, scans

    def step(self, people=AHEAD, posts=(), **inputs):
        self.tick += 1
        inputs.setdefault("scan", scan(self.tick, people, posts) if self._scans else None)
        return self.follower.update(objects(self.tick, people, self._label), **inputs)

    def run(self, ticks, people=AHEAD, posts=()):
        """`people` may be a function of the seconds since the call."""
        at = people if callable(people) else lambda time: people
        return [self.step(at((k + 1) / 10), posts) for k in range(ticks)]

    def started(self, people=AHEAD):
        self.step(people, click=click(self.tick, people["1"]))
        self.last = self.run(12, people)[-1]
        return self


def test_nothing_moves_by_default():
    now = Stage(cmd_vel="off").started().last
    assert (now.state, now.command, now.goal) == ("following", None, None)
    assert now.position == pytest.approx((3, 0), abs=0.02)
    assert pickle.loads(pickle.dumps(now)) == now
    assert tn.Follower()._capability.parameters.cmd_vel == "off"
    assert {one.command for one in Stage().run(5)} == {None}


def test_two_drivers_are_refused():
    with pytest.raises(tn.Error, match="choose one"):
        tn.Follower(cmd_vel="twist", nav2_goals=True)


def test_commands_keep_their_limits():
    stage = Stage(max_speed=0.5, max_acceleration=0.4, max_turn_rate=0.6, max_turn_acceleration=1)
    people = {"1": 4 + 1.5j}
    first = stage.step(people, click=click(0, 4 + 1.5j))
    commands = np.array([one.command for one in (first, *stage.run(30, people))])
    assert commands[-1] == pytest.approx((0.5 * np.cos(np.angle(4 + 1.5j)) ** 2, 0.6), abs=0.01)
    assert np.abs(np.diff(commands, axis=0)).max(axis=0) == pytest.approx((0.04, 0.1))


@pytest.mark.parametrize("at", [0.7, 1.2])
def test_it_stands_at_its_distance_and_never_reverses(at):
    now = Stage().started({"1": at}).last
    assert (now.state, now.command) == ("following", (0, 0))


def test_an_obstacle_stops_it_in_the_same_step():
    stage = Stage().started()
    assert stage.last.command.speed == 0.8
    assert stage.step(posts=[0.6 + 1j]).command.speed == 0.8
    held = stage.run(8, posts=[0.5 + 0.2j])
    assert {(one.state, one.command) for one in held} == {("blocked", (0, 0))}
    assert stage.run(3)[-1].command.speed > 0


def test_dust_does_not_stop_it_but_a_wire_does():
    stage, states = Stage().started(), []
    for tick in (14, 15):
        seen = scan(tick, AHEAD)
        seen.ranges[380] = 0.5
        states.append(stage.step(scan=seen).state)
    assert states == ["following", "blocked"]


@pytest.mark.parametrize("ghost", [False, True], ids=["gone", "predicted by fusion"])
def test_a_hidden_person_stops_it_at_the_second_scan(ghost):
    stage = Stage().started()
    stage.step(AHEAD if ghost else {}, scan=scan(stage.tick + 1, {}))
    now = stage.step(AHEAD if ghost else {}, scan=scan(stage.tick + 1, {}))
    assert (now.state, now.command, now.position) == ("waiting", (0, 0), None)


@pytest.mark.parametrize(
    ("at", "state"), [(3, "waiting"), (3j, "following")], ids=["in view", "beside the scan"]
)
def test_a_second_scanner_shows_that_a_3d_lidars_object_is_only_predicted(at, state):
    def ahead(people):
        whole = scan(stage.tick + 1, people)
        ranges, angle = whole.ranges[240:480], -np.pi / 3
        return replace(whole, stamp=whole.stamp - 30_000_000, ranges=ranges, angle_min=angle)

    stage, people = Stage(), {"1": at}
    stage.step(people, click=click(0, at), scan=ahead(people))
    assert [stage.step(people, scan=ahead(people)).state for _ in range(5)][-1] == "following"
    assert [stage.step(people, scan=ahead({})).state for _ in range(2)][-1] == state


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"stamp": stamp_of(11)}, "scan is 0.30 s older"),
        ({"stamp": stamp_of(24)}, "objects are 1.00 s older"),
        ({"ranges": np.full(720, np.nan)}, "no valid ray"),
        ({"ranges": np.zeros(0)}, "no ray along"),
        ({"ranges": np.full(720, -np.inf)}, "covered"),
        ({"ranges": np.full(720, 0.1)}, "covered"),
        ({"angle_min": 2.0, "angle_increment": 0.003}, "no ray along"),
        ({"frame": "nowhere"}, "no transform"),
    ],
)
def test_a_scan_that_cannot_be_trusted_stops_it(change, reason):
    stage = Stage().started()
    now = stage.step(scan=replace(scan(14, AHEAD), **change))
    assert (now.state, now.command) == ("stale", (0, 0)) and reason in now.reason
    assert stage.step().state == "following"


def test_it_does_not_drive_without_a_scan():
    now = Stage(scans=False).started().last
    assert (now.state, now.command) == ("stale", (0, 0)) and "needs a scan" in now.reason


def test_frozen_stamps_and_late_odometry_stop_it():
    stage = Stage().started()
    stage.tick -= 1
    assert stage.step().command == (0, 0)

    follower, states = tn.Follower(cmd_vel="twist"), []
    for tick in range(9):
        if tick < 6:
            follower.set_transform("odom", "base_link", np.eye(4), stamp_of(tick) / 1e9)
        found = replace(objects(tick, AHEAD), frame="odom")
        now = follower.update(found, scan=scan(tick, AHEAD), click=None if tick else click(0, 3))
        states.append(now.state)
    assert states == ["following"] * 8 + ["stale"] and now.command == (0, 0)


def test_a_stop_gesture_ends_following_and_a_raised_hand_does_not_restart_it():
    stage = Stage()
    assert stage.step(poses=gesture(1, "open_palm", 2.8)).state == "following"
    assert stage.step(poses=gesture(2, "open_palm", 2.8)).state == "following"
    stage.run(12)
    now = stage.step(poses=gesture(15, "open_palm"))
    assert (now.state, now.command) == ("idle", (0, 0))
    assert [one.command for one in stage.run(20)[::19]] == [(0, 0), None]
    assert stage.step(poses=gesture(36, "open_palm", 2.8)).state == "idle"
    stage.run(31)
    assert stage.step(gestures=gesture(68, "wave", 2.8)).state == "following"


def test_a_wave_chooses_who_waved_and_nobody_takes_over():
    stage, people = Stage(), {"1": 2 + 1j, "2": 3 - 1j}
    assert stage.step(people, gestures=gesture(1, "wave", 2.5)).state == "idle"
    assert stage.step(people, gestures=gesture(2, "wave", 2.8 - 0.8j)).id == "2"
    assert stage.step(people, gestures=gesture(3, "wave", 2 + 1j)).id == "2"


def test_a_wave_between_two_people_chooses_neither():
    stage = Stage()
    now = stage.step({"1": 3 + 0.5j, "2": 3 - 0.5j}, gestures=gesture(1, "wave", 3 + 0.05j))
    assert now.state == "idle" and "either of two" in stage.follower.warnings[0]


def test_a_wave_without_a_position_goes_by_its_bearing():
    optical = Pose(rotation=(-0.5, 0.5, -0.5, 0.5)).matrix
    follower = tn.Follower(camera=tn.Camera(500, 500, 320, 240, (640, 480)), camera_mount=optical)
    hand = Detection(Box.around(320 + 500 / 3, 100, 20, 20), label="wave")
    assert follower.update(objects(0, {"1": 2 + 1j, "2": 3 - 1j}), gestures=[hand]).id == "2"


def test_the_nearest_person_needs_a_label_but_a_click_does_not():
    people = {"1": 4 + 1j, "2": 2 - 1j}
    stage = Stage(label="Person")
    stage.step(people)
    assert stage.follower.follow_nearest() == "following object 2, 2.2 m away"
    stage = Stage(label="")
    stage.step(people)
    with pytest.raises(tn.Error, match="labelled person or pedestrian"):
        stage.follower.follow_nearest()
    assert stage.step(people, click=click(2, 6)).state == "idle"
    assert stage.step(people, click=click(3, 4.2 + 1j)).id == "1"


def test_fusions_target_is_used_only_when_asked_and_only_once():
    def target(x, y):
        return Odometry(0, "base_link", "t", Pose((x, y, 1)), np.eye(6), np.zeros(6), np.eye(6))

    people = {"1": 2 + 1j, "2": 3 - 1j}
    with pytest.raises(tn.Error, match="no use for target"):
        Stage().step(people, target=target(2, 1))
    stage = Stage(use_target=True)
    assert [stage.step(people, target=target(*at)).id for at in ((2, 1), (3, -1))] == ["1", "1"]
    stage.follower.stop()
    assert stage.step(people, target=target(3, -1)).state == "idle"


@pytest.fixture(params=[True, False], ids=["legs", "objects alone"])
def walked(request):
    """A stage whose person has walked along +x at 0.6 m/s, to 3.2 m."""
    stage = Stage(scans=request.param, cmd_vel="off").started({"1": 2})
    stage.run(20, lambda t: {"1": 2 + 0.6 * t})
    return stage


def test_swapped_ids_do_not_change_the_person(walked):
    walked.run(10, lambda t: {"1": 3.2 + 0.6 * t, "2": 3.2 + 0.6 * t + 0.8j})
    now = walked.run(10, lambda t: {"2": 3.8 + 0.6 * t, "1": 3.8 + 0.6 * t + 0.8j})[-1]
    assert now.id == "2" and now.position == pytest.approx((4.4, 0), abs=0.05)


def test_it_waits_for_its_own_while_another_takes_their_place_and_id(walked):
    walked.run(10, lambda t: {"1": 3.2 + 0.6 * t, "2": 3.2 + 0.6 * t + 1.2j})
    other = walked.run(30, lambda t: {"1": 3.8 + 0.3 * t + 1.2j - 0.2j * t})
    assert {one.state for one in other[1:]} == {"waiting"}
    now = walked.run(8, lambda t: {"1": 4.7 + 0.6j, "9": 5.6 + 0.6 * t})[-1]
    assert (now.state, now.id) == ("following", "9")


def test_a_stranger_who_comes_the_other_way_is_not_the_person(walked):
    walked.run(15, {})
    assert {one.state for one in walked.run(25, lambda t: {"1": 4.4 - 0.8 * t})} == {"waiting"}


def test_a_person_who_comes_back_and_stands_is_followed_again(walked):
    walked.run(80, {})
    back = walked.run(50, lambda t: {"5": max(5 - 0.7 * t, 3.3)})
    assert (back[15].state, back[-1].state) == ("waiting", "following")


def test_two_who_fit_equally_are_both_refused_until_patience_ends(walked):
    walked.run(30, {})
    twins = walked.run(20, lambda t: {"7": 5 + 0.6 * t + 0.4j, "8": 5 + 0.6 * t - 0.4j})
    assert {one.state for one in twins} == {"waiting"} and "not sure" in twins[-1].reason
    assert walked.run(102, {})[-1].state == "lost"


def test_nav2_gets_a_goal_short_of_the_person_and_its_own_pose_to_stop():
    stage = Stage(scans=False, cmd_vel="off", nav2_goals=True)
    goal = stage.step({"1": 2.4 + 1.8j}, click=click(0, 2.4 + 1.8j)).goal
    assert goal == pytest.approx(Pose.from_rpy((1.44, 1.08, 0), (0, 0, 0.6435)).matrix, abs=0.02)
    walking = stage.run(25, lambda t: {"1": 2.4 + 1.8j + 0.6 * t})
    assert sum(one.goal is not None for one in walking) == 2
    (stop,) = [one.goal for one in stage.run(10, {}) if one.goal is not None]
    assert stop == pytest.approx(np.eye(4))


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e300])
def test_objects_that_make_no_sense_are_left_out(value):
    stage = Stage().started()
    found = objects(14, {"1": 3, "2": complex(value, value), "3": 3 + 2j})
    found = replace(found, boxes=(*found.boxes[:2], replace(found.boxes[2], size=(value,) * 3)))
    now = stage.follower.update(found, scan=scan(14, AHEAD))
    assert (now.id, now.command.speed) == ("1", 0.8)

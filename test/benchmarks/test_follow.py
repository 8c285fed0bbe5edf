from dataclasses import replace

from support.following import scan, stamp_of
from support.scenes import write_bag

from tracking_nodes.benchmarks.follow.benchmark import run_scenario
from tracking_nodes.benchmarks.follow.metrics import FollowScore
from tracking_nodes.benchmarks.follow.recorded import CHOICES, RIGHT, WRONG, score_recording
from tracking_nodes.core.following.result import FloorPose, Followed
from tracking_nodes.sources.simulator.follow.scenario import scenario
from tracking_nodes.sources.simulator.follow.world import World


def test_a_run_is_completed_behind_the_right_person(cli):
    score = run_scenario(scenario(2), {})
    assert (score.completed, score.wrong_steps, score.collided) == (True, 0, False)
    assert score.stop_delay <= 0.3
    status, said, _ = cli("bench", "follow", "--runs", 1, "--seed", 2, "-p", "follower.patience:=1")
    assert status == 0 and "0 of 1" in said


def test_a_robot_that_drives_blindly_collides():
    world = World(scenario(0))
    world.command = 1.0, 0.0
    for _ in range(25):
        world.advance()
    assert world.clearance < 0


def test_a_pose_on_the_look_alike_is_counted():
    world, score = World(scenario(0)), FollowScore()
    step = Followed(0, "odom", "following", person=world.leader.place, robot=FloorPose())
    score.add(step, world)
    score.add(replace(step, person=world.people[1].place), world)
    assert (score.wrong_steps, score.completed) == (1, False)


def test_a_recording_is_scored_against_its_labels(cli, tmp_path):
    scans = [("/scan", scan(tick, {"1": 2})) for tick in range(60)]
    write_bag(tmp_path / "scans.bag", scans)
    assert "must be a table of stamp, x and y" in cli("bench", "follow", tmp_path)[2]
    rows = (f"{stamp_of(tick) / 1e9},{2 if tick < 50 else 3},0" for tick in range(40, 60))
    (tmp_path / "people.csv").write_text("\n".join(["stamp,x,y", *rows]))
    assert +score_recording(tmp_path, {}) == {RIGHT: 10, WRONG: 10, CHOICES: 1}

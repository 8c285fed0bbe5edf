from dataclasses import replace

from tracking_nodes.benchmarks.follow.benchmark import run_scenario
from tracking_nodes.benchmarks.follow.metrics import FollowScore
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

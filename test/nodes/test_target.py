from contextlib import closing

import numpy as np
import pytest

from tracking_nodes.core.stream.readings import Path, PoseEstimate
from tracking_nodes.messages.convert import IMAGE, message_type
from tracking_nodes.messages.poses import read_estimate
from tracking_nodes.messages.transforms import TF_TYPE, read_transforms
from tracking_nodes.sources.open_source import open_source
from tracking_nodes.storage.tum_file import read_tum


def test_lock_step_equals_replay_with_depth_fed_back(graph, cli, tmp_path):
    poses = graph.listen("target/pose", message_type(PoseEstimate))
    paths, pictures = (
        graph.listen("target/path", message_type(Path)),
        graph.listen("target/image", IMAGE),
    )
    edges = graph.listen("/tf", TF_TYPE)
    graph.start_node("detector")
    graph.start_node("target_locator", "-p", "size:=0.4", "-p", "shape:=circle")

    assert cli("simulate", "pad", "--seconds", 1, "--out", "flight")[0] == 0
    rules = "-p", "target_locator.size:=0.4", "-p", "target_locator.shape:=circle"
    status, said, _ = cli(
        "replay", "flight", "--nodes", "target_locator,detector", *rules, "--out", "out"
    )
    assert status == 0 and "15 of 15" in said
    replayed = read_tum(tmp_path / "out/target.tum")
    with closing(open_source(tmp_path / "flight")) as flight:
        true = flight.target.targets.poses
    assert np.linalg.norm(replayed.poses[:, :3, 3] - true[:, :3, 3], axis=1).max() < 0.04

    graph.status("detector")
    graph.status("target_locator")
    rules = f"source:={tmp_path / 'flight'}", "lock_step:=true", "rate:=0"
    rules += ("wait_for:=[detector,target_locator]",)
    player = graph.start_node("player", *(word for rule in rules for word in ("-p", rule)))
    graph.until(lambda: player.poll() == 0 and len(poses) == 15 and paths and pictures)
    live = list(map(read_estimate, poses))
    assert {one.frame for one in live} == {"odom"}
    assert np.array([one.pose.matrix for one in live]) == pytest.approx(replayed.poses, abs=1e-6)
    sent = [edge for message in edges for edge in read_transforms(message).edges]
    assert {edge.parent for edge in sent if edge.child == "target"} == {"odom"}
    assert graph.status("detector", lambda s: s.values["frames"] == "15").values["assisted"] == "14"

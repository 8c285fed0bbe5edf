from pathlib import Path

import pytest
from support.laser import room

from tracking_nodes.core.laser_slam.planar import Planar
from tracking_nodes.core.stream.checkpoint import Checkpoint
from tracking_nodes.core.stream.readings import Scan
from tracking_nodes.messages.transforms import TF_TYPE, read_transforms
from tracking_nodes.ros.distro import TfBroadcaster, to_ros
from tracking_nodes.ros.restarts import read_record

RECORD = Path(__file__).with_name("restart_record_1.json")


def test_a_record_of_version_1_gives_its_pose_once():
    checkpoint = Checkpoint()
    checkpoint.inherited = read_record(RECORD)["left"]
    assert not checkpoint.take_pose("odom", "camera", 10**13)
    assert checkpoint.take_pose("odom", "base_link", 10**13).parent_from_child.translation == (
        1,
        2,
        0,
    )
    assert not checkpoint.take_pose("odom", "base_link", 10**13)
    checkpoint.inherited = read_record(RECORD)["left"]
    assert not checkpoint.take_pose("odom", "base_link", 10**11), "time has gone back"


@pytest.mark.parametrize("content", [b"", b"[]", b"\xff", b'{"version": 1', b'{"version": 2}'])
def test_a_damaged_or_newer_record_is_a_fresh_start(tmp_path, content):
    (tmp_path / "record").write_bytes(content)
    assert read_record(tmp_path / "record") == {}


def test_laser_odometry_carries_on_after_a_kill_but_not_among_strangers(
    graph, tmp_path, monkeypatch
):
    monkeypatch.setenv("ROS_HOME", str(tmp_path))
    floor, tf = room(wheels=False), graph.listen("/tf", TF_TYPE, 1000)
    (mounts,) = (entry.decode(entry.topic.kind) for entry in floor.read(["/tf_static"]))
    broadcaster = TfBroadcaster(graph.node, static=True)
    broadcaster.send(mounts.edges)
    scanner = graph.publisher("scan", Scan, 100)
    scans = [entry.decode(Scan) for entry in floor.read(["/scan"])]
    third = len(scans) // 3

    receipts = graph.listen("_lock_step", "diagnostic_msgs/msg/DiagnosticStatus")

    def has_mounts():
        counts = (one for receipt in receipts for one in receipt.values)
        return any(one.key == "/tf_static" and one.value != "0" for one in counts)

    def edges(child):
        every = (edge for message in tf for edge in read_transforms(message).edges)
        return [edge for edge in every if edge.child == child]

    def subscribers():
        found = graph.node.get_subscriptions_info_by_topic("/scan")
        return {bytes(one.endpoint_gid) for one in found}

    def life(scans, restart):
        """The poses on TF of one process that is then killed."""
        dead, node = subscribers(), graph.start_node("laser_slam")
        graph.until(lambda: subscribers() - dead)
        graph.status("laser_slam", lambda status: status.values["frames"] == "0")
        receipts.clear()
        # DDS can take longer to deliver a latched message than all the scans take.
        graph.until(lambda: restart or has_mounts())
        tf.clear()
        for sent, scan in enumerate(scans):
            scanner.publish(to_ros(scan))
            graph.until(lambda sent=sent: len(tf) > 2 * (sent - 8))
        graph.until(lambda: any(one.stamp == scans[-1].stamp for one in edges("base_link")))
        message = graph.status("laser_slam").message
        assert ("restarted" in message, "odom carries on" in message) == (restart, restart)
        node.kill()
        node.wait()
        assert max(edges("odom")[-1].parent_from_child.translation, key=abs) < 0.05
        return [edge.parent_from_child for edge in edges("base_link")]

    before = life(scans[:third], False)
    # The restarted node gets the mounts from its record alone.
    graph.node.destroy_publisher(broadcaster.publisher)
    after = life(scans[third : 2 * third], True)
    assert before[-1].translation[0] > 0.5
    assert max(before[-1].distance(after[0])) < 1e-6
    true = floor.poses([scans[third].stamp, scans[2 * third - 1].stamp])
    moved = Planar.of(after[0]).to(Planar.of(after[-1]))
    assert moved == pytest.approx(Planar(*true[0]).to(Planar(*true[1])), abs=0.15)

    (record,) = tmp_path.glob("tracking_nodes/*.laser_slam.json")
    TfBroadcaster(graph.node, static=True).send(mounts.edges)
    record.write_bytes(RECORD.read_bytes())
    assert life(scans[-10:], False)[0].translation == (0, 0, 0)

import time

from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.messages.transforms import TF_TYPE, read_transforms
from tracking_nodes.ros.distro import TfBroadcaster, latched

MOUNTS = """\
version: 1
mounts:
  - {parent: base, child: a, xyz: [1, 0, 0]}
  - {parent: base, child: b, xyz: [2, 0, 0]}
  - {parent: b, child: c, xyz: [3, 0, 0]}
"""


def start(graph, tmp_path):
    (tmp_path / "mounts.yaml").write_text(MOUNTS)
    graph.start_node(
        "tf_tree", "-p", f"mounts_file:={tmp_path}/mounts.yaml", "-p", "stale_after:=1"
    )
    assert graph.status("tf_tree").level == 0


def test_a_late_listener_sees_every_mount_as_last_saved(graph, tmp_path):
    start(graph, tmp_path)
    (tmp_path / "mounts.yaml").write_text(MOUNTS.replace("[2,", "[5,"))
    assert graph.call("tf_tree/reset").success
    (tmp_path / "mounts.yaml").write_text(MOUNTS.replace("xyz", "zyx"))
    refused = graph.call("tf_tree/reset")
    assert not refused.success
    assert "unknown key zyx" in refused.message

    static = graph.listen("/tf_static", TF_TYPE, latched(100))
    graph.until(lambda: static)
    edges = read_transforms(static[-1]).edges
    assert {e.child: e.parent_from_child.translation[0] for e in edges} == {"a": 1, "b": 5, "c": 3}
    assert graph.status("tf_tree").level == 0


def test_reports_what_is_wrong_with_the_tree(graph, tmp_path):
    start(graph, tmp_path)
    broadcaster = TfBroadcaster(graph.node, static=False)

    def sending(*pairs, pose=None):
        return lambda: broadcaster.send(
            Edge(*pair, pose or Pose(), time.time_ns(), static=False) for pair in pairs
        )

    odometry, link = ("odom", "footprint"), ("footprint", "base")
    graph.status("tf_tree", "no edge joins base", meanwhile=sending(odometry))
    graph.status("tf_tree", lambda status: status.level == 0, meanwhile=sending(odometry, link))
    graph.status("tf_tree", "odom -> footprint is stale", meanwhile=sending(link))
    rival = sending(odometry, link, ("map", "base"))
    graph.status("tf_tree", "base has two parents, footprint and map", meanwhile=rival)
    unset = sending(("base", "d"), pose=Pose(rotation=(0, 0, 0, 0)))
    graph.status("tf_tree", "base -> d has a quaternion of length 0", meanwhile=unset)

"""`visual_odometry`'s feedback from `fusion`, live."""

from support.lidar_depth import sweeps, with_depth
from support.slam import BASE, drive, film

from tracking_nodes.core.stream.readings import CameraInfo, Depth, Image
from tracking_nodes.messages.convert import IMAGE
from tracking_nodes.messages.poses import ODOMETRY_TYPE
from tracking_nodes.ros.distro import TfBroadcaster, to_ros
from tracking_nodes.sources.simulator import room


def test_sparse_depth_gives_the_scale_and_is_not_asked_for_beside_dense_depth(graph):
    one = drive(room.path, 2)
    poses = graph.listen("vo/odom", ODOMETRY_TYPE)
    pictures = graph.listen("vo/image", IMAGE)
    graph.start_node("visual_odometry")
    mounts = TfBroadcaster(graph.node, static=True)
    mounts.send(one.rig.mounts)
    kinds = {"/image": Image, "/camera_info": CameraInfo, "/fusion/depth": Depth}
    out = {topic: graph.connected(topic[1:], kind) for topic, kind in kinds.items()}
    for topic, reading in with_depth(film(one), sweeps(one)):
        if topic in out:
            out[topic].publish(to_ros(reading))
        if topic == "/image":
            count = len(pictures)
            graph.wait(lambda count=count: len(pictures) > count, 2)
    graph.status("visual_odometry", lambda status: status.values["scale"] == "lidar")
    assert (poses[-1].header.frame_id, poses[-1].child_frame_id) == ("odom", BASE)

    graph.publisher("depth", Depth)
    graph.until(lambda: not out["/fusion/depth"].get_subscription_count())

"""`visual_odometry` at the IMU's rate, live."""

import numpy as np
from support.slam import drive, film, seconds

from tracking_nodes.benchmarks.slam.inertial_drives import hand_held
from tracking_nodes.core.stream.readings import CameraInfo, Depth, Image, Imu
from tracking_nodes.messages.convert import IMAGE
from tracking_nodes.messages.poses import ODOMETRY_TYPE, read_odometry
from tracking_nodes.ros.distro import TfBroadcaster, to_ros

IMU = "/imu/data_raw"
HAND = drive(hand_held, 2)


def test_samples_give_poses_between_images_and_after_the_last(graph):
    poses = graph.listen("vo/odom", ODOMETRY_TYPE, 1000)
    pictures = graph.listen("vo/image", IMAGE)
    graph.start_node("visual_odometry", "-p", "imu_rate:=true", "-p", "mode:=rgbd")
    mounts = TfBroadcaster(graph.node, static=True)
    mounts.send(HAND.rig.mounts)
    kinds = {"/image": Image, "/camera_info": CameraInfo, "/depth": Depth, IMU: Imu}
    out = {topic: graph.connected(topic[1:], kind) for topic, kind in kinds.items()}

    def stamps():
        return [read_odometry(message).stamp for message in poses]

    # Samples go out an image early, so that none is late on a busy machine.
    pairs = sorted(film(HAND, "rgbd", "imu"), key=lambda it: it[1].stamp - 10**8 * (it[0] == IMU))
    for topic, reading in pairs:
        if topic not in out or (topic != IMU and seconds(reading.stamp) > 1.5):
            continue
        count = len(pictures)
        out[topic].publish(to_ros(reading))
        if topic == "/image":
            graph.wait(lambda count=count: len(pictures) > count, 2)
        elif topic == IMU and seconds(reading.stamp) > 1.65:
            graph.until(lambda stamp=reading.stamp: stamp in stamps())

    assert np.diff(stamps()).min() > 0
    first, last = (read_odometry(poses[at]) for at in (-30, -1))
    true = HAND.path(seconds(first.stamp)).inverse() @ HAND.path(seconds(last.stamp))
    assert round(seconds(last.stamp) - seconds(first.stamp), 2) == 0.29
    assert max(true.distance(first.pose.inverse() @ last.pose)) < 0.03

"""The shared ground, live, through a capability that has every kind of input."""

import itertools
import time

import numpy as np
import pytest
from rclpy.qos import qos_profile_sensor_data
from support.scenes import PERIOD, START

from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.stream.readings import CameraInfo, Depth, Image, Scan
from tracking_nodes.messages.boxes import read_boxes
from tracking_nodes.ros.distro import TfBroadcaster, latched, to_ros

NAMED_WITHIN = 5


class Camera:
    """Publishes colour and depth at 20 Hz while `tick` is called, and one latched calibration."""

    def __init__(self, graph, qos=10, depth=True):
        self.image = graph.publisher("image", Image, qos)
        self.depth = graph.publisher("depth", Depth, qos) if depth else None
        info = CameraInfo(0, "camera", 4, 4, np.eye(3), "", np.zeros(0), np.eye(3), np.eye(3, 4))
        graph.publisher("camera_info", CameraInfo, latched(1)).publish(to_ros(info))
        self.stamps = itertools.count(START, PERIOD)
        self.depth_stamp = lambda stamp: stamp
        self.also = lambda stamp: None
        self._due = 0

    def tick(self):
        if time.monotonic() > self._due:
            self._due = time.monotonic() + PERIOD / 1e9
            self.send(next(self.stamps))

    def send(self, stamp):
        self.image.publish(to_ros(Image(stamp, "camera", np.zeros((4, 4), np.uint8))))
        if self.depth:
            metres = np.ones((4, 4), np.float32)
            self.depth.publish(to_ros(Depth(self.depth_stamp(stamp), "camera", metres)))
        self.also(stamp)


def gets_output(graph, camera, out, count=5):
    before = len(out)
    graph.until(lambda: camera.tick() or len(out) >= before + count)
    return [read_boxes(message) for message in out[before:]]


@pytest.mark.parametrize("qos", [10, qos_profile_sensor_data], ids=["reliable", "best-effort"])
@pytest.mark.parametrize("publisher_first", [True, False])
def test_connects_to_either_kind_of_publisher_in_either_order(graph, qos, publisher_first):
    out = graph.boxes("probe/out")
    camera = Camera(graph, qos) if publisher_first else None
    graph.start_probe()
    graph.status("probe")
    camera = camera or Camera(graph, qos)
    assert all(str(one.stamp) == one.detections[0].id for one in gets_output(graph, camera, out))
    (subscription,) = graph.node.get_subscriptions_info_by_topic("/image")
    assert subscription.qos_profile.reliability == camera.image.qos_profile.reliability


def test_each_broken_input_is_named_and_the_node_recovers(graph):
    out, camera = graph.boxes("probe/out"), Camera(graph, depth=False)
    process = graph.start_probe()
    graph.status("probe", meanwhile=camera.tick)

    def expect(text):
        message = graph.status("probe", text, NAMED_WITHIN, camera.tick).message
        assert text in graph.log(process) or graph.wait(lambda: text in graph.log(process), 1)
        return message

    expect("depth: nothing publishes /depth")
    camera.depth = graph.publisher("depth", Depth)
    camera.depth_stamp = lambda stamp: 0
    expect("depth has zero stamps")
    camera.depth_stamp = lambda stamp: stamp + PERIOD // 2
    message = graph.status("probe", "match_tolerance", NAMED_WITHIN, camera.tick).message
    assert "depth is /depth" in message
    graph.status("probe", "stamped 0.025 s", NAMED_WITHIN, camera.tick)
    assert graph.set("probe", "match_tolerance", 0.03).successful
    gets_output(graph, camera, out)
    graph.status("probe", lambda status: status.level == 0, meanwhile=camera.tick)
    graph.status("probe", "/image has a publisher, but no message for", NAMED_WITHIN)


def test_a_wrong_type_is_named_with_the_topics_that_fit(graph):
    graph.publisher("image", Scan)
    graph.publisher("front/raw", Image)
    graph.start_probe()
    graph.status("probe")
    message = graph.status(
        "probe", "/image carries sensor_msgs/msg/LaserScan", NAMED_WITHIN
    ).message
    assert "remap image to /front/raw" in message


def test_a_forced_mismatch_names_the_policy(graph):
    out, camera = graph.boxes("probe/out"), Camera(graph, qos_profile_sensor_data)
    graph.start_probe("-p", "image.reliability:=reliable")
    graph.status("probe")
    graph.status("probe", "set image.reliability to auto", NAMED_WITHIN, camera.tick)
    assert not out
    assert graph.set("probe", "image.reliability", "auto").successful
    gets_output(graph, camera, out)


def test_waits_for_late_tf_and_survives_a_loop(graph):
    out, camera = graph.boxes("probe/out"), Camera(graph)
    graph.start_probe("-p", "fixed_frame:=odom")
    graph.status("probe", "no transform from 'camera' to 'odom'", meanwhile=camera.tick)
    TfBroadcaster(graph.node, static=True).send([Edge("base", "camera", Pose((100, 0, 0)))])
    moving = TfBroadcaster(graph.node, static=False)

    def late_odometry(stamp):
        stamp -= 110_000_000
        moving.send([Edge("odom", "base", Pose(((stamp - START) / 1e9, 0, 0)), stamp, False)])

    camera.also = late_odometry
    for _ in range(3):
        for result in gets_output(graph, camera, out, 25):
            assert result.detections[0].box.x == pytest.approx(100 + (result.stamp - START) / 1e9)
        camera.stamps = itertools.count(START, PERIOD)
    assert graph.status("probe").values["rewinds"] == "2"


def test_a_slow_node_works_on_the_newest_and_counts_the_rest(graph):
    out, camera = graph.boxes("probe/out"), Camera(graph)
    graph.start_probe("-p", "busy:=1")
    graph.status("probe", lambda status: status.values["camera_info.received"] == "1")
    graph.until(
        lambda: camera.image.get_subscription_count() * camera.depth.get_subscription_count()
    )
    camera.send(START)
    graph.until(lambda: out)
    # Whichever of a burst it starts on, the rest arrives while it is busy.
    for index in range(1, 9):
        camera.send(START + index * PERIOD)
    graph.until(lambda: out and read_boxes(out[-1]).stamp == START + 8 * PERIOD)
    assert len(out) <= 3
    values = graph.status("probe", lambda status: status.values["frames"] == str(len(out))).values
    assert (values["image.received"], values["dropped"]) == ("9", str(9 - len(out)))


def test_a_signal_ends_a_long_step(graph):
    camera = Camera(graph)
    process = graph.start_probe("-p", "busy:=3600")
    graph.status("probe")
    graph.wait(camera.tick, 2)
    process.terminate()
    assert process.wait(30) == 0

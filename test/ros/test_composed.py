import signal
import sys
from pathlib import Path

import numpy as np
import pytest
from rclpy.serialization import serialize_message
from rosgraph_msgs.msg import Clock
from support.scenes import frame

from tracking_nodes.core.errors import DataError
from tracking_nodes.core.stream.readings import Image
from tracking_nodes.messages.convert import IMAGE
from tracking_nodes.messages.diagnostics import DIAGNOSTICS_TYPE
from tracking_nodes.nodes.main import composed
from tracking_nodes.ros.distro import to_ros
from tracking_nodes.ros.shared_decoder import SharedDecoder


def start_counters(graph, *arguments):
    script = str(Path(__file__).with_name("composed_counters.py"))
    return graph.start("composed", [sys.executable, script, "--ros-args", *arguments])


def test_a_stuck_node_holds_up_neither_the_others_nor_the_stop(graph):
    process = start_counters(graph)
    publisher = graph.publisher("image", Image)
    graph.until(lambda: publisher.get_subscription_count() == 3)
    for count in (1, 2):
        publisher.publish(to_ros(frame(count)))
        graph.until(lambda: "stuck in a step" in graph.log(process))
        one, two = (
            graph.status(name, lambda status, count=count: status.values["frames"] == str(count))
            for name in ("one", "two")
        )
        assert one.values["reading"] == two.values["reading"] != "0"
    process.send_signal(signal.SIGINT)
    assert process.wait(90) == 0
    assert all(f"{name} closed" in graph.log(process) for name in ("stuck", "one", "two"))


def test_a_node_that_cannot_start_leaves_and_the_others_follow_the_clock(graph):
    process = start_counters(graph, "-p", "two:size:=big", "-p", "use_sim_time:=true")
    graph.until(lambda: "[two]: size must be" in graph.log(process))
    reports = graph.listen("diagnostics", DIAGNOSTICS_TYPE)
    clock, tick = graph.publisher("/clock", "rosgraph_msgs/msg/Clock"), Clock()
    for tick.clock.sec in (7, 3):
        reports.clear()
        graph.until(
            lambda: clock.publish(tick) or any(one.header.stamp == tick.clock for one in reports)
        )
    graph.until(lambda: set(graph.node.get_node_names()) == {"watcher", "stuck", "one"})
    process.send_signal(signal.SIGINT)
    assert process.wait(90) == 1


@pytest.mark.parametrize("given", [[], ["--ros-args"], [","], ["tracker,trakker"], ["player"]])
def test_the_executable_refuses_what_is_no_list_of_nodes(monkeypatch, given):
    monkeypatch.setattr(sys, "argv", ["composed", *given])
    with pytest.raises(SystemExit, match="name some of tracker,multi_tracker"):
        composed()


def wire(value):
    return serialize_message(to_ros(Image(0, "camera", np.full((4, 4), value, np.uint8))))


def test_a_node_that_lags_gets_the_same_readings_though_their_stamps_are_equal():
    quick, slow = (SharedDecoder("/lagging", IMAGE, Image) for _ in range(2))
    first = [quick(wire(value)) for value in range(10)]
    assert [reading.pixels[0, 0] for reading in first] == list(range(10))
    assert all(slow(wire(value)) is first[value] for value in range(10))
    assert quick(wire(9)) is not first[9], "what all have taken is let go"


def test_every_node_hears_of_a_bad_image():
    message = to_ros(frame(0))
    message.encoding = "sepia"
    for decode in [SharedDecoder("/bad", IMAGE, Image) for _ in range(2)]:
        with pytest.raises(DataError, match="sepia"):
            decode(serialize_message(message))

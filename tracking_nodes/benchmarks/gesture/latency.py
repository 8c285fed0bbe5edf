"""Times touches over DDS, from a scan's publication to its event's arrival in this process."""

import time
from collections import deque
from contextlib import closing
from typing import Any, NamedTuple

from tracking_nodes.benchmarks.gesture.touch_benchmark import contact_at
from tracking_nodes.core.errors import ExpectedError
from tracking_nodes.core.stream.readings import Boxes, Scan
from tracking_nodes.core.touch.events import PRESS
from tracking_nodes.core.touch.screen import Screen
from tracking_nodes.messages.boxes import read_boxes
from tracking_nodes.messages.convert import message_type
from tracking_nodes.ros import distro
from tracking_nodes.ros.build import message_class
from tracking_nodes.ros.live_nodes import LiveNodes
from tracking_nodes.ros.local_graph import LocalGraph
from tracking_nodes.sources.simulator.wall import scanner
from tracking_nodes.sources.simulator.wall.wall import Wall
from tracking_nodes.storage.drafts import draft_folder
from tracking_nodes.storage.parameter_file import write_parameter_file
from tracking_nodes.storage.screen_file import write_screen


class Latency(NamedTuple):
    """In seconds."""

    from_scan: float
    from_contact: float


def press_latencies(wall: Wall, screen: Screen) -> list[Latency]:
    scans = deque(entry.decode(Scan) for entry in wall.read(["/scan"]))
    messages = deque((scan.stamp, distro.to_ros(scan)) for scan in scans)
    sent: dict[int, float] = {}
    heard: list[tuple[float, Any]] = []
    with (
        draft_folder() as scratch,
        closing(LocalGraph(scratch)) as graph,
    ):
        file, parameters = (scratch / "screen.yaml"), (scratch / "parameters.yaml")
        write_screen(file, screen)
        write_parameter_file(parameters, {"touch": {"screen_file": str(file)}})
        publisher = graph.node.create_publisher(message_class(message_type(Scan)), "scan", 10)
        graph.node.create_subscription(
            message_class(message_type(Boxes)),
            "touch/events",
            lambda message: heard.append((time.monotonic(), message)),
            100,
        )
        LiveNodes(graph, ["gesture", "touch"], parameters).await_start()

        def send() -> None:
            if messages:
                stamp, message = messages.popleft()
                sent[stamp] = time.monotonic()
                publisher.publish(message)

        graph.node.create_timer(1 / scanner.RATE, send)
        graph.wait(lambda: not messages, 2 * wall.stage.seconds)
    found = []
    for arrival, message in heard:
        events = read_boxes(message)
        tap = contact_at(wall, events.stamp)
        if tap and tap.meaning == "click" and any(one.label == PRESS for one in events.detections):
            delay = arrival - sent[events.stamp]
            found.append(Latency(delay, wall.time(events.stamp) - tap.start + delay))
    if not found:
        raise ExpectedError("no touch was heard over DDS; is the loopback interface up?")
    return found

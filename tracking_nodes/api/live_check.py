"""Records a running robot for `check`. The messages go to disk, so memory stays small."""

import shutil
from collections.abc import Callable, Collection
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from tracking_nodes.core.errors import DataError, ParameterError
from tracking_nodes.core.rig_check.movement import RobotMovement
from tracking_nodes.core.stamps import SECOND, nanoseconds
from tracking_nodes.core.stream.readings import Imu, Transforms
from tracking_nodes.messages import cdr
from tracking_nodes.messages.imu import read_imu
from tracking_nodes.messages.topic_names import uncompressed
from tracking_nodes.messages.transforms import is_static, read_transforms
from tracking_nodes.replay.check.sensors import KINDS, distinct
from tracking_nodes.ros.sensor_recorder import SensorRecorder
from tracking_nodes.sources.open_source import open_source
from tracking_nodes.sources.source import Source, Topic
from tracking_nodes.storage.bag_writer import BagWriter

_DISCOVERY, _SETTLE = 10.0, 1.5
"""Seconds to wait for the first sensor, and then for the other drivers to be discovered."""
_TICK = 0.25
"""Seconds between looks at the graph."""
_RESERVE = 1 << 30
"""Bytes of the disk that are left to the robot."""


def record_robot(
    folder: Path,
    seconds: float,
    chosen: Collection[str],
    robot: RobotMovement,
    carry_on: Callable[[float], bool],
) -> Source:
    """Into a new bag. `chosen` are remaps' topics, and `robot` learns how it moves meanwhile."""
    gyro: list[str] = []
    heard: set[str] = set()

    def take(topic: Topic, data: bytes, time: int) -> None:
        bag.write_serialized(topic.name, topic.type, data, time)
        heard.add(topic.name)
        with suppress(DataError):
            if topic.kind is Transforms:
                message = cdr.deserialize(data, topic.type)
                for edge in read_transforms(message, is_static(topic.name)).edges:
                    robot.add_edge(time, edge)
            elif topic.kind is Imu and gyro in ([], [topic.name]):
                gyro[:] = [topic.name]
                robot.add_rate(time, read_imu(cdr.deserialize(data, topic.type)).rate)

    with closing(SensorRecorder(take)) as node, closing(BagWriter(folder)) as bag:
        if not node.wait(
            lambda: any(one.kind in KINDS for one in _wanted(node, chosen)), _DISCOVERY
        ):
            raise DataError(
                "there is nothing to check: nothing publishes scans, clouds, images or IMU "
                "samples; start the drivers, and check ROS_DOMAIN_ID"
            )
        node.wait(lambda: False, _SETTLE)
        for name in chosen:
            if not node.wait(partial(_is_published, node, name), _DISCOVERY):
                there = ", ".join(node.published())
                raise ParameterError(f"-r names {name}, which nothing publishes; there are {there}")
        start = node.now
        note = _listen(node, nanoseconds(seconds), chosen, folder, carry_on)
        end, topics, played_out = node.now, node.topics, node.played_out
    if not heard:
        raise DataError(f"no message came on {', '.join(topics)}; check the drivers")
    source = open_source(folder)
    source.name = "the robot"
    # A topic that stayed silent, or fell silent, is a finding.
    source.topics = topics | source.topics
    source.start, source.end = start, source.end if played_out else end
    source.notes += filter(None, [note])
    return source


def _listen(
    node: SensorRecorder,
    length: int,
    chosen: Collection[str],
    folder: Path,
    carry_on: Callable[[float], bool],
) -> str:
    """Why it ended early, unless that was the user's wish."""
    start = node.now
    while (done := node.now - start) < length and carry_on(done / length):
        node.listen(_wanted(node, chosen))
        node.wait(lambda: False, _TICK)
        if shutil.disk_usage(folder).free < _RESERVE:
            return (
                f"the recording ended after {done / SECOND:.0f} s, because its disk is nearly "
                "full; give --out a folder with more room"
            )
        if node.played_out:
            node.wait(lambda: False, _TICK)
            return "the recording ended early, because the player has finished"
    return ""


def _is_published(node: SensorRecorder, name: str) -> bool:
    return any(name in (one, uncompressed(one)) for one in node.published())


def _wanted(node: SensorRecorder, chosen: Collection[str]) -> list[Topic]:
    """An image keeps the transport that it began with."""
    published = node.published()
    begun = {uncompressed(name): name for name in node.topics}
    names = distinct(published, chosen)
    return [published[name] for name in names if begun.get(uncompressed(name), name) == name]

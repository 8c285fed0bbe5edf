"""A first look at TF and a gyro alone: where the odometry is, and when the robot moves."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import NamedTuple

from tracking_nodes.core.errors import DataError, InternalError, contained
from tracking_nodes.core.geometry.transform_tree import Edge, TransformTree
from tracking_nodes.core.rig_check.movement import RobotMovement
from tracking_nodes.core.stamps import SECOND, nanoseconds
from tracking_nodes.core.stream.readings import Imu, Transforms
from tracking_nodes.replay.check.sensors import Rig
from tracking_nodes.sources.playback import Playback
from tracking_nodes.sources.source import Source

ENOUGH = 60
"""Seconds of motion."""
_REST = 10 * SECOND
"""Of a long rest before the first motion, so much is kept. A gyro's bias shows in it."""


class Survey(NamedTuple):
    start: int
    end: int
    """Of the part to check, on the recorder's clock."""
    tree: TransformTree
    odometry: tuple[str, str] | None
    """The parent and the child of its edge."""
    moved: float | None
    """Seconds, by odometry."""
    still: bool
    """Whether odometry or a gyro says that the robot never moves."""


def tf_topics(source: Source) -> list[str]:
    return [name for name, topic in source.topics.items() if topic.kind is Transforms]


def survey(
    source: Source,
    rig: Rig,
    mounts: Sequence[Edge],
    odom_frames: Collection[str],
    skip_frames: Collection[str],
    start: float,
    duration: float | None,
) -> Survey:
    """Without a `duration`, the part ends after `ENOUGH` of motion, or of time if nothing tells."""
    playback = Playback(source, [*tf_topics(source), *rig.of_kind(Imu)[:1]], start, skip_frames)
    first, frames, robot = playback.start, rig.frames, RobotMovement(odom_frames)
    for edge in mounts:
        robot.add_edge(first, edge)
    end = min(source.end, first + nanoseconds(duration)) if duration else source.end
    looked = first
    for entry in playback:
        if entry.time > end:
            break
        with suppress(DataError, InternalError), contained():
            reading = entry.decode(Transforms if entry.topic.kind is Transforms else Imu)
            if isinstance(reading, Imu):
                robot.add_rate(entry.time, reading.rate)
            for edge in reading.edges if isinstance(reading, Transforms) else ():
                robot.add_edge(entry.time, edge)
        if not duration and entry.time > looked + SECOND:
            looked = entry.time
            if (witness := robot.witness(frames)) and witness.seconds >= ENOUGH:
                end = entry.time
                break
    witness = robot.witness(frames)
    if not duration and not witness:
        end = min(end, first + ENOUGH * SECOND)
    elif not duration and witness and (witness.began or first) > first + ENOUGH * SECOND:
        first = (witness.began or first) - _REST
    still, odometry = bool(witness and not witness.seconds), robot.odometry(frames)
    if not odometry:
        return Survey(first, end, robot.tree, None, None, still)
    return Survey(first, end, robot.tree, odometry, robot.edges[odometry].seconds, still)

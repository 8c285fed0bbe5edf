"""The faults. Each takes a sound recording, and gives it as a wrong rig would have made it."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from tracking_nodes.benchmarks.faults.recording import TF, InputRecording, is_odometry
from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.rotations import turn, vector_of
from tracking_nodes.core.geometry.transform_tree import Edge, TransformTree
from tracking_nodes.core.stamps import nanoseconds
from tracking_nodes.core.stream.range_unit import RangeUnit
from tracking_nodes.core.stream.readings import CameraInfo, Image, Imu, Reading


def turned(recording: InputRecording, name: str, axis: int, degrees: float) -> InputRecording:
    """The sensor's mount in TF is turned about one of the robot's axes, a stereo pair as one."""
    tree, frame = TransformTree(), recording.readings(name)[0].frame
    for reading in recording.readings(TF):
        if reading.edges[0].static:
            tree.add(reading.edges[0])
    root = tree.ancestry(frame)[-1]
    at = Pose(tree.lookup(root, frame, 0).translation)
    error = at @ turn(np.eye(3)[axis] * math.radians(degrees)) @ at.inverse()
    device = {frame, *(one.frame for one in recording.readings("right")[:1] if name == "image")}

    def change(edge: Edge) -> Edge:
        if edge.child not in device or device & set(tree.ancestry(edge.parent)):
            return edge
        pose = tree.lookup(edge.parent, root, 0) @ error @ tree.lookup(root, edge.child, 0)
        return replace(edge, parent_from_child=pose)

    return recording.with_edges(change)


def scaled(recording: InputRecording, name: str, factor: float) -> InputRecording:
    """Its distances, its gyro's rates, or the baseline in its calibration."""

    def change(reading: Reading) -> Reading:
        if isinstance(reading, Imu):
            return replace(reading, rate=reading.rate * factor)
        if isinstance(reading, CameraInfo):
            return replace(reading, p=reading.p * (1, 1, 1, factor))
        return RangeUnit(name, factor).apply(reading)

    return recording.changed(name, change)


def delayed(recording: InputRecording, name: str, seconds: float) -> InputRecording:
    """With an image go the readings that have to match it."""
    shift = nanoseconds(seconds)
    for one in (*_PAIR, "depth", "detections") if name == "image" else (name,):
        recording = recording.changed(one, lambda it: replace(it, stamp=it.stamp + shift))
    return recording


def frozen(recording: InputRecording, name: str, start: int, end: int) -> InputRecording:
    last = next(one for one in recording.readings(name) if one.stamp >= start)
    return recording.changed(
        name, lambda one: replace(last, stamp=one.stamp) if start <= one.stamp <= end else one
    )


def resized(recording: InputRecording, factor: float) -> InputRecording:
    """The calibrations are those of images of so many times the size."""
    resize = np.diag([factor, factor, 1])
    for name in ("camera_info", "right_info"):
        recording = recording.changed(
            name, lambda it: replace(it, k=resize @ it.k, p=resize @ it.p)
        )
    return recording


def swapped_pair(recording: InputRecording) -> InputRecording:
    left, right = ({it.stamp: it.pixels for it in recording.readings(one)} for one in _PAIR)
    for name, other in zip(_PAIR, (right, left), strict=True):
        recording = recording.changed(name, partial(_with_pixels, other))
    return recording


def mirrored_scan(recording: InputRecording) -> InputRecording:
    """As from a driver that counts its angles clockwise."""
    return recording.changed(
        "scan",
        lambda scan: replace(
            scan, angle_min=-scan.angle_min, angle_increment=-scan.angle_increment
        ),
    )


def gyro_axes(recording: InputRecording, matrix: Array) -> InputRecording:
    return recording.changed("imu", lambda imu: replace(imu, rate=matrix @ imu.rate))


def wheels(
    recording: InputRecording,
    lengths: float = 1.0,
    turns: float = 1.0,
    during: tuple[float, float] = (0, math.inf),
) -> InputRecording:
    """Between two stamps, each step of odometry is so many times as long, and turns so much."""
    last: dict[str, tuple[Pose, Pose]] = {}

    def change(edge: Edge) -> Edge:
        if not is_odometry(edge):
            return edge
        true, sent = last.get(edge.child, (edge.parent_from_child, edge.parent_from_child))
        step = true.inverse() @ edge.parent_from_child
        if during[0] <= edge.stamp <= during[1]:
            x, y, z = (lengths * one for one in step.translation)
            step = Pose((x, y, z), turn(turns * vector_of(step)).rotation)
        last[edge.child] = edge.parent_from_child, sent @ step
        return replace(edge, parent_from_child=sent @ step).checked()

    return recording.with_edges(change)


_PAIR = "image", "right"


def _with_pixels(by_stamp: Mapping[int, Array], image: Image) -> Image:
    return replace(image, pixels=by_stamp.get(image.stamp, image.pixels))

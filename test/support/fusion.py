"""A yard of boxes, seen by the simulator's LiDARs and by a camera that paints each box flat."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from tracking_nodes.core.fusion.fusion import Fusion
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.geometry.lens import Lens
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.stamps import SECOND, nanoseconds
from tracking_nodes.core.stream.pipeline import Pipeline
from tracking_nodes.core.stream.readings import Boxes, CameraInfo, Detection, Image
from tracking_nodes.sources.simulator import lidar, raycast, scanner
from tracking_nodes.sources.simulator.shapes import BOX, CYLINDER, Shape, table

START = 1000 * SECOND
OPTICAL = Pose.from_rpy((0, 0, 0), (-math.pi / 2, 0, -math.pi / 2))
K = np.array([[420, 0, 319.5], [0, 420, 239.5], [0, 0, 1.0]])
INFO = CameraInfo(0, "camera_optical", 640, 480, K, "plumb_bob", np.zeros(5), np.eye(3), K)
FLOOR = Shape(BOX, (0, 0, -0.5), (400, 400, 1), 0)


def block(x, y, size=(0.6, 0.6, 1.2), yaw=0.0):
    return Shape(BOX, (x, y, size[2] / 2), size, 0, yaw=yaw)


def car(x, y, yaw=0.0):
    return block(x, y, (4.2, 1.7, 1.5), yaw)


def person(x, y):
    return Shape(CYLINDER, (x, y, 0.85), (0.45, 0.45, 1.7), 0)


def at(time):
    return START + nanoseconds(time)


def driving(speed=0.0, turn=0.0):
    return lambda time: Pose.from_rpy((speed * time, 0, 0), (0, 0, turn * time))


def nearest(fused, x, y):
    return min(fused.objects, key=lambda one: math.dist(one.centre[:2], (x, y)))


def within(fused, x, y, reach):
    return [one for one in fused.objects if math.dist(one.centre[:2], (x, y)) < reach]


@dataclass
class Yard:
    """`things` and `path` are functions of the time in seconds."""

    things: object
    path: object = field(default_factory=driving)
    lidar_mount: Pose = field(default_factory=lambda: Pose((0, 0, 1.0)))
    camera_mount: Pose = field(default_factory=lambda: Pose((0.1, 0, 0.9)) @ OPTICAL)
    planar: bool = False
    odometry: bool = True
    values: dict = field(default_factory=dict)

    def __post_init__(self):
        self.pipeline = Pipeline(Fusion, self.values)
        self.fusion = self.pipeline.capability
        self.name = "scan" if self.planar else "points"
        self.pipeline.connect(self.name, f"/{self.name}")
        self.pipeline.add("camera_info", INFO)
        self.frame = scanner.FRAME if self.planar else lidar.FRAME
        self.fusion.tree.add(Edge("base", self.frame, self.lidar_mount))
        if self.camera_mount:
            self.fusion.tree.add(Edge("base", INFO.frame, self.camera_mount))

    def sweep(self, time):
        def pose(stamp):
            return self.path((stamp - START) / SECOND) @ self.lidar_mount

        shapes, random = [FLOOR, *self.things(time)], np.random.default_rng(at(time))
        if self.planar:
            return scanner.scan(shapes, pose(at(time)), at(time), random)
        return lidar.sweep(shapes, pose, at(time), random)

    def camera(self, time):
        return self.path(time) @ self.camera_mount

    def hits(self, origin, rays, time=0.0):
        """Along each ray: the multiple of it at the first thing, and that one's index from 1."""
        shapes = [FLOOR, *self.things(time)]
        windows = np.tile([0, 1, 0, len(rays)], (len(shapes), 1))
        rays = np.ascontiguousarray(rays, float)[None]
        reach, index = raycast.cast(table(shapes), windows, np.array(origin, float), rays)
        return reach[0], index[0]

    def image(self, time):
        """Thing n, counted from 1, has the blue value 10 n. Green is 100 and red 200."""
        pose = self.camera(time)
        rays = Lens(INFO, False).rays(np.mgrid[:480, :640][::-1].reshape(2, -1).T)
        _, index = self.hits(pose.translation, rays @ pose.rotation_matrix.T, time)
        pixels = np.full((480, 640, 3), (0, 100, 200), np.uint8)
        pixels[..., 0] = 10 * index.clip(0).reshape(480, 640)
        return Image(at(time), INFO.frame, pixels)

    def boxes(self, time, labels, ids=""):
        """`labels` are by the thing's index."""
        found = []
        for index, label in labels.items():
            corners = self.camera(time).inverse().apply(self.things(time)[index].corners())
            pixels = Lens(INFO, False).project(corners) + 0.5
            box = Box(*pixels.min(axis=0), *np.ptp(pixels, axis=0))
            found.append(Detection(box.clipped(640, 480), 0.9, label, ids))
        return Boxes(at(time), INFO.frame, tuple(found))

    def send(self, time, sweep=None, **readings):
        for moment in np.arange(-0.1, 0.121, 0.02) + time if self.odometry else ():
            self.fusion.tree.add(Edge("odom", "base", self.path(moment), at(moment), static=False))
        for name, reading in readings.items():
            self.pipeline.add(name, reading)
        self.pipeline.add(self.name, replace(sweep or self.sweep(time), stamp=at(time)))

    def step(self, time, sweep=None, **readings):
        self.send(time, sweep, **readings)
        (step,) = self.pipeline.steps(final=True)
        return step.result

    def run(self, seconds, labels=None, start=0.0):
        """A result for each tenth of a second."""
        times = start + np.arange(round(10 * seconds)) / 10
        if labels is None:
            return [self.step(time) for time in times]
        return [self.step(time, detections=self.boxes(time, labels)) for time in times]

    def warnings(self):
        diagnostics = self.pipeline.input_diagnostics() + self.fusion.diagnostics()
        return " | ".join(diagnostic.text for diagnostic in diagnostics if diagnostic.level)

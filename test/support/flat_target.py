"""Single pictures of a flat target at a chosen pose, before a plain wall."""

import math

import numpy as np

from tracking_nodes.core.geometry.lens import Lens
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.inputs import SyncedInputs
from tracking_nodes.core.stream.readings import Boxes, Detection, Image
from tracking_nodes.core.target.locator import TargetLocator
from tracking_nodes.core.target.parameters import LocatorParameters
from tracking_nodes.sources.simulator.rig import Rig
from tracking_nodes.sources.simulator.target.exposure import Conditions, Exposure

CAMERA = "camera_optical_frame"
RIG = Rig(size=(320, 240), distortion=(-0.25, 0.08))


def facing(place, tilt=(0, 0), spin=0):
    """`camera_from_target`, with the angles in degrees."""
    upright = Pose.from_rpy(place, (math.pi, 0, 0))
    tilted = upright @ Pose.from_rpy((0, 0, 0), np.radians([*tilt, 0]))
    return tilted @ Pose.from_rpy((0, 0, 0), (0, 0, math.radians(spin)))


class Studio:
    def __init__(self, drawn, rig=RIG, by_picture=False, **given):
        self.locator = TargetLocator(LocatorParameters(**given))
        self.locator.tree.add(Edge("odom", CAMERA, Pose()))
        if by_picture:
            self.locator.use_picture(drawn)
        self.shape, self.info = self.locator.shape, rig.calibration(CAMERA, 0)
        self._exposure = Exposure(self.shape, drawn, rig.rays())
        self._count = 0

    def shoot(self, seen):
        """The image, and a box that is a few percent off."""
        self._count += 1
        stamp, random = self._count * SECOND // 15, np.random.default_rng(self._count)
        box = self.shape.box(seen.matrix, Lens(self.info, rectified=False))
        wall = np.full((self.info.height, self.info.width, 3), (170, 180, 160), np.uint8)
        light = Conditions(0.9, 0.2, 0.8, 2.0)
        pixels = self._exposure.take(wall, np.zeros(2), [seen.matrix], box, light, random)
        loose = box._replace(x=box.x - 0.04 * box.w, w=1.06 * box.w, h=0.97 * box.h)
        found = Detection(loose.clipped(self.info.width, self.info.height), label="it")
        return Image(stamp, CAMERA, pixels), Boxes(stamp, CAMERA, (found,))

    def locate(self, seen, camera=None):
        """`camera` is its pose in odom."""
        return self.process(*self.shoot(seen), camera)

    def process(self, image, boxes, camera=None):
        readings = {"image": image, "camera_info": self.info}
        return self.locator.process(
            SyncedInputs(boxes, readings, {("odom", CAMERA): camera or Pose()})
        )

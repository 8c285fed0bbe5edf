"""Visual odometry and loop closure behind their real pipelines, on short simulated drives."""

import math
from dataclasses import replace
from functools import lru_cache

import cv2
import numpy as np

from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.trajectory import Trajectory
from tracking_nodes.core.loop_closure.fixes import in_map
from tracking_nodes.core.loop_closure.loop_closure import LoopClosure
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.pipeline import Pipeline
from tracking_nodes.core.stream.readings import Image, Transforms
from tracking_nodes.core.verdicts import diagnostics_of
from tracking_nodes.core.visual_odometry.odometry import VisualOdometry
from tracking_nodes.sources.simulator.drive import Drive
from tracking_nodes.sources.simulator.rig import Rig
from tracking_nodes.sources.simulator.simulation import Simulation

START = 1000 * SECOND
BASE = "base_footprint"
SMALL = Rig(size=(320, 240), rate=10)
INPUTS = {
    "/image": "image",
    "/camera_info": "camera_info",
    "/depth": "depth",
    "/right/image": "right",
    "/right/camera_info": "right_info",
    "/fusion/depth": "lidar_depth",
    "/imu/data_raw": "imu",
}
EXTRAS = {
    "rgbd": ("/depth",),
    "stereo": ("/right/image", "/right/camera_info"),
    "mono": (),
    "wheels": ("/tf",),
    "imu": ("/imu/data_raw",),
}


def drive(path, seconds, rig=SMALL, **others):
    return Drive(path, seconds, rig, **{"movers": False, **others})


def planar(x, y, heading):
    return Pose.from_rpy((x, y, 0), (0, 0, heading))


def ahead(time):
    """Half a metre a second along the room's south side."""
    return planar(-1.5 + 0.5 * time, -2.5, 0)


def quarter_turn(time):
    return planar(-1.5, -2.5, math.pi / 4 * time)


@lru_cache(maxsize=12)
def _render(one, topic):
    readings = [entry.decode(entry.topic.kind) for entry in Simulation(one).read([topic])]
    return [
        replace(r, pixels=cv2.cvtColor(r.pixels, cv2.COLOR_BGR2GRAY)) if isinstance(r, Image) else r
        for r in readings
    ]


def film(one, *kinds):
    """(topic, reading) pairs in order, for each of `kinds`, the keys of EXTRAS."""
    topics = ["/tf_static", *(topic for kind in kinds for topic in EXTRAS[kind])]
    pairs = [(t, r) for t in (*topics, "/camera_info", "/image") for r in _render(one, t)]
    return sorted(pairs, key=lambda pair: pair[1].stamp)


def altered(pairs, topic, change, first=0.0, last=math.inf):
    """With `change` applied to a topic's readings from second `first` until before `last`."""
    return [
        (name, change(one) if name == topic and first <= seconds(one.stamp) < last else one)
        for name, one in pairs
    ]


def later(pairs, delay):
    """The same pictures again. It does not move wheel odometry."""
    return [(name, replace(one, stamp=one.stamp + round(delay * SECOND))) for name, one in pairs]


def covered(image):
    noise = np.random.default_rng(image.stamp).integers(4, 9, image.pixels.shape, np.uint8)
    return replace(image, pixels=noise)


def seconds(stamp):
    return (stamp - START) / SECOND


class Trip:
    """`closure` holds loop closure's parameters; with None, odometry runs alone."""

    def __init__(self, odometry=None, closure=None):
        self._front = Pipeline(VisualOdometry, odometry or {})
        self._back = None if closure is None else Pipeline(LoopClosure, closure)
        self.odometry = self._front.capability
        self.closure = self._back and self._back.capability
        self.estimates, self.located, self.refusals = [], [], []

    def play(self, pairs, real_time=False):
        for topic in {topic for topic, _ in pairs} & set(INPUTS):
            self._front.connect(INPUTS[topic], topic)
        for topic, reading in pairs:
            if isinstance(reading, Transforms):
                for edge in reading.edges:
                    for pipeline in filter(None, (self._front, self._back)):
                        pipeline.capability.tree.add(edge)
            else:
                self._front.add(INPUTS[topic], reading)
            for step in self._front.steps(real_time, refused=self.refusals.append):
                self._pass_on(step.result, real_time)
        return self

    def hint(self, guess):
        self._back.add("initial_pose", guess)

    @property
    def poses(self):
        return [estimate.odometry for estimate in self.estimates if estimate.odometry]

    def path(self):
        stamps, poses = zip(*((one.stamp, one.pose.matrix) for one in self.poses), strict=True)
        return Trajectory(np.array(stamps), np.array(poses))

    def path_in_map(self):
        self._back.finish()
        fixes = [fix for one in self.located for fix in one.fixes]
        return in_map(self.path(), fixes, self.closure.global_map)

    def said(self, capability=None):
        capability = capability or self.odometry
        found = diagnostics_of(capability.verdicts()) + capability.diagnostics()
        return "; ".join(one.text for one in found)

    def _pass_on(self, estimate, real_time):
        self.estimates.append(replace(estimate, grey=None))
        if self._back:
            for keyframe in estimate.keyframes:
                self._back.add("keyframe", keyframe)
            if estimate.odometry:
                self._back.add("odometry", estimate.odometry)
            self.located += [step.result for step in self._back.steps(real_time)]


def misses(trajectory, one, origin=0.0):
    """Each pose's distance from the truth, in the frame that the robot had at second `origin`."""
    start = one.path(origin).inverse()
    true = [(start @ one.path(seconds(stamp))).translation for stamp in trajectory.stamps.tolist()]
    return np.linalg.norm(trajectory.poses[:, :3, 3] - true, axis=1)

"""What an IMU and visual odometry gain from each other, on simulated drives."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tracking_nodes.benchmarks.attitude.trials import ImuTrial
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.stream.pipeline import Pipeline
from tracking_nodes.core.stream.readings import Imu, Odometry, Reading, Transforms
from tracking_nodes.core.visual_odometry.odometry import VisualOdometry
from tracking_nodes.sources.simulator import imu, robot, room
from tracking_nodes.sources.simulator.drive import Drive
from tracking_nodes.sources.simulator.rig import Rig
from tracking_nodes.sources.simulator.simulation import Simulation

Film = list[tuple[str, Reading]]
"""Readings by the name of their input."""

_RIG = Rig(size=(320, 240), rate=10)
_INPUTS = {
    "/tf_static": "tf",
    imu.TOPIC: "imu",
    "/camera_info": "camera_info",
    "/depth": "depth",
    "/image": "image",
}
_WRONG = Pose.from_rpy((0, 0, 0), (math.pi, 0, 0))


class Ride(NamedTuple):
    poses: list[Odometry]
    frames: int
    milliseconds: float
    gyro: str


def lap() -> Simulation:
    return Simulation(Drive(rig=_RIG, movers=False))


def jerky(seconds: float = 12.0) -> Simulation:
    """The robot also looks from side to side, at up to 5 rad/s."""

    def path(time: float) -> Pose:
        look = min(time / 2, 1) * (0.35 * math.sin(5 * time) + 0.25 * math.sin(13 * time))
        return room.path(time) @ Pose.from_rpy((0, 0, 0), (0, 0, look))

    return Simulation(Drive(path, seconds, _RIG, movers=False))


def film_of(simulation: Simulation) -> Film:
    return [(_INPUTS[topic], one) for topic, one in simulation.readings(_INPUTS)]


def trial_of(simulation: Simulation, film: Film) -> ImuTrial:
    """Samples count from the third second on."""
    samples = [one for _, one in film if isinstance(one, Imu)]
    scored = np.flatnonzero([one.stamp >= simulation.start + 2e9 for one in samples])
    truth = [simulation.true_pose(imu.FRAME, samples[index].stamp).rotation for index in scored]
    return ImuTrial(samples, scored, np.array(truth))


def thinned(film: Film, share: float) -> Film:
    """Without that share of the images after the first 20, as when a node cannot keep up."""
    stamps = [one.stamp for name, one in film if name == "image"][20:]
    lost = {at for at in stamps if np.random.default_rng(at).random() < share}
    return [(name, one) for name, one in film if name != "image" or one.stamp not in lost]


def ride(film: Film, mount: str) -> Ride:
    """`mount` is `right`, `upside down` or `missing`, or `no IMU`."""
    pipeline, poses = Pipeline(VisualOdometry, {"mode": "rgbd"}), []
    pipeline.capability.warm_up()
    for name, reading in film:
        if isinstance(reading, Transforms):
            for edge in reading.edges:
                if edge.child == imu.FRAME and mount == "upside down":
                    edge = replace(edge, parent_from_child=edge.parent_from_child @ _WRONG)
                if edge.child != imu.FRAME or mount != "missing":
                    pipeline.capability.tree.add(edge)
        elif name != "imu" or mount != "no IMU":
            pipeline.add(name, reading)
        poses += [step.result.odometry for step in pipeline.steps() if step.result.odometry]
    pipeline.close()
    summary, gyro = pipeline.summary(), pipeline.capability.figures()["gyro"]
    return Ride(poses, int(summary["frames"]), summary["cpu_ms_mean"], str(gyro))


def last_miss(simulation: Simulation, poses: Sequence[Odometry]) -> tuple[float, float]:
    """Of the last pose, in metres and radians."""
    first, last = (simulation.true_pose(robot.BASE, poses[index].stamp) for index in (0, -1))
    return (first.inverse() @ last).distance(poses[0].pose.inverse() @ poses[-1].pose)

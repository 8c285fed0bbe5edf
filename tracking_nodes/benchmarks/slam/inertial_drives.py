"""Simulated motions that show an IMU much, little or nothing of the scale."""

import math

from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.sources.simulator import ring, room
from tracking_nodes.sources.simulator.drive import Drive
from tracking_nodes.sources.simulator.route import shaken


def hand_held(time: float) -> Pose:
    """A slow walk round the room, with the camera tilted and swaying in all six axes."""

    def sway(size: float, rate: float) -> float:
        return size * (math.sin(rate * time + rate) + 0.15 * math.sin(2.7 * rate * time))

    shift = sway(0.08, 1.9), sway(0.15, 1.5), 0.7 + sway(0.1, 2.3)
    angles = 0.1 + sway(0.12, 1.3), 0.15 + sway(0.12, 1.7), sway(0.25, 1.1)
    return room.path(0.6 * time) @ Pose.from_rpy(shift, angles)


def stop_and_go(time: float) -> Pose:
    """A robot stands for 3 s. It then drives round the room at up to 1 m/s, halting every 6 s."""
    driven = max(time - 3, 0)
    return room.path(0.7 * (driven - 6 / math.tau * math.sin(math.tau * driven / 6)))


def straight(time: float) -> Pose:
    """Along the gallery at a constant 1 m/s, which hides the scale from an accelerometer."""
    return shaken(time - 12, -10, 0, time)


DRIVES = {
    drive.name: drive
    for drive in (
        Drive(hand_held, 20, name="sim:hand_held"),
        Drive(stop_and_go, 20, movers=False, name="sim:stop_and_go"),
        Drive(straight, 12, movers=False, scene=ring.Ring, name="sim:straight"),
    )
}

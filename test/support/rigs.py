"""Short simulated drives with wheels, for the checks of a rig."""

from functools import cache

from support.laser import room
from tracking_nodes.benchmarks.faults.recording import InputRecording
from tracking_nodes.core.verdicts import State
from tracking_nodes.sources.simulator.simulation import Simulation

START = 1000 * 10**9


@cache
def scanner_drive():
    """Three sides of a room, with a stop and a turn at each corner."""
    floor = room(((0, 0), (2, 0), (2, 1.2), (0, 1.2), (0, 0), (2, 0)))
    return InputRecording.of(floor, "laser_slam")


@cache
def gyro_drive():
    return InputRecording.of(Simulation(seconds=16), "attitude")


def wrong(verdicts):
    """By sensor and aspect."""
    return {(one.sensor, one.aspect.value): one for one in verdicts if one.state is State.WRONG}

"""Faults of the camera in simulated recordings, through the whole of each node."""

import math
from dataclasses import replace

import pytest

from tracking_nodes import registry
from tracking_nodes.benchmarks.faults.injection import turned
from tracking_nodes.benchmarks.faults.object_rigs import flight_rig
from tracking_nodes.benchmarks.faults.recording import TF, InputRecording, is_odometry
from tracking_nodes.benchmarks.feeding import feed
from tracking_nodes.core.fusion import topics
from tracking_nodes.core.stream.pipeline import Pipeline
from tracking_nodes.core.verdicts import Aspect, State
from tracking_nodes.sources.simulator.drive import Drive
from tracking_nodes.sources.simulator.rig import Rig
from tracking_nodes.sources.simulator.simulation import Simulation
from tracking_nodes.sources.simulator.target.flight import FlightTrial

SMALL = Rig(size=(320, 240), rate=10)


@pytest.fixture(scope="module")
def drive():
    return InputRecording.of(Simulation(Drive(rig=SMALL), seconds=4.5), "fusion")


def played(recording):
    pipeline = Pipeline(registry.capability(recording.node), recording.values)
    for name in {name for name, _ in recording.rows} - {TF}:
        pipeline.connect(name, name)
    steps = [step for row in recording.rows for step in feed(pipeline, *row)]
    return steps, [one for one in pipeline.verdicts() if one.state is State.WRONG]


@pytest.mark.parametrize("odometry", [True, False], ids=["by odometry", "by the LiDAR"])
def test_a_turned_camera_stops_depth_but_not_objects(drive, odometry):
    rows = [it for it in drive.rows if odometry or it[0] != TF or not is_odometry(it[1].edges[0])]
    steps, (fault,) = played(turned(replace(drive, rows=rows), "image", 2, 25))
    assert (fault.sensor, fault.aspect) == ("image", Aspect.MOUNT)
    assert math.degrees(fault.size) == pytest.approx(25, abs=2)
    assert steps[-1].output(topics.OBJECTS)[0].boxes
    assert steps[1].output(topics.DEPTH)
    assert not steps[-1].output(topics.DEPTH)


def test_a_turned_camera_stops_the_target_and_its_edge():
    sound = flight_rig(FlightTrial(seconds=4.5, rig=SMALL))
    steps, faults = played(sound)
    assert steps[-1].result.edge
    assert not faults
    steps, (fault,) = played(turned(sound, "image", 1, -25))
    assert math.degrees(fault.size) == pytest.approx(25, abs=3)
    assert steps[-1].result[:2] == (None, "the check of image mount has failed")
    assert not steps[-1].result.edge

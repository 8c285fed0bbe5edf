"""The sound recordings that faults are put into, with odometry to compare their sensors with."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from tracking_nodes.benchmarks.faults.recording import TF, InputRecording
from tracking_nodes.core.geometry.body import find_body
from tracking_nodes.core.geometry.transform_tree import TransformTree
from tracking_nodes.sources.open_source import open_source
from tracking_nodes.sources.simulator.drive import Drive
from tracking_nodes.sources.simulator.rig import Rig
from tracking_nodes.sources.simulator.simulation import Simulation
from tracking_nodes.sources.source import Source

_SECONDS = 16
"""Of a simulated drive with cameras, which is slow to render."""
_SCANS = (
    "bags/ros1_zaki_scan_odom",
    "bags/ros2_turtlebot4_rplidar",
    "laser/intel.clf.bz2",
    "laser/fr079.clf.bz2",
)
_CAMERAS = ("visual/tum_fr1_xyz", "visual/redkitchen", "visual/kitti_06")


def scanner_rigs(data: Path | None) -> Iterator[InputRecording]:
    real = [str(data / name) for name in _SCANS] if data else []
    for name in (*real, "sim:office", "sim:aisles"):
        with open_source(name) as source:
            yield InputRecording.of(source, "laser_slam").mounted("scan")


def camera_rigs(data: Path | None) -> Iterator[InputRecording]:
    """No real recording has both a camera and wheels, so its true path stands in for them."""
    for name in _CAMERAS if data else ():
        with open_source(str(data / name) if data else "") as source:
            yield with_true_odometry(source, "visual_odometry")
    drive = Drive(rig=Rig(rate=10))
    for mode in ("rgbd", "stereo", "mono"):
        recording = InputRecording.of(Simulation(drive), "visual_odometry", _SECONDS, mode=mode)
        yield replace(recording, name=f"{recording.name}, {mode}")


def gyro_rigs(data: Path | None) -> Iterator[InputRecording]:
    yield InputRecording.of(Simulation(), "attitude")


def with_true_odometry(source: Source, node: str) -> InputRecording:
    recording, tree = InputRecording.of(source, node), TransformTree()
    for reading in recording.readings(TF):
        tree.add(reading.edges[0])
    root = find_body(tree, recording.readings(recording.trigger)[0].frame, "odom").root
    truth = source.truth(root)
    assert truth
    return recording.with_odometry(truth, root)

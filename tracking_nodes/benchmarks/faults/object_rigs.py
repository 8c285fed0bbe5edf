"""Sound recordings for `fusion` and `target_locator`, each a few CPU seconds long."""

from collections.abc import Callable, Iterator
from pathlib import Path

from tracking_nodes.benchmarks.faults.recording import InputRecording, Row, edge_row
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.stream.readings import (
    Boxes,
    CameraInfo,
    Detection,
    Image,
    Reading,
    Transforms,
)
from tracking_nodes.sources.data_sets.data_set import LINK
from tracking_nodes.sources.open_source import open_source
from tracking_nodes.sources.simulator.drive import Drive
from tracking_nodes.sources.simulator.rig import Rig
from tracking_nodes.sources.simulator.simulation import Simulation
from tracking_nodes.sources.simulator.target.flight import FlightTrial, TargetFlight
from tracking_nodes.sources.source import Source

_SECONDS = 16
"""Of a drive with a 3D LiDAR, which is slow to render and to fuse."""
_DRIVES = "fusion/*/*_sync"
_SCANS = ("bags/ros2_turtlebot4_rplidar", "laser/intel.clf.bz2")
_SCAN_SECONDS = 200
_CAMERAS = ("visual/tum_fr1_xyz", "visual/redkitchen", "visual/kitti_06")
_TOPICS: dict[str, type[Reading]] = {
    "/tf_static": Transforms,
    "/tf": Transforms,
    "/camera_info": CameraInfo,
    "/image": Image,
}


def object_rigs(data: Path | None) -> Iterator[InputRecording]:
    yield from _fusion_rigs(data)
    yield from _locator_rigs(data)


def _fusion_rigs(data: Path | None) -> Iterator[InputRecording]:
    for folder in sorted(data.glob(_DRIVES)) if data else ():
        with open_source(str(folder)) as source:
            yield InputRecording.of(source, "fusion", _SECONDS)
    for name in (*([str(data / one) for one in _SCANS] if data else ()), "sim:office"):
        with open_source(name) as source:
            yield InputRecording.of(source, "fusion", _SCAN_SECONDS).mounted("scan")
    yield InputRecording.of(Simulation(Drive(rig=Rig(rate=10))), "fusion", _SECONDS)


def _locator_rigs(data: Path | None) -> Iterator[InputRecording]:
    """The real ones show no target, which the checks do not need. Truth stands in for wheels."""
    for path in [data / name for name in _CAMERAS] if data else ():
        with open_source(str(path)) as source:
            truth = source.truth(LINK)
            assert truth
            rows = list(_rows(source, lambda stamp: []))
        recording = InputRecording(path.name, True, "target_locator", rows, {"shape": "standing"})
        yield recording.with_odometry(truth, LINK)
    yield flight_rig(FlightTrial())


def flight_rig(trial: FlightTrial) -> InputRecording:
    """The target's true outline stands in for a detector."""
    source = TargetFlight(trial)
    truth = source.target
    assert truth
    boxes = dict(zip(truth.cameras.stamps.tolist(), truth.boxes(), strict=True))
    rows = list(_rows(source, lambda stamp: [boxes[stamp]]))
    return InputRecording(source.name, False, "target_locator", rows, truth.described())


def _rows(source: Source, boxes: Callable[[int], list[Box]]) -> Iterator[Row]:
    for entry in source.read([name for name in _TOPICS if name in source.topics]):
        reading = entry.decode(_TOPICS[entry.topic.name])
        if isinstance(reading, Transforms):
            yield from (edge_row(edge.checked()) for edge in reading.edges)
            continue
        yield entry.topic.name[1:], reading
        if isinstance(reading, Image):
            found = tuple(map(Detection, boxes(reading.stamp)))
            yield "detections", Boxes(reading.stamp, reading.frame, found)

"""Runs `detector` and `target_locator` live, and makes results of what they publish."""

from collections.abc import Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from tracking_nodes.cli.live_tracker import RECORDED_IMAGE
from tracking_nodes.core.detection.detector import Detected, Detector
from tracking_nodes.core.detection.parameters import DetectorParameters
from tracking_nodes.core.geometry.lens import lens_of
from tracking_nodes.core.geometry.transform_tree import TransformTree
from tracking_nodes.core.stream.inputs import SyncedInputs
from tracking_nodes.core.stream.pipeline import Step
from tracking_nodes.core.stream.readings import Boxes, CameraInfo, Image, PoseEstimate, Transforms
from tracking_nodes.core.target.locator import TargetEstimate, TargetLocator
from tracking_nodes.core.target.parameters import LocatorParameters
from tracking_nodes.messages.boxes import read_boxes
from tracking_nodes.messages.convert import message_type
from tracking_nodes.messages.poses import read_estimate
from tracking_nodes.replay.outcome import Outcome
from tracking_nodes.replay.results.base import Results
from tracking_nodes.replay.results.detector import DetectorResults
from tracking_nodes.replay.results.target_locator import LocatorResults
from tracking_nodes.replay.results_folder import BAG
from tracking_nodes.ros.live_nodes import LiveNodes, figures_of
from tracking_nodes.ros.local_graph import LocalGraph
from tracking_nodes.sources.source import Source
from tracking_nodes.storage.bag_writer import BagWriter
from tracking_nodes.storage.parameter_file import write_parameter_file


def run_live(
    recording: Source, values: Mapping[str, Mapping[str, Any]], folder: Path, scratch: Path
) -> Outcome:
    write_parameter_file(scratch / "target.yaml", values)
    with closing(LocalGraph(folder / "logs")) as graph:
        found = graph.listen("detections", message_type(Boxes), 1000)
        located = graph.listen("target/pose", message_type(PoseEstimate), 1000)
        nodes = LiveNodes(graph, values, scratch / "target.yaml")
        nodes.play(recording)
    boxes = {one.stamp: one for one in map(read_boxes, found)}
    poses = {one.stamp: one for one in map(read_estimate, located)}
    detector = Detector(DetectorParameters.pick(values["detector"]))
    DetectorResults.prepare(detector)
    locator = TargetLocator(LocatorParameters.pick(values["target_locator"]))
    with (
        closing(DetectorResults(folder, detector)) as detections,
        closing(LocatorResults(folder, locator)) as path,
        closing(BagWriter(folder / BAG)) as bag,
    ):
        for image, info, tree in _frames(recording):
            if image.stamp not in boxes:
                continue
            outputs = detections.add(
                Step(SyncedInputs(image), Detected(boxes[image.stamp], frozenset()))
            )
            result = TargetEstimate(None, "none was published")
            if pose := poses.get(image.stamp):
                seen = tree.lookup(image.frame, pose.frame, pose.stamp) @ pose.pose
                box = boxes[image.stamp].detections[0].box
                result = TargetEstimate(pose, "", box, seen.matrix, lens_of(info, rectified=False))
            outputs |= path.add(Step(SyncedInputs(image, {"image": image}), result))
            for topic, reading in outputs.items():
                bag.write(f"/{topic}", reading, image.stamp)
    results: dict[str, Results] = {"detector": detections, "target_locator": path}
    sent = {"detector": recording.topics[RECORDED_IMAGE].count, "target_locator": len(boxes)}
    summary = {node: figures_of(nodes.statuses[node], sent[node]) for node in results}
    sections = {node: one.section() for node, one in results.items()}
    # The messages do not say which heads ran; diagnostics count them.
    assisted = int(nodes.statuses["detector"].values["assisted"])
    work = {"All heads": len(boxes) - assisted, "Heads chosen by depth": assisted}
    sections["detector"].tables["Frames searched with"], sections["detector"].plots = work, []
    notes = [f"{one.node}: {one.message}" for one in nodes.statuses.values() if one.level]
    return Outcome(values, summary, sections, results, notes)


def _frames(recording: Source) -> Iterator[tuple[Image, CameraInfo, TransformTree]]:
    tree, info = TransformTree(), None
    for entry in recording.read(recording.topics):
        assert entry.topic.kind
        reading = entry.decode(entry.topic.kind)
        if isinstance(reading, Transforms):
            for edge in reading.edges:
                tree.add(edge)
        elif isinstance(reading, CameraInfo):
            info = reading
        elif isinstance(reading, Image) and info:
            yield reading, info, tree

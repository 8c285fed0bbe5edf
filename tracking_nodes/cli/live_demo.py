"""The live half of the demo: runs the nodes, and makes results of what they publish."""

import heapq
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from tracking_nodes.cli.live_attitude import RECORDED_IMU, AttitudeListener
from tracking_nodes.cli.live_fusion import RECORDED_POINTS, FusionListener
from tracking_nodes.cli.live_slam import LiveSlam, SlamListener, save_map
from tracking_nodes.cli.live_tracker import RECORDED_IMAGE, collect_targets
from tracking_nodes.core.loop_closure.loop_closure import LoopParameters
from tracking_nodes.core.loop_closure.map_display import KINDS, displays
from tracking_nodes.core.stream.readings import Boxes
from tracking_nodes.core.tracking.tracker import TrackerParameters
from tracking_nodes.messages.boxes import read_boxes
from tracking_nodes.messages.convert import message_type
from tracking_nodes.replay.outcome import Outcome
from tracking_nodes.replay.results.attitude import AttitudeResults
from tracking_nodes.replay.results.base import Results
from tracking_nodes.replay.results.fusion import FusionResults
from tracking_nodes.replay.results.tracker import TrackerResults
from tracking_nodes.replay.results_folder import BAG, PARAMETERS
from tracking_nodes.replay.tree_replay import tree_section
from tracking_nodes.ros.live_nodes import LiveNodes, figures_of
from tracking_nodes.ros.local_graph import LocalGraph
from tracking_nodes.sources.simulator import lidar
from tracking_nodes.sources.simulator.rig import Rig
from tracking_nodes.sources.simulator.robot import BASE
from tracking_nodes.sources.source import Source
from tracking_nodes.sources.truth import mounted
from tracking_nodes.storage.bag_writer import BagWriter
from tracking_nodes.storage.parameter_file import write_parameter_file


def run_live(recording: Source, values: Mapping[str, Mapping[str, Any]], folder: Path) -> Outcome:
    write_parameter_file(folder / PARAMETERS, values)
    with closing(LocalGraph(folder / "logs")) as graph:
        boxes = graph.listen("tracker/target", message_type(Boxes))
        heard, fusion, imu = SlamListener(graph), FusionListener(graph), AttitudeListener(graph)
        nodes = LiveNodes(graph, values, folder / PARAMETERS)
        nodes.play(recording)
        save_map(folder)

    mapping = LoopParameters.pick(values["loop_closure"])
    slam, statuses = LiveSlam(heard, folder), nodes.statuses
    with (
        closing(TrackerResults(folder)) as tracker,
        closing(FusionResults(folder)) as objects,
        closing(AttitudeResults(folder)) as attitude,
        closing(BagWriter(folder / BAG, latched=[f"/{topic}" for topic in KINDS])) as bag,
    ):
        following = TrackerParameters.pick(values["tracker"])
        targets = collect_targets(recording, list(map(read_boxes, boxes)), following, tracker)
        poses = slam.collect(recording)
        fused = fusion.collect(
            recording, heard.poses, mounted(Rig().mounts, BASE, lidar.FRAME), objects
        )
        streams = targets, poses, fused, imu.collect(recording, attitude)
        for topic, reading in heapq.merge(*streams, key=lambda item: item[1].stamp):
            bag.write(f"/{topic}", reading, reading.stamp)
        closure = slam.in_map(mapping)
        for topic, reading in displays(
            closure.global_map, mapping.map_frame, recording.end
        ).items():
            bag.write(f"/{topic}", reading, recording.end)

    results: dict[str, Results] = {
        "tracker": tracker,
        "visual_odometry": slam.odometry,
        "loop_closure": closure,
        "fusion": objects,
        "attitude": attitude,
    }
    images = recording.topics[RECORDED_IMAGE].count
    sent = dict.fromkeys(results, images) | {"loop_closure": len(heard.poses)}
    sent["fusion"] = recording.topics[RECORDED_POINTS].count
    sent["attitude"] = recording.topics[RECORDED_IMU].count
    summary = {node: figures_of(statuses[node], sent[node]) for node in results}
    sections = {node: one.section() for node, one in results.items()}
    unposed = summary["visual_odometry"]["frames"] - len(heard.poses)
    states = {"tracking": len(heard.poses), "without a pose": unposed}
    sections["visual_odometry"].tables["Frames by state"] = states
    tree = statuses["tf_tree"]
    summary["tf_tree"] = {"problems": [tree.message] if tree.level else []}
    parents = {k.split()[-1]: v for k, v in tree.values.items() if k.startswith("parent of ")}
    sections["tf_tree"] = tree_section(parents)
    notes = [f"{status.node}: {status.message}" for status in statuses.values() if status.level]
    return Outcome(values, summary, sections, results, notes)

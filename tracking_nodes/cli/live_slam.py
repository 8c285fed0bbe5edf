"""Makes results from what `visual_odometry` published and the map that `loop_closure` saved."""

import math
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import cv2

from tracking_nodes.cli.live_tracker import RECORDED_IMAGE
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.loop_closure.fixes import Fix
from tracking_nodes.core.loop_closure.loop_closure import LoopClosure, LoopParameters
from tracking_nodes.core.stream.readings import Image, Odometry, Payload, Reading
from tracking_nodes.core.visual_odometry.keyframe import decode
from tracking_nodes.core.visual_odometry.odometry import OdometryEstimate, OdometryState
from tracking_nodes.core.visual_odometry.overlay import draw_landmarks
from tracking_nodes.messages.convert import message_type
from tracking_nodes.messages.payloads import read_payload
from tracking_nodes.messages.poses import read_odometry
from tracking_nodes.replay.results.loop_closure import MAP_FILE, LoopResults
from tracking_nodes.replay.results.visual_odometry import (
    KEYFRAME,
    ODOMETRY,
    PICTURE,
    Moment,
    OdometryResults,
)
from tracking_nodes.ros.local_graph import LocalGraph
from tracking_nodes.ros.remote_node import RemoteNode
from tracking_nodes.sources.source import Source
from tracking_nodes.storage.visual_map import read_map


class SlamListener:
    """It does not ask for `vo/image`, whose large messages hold up the node's others."""

    def __init__(self, graph: LocalGraph) -> None:
        self.poses = graph.listen(ODOMETRY, message_type(Odometry), 1000)
        self.keyframes = graph.listen(KEYFRAME, message_type(Payload), 1000)


def save_map(folder: Path) -> None:
    with closing(RemoteNode("loop_closure")) as node:
        node.trigger("save_map", "map_file", str((folder / MAP_FILE).absolute()))


class LiveSlam:
    def __init__(self, heard: SlamListener, folder: Path) -> None:
        self._folder = folder
        self._poses = {one.stamp: one for one in map(read_odometry, heard.poses)}
        self._payloads = {one.stamp: one for one in map(read_payload, heard.keyframes)}
        self._keyframes = {stamp: decode(one.data) for stamp, one in self._payloads.items()}
        self.odometry = OdometryResults(folder)

    def collect(self, recording: Source) -> Iterator[tuple[str, Reading]]:
        """Fills `odometry`, and lays each keyframe's landmarks over its image."""
        results = self.odometry
        resumptions = {one.resumed for one in self._keyframes.values()}
        for entry in recording.read([RECORDED_IMAGE]):
            if not (pose := self._poses.get(entry.time)):
                continue
            if results.moments and pose.stamp in resumptions:
                results.keep(Moment(results.moments[-1].stamp, OdometryState.LOST, 0), None)
            message = self._keyframes.get(pose.stamp)
            seen = message.keyframe_pose.view.observations["pixel"] if message else None
            moment = Moment(
                pose.stamp, OdometryState.TRACKING, math.nan if seen is None else len(seen)
            )
            results.keep(moment, pose)
            if seen is not None:
                image = entry.decode(Image)
                assert isinstance(image, Image)
                grey = cv2.cvtColor(image.pixels, cv2.COLOR_BGR2GRAY)
                estimate = OdometryEstimate(pose.stamp, OdometryState.TRACKING, "", grey, seen)
                results.keep_picture(moment, picture := draw_landmarks(estimate, image.frame))
                yield from ((KEYFRAME, self._payloads[pose.stamp]), (PICTURE, picture))
            yield ODOMETRY, pose
        results.finish()

    def in_map(self, parameters: LoopParameters) -> LoopResults:
        """After `collect`. Each keyframe ties the poses round its keyframe to the saved map."""
        closure = LoopClosure(parameters)
        closure.load(read_map(self._folder / MAP_FILE))
        results = LoopResults(self._folder, closure)
        results.poses = self.odometry.poses
        for number, keyframe in enumerate(results.global_map.keyframes):
            if message := self._keyframes.get(keyframe.stamp):
                at = keyframe.stamp, message.resumed, message.odom_from_base
                results.fixes.append(
                    Fix(*at, number, matrices.inverse(keyframe.base_from_view), 1.0)
                )
        results.write_tables()
        return results

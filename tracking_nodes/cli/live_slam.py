"""Makes results from what `visual_odometry` published and the map that `loop_closure` saved."""

import bisect
import math
from collections.abc import Mapping
from contextlib import closing
from itertools import pairwise
from pathlib import Path

from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Image, Odometry, Reading
from tracking_nodes.core.visual_slam.fixes import Fix
from tracking_nodes.core.visual_slam.loop_closure import LoopClosure, LoopParameters
from tracking_nodes.core.visual_slam.map_display import displays
from tracking_nodes.core.visual_slam.odometry import State
from tracking_nodes.messages.convert import message_type
from tracking_nodes.messages.diagnostics import Status
from tracking_nodes.messages.fields import read_header
from tracking_nodes.messages.images import read_image
from tracking_nodes.messages.poses import read_odometry
from tracking_nodes.replay.loop_results import MAP_FILE, LoopResults
from tracking_nodes.replay.odometry_results import ODOMETRY, PICTURE, Moment, OdometryResults
from tracking_nodes.ros.local_graph import LocalGraph
from tracking_nodes.ros.remote_node import RemoteNode
from tracking_nodes.storage.visual_map import read_map


class LiveSlam:
    def __init__(self, graph: LocalGraph, folder: Path) -> None:
        self._folder = folder
        self._heard_poses = graph.listen(ODOMETRY, message_type(Odometry), 1000)
        self._heard_pictures = graph.listen(PICTURE, message_type(Image), 10)
        self._poses: dict[int, Odometry] = {}
        self._pictures: dict[int, Image] = {}
        self._handled: set[int] = set()
        self._landmarks: dict[int, float] = {}
        self._status: Status | None = None

    def hear(self, status: Status | None) -> None:
        """Keeps a picture a second. The count of landmarks is known only from diagnostics."""
        while self._heard_poses:
            odometry = read_odometry(self._heard_poses.pop(0))
            self._poses[odometry.stamp] = odometry
        while self._heard_pictures:
            message = self._heard_pictures.pop(0)
            self._handled.add(stamp := read_header(message)[0])
            if not self._pictures or stamp - max(self._pictures) >= SECOND:
                self._pictures[stamp] = read_image(message)
        if status and status is not self._status and self._handled:
            self._landmarks[max(self._handled)] = float(status.values["landmarks"])
        self._status = status

    def save_map(self) -> None:
        with closing(RemoteNode("loop_closure")) as node:
            node.trigger("save_map", "map_file", str((self._folder / MAP_FILE).absolute()))

    def odometry_results(self) -> OdometryResults:
        """A frame that gave a picture and no pose was not tracked."""
        results, first = OdometryResults(self._folder), min(self._poses, default=math.inf)
        for stamp in sorted({*self._handled, *self._poses}):
            without = State.LOST if stamp > first else State.STARTING
            state = State.TRACKING if stamp in self._poses else without
            moment = Moment(stamp, state, self._landmarks.get(stamp, math.nan))
            results.keep(moment, self._poses.get(stamp))
            if stamp in self._pictures:
                results.keep_picture(moment, self._pictures[stamp])
        results.finish()
        return results

    def loop_results(self, odometry: OdometryResults, parameters: LoopParameters) -> LoopResults:
        """Each place ties the pose with its stamp to the saved map."""
        closure = LoopClosure(parameters)
        closure.load(read_map(self._folder / MAP_FILE))
        results = LoopResults(self._folder, closure)
        results.poses = odometry.poses
        resumptions = [0] + [
            after.stamp
            for before, after in pairwise(odometry.moments)
            if before.state is not after.state is State.TRACKING
        ]
        for number, place in enumerate(results.atlas.places):
            if then := self._poses.get(place.stamp):
                resumed = resumptions[bisect.bisect_right(resumptions, place.stamp) - 1]
                mount = matrices.inverse(place.base_from_view)
                results.fixes.append(Fix(then.stamp, resumed, then.pose.matrix, number, mount, 1.0))
        results.write_tables()
        return results

    def readings(self, closure: LoopResults, frame: str) -> list[tuple[str, Reading]]:
        """For the bag, in order of stamp."""
        heard: Mapping[str, Mapping[int, Reading]] = {
            ODOMETRY: self._poses,
            PICTURE: self._pictures,
        }
        found = [(topic, one) for topic, readings in heard.items() for one in readings.values()]
        found += displays(closure.atlas, frame, max(self._poses, default=0)).items()
        return sorted(found, key=lambda item: item[1].stamp)

"""Plays a source to one node for each sensor, and keeps the record of each stream."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict
from typing import Any

from tracking_nodes.core.errors import DataError, InternalError, contained
from tracking_nodes.core.estimation.odometer import GyroOdometer, PoseOdometer
from tracking_nodes.core.geometry.transform_tree import Edge, TransformTree
from tracking_nodes.core.rig_check.stream_check import StreamCheck
from tracking_nodes.core.stamps import SECOND, nanoseconds
from tracking_nodes.core.stream.readings import (
    CameraInfo,
    Cloud,
    Image,
    Imu,
    Odometry,
    Reading,
    Scan,
    Transforms,
)
from tracking_nodes.core.verdicts import ODOMETRY, State
from tracking_nodes.replay.check.judge import Judge
from tracking_nodes.replay.check.sensors import NODES, Rig, sensor_inputs
from tracking_nodes.replay.check.survey import ENOUGH, survey, tf_topics
from tracking_nodes.replay.tree_replay import TreeReplay
from tracking_nodes.replay.wiring import parse_remaps
from tracking_nodes.sources.playback import Playback
from tracking_nodes.sources.source import Entry, Source

TREE = "tf_tree"


def odom_frames(values: Mapping[str, Mapping[str, Any]]) -> set[str]:
    return {one["odom_frame"] for one in values.values() if one.get("odom_frame")}


class RigCheck:
    """Checks all that it can on construction, before anything is written."""

    def __init__(
        self,
        source: Source,
        values: Mapping[str, Mapping[str, Any]],
        remaps: Sequence[str] = (),
        start: float = 0.0,
        duration: float | None = None,
        skip_frames: Sequence[str] = (),
    ) -> None:
        source.require_messages()
        self.source, self.values = source, values
        self.rig = Rig(source, parse_remaps(remaps, sensor_inputs()))
        if not self.rig.sensors:
            raise DataError(
                f"there is nothing to check: {source.name} has no scans, clouds, images or IMU "
                "samples; `tracking-nodes info` lists what it has"
            )
        self._tree_check = TreeReplay(values[TREE], source.start)
        mounts = self._tree_check.mounts
        skipped = [*skip_frames, *source.true_edges, *(edge.child for edge in mounts)]
        frames = odom_frames(values)
        self.survey = survey(source, self.rig, mounts, frames, skipped, start, duration)
        self.rig.pair(self.survey.tree)
        self.judges = list(self._choose_nodes())
        self.start = self.end = self.survey.start
        self.interrupted = False
        self.tree = TransformTree()
        self.streams = {name: StreamCheck(name) for name in self.rig.sensors}
        if self.survey.odometry:
            self.streams[ODOMETRY] = StreamCheck(ODOMETRY)
        self.odometry = PoseOdometer()
        self.gyros = {name: GyroOdometer() for name in self.rig.of_kind(Imu)}
        self._kinds = {name: sensor.kind for name, sensor in self.rig.sensors.items()}
        self._offsets: dict[str, int] = {}
        for judge in self.judges:
            for one, name in judge.inputs.items():
                self._kinds.setdefault(name, one.kind)
                offset = nanoseconds(judge.pipeline.values[f"{one.name}.offset"])
                self._offsets[name] = self._offsets.get(name) or offset
        self.infos: dict[str, Reading] = {}
        """The last calibration on each topic."""
        self._open_ended = not duration and self.survey.still
        offset_seconds = (self.start - source.start) / SECOND
        topics = [*tf_topics(source), *self._kinds]
        self._playback = Playback(source, topics, offset_seconds, skipped)

    def run(self, carry_on: Callable[[float], bool]) -> None:
        """`carry_on` gets the share that is done, and ends the check early by saying no."""
        with ExitStack() as stack:
            for judge in self.judges:
                stack.enter_context(closing(judge.pipeline))
            self._take_edges(self._tree_check.mounts, self.start)
            self._play(carry_on)
            for judge in self.judges:
                judge.finish(self.end)

    def notes(self) -> list[str]:
        source = self.source
        notes = ["interrupted: the table covers only the start"] if self.interrupted else []
        if source.true_edges:
            notes.append("the poses on /tf are the data set's truth, so they are not used")
        named = [name for name, topic in source.topics.items() if topic.kind is Odometry]
        if named and not self.survey.odometry:
            notes.append(f"the nodes take odometry from TF, which has none, and not {named[0]}")
        notes += [*source.notes, *(note for judge in self.judges for note in judge.notes())]
        return list(dict.fromkeys(notes + [f"TF: {one}" for one in self._tree_check.problems()]))

    def _choose_nodes(self) -> Iterator[Judge]:
        """A camera with depth and a right image is run with each, so that both are judged."""
        rig, values = self.rig, self.values
        imus, vision = rig.of_kind(Imu) or [""], values[NODES[Image]]
        cameras = [one for one in rig.cameras if one.camera_info or vision["camera_info.file"]]
        for name in rig.of_kind(Scan):
            yield Judge(NODES[Scan], values[NODES[Scan]], {"scan": name})
        for index, camera in enumerate(cameras):
            topics = asdict(camera) | {"imu": imus[index % len(imus)]}
            if camera.depth and camera.right and vision["mode"] == "auto":
                yield Judge(NODES[Image], vision, topics | {"right": "", "right_info": ""})
                topics["depth"] = ""
            yield Judge(NODES[Image], vision, topics)
        seen = next(({"image": it.image, "camera_info": it.camera_info} for it in cameras), {})
        if not (seen.get("camera_info") or values[NODES[Cloud]]["camera_info.file"]):
            seen = {}
        for name in rig.of_kind(Cloud):
            yield Judge(NODES[Cloud], values[NODES[Cloud]], {"points": name, **seen})
        for name in rig.of_kind(Imu):
            yield Judge(NODES[Imu], values[NODES[Imu]], {"imu": name})

    def _play(self, carry_on: Callable[[float], bool]) -> None:
        last, looked = self.survey.end, self.start
        for entry in self._playback:
            if entry.time > last:
                break
            if not carry_on((entry.time - self.start) / max(last - self.start, 1)):
                self.interrupted = True
                return
            self.end = entry.time
            self._take(entry)
            for judge in self.judges:
                judge.step(entry.time)
            # Odometry that never moves may be frozen, and only the sensors can tell.
            if self._open_ended and entry.time > looked + ENOUGH * SECOND:
                looked = entry.time
                if any(it.state is State.WRONG for one in self.judges for it in one.verdicts()):
                    return
        self.end = last

    def _take(self, entry: Entry) -> None:
        name = entry.topic.name
        self._tree_check.advance(entry.time)
        try:
            with contained():
                reading = entry.decode(self._kinds.get(name, Transforms))
        except (DataError, InternalError) as error:
            self.source.note(f"skipped a message on {name}: {error}")
            if name in self.streams:
                self.streams[name].refuse(str(error))
            return
        if isinstance(reading, Transforms):
            self._take_edges(reading.edges, entry.time)
            return
        stamp = reading.stamp and reading.stamp + self._offsets.get(name, 0)
        if isinstance(reading, CameraInfo):
            self.infos[name] = reading
        else:
            self.streams[name].add(stamp, entry.time)
            self.streams[name].look_at(reading)
        if isinstance(reading, Imu):
            self.gyros[name].add(stamp, reading.rate)
        for judge in self.judges:
            judge.add(name, reading)

    def _take_edges(self, edges: Sequence[Edge], time: int) -> None:
        for unchecked in edges:
            is_odometry = (unchecked.parent, unchecked.child) == self.survey.odometry
            try:
                edge = unchecked.checked()
            except DataError as error:
                self.source.note(f"{error}, so it is skipped")
                if is_odometry:
                    self.streams[ODOMETRY].refuse(str(error))
                continue
            if is_odometry:
                self.streams[ODOMETRY].add(edge.stamp, time)
                self.odometry.add(edge.stamp, edge.parent_from_child)
            self._tree_check.add(edge)
            for tree in (self.tree, *(one.pipeline.capability.tree for one in self.judges)):
                tree.add(edge)

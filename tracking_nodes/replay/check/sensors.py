"""Finds a source's sensors, and which of its topics make up one camera."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

from tracking_nodes import registry
from tracking_nodes.core.errors import (
    DataError,
    InternalError,
    ParameterError,
    TransformError,
    contained,
)
from tracking_nodes.core.geometry.body import is_world
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import TransformTree
from tracking_nodes.core.stream.inputs import Input
from tracking_nodes.core.stream.readings import CameraInfo, Cloud, Depth, Image, Imu, Scan
from tracking_nodes.core.visual_odometry import topics as camera
from tracking_nodes.messages.convert import READERS, topic_variants
from tracking_nodes.messages.topic_names import info_beside, is_aligned, right_of, uncompressed
from tracking_nodes.sources.source import Kind, Source

NODES: dict[Kind, str] = {
    Scan: "laser_slam",
    Cloud: "fusion",
    Image: "visual_odometry",
    Imu: "attitude",
}
"""The node that judges each kind of sensor."""
KINDS = (Scan, Cloud, Image, Depth, Imu)

_TRIES = 5
"""Messages that are tried for a topic's frame."""
_SAME_PLACE = 0.01
"""Metres and radians within which depth is meant to be registered to an image."""


class Sensor(NamedTuple):
    topic: str
    kind: Kind
    frame: str | None
    """None if no message can be read."""


@dataclass(frozen=True)
class Camera:
    """Topics. One that the source lacks is empty."""

    image: str
    camera_info: str
    depth: str
    right: str
    right_info: str


def trigger_of(kind: Kind) -> Input[Any]:
    return next(one for one in registry.capability(NODES[kind]).INPUTS if one.kind is kind)


def sensor_inputs() -> list[Input[Any]]:
    """Those that a remap can name."""
    parts = camera.CAMERA_INFO, camera.DEPTH, camera.RIGHT, camera.RIGHT_INFO
    return [*map(trigger_of, NODES), *parts]


def distinct(topics: Iterable[str], chosen: Collection[str]) -> list[str]:
    """Without this package's outputs, and with the first of each image's transports."""
    found: dict[str, str] = {}
    for name in sorted(topics, key=lambda name: name not in chosen):
        if name in chosen or not uncompressed(name).endswith(_outputs()):
            found.setdefault(uncompressed(name), name)
    return list(found.values())


class Rig:
    """A remap chooses one sensor of its kind, and the others of that kind are left out."""

    def __init__(self, source: Source, remaps: Mapping[str, str]) -> None:
        self._source = source
        self._chosen = {
            one: self._remapped(one, remaps[one.topic])
            for one in sensor_inputs()
            if one.topic in remaps
        }
        self.sensors: dict[str, Sensor] = {}
        self.cameras: list[Camera] = []
        self._infos = {
            name: self._frame(name, CameraInfo)
            for name, topic in source.topics.items()
            if topic.kind is CameraInfo
        }
        kinds = {name: topic.kind for name, topic in source.topics.items() if topic.kind in KINDS}
        kinds |= {name: one.kind for one, name in self._chosen.items() if one.kind in KINDS}
        names = sorted(kinds, key=lambda name: (not source.topics[name].count, name))
        names = distinct(names, self._chosen.values())
        for kind in KINDS:
            only = None if kind in (Image, Depth) else self._chosen.get(trigger_of(kind))
            for name in (one for one in names if kinds[one] is kind and only in (None, one)):
                if (frame := self._frame(name, kind)) and is_world(frame) and not only:
                    source.note(f"{name} is left out: it is in {frame}, so it is no sensor's own")
                else:
                    self.sensors[name] = Sensor(name, kind, frame)

    @property
    def frames(self) -> list[str]:
        return [one.frame for one in self.sensors.values() if one.frame]

    def of_kind(self, kind: Kind) -> list[str]:
        return [name for name, sensor in self.sensors.items() if sensor.kind is kind]

    def pair(self, tree: TransformTree) -> None:
        """Fills `cameras`, and leaves out the images that are a second view from one of them."""
        images, chosen = self.of_kind(Image), self._chosen.get(camera.IMAGE)
        rights = {name: self._right(name, images) for name in images}
        lefts = [name for name in images if name not in {*rights.values(), self._given_right}]
        # A silent topic may as well be depth. It is no camera, but keeps its rows.
        silent = {name for name in lefts if self.sensors[name].frame is None and not chosen}
        lefts = [name for name in lefts if name not in silent]
        lefts.sort(key=lambda name: info_beside(name) not in self._infos)
        given = {one.name: name for one, name in self._chosen.items()}
        for image in [chosen] if chosen else lefts:
            right = given.pop("right", rights[image])
            info = given.pop("camera_info", self._info(image))
            if first := next((it for it in self.cameras if info and it.camera_info == info), None):
                self._source.note(f"{image} is left out: its camera is that of {first.image}")
                continue
            right_info = given.pop("right_info", right and self._info(right, taken=info))
            depth = given.pop("depth", self._depth(image, tree))
            self.cameras.append(Camera(image, info, depth, right, right_info))
        used = {name for one in self.cameras for name in (one.image, one.right, one.depth)}
        narrowed = chosen or camera.DEPTH in self._chosen
        for name in {*images, *(self.of_kind(Depth) if narrowed else ())} - used - silent:
            if name != self._chosen.get(camera.DEPTH):
                del self.sensors[name]

    @property
    def _given_right(self) -> str:
        return self._chosen.get(camera.RIGHT, "")

    def _right(self, left: str, images: list[str]) -> str:
        folder, _, last = uncompressed(left).rpartition("/")
        names = right_of(left), f"{folder}/right/{last}"
        return next((name for name in images if uncompressed(name) in names), "")

    def _info(self, image: str, taken: str = "") -> str:
        """The one beside it, or else the nearest by name that is not known to be another's."""
        if (beside := info_beside(image)) in self._infos and beside != taken:
            return beside
        frame, alone = self.sensors[image].frame, len(self.of_kind(Image)) == 1
        fitting = [
            name
            for name, its in self._infos.items()
            if name != taken and ((frame and its == frame) or (alone and not taken))
        ]
        return max(fitting, key=lambda name: SequenceMatcher(a=name, b=image).ratio(), default="")

    def _depth(self, image: str, tree: TransformTree) -> str:
        frame, taken = self.sensors[image].frame, [one.depth for one in self.cameras]
        alone = len(self.of_kind(Image)) == 1

        def registered(name: str) -> bool:
            its = self.sensors[name].frame
            with suppress(TransformError):
                if frame and its:
                    return max(tree.lookup(frame, its, 0).distance(Pose())) < _SAME_PLACE
            return alone

        fitting = [name for name in self.of_kind(Depth) if name not in taken and registered(name)]
        return max(fitting, key=is_aligned, default="")

    def _remapped(self, one: Input[Any], named: str) -> str:
        topics = self._source.topics
        readable = [name for name, topic in topics.items() if topic.type in READERS[one.kind]]
        fitting = [name for name in topic_variants(named, one.kind) if name in readable]
        if not fitting:
            what = f"carries {topics[named].type}" if named in topics else "is not in the source"
            raise ParameterError(
                f"-r {one.topic}:={named}: that topic {what}; "
                f"{one.topic} can read {', '.join(readable) or 'none of its topics'}"
            )
        return min(fitting, key=lambda name: not topics[name].count)

    def _frame(self, topic: str, kind: Kind) -> str | None:
        for entry in islice(self._source.read([topic]), _TRIES):
            with suppress(DataError, InternalError), contained():
                return entry.decode(kind).frame
        return None


@cache
def _outputs() -> tuple[str, ...]:
    outputs = (one for name in registry.CAPABILITIES for one in registry.capability(name).OUTPUTS)
    return tuple(f"/{one.topic}" for one in outputs if one.kind in KINDS)

"""A person who gestures before a camera, as a source. The camera may sway, as on a robot."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.pinhole import Pinhole
from tracking_nodes.core.stamps import SECOND, nanoseconds
from tracking_nodes.core.stream.readings import Image, Reading
from tracking_nodes.sources.simulator.figures import body, capsules
from tracking_nodes.sources.simulator.figures.choreography import Choreography, PoseMove, action
from tracking_nodes.sources.simulator.figures.looks import Appearance
from tracking_nodes.sources.simulator.scheduled import ScheduledSource
from tracking_nodes.sources.source import Kind

NAME = "sim:gestures"
FRAME = "camera_optical"
SHOW = ("swipe_left", "swipe_right", "swipe_up", "swipe_down", "circle_cw", "wave", "open_palm")

_EXPOSURE = 0.02
_NOISE = 2.0
"""Grey levels."""
_PLAIN = np.full((1, 128, 128, 3), 128, np.uint8)


@dataclass(frozen=True)
class Performer:
    moves: Sequence[PoseMove] = tuple(move for name in SHOW for move in action(name))
    look: Appearance = Appearance()  # noqa: RUF009
    place: tuple[float, float, float] = (0.1, 0.0, 1.6)
    """Of the shoulders, in the optical frame of the camera at rest."""
    velocity: float = 0.0
    """Metres a second towards the picture's right."""


class Performance(ScheduledSource):
    def __init__(
        self,
        performers: Sequence[Performer] = (Performer(),),
        rate: float = 20,
        width: int = 640,
        sway: float = 0.0,
    ) -> None:
        """`sway` is the amplitude of the camera's panning, in radians."""
        super().__init__(NAME)
        self._performers = [(one, Choreography(one.moves)) for one in performers]
        self._sway, height, focal = sway, width * 3 // 4, 0.85 * width
        self.camera = Pinhole(focal, focal, (width - 1) / 2, (height - 1) / 2, width, height)
        self.start = 1000 * SECOND
        self.end = self.start + nanoseconds(max(one.seconds for _, one in self._performers))
        self._add_topic("/image", Image, range(self.start, self.end, nanoseconds(1 / rate)))
        self._room = _room(2 * width)
        noise = np.random.default_rng(0).normal(0, _NOISE, (2 * height, width, 3))
        self._noise = noise.astype(np.float32)

    def warm_up(self) -> None:
        self._measure("/image", self.start, Image)

    def _measure(self, topic: str, stamp: int, kind: Kind) -> Reading:
        times, camera = (stamp - self.start) / SECOND + np.array([0, _EXPOSURE]), self.camera
        angles = self._sway * np.column_stack([0.3 * np.sin(2.3 * times), np.sin(1.7 * times)])
        turns = Rotation.from_euler("xy", angles).as_matrix()
        wide = camera._replace(cx=len(self._room) / 2, cy=len(self._room) / 2)
        warp = camera.k @ turns[0].T @ np.linalg.inv(wide.k)
        room = cv2.warpPerspective(self._room, warp, camera[4:], borderMode=cv2.BORDER_REFLECT)
        canvas = cv2.cvtColor(room, cv2.COLOR_BGR2BGRA).astype(np.float32)
        for layer in self._layers(times, turns):
            start, end = capsules.project(layer, camera)
            capsules.paint(canvas, start, end, layer.materials, _PLAIN, capsules.Lamp(), camera.fx)
        row = np.random.default_rng(stamp).integers(camera.height)
        pixels = cv2.cvtColor(canvas, cv2.COLOR_BGRA2BGR) + self._noise[row : row + camera.height]
        return Image(stamp, FRAME, cv2.convertScaleAbs(pixels))

    def _layers(self, times: Array, turns: Array) -> Iterator[capsules.Layer]:
        for one, script in self._performers:
            origin = np.add(one.place, np.outer(times, (one.velocity, 0, 0)))
            placement = body.BodyPlacement(body.FACING @ turns, (origin[:, None] @ turns)[:, 0])
            stride = 0.3 * bool(one.velocity) * np.sin(6 * times)
            yield body.trunk(one.look, placement, np.tile(np.eye(3), (2, 1, 1)), stride)
            hanging = script.at(0 * times)
            left = hanging._replace(side=-1, wrist=hanging.wrist * (-1, 1, 1), palm=-hanging.palm)
            yield from (body.arm(one.look, pose, placement)[0] for pose in (left, script.at(times)))


def _room(side: int) -> Array:
    """A wall with shelves and pictures."""
    random, wall = np.random.default_rng(1), np.full((side, side, 3), (190, 200, 205), np.uint8)
    for _ in range(110):
        corner, size = random.uniform(0, side, 2), side * random.uniform(0.01, 0.1, 2)
        colour = random.uniform(60, 230) + random.normal(0, 18, 3)
        cv2.rectangle(
            wall, np.append(corner, size).astype(int).tolist(), colour.tolist(), cv2.FILLED
        )
    return cv2.GaussianBlur(wall, (3, 3), 0)

"""The `gesture` capability: every scan and every picture is a step, and none waits for another."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import count

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array, to_8bit
from tracking_nodes.core.diagnostics import Diagnostic, Level, unused_input
from tracking_nodes.core.errors import DataError, TransformError
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.geometry.lens import is_rectified
from tracking_nodes.core.gesture import labels, topics
from tracking_nodes.core.gesture.bindings import Binding, Bindings
from tracking_nodes.core.gesture.free_hands import FreeHands
from tracking_nodes.core.gesture.hand import NO_BOX, Gestured, Hand
from tracking_nodes.core.gesture.hand_detector import HandDetector
from tracking_nodes.core.gesture.hand_landmarks import LandmarkDetector
from tracking_nodes.core.gesture.overlay import Trails
from tracking_nodes.core.gesture.pace import Pace
from tracking_nodes.core.gesture.parameters import GestureParameters
from tracking_nodes.core.gesture.range_sensors import RangeSensors
from tracking_nodes.core.gesture.strokes import fit_arc
from tracking_nodes.core.gesture.wall_hands import WallHands
from tracking_nodes.core.gesture.wall_sensors import WallSensors
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.capability import Capability
from tracking_nodes.core.stream.files import File
from tracking_nodes.core.stream.inputs import SyncedInputs
from tracking_nodes.core.stream.readings import Image, Scan
from tracking_nodes.core.vision.colour_model import colour_bins, histogram

_SCANNERS = ("scan", "scan2")


class Gesture(Capability[Gestured]):
    NAME = "gesture"
    PARAMETERS = GestureParameters
    INPUTS = topics.INPUTS
    OUTPUTS = topics.OUTPUTS
    URGENT = _SCANNERS
    USES_TF = True
    parameters: GestureParameters

    def __init__(self, parameters: GestureParameters) -> None:
        super().__init__(parameters)
        self.trails = Trails()
        self.bindings = Bindings()
        self._detector: HandDetector | None = None
        self.reset()

    def reset(self) -> None:
        self._ids = map(str, count(1))
        self._wall = WallSensors(self.parameters, self.tree, self._ids)
        self._free: FreeHands | None = None
        self._pace = Pace()
        self._last = Gestured(0, "", (), ())
        self._ending: Gestured | None = None
        """After `finish`: the gestures that the end of the data cut off from their pause."""
        self._warnings: dict[str, Diagnostic] = {}
        self._ranges: RangeSensors | None = None
        self._width = 0
        self._spotted = 0

    def files(self) -> list[File]:
        settings, found = self.parameters, []
        if settings.sensors != "scanner":
            found.append(
                File("hand_model", settings.hand_model, partial(setattr, self, "_detector"))
            )
        if settings.bindings_file:
            found.append(File("bindings_file", settings.bindings_file, self._bind))
        return found

    def ignores(self, name: str) -> bool:
        return self.parameters.sensors == ("camera" if name in _SCANNERS else "scanner")

    def process(self, inputs: SyncedInputs) -> Gestured:
        self._pace.add(inputs.cause, inputs.trigger.stamp)
        if scan := inputs.get(topics.SCAN) or inputs.get(topics.SCAN2):
            result = self._scan(inputs.cause, scan)
        else:
            result = self._look(inputs)
        self.trails.add(result)
        return result

    def finish(self) -> None:
        if hands := self._free or self._wall.hands:
            hands.finish()
            self._ending = self._result(self._last.stamp, self._last.frame, hands, published=False)

    def flush(self) -> Gestured | None:
        ending, self._ending = self._ending, None
        return ending

    def diagnostics(self) -> list[Diagnostic]:
        found = list(self._warnings.values())
        if not any(name in self.topics and not self.ignores(name) for name in ("scan", "image")):
            wanted = " or ".join(name for name in ("scan", "image") if not self.ignores(name))
            text = f"nothing publishes {wanted}; start its driver, or remap it"
            return [Diagnostic(Level.ERROR, "sensors", text, silence=True)]
        if self._wall.frame and not self._wall.hands:
            text = (
                f"scan is not used: TF says that {self._wall.frame} is level, so it sees no "
                "wall; for a table, set scan_heading"
            )
            found.append(Diagnostic(Level.OK if self._free else Level.WARN, "level", text))
        if self._free and self._ranges:
            found += self._ranges.diagnostics
        found += self._unbound_poses()
        if any(scanner.moved for scanner in self._wall.scanners.values()):
            text = "the scanner is moving, and finds hands only while it stands still"
        elif any(scanner.learning for scanner in self._wall.scanners.values()):
            text = "learning the background; keep the scanner's plane clear"
        else:
            text = f"{len(self._last.present)} hands, {self._spotted} gestures so far"
            text += (
                f"; hand detector: {self._detector.name}" if self._free and self._detector else ""
            )
        return [*found, Diagnostic(Level.OK, "hands", text)]

    def figures(self) -> dict[str, object]:
        detector = {"hand_detector": self._detector.name} if self._detector else {}
        return {"gestures": self._spotted, **detector}

    @classmethod
    def warm_up(cls) -> None:
        fit_arc(np.eye(3, 2))
        histogram(colour_bins(np.zeros((32, 32, 3), np.uint8)))

    def _bind(self, table: list[Binding]) -> None:
        self.bindings = Bindings(table)

    def _unbound_poses(self) -> list[Diagnostic]:
        poses = [one.gesture for one in self.bindings.table if one.gesture.startswith(labels.POSES)]
        if not poses or isinstance(self._detector, LandmarkDetector):
            return []
        text = f"{poses[0]} is bound, but held poses need MediaPipe's models; set hand_model"
        return [Diagnostic(Level.WARN, "hand_model", text)]

    def _scan(self, name: str, scan: Scan) -> Gestured:
        if name == "scan":
            self._wall.scan(name, scan)
        else:
            with self._warning_of(name):
                self._pace.require_in_step(name, "scan")
                self._wall.scan(name, scan)
        if not self._wall.hands or name in self._warnings:
            return Gestured(scan.stamp, scan.frame, (), (), published=False)
        self._free = self._ranges = None
        # Of two scanners either may be the later, and time must not go back for `touch`.
        same = self._last.frame == self._wall.frame
        stamp = max(scan.stamp, self._last.stamp) if same else scan.stamp
        return self._result(stamp, self._wall.frame, self._wall.hands)

    def _look(self, inputs: SyncedInputs) -> Gestured:
        image, info = inputs[topics.IMAGE], inputs.get(topics.CAMERA_INFO)
        rectified = is_rectified(self.parameters.images, self.topics.get("image", ""))
        pixels = to_8bit(image.pixels)
        pixels = cv2.flip(pixels, 1) if self.parameters.mirrored else pixels
        self._wall.camera_frame, self._width = image.frame, pixels.shape[1]
        wall = self._wall.hands
        if not (wall and any(self._pace.hears("image", scanner) for scanner in _SCANNERS)):
            self._ranges = RangeSensors(inputs, self.tree, rectified, self.parameters.mirrored)
            return self._look_alone(image, pixels)
        self._ranges = None
        with self._warning_of("image"):
            self._pace.require_in_step("image", "scan")
            self._wall.look(image, pixels, info, rectified)
        return self._result(image.stamp, self._wall.frame, wall, published=False)

    def _look_alone(self, image: Image, pixels: Array) -> Gestured:
        if self._free is None:
            if self._wall.hands:
                # The scanners have stopped, so their strokes will never be finished.
                self._wall.hands.finish()
                self._wall.hands.take_events()
            placed = self._wall.hands and self._wall.hands.camera
            facing = self.parameters.camera_faces == "user" and not placed
            if self._detector is None:
                raise DataError("no hand detector has been loaded")
            self._free = FreeHands(self._detector, self.parameters.limits, self._ids, facing)
            self._warnings.pop("image", None)
        self._free.look(pixels, image.stamp / SECOND)
        return self._result(image.stamp, image.frame, self._free)

    @contextmanager
    def _warning_of(self, name: str) -> Iterator[None]:
        """A sensor that cannot be used is left out, and the others carry on."""
        self._warnings.pop(name, None)
        try:
            yield
        except (DataError, TransformError) as error:
            self._warnings[name] = unused_input(name, error)

    def _result(
        self, stamp: int, frame: str, hands: FreeHands | WallHands, published: bool = True
    ) -> Gestured:
        events = [one._replace(hand=self._as_reported(one.hand)) for one in hands.take_events()]
        held = hands.take_poses() if isinstance(hands, FreeHands) else ()
        poses = [one._replace(hand=self._as_reported(one.hand)) for one in held]
        # A gesture that is bound acts even if it is not published.
        names = [one.name for one in events]
        names += [name for one in held for name in (one.name, f"{one.name}_{one.direction}")]
        wanted = self.parameters.gestures
        result = Gestured(
            stamp,
            frame,
            tuple(map(self._as_reported, hands.hands())),
            tuple(one for one in events if one.name in wanted),
            published,
            tuple(one for one in poses if one.name in wanted),
            self.bindings.due(names, stamp),
        )
        self._spotted += len(result.events) + len(result.poses)
        if published:
            self._last = result
        return result

    def _as_reported(self, hand: Hand) -> Hand:
        """With its position in space, and its box in the picture as that came."""
        if self._ranges and hand.state == labels.SEEN:
            hand = replace(hand, position=self._ranges.position(hand.box))
        if not self.parameters.mirrored or hand.box == NO_BOX:
            return hand
        x, y, w, h = hand.box
        return replace(hand, box=Box(self._width - x - w, y, w, h))

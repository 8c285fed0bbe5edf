"""Labelled images: targets and decoys in clutter, seen by a varied camera."""

import math
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.detection.model import RESOLUTION, TargetClass
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.stream.readings import Detection
from tracking_nodes.training.camera import CameraEffects
from tracking_nodes.training.clutter import Clutter
from tracking_nodes.training.views import TargetPlacement, TargetView

FRAME = RESOLUTION, RESOLUTION * 3 // 4
SIDES = (18, 240)
"""The size of a whole image, and the range of the boxes that it is expected to show."""

_FIRST_SCENES, _SCENES = 8, 100
_NEW_DECOYS, _DECOYS = 8, 300
_ATTEMPTS = 8
_UNLIKE = 20
"""In grey levels: the least mean difference between a decoy and the target."""

Item = TypeVar("Item")


class Subject(NamedTuple):
    """All that is known of one target."""

    target: TargetClass
    views: Sequence[TargetView]
    backgrounds: Sequence[Array] = ()
    """BGR scenes in which it does not show."""
    decoys: Sequence[TargetView] = ()
    """Cut from those as its views were, so that the cut does not give it away."""
    held_out: Sequence[tuple[Array, Sequence[Detection]]] = ()
    """Recorded frames that training never sees, with their true boxes."""


class Shown(NamedTuple):
    label: int
    box: Box
    """It may reach beyond the image."""
    span: float


class TrainingSample(NamedTuple):
    pixels: Array
    shown: list[Shown]


class Studio:
    def __init__(
        self, subjects: Sequence[Subject], backgrounds: Sequence[Array], seed: int
    ) -> None:
        self._random = np.random.default_rng(seed)
        self._subjects = subjects
        self._photos = [*backgrounds, *(one for each in subjects for one in each.backgrounds)]
        self._cut_decoys = [one for each in subjects for one in each.decoys]
        palette = np.concatenate([subject.views[0].colours() for subject in subjects])
        self._clutter, self._camera = Clutter(self._random, palette), CameraEffects(self._random)
        self._scenes: list[Array] = []
        self._decoys: list[TargetView] = []
        for _ in range(_FIRST_SCENES):
            self.renew()

    def renew(self) -> None:
        """Draws a scene and some decoys, in place of the oldest."""
        self._scenes = [self._clutter.scene(), *self._scenes[: _SCENES - 1]]
        self._decoys = [*(self._decoy() for _ in range(_NEW_DECOYS)), *self._decoys][:_DECOYS]

    def sample(
        self, size: tuple[int, int], sides: tuple[float, float], count: int, whole: bool = False
    ) -> TrainingSample:
        """With up to `count` targets, the longer sides of whose boxes lie between `sides`.

        Unless they are to be `whole`, some reach far beyond the edge.
        """
        random, canvas = self._random, self._background(size)
        for _ in range(random.integers(3) + (not count)):
            cut = self._cut_decoys and random.random() < 0.5
            decoy = self._any(self._cut_decoys if cut else self._decoys)
            if placement := self._place(decoy, size, sides, [], whole):
                self._mount(canvas, decoy, placement)
        shown: list[Shown] = []
        for label in random.integers(len(self._subjects), size=count).tolist():
            view = self._any(self._subjects[label].views)
            if placement := self._place(view, size, sides, [one.box for one in shown], whole):
                self._mount(canvas, view, placement)
                shown.append(Shown(label, placement.box, placement.span))
        return TrainingSample(self._camera.shoot(canvas), shown)

    def _any(self, some: Sequence[Item]) -> Item:
        return some[int(self._random.integers(len(some)))]

    def _background(self, size: tuple[int, int]) -> Array:
        random = self._random
        scene = self._any(self._photos if self._photos and random.random() < 0.4 else self._scenes)
        centre = tuple(random.uniform(0.15, 0.85, 2) * scene.shape[1::-1])
        warp = cv2.getRotationMatrix2D(centre, random.uniform(0, 360), 2 ** random.uniform(-0.6, 1))
        warp[:, 2] += np.divide(size, 2) - centre
        canvas = cv2.warpAffine(scene, warp, size, borderMode=cv2.BORDER_REFLECT)
        if random.random() < 0.06:
            canvas[:] = self._clutter.colour()
        mixed = np.eye(3)[random.permutation(3)] if random.random() < 0.4 else np.eye(3)
        return cv2.transform(canvas, self._tint()[:, :3] @ mixed)

    def _decoy(self) -> TargetView:
        """A poster, often with a target's outline, and sometimes with its rim too."""
        random, poster = self._random, cv2.cvtColor(self._clutter.poster(), cv2.COLOR_BGR2BGRA)
        if (kind := random.random()) < 0.3:
            return TargetView.of_picture(poster, 1, random.uniform(0.5, 1))
        view = self._any(self._any(self._subjects).views)
        true = cv2.cvtColor(view.small(), cv2.COLOR_mRGBA2RGBA)
        height, width = true.shape[:2]
        poster = cv2.resize(poster, (width, height))
        poster[..., 3] = true[..., 3]
        if kind > 0.7:
            rim = np.ones((height, width), np.uint8)
            inner = tuple(random.uniform(0.65, 0.9, 2) * (width, height))
            cv2.ellipse(rim, ((width / 2, height / 2), inner, 0), 0, cv2.FILLED)
            framed = np.where(rim[..., None], true, poster)
            # The middle of a gate is empty, so with its rim it would be the gate itself.
            if max(cv2.mean(cv2.absdiff(framed, true), true[..., 3])) > _UNLIKE:
                poster = framed
        return TargetView.of_picture(poster, width, height)

    def _place(
        self,
        view: TargetView,
        size: tuple[int, int],
        sides: tuple[float, float],
        taken: Sequence[Box],
        whole: bool,
    ) -> TargetPlacement | None:
        random = self._random
        for _ in range(_ATTEMPTS):
            placement = view.place(random, math.exp(random.uniform(*np.log(sides))))
            extent = np.array(placement.box[2:])
            beyond = extent * (0.6 if not whole and random.random() < 0.2 else 0.05)
            corner = random.random(2) * (size - extent + 2 * beyond) - beyond
            placement = placement.moved(*corner.tolist())
            if placement.legible and all(_apart(placement.box, box) for box in taken):
                return placement
        return None

    def _mount(self, canvas: Array, view: TargetView, placement: TargetPlacement) -> None:
        """Often on a margin or a board, and now and then behind something."""
        random = self._random
        if random.random() < 0.4:
            centre, margin = view.outline.mean(axis=0), random.uniform(0.02, 0.25, 2)
            for colour in (self._clutter.colour(), (int(random.integers(170, 256)),) * 3):
                if random.random() < 0.65:
                    backing = (centre + (view.outline - centre) * (1 + margin)).astype(np.float32)
                    points = cv2.perspectiveTransform(backing[None], placement.warp) - 0.5
                    cv2.fillPoly(canvas, np.array(points * 16, np.int32), colour, cv2.LINE_AA, 4)
                margin *= random.uniform(0.2, 0.7)
        view.draw(canvas, placement, self._tint())
        if random.random() < 0.1:
            x, y, w, h = placement.box
            centre = tuple((x, y) + random.random(2) * (w, h))
            blot = centre, tuple(random.uniform(0.1, 0.45, 2) * min(w, h)), random.uniform(0, 180)
            cv2.ellipse(canvas, blot, self._clutter.colour(), cv2.FILLED, cv2.LINE_AA)

    def _tint(self) -> Array:
        """Prints fade and gleam, and each surface has its own light."""
        random = self._random
        faded, gleam = random.uniform(-0.15, 0.4), 0.3 * random.random() ** 2
        colours = (1 - faded) * np.eye(3) + faded / 3 + random.normal(0, 0.025, (3, 3))
        return np.c_[(1 - gleam) * colours, [0.6 * gleam] * 3] * random.uniform(0.6, 1.15)


def _apart(one: Box, other: Box) -> bool:
    (x, y), (u, v) = one.centre, other.centre
    return max(abs(x - u) / (one.w + other.w), abs(y - v) / (one.h + other.h)) > 0.55

"""Gives each of the camera's boxes its own columns, splitting and joining segments as needed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.fusion.camera_view import CameraView
from tracking_nodes.core.fusion.footprint import LENGTH
from tracking_nodes.core.fusion.segments import Segments
from tracking_nodes.core.fusion.usual_sizes import usual_size
from tracking_nodes.core.geometry.overlap import overlap
from tracking_nodes.core.stream.readings import Detection

_MIN_FIT = 0.12
"""Weighted IoU of a segment and a box. Low, as a LiDAR sees only part of an object."""
_REMNANT = 0.25
"""If a box leaves less than this share of a segment, the rest is its object's rim."""
_LOWEST, _TALLEST = 0.6, 2.0
"""Of its class's least height. Where a box would be outside that, points are of another thing."""
_UNLIKELY = 0.25
"""Weighs the fit of such points. A toy car that fills its box is still found."""


class Frustum(NamedTuple):
    view: CameraView
    box: Array
    label: str
    score: float
    id: str = ""
    """Of the camera's own track, if the boxes come from a tracker."""


def frustums_of(detections: Sequence[Detection], view: CameraView) -> list[Frustum]:
    """Those that are finite and at least partly in the image."""
    found = []
    for one in detections:
        x, y, w, h = one.box.clipped(*view.size)
        if np.isfinite(one.box).all() and min(w, h) >= 1:
            score = one.score if np.isfinite(one.score) else 0.0
            box = np.array([x, y, x + w, y + h])
            found.append(Frustum(view, box, one.label, score, one.id))
    return found


class FrustumAssociation:
    """The segments as one view shows them. The best fit of box and segment is settled first.

    That order lets a near car take its own points out of the box of the car behind it.
    """

    def __init__(self, segments: Segments, view: CameraView, planar: bool) -> None:
        columns, self._planar = segments.columns, planar
        self._segments, self._focal = segments, view.lens.pinhole.fx
        middles = columns.middles()
        depths = view.in_camera(middles)[:, 2]
        (ahead,) = np.nonzero((depths > 0) & (segments.numbers >= 0))
        pixels, (width, height) = view.pixels(middles.take(ahead, axis=0)), view.size
        shown = _within(pixels, 0, 0, width, height)
        self._shown, self._middles = ahead[shown], pixels.compress(shown, axis=0)
        x, y = columns.xy.take(self._shown, axis=0).T
        ends = (
            view.pixels(np.array([x, y, z[self._shown]]).T) for z in (columns.top, columns.ground)
        )
        self._tops, self._feet = (
            np.clip(np.where(np.isnan(end), self._middles, end), 0, view.size) for end in ends
        )
        self._ranges = np.hypot(x - view.pose.translation[0], y - view.pose.translation[1])
        self._depths = depths[self._shown]
        self._counts = columns.points[self._shown]
        self._numbers = segments.numbers[self._shown]
        self._free = np.ones(len(self._shown), bool)

    def settle(self, frustums: Sequence[Frustum]) -> tuple[Segments, dict[int, Frustum]]:
        """The new segments, and the frustum of each that has one."""
        inside = [self._inside(one.box) for one in frustums]
        offers = {k: self._offer(frustums[k], members) for k, members in enumerate(inside)}
        won: dict[int, Array] = {}
        while offers:
            k = max(offers, key=lambda k: offers[k][0])
            fit, members = offers.pop(k)
            if fit < _MIN_FIT:
                break
            won[k], self._free[members] = members, False
            for other, (_, wanted) in offers.items():
                if len(wanted) and self._numbers[wanted[0]] == self._numbers[members[0]]:
                    offers[other] = self._offer(frustums[other], inside[other])
        for k in won:
            won[k] = self._with_fragments(frustums[k], won[k], inside[k])

        old = self._segments
        numbers = old.numbers.copy()
        taken = np.bincount(self._numbers, self._counts * ~self._free, len(old))
        numbers[(taken > (1 - _REMNANT) * old.count)[numbers]] = -1
        for k, members in won.items():
            numbers[self._shown[members]] = len(old) + k
            if not self._is_split(frustums[k], members):
                numbers[old.members(self._numbers[members[0]])] = len(old) + k
        new = old.regrouped(numbers)
        given = enumerate((new.given - len(old)).tolist())
        return new, {segment: frustums[k] for segment, k in given if k >= 0}

    def best(self, frustum: Frustum) -> Array:
        """The columns that fit one box best, if any do."""
        fit, members = self._offer(frustum, self._inside(frustum.box))
        return self._shown[members if fit >= _MIN_FIT else members[:0]]

    def _inside(self, box: Array) -> Array:
        left, top, right, bottom = box.tolist()
        width, height = right - left, bottom - top

        def within(pixels: Array, wider: float, taller: float) -> Array:
            return _within(pixels, left - wider, top - taller, right + wider, bottom + taller)

        taller = 2 + height * (0.3 if self._planar else 0.03)
        inside = within(self._middles, 2 + 0.03 * width, taller)
        if not self._planar:
            inside &= within(self._tops, 4 + 0.15 * width, 4 + 0.15 * height)
        return np.flatnonzero(inside)

    def _depth(self, frustum: Frustum, distance: Array | float) -> Array | float:
        """How deep the object can be."""
        if size := usual_size(frustum.label):
            return 1.1 * size[0] + 0.3
        return 2.0 * (frustum.box[2] - frustum.box[0]) * distance / self._focal + 0.3

    def _offer(self, frustum: Frustum, inside: Array) -> tuple[float, Array]:
        """The free part of a segment that fits the box best, and how well."""
        inside = inside[self._free[inside]]
        if not len(inside):
            return 0.0, inside
        inside = inside[np.lexsort((self._ranges[inside], self._numbers[inside]))]
        numbers, ranges = self._numbers[inside], self._ranges[inside]
        nearest = ranges[numbers.searchsorted(numbers)]
        kept = ranges <= nearest + self._depth(frustum, nearest)
        inside, numbers = inside[kept], numbers[kept]
        first = np.flatnonzero(numbers.searchsorted(numbers) == np.arange(len(numbers)))

        ends = self._tops.take(inside, axis=0), self._feet.take(inside, axis=0)
        low = np.minimum.reduceat(np.minimum(*ends), first)
        high = np.maximum.reduceat(np.maximum(*ends), first)
        spare = 0.1 * self._focal / self._ranges[inside[first], None]
        parts = np.hstack([low - spare, high + spare])
        if self._planar:
            parts[:, 1::2] = frustum.box[1::2]
        free = np.bincount(self._numbers, self._counts * self._free)[self._numbers[inside[first]]]
        share = np.add.reduceat(self._counts[inside], first) / free
        fits = overlap(parts, frustum.box) * (
            0.1 + 0.9 * share if self._planar else 0.4 + 0.6 * share
        )
        fits *= np.where(self._at_a_likely_range(frustum, inside[first]), 1, _UNLIKELY)
        best = int(fits.argmax())
        return float(fits[best]), inside[numbers == numbers[first[best]]]

    def _at_a_likely_range(self, frustum: Frustum, nearest: Array) -> Array:
        """Whether the box would have about its class's height at each of these columns."""
        if not (size := usual_size(frustum.label)):
            return np.ones(len(nearest), bool)
        scale = (frustum.box[3] - frustum.box[1]) / self._focal / size[2]
        cut = frustum.view.is_cut(frustum.box, axis=1)
        tall_enough = cut | (scale * self._ranges[nearest] > _LOWEST)
        return tall_enough & (scale * self._depths[nearest] < _TALLEST)

    def _with_fragments(self, frustum: Frustum, members: Array, inside: Array) -> Array:
        inside = inside[self._free[inside]]
        counts = np.bincount(self._numbers[inside], self._counts[inside], len(self._segments))
        near, far = self._ranges[members].min(), self._ranges[members].max()
        depth = self._depth(frustum, near)
        whole = np.flatnonzero(counts > 0.8 * self._segments.count)
        parts = [inside[self._numbers[inside] == number] for number in whole]
        for part in sorted(parts, key=lambda part: abs(self._ranges[part].mean() - near)):
            nearer, further = (
                min(near, self._ranges[part].min()),
                max(far, self._ranges[part].max()),
            )
            if further - nearer <= depth:
                near, far, members = nearer, further, np.concatenate([members, part])
                self._free[part] = False
        return members

    def _is_split(self, frustum: Frustum, members: Array) -> bool:
        """Not if the box holds all that the camera sees of the segment, and the border cuts it."""
        same = self._numbers == self._numbers[members[0]]
        held = self._counts[members[same[members]]].sum() / self._counts[same].sum()
        length = self._segments.footprints[self._numbers[members[0]], LENGTH]
        small = length < self._depth(frustum, self._ranges[members[0]])
        return not (frustum.view.is_cut(frustum.box) and held > 0.9 and small)


def _within(pixels: Array, left: float, top: float, right: float, bottom: float) -> Array:
    u, v = pixels.T
    return (u >= left) & (u <= right) & (v >= top) & (v <= bottom)


@dataclass(frozen=True)
class CameraDetections:
    """What the detector made of one image."""

    view: CameraView
    frustums: Sequence[Frustum]
    planar: bool
    """Whether the LiDAR is, so that heights must come from here."""


def associate(
    segments: Segments, boxes: CameraDetections | None
) -> tuple[Segments, dict[int, Frustum]]:
    """The segments as the camera's boxes split and join them, and the frustum of each."""
    if not boxes or not boxes.frustums:
        return segments, {}
    return FrustumAssociation(segments, boxes.view, boxes.planar).settle(boxes.frustums)

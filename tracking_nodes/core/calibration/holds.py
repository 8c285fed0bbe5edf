"""Gathers the stretches of a recording in which the board is held still."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.calibration.board import Board, BoardObservation, ordered_like
from tracking_nodes.core.geometry.lens import (
    camera_from_view,
    images_parameter,
    is_rectified,
    lens_of,
)
from tracking_nodes.core.lidar.sweep import read_sweep
from tracking_nodes.core.lidar.timing import OFF
from tracking_nodes.core.parameters import Parameters, parameter
from tracking_nodes.core.stamps import SECOND, nanoseconds
from tracking_nodes.core.stream.capability import Capability
from tracking_nodes.core.stream.common_inputs import camera_info
from tracking_nodes.core.stream.inputs import Input, Role, SyncedInputs
from tracking_nodes.core.stream.readings import Cloud, Image, Scan

_SEARCH_EVERY = SECOND * 15 // 100
"""Nanoseconds between chessboard searches: they are slow, but a hold needs several."""
_SWEEP = SECOND // 10
"""A sweep may be stamped at either end of its turn."""
_LONGEST_HOLD, _LONGEST_GAP = 3 * SECOND, SECOND * 3 // 2
"""Nanoseconds. A hold ends at this length, to bound memory, or after this long unseen."""
_MAX_RANGE = 12.0
"""Metres. Points further away are dropped to save memory, so the board must be nearer."""
_MOST_POINTS = 300_000
"""Per hold. More are subsampled at random, to bound memory and time."""
_SAME_POSE = 3.0
"""Times `stillness`. A hold this near the last one repeats its pose, and is dropped."""


@dataclass(frozen=True)
class CalibrationParameters(Parameters):
    columns: int = parameter(8, "Inner corners across the board.", limits=(3, 50))
    rows: int = parameter(6, "Inner corners down the board.", limits=(3, 50))
    square: float = parameter(0.1, "The side of a square.", unit="m", limits=(0.005, 1))
    images: str = images_parameter()
    stillness: float = parameter(
        0.01, "How far the board may stray while it is held.", unit="m", limits=(0.001, 0.1)
    )
    min_hold: float = parameter(0.5, "The shortest hold that counts.", unit="s", limits=(0.2, 3))


class Hold(NamedTuple):
    stamp: int
    observation: BoardObservation
    points: Array
    """(n, 3): all that the LiDAR saw meanwhile."""


class _View(NamedTuple):
    stamp: int
    corners: Array
    observation: BoardObservation


_POINTS = Input("points", "points", Cloud, Role.TRIGGER)
_SCAN = Input("scan", "scan", Scan, Role.TRIGGER)
_IMAGE = Input("image", "image", Image, Role.MATCHED)
_CAMERA_INFO = camera_info()


class HoldFinder(Capability[None]):
    NAME = "calibrate"
    PARAMETERS = CalibrationParameters
    INPUTS = (_POINTS, _SCAN, _IMAGE, _CAMERA_INFO)

    def __init__(self, parameters: CalibrationParameters) -> None:
        super().__init__(parameters)
        self.board = Board(parameters.columns, parameters.rows, parameters.square)
        self.holds: list[Hold] = []
        self.searched = self.found = 0
        """Counts of images."""
        self.planar = True
        self.lidar_frame = self.camera_frame = ""
        self._last_held: _View | None = None
        self.reset()

    def process(self, inputs: SyncedInputs) -> None:
        image, info = inputs[_IMAGE], inputs[_CAMERA_INFO]
        rectified = is_rectified(self.parameters.images, self.topics.get("image", ""))
        self._lens = lens_of(info, rectified, image.pixels)
        self._camera_from_view = camera_from_view(info, rectified).matrix
        self.lidar_frame, self.camera_frame = inputs.trigger.frame, image.frame or info.frame
        points = read_sweep(inputs.get(_POINTS) or inputs[_SCAN], OFF).points
        self.planar &= not points[:, 2].any()
        near = np.einsum("ij,ij->i", points, points) < _MAX_RANGE**2
        self._sweeps.append((inputs.trigger.stamp, points[near]))
        if self._last_search is None or image.stamp - self._last_search >= _SEARCH_EVERY:
            self._search(image)

    def reset(self) -> None:
        self._views: list[_View] = []
        self._sweeps: list[tuple[int, Array]] = []
        self._last_search: int | None = None

    def finish(self) -> None:
        self._close()

    def _search(self, image: Image) -> None:
        self._last_search = image.stamp
        corners = self.board.find(image.pixels)
        self.searched += 1
        view = None
        if corners is not None:
            self.found += 1
            corners = ordered_like(corners, self._views[0].corners) if self._views else corners
            if observation := self._locate(corners):
                view = _View(image.stamp, corners, observation)
        if self._views:
            first, last = self._views[0], self._views[-1]
            long = (
                image.stamp - last.stamp > _LONGEST_GAP or last.stamp - first.stamp >= _LONGEST_HOLD
            )
            if long or (view and self._strayed(view, first) > self.parameters.stillness):
                self._close()
        if view:
            self._views.append(view)
        since = self._views[0].stamp if self._views else image.stamp
        self._sweeps = [sweep for sweep in self._sweeps if sweep[0] >= since]

    def _strayed(self, view: _View, before: _View) -> float:
        """Metres. Corners show a move across the picture, but hardly one towards the camera."""
        corners = before.corners
        side = max(np.linalg.norm(np.diff(corners, axis=axis), axis=2).mean() for axis in (0, 1))
        pixels = np.linalg.norm(ordered_like(view.corners, corners) - corners, axis=2).max()
        shift = (view.observation.camera_from_board - before.observation.camera_from_board)[:3, 3]
        noise = 3 * np.sqrt(view.observation.covariance[:3, :3].trace())
        return max(pixels / side * self.board.square, np.linalg.norm(shift) - noise)

    def _close(self) -> None:
        views, self._views = self._views, []
        first, last = (views[0].stamp, views[-1].stamp) if views else (0, 0)
        sweeps = [points for at, points in self._sweeps if first + _SWEEP <= at <= last - _SWEEP]
        if last - first < nanoseconds(self.parameters.min_hold) or not sweeps:
            return
        middle, near = views[len(views) // 2], _SAME_POSE * self.parameters.stillness
        if self._last_held and self._strayed(middle, self._last_held) < near:
            return
        # The first and last images may catch the end of one move and the start of the next.
        if observation := self._locate(np.median([view.corners for view in views], axis=0)):
            normal = observation.camera_from_board[:3, 2]
            sway = np.var([view.observation.camera_from_board[:3, 3] @ normal for view in views])
            observation.covariance[2, 2] += sway / len(views)
            points = np.concatenate(sweeps)
            if len(points) > _MOST_POINTS:
                points = points[np.random.default_rng(0).permutation(len(points))[:_MOST_POINTS]]
            self.holds.append(Hold(first, observation, points))
            self._last_held = middle

    def _locate(self, corners: Array) -> BoardObservation | None:
        if (seen := self.board.locate(corners, self._lens)) is None:
            return None
        return seen._replace(camera_from_board=self._camera_from_view @ seen.camera_from_board)

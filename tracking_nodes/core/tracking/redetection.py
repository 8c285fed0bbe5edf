"""Looks for a target anywhere in the image, one tile a frame, with an mi-SVM."""

import math
from collections.abc import Iterator
from itertools import cycle
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.tracking.features import describe
from tracking_nodes.core.tracking.mi_svm import MiSvm
from tracking_nodes.core.vision.hog import CELL
from tracking_nodes.core.vision.patch import read_patch

_TARGET_CELLS = 6
"""HOG cells across the target's mean side. More discriminate better, but need more tiles."""
_TILE = 36
"""The most cells by which a tile exceeds the target, each way."""
_SCALES = (1.0, 0.75, 1.0, 1.33)
"""Target sizes of successive passes over the image. The last known size gets every other one."""
_RESIZE_LEAD = 0.4
"""A part of the target can pass for the whole, so another size must fit better by this."""
_HOME_EVERY = 4
"""One tile in so many is the one round the place where the target was last."""
_SHIFTS = ((0, 0), (-2, 0), (2, 0), (0, -2), (0, 2))
"""A bag's instances, in pixels of the patch."""
_MINED = 12
"""Hard negatives taken from each tile. More replace the SVM's older negatives sooner."""
_INITIAL_MINING_ROUNDS = 3
"""Tiles mined in the first image, so that the SVM knows some background. More delay the start."""
_EVEN_GRADIENT = 0.5
"""Taken off HOG's mean channel, which every patch would otherwise have in common."""


class Candidate(NamedTuple):
    box: Box
    margin: float
    """The SVM's score: about 1 for the target and -1 or less for the background."""


class Redetector:
    def __init__(self, pixels: Array, box: Box) -> None:
        cell = math.sqrt(box.w * box.h) / _TARGET_CELLS
        self._columns, self._rows = (min(max(round(side / cell), 2), 18) for side in box[2:])
        self._size = (pixels.shape[1], pixels.shape[0])
        self._home = box
        self._svm = MiSvm(self._bag(pixels, box))
        self._svm.fit()
        self._lesson_tiles = self._tiles((1.0,), 2)
        self.restart(box)
        for _ in range(_INITIAL_MINING_ROUNDS):
            self._mine(pixels, box)

    def restart(self, box: Box) -> None:
        """The next search begins at `box`."""
        self._home = box
        self._search_tiles = self._tiles(_SCALES, _HOME_EVERY)

    def learn(self, pixels: Array, box: Box) -> Candidate | None:
        """Trains on `box` against the rest of a tile. Returns the hardest negative."""
        self._svm.add_bag(self._bag(pixels, box))
        return self._mine(pixels, box)

    def search(self, pixels: Array) -> Candidate:
        """The best place in the next tile."""
        _, margins, (x, y, w, h) = self._scan(pixels, next(self._search_tiles))
        row, column = np.unravel_index(margins.argmax(), margins.shape)
        box = Box(float(x[column]), float(y[row]), w, h)
        if w != self._home.w:
            usual = Box.around(*box.centre, self._home.w, self._home.h)
            if self.margin(pixels, box) < self.margin(pixels, usual) + _RESIZE_LEAD:
                box = usual
        return Candidate(box, float(margins[row, column]))

    def margin(self, pixels: Array, box: Box) -> float:
        """The SVM's score for what is in `box`."""
        weights, bias = self._svm.plane
        return float((self._bag(pixels, box) @ weights).max()) + bias

    def _mine(self, pixels: Array, box: Box) -> Candidate | None:
        self._home = box
        features, margins, (x, y, w, h) = self._scan(pixels, next(self._lesson_tiles))
        margins[np.outer(abs(y - box.y) < 0.6 * h, abs(x - box.x) < 0.6 * w)] = -np.inf
        found: list[Array] = []
        hardest = None
        while len(found) < _MINED:
            row, column = divmod(int(margins.argmax()), len(x))
            if margins[row, column] == -np.inf:
                break
            found.append(features[:, row : row + self._rows, column : column + self._columns])
            if not hardest and max(abs(x[column] - box.x) / w, abs(y[row] - box.y) / h) > 0.9:
                place = Box(float(x[column]), float(y[row]), w, h)
                hardest = Candidate(place, float(margins[row, column]))
            margins[max(row - 2, 0) : row + 3, max(column - 2, 0) : column + 3] = -np.inf
        if found:
            self._svm.add_negatives(_unit(np.reshape(found, (len(found), -1))))
        self._svm.fit()
        return hardest

    def _tiles(self, scales: tuple[float, ...], home_every: int) -> Iterator[Box]:
        """The box at the centre of each tile: at home, then outward, then at the next scale."""
        count = 0
        for scale in cycle(scales):
            w, h = scale * self._home.w, scale * self._home.h
            across = _centres(self._size[0], w / self._columns)
            down = _centres(self._size[1], h / self._rows)
            x, y = (axis.ravel() for axis in np.meshgrid(across, down))
            for index in np.argsort(np.hypot(x - self._home.centre[0], y - self._home.centre[1])):
                if count % (home_every - 1) == 0 and len(x) > 1:
                    yield self._home
                count += 1
                yield Box.around(float(x[index]), float(y[index]), w, h)

    def _scan(
        self, pixels: Array, tile: Box
    ) -> tuple[Array, Array, tuple[Array, Array, float, float]]:
        """The tile's features, each window's margin, and their left edges, top edges and size."""
        x, width = _places(tile.centre[0], tile.w, self._columns, self._size[0])
        y, height = _places(tile.centre[1], tile.h, self._rows, self._size[1])
        size = (CELL * (len(x) - 1 + self._columns), CELL * (len(y) - 1 + self._rows))
        centre = (x[0] + width / 2, y[0] + height / 2)
        features = _features(read_patch(pixels, centre, (width, height), size))
        weights, bias = self._svm.plane
        margins = _margins(features, weights.reshape(-1, self._rows, self._columns))[
            : len(y), : len(x)
        ]
        return features, margins + bias, (x, y, tile.w, tile.h)

    def _bag(self, pixels: Array, box: Box) -> Array:
        """The instances are read with a cell of margin, and described as one stack."""
        rows, columns = self._rows + 2, self._columns + 2
        extent = (box.w * (columns + 1) / self._columns, box.h * (rows + 1) / self._rows)
        patch = read_patch(pixels, box.centre, extent, (CELL * (columns + 1), CELL * (rows + 1)))
        cuts = [patch[2 + dy :, 2 + dx :][: CELL * rows, : CELL * columns] for dx, dy in _SHIFTS]
        features = _features(np.concatenate(cuts)).reshape(-1, len(cuts), rows, columns)
        return _unit(features[..., 1:-1, 1:-1].swapaxes(0, 1).reshape(len(cuts), -1))


def _centres(length: int, cell: float) -> Array:
    """Of the fewest tiles that cover one axis of the image."""
    tiles = math.ceil(length / (cell * _TILE))
    return (np.arange(tiles) + 0.5) * length / tiles


def _places(centre: float, side: float, cells: int, limit: int) -> tuple[Array, float]:
    """Along one axis: where a tile's windows begin, and its length. It is kept on the image."""
    step = side / cells
    count = min(math.ceil(limit / step), _TILE) + 1
    span = step * (count - 1)
    middle = min(max(centre, span / 2), limit - span / 2)
    return middle - side / 2 + step * (np.arange(count) - (count - 1) / 2), span + side


def _features(patch: Array) -> Array:
    features = describe(patch)[0]
    features[0] -= _EVEN_GRADIENT
    return features


def _unit(instances: Array) -> Array:
    return instances / (np.linalg.norm(instances, axis=1, keepdims=True) + 1e-6)


@kernel
def _margins(features: Array, weights: Array) -> Array:
    """The weights' product with the unit-length window whose first cell is each cell.

    The image is one flat line here, so windows that would cross its edge hold no meaning.
    """
    channels, rows, columns = weights.shape
    height, width = features.shape[1:]
    planes = features.reshape(channels, -1)
    count = (height - rows + 1) * width - columns + 1
    margins, energy = np.zeros(height * width, np.float32), np.zeros(height * width, np.float32)
    squares = np.zeros(count, np.float32)
    for channel in range(channels):
        for at in range(height * width):
            energy[at] += planes[channel, at] * planes[channel, at]
    for y in range(rows):
        for x in range(columns):
            for channel in range(channels):
                weight, plane = weights[channel, y, x], planes[channel, y * width + x :]
                for at in range(count):
                    margins[at] += weight * plane[at]
            plane = energy[y * width + x :]
            for at in range(count):
                squares[at] += plane[at]
    for at in range(count):
        margins[at] /= np.sqrt(squares[at] + np.float32(1e-6))
    return margins.reshape(height, width)

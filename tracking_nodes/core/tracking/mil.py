"""The `mil` algorithm: online multiple-instance boosting on compressed box features."""

import math

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import entr, expit

from tracking_nodes.core.arrays import Array, to_grey
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.tracking.algorithm import Algorithm, BoxMeasurement
from tracking_nodes.core.tracking.confidence import Confidence
from tracking_nodes.core.vision.patch import read_patch

_SIDE = 32
"""The target's mean side in the patch. The radii below are in the patch's pixels too."""
_SEARCH_RADIUS = 20
"""The most that the target may move in a frame. The cost grows with its square."""
_POSITIVE_RADIUS = 2.3
"""Of the positive bag. More forgives a misplaced box, but blurs the model."""
_NEGATIVE_RADII = (5, 28)
"""The ring that negatives come from: clear of the positive bag, and past the search radius."""
_NEGATIVES = 60
"""Drawn from that ring in each frame. More give steadier statistics, and cost time."""
_FEATURES = 150
"""The pool of weak classifiers. A larger one offers better ones, and slows the selection."""
_RECTANGLES = 3
"""Box sums in each feature. Few keep the random projection sparse and cheap."""
_CHOSEN = 40
"""Weak classifiers in the strong one. Each is evaluated at every place searched."""
_AT_ONCE = 4
"""Chosen in each greedy step. More is faster, but takes redundant ones together."""
_RATE = 0.1
"""The learning rate per frame. More follows a changing target, and drifts sooner."""
_MOST_VOTE = 3.0
"""A cap on a weak classifier's log odds, so that no single feature decides."""
_VOTE_SCALE = 0.15
"""On summed votes in the sigmoid. With more it saturates, and later choices gain nothing."""
_LEAST_PEAK = 0.1
"""A floor on the usual mean vote, as a share of the cap, so that a weak one is never normal."""

_REACH = _NEGATIVE_RADII[1]
_PLACES = np.mgrid[: 2 * _REACH + 1, : 2 * _REACH + 1].reshape(2, -1).T
"""Row and column of every instance's top-left corner."""
_RADII = np.hypot(*(_PLACES - _REACH).T)
_SEARCHED = _PLACES[_RADII <= _SEARCH_RADIUS]
_NEAR = _PLACES[_RADII <= _POSITIVE_RADIUS]
_FAR = _PLACES[(_NEGATIVE_RADII[0] <= _RADII) & (_NEGATIVE_RADII[1] >= _RADII)]


class Mil(Algorithm):
    """The box keeps its size."""

    def __init__(self, pixels: Array, box: Box) -> None:
        shrink = _SIDE / math.sqrt(box.w * box.h)
        self._shape = tuple(min(max(round(side * shrink), 8), 4 * _SIDE) for side in (box.h, box.w))
        self._random = random = np.random.default_rng(0)
        # A sparse random projection of all box sums: a few rectangles each, with random signs.
        corners = random.integers(0, np.subtract(self._shape, 2), (_FEATURES, _RECTANGLES, 2))
        ends = random.integers(corners + 2, self._shape, endpoint=True)
        self._rectangles = np.concatenate([corners, ends], axis=2)
        signs = random.choice((-1.0, 1.0), (_FEATURES, _RECTANGLES))
        self._weights = signs / (ends - corners).prod(axis=2)
        self._means, self._variances = np.zeros((2, 2, _FEATURES))
        """Of each feature, on the target and off it."""
        grey = self._read(pixels, box)
        self._template = self._instances(grey)[_REACH, _REACH].copy()
        self._confidence = Confidence(self._template[None], _LEAST_PEAK)
        self._learn(grey, 1.0)

    def locate(self, pixels: Array, near: Box) -> BoxMeasurement:
        grey = self._read(pixels, near)
        votes = self._votes(self._project(grey, _SEARCHED, self._chosen), self._chosen).mean(axis=1)
        row, column = _SEARCHED[votes.argmax()].tolist()
        peak = float(votes.max()) / _MOST_VOTE
        x = near.x + (column - _REACH) * near.w / self._shape[1]
        y = near.y + (row - _REACH) * near.h / self._shape[0]
        box, inside = Box(x, y, near.w, near.h), self._instances(grey)[None, row, column]
        score, learn_score = self._confidence.measure(peak, inside)

        def learn() -> None:
            learn_score()
            self._template += _RATE * (inside[0] - self._template)
            self._learn(self._read(pixels, box), _RATE)

        return BoxMeasurement(box, score, learn)

    def _learn(self, grey: Array, rate: float) -> None:
        """An instance weighs more in its bag the more it resembles the target."""
        every, bags = np.arange(_FEATURES), []
        for side, places in enumerate((_NEAR, self._random.choice(_FAR, _NEGATIVES))):
            instances = self._instances(grey)[places[:, 0], places[:, 1]]
            weights = np.exp(2 * ssim(instances, self._template))
            weights /= weights.sum()
            values = self._project(grey, places, every)
            mean = weights @ values
            step = mean - self._means[side]
            spread = weights @ (values - mean) ** 2 + (1 - rate) * step**2
            self._variances[side] += rate * (spread - self._variances[side])
            self._means[side] += rate * step
            bags.append((values, weights))
        (near, near_weights), (far, far_weights) = bags
        self._chosen = _choose(
            (self._votes(near, every), near_weights), (-self._votes(far, every), far_weights)
        )

    def _votes(self, values: Array, features: Array) -> Array:
        """Each weak classifier's log odds, from two Gaussians."""
        means, variances = self._means[:, None, features], self._variances[:, None, features] + 1
        on, off = (values - means) ** 2 / variances + np.log(variances)
        return ((off - on) / 2).clip(-_MOST_VOTE, _MOST_VOTE)

    def _read(self, pixels: Array, box: Box) -> Array:
        rows, columns = self._shape
        size = (columns + 2 * _REACH, rows + 2 * _REACH)
        extent = (box.w * size[0] / columns, box.h * size[1] / rows)
        return to_grey(read_patch(pixels, box.centre, extent, size)).astype(np.float32)

    def _instances(self, grey: Array) -> Array:
        return sliding_window_view(grey, self._shape)

    def _project(self, grey: Array, places: Array, features: Array) -> Array:
        sums = cv2.integral(grey, sdepth=cv2.CV_64F)
        return _box_sums(sums, places, self._rectangles[features], self._weights[features])


def ssim(patches: Array, template: Array) -> Array:
    """The structural similarity of each 8-bit patch, taken whole, to the template."""
    rows, wanted = patches.reshape(len(patches), -1), template.ravel()
    means, mean = rows.mean(axis=1), wanted.mean()
    shared = rows @ (wanted - mean) / len(wanted)
    brightness = (2 * means * mean + 2.55**2) / (means**2 + mean**2 + 2.55**2)
    return brightness * (2 * shared + 7.65**2) / (rows.var(axis=1) + wanted.var() + 7.65**2)


def _choose(*bags: tuple[Array, Array]) -> Array:
    """Greedily, the weak classifiers that leave the least entropy in the bags' labels.

    A bag is its instances' votes for their own label, and their weights. Entropy alone would
    also reward being sure and wrong, so the cross-entropy is added.
    """
    chosen = np.empty(0, int)
    while len(chosen) < _CHOSEN:
        cost = np.zeros(_FEATURES)
        for votes, weights in bags:
            trials = votes[:, chosen].sum(axis=1, keepdims=True) + votes
            right = (weights @ expit(_VOTE_SCALE * trials)).clip(1e-12, 1)
            cost += entr(right) + entr(1 - right) - 2 * np.log(right)
        cost[chosen] = np.inf
        chosen = np.append(chosen, np.argsort(cost, kind="stable")[:_AT_ONCE])
    return chosen


@kernel
def _box_sums(sums: Array, places: Array, rectangles: Array, weights: Array) -> Array:
    values = np.zeros((len(places), len(rectangles)))
    for place in range(len(places)):
        y, x = places[place, 0], places[place, 1]
        for feature in range(len(rectangles)):
            for part in range(rectangles.shape[1]):
                top, left = y + rectangles[feature, part, 0], x + rectangles[feature, part, 1]
                bottom, right = y + rectangles[feature, part, 2], x + rectangles[feature, part, 3]
                total = (
                    sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]
                )
                values[place, feature] += weights[feature, part] * total
    return values

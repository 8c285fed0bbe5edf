"""The `camshift` algorithm: a colour window, blended with the tracker's Kalman prediction."""

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.tracking.algorithm import Algorithm, BoxMeasurement
from tracking_nodes.core.vision.colour_window import CLEAR, HIDDEN, ColourWindow

_PREDICTION_SIGMA = 0.2
"""In sides of the target. More widens the search, which may then jump to a like colour."""
_DISTANCES, _SCORES = (0.45, CLEAR, HIDDEN, 1.0), (1.0, 0.65, 0.45, 0.0)
"""By default the target is uncertain while the prediction has weight, and lost when it has all."""


class Camshift(Algorithm):
    PREDICTS = True

    def __init__(self, pixels: Array, box: Box) -> None:
        self._window = ColourWindow(pixels, box)

    def locate(self, pixels: Array, near: Box) -> BoxMeasurement:
        match = self._window.search(pixels, np.array(near.centre), _PREDICTION_SIGMA)
        match = match._replace(size=np.minimum(match.size, pixels.shape[1::-1]))
        box = Box.around(*match.centre.tolist(), *match.size.tolist())
        score = float(np.interp(match.distance, _DISTANCES, _SCORES))
        return BoxMeasurement(box, score, lambda: self._window.learn(match))

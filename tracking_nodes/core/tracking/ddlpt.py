"""The `ddlpt` algorithm: `kcf` fused with `stc`, with gated learning and a predicted search."""

import operator
from collections.abc import Callable

import cv2

from tracking_nodes.core.arrays import Array, to_grey
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.tracking.confidence import Usual, apce
from tracking_nodes.core.tracking.kcf import Kcf
from tracking_nodes.core.tracking.stc import ContextFilter
from tracking_nodes.core.vision.search_window import Peak, peak_of

_CONTEXT_SHARE = 0.25
"""The weight of `stc` in the response. It sees only brightness, so `kcf` has the most."""
_GATES = (0.45, 0.3)
"""The filters learn only while the peak and the APCE reach these shares of their usual values."""
_USUAL_RATE = 0.02
"""Per frame, of the means of peak and APCE. More reopens the gates sooner after a drop."""


class Ddlpt(Kcf):
    PREDICTS = True

    def __init__(self, pixels: Array, box: Box, compressed: bool = True) -> None:
        """If `compressed`, PCA reduces the position filter's features and QR the scale filter's."""
        super().__init__(pixels, box, compressed)
        grey = _halved(to_grey(self._window.read(pixels, box)))
        self._context = ContextFilter(self._window, grey)
        self._usual = Usual((0.01, 0.01), _USUAL_RATE)

    def _find(self, features: Array, grey: Array) -> tuple[Peak, Callable[[], None]]:
        sample, prior = self._position.sample(features), self._context.prior(_halved(grey))
        context = self._context.respond(prior)[::2, ::2]
        response = (1 - _CONTEXT_SHARE) * self._position.respond(sample) + _CONTEXT_SHARE * context
        peak = peak_of(response)

        def learn() -> None:
            measures = (peak.height, apce(response, peak.height))
            if all(map(operator.ge, self._usual.ratios(measures), _GATES)):
                self._position.learn(sample, peak.dx, peak.dy)
                self._context.learn(prior, peak.dx, peak.dy)
            self._usual.learn(measures)

        return peak, learn


def _halved(grey: Array) -> Array:
    return cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)

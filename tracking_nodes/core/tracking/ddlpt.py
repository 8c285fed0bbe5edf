"""The `ddlpt` algorithm: `kcf` fused with `stc`, with gated learning and a predicted search."""

from collections.abc import Callable

import cv2

from tracking_nodes.core.arrays import Array, to_grey
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.tracking.confidence import Usual, apce
from tracking_nodes.core.tracking.kcf import Kcf
from tracking_nodes.core.tracking.stc import ContextFilter

_CONTEXT_SHARE = 0.25
"""The weight of `stc` in the response. It sees only brightness, so `kcf` has the most."""
_GATES = (0.6, 0.45)
"""The filters learn only while the peak and the APCE reach these shares of their usual values."""
_USUAL_RATE = 0.02
"""Per frame, of the means of peak and APCE. More reopens the gates sooner after a drop."""


class Ddlpt(Kcf):
    PREDICTS = True

    def __init__(self, pixels: Array, box: Box, compressed: bool = True) -> None:
        """If `compressed`, PCA reduces the position filter's features and QR the scale filter's."""
        super().__init__(pixels, box, compressed)
        self._context = ContextFilter(self._window, _halved(self._window.read(pixels, box)))
        self._usual = Usual((0.01, 0.01), _USUAL_RATE)

    def _respond(self, patch: Array) -> Array:
        context = self._context.respond(_halved(patch))[::2, ::2]
        return (1 - _CONTEXT_SHARE) * super()._respond(patch) + _CONTEXT_SHARE * context

    def _learn(
        self, response: Array, patch: Array, features: Array, learn_size: Callable[[], None]
    ) -> None:
        peak = float(response.max())
        measures = (peak, apce(response, peak))
        if (self._usual.ratios(measures) >= _GATES).all():
            super()._learn(response, patch, features, learn_size)
            self._context.learn(_halved(patch))
        self._usual.learn(measures)


def _halved(patch: Array) -> Array:
    return cv2.resize(to_grey(patch), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)

"""Puts the scores of different detectors on one scale.

YOLOX gives a plain object 0.9, and half of its boxes at 0.4 are right. DETR gives it 0.999, and
half of its boxes at 0.9 are wrong. So scores are lowered, in log odds, as the best ones are high.
"""

import math

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.multi_tracking.records import RAW_SCORE, SCORE

_PLAIN = 2.5
"""The log odds of a score of 0.92. A detector whose best are no higher keeps its scores."""
_SHARE = 0.7
"""Of the best log odds' excess over that, which is taken off every detection's."""
_RATES = (0.3, 0.002)
"""Per result, at which the best rises and falls. It falls slowly, to outlast an empty scene."""
_SUREST = 0.999
"""Higher scores count as this, since many sources give 1 for every box."""


@kernel
def rescale(detections: Array, best: Array) -> None:
    """Sets their scores from the raw ones. `best` holds the running log odds; NaN at first."""
    if not len(detections):
        return
    top = min(max(detections[:, RAW_SCORE].max(), 0.5), _SUREST)
    odds = math.log(top / (1 - top))
    rate = _RATES[0] if odds > best[0] else _RATES[1]
    best[0] = odds if np.isnan(best[0]) else best[0] + rate * (odds - best[0])
    factor = math.exp(_SHARE * max(best[0] - _PLAIN, 0.0))
    raw = detections[:, RAW_SCORE]
    detections[:, SCORE] = raw / (raw + factor * (1 - raw))

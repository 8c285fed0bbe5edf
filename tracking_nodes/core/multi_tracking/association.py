"""Assigns detections to tracks by the log odds that a pair is one object.

Weak detections take part too (as in ByteTrack), but need to fit better than strong ones.
"""

import math

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.multi_tracking.records import LABEL, RAW_SCORE, SCORE

_PRIOR = 3.3
"""Log odds for a pair before its fit counts: new objects and false alarms are rare."""
_SCORE_POWER = 3.0
"""The odds go with this power of the detection's score."""
_RAW_SHARE = 0.5
"""The raw score's share of that one, since some detectors are sure and yet right when unsure."""
_SCORE_CHANGE = 2.0
"""Log odds lost per unit of change in score: of two that overlap, the hidden one stays weak."""
_MISSED = 0.7
"""The odds fall with this power of a track's misses, since it may have left."""
_TENTATIVE = 5.0
"""Log odds against a tentative track, so that a lost one may still claim its object."""


@kernel
def prior_odds(tracks: Array, detections: Array) -> Array:
    """(tracks, detections): the log odds from all but place and appearance."""
    odds = np.full((len(tracks), len(detections)), -1e6)
    scores = detections[:, SCORE] + _RAW_SHARE * (detections[:, RAW_SCORE] - detections[:, SCORE])
    strengths = _SCORE_POWER * np.log(scores + 1e-6)
    for row in range(len(tracks)):
        track = tracks[row]
        own = _PRIOR - _MISSED * math.log(1 + track["misses"]) - _TENTATIVE * (track["id"] == 0)
        for column in range(len(detections)):
            if detections[column, LABEL] == track["label"]:
                change = abs(detections[column, SCORE] - track["score"])
                odds[row, column] = own + strengths[column] - _SCORE_CHANGE * change
    return odds

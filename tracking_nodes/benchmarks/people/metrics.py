"""HOTA and id switches by TrackEval, after MOT17's removal of tracks on distractors."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tracking_nodes.benchmarks.track_eval import sequence_data
from tracking_nodes.core.arrays import Array
from tracking_nodes.core.estimation.assignment import assign
from tracking_nodes.core.geometry.overlap import bounds_of, overlap

_PEDESTRIAN = 1
_DISTRACTORS = (2, 7, 8, 12)
"""MOT17's classes: a person on a vehicle, a static person, a distractor and a reflection."""
_MATCH = 0.5
"""The IoU from which a track is on a distractor."""
_CLASSED = 9
"""Columns of truth that has classes. MOT15's has ten, and holds only pedestrians."""

FrameTracks = Array
"""A row of id, x, y, w, h for each track of a frame."""


class PeopleScore(NamedTuple):
    details: dict[str, Any]
    """TrackEval's, from which sequences are combined."""
    switches: int

    @property
    def hota(self) -> float:
        return float(np.mean(self.details["HOTA"]))

    def __str__(self) -> str:
        return f"{self.hota:.3f}, {self.switches}"


def scored_frame(truth: Sequence[Array], tracks: FrameTracks) -> tuple[Array, Array, Array]:
    """The true ids and the tracks' ids that count, and the IoU of each pair."""
    rows = np.array([row[:7] for row in truth]).reshape(-1, 7)
    classes = np.array([row[7] if len(row) == _CLASSED else _PEDESTRIAN for row in truth])
    fits = overlap(bounds_of(rows[:, None, 2:6]), bounds_of(tracks[None, :, 1:]))
    kept = np.ones(len(tracks), bool)
    for row, column in assign(fits * (fits >= _MATCH)).items():
        kept[column] = classes[row] not in _DISTRACTORS
    counted = (rows[:, 6] != 0) & (classes == _PEDESTRIAN)
    return rows[counted, 1], tracks[kept, 0], fits[counted][:, kept]


def score(truth: dict[int, list[Array]], frames: Sequence[FrameTracks]) -> PeopleScore:
    """`truth` is by frame number, which starts at 1."""
    from trackeval.metrics import CLEAR, HOTA

    data = sequence_data([scored_frame(truth.get(n, ()), one) for n, one in enumerate(frames, 1)])
    switches = CLEAR({"PRINT_CONFIG": False}).eval_sequence(data)["IDSW"]
    return PeopleScore(HOTA().eval_sequence(data), int(switches))


def together(scores: Sequence[PeopleScore]) -> PeopleScore:
    from trackeval.metrics import HOTA

    details = HOTA().combine_sequences(dict(enumerate(one.details for one in scores)))
    return PeopleScore(details, sum(one.switches for one in scores))

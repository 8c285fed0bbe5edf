"""The two steps of tracking: on to the next frame, and the use of a frame's detections."""

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.estimation.assignment import likeliest_pairs
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.multi_tracking import kalman, life_cycle
from tracking_nodes.core.multi_tracking.appearance import AppearanceGallery, describe
from tracking_nodes.core.multi_tracking.association import prior_odds
from tracking_nodes.core.multi_tracking.common_motion import shift_tracks, warp_tracks
from tracking_nodes.core.multi_tracking.correlation import CorrelationFilters
from tracking_nodes.core.multi_tracking.history import PastFrame
from tracking_nodes.core.multi_tracking.parameters import MultiTrackerParameters
from tracking_nodes.core.multi_tracking.records import SCORE
from tracking_nodes.core.multi_tracking.score_scale import rescale
from tracking_nodes.core.stamps import SECOND

_STEADY = np.zeros(2)


class TrackSteps:
    """It learns only from detections, which come in order, so `carry` can be repeated freely."""

    def __init__(self, parameters: MultiTrackerParameters) -> None:
        self.parameters = parameters
        self._gallery, self._filters = AppearanceGallery(), CorrelationFilters()
        self._counts = np.zeros(2, np.int64)
        self._shake, self._best_odds = np.zeros(2), np.full(1, np.nan)
        self._detected: int | None = None
        self._period = 0.0
        """Seconds between the detector's last two results."""

    @property
    def identities(self) -> int:
        return int(self._counts[1])

    def carry(self, before: PastFrame, frame: PastFrame) -> None:
        """Sets the tracks of `frame` from those of the one before it."""
        tracks = kalman.predicted(before.tracks, max(frame.stamp - before.stamp, 0) / SECOND)
        tracks = life_cycle.surviving(tracks, self.parameters.max_age)
        if frame.now_from_before is not None:
            warp_tracks(tracks, frame.now_from_before)
        if frame.pixels is not None:
            self._filters.follow(tracks, frame.pixels)
        frame.tracks = tracks

    def detect(self, frame: PastFrame, detections: Array) -> None:
        """Corrects, starts and ends the tracks of `frame`."""
        # The first result has only new objects, so it is trusted as after a long pause.
        last = frame.stamp - SECOND if self._detected is None else self._detected
        self._period, self._detected = (frame.stamp - last) / SECOND, frame.stamp
        if self.parameters.rescale_scores:
            rescale(detections, self._best_odds)
        tracks, measured = frame.tracks, kalman.measurements(detections)
        odds = prior_odds(tracks, detections)
        if frame.pixels is None:
            self._steady(frame, measured, odds)
        odds += kalman.log_likelihoods(tracks, measured, _STEADY)
        if frame.pixels is None or not len(detections):
            rows, columns = likeliest_pairs(odds)
            self._update(frame, detections, measured, rows, columns)
            return
        descriptors, clear = describe(frame.pixels, detections), _in_view(detections)
        distances = self._gallery.distances(tracks["key"].tolist(), descriptors)
        rows, columns = likeliest_pairs(odds + self._gallery.odds(distances, clear))
        self._gallery.calibrate(distances, rows, columns)
        keys = tracks["key"][rows].tolist()
        born = self._update(frame, detections, measured, rows, columns)
        living = frame.tracks["key"].tolist()
        keys += living[len(living) - len(born) :]
        boxes = dict(zip(living, kalman.boxes_of(frame.tracks).tolist(), strict=True))
        for key, column in zip(keys, [*columns, *born], strict=True):
            self._gallery.learn(key, descriptors[column], float(clear[column]))
            self._filters.learn(
                key, frame.pixels, Box(*boxes[key]), self._period * float(clear[column])
            )
        self._gallery.keep(living)
        self._filters.keep(living)

    def _steady(self, frame: PastFrame, measured: Array, odds: Array) -> None:
        """Without an image, a first assignment shows how the camera has moved."""
        rows, columns = likeliest_pairs(
            odds + kalman.log_likelihoods(frame.tracks, measured, self._shake)
        )
        shift_tracks(frame.tracks, rows, measured[columns], self._shake, self._period)

    def _update(
        self, frame: PastFrame, detections: Array, measured: Array, rows: Array, columns: Array
    ) -> Array:
        """Gives the detections that have started tracks, which are the last of the frame's."""
        tracks, start = frame.tracks, self.parameters.start_score
        kalman.correct(tracks, rows, measured[columns])
        life_cycle.record(tracks, rows, detections, columns, start)
        born = life_cycle.newcomers(tracks, kalman.boxes_of(tracks), detections, columns, start)
        if len(born):
            tracks = life_cycle.renewed(tracks, detections[born], start, self._counts)
            kalman.start(tracks[-len(born) :], measured[born])
        life_cycle.confirm(tracks, self._period, self._counts)
        frame.tracks = life_cycle.surviving(tracks, self.parameters.max_age)
        return born


def _in_view(detections: Array) -> Array:
    """The share of each box that no other covers. A weak box may be a mere duplicate."""
    shares = life_cycle.covered(detections, detections) * detections[:, SCORE]
    np.fill_diagonal(shares, 0)
    return 1 - shares.max(axis=1)

"""A constant-velocity Kalman filter for each box. Its noise is in proportion to the box's size.

Lengths below are in sides: the geometric mean of a box's width and height.
"""

import math

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.multi_tracking.records import SCORE

_CENTRE_NOISE = 0.03
"""Sides: the sigma of a sure detection's centre."""
_WIDTH_NOISE = 0.11
"""The sigma of its log width, which swings with a walker's stride."""
_HEIGHT_NOISE = 0.05
"""The sigma of its log height."""
_WEAK_NOISE = 1.8
"""A detection of score 0 has so many times more noise again, as it is usually half hidden."""
_ACROSS_AGILITY = 0.2
"""Sides a second: the sigma by which the velocity across the image changes in a second."""
_DOWN_AGILITY = 0.03
"""The same down the image. It is less, because most things move on the ground."""
_FOLLOWED_AGILITY = 3.0
"""Times more while a correlation filter follows it, which resolves the sway of each step."""
_SIZE_AGILITY = 0.06
"""The same for the rate of log width and log height."""
_SIZE_WANDER = 0.06
"""The sigma by which log width and log height drift in a second, as a pose changes."""
_FIRST_SPEED = 8.0
"""A new track's velocity is as uncertain as so many times its agility."""
_DAMPING = 0.07
"""The share of its velocity that a track loses in a second, so that a lost one comes to rest."""
_DRIFT_RATE = 0.18
"""Per measurement, of the innovations' running mean. It is far from 0 when the filter lags."""
_MANOEUVRE = 2.0
"""Agility grows by this factor of that mean's square, so a steady walker's box stays smooth."""
_TAILS = 2.0
"""Degrees of freedom of the Student's t errors: a box may span two objects, or half of one."""


@kernel
def side_of(mean: Array) -> float:
    return math.exp((mean[2] + mean[3]) / 2)


@kernel
def measurements(detections: Array) -> Array:
    """(detections, 2, 4): each as a track's mean, and the variances of that."""
    found = np.empty((len(detections), 2, 4))
    for index in range(len(detections)):
        x, y, w, h = detections[index, :4]
        weak = 1 + _WEAK_NOISE * (1 - detections[index, SCORE])
        centre = (_CENTRE_NOISE * weak) ** 2 * w * h
        found[index, 0] = x + w / 2, y + h / 2, math.log(w), math.log(h)
        found[index, 1] = centre, centre, (_WIDTH_NOISE * weak) ** 2, (_HEIGHT_NOISE * weak) ** 2
    return found


@kernel
def boxes_of(tracks: Array) -> Array:
    """(tracks, 4): x, y, w, h."""
    boxes = np.empty((len(tracks), 4))
    for index in range(len(tracks)):
        mean = tracks[index]["mean"]
        w, h = math.exp(mean[2]), math.exp(mean[3])
        boxes[index] = mean[0] - w / 2, mean[1] - h / 2, w, h
    return boxes


@kernel
def _agility(mean: Array, axis: int) -> float:
    if axis >= 2:
        return _SIZE_AGILITY
    return side_of(mean) * (_DOWN_AGILITY if axis else _ACROSS_AGILITY)


@kernel
def start(tracks: Array, measured: Array) -> None:
    """Each track begins at rest, on its measurement."""
    for index in range(len(tracks)):
        track = tracks[index]
        for axis in range(4):
            track["mean"][axis] = measured[index, 0, axis]
            track["variance"][axis] = measured[index, 1, axis]
            speed = _FIRST_SPEED * _agility(measured[index, 0], axis)
            track["velocity_variance"][axis] = speed**2


@kernel
def predicted(before: Array, seconds: float) -> Array:
    tracks = before.copy()
    kept = math.exp(-_DAMPING * seconds)
    for track in tracks:
        track["unseen"] += seconds
        for axis in range(4):
            agility = _agility(track["mean"], axis) * (1 + _MANOEUVRE * track["drift"][axis] ** 2)
            agility *= _FOLLOWED_AGILITY if track["followed"] and axis < 2 else 1.0
            noise = agility**2 * seconds
            cross, of_velocity = track["cross"][axis], track["velocity_variance"][axis]
            track["mean"][axis] += seconds * track["velocity"][axis]
            track["velocity"][axis] *= kept
            track["variance"][axis] += seconds * (2 * cross + seconds * (of_velocity + noise / 3))
            track["variance"][axis] += seconds * _SIZE_WANDER**2 * (axis >= 2)
            track["cross"][axis] = kept * (cross + seconds * (of_velocity + noise / 2))
            track["velocity_variance"][axis] = kept**2 * of_velocity + noise
        track["followed"] = False
    return tracks


@kernel
def log_likelihoods(tracks: Array, measured: Array, shake: Array) -> Array:
    """(tracks, measurements), per side of the centre. `shake` is more variance in x and y."""
    found = np.empty((len(tracks), len(measured)))
    for row in range(len(tracks)):
        mean, variance = tracks[row]["mean"], tracks[row]["variance"]
        area = side_of(mean) ** 2
        for column in range(len(measured)):
            distance, volume = 0.0, 1.0
            for axis in range(4):
                spread = variance[axis] + measured[column, 1, axis]
                spread += shake[axis] if axis < 2 else 0.0
                distance += (measured[column, 0, axis] - mean[axis]) ** 2 / spread
                volume *= spread
            tail = (_TAILS + 4) * math.log(1 + distance / _TAILS)
            found[row, column] = -(tail + math.log(volume / area**2)) / 2
    return found


@kernel
def correct(tracks: Array, rows: Array, measured: Array) -> None:
    """Those rows, each by its measurement: of all four axes, or of the centre alone."""
    axes = measured.shape[2]
    for index in range(len(rows)):
        track, distance = tracks[rows[index]], 0.0
        for axis in range(axes):
            spread = track["variance"][axis] + measured[index, 1, axis]
            distance += (measured[index, 0, axis] - track["mean"][axis]) ** 2 / spread
        outlying = max((_TAILS + distance) / (_TAILS + axes), 1.0)
        for axis in range(axes):
            variance, cross = track["variance"][axis], track["cross"][axis]
            spread = variance + outlying * measured[index, 1, axis]
            innovation = measured[index, 0, axis] - track["mean"][axis]
            sigmas = innovation / math.sqrt(spread)
            track["drift"][axis] += _DRIFT_RATE * (sigmas - track["drift"][axis])
            track["mean"][axis] += variance / spread * innovation
            track["velocity"][axis] += cross / spread * innovation
            track["variance"][axis] -= variance**2 / spread
            track["cross"][axis] -= variance * cross / spread
            track["velocity_variance"][axis] -= cross**2 / spread

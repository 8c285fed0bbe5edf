"""How a picture's brightness has changed as a whole, and how noisy it is."""

from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array

_POINTS = 400
_GAINS = (0.2, 5.0)
_RANKS = np.array([(a, b) for a in (0.05, 0.15, 0.3, 0.45) for b in (0.55, 0.7, 0.85, 0.95)])


class Exposure(NamedTuple):
    table: Array | None
    """For cv2.LUT, from the earlier picture's values to the present ones. None if they agree."""
    noise: float
    """The deviation, in grey levels, of what differs after that."""


def match_exposure(earlier: Array, present: Array, valid: Array) -> Exposure:
    """Fits a line to each channel by least median, so that movers in under half do not count."""
    places = np.flatnonzero(valid[2::5, 2::5])
    if len(places) < 8:
        return Exposure(None, 0.0)
    rows, columns = np.divmod(places[:: len(places) // _POINTS + 1], valid[2::5, 2::5].shape[1])
    before, now = (p[2::5, 2::5][rows, columns].T.astype(np.float32) for p in (earlier, present))
    unchanged = _middle(np.abs(now - before))
    if unchanged.max() <= 1:
        return Exposure(None, 1.5 * float(unchanged.mean()))
    gains, offsets, errors = np.array([_line(*pair) for pair in zip(before, now, strict=True)]).T
    if (unchanged < 1.3 * errors + 1).all():
        return Exposure(None, 1.5 * float(unchanged.mean()))
    table = np.arange(256)[:, None] * gains + offsets
    return Exposure(np.rint(table).clip(0, 255).astype(np.uint8)[None], 1.5 * float(errors.mean()))


def _line(before: Array, now: Array) -> tuple[float, float, float]:
    """Gain, offset and median error. A plain gain is preferred, as a camera's exposure gives."""
    plain = float(np.clip(_middle((now + 0.5) / (before + 0.5)), *_GAINS))
    error = float(_middle(np.abs(np.minimum(plain * before, 255) - now)))
    ends = np.argsort(before, kind="stable")[(_RANKS * len(before)).astype(int)]
    rise, run = (values[ends[:, 1]] - values[ends[:, 0]] for values in (now, before))
    gains = np.append(rise[run > 20] / run[run > 20], 1).clip(*_GAINS)[:, None]
    offsets = _middle(now - gains * before)[:, None]
    errors = _middle(np.abs((gains * before + offsets).clip(0, 255) - now))
    best = errors.argmin()
    if errors[best] < 0.7 * error - 0.5:
        return gains[best, 0], offsets[best, 0], errors[best]
    return plain, 0.0, error


def _middle(values: Array) -> Array:
    half = values.shape[-1] // 2
    return np.partition(values, half)[..., half]

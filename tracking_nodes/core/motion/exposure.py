"""How a picture's brightness has changed as a whole, and how noisy it is."""

from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array

_POINTS = 400
"""The most pixels to which a change of exposure is fitted."""
_GAINS = (0.2, 5.0)
"""The least and the most gain that is tried."""
_RANKS = np.array([(a, b) for a in (0.05, 0.15, 0.3, 0.45) for b in (0.55, 0.7, 0.85, 0.95)])


class ExposureChange(NamedTuple):
    table: Array | None
    """For cv2.LUT, from the earlier picture's values to the present ones. None if they agree."""
    noise: float
    """The deviation, in grey levels, of what differs after that."""


def match_exposure(earlier: Array, present: Array, valid: Array) -> ExposureChange:
    """Fits a line to each channel by least median, so that movers in under half do not count."""
    grid = valid[2::5, 2::5] > 0
    places = np.flatnonzero(grid)
    if len(places) < 8:
        return ExposureChange(None, 0.0)
    rows, columns = np.divmod(places[:: len(places) // _POINTS + 1], grid.shape[1])
    pixels = (5 * rows + 2) * valid.shape[1] + 5 * columns + 2
    before, now = (
        one.reshape(-1, 3).take(pixels, 0).T.astype(np.float32, order="C")
        for one in (earlier, present)
    )
    unchanged = _middle(np.abs(now - before))
    if unchanged.max() <= 1:
        return ExposureChange(None, 1.5 * float(unchanged.sum()) / 3)
    gains, offsets, errors = _lines(before, now)
    if (unchanged < 1.3 * errors + 1).all():
        return ExposureChange(None, 1.5 * float(unchanged.sum()) / 3)
    table = np.arange(256)[:, None] * gains + offsets
    return ExposureChange(
        np.rint(table).clip(0, 255).astype(np.uint8)[None], 1.5 * float(errors.mean())
    )


def _lines(before: Array, now: Array) -> tuple[Array, Array, Array]:
    """Each channel's gain, offset and median error.

    A plain gain is preferred, as a camera's exposure gives. The other lines tried have a gain of 1,
    or pass through a dark and a bright point.
    """
    channels = np.arange(3)
    ranked = np.argsort(before.astype(np.uint8), kind="stable")
    ends = ranked[:, (_RANKS * before.shape[1]).astype(int)]
    rise, run = (np.diff(one[channels[:, None, None], ends])[..., 0] for one in (now, before))
    gains = np.ones((3, len(_RANKS) + 2), np.float32)
    gains[:, 0] = _middle((now + 0.5) / (before + 0.5))
    np.divide(rise, run, out=gains[:, 1:-1], where=run > 20)
    scaled = gains.clip(*_GAINS, out=gains)[..., None] * before[:, None]
    offsets = _middle(now[:, None] - scaled)
    offsets[:, 0] = 0
    errors = _middle(np.abs((scaled + offsets[..., None]).clip(0, 255) - now[:, None]))
    best = errors.argmin(axis=1)
    best *= errors[channels, best] < 0.7 * errors[:, 0] - 0.5
    return gains[channels, best], offsets[channels, best], errors[channels, best]


def _middle(values: Array) -> Array:
    """The median of each row. It reorders them."""
    half = values.shape[-1] // 2
    values.partition(half)
    return values[..., half]

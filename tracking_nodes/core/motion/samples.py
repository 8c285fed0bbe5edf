"""Each pixel's recent colours, and the compiled loops that compare with them and renew them.

Samples are replaced in a fixed order, and a pixel learns only from itself.
"""

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel

COUNT = 16
PLANES = 6
"""Of the state, which are these:"""
AGE = 0
"""Seconds for which the samples have been confirmed; 0 if there are none."""
RESTED = 1
"""Seconds for which a changed pixel has kept its new colour."""
_BUSY = 2
"""Seconds spent inside movers, less those spent outside."""
_SCATTER = 3
"""The running median of the distance to the mean colour."""
_FLICKER = 4
"""The share of recent frames in which the pixel crossed its threshold."""
_WAS_CHANGED = 5

_BRIEFEST_REST, _BRIEFEST_BUSTLE = 0.4, 1.0
_KEPT = 3
"""So many samples outlast a thing that comes to rest, so that it can move on without a ghost."""


@kernel
def _distance(blue: float, green: float, red: float) -> float:
    """Of a difference in colour: that in brightness or that in hue, whichever is more."""
    return max(0.25 * abs(blue + 2 * green + red), abs(red - green), 0.75 * abs(blue - green))


@kernel
def compare(
    samples: Array, state: Array, colour: Array, seen: Array, slack: Array, floor: float, unit: int
) -> Array:
    """The distance to the second nearest sample, with the pixel's own threshold as `unit`."""
    evidence = np.zeros(seen.shape, np.uint8)
    for y in range(seen.shape[0]):
        for x in range(seen.shape[1]):
            if not seen[y, x] or state[AGE, y, x] == 0:
                continue
            b, g, r = float(colour[y, x, 0]), float(colour[y, x, 1]), float(colour[y, x, 2])
            limit = max(floor, 3.0 * state[_SCATTER, y, x]) + slack[y, x]
            limit *= 1 + 6 * max(state[_FLICKER, y, x] - 0.08, 0.0)
            nearest = second = 999.0
            for n in range(COUNT):
                distance = _distance(
                    b - samples[n, y, x, 0], g - samples[n, y, x, 1], r - samples[n, y, x, 2]
                )
                second = min(second, max(nearest, distance))
                nearest = min(nearest, distance)
                if second < limit:
                    break
            evidence[y, x] = min(unit * second / limit, 255.0)
    return evidence


@kernel
def absorb(
    samples: Array,
    state: Array,
    mean: Array,
    colour: Array,
    last: Array,
    seen: Array,
    suspect: Array,
    seconds: float,
    patience: float,
    floor: float,
) -> None:
    """A pixel starts afresh if it is new, or has rested at another colour for more than its age."""
    for y in range(seen.shape[0]):
        for x in range(seen.shape[1]):
            if not seen[y, x]:
                continue
            rested, age = 0.0, state[AGE, y, x]
            if suspect[y, x]:
                b, g, r = float(colour[y, x, 0]), float(colour[y, x, 1]), float(colour[y, x, 2])
                if _distance(b - last[y, x, 0], g - last[y, x, 1], r - last[y, x, 2]) < floor:
                    rested = state[RESTED, y, x] + seconds
                else:
                    last[y, x, 0], last[y, x, 1], last[y, x, 2] = b, g, r
            if age == 0 or rested > min(age + _BRIEFEST_REST, patience):
                state[AGE, y, x] = max(rested, seconds)
                state[_BUSY, y, x] = rested = 0.0
                for c in range(3):
                    mean[y, x, c] = colour[y, x, c]
                    for n in range(COUNT if age == 0 else COUNT - _KEPT):
                        samples[n, y, x, c] = colour[y, x, c]
            state[RESTED, y, x] = rested


@kernel
def learn(
    slot: Array,
    state: Array,
    mean: Array,
    colour: Array,
    seen: Array,
    changed: Array,
    moving: Array,
    rate: float,
    seconds: float,
    patience: float,
) -> None:
    """What does not move goes into `slot`, and so does what never stops moving, such as water."""
    for y in range(seen.shape[0]):
        for x in range(seen.shape[1]):
            if not seen[y, x]:
                continue
            age, crossed = state[AGE, y, x], changed[y, x] != state[_WAS_CHANGED, y, x]
            state[_WAS_CHANGED, y, x] = changed[y, x]
            if moving[y, x]:
                longest = min(age, patience) + _BRIEFEST_BUSTLE
                state[_BUSY, y, x] = min(state[_BUSY, y, x] + seconds, longest + 1)
                if state[_BUSY, y, x] < longest:
                    continue
            else:
                state[_BUSY, y, x] = max(state[_BUSY, y, x] - seconds, 0.0)
                state[AGE, y, x] = age + seconds
            share = max(rate, seconds / (age + seconds))
            b, g = colour[y, x, 0] - mean[y, x, 0], colour[y, x, 1] - mean[y, x, 1]
            r = colour[y, x, 2] - mean[y, x, 2]
            step = 0.08 + 0.02 * abs(state[_SCATTER, y, x])
            state[_SCATTER, y, x] += step if _distance(b, g, r) > state[_SCATTER, y, x] else -step
            # The tiny addend keeps a quiet pixel off the denormal numbers, which are slow.
            state[_FLICKER, y, x] += 0.02 * (crossed - state[_FLICKER, y, x]) + 1e-9
            for c, difference in enumerate((b, g, r)):
                mean[y, x, c] += share * difference + 1e-9
                slot[y, x, c] = colour[y, x, c]

"""Each pixel's recent colours, and the compiled loops that compare with them and renew them.

Samples are replaced in a fixed order, and a pixel learns only from itself. The kernels take
pictures as planes of flattened pixels. Those that visit every pixel keep to narrow types and avoid
branches, so that the compiler can use vector instructions.
"""

from typing import Any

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
_TINY = np.float32(1e-9)
"""An addend that keeps a quiet pixel off the denormal numbers, which are slow."""
_BLOCK = 64
"""Pixels that are compared together."""
_QUARTERS = 4
"""Distances are in quarters of a grey level, which makes them whole numbers."""


@kernel
def _distance(blue: Any, green: Any, red: Any) -> Any:
    """Of a difference in colour: that in brightness or that in hue, whichever is more.

    It keeps its arguments' type, which numba would otherwise widen.
    """
    kind = type(blue)
    brightness = abs(kind(blue + green + green + red))
    redness, blueness = abs(kind(red - green)), abs(kind(blue - green))
    return max(brightness, max(kind(kind(4) * redness), kind(kind(3) * blueness)))


@kernel
def thresholds(state: Array, seen: Array, slack: Array, floor: float) -> Array:
    """The distance at which each pixel has changed; infinite where that cannot be told."""
    limits = np.empty(len(seen), np.float32)
    for i in range(len(seen)):
        limit = max(np.float32(floor), np.float32(3) * state[_SCATTER, i]) + np.float32(slack[i])
        flicker = max(state[_FLICKER, i] - np.float32(0.08), np.float32(0))
        limit *= np.float32(_QUARTERS) * (np.float32(1) + np.float32(6) * flicker)
        limits[i] = limit if (seen[i] != 0) & (state[AGE, i] != 0) else np.float32(np.inf)
    return limits


@kernel
def compare(samples: Array, colour: Array, limits: Array, unit: int) -> Array:
    """The distance to the second nearest sample, with the pixel's own limit as `unit`.

    A block's search ends once all its pixels are within their limits, mostly after two samples.
    """
    evidence = np.empty(len(limits), np.uint8)
    nearest, second = np.empty(_BLOCK, np.int16), np.empty(_BLOCK, np.int16)
    for start in range(0, len(limits), _BLOCK):
        count = min(_BLOCK, len(limits) - start)
        nearest[:] = second[:] = 9999
        for n in range(COUNT):
            changed = np.int32(0)
            for k in range(count):
                i = np.uint64(start + k)
                distance = _distance(
                    np.int16(np.int16(colour[0, i]) - np.int16(samples[n, 0, i])),
                    np.int16(np.int16(colour[1, i]) - np.int16(samples[n, 1, i])),
                    np.int16(np.int16(colour[2, i]) - np.int16(samples[n, 2, i])),
                )
                second[k] = min(second[k], max(nearest[k], distance))
                nearest[k] = min(nearest[k], distance)
                changed = np.int32(changed + (np.float32(second[k]) >= limits[i]))
            if not changed:
                break
        for k in range(count):
            i = np.uint64(start + k)
            ratio = np.float32(unit) * np.float32(second[k]) / limits[i]
            evidence[i] = np.int32(min(ratio, np.float32(255)))
    return evidence


@kernel
def unsettled(state: Array, seen: Array, suspect: Array) -> Array:
    """The few pixels in view that are `suspect` or new. All others stop resting."""
    found = np.empty(len(seen), np.bool_)
    for i in range(len(seen)):
        found[i] = (seen[i] != 0) & ((suspect[i] != 0) | (state[AGE, i] == 0))
        state[RESTED, i] *= np.float32((seen[i] == 0) | (suspect[i] != 0))
    return found


@kernel
def time_rest(
    state: Array, colour: Array, last: Array, pixels: Array, seconds: float, floor: float
) -> None:
    """Counts how long each of those pixels has kept the colour that `last` holds for it."""
    for i in pixels:
        distance = _distance(
            np.float32(colour[0, i]) - np.float32(last[0, i]),
            np.float32(colour[1, i]) - np.float32(last[1, i]),
            np.float32(colour[2, i]) - np.float32(last[2, i]),
        )
        if distance < _QUARTERS * floor:
            state[RESTED, i] += seconds
        else:
            state[RESTED, i] = 0
            last[0, i], last[1, i], last[2, i] = colour[0, i], colour[1, i], colour[2, i]


@kernel
def absorb(
    samples: Array,
    state: Array,
    mean: Array,
    colour: Array,
    pixels: Array,
    seconds: float,
    patience: float,
) -> None:
    """A pixel starts afresh if it is new, or has rested at another colour for more than its age."""
    for i in pixels:
        age, rested = state[AGE, i], state[RESTED, i]
        if age == 0 or rested > min(age + _BRIEFEST_REST, patience):
            state[AGE, i] = max(rested, seconds) if age else seconds
            state[_BUSY, i] = state[RESTED, i] = 0.0
            for c in range(3):
                mean[c, i] = colour[c, i]
                for n in range(COUNT if age == 0 else COUNT - _KEPT):
                    samples[n, c, i] = colour[c, i]


@kernel
def learning_rates(
    state: Array, seen: Array, moving: Array, rate: float, seconds: float, patience: float
) -> Array:
    """Ages the pixels. What moves has a rate of 0, unless it never stops moving, as water does."""
    rates, zero, one = np.empty(len(seen), np.float32), np.float32(0), np.float32(1)
    for i in range(len(seen)):
        age, busy, step = state[AGE, i], state[_BUSY, i], np.float32(seconds) if seen[i] else zero
        longest = min(age, np.float32(patience)) + np.float32(_BRIEFEST_BUSTLE)
        busy = min(busy + step, longest + one) if moving[i] else max(busy - step, zero)
        state[_BUSY, i], state[AGE, i] = busy, age if moving[i] else age + step
        learns = (seen[i] != 0) & ((moving[i] == 0) | (busy >= longest))
        rates[i] = max(np.float32(rate), step / (age + step)) if learns else zero
    return rates


@kernel
def learn_unrest(
    state: Array, mean: Array, colour: Array, seen: Array, changed: Array, rates: Array
) -> None:
    """Follows the scatter and the flicker of the pixels that learn."""
    scatter, flicker, was_changed = state[_SCATTER], state[_FLICKER], state[_WAS_CHANGED]
    for i in range(len(rates)):
        distance = _distance(
            np.float32(colour[0, i]) - mean[0, i],
            np.float32(colour[1, i]) - mean[1, i],
            np.float32(colour[2, i]) - mean[2, i],
        )
        step = np.float32(0.08) + np.float32(0.02) * abs(scatter[i])
        step = step if distance > np.float32(_QUARTERS) * scatter[i] else -step
        scatter[i] += step if rates[i] else np.float32(0)
    for i in range(len(rates)):
        now, before = np.float32(changed[i]), was_changed[i]
        step = np.float32(0.02) * (abs(now - before) - flicker[i]) + _TINY
        flicker[i] += step if rates[i] else np.float32(0)
        was_changed[i] = now if seen[i] else before


@kernel
def learn_colour(slot: Array, mean: Array, colour: Array, rates: Array) -> None:
    """The pixels that learn go into the mean, and replace their sample in `slot`."""
    for c in range(3):
        for i in range(len(rates)):
            new, old = colour[c, i], slot[c, i]
            mean[c, i] += rates[i] * (np.float32(new) - mean[c, i]) + _TINY
            slot[c, i] = new if rates[i] else old

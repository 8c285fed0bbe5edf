"""Pairs of like descriptors, by Hamming distance."""

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel

_MAX_DISTANCE = 64
"""Hamming distance, of 256 bits. Unrelated descriptors differ in about 128."""
_MAX_GUIDED_DISTANCE = 80
"""The same near a predicted pixel, where few candidates make a chance match less likely."""
_RATIO = 0.85
"""Lowe's ratio of the best distance to the second best. Less gives fewer, surer matches."""
_GUIDED_RATIO = 0.9
"""The same near a predicted pixel: looser, since the place is evidence too."""
_SAME_CORNER = 6.0
"""Pixels. A second best this near is the same corner at another level, and is ignored."""
_NONE = 1000
"""A distance above any real one, which still fits an int32 when shifted by 20 bits."""


def match(
    a_descriptors: Array, b_descriptors: Array, b_pixels: Array | None = None
) -> tuple[Array, Array]:
    """The indices of pairs that are each other's nearest, and clearly so.

    With `b_pixels`, the same corner at another pyramid level does not count as a rival.
    """
    if b_pixels is None:
        b_pixels = np.full((len(b_descriptors), 2), np.nan)
    chosen = _match(_words(a_descriptors), _columns(b_descriptors), _rows(b_pixels))
    ia = np.flatnonzero(chosen >= 0)
    return ia, chosen[ia]


def match_near(
    a_descriptors: Array, a_pixels: Array, b_descriptors: Array, b_pixels: Array, radius: float
) -> tuple[Array, Array]:
    """One-to-one pairs within `radius` of `a_pixels`, where a's are expected in b; NaN skips."""
    order = np.argsort(b_pixels[:, 0], kind="stable")
    a_xy, b_xy = _rows(a_pixels), _rows(b_pixels[order])
    spans = np.searchsorted(b_xy[0], np.stack([a_xy[0] - radius, a_xy[0] + radius + 1e-3]))
    a, b = _words(a_descriptors), _words(b_descriptors[order])
    chosen = _match_near(a, a_xy, b, b_xy, spans, float(radius))
    ia = np.flatnonzero(chosen >= 0)
    return ia, order[chosen[ia]]


def warm_up() -> None:
    descriptors, pixels = np.zeros((2, 32), np.uint8), np.zeros((2, 2))
    match(descriptors, descriptors)
    match_near(descriptors, pixels, descriptors, pixels, 1.0)


def _words(descriptors: Array) -> Array:
    # Always a copy: numba would compile again for a read-only or unaligned array.
    return np.array(descriptors, np.uint8, order="C").reshape(-1, 32).view(np.uint64)


def _columns(descriptors: Array) -> Array:
    return _words(descriptors).T.copy()


def _rows(pixels: Array) -> Array:
    return np.array(pixels.T, np.float32, order="C")


@kernel
def _ones(word: np.uint64) -> np.int64:
    """The compiler knows this idiom, and emits the processor's own instruction."""
    word -= (word >> np.uint64(1)) & np.uint64(0x5555555555555555)
    pairs = np.uint64(0x3333333333333333)
    word = (word & pairs) + ((word >> np.uint64(2)) & pairs)
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return np.int64((word * np.uint64(0x0101010101010101)) >> np.uint64(56))


@kernel
def _match(a: Array, b: Array, b_xy: Array) -> Array:
    count = b.shape[1]
    chosen = np.full(len(a), -1)
    # A key is a distance above an index, so that a plain minimum finds both.
    none = np.int32(_NONE << 20)
    keys = np.empty(count, np.int32)
    owners = np.full(count, none)
    for i in range(len(a)):
        a0, a1, a2, a3 = a[i, 0], a[i, 1], a[i, 2], a[i, 3]
        for j in range(count):
            low = _ones(a0 ^ b[0, j]) + _ones(a1 ^ b[1, j])
            keys[j] = (low + _ones(a2 ^ b[2, j]) + _ones(a3 ^ b[3, j])) << 20
        best = none
        for j in range(count):
            best = min(best, np.int32(keys[j] | j))
            owners[j] = min(owners[j], np.int32(keys[j] | i))
        if best >> 20 > _MAX_DISTANCE:
            continue
        nearest = best & 0xFFFFF
        x, y = b_xy[0, nearest], b_xy[1, nearest]
        keys[nearest] = rival = none
        for j in range(count):
            dx, dy = b_xy[0, j] - x, b_xy[1, j] - y
            same = dx * dx + dy * dy < np.float32(_SAME_CORNER**2)
            rival = min(rival, np.int32(keys[j] | (none * same)))
        if best >> 20 < _RATIO * (rival >> 20):
            chosen[i] = nearest
    for i in range(len(a)):
        if chosen[i] >= 0 and owners[chosen[i]] & 0xFFFFF != i:
            chosen[i] = -1
    return chosen


@kernel
def _match_near(a: Array, a_xy: Array, b: Array, b_xy: Array, spans: Array, radius: float) -> Array:
    chosen = np.full(len(a), -1)
    owners = np.full(len(b), -1)
    owned_at = np.full(len(b), _NONE)
    near, distances = np.empty(len(b), np.int64), np.empty(len(b), np.int64)
    for i in range(len(a)):
        count, best, nearest = 0, _NONE, -1
        for j in range(spans[0, i], spans[1, i]):
            if (b_xy[0, j] - a_xy[0, i]) ** 2 + (b_xy[1, j] - a_xy[1, i]) ** 2 <= radius**2:
                distance = 0
                for word in range(4):
                    distance += int(_ones(a[i, word] ^ b[j, word]))
                near[count], distances[count] = j, distance
                count += 1
                if distance < best:
                    best, nearest = distance, j
        if best > _MAX_GUIDED_DISTANCE or best >= owned_at[nearest]:
            continue
        clear = True
        for k in range(count):
            dx, dy = b_xy[0, near[k]] - b_xy[0, nearest], b_xy[1, near[k]] - b_xy[1, nearest]
            if best >= _GUIDED_RATIO * distances[k] and dx * dx + dy * dy >= _SAME_CORNER**2:
                clear = False
        if clear:
            if owners[nearest] >= 0:
                chosen[owners[nearest]] = -1
            chosen[i], owners[nearest], owned_at[nearest] = nearest, i, best
    return chosen

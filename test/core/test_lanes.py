"""SIMD vectors give what NumPy gives."""

import numba
import numpy as np
import pytest

from tracking_nodes.core import lanes

BYTES = np.random.default_rng(0).integers(0, 256, (4, 16), np.uint8)


def test_floats_are_loaded_gathered_compared_and_stored():
    @numba.njit
    def run(pixels, offsets, out):
        row = lanes.floats(pixels, 3)
        lanes.store(out, 0, lanes.floor(lanes.sqrt(2 * row + 1) - row / 7))
        first, second = lanes.gather_pairs(pixels, 20, lanes.floats(offsets, 0))
        lanes.store(out, 16, lanes.where_above(first, 100, second, -1))
        bits = lanes.above(row, 128)
        return lanes.total(row), bits, lanes.first_lane(bits)

    flat, out, offsets = BYTES.ravel(), np.zeros((2, 16), np.float32), np.arange(-20, 44, 4)
    total, bits, first = run(BYTES, offsets.astype(float), out)
    row = flat[3:19].astype(float)
    assert out[0].tolist() == np.floor(np.sqrt(2 * row + 1) - row / 7).tolist()
    following = flat[21 + offsets].astype(int)
    assert out[1].tolist() == np.where(flat[20 + offsets] > 100, following, -1).tolist()
    assert (total, bits) == (row.sum(), (row > 128) @ 2 ** np.arange(16))
    assert first == np.argmax(row > 128)


def test_doubles_keep_their_precision():
    @numba.njit
    def run(values, out):
        lanes.store(out, 0, lanes.doubles(values, 1) - lanes.doubles_of((1.0, 2.0, 3.0)))

    values, out = np.arange(9) + 1e-12, np.zeros(8)
    run(values, out)
    assert out == pytest.approx(values[1:] - (1, 2, 3, 0, 0, 0, 0, 0), abs=1e-15)

import numpy as np
import pytest
from support.fusion import Yard, person


def test_a_walkers_speed_is_right_although_three_sweeps_in_ten_are_lost():
    yard = Yard(lambda time: [person(5, time - 1.5)], planar=True)
    for tenth in np.flatnonzero(np.isin(np.arange(30) % 10, (1, 4, 5), invert=True)):
        fused = yard.step(tenth / 10)
    (walker,) = fused.objects
    assert walker.velocity == pytest.approx((0, 1), abs=0.15)

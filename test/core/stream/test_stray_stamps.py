import pytest

from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.timeline import Order, Timeline

DAYS = 3 * 86_400


def orders(*seconds):
    timeline = Timeline()
    return [timeline.add(round(one * SECOND)) for one in seconds][2:]


@pytest.mark.parametrize("stray", [0, 100 + DAYS])
def test_one_stray_stamp_is_left_out(stray):
    assert orders(100, 100.1, stray, 100.2) == [Order.STRAY, Order.IN_ORDER]


def test_a_clock_that_is_set_costs_one_reading():
    assert orders(100, 100.1, DAYS, DAYS + 0.1) == [Order.STRAY, Order.IN_ORDER]


def test_a_looping_video_and_nightly_pictures_lose_none():
    assert orders(0, 0.9, 0) == [Order.REWOUND]
    assert orders(100, 160, DAYS) == [Order.IN_ORDER]

import numpy as np
import pytest

from tracking_nodes.core.gesture.gesture import Gesture
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.pipeline import Pipeline
from tracking_nodes.core.stream.readings import Scan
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


def test_a_second_sensor_that_lags_behind_a_loop_does_not_rewind_it_again():
    pipeline = Pipeline(Gesture, {})
    first, second = "scan", "scan2"
    for name, tenths in ((second, 48), (first, 50), (first, 1), (second, 49), (second, 1)):
        pipeline.add(name, Scan(tenths * SECOND // 10, name, np.ones(9), 0.0, 0.1, 0.0, 0.1, 9.0))
    assert pipeline.rewinds == 1
    assert [one.stamp for one in pipeline.matcher.channels[second].queue] == [SECOND // 10]

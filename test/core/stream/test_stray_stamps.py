"""Only a sustained jump in time is a rewind, and an odd stamp costs its own reading."""

import numpy as np
import pytest
from support.probe import Probe

from tracking_nodes.core.gesture.gesture import Gesture
from tracking_nodes.core.stamps import SECOND, nanoseconds
from tracking_nodes.core.stream.pipeline import Pipeline
from tracking_nodes.core.stream.readings import Reading, Scan
from tracking_nodes.core.stream.timeline import Timeline

START = 1_700_000_000
DAYS = 3 * 86_400
OFFSETS = [-START, -3600, -0.75, 0.75, 5, 3600, DAYS]


def admitted(seconds):
    """The times that come out, and the number of rewinds."""
    timeline = Timeline()
    verdicts = [timeline.add(Reading(nanoseconds(one), "")) for one in seconds]
    verdicts.append(timeline.finish())
    times = [reading.stamp / SECOND for one in verdicts for reading in one.readings]
    return pytest.approx(times, abs=1e-6, rel=0), sum(one.rewound for one in verdicts)


def steady(rate, count=400, start=START):
    return start + np.arange(count) / rate


@pytest.mark.parametrize("rate", [5, 30, 400])
@pytest.mark.parametrize("offset", OFFSETS)
def test_one_odd_stamp_is_left_out(rate, offset):
    times = steady(rate)
    times[50] += offset
    assert admitted(times) == (np.delete(times, 50).tolist(), 0)


@pytest.mark.parametrize("rate", [10, 400])
@pytest.mark.parametrize("offset", [*OFFSETS, -0.2, 0.2])
@pytest.mark.parametrize("count", [1, 2, 4])
def test_a_few_odd_stamps_are_no_rewind_and_time_never_goes_back(rate, offset, count):
    times = steady(rate, 20 * rate)
    times[50 : 50 + count] += offset
    kept, rewinds = admitted(times)
    assert rewinds == 0
    assert np.diff(kept.expected).min() >= 0
    assert kept.expected[-1] == pytest.approx(times[-1], abs=1e-6, rel=0)


@pytest.mark.parametrize("rate", [0.1, 10, 400])
@pytest.mark.parametrize("offset", [-3600, -150, 2, 3600, DAYS])
def test_a_sustained_jump_loses_no_reading(rate, offset):
    times = steady(rate)
    times[200:] += offset
    assert admitted(times) == (times.tolist(), offset < 0)


@pytest.mark.parametrize("times", [[0, 0.1, 0.2, 0.3] * 2, [100, 160, DAYS], [1, 1.1, 1.2, 4]])
def test_a_looping_clip_nightly_pictures_and_a_last_gap_lose_none(times):
    assert admitted(times)[0] == times


@pytest.mark.parametrize("name", ["image", "depth"])
@pytest.mark.parametrize("offset", OFFSETS)
def test_an_odd_stamp_on_any_input_costs_one_step_and_is_named(name, offset):
    pipeline, steps = Pipeline(Probe, {}), []
    pipeline.add("camera_info", Reading(0, "camera"))
    for index in range(40):
        for one in ("image", "depth"):
            odd = nanoseconds(offset) if (one, index) == (name, 20) else 0
            pipeline.add(one, Reading(START * SECOND + index * SECOND // 10 + odd, "camera"))
        steps += pipeline.steps()
    assert (len(steps), pipeline.summary()["dropped"], pipeline.rewinds) == (39, 1, 0)
    assert f"left out 1 of {name}'s messages" in pipeline.matcher.channels[name].odd_stamps


def test_a_gap_that_another_input_vouches_for_delays_nothing():
    timeline = Timeline()
    for tenths in (1, 2, 3):
        timeline.add(Reading(tenths * SECOND // 10, ""))
    assert timeline.add(Reading(5 * SECOND, ""), witnesses=[5 * SECOND]).readings


def test_a_second_sensor_that_lags_behind_a_loop_does_not_rewind_it_again():
    pipeline = Pipeline(Gesture, {})
    first, second = "scan", "scan2"
    arrivals = [(second, 48), (first, 50), (first, 1), (first, 2), (first, 3), (second, 49)]
    for name, tenths in (*arrivals, (second, 1)):
        pipeline.add(name, Scan(tenths * SECOND // 10, name, np.ones(9), 0.0, 0.1, 0.0, 0.1, 9.0))
    assert pipeline.rewinds == 1
    assert [one.stamp for one in pipeline.matcher.channels[second].queue] == [SECOND // 10]

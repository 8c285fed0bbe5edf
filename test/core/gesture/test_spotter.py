import math

import numpy as np
import pytest
from support.data import real

from tracking_nodes.benchmarks.gesture.people import GestureTally, read_paths, spot_path
from tracking_nodes.core.gesture.air_spotter import AirSpotter
from tracking_nodes.core.gesture.phrases import Limits
from tracking_nodes.core.gesture.spotter import PathSample, WallSpotter

REST, PAUSE = (0.0, 0.0), None


def through(*places, rate=30):
    """Straight moves of 0.5 s, and pauses of 0.4 s."""
    path = [places[0]]
    for place in places[1:]:
        count = round(rate * (0.5 if place else 0.4))
        shares = (1 - np.cos(np.linspace(0, math.pi, count + 1)[1:, None])) / 2
        path += list(path[-1] + shares * np.subtract(place or path[-1], path[-1]))
    return path


def ring(degrees, radius=0.2, centre=(0, 0.6)):
    angles = np.radians(np.linspace(0, degrees, abs(degrees) // 10))
    return list(centre + radius * np.column_stack([np.cos(angles), np.sin(angles)]))


def spot(path, on_wall=False, rate=30, **evidence):
    spotter, noise = (WallSpotter if on_wall else AirSpotter)(Limits()), np.random.default_rng(0)
    found = [
        spotter.add(PathSample(i / rate, *noise.normal(place, 0.004), place[1] < 0.1, **evidence))
        for i, place in enumerate(path)
    ]
    return [verdict.name for verdict in (*found, spotter.end()) if verdict]


@pytest.mark.parametrize("rate", [10, 30, 100])
@pytest.mark.parametrize(
    ("start", "end", "name"),
    [
        ((0.3, 0.6), (-0.3, 0.6), "swipe_left"),
        ((-0.3, 0.6), (0.3, 0.65), "swipe_right"),
        ((0, 0.45), (0.05, 0.9), "swipe_up"),
        ((0, 0.9), (0, 0.45), "swipe_down"),
    ],
)
def test_a_swipe_is_one_event_with_or_without_the_arm_round_it(start, end, name, rate):
    free = through(REST, PAUSE, start, PAUSE, end, PAUSE, REST, PAUSE, rate=rate)
    assert spot(free, rate=rate) == [name]
    assert spot(through(start, end, rate=rate), on_wall=True, rate=rate) == [name]


@pytest.mark.parametrize(
    "places",
    [
        [REST, (0, 0.9), PAUSE, REST],
        [REST, (0, 0.9), REST],
        [(0, 0.9), PAUSE, REST],
        [REST, (0, 0.8), PAUSE, REST, PAUSE, (0.5, 0), PAUSE],
        [REST, (0, 0.6), PAUSE, (0.5, 1.1), PAUSE, REST],
        [REST, (0, 0.6), PAUSE, (0.15, 0.6), PAUSE, REST],
    ],
    ids=["raise, lower", "at once", "lower", "hanging", "diagonal", "short"],
)
def test_other_movements_are_none(places):
    assert spot(through(*places, PAUSE)) == []


def test_strokes_to_and_fro_are_one_wave_and_no_swipe():
    assert spot(through(REST, *[(0, 0.8), (0.5, 0.8)] * 3, (0, 0.8), REST, PAUSE)) == ["wave"]


@pytest.mark.parametrize("evidence", [{"score": 0.3}, {"carried": 0.9}])
def test_a_stroke_needs_a_hand_on_a_body_that_stays(evidence):
    assert spot(through(REST, (0.3, 0.6), PAUSE, (-0.3, 0.6), PAUSE), **evidence) == []


def test_a_slow_swipe_is_one_and_a_tick_is_none():
    slow = np.linspace((0.2, 0.6), (-0.2, 0.6), 120)
    assert spot([*slow, *[slow[-1]] * 40]) == ["swipe_left"]
    assert (
        spot([*np.linspace((0, 0.9), (0.12, 0.6), 40), *np.linspace((0.12, 0.6), (0.5, 0.8), 50)])
        == []
    )


@pytest.mark.parametrize("on_wall", [False, True])
@pytest.mark.parametrize("turn", [[], [PAUSE]], ids=["at once", "after a pause"])
def test_a_return_stroke_is_none_and_the_next_swipe_counts(on_wall, turn):
    right, left = (0.3, 0.6), (-0.3, 0.6)
    swipe = [left, *turn, right, PAUSE]
    lead = [right] if on_wall else [REST, right, PAUSE]
    assert spot(through(*lead, *swipe, *swipe), on_wall) == ["swipe_left"] * 2


def test_a_hand_that_stays_up_for_a_minute_still_swipes():
    places = [REST, (0.3, 0.7), *[PAUSE] * 150, (-0.3, 0.7), PAUSE]
    assert spot(through(*places, rate=10), rate=10) == ["swipe_left"]


def test_a_stroke_back_after_a_wait_is_a_gesture():
    places = [(0.3, 0), (-0.3, 0), *[PAUSE] * 5, (0.3, 0)]
    assert spot(through(*places), on_wall=True) == ["swipe_left", "swipe_right"]


@pytest.mark.parametrize(("degrees", "count"), [(180, 1), (360, 1), (470, 1), (1200, 3)])
@pytest.mark.parametrize(("sign", "name"), [(1, "circle_ccw"), (-1, "circle_cw")])
def test_an_arc_counts_and_so_does_each_lap(degrees, count, sign, name):
    arc = ring(sign * degrees)
    assert spot(arc, on_wall=True) == [name] * count
    free = [*through(REST, tuple(arc[0]), PAUSE), *arc, *through(tuple(arc[-1]), PAUSE, REST)]
    assert spot(free) == [name] * count


def test_real_paths():
    actions = read_paths(real("gestures/hand_paths.csv.gz"))
    tally = GestureTally.of((one, spot_path(one, Limits())) for one in actions)
    assert (tally.gestures, tally.others) == (64, 367)
    assert tally.right >= 0.95 * 64
    assert tally.quiet >= 0.85 * 367

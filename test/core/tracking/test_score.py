"""The score as a probability, and how a detector's later boxes check the one that started it."""

import pytest
from support.scenes import boxes, frame, scene, true_box
from support.tracking import show, started, watch, with_other

from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.stream.pipeline import Pipeline
from tracking_nodes.core.stream.readings import Detection
from tracking_nodes.core.tracking.parameters import ALGORITHMS, State
from tracking_nodes.core.tracking.score import BIASES, CueMeter, probability
from tracking_nodes.core.tracking.tracker import Tracker

ELSEWHERE = Box(250, 170, 48, 48)


def detect(pipeline, index, *found, pixels=None):
    pipeline.add("detections", boxes(0, *found))
    return show(pipeline, index, pixels)


def widened(box):
    return box._replace(w=3 * box.w)


def test_every_algorithm_has_a_bias():
    assert set(BIASES) == set(ALGORITHMS)


def test_the_score_falls_while_the_target_is_hidden_and_returns_with_it():
    pipeline = started()
    assert watch(pipeline, range(20)).score > 0.9
    assert max(show(pipeline, index, scene(None)).score for index in range(20, 25)) < 0.2
    assert show(pipeline, 25, scene(true_box(21))).score > 0.9


@pytest.mark.parametrize(
    ("box", "jump"),
    [(ELSEWHERE, 0), (Box.around(*true_box(0).centre, 110, 110), 0), (true_box(0), 100)],
    ids=["on background", "too large", "after a far jump"],
)
def test_a_perfect_match_is_not_enough(box, jump):
    pixels = frame(0).pixels
    cues = CueMeter(pixels, true_box(0)).measure(pixels, box, 1.0, jump)
    assert probability(cues, "auto") < 0.8


def test_a_detected_target_earns_its_score_even_from_late_boxes():
    pipeline = Pipeline(Tracker, {})
    assert detect(pipeline, 0, true_box(0)).score == 0.5
    watch(pipeline, range(1, 12))
    for index in range(12, 35):
        pipeline.add("detections", boxes(frame(index - 10).stamp, true_box(index - 10)))
        target = show(pipeline, index)
    assert target.score > 0.85


def test_a_moving_region_is_never_surely_one_object():
    pipeline = Pipeline(Tracker, {})
    found = [detect(pipeline, i, Detection(true_box(i), label="motion")) for i in range(30)]
    assert 0.6 < max(target.score for target in found) <= 0.7


@pytest.mark.parametrize("first", [widened(true_box(0)), true_box(0)._replace(w=16)])
def test_a_bad_first_box_is_corrected_under_the_same_id(first):
    pipeline = Pipeline(Tracker, {})
    detect(pipeline, 0, first)
    target = [detect(pipeline, index, true_box(index)) for index in range(1, 10)][-1]
    assert target.id == "1"
    assert target.box == pytest.approx(true_box(9), abs=3)


def test_a_users_box_is_not_corrected():
    pipeline = started(widened(true_box(0)))
    target = [detect(pipeline, index, true_box(index)) for index in range(10)][-1]
    assert target.box.w > 2 * true_box(9).w


@pytest.mark.parametrize("other", [widened, lambda box: Box.around(*box.centre, 10, 10)])
def test_neither_a_merge_nor_a_fragment_takes_a_confirmed_target(other):
    pipeline = Pipeline(Tracker, {})
    for index in range(35):
        target = detect(pipeline, index, true_box(index) if index < 8 else other(true_box(index)))
    assert target.box == pytest.approx(true_box(34), abs=3)


@pytest.mark.parametrize(("sightings", "last_id"), [(1, "2"), (8, "1")])
def test_only_an_unconfirmed_target_gives_way_to_another(sightings, last_id):
    pipeline, pixels = Pipeline(Tracker, {}), with_other(frame(0).pixels, ELSEWHERE)
    for index in range(45):
        found = true_box(0) if index < sightings else ELSEWHERE
        target = detect(pipeline, index, found, pixels=pixels)
    assert (target.id, target.state) == (last_id, State.TRACKING)

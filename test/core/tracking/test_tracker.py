import cv2
import numpy as np
import pytest
from support.scenes import START, boxes, frame, scene, true_box
from support.tracking import said, show, show_all, started, watch, with_other

from tracking_nodes.core.errors import DataError, ParameterError
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.stream.pipeline import Pipeline
from tracking_nodes.core.stream.readings import Detection
from tracking_nodes.core.tracking.parameters import State
from tracking_nodes.core.tracking.tracker import Tracker


@pytest.mark.parametrize(
    "convert",
    [
        lambda pixels: pixels,
        lambda pixels: pixels[..., 1],
        lambda pixels: pixels[..., 1].astype(np.uint16) + 8000,
        lambda pixels: np.where(pixels[..., 1] == 100, np.nan, pixels[..., 1] / 50),
    ],
    ids=["colour", "grey", "thermal", "float"],
)
def test_follows_known_motion(convert):
    pipeline = started()
    for index in range(30):
        target = show(pipeline, index, convert(frame(index).pixels))
        assert target.box.centre == pytest.approx(true_box(index).centre, abs=2.5)
        assert target.state is State.TRACKING


@pytest.mark.parametrize("growth", [1.01, 0.99])
def test_follows_size(growth):
    truth = [Box.around(160, 120, 60 * growth**i, 50 * growth**i) for i in range(50)]
    pipeline = started(truth[0])
    target = [show(pipeline, index, scene(box)) for index, box in enumerate(truth)][-1]
    assert target.box.w == pytest.approx(truth[-1].w, rel=0.06)


@pytest.mark.parametrize("cover", [scene(None), np.zeros((240, 320, 3), np.uint8)])
def test_admits_a_loss_learns_nothing_and_resumes(cover):
    pipeline = started()
    watch(pipeline, range(20))
    hidden = [show(pipeline, index, cover) for index in range(20, 60)]
    assert {target.state for target in hidden} == {State.LOST}
    back = show(pipeline, 60, scene(true_box(21)))
    assert (back.id, back.state) == ("1", State.TRACKING)
    assert back.box == pytest.approx(true_box(21), abs=2)


def test_a_faint_target_is_followed_while_lost():
    pipeline = started(algorithm="kcf", redetect=False, lost_below=0.9, uncertain_below=0.9)
    targets = [show(pipeline, index) for index in range(40)]
    assert sum(target.state is State.LOST for target in targets) > 10
    assert targets[-1].box.centre == pytest.approx(true_box(39).centre, abs=4)


def test_a_partly_hidden_target_is_uncertain():
    pipeline, states = started(), set()
    watch(pipeline, range(10))
    for step in range(1, 29):
        pixels, (x, y, _, _) = scene(true_box(9)), map(int, true_box(9))
        pixels[y - 4 : y + 52, x : x + 2 * step] = scene(None)[y - 4 : y + 52, x : x + 2 * step]
        states.add(show(pipeline, 9 + step, pixels).state)
    assert states == set(State)


def test_a_late_start_is_applied_to_its_own_image():
    pipeline = Pipeline(Tracker, {})
    assert watch(pipeline, range(40)) is None
    pipeline.add("start", boxes(frame(20).stamp, Detection(true_box(20), label="cup", id="a")))
    target = show(pipeline, 40)
    assert (target.id, target.label) == ("a", "cup")
    assert target.box == pytest.approx(true_box(40), abs=2)


def test_an_early_start_waits_for_its_image():
    pipeline = Pipeline(Tracker, {})
    pipeline.add("start", boxes(frame(5).stamp, true_box(5)))
    assert watch(pipeline, range(5)) is None
    assert show(pipeline, 5).box == true_box(5)


@pytest.mark.parametrize("stamp", [0, 5, 2 * START])
def test_a_start_without_a_usable_stamp_means_now(stamp):
    pipeline = Pipeline(Tracker, {})
    watch(pipeline, range(10))
    pipeline.add("start", boxes(stamp, true_box(10)))
    assert show(pipeline, 10).box == true_box(10)


def test_restarts_again_and_again_and_an_empty_start_stops_it():
    pipeline = started()
    show(pipeline, 0)
    for index in range(1, 5):
        pipeline.add("start", boxes(0, Box(40 * index, 20, 30, 30)))
        target = show(pipeline, index)
        assert (target.id, target.box.x) == (str(index + 1), 40 * index)
    pipeline.add("start", boxes(0))
    assert show(pipeline, 5) is None


def test_the_best_wanted_detection_starts_it():
    pipeline = Pipeline(Tracker, {"detection_label": "cup"})
    elsewhere = Box(200, 20, 40, 40)
    pipeline.add("detections", boxes(0, Detection(elsewhere, 0.4, "cup")))
    assert show(pipeline, 0) is None
    found = (Detection(elsewhere, 0.9, "dog"), Detection(true_box(1), 0.8, "cup"))
    pipeline.add("detections", boxes(0, Detection(elsewhere, 0.6, "cup"), *found))
    assert show(pipeline, 1).box == true_box(1)
    pipeline.add("detections", boxes(0, Detection(elsewhere, 1.0, "cup")))
    assert show(pipeline, 2).id == "1"


@pytest.mark.parametrize(("origin", "last_id"), [("detections", "2"), ("start", "1")])
def test_a_detection_replaces_only_a_lost_target_of_its_own(origin, last_id):
    pipeline = Pipeline(Tracker, {})
    pipeline.add(origin, boxes(0, true_box(0)))
    watch(pipeline, range(10))
    for index in range(10, 40):
        pipeline.add("detections", boxes(0, Box(250, 170, 48, 48)))
        target = show(pipeline, index, with_other(scene(None), Box(250, 170, 48, 48)))
    assert target.id == last_id


@pytest.mark.parametrize("box", [Box(400, 10, 20, 20), Box(9, 9, 0, 0), Box(np.nan, 0, 9, 9)])
def test_a_bad_start_is_named_and_keeps_the_target(box):
    pipeline = started()
    show(pipeline, 0)
    pipeline.add("start", boxes(0, box))
    assert show(pipeline, 1).id == "1"
    assert f"the start {box}" in said(pipeline)


def test_initial_box_is_checked():
    with pytest.raises(ParameterError, match=r"initial_box must be \[x, y, w, h\]"):
        started((1, 2, 3))
    with pytest.raises(DataError, match="outside the 320x240 image"):
        show(started((330, 10, 20, 20)), 0)


def test_black_first_frames_postpone_the_start():
    pipeline = started()
    assert show(pipeline, -1, np.zeros((240, 320), np.uint8)) is None
    assert "blank" in said(pipeline)
    assert show(pipeline, 0).box == true_box(0)


def test_a_change_of_image_size_keeps_the_target():
    pipeline = started()
    watch(pipeline, range(25))
    target = show(pipeline, 25, cv2.resize(frame(25).pixels, (640, 480)))
    assert target.box == pytest.approx([2 * value for value in true_box(25)], abs=3)


def test_a_rewind_repeats_the_first_pass():
    pipeline = started()
    first = [show_all(pipeline, index) for index in range(30)]
    for index in range(30):
        pipeline.add("image", frame(index))
    assert [step.result.targets for step in pipeline.steps()] == first


def two_targets(index):
    other = Box(250 - 2 * index, 170, 48, 48)
    return with_other(frame(index).pixels, other), other


def test_several_targets_keep_their_own_ids_and_states():
    pipeline = started((*true_box(0), *two_targets(0)[1]))
    for index in range(15):
        pixels, other = two_targets(index)
        first, second = show_all(pipeline, index, pixels)
    assert (first.id, second.id) == ("1", "2")
    assert [*first.box, *second.box] == pytest.approx([*true_box(14), *other], abs=2.5)
    first, second = show_all(pipeline, 15)
    assert (first.state, second.state) == (State.TRACKING, State.LOST)
    assert "target 1: tracking" in said(pipeline) and "target 2: lost" in said(pipeline)


def test_every_usable_box_of_a_start_gets_an_id_of_its_own():
    pipeline, (pixels, other) = Pipeline(Tracker, {}), two_targets(0)
    named = (Detection(other, id="1"), Detection(Box(9, 9, 30, 30), id="1"))
    pipeline.add("start", boxes(0, true_box(0), Box(900, 0, 9, 9), *named))
    ids = [target.id for target in show_all(pipeline, 0, pixels)]
    assert len(set(ids)) == len(ids) == 3
    assert ids[1] == "1"
    assert "outside the 320x240" in said(pipeline)


def test_detections_fill_the_places_without_doubling_a_target():
    pipeline = Pipeline(Tracker, {"detection_targets": 3})
    for index in range(4):
        pixels, other = two_targets(index)
        pipeline.add("detections", boxes(0, true_box(index), *[other][:index]))
        targets = show_all(pipeline, index, pixels)
    assert [target.id for target in targets] == ["1", "2"]

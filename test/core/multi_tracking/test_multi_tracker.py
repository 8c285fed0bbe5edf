from dataclasses import replace

import numpy as np
import pytest
from support.scenes import PERIOD, START, boxes, frame, scene, true_box

import tracking_nodes as tn
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.multi_tracking.multi_tracker import MultiTracker
from tracking_nodes.core.stream.pipeline import Pipeline
from tracking_nodes.core.stream.readings import Detection, Image

RED, BLUE = (30, 30, 220), (220, 60, 30)


def person(x, score=0.9, label="person"):
    return Detection(Box(x, 100, 30, 80), score, label)


def track(frames, **parameters):
    """On boxes alone, at 20 Hz."""
    tracker = tn.MultiTracker(**parameters)
    return [tracker.update(detections=one, stamp=n / 20) for n, one in enumerate(frames)]


def ids(tracks):
    return [one.id for one in sorted(tracks, key=lambda one: one.box.x)]


def play(pipeline, *readings):
    results = []
    for reading in readings:
        pipeline.add("image" if isinstance(reading, Image) else "detections", reading)
        results += [step.result for step in pipeline.steps() if step.result]
    return results


def with_camera(**values):
    pipeline = Pipeline(MultiTracker, values)
    pipeline.connect("image", "/image")
    return pipeline


def found(index):
    return boxes(frame(index).stamp, true_box(index))


def warnings(pipeline):
    return " ".join(one.text for one in pipeline.diagnostics() if one.level)


def test_two_who_cross_keep_their_ids_and_the_hidden_one_is_still_published():
    frames = [[person(4 * n), person(240 - 4 * n)] for n in range(60)]
    frames[29:32] = [one[:1] for one in frames[29:32]]
    tracks = track(frames)
    assert (ids(tracks[0]), ids(tracks[-1])) == (["1", "2"], ["2", "1"])
    assert len(tracks[30]) == 2
    assert tracks[-1][0].box == pytest.approx(person(236).box, abs=0.5)


def test_a_weak_box_continues_a_track_but_starts_none():
    tracks = track([[person(n, 0.9 if n < 10 else 0.3), person(200, 0.3)] for n in range(20)])
    assert all(ids(one) == ["1"] for one in tracks)
    assert tracks[-1][0].score == 0.3


def test_one_false_alarm_gets_no_id():
    tracks = track([[person(0)] + [person(200, 0.7)] * (n == 5) for n in range(10)])
    assert {one.id for frame in tracks for one in frame} == {"1"}


@pytest.mark.parametrize(("max_age", "expected"), [(3.0, "1"), (0.5, "2")])
def test_an_id_outlasts_a_gap_of_up_to_max_age(max_age, expected):
    tracks = track([[person(3 * n)] * (not 20 <= n < 40) for n in range(50)], max_age=max_age)
    assert tracks[30] == () and ids(tracks[-1]) == [expected]


def test_labels_are_never_mixed():
    tracks = track([[person(0, label="person" if n < 5 else "dog")] for n in range(10)])
    assert {(one.id, one.label) for frame in tracks for one in frame} == {
        ("1", "person"),
        ("2", "dog"),
    }


@pytest.mark.parametrize(("rescale", "count"), [(True, 1), (False, 2)])
def test_the_middling_boxes_of_an_overconfident_detector_start_nothing(rescale, count):
    last = track([[person(0, 0.999), person(200, 0.8)]] * 10, rescale_scores=rescale)[-1]
    assert (len(last), last[0].score) == (count, 0.999)


def test_the_boxes_of_others_carry_a_lost_track_through_a_turn_of_the_camera():
    def view(n):
        pan = 0.4 * np.clip(n - 20, 0, 15) ** 2
        return [person(x + pan) for x in (0, 100, 200, 300) if x != 100 or not 20 <= n < 40]

    assert ids(track(map(view, range(42)))[-1]) == ["1", "2", "3", "4"]


def test_the_background_carries_a_lost_track_through_a_turn_of_the_camera():
    tracker, world = tn.MultiTracker(), scene(Box(40, 80, 30, 80))
    for n in range(31):
        pan = 8 * int(np.clip(n - 10, 0, 19))
        seen = not 8 <= n < 30
        pixels = np.roll(world if seen else scene(None), pan, axis=1)
        detections = [(40 + pan, 80, 30, 80)] * seen
        tracks = tracker.update(pixels, detections=detections, stamp=n / 20)
    assert ids(tracks) == ["1"]


def test_colours_tell_apart_two_who_changed_places_unseen():
    tracker = tn.MultiTracker()
    for n in range(52):
        places = {RED: 100, BLUE: 135} if n < 10 else {} if n < 50 else {BLUE: 100, RED: 135}
        pixels = scene(None)
        for colour, x in places.items():
            pixels[100:180, x : x + 30] = colour
        tracks = tracker.update(pixels, detections=map(person, places.values()), stamp=n / 20)
    assert ids(tracks) == ["2", "1"]


def test_correlation_filters_follow_a_curve_between_detections():
    pipeline = with_camera()
    readings = [one for n in range(40) for one in [found(n)] * (n % 20 == 0) + [frame(n)]]
    results = play(pipeline, *readings)
    assert [one.stamp for one in results] == [START + n * PERIOD for n in range(40)]
    for index, result in enumerate(results):
        (one,) = result.detections
        assert one.id == "1" and one.box == pytest.approx(true_box(index), abs=3)


def test_late_detections_end_where_punctual_ones_do():
    def run(late):
        readings = []
        for n in range(25):
            readings += [found(n - late)] * (n >= late and (n - late) % 5 == 0) + [frame(n)]
        return play(pipeline := with_camera(), *readings), pipeline.capability.figures()

    (punctual, _), (late, figures) = run(0), run(4)
    assert len(late) == 25 and late[3].detections == ()
    assert figures == {"identities": 1, "delay_ms": 150}
    for index in range(4, 25, 5):
        assert late[index].detections == punctual[index].detections != ()


def test_boxes_alone_are_tracked_while_the_camera_is_silent():
    pipeline = with_camera()
    play(pipeline, found(0), frame(0))
    results = play(pipeline, *map(found, range(1, 30)))
    assert [one.stamp for one in results] == [found(n).stamp for n in range(22, 30)]
    results += play(pipeline, frame(30), found(31), frame(31))
    assert [ids(one.detections) for one in results] == [["1"]] * 10


@pytest.mark.parametrize(("skew", "text"), [(-9, "behind image"), (9, "ahead of image")])
def test_detections_on_another_clock_are_named(skew, text):
    pipeline = with_camera(max_age=0.2)
    for n in range(8):
        moved = replace(found(n), stamp=found(n).stamp + skew * 10**9)
        results = play(pipeline, frame(n), moved)
    assert results[-1].detections == ()
    assert text in warnings(pipeline) and "detections.offset" in warnings(pipeline)


def test_tracks_end_when_the_detector_stops():
    pipeline = with_camera(max_age=0.2)
    results = play(pipeline, found(0), *map(frame, range(7)))
    assert [len(one.detections) for one in results] == [1] * 5 + [0] * 2
    assert "start a detector" in warnings(pipeline)


def test_the_api_takes_late_boxes_and_counts_a_call_as_one_frame():
    tracker = tn.MultiTracker()
    for n in range(8):
        assert tracker.update(frame(n).pixels, detections=[] if n < 2 else None) == ()
    (one,) = tracker.update(detections=[true_box(2)], stamp=2 / 30)
    assert one.box == pytest.approx(true_box(7), abs=2)

import cv2
import numpy as np
import pytest
from support.data import real
from support.hands import REST, ROOM, SCALE, draw, ids, moves, swipe, watch

from tracking_nodes.benchmarks.gesture.people import GestureTally, read_clips, spot_clip
from tracking_nodes.core.gesture.activity import Activity
from tracking_nodes.core.gesture.blobs import measure
from tracking_nodes.core.gesture.phrases import Limits
from tracking_nodes.core.vision.colour_model import colour_bins, histogram

LEFT = swipe((0.55, 0.5), (-0.15, 0.5))


def film(path, **look):
    return [draw(ROOM.copy(), hand, **look) for hand in path]


@pytest.mark.parametrize(
    ("start", "end", "name"),
    [
        ((0.55, 0.5), (-0.15, 0.5), "swipe_left"),
        ((-0.1, 0.5), (0.6, 0.55), "swipe_right"),
        ((0.5, 0.45), (0.45, 0.95), "swipe_up"),
        ((0.45, 0.95), (0.5, 0.45), "swipe_down"),
    ],
)
def test_directions_are_the_users_own(start, end, name):
    run = watch(film(swipe(start, end)))
    assert (run.gestures, ids(run)) == ([name], {"1"})


@pytest.mark.parametrize(
    "look",
    [{"skin": (35, 50, 80)}, {"skin": (60, 200, 40)}, {"bare": True}],
    ids=["dark", "green glove", "bare arm"],
)
def test_the_colour_is_learned(look):
    assert watch(film(LEFT, **look)).gestures == ["swipe_left"]


def test_a_mirrored_picture_gives_the_same_gesture_with_boxes_in_that_picture():
    run = watch([cv2.flip(pixels, 1) for pixels in film(LEFT)], mirrored=True)
    (event,) = (event for result in run.results for event in result.events)
    assert event.name == "swipe_left"
    assert event.hand.box.centre == pytest.approx((160 - 0.15 * SCALE, 170 - 0.5 * SCALE), abs=5)


def test_a_camera_behind_the_user_sees_their_left_on_its_left():
    assert watch(film(LEFT), camera_faces="screen").gestures == ["swipe_right"]


def test_only_the_chosen_gestures_are_published():
    assert watch(film(LEFT), gestures=["swipe_right"]).gestures == []


def test_two_people_at_once_keep_their_ids():
    up = swipe((0.5, 0.45), (0.45, 0.95))
    pictures = [
        draw(draw(ROOM.copy(), one, hip=0.6), other, hip=-1.0, skin=(60, 80, 130))
        for one, other in zip(LEFT, up, strict=True)
    ]
    run = watch(pictures)
    events = {event.name: event.hand.id for result in run.results for event in result.events}
    assert sorted(run.gestures) == ["swipe_left", "swipe_up"]
    assert set(events.values()) == ids(run) == {"1", "2"}


@pytest.mark.parametrize("ends", [(-2, 2), (0.4, -0.4)], ids=["past", "a few steps"])
def test_someone_who_walks_makes_no_gesture(ends):
    hips = np.pad(np.linspace(*ends, round(14 * abs(ends[1] - ends[0]))), 7, "edge")
    assert watch([draw(ROOM.copy(), REST, hip) for hip in hips]).gestures == []


def test_raising_and_lowering_is_none_but_the_hand_is_followed():
    run = watch(film(moves(REST, (0.45, 0.9), (0.45, 0.9), REST, REST)))
    assert (run.gestures, ids(run)) == ([], {"1"})


def test_a_camera_that_pans_finds_no_hands_and_says_why():
    run = watch([np.roll(draw(ROOM.copy(), REST), 4 * index, axis=1) for index in range(20)])
    assert not ids(run)
    assert "the camera is moving" in run.pipeline.capability.diagnostics()[-1].text


def test_it_recovers_from_black_tiny_grey_and_deep_pictures():
    odd = [np.zeros((240, 320, 3), np.uint8), np.ones((1, 1), np.uint16), ROOM[..., 0]]
    large = [cv2.resize(pixels, (1280, 960)) for pixels in film(LEFT)]
    assert watch([*odd, *odd[::-1], *[large[0]] * 9, *large]).gestures == ["swipe_left"]


def test_real_clips():
    clips = [one for one in read_clips(real("gestures/clips")) if one.clip.stem.endswith("t3")]
    tally = GestureTally.of((one, spot_clip(one, Limits())) for one in clips)
    assert (tally.gestures, tally.others) == (8, 12)
    assert tally.right >= 7
    assert tally.quiet >= 11


def test_a_patch_that_fills_its_window_is_no_hand():
    pixels = np.full((240, 320, 3), 150, np.uint8)
    assert measure(pixels, Activity(pixels), histogram(colour_bins(pixels)), (160, 120), 0) is None

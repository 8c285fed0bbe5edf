from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest
from support.data import real
from support.hands import events, film, performer, watch

from tracking_nodes.benchmarks.gesture import clips
from tracking_nodes.benchmarks.gesture.people import GestureTally, read_clips
from tracking_nodes.core.gesture.labels import GESTURES
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.sources.simulator.figures.capsules import Material
from tracking_nodes.sources.simulator.figures.choreography import REST, PoseMove
from tracking_nodes.sources.simulator.figures.looks import Appearance

SWIPES = GESTURES[:4]
DARK, GREEN = Material(38, 52, 82), Material(60, 200, 40)


@cache
def left():
    return film(performer("swipe_left"))


def changed(images, change):
    return [replace(image, pixels=change(image.pixels)) for image in images]


def test_directions_are_the_users_own():
    run = watch(film(performer(*GESTURES)))
    assert run.gestures == list(GESTURES)
    assert len({event.hand.id for event in events(run)}) == 1


@pytest.mark.parametrize(("distance", "size"), [(0.58, 0.45), (4.0, 1.0)])
def test_the_distance_does_not_matter(distance, size):
    assert watch(film(performer(*SWIPES, distance=distance, size=size))).gestures == list(SWIPES)


@pytest.mark.parametrize(("rate", "width"), [(10, 1280), (60, 160)])
def test_nor_do_the_rate_and_the_size_and_the_event_is_prompt(rate, width):
    person = performer("swipe_right")
    images = film(person, rate=rate, width=width)
    (result,) = (result for result in watch(images).results if result.events)
    ended = REST.seconds + sum(move.seconds for move in person.moves[:3])
    assert result.events[0].name == "swipe_right"
    assert 0 < (result.stamp - images[0].stamp) / SECOND - ended <= 0.301


@pytest.mark.parametrize(
    "look",
    [Appearance(DARK, DARK), Appearance(hands=GREEN), Appearance(sleeves=0.3)],
    ids=["dark", "green glove", "bare arm"],
)
def test_any_hand_is_found(look):
    assert watch(film(performer("swipe_left", look=look))).gestures == ["swipe_left"]


def test_a_swaying_camera_sees_the_same_and_makes_no_gesture_of_a_held_hand():
    assert watch(film(performer(*SWIPES, distance=2), sway=0.25)).gestures == list(SWIPES)
    held = performer()
    held = replace(held, moves=[PoseMove(0.6, (0.3, -0.1, -0.3)), PoseMove(5, (0.3, -0.1, -0.3))])
    assert watch(film(held, sway=0.3)).gestures == []


def test_a_mirrored_picture_gives_the_same_gesture_with_boxes_in_that_picture():
    (plain,), (flipped,) = (
        events(watch(left())),
        events(watch(changed(left(), lambda pixels: cv2.flip(pixels, 1)), mirrored=True)),
    )
    x, y = plain.hand.box.centre
    assert flipped.name == "swipe_left"
    assert flipped.hand.box.centre == pytest.approx((320 - x, y), abs=0.1)


def test_a_camera_behind_the_user_sees_their_left_on_its_left():
    assert watch(left(), camera_faces="screen").gestures == ["swipe_right"]


def test_only_the_chosen_gestures_are_published_and_a_wave_is_not_by_default():
    assert watch(left(), gestures=["swipe_right"]).gestures == []
    waving = film(performer("wave"))
    assert watch(waving).gestures == []
    assert watch(waving, gestures=["wave", *GESTURES]).gestures == ["wave"]


def test_two_people_at_once_have_their_own_ids():
    both = performer("swipe_left", distance=3, x=-0.8), performer("swipe_up", distance=3, x=1)
    found = events(watch(film(*both)))
    assert sorted(event.name for event in found) == ["swipe_left", "swipe_up"]
    assert len({event.hand.id for event in found}) == 2


@pytest.mark.parametrize("raised", [False, True])
def test_someone_who_walks_past_makes_no_gesture(raised):
    walker = performer(distance=2.2, x=-0.9, velocity=0.7)
    if raised:
        walker = replace(walker, moves=[PoseMove(time, (0.3, -0.1, -0.3)) for time in (0.3, 2)])
    assert watch(film(walker)).gestures == []


def test_raising_and_lowering_is_none_but_the_hand_is_followed():
    moves = [PoseMove(0.6, (0.3, 0.2, -0.3)), PoseMove(0.6, (0.3, 0.2, -0.3)), REST, REST]
    run = watch(film(replace(performer(), moves=moves)))
    heights = [hand.box.y for result in run.results for hand in result.present]
    assert run.gestures == []
    assert min(heights) < 80 < 200 < max(heights)


def test_a_ball_that_moves_like_a_swipe_is_no_hand():
    room, places = film(performer(x=9))[0], np.pad(np.linspace(60, 260, 9), 9, "edge")
    images = [
        replace(room, stamp=room.stamp + index * SECOND // 15, pixels=room.pixels.copy())
        for index in range(len(places))
    ]
    for image, x in zip(images, places, strict=True):
        cv2.circle(image.pixels, (round(x), 100), 12, (120, 150, 205), cv2.FILLED, cv2.LINE_AA)
    assert watch(images).gestures == []


def test_it_recovers_from_black_tiny_grey_and_deep_pictures():
    first = left()[0]
    odd = [np.zeros((240, 320, 3), np.uint8), np.ones((1, 1), np.uint16), first.pixels[..., 0]]
    odd += [np.zeros((2, 3000), np.uint8)] * 2
    before = [
        replace(first, stamp=first.stamp - (9 - i) * 10**8, pixels=p) for i, p in enumerate(odd)
    ]
    assert watch([*before, *left()]).gestures == ["swipe_left"]


def test_diagnostics_name_the_detector():
    assert "hand detector: built-in" in watch(left()[:2]).pipeline.capability.diagnostics()[-1].text


def test_real_clips():
    chosen = [one for one in read_clips(real("gestures/clips")) if one.clip.stem.endswith("t3")]
    found = (clips.watch(clips.pictures_of(one.clip), "built_in").gestures for one in chosen)
    tally = GestureTally.of(zip(chosen, found, strict=True))
    assert (tally.gestures, tally.others) == (8, 12)
    assert tally.right >= 7
    assert tally.quiet >= 11


@pytest.mark.parametrize("name", ["motion/highway/input", "tracking/Basketball/video.mp4"])
def test_real_footage_without_gestures(name):
    assert clips.watch(clips.pictures_of(real(name)), "built_in").gestures == []

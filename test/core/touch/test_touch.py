from dataclasses import replace

import numpy as np
import pytest
from support.touch import SCREEN, hand, held, lifted, slide, stamped

from tracking_nodes.core.diagnostics import Level
from tracking_nodes.core.errors import ParameterError
from tracking_nodes.core.gesture.labels import HIDDEN, SEEN
from tracking_nodes.core.stream.pipeline import Pipeline
from tracking_nodes.core.touch.screen import Screen
from tracking_nodes.core.touch.touch import Touch


class Wall:
    def __init__(self, screen=SCREEN, **given):
        self.pipeline = Pipeline(Touch, given)
        self.touch, self.index, self.moments = self.pipeline.capability, 0, []
        if screen:
            self.touch.calibrate(screen)

    def play(self, scans, frame="laser"):
        """The events that these scans give."""
        self.moments = []
        for hands in stamped(scans, self.index, frame):
            self.pipeline.add("hands", hands)
            self.moments += [one for step in self.pipeline.steps() for one in step.result]
        self.index += len(scans)
        return [event for moment in self.moments for event in moment.events]

    def told(self):
        return " | ".join(one.text for one in self.touch.diagnostics() if one.level > Level.OK)


def story(events):
    return " ".join(f"{event.kind}{event.touch}" for event in events if event.kind != "move")


def test_a_still_touch_is_pressed_in_its_first_step_and_clicks_when_lifted():
    wall = Wall()
    (press,) = wall.play(held(0.25, 0.75, 1))
    assert (press.kind, press.place) == ("press", pytest.approx((0.25, 0.75)))
    assert wall.play(held(0.25, 0.75, 5)) == []
    assert story(wall.play(lifted())) == "release1 click1"
    assert not wall.told()


@pytest.mark.parametrize("between", [[], [hand(0.5, 0.5, label=SEEN)], [hand(0, 0, label=HIDDEN)]])
def test_two_taps_of_one_hand_get_two_ids(between):
    events = Wall().play([*held(0.5, 0.5, 2), between, *held(0.5, 0.5, 2), between])
    assert story(events) == "press1 release1 click1 press2 release2 click2"


def test_one_missed_scan_keeps_the_id():
    wall = Wall()
    events = wall.play(slide((0.1, 0.5), (0.3, 0.5), 5))
    wall.index += 1
    events += wall.play(slide((0.4, 0.5), (0.6, 0.5), 5) + lifted())
    assert story(events) == "press1 drag1 release1"


@pytest.mark.parametrize("position", [None, (np.nan, 0.0, 0.0), (np.inf, 1.0, 0.0)])
def test_a_contact_without_a_place_holds_its_touch_and_starts_none(position):
    blind = [replace(hand(0, 0), position=position)]
    events = Wall().play([blind, *held(0.5, 0.5, 1), blind, *held(0.5, 0.5, 1), []])
    assert [event.kind for event in events] == ["press", "release", "click"]


def test_a_drag_follows_without_lag_at_its_true_speed():
    wall = Wall()
    events = wall.play(slide((0.2, 0.2), (0.6, 0.4), 41))
    moves = [event.place for event in events if event.kind == "move"]
    assert moves == pytest.approx(np.linspace((0.2, 0.2), (0.6, 0.4), 41)[1:])
    (cursor,) = wall.moments[-1].cursors
    assert (*cursor.velocity, cursor.acceleration) == pytest.approx((0.4, 0.2, 0), abs=1e-6)
    wall.play(held(0.6, 0.4, 1))
    assert wall.moments[0].cursors[0].acceleration == pytest.approx(-40 * np.hypot(0.4, 0.2))


def test_two_scanners_that_report_at_once_give_no_wild_speed():
    wall, speeds = Wall(), []
    for first in stamped(slide((0.2, 0.5), (0.3, 0.5), 11)):
        x, y, z = first.detections[0].position
        beside = replace(first.detections[0], position=(x, y + 0.005, z))
        for hands in (first, replace(first, stamp=first.stamp + 1000, detections=(beside,))):
            wall.pipeline.add("hands", hands)
            speeds += [step.result[0].cursors[0].velocity[0] for step in wall.pipeline.steps()]
    assert speeds[2:] == pytest.approx([0.4] * 20)


def test_a_wavering_tap_clicks_at_its_middle_but_a_long_hold_or_a_return_does_not():
    wall = Wall()
    events = wall.play(held(0.505, 0.5, 1) + held(0.5, 0.5, 5) + held(0.5, 0.51, 1) + lifted())
    assert (story(events), events[-1].place) == (
        "press1 release1 click1",
        pytest.approx((0.5, 0.5)),
    )
    assert story(wall.play(held(0.5, 0.5, 40) + lifted())) == "press2 release2"
    there_and_back = held(0.5, 0.5, 1) + held(0.6, 0.5, 1) + held(0.5, 0.5, 1) + lifted()
    assert story(wall.play(there_and_back)) == "press3 drag3 release3"


def test_outside_the_screen_is_nothing_until_the_hand_slides_in():
    wall = Wall()
    for place in ((-0.01, 0.5), (1.01, 0.5), (0.5, -0.01), (0.5, 1.01)):
        assert wall.play(held(*place, 3) + lifted()) == []
    press = wall.play(slide((-0.15, 0.5), (0.25, 0.5), 5))[0]
    assert (press.kind, press.place) == ("press", pytest.approx((0.05, 0.5)))


def test_a_tap_that_noise_puts_just_outside_lands_on_the_edge():
    events = Wall().play(held(1.002, 0.5, 3) + lifted())
    assert story(events) == "press1 release1 click1"
    assert {event.place[0] for event in events} == {1}


def test_a_drag_that_leaves_the_screen_runs_along_its_edge_and_can_return():
    wall = Wall()
    events = wall.play(slide((0.9, 0.2), (1.3, 0.6), 9))
    assert events[-1].place == pytest.approx((1, 0.6))
    events += wall.play(held(0.8, 0.6, 1) + held(0.8, 1.2, 1) + lifted())
    assert story(events) == "press1 drag1 release1"
    assert events[-1].place == pytest.approx((0.8, 1))


def test_each_hand_has_its_own_touch():
    a, b = hand(0.2, 0.2), hand(0.8, 0.8, "b")
    events = Wall().play([[a], [b, a], [hand(0.7, 0.8, "b")], []])
    assert story(events) == "press1 press2 release1 click1 drag2 release2"


@pytest.mark.parametrize("cause", ["gap", "rewind", "reset", "frame"])
def test_a_break_releases_every_touch_without_a_click(cause):
    wall = Wall()
    wall.play([[hand(0.2, 0.2), hand(0.8, 0.8, "b")]] * 2)
    last = wall.moments[-1].stamp
    wall.index += {"gap": 21, "rewind": -40}.get(cause, 0)
    if cause == "reset":
        wall.pipeline.reset()
    events = wall.play(held(0.2, 0.2, 20), "other" if cause == "frame" else "laser")
    assert story(events) == "release1 release2" + " press3" * (cause != "frame")
    assert (wall.moments[0].stamp, wall.moments[0].cursors) == (last, ())


def test_a_new_calibration_releases_and_waits_for_the_finger_to_lift():
    wall = Wall()
    wall.play(held(0.25, 0.5, 1))
    wall.touch.calibrate(replace(SCREEN))
    assert wall.touch.flush() is None
    wall.touch.calibrate(Screen("laser", SCREEN.corners[2:] + SCREEN.corners[:2]))
    events = wall.play(held(0.25, 0.5, 3) + lifted() + held(0.25, 0.5, 1))
    assert story(events) == "release1 press2"
    assert events[-1].place == pytest.approx((0.75, 0.5))


def test_it_says_why_there_are_no_touches():
    wall = Wall(None)
    assert wall.play(held(0.5, 0.5, 2)) == []
    assert "not calibrated" in wall.told()
    assert "scanner" not in wall.told()

    wall = Wall()
    assert wall.play(held(0.5, 0.5, 2), "other") == []
    assert "in frame 'other', but the screen was calibrated in 'laser'" in wall.told()

    seen = [[replace(hand(0, 0, label=SEEN), position=None)]]
    for wall in (Wall(), Wall(None)):
        assert wall.play(seen, "camera") == []
        assert "touch needs a scanner" in wall.told()
    wall = Wall()
    wall.play(seen)
    assert not wall.told()


def test_the_outputs_are_off_and_local_by_default():
    given = Wall().touch.parameters
    assert (given.tuio, given.mouse) == (False, False)
    assert (given.tuio_host, given.tuio_port) == ("127.0.0.1", 3333)


@pytest.mark.parametrize("area", ["[0, 0, 1920]", "[0, 0, 0, 1080]", "[-5, 0, 9, 9]"])
def test_a_bad_mouse_area_is_refused(area):
    with pytest.raises(ParameterError, match="mouse_area must be"):
        Wall(mouse_area=area)


@pytest.mark.parametrize(("gap", "then"), [(0, ""), (21, " press2")])
def test_after_a_time_out_hands_that_were_merely_late_do_not_press_again(gap, then):
    wall = Wall()
    wall.play(held(0.25, 0.5, 3))
    wall.touch.time_out()
    wall.index += gap
    assert story(wall.play(held(0.25, 0.5, 3))) == f"release1{then}"

"""Where touches land on the simulated wall, and whether any come from nothing."""

import math
from collections.abc import Sequence

from tracking_nodes.benchmarks.gesture.runs import run_alone
from tracking_nodes.core.stream.inputs import SyncedInputs
from tracking_nodes.core.stream.readings import Boxes
from tracking_nodes.core.touch.corners import CornerFinder
from tracking_nodes.core.touch.events import PRESS, TouchEvent
from tracking_nodes.core.touch.parameters import TouchParameters
from tracking_nodes.core.touch.screen import Screen
from tracking_nodes.core.touch.touch import Touch
from tracking_nodes.sources.simulator.wall.stage import Contact, Stage, on_screen
from tracking_nodes.sources.simulator.wall.wall import Wall

_LATE = 0.15
"""Seconds after the end of a contact in which an event may still be its own."""


def hands_at(wall: Wall, topics: Sequence[str] = ("/scan",)) -> list[Boxes]:
    return [hands for result in run_alone(wall, topics).results if (hands := result.hands)]


def calibrated(hands: Sequence[Boxes]) -> Screen:
    """From the touched corners, as a user would."""
    finder = CornerFinder()
    for one in hands:
        finder.add(one)
    return finder.screen()


def touch_events(hands: Sequence[Boxes], screen: Screen) -> list[tuple[int, TouchEvent]]:
    touch = Touch(TouchParameters())
    touch.calibrate(screen)
    moments = (moment for one in hands for moment in touch.process(SyncedInputs(one)))
    return [(moment.stamp, event) for moment in moments for event in moment.events]


def contact_at(wall: Wall, stamp: int) -> Contact | None:
    contacts = (contact for person in wall.stage.people for contact in person.contacts)
    return next((one for one in contacts if one.start <= wall.time(stamp) <= one.end + _LATE), None)


def tap_errors(wall: Wall, events: Sequence[tuple[int, TouchEvent]], kind: str) -> list[float]:
    """In metres, for the events of that kind that the first person's taps gave."""
    errors = []
    for stamp, event in events:
        if event.kind == kind and (tap := contact_at(wall, stamp)) and tap.meaning == "click":
            x, _, z = wall.stage.people[0].fingertips(tap.start)
            errors.append(math.dist(on_screen(*event.place), (x, z)))
    return errors


def presses_from_nothing(screen: Screen, seconds: float) -> int:
    events = touch_events(hands_at(Wall(Stage(seconds=seconds))), screen)
    return sum(event.kind == PRESS for _, event in events)

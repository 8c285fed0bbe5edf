"""Turns hands on a wall into presses, moves, releases, clicks and drags on its screen."""

from tracking_nodes.core.diagnostics import Diagnostic, Level
from tracking_nodes.core.stamps import nanoseconds
from tracking_nodes.core.stream.capability import Capability
from tracking_nodes.core.stream.files import File
from tracking_nodes.core.stream.inputs import SyncedInputs
from tracking_nodes.core.stream.readings import Boxes
from tracking_nodes.core.touch import topics
from tracking_nodes.core.touch.contacts import NEEDS_SCANNER, contacts
from tracking_nodes.core.touch.events import PRESS, RELEASE, TouchEvent, TouchFrame
from tracking_nodes.core.touch.parameters import SCREEN_FILE, TouchParameters
from tracking_nodes.core.touch.screen import Place, Screen
from tracking_nodes.core.touch.stroke import Stroke

_RIM = 0.015
"""Metres past the edge that still count, since noise puts half of the taps on an edge outside."""


class Touch(Capability[tuple[TouchFrame, ...]]):
    """A step gives its own moment, after that of any release since the last `flush`."""

    NAME = "touch"
    PARAMETERS = TouchParameters
    INPUTS = topics.INPUTS
    OUTPUTS = topics.OUTPUTS
    URGENT = ("hands",)
    parameters: TouchParameters

    def __init__(self, parameters: TouchParameters) -> None:
        super().__init__(parameters)
        self.screen: Screen | None = None
        self._strokes: dict[str, Stroke] = {}
        self._untaken: list[TouchFrame] = []
        self._presses = 0
        self._last: Boxes | None = None
        self._spent: set[str] = set()
        """Hands whose touch was ended while they were down. They must lift before they count."""
        self._timed_out: set[str] = set()
        self._seen = self._touched = False

    @property
    def down(self) -> int:
        return len(self._strokes)

    def process(self, inputs: SyncedInputs) -> tuple[TouchFrame, ...]:
        hands = inputs[topics.HANDS]
        if self._last and not self._continues(self._last, hands):
            self.release_all()
            self._spent -= self._timed_out
        self._timed_out.clear()
        self._last = hands
        touching = contacts(hands)
        self._spent &= touching.keys()
        self._seen |= bool(hands.detections)
        self._touched |= bool(touching)
        events = []
        for hand in [hand for hand in self._strokes if hand not in touching]:
            events += self._strokes.pop(hand).lift(self.parameters.click_time)
        if self.screen and self.screen.frame == hands.frame:
            for hand, metres in touching.items():
                if metres and hand not in self._spent and (place := self.screen.locate(metres)):
                    events += self._follow(hand, hands.stamp, metres, place)
        cursors = tuple(stroke.cursor for stroke in self._strokes.values())
        return (*(self.flush() or ()), TouchFrame(hands.stamp, tuple(events), cursors))

    def files(self) -> list[File]:
        name = self.parameters.screen_file
        missing = f"{not_calibrated(name)}, or name another as touch.screen_file"
        return [File("screen_file", name, self.calibrate, if_missing=missing)]

    def calibrate(self, screen: Screen) -> None:
        if screen != self.screen:
            self.release_all()
            self.screen = screen
            self._spent = set(contacts(self._last)) if self._last else set()

    def time_out(self) -> None:
        """Releases all, because no hands have come. If they are merely late, none presses again."""
        self._timed_out |= self._strokes.keys()
        self._spent |= self._timed_out
        self.release_all()

    def release_all(self) -> None:
        """Ends every touch without a click, at the stamp at which it was last known."""
        if self._strokes and self._last:
            events = tuple(stroke.event(RELEASE) for stroke in self._strokes.values())
            self._untaken.append(TouchFrame(self._last.stamp, events))
            self._strokes.clear()

    def flush(self) -> tuple[TouchFrame, ...] | None:
        """The releases that have happened between steps."""
        moments, self._untaken = tuple(self._untaken), []
        return moments or None

    def reset(self) -> None:
        """Touch ids go on counting, so that no client takes a new touch for an old one."""
        self.release_all()
        self._last, self._spent = None, set()
        self._seen = self._touched = False

    def finish(self) -> None:
        self.release_all()

    def diagnostics(self) -> list[Diagnostic]:
        found = []
        frame = self._last.frame if self._last else None
        if self.screen and frame in (None, self.screen.frame):
            return [Diagnostic(Level.OK, "state", f"touches down: {self.down}")]
        if self._seen and not self._touched:
            found.append(Diagnostic(Level.WARN, "scanner", NEEDS_SCANNER))
        elif self.screen:
            text = (
                f"the hands are in frame {frame!r}, but the screen was calibrated in "
                f"{self.screen.frame!r}; give gesture that scanner as scan, or calibrate again"
            )
            found.append(Diagnostic(Level.ERROR, "frame", text))
        if not self.screen:
            found.append(
                Diagnostic(Level.WARN, "screen", not_calibrated(self.parameters.screen_file))
            )
        return found

    def figures(self) -> dict[str, object]:
        return {"touches": self._presses}

    def _continues(self, last: Boxes, hands: Boxes) -> bool:
        gap = hands.stamp - last.stamp
        return hands.frame == last.frame and gap <= nanoseconds(self.parameters.timeout)

    def _follow(self, hand: str, stamp: int, metres: Place, place: Place) -> list[TouchEvent]:
        if stroke := self._strokes.get(hand):
            return stroke.follow(stamp, metres, place, self.parameters.drag_distance)
        assert self.screen
        beyond = (max(-at, at - 1) * side for at, side in zip(place, self.screen.size, strict=True))
        if max(beyond) > _RIM:
            return []
        self._presses += 1
        self._strokes[hand] = stroke = Stroke(self._presses, hand, stamp, metres, place)
        return [stroke.event(PRESS)]


def not_calibrated(file: str) -> str:
    out = "" if file == SCREEN_FILE else f" --out {file}"
    return (
        "the screen is not calibrated, so there are no touches; "
        f"run `tracking-nodes calibrate screen{out}` to write {file}"
    )

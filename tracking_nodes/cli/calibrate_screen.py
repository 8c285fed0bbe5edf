"""`tracking-nodes calibrate screen`."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from tracking_nodes.core.errors import ExpectedError
from tracking_nodes.core.gesture.gesture import Gesture
from tracking_nodes.core.stream.readings import Boxes
from tracking_nodes.core.touch.contacts import NEEDS_SCANNER
from tracking_nodes.core.touch.corners import CornerFinder
from tracking_nodes.core.touch.screen import CORNERS, Screen
from tracking_nodes.core.touch.topics import HANDS
from tracking_nodes.core.touch.touch import Touch
from tracking_nodes.replay.calibration_hands import recorded_hands
from tracking_nodes.replay.settings import gather
from tracking_nodes.replay.wiring import parse_remaps
from tracking_nodes.sources.open_source import open_source
from tracking_nodes.storage.screen_file import screen_path, write_screen
from tracking_nodes.storage.whole_file import refuse_to_overwrite
from tracking_nodes.terminal import print_table, say

_NOTABLE_SKEW = 3.0


def run(options: Namespace) -> int:
    specs = {"gesture": Gesture.specs(), "touch": Touch.specs()}
    values = gather(specs, options.params, options.assignments)
    usual = screen_path(values["touch"]["screen_file"])
    if options.source is None:
        return _live(options, usual)
    out = screen_path(options.out or usual)
    refuse_to_overwrite(out, options.overwrite)
    finder = CornerFinder()
    with (
        closing(open_source(options.source)) as source,
        closing(recorded_hands(source, values["gesture"], options.remaps)) as recorded,
    ):
        for hands in recorded:
            finder.add(hands)
            if finder.done:
                break
    finder.finish()
    for note in source.notes:
        say(f"Note: {note}")
    _save(finder.screen(), out, usual, options.overwrite)
    return 0


def _live(options: Namespace, usual: Path) -> int:
    topic = parse_remaps(options.remaps, [HANDS]).get(HANDS.topic)
    try:
        from tracking_nodes.ros.remote_touch import RemoteTouch
    except ImportError as error:
        raise ExpectedError(
            f"without a recording it listens to gesture, but {error.name} cannot be imported; "
            "source ROS 2 first"
        ) from None
    with closing(RemoteTouch(options.node)) as node:
        nodes_file = node.screen_file()
        out = screen_path(options.out or nodes_file or usual)
        refuse_to_overwrite(out, options.overwrite)
        screen = _prompt(node.hands(topic))
        # The node may have started meanwhile.
        nodes_file = nodes_file or node.screen_file(patience=0)
        _save(screen, out, screen_path(nodes_file or usual), options.overwrite)
        if nodes_file:
            say(f"{options.node} {node.trigger('load_screen', 'screen_file', str(out))}")
        else:
            say(f"Note: no node {options.node} is running; it loads its file when it starts")
    return 0


def _prompt(stream: Iterator[Boxes]) -> Screen:
    finder, asked, warnings, warned = CornerFinder(), None, 0, False
    while not finder.done:
        finder.add(next(stream))
        if finder.untouched and not warned:
            warned = True
            say(f"Note: {NEEDS_SCANNER}")
        for warning in finder.warnings[warnings:]:
            warnings, asked = warnings + 1, None
            say(f"Not taken: {warning}")
        if not finder.done and asked != (corner := CORNERS[len(finder.corners)]):
            asked = corner
            say(f"Hold a finger on the {corner} corner for a second, then lift it")
    return finder.screen()


def _save(screen: Screen, out: Path, usual: Path, overwrite: bool) -> None:
    corners = zip(CORNERS, screen.corners, strict=True)
    rows = [(name, f"{x:.3f}", f"{y:.3f}") for name, (x, y) in corners]
    print_table("Corners", rows, ("Corner", "x m", "y m"))
    write_screen(out, screen, overwrite)
    say(f"Wrote a screen of {screen} to {out}")
    width, height = screen.size
    if height > width:
        say("Note: it is taller than wide; if your screen is not, begin at its top left corner")
    if screen.skew > _NOTABLE_SKEW:
        say(f"Note: a corner is {screen.skew:.0f} degrees from square; a finger may have missed")
    if out != usual:
        say(f"Note: start touch with screen_file:={out}, or it reads {usual}")

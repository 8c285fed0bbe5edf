"""The hands in a recording: as recorded, or found in its scans."""

import copy
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from typing import Any

from tracking_nodes.core.errors import DataError, ExpectedError, ParameterError
from tracking_nodes.core.gesture.gesture import Gesture
from tracking_nodes.core.stream.pipeline import Pipeline
from tracking_nodes.core.stream.readings import Boxes, Scan
from tracking_nodes.core.touch.topics import HANDS
from tracking_nodes.core.touch.touch import Touch
from tracking_nodes.replay.calibration_input import play
from tracking_nodes.replay.wiring import Wiring, parse_remaps
from tracking_nodes.sources.source import Source


def recorded_hands(
    source: Source, gesture_values: Mapping[str, Any], remaps: Sequence[str]
) -> Generator[Boxes, None, None]:
    """Recorded hands are what `touch` really got, so they go first unless a scan is chosen."""
    source.require_messages()
    rules = parse_remaps(remaps, [HANDS, *(one for one in Gesture.INPUTS if one.kind is Scan)])
    if HANDS.topic in rules and len(rules) > 1:
        raise ParameterError(f"give -r {HANDS.topic} or -r scan, not both")
    named = any(
        name.endswith(f"/{HANDS.topic}") and one.count for name, one in source.topics.items()
    )
    recorded = HANDS.topic in rules or (named and not rules)
    pipeline: Pipeline[Any] = Pipeline(Touch, {}) if recorded else Pipeline(Gesture, gesture_values)
    topics = Wiring(source if recorded else _scans_of(source), pipeline, rules).connect()

    def skip(error: ExpectedError) -> None:
        source.note(f"skipped scans: {error}")

    tree = pipeline.capability.tree
    with closing(play("Looking for corners", source, pipeline, topics, tree.add, skip)) as steps:
        for step in steps:
            if hands := step.inputs[HANDS] if recorded else step.result.hands:
                yield hands
    for diagnostic in () if recorded else pipeline.capability.diagnostics():
        if diagnostic.level:
            source.note(f"gesture: {diagnostic.text}")


def _scans_of(source: Source) -> Source:
    """A camera adds nothing to a contact's place, and is slow to read."""
    scans = copy.copy(source)
    scans.topics = {
        name: one for name, one in source.topics.items() if one.kind is Scan and one.count
    }
    if not scans.topics:
        raise DataError(
            f"{source.name} has neither a scan nor {HANDS.topic}; touch needs a scanner"
        )
    return scans

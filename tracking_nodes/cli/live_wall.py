"""Runs `gesture` and `touch` live on the demo's wall, and makes results of what they publish."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from tracking_nodes.cli.live_tracker import RECORDED_IMAGE
from tracking_nodes.core.gesture.gesture import Gesture
from tracking_nodes.core.gesture.hand import Gestured, GestureEvent, Hand
from tracking_nodes.core.gesture.parameters import GestureParameters
from tracking_nodes.core.stream.inputs import SyncedInputs
from tracking_nodes.core.stream.pipeline import Step
from tracking_nodes.core.stream.readings import Boxes, Detection, Image
from tracking_nodes.core.touch import events
from tracking_nodes.core.touch.parameters import TouchParameters
from tracking_nodes.core.touch.touch import Touch
from tracking_nodes.messages.boxes import read_boxes
from tracking_nodes.messages.convert import message_type
from tracking_nodes.replay.outcome import Outcome
from tracking_nodes.replay.results.base import Results
from tracking_nodes.replay.results.gesture import GestureResults
from tracking_nodes.replay.results.touch import TouchResults
from tracking_nodes.replay.results_folder import BAG
from tracking_nodes.ros.live_nodes import LiveNodes, figures_of
from tracking_nodes.ros.local_graph import LocalGraph
from tracking_nodes.sources.simulator.wall import scanner
from tracking_nodes.sources.source import Source
from tracking_nodes.storage.bag_writer import BagWriter
from tracking_nodes.storage.parameter_file import write_parameter_file

_HEARD = ("gesture/hands", "gesture/events", "touch/events")


def run_live(
    recording: Source, values: Mapping[str, Mapping[str, Any]], folder: Path, scratch: Path
) -> Outcome:
    write_parameter_file(scratch / "wall.yaml", values)
    with closing(LocalGraph(folder / "logs")) as graph:
        heard = [graph.listen(topic, message_type(Boxes), 1000) for topic in _HEARD]
        nodes = LiveNodes(graph, values, scratch / "wall.yaml")
        nodes.play(recording)
    hands, spotted, touched = (list(map(read_boxes, messages)) for messages in heard)
    touch = Touch(TouchParameters.pick(values["touch"]))
    TouchResults.prepare(touch)
    with (
        closing(GestureResults(folder, Gesture(GestureParameters()))) as gestures,
        closing(TouchResults(folder, touch)) as touches,
        closing(BagWriter(folder / BAG)) as bag,
    ):
        for step in _gesture_steps(recording, hands, spotted):
            for topic, reading in gestures.add(step).items():
                bag.write(f"/{topic}", reading, reading.stamp)
        for boxes in touched:
            found = (
                events.TouchEvent(int(one.id), one.label, one.box.centre, "")
                for one in boxes.detections
            )
            touches.add(Step(SyncedInputs(boxes), [events.Moment(boxes.stamp, tuple(found))]))
            bag.write("/touch/events", boxes, boxes.stamp)
    results: dict[str, Results] = {"gesture": gestures, "touch": touches}
    readings = recording.topics["/scan"].count + recording.topics[RECORDED_IMAGE].count
    sent = {"gesture": readings, "touch": len(hands)}
    summary = {node: figures_of(nodes.statuses[node], sent[node]) for node in results}
    notes = [f"{one.node}: {one.message}" for one in nodes.statuses.values() if one.level]
    return Outcome(
        values, summary, {n: one.section() for n, one in results.items()}, results, notes
    )


def _gesture_steps(
    recording: Source, hands: Sequence[Boxes], spotted: Sequence[Boxes]
) -> Iterator[Step]:
    """In order of time, with the recording's pictures between the scans' results."""
    by_stamp = {boxes.stamp: boxes for boxes in hands}
    waiting = list(spotted)
    present: tuple[Hand, ...] = ()
    for entry in recording.read(["/scan", RECORDED_IMAGE]):
        assert entry.topic.kind
        reading = entry.decode(entry.topic.kind)
        boxes = None if isinstance(reading, Image) else by_stamp.get(reading.stamp)
        present = tuple(map(_hand, boxes.detections)) if boxes else present
        due = [one for some in waiting if some.stamp <= reading.stamp for one in some.detections]
        waiting = [some for some in waiting if some.stamp > reading.stamp]
        found = tuple(GestureEvent(_hand(one), one.label, one.score) for one in due)
        frame = hands[0].frame if hands else reading.frame
        yield Step(
            SyncedInputs(reading), Gestured(reading.stamp, frame, present, found, bool(boxes))
        )


def _hand(found: Detection) -> Hand:
    x, _, z = scanner.MOUNTS["laser"].apply(np.array(found.position or (np.nan,) * 3))
    return Hand(found.id, found.label, found.score, (x, z), found.box, found.position)

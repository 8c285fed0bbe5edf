"""Makes the tracker's results from the boxes that its node published."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from tracking_nodes.core.stream.inputs import SyncedInputs
from tracking_nodes.core.stream.pipeline import Step
from tracking_nodes.core.stream.readings import Boxes, Image, Reading
from tracking_nodes.core.tracking.tracker import State, Target, Tracked, TrackerParameters
from tracking_nodes.replay.results.tracker import TrackerResults
from tracking_nodes.sources.simulator.simulation import IMAGE_TOPIC
from tracking_nodes.sources.source import Source

RECORDED_IMAGE = f"{IMAGE_TOPIC}/compressed"


def collect_targets(
    recording: Source,
    published: Sequence[Boxes],
    parameters: TrackerParameters,
    results: TrackerResults,
) -> Iterator[tuple[str, Reading]]:
    """Lays the boxes over their images. A lost target is not published: it keeps its last box."""
    targets: tuple[Target, ...] = ()
    by_stamp = {boxes.stamp: boxes for boxes in published}
    for entry in recording.read([RECORDED_IMAGE]):
        image = entry.decode(Image)
        if boxes := by_stamp.get(image.stamp):
            targets = tuple(
                Target(one.id, one.label, one.box, one.score, parameters.state(one.score))
                for one in boxes.detections
            ) or tuple(replace(old, score=math.nan, state=State.LOST) for old in targets)
            step = Step(SyncedInputs(image), Tracked(image.stamp, image.frame, targets))
            yield from results.add(step).items()

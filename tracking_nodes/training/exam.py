"""Tries a trained network on images that it has not seen."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.stream.readings import Detection
from tracking_nodes.core.target.detection.heads import ALL, HEADS, Found, decode
from tracking_nodes.core.target.detection.model import Frame
from tracking_nodes.core.target.detection.network import Network
from tracking_nodes.core.target.detection.parameters import DetectorParameters
from tracking_nodes.core.target.detection.selector import selector_input
from tracking_nodes.evaluation.detector_metrics import Precision, overlap
from tracking_nodes.training.samples import FRAME, SIDES, Studio, Subject

_EMPTY_EVERY = 5
_MIN_SCORE = DetectorParameters().min_score


@dataclass
class Exam:
    drawn: Precision = field(default_factory=Precision)
    recorded: Precision = field(default_factory=Precision)
    alarms: list[bool] = field(default_factory=list)
    """For each drawn image without a target, whether one was reported."""
    depths: list[float] = field(default_factory=list)
    """The selector's input for each drawn target."""
    best_heads: list[int] = field(default_factory=list)


def examine(network: Network, studio: Studio, subjects: Sequence[Subject], images: int) -> Exam:
    exam, labels = Exam(), [subject.target.label for subject in subjects]

    def named(found: Sequence[Found]) -> list[Detection]:
        return [Detection(one.box, one.score, labels[one.label]) for one in found]

    def search(pixels: Array) -> list[Detection]:
        return named(Frame(pixels).search(network, ALL, _MIN_SCORE))

    for number in range(images):
        if empty := number % _EMPTY_EVERY == 0:
            studio.renew()
        pixels, shown = studio.sample(FRAME, SIDES, 0 if empty else 1, whole=True)
        found = search(pixels)
        truth = [Detection(one.box.clipped(*FRAME), 1, labels[one.label]) for one in shown]
        exam.drawn.add(found, truth)
        if not shown:
            exam.alarms.append(bool(found))
            continue
        maps, merits = network.run(pixels, ALL), []
        for head, reach in enumerate(HEADS):
            alone = [cells if index == head else cells[:0] for index, cells in enumerate(maps)]
            own = named(decode(alone, _MIN_SCORE))
            merit = max((one.score * overlap(one, truth[0]) for one in own), default=0)
            # If none finds it, the head that was trained for that size is the best there is.
            merits.append((merit, reach.smallest <= max(truth[0].box[2:]) <= reach.largest))
        exam.depths.append(selector_input(1, shown[0].span, 1))
        exam.best_heads.append(merits.index(max(merits)))
    for pixels, true in (frame for subject in subjects for frame in subject.held_out):
        exam.recorded.add(search(pixels), true)
    return exam

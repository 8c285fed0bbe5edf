"""Tries a trained network on images that it has not seen."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from tracking_nodes.benchmarks.detection.metrics import Precision, overlap
from tracking_nodes.core.arrays import Array
from tracking_nodes.core.detection.heads import ALL, HEADS, Found, decode
from tracking_nodes.core.detection.model import MIN_SCORE, DetectorImage
from tracking_nodes.core.detection.network import Network
from tracking_nodes.core.detection.selector import selector_input
from tracking_nodes.core.stream.readings import Detection
from tracking_nodes.training.samples import FRAME, SIDES, Studio, Subject

_EMPTY_EVERY = 5


@dataclass
class Validation:
    drawn: Precision = field(default_factory=Precision)
    recorded: Precision = field(default_factory=Precision)
    alarms: list[bool] = field(default_factory=list)
    """For each drawn image without a target, whether one was reported."""
    depths: list[float] = field(default_factory=list)
    """The selector's input for each drawn target."""
    best_heads: list[int] = field(default_factory=list)


def examine(
    network: Network, studio: Studio, subjects: Sequence[Subject], images: int
) -> Validation:
    validation, labels = Validation(), [subject.target.label for subject in subjects]

    def named(found: Sequence[Found]) -> list[Detection]:
        return [Detection(one.box, one.score, labels[one.label]) for one in found]

    def search(pixels: Array) -> list[Detection]:
        return named(DetectorImage(pixels).search(network, ALL, MIN_SCORE))

    for number in range(images):
        if empty := number % _EMPTY_EVERY == 0:
            studio.renew()
        pixels, shown = studio.sample(FRAME, SIDES, 0 if empty else 1, whole=True)
        found = search(pixels)
        truth = [Detection(one.box.clipped(*FRAME), 1, labels[one.label]) for one in shown]
        validation.drawn.add(found, truth)
        if not shown:
            validation.alarms.append(bool(found))
            continue
        maps, merits = network.run(pixels, ALL), []
        for head, reach in enumerate(HEADS):
            alone = [cells if index == head else cells[:0] for index, cells in enumerate(maps)]
            own = named(decode(alone, MIN_SCORE))
            merit = max((one.score * overlap(one, truth[0]) for one in own), default=0)
            # If none finds it, the head that was trained for that size is the best there is.
            merits.append((merit, reach.smallest <= max(truth[0].box[2:]) <= reach.largest))
        validation.depths.append(selector_input(1, shown[0].span, 1))
        validation.best_heads.append(merits.index(max(merits)))
    for pixels, true in (frame for subject in subjects for frame in subject.held_out):
        validation.recorded.add(search(pixels), true)
    return validation

"""Mean average precision, as PASCAL VOC has scored it since 2010."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from statistics import fmean

import numpy as np

from tracking_nodes.core.detection.heads import iou
from tracking_nodes.core.stream.readings import Detection

RIGHT = 0.5
"""The least IoU of a right box."""


def overlap(one: Detection, other: Detection) -> float:
    """The IoU, or 0 for different labels."""
    return iou(one.box, other.box) if one.label == other.label else 0.0


class Precision:
    """A true box that is not found is a miss, and a second box on it is false."""

    def __init__(self) -> None:
        self._claims: defaultdict[str, list[tuple[float, bool]]] = defaultdict(list)
        self._truths: Counter[str] = Counter()

    def add(self, found: Iterable[Detection], truth: Iterable[Detection]) -> None:
        """Those of one image."""
        left = list(truth)
        self._truths.update(one.label for one in left)
        for one in sorted(found, key=lambda one: -one.score):
            shares = [overlap(one, true) for true in left]
            if right := max(shares, default=0) >= RIGHT:
                del left[int(np.argmax(shares))]
            self._claims[one.label].append((one.score, right))

    @property
    def mean(self) -> float:
        """Over the labels that have true boxes. NaN if there are none."""
        return fmean([self._average(label) for label in self._truths] or [np.nan])

    def _average(self, label: str) -> float:
        # Of equal scores the false come first, so that the order of images gains nothing.
        claims = sorted(self._claims[label], key=lambda claim: (-claim[0], claim[1]))
        right = np.array([claim[1] for claim in claims], bool)
        precision = np.cumsum(right) / np.arange(1, len(right) + 1)
        envelope = np.maximum.accumulate(precision[::-1])[::-1]
        return float(envelope[right].sum() / self._truths[label])

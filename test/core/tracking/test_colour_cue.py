import math

import numpy as np
import pytest

from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.tracking.colour_cue import ColourCue
from tracking_nodes.core.vision.search_window import Window


def bins_with(left, top, side):
    bins = np.zeros((72, 72), np.uint16)
    bins[top : top + side, left : left + side] = 1
    return bins


@pytest.mark.parametrize(
    ("square", "at", "wanted"),
    [
        ((28, 28, 16), (0, 0), (0, 0, 0)),
        ((31, 26, 16), (0, 0), (3, -2, 0)),
        ((31, 26, 16), (3.4, -2), (-0.4, 0, 0)),
        ((26, 26, 20), (0, 0), (0, 0, 2 * math.log(20 / 16))),
        ((0, 0, 0), (0, 0), (0, 0, -math.log(129))),
    ],
    ids=["same", "moved", "followed", "grown", "gone"],
)
def test_the_blob_gives_the_shift_and_growth_of_the_targets_colours(square, at, wanted):
    cue = ColourCue(Window(Box(0, 0, 40, 40), 3, 36), bins_with(28, 28, 16))
    assert cue.blob(cue.likelihood(bins_with(*square)), *at) == pytest.approx(wanted, abs=0.05)

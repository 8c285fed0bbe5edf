"""The hypotheses of global localisation, for RViz."""

import numpy as np

from tracking_nodes.core.laser_slam.result import LaserEstimate
from tracking_nodes.core.stream.outputs import Step
from tracking_nodes.core.stream.readings import Marker, Markers

_ARROW = np.array([(0, 0), (0.6, 0), (0.6, 0), (0.4, 0.15), (0.6, 0), (0.4, -0.15)])
"""Metres, as pairs of ends."""
_AMBER, _GREY = (1.0, 0.6, 0.0), (0.5, 0.5, 0.6)
"""For places that fit alike, and for the best of a search that has found no fit yet."""
_WIDTH = 0.05
"""Metres, of the lines."""


def hypothesis_markers(step: Step[LaserEstimate]) -> Markers | None:
    now = step.result
    if not step.capability.loaded:
        return None
    ends = np.reshape([pose.apply(_ARROW) for pose in now.hypotheses], (-1, 2))
    colour = _AMBER if now.ambiguous else _GREY
    arrows = Marker("hypotheses", "lines", np.pad(ends, ((0, 0), (0, 1))), colour, _WIDTH)
    return Markers(now.tracked.stamp, step.capability.parameters.map_frame, (arrows,))

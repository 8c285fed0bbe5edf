"""Puts tracks and their truth into the form that TrackEval's metrics take."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tracking_nodes.core.arrays import Array


def sequence_data(frames: Sequence[tuple[Array, Array, Array]]) -> dict[str, Any]:
    """Each frame has the true ids, the tracks' ids, and the IoU of each pair of those."""
    data: dict[str, Any] = {"similarity_scores": [one[2] for one in frames]}
    data["num_timesteps"] = len(frames)
    for side, name in enumerate(("gt", "tracker")):
        every = np.array([id_ for one in frames for id_ in one[side]])
        known = np.unique(every)
        data[f"{name}_ids"] = [np.searchsorted(known, one[side]) for one in frames]
        data[f"num_{name}_ids"], data[f"num_{name}_dets"] = len(known), len(every)
    return data

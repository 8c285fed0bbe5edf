"""Wrong starts, carried robots and wrong maps, for the two nodes that localise in a loaded map."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from tracking_nodes.benchmarks.faults.place_score import PlaceTrial
from tracking_nodes.benchmarks.faults.places_laser import laser_trials
from tracking_nodes.benchmarks.faults.places_visual import visual_trials


def place_trials(data: Path | None, seed: int) -> Iterator[PlaceTrial]:
    """On the simulator, and on those real recordings that `data` holds.

    Each map is made from the first part of a recording. The reference for a pose is the node's own
    map of the whole recording.
    """
    yield from laser_trials(data, np.random.default_rng([seed, 0]))
    yield from visual_trials(data, np.random.default_rng([seed, 1]))

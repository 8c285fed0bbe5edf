"""When each ray of a planar scan was measured. Drivers differ in this, and do not say so."""

from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.stream.readings import Scan

AUTO, OFF, FORWARD, REVERSED, FROM_MIDDLE = (
    "auto",
    "off",
    "forward",
    "reversed",
    "reversed_from_middle",
)
LONGEST_SWEEP = 1.0
"""Seconds that a sweep may last, and may lie from its stamp."""


class ScanTiming(NamedTuple):
    order: str
    ends_at_stamp: bool = False

    def start(self, seconds: float) -> float:
        """From the stamp to the first measurement, in a sweep of this length."""
        return -seconds if self.ends_at_stamp else 0.0


TIMINGS = {
    FORWARD: ScanTiming(FORWARD),  # As sensor_msgs/LaserScan specifies.
    REVERSED: ScanTiming(REVERSED),  # Slamtec.
    "forward_to_stamp": ScanTiming(FORWARD, ends_at_stamp=True),
    "reversed_to_stamp": ScanTiming(REVERSED, ends_at_stamp=True),  # LD06, LD19.
    FROM_MIDDLE: ScanTiming(FROM_MIDDLE),  # Ouster: clockwise from +x, which is mid-array.
    OFF: ScanTiming(OFF),
}


def stated_timing(scan: Scan) -> str:
    """By the message's own word: ray i is at `stamp + i * time_increment`, which may fall."""
    return "reversed_to_stamp" if scan.time_increment < 0 else FORWARD


def duration(scan: Scan) -> float:
    """Seconds from its first ray to its last, or 0 if it claims what no sweep takes."""
    seconds = abs(scan.time_increment) * (len(scan.ranges) - 1)
    return seconds if 0 < seconds <= LONGEST_SWEEP else 0.0


def ray_times(scan: Scan, rays: Array, name: str) -> Array | None:
    """Seconds after the stamp for the rays of these indices. None for a scan taken at once."""
    timing, count, seconds = TIMINGS[name], len(scan.ranges), duration(scan)
    if timing.order == OFF or not seconds or not len(rays):
        return None
    first = {REVERSED: count - 1, FROM_MIDDLE: count // 2 - 1}.get(timing.order)
    ranks = rays if first is None else (first - rays) % count
    return (ranks * abs(scan.time_increment) + timing.start(seconds)).astype(np.float32)

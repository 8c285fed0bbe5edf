"""Small recordings of a rig, with faults, for `check`."""

from contextlib import closing
from dataclasses import replace
from functools import cache

import numpy as np

from support.laser import room
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Transforms
from tracking_nodes.storage.bag_writer import BagWriter

ZIGZAG = (0, 0), (1.5, 0), (1.5, 1.2), (0.3, 1.2), (0.3, 0.3), (1.2, 0.8), (2, 0)


@cache
def scanner_drive():
    """(topic, reading) pairs of a robot with a scanner and wheels."""
    return tuple(room(ZIGZAG))


def changed(pairs, topic, change):
    return [(name, change(one) if name == topic else one) for name, one in pairs]


def with_edges(pairs, child, change):
    def changed_edges(reading):
        edges = tuple(change(edge) if edge.child == child else edge for edge in reading.edges)
        return replace(reading, edges=edges)

    return [(name, changed_edges(it) if isinstance(it, Transforms) else it) for name, it in pairs]


def stretched(factor):
    def change(scan):
        ranges = scan.ranges * np.float32(factor)
        return replace(scan, ranges=ranges, range_max=scan.range_max * factor)

    return change


def bag_of(folder, pairs, delays=None):
    """Each arrives at its stamp. `delays` then adds seconds to the stamps of some topics."""
    with closing(BagWriter(folder, compress=False)) as bag:
        for topic, reading in sorted(pairs, key=lambda pair: pair[1].stamp):
            delay = round((delays or {}).get(topic, 0) * SECOND)
            bag.write(topic, replace(reading, stamp=reading.stamp + delay), reading.stamp)
    return folder


def wrong(checked):
    return {(row.sensor, row.aspect) for row in checked.wrong}

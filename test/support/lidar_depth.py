"""Sparse depth as `fusion` sends it, made from the simulator's LiDAR or scanner."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from support.slam import BASE, SECOND, film, seconds
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.geometry.lens import Lens
from tracking_nodes.core.geometry.transform_tree import TransformTree
from tracking_nodes.core.lidar.sweep import read_sweep
from tracking_nodes.core.stream.readings import Depth
from tracking_nodes.sources.simulator.robot import OPTICAL
from tracking_nodes.sources.simulator.simulation import Simulation

TOPIC = "/fusion/depth"


@lru_cache(maxsize=4)
def sweeps(one, topic="/points"):
    """Each is registered to the nearest image. Points that the camera cannot see stay in."""
    tree, lens = TransformTree(), Lens(one.rig.calibration(OPTICAL, 0), rectified=False)
    for edge in one.rig.mounts:
        tree.add(edge)
    stamps = np.array([image.stamp for name, image in film(one) if name == "/image"])
    depths = []
    for entry in Simulation(one).read([topic]):
        reading = entry.decode(entry.topic.kind)
        stamp = int(stamps[np.abs(stamps - reading.stamp).argmin()])
        points, times, *_ = read_sweep(reading)
        times = np.zeros(len(points)) if times is None else times
        camera = one.path(seconds(stamp)) @ tree.lookup(BASE, OPTICAL, stamp)
        mount = tree.lookup(BASE, reading.frame, stamp)
        moments, slices = np.unique(np.round(times, 2), return_inverse=True)
        sensors = [one.path(seconds(reading.stamp) + float(time)) @ mount for time in moments]
        moves = np.array([(camera.inverse() @ sensor).matrix for sensor in sensors])
        depths.append(Depth(stamp, OPTICAL, project(matrices.apply(moves[slices], points), lens)))
    return depths


def project(points, lens):
    pixels = lens.project(points)
    inside = lens.pinhole.contains(pixels)
    metres = np.full((lens.pinhole.height, lens.pinhole.width), np.nan, np.float32)
    columns, rows = np.rint(pixels[inside]).astype(int).T
    np.fmin.at(metres, (rows, columns), points[inside, 2])
    return metres


def with_depth(pairs, depths, delay=0.3):
    """`pairs` with each of `depths` coming `delay` seconds after its image."""
    timed = [(reading.stamp, topic, reading) for topic, reading in pairs]
    timed += [(depth.stamp + delay * SECOND, TOPIC, depth) for depth in depths]
    return [(topic, reading) for _, topic, reading in sorted(timed, key=lambda one: one[0])]


def stretched(depth, factor):
    return replace(depth, metres=depth.metres * np.asarray(factor, np.float32))

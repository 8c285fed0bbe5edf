"""Fusion's CPU time a sweep, beside Open3D's on the same sweeps and with ten times the points."""

import importlib.util
import time
from dataclasses import dataclass, field, replace

import numpy as np

from tracking_nodes.benchmarks.fusion.benchmark import steps_of
from tracking_nodes.core.arrays import Array
from tracking_nodes.core.fusion.fusion import Fusion
from tracking_nodes.core.fusion.parameters import FusionParameters
from tracking_nodes.core.fusion.topics import POINTS
from tracking_nodes.core.lidar.sweep import read_sweep
from tracking_nodes.core.stream.inputs import SyncedInputs
from tracking_nodes.core.stream.readings import Cloud
from tracking_nodes.sources.source import Source

DENSER = 10
_DENSE_SWEEPS = 30
_JITTER = 0.02
_PEER_GAP, _PEER_TRIALS = 0.4, 100


@dataclass
class Timings:
    """CPU seconds for each sweep."""

    points: list[int] = field(default_factory=list)
    objects: list[float] = field(default_factory=list)
    camera: list[float] = field(default_factory=list)
    """Making the depth image and the coloured cloud."""
    peer: list[float] = field(default_factory=list)
    dense: list[float] = field(default_factory=list)
    """As `objects`, for the first sweeps only."""


def time_fusion(source: Source) -> Timings:
    """All take turns on each sweep, so a busy machine slows them alike."""
    found, settings = Timings(), FusionParameters()
    plain, dense = Fusion(settings), Fusion(settings)
    random = np.random.default_rng(0)
    for tree, step in steps_of(source, with_boxes=True):
        inputs, cloud = step.inputs, step.inputs[POINTS]
        plain.tree = dense.tree = tree
        found.points.append(len(cloud.points))
        start = time.process_time()
        registration = plain.process(inputs).registration
        found.objects.append(time.process_time() - start)
        start = time.process_time()
        if registration:
            registration.depth()
            registration.cloud()
        found.camera.append(time.process_time() - start)
        if importlib.util.find_spec("open3d"):
            found.peer.append(peer_seconds(read_sweep(cloud).points, settings))
        if len(found.dense) < _DENSE_SWEEPS:
            denser = SyncedInputs(_denser(cloud, random), inputs.readings)
            start = time.process_time()
            dense.process(denser)
            found.dense.append(time.process_time() - start)
    return found


def _denser(cloud: Cloud, random: np.random.Generator) -> Cloud:
    points = np.repeat(cloud.points, DENSER)
    for axis in "xyz":
        points[axis] += random.normal(0, _JITTER, len(points))
    return replace(cloud, points=points)


def peer_seconds(points: Array, settings: FusionParameters) -> float:
    """It gets the points within fusion's range, and is not charged for that or for converting."""
    import open3d

    # Its idle threads would spin, and be counted.
    open3d.utility.set_max_threads(1)
    near = points[np.hypot(*points[:, :2].T) < settings.max_range].astype(float)
    if len(near) < 100:
        return 0.0
    cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(near))
    start = time.process_time()
    cloud = cloud.voxel_down_sample(settings.voxel_size)
    _, ground = cloud.segment_plane(settings.min_height, 3, _PEER_TRIALS)
    cloud.select_by_index(ground, invert=True).cluster_dbscan(_PEER_GAP, settings.min_points)
    return time.process_time() - start

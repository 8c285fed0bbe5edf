"""KISS-ICP with its defaults, on one thread."""

import importlib.util
import time
from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.geometry.trajectory import Trajectory
from tracking_nodes.core.lidar.sweep import read_sweep
from tracking_nodes.core.stamps import nanoseconds
from tracking_nodes.core.stream.readings import Cloud
from tracking_nodes.sources.source import Source

KISS = "KISS-ICP"


class PeerRun(NamedTuple):
    path: Trajectory
    """Of the LiDAR, at the end of each sweep."""
    frame: str
    cpu_ms: float
    """A sweep, without reading its points out of the cloud."""


def is_installed() -> bool:
    return importlib.util.find_spec("kiss_icp") is not None


def kiss_turns(source: Source, topic: str) -> Generator[int, None, PeerRun]:
    """Yields each sweep's time first, so that it can run beside replays."""
    from kiss_icp.config import load_config
    from kiss_icp.kiss_icp import KissICP

    config = load_config(None)
    config.registration.max_num_threads = 1
    odometry, stamps, poses, seconds, frame = KissICP(config), [], [], 0.0, ""
    for entry in source.read([topic]):
        yield entry.time
        cloud = entry.decode(Cloud)
        assert isinstance(cloud, Cloud)
        sweep, frame = read_sweep(cloud), cloud.frame
        times = np.zeros(0) if sweep.times is None else sweep.times.astype(float)
        points, began = sweep.points.astype(float), time.process_time()
        odometry.register_frame(points, times)
        seconds += time.process_time() - began
        stamps.append(cloud.stamp + nanoseconds(times.max(initial=0)))
        poses.append(odometry.last_pose)
    path = Trajectory(np.array(stamps, np.int64), np.array(poses))
    return PeerRun(path, frame, 1000 * seconds / len(poses))

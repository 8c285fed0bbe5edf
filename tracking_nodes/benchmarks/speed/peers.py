"""Each capability's fastest peer as a process of its own, which reads the same bag.

Its arguments are the node, the bag and the parameters as JSON. It prints the peer's CPU seconds in
its calls, and those that went on importing the other suites' wrappers, which are not the peer's.
"""

import importlib.util
import json
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import cv2
import numpy as np

from tracking_nodes import registry
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.inputs import SyncedInputs
from tracking_nodes.core.stream.outputs import Step
from tracking_nodes.core.stream.readings import Depth, Transforms
from tracking_nodes.sources.open_source import open_source
from tracking_nodes.sources.source import Source


class Job:
    def __init__(self, source: Source, values: Mapping[str, Any]) -> None:
        self.source, self.values = source, values
        self.spared = 0.0

    def load(self, name: str) -> Any:
        """As `registry.load`, in time that is not counted."""
        began = time.process_time()
        found = registry.load(name)
        self.spared += time.process_time() - began
        return found

    def readings(self, *topics: str) -> Iterator[Any]:
        return (reading for _, reading in self.source.readings(topics))


class Peer(NamedTuple):
    name: str
    installed: bool
    run: Callable[[Job], float]
    """Gives the CPU seconds of its calls."""


def _timed(call: Callable[[Any], object], readings: Iterable[Any]) -> float:
    seconds = 0.0
    for reading in readings:
        began = time.process_time()
        call(reading)
        seconds += time.process_time() - began
    return seconds


def _kcf(job: Job) -> float:
    follow = job.load(".benchmarks.tracking.peers:peer")("KCF", Box(*job.values["initial_box"]))
    return _timed(follow, job.readings("/image"))


def _bytetrack(job: Job) -> float:
    boxes = list(job.readings("/detections"))
    run = job.load(".benchmarks.people.peers:run_peer")("ByteTrack", boxes, 30)
    return run.cpu_ms * len(boxes) / 1000


def _orb(job: Job) -> float:
    timer = job.load(".benchmarks.slam.orb_timer:OrbTimer")()
    for image in job.readings("/image"):
        timer.add(image)
    return timer.mean_ms * job.source.topics["/image"].count / 1000


def _kiss_icp(job: Job) -> float:
    turns = job.load(".benchmarks.slam.kiss_peer:kiss_turns")(job.source, "/points")
    while True:
        try:
            next(turns)
        except StopIteration as end:
            return end.value.cpu_ms * len(end.value.path.stamps) / 1000


def _dbscan(job: Job) -> float:
    cluster = job.load(".benchmarks.fusion.speed:peer_seconds")
    settings = job.load(".core.fusion.parameters:FusionParameters")()
    read_sweep = job.load(".core.lidar.sweep:read_sweep")
    return sum(cluster(read_sweep(cloud).points, settings) for cloud in job.readings("/points"))


def _mog2(job: Job) -> float:
    subtractor = cv2.createBackgroundSubtractorMOG2()
    return _timed(subtractor.apply, (image.pixels for image in job.readings("/image")))


def _tsdf(job: Job) -> float:
    kind = job.load(".core.dense_map.dense_map:DenseMap")
    mapper = kind(kind.PARAMETERS())
    tsdf, seconds = job.load(".benchmarks.dense.cost:Tsdf")(mapper), 0.0
    frame: dict[str, Any] = {}
    for topic, reading in job.source:
        if isinstance(reading, Transforms):
            for edge in reading.edges:
                mapper.tree.add(edge)
        frame[topic[1:]] = reading
        if topic == "/image" and isinstance(depth := frame["depth"], Depth):
            seconds += tsdf.integrate(Step(mapper, SyncedInputs(depth, frame), None))
    return seconds


def _vqf(job: Job) -> float:
    """One sample at a time, as a node gets them."""
    from vqf import VQF

    samples = list(job.readings("/imu/data_raw"))
    vqf = VQF((samples[1].stamp - samples[0].stamp) / SECOND)

    def update(imu: Any) -> object:
        vqf.update(np.array(imu.rate), np.array(imu.acceleration))
        return vqf.getQuat6D()

    return _timed(update, samples)


def _sep(job: Job) -> float:
    extract = job.load(".benchmarks.sky.benchmark:sep_peer")()
    return _timed(extract, (image.pixels for image in job.readings("/image")))


def _has(module: str) -> bool:
    return importlib.util.find_spec(module) is not None


PEERS = {
    "tracker": Peer("OpenCV KCF", hasattr(cv2, "TrackerKCF_create"), _kcf),
    "multi_tracker": Peer("ByteTrack", _has("trackers"), _bytetrack),
    "visual_odometry": Peer("ORB extraction", True, _orb),
    "lidar_odometry": Peer("KISS-ICP", _has("kiss_icp"), _kiss_icp),
    "fusion": Peer("Open3D DBSCAN", _has("open3d"), _dbscan),
    "motion_detector": Peer("OpenCV MOG2", True, _mog2),
    "dense_map": Peer("Open3D TSDF", _has("open3d"), _tsdf),
    "attitude": Peer("VQF", _has("vqf"), _vqf),
    "sky": Peer("SEP", _has("sep"), _sep),
}


def main(node: str, bag: str, values: str) -> None:
    cv2.setNumThreads(0)
    with open_source(bag) as source:
        job = Job(source, json.loads(values))
        print(PEERS[node].run(job), job.spared)


if __name__ == "__main__":
    main(*sys.argv[1:])

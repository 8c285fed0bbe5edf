"""Fusion with its defaults on a labelled drive: the LiDAR alone, or with the labels' boxes."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tracking_nodes import registry
from tracking_nodes.benchmarks.feeding import feed
from tracking_nodes.benchmarks.fusion.metrics import ScoredSweep, moment_of
from tracking_nodes.core.errors import FileError
from tracking_nodes.core.fusion.fused import Fused
from tracking_nodes.core.fusion.fusion import Fusion
from tracking_nodes.core.geometry.transform_tree import TransformTree
from tracking_nodes.core.stream.outputs import Step
from tracking_nodes.core.stream.pipeline import Pipeline
from tracking_nodes.replay.runner import Replay, values_of
from tracking_nodes.replay.wiring import Wiring
from tracking_nodes.sources.data_sets.kitti_raw import LABEL_BOXES
from tracking_nodes.sources.source import Source
from tracking_nodes.storage.drafts import draft_folder
from tracking_nodes.storage.files import load_files

_ON_THE_ROAD = ("car", "truck", "bus", "person", "bicycle")
"""COCO's names for what KITTI labels."""


def find_drives(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise FileError(f"{folder} is not a folder; name one with KITTI raw drives")
    drives = sorted(path.parent for path in folder.glob("**/labels.txt"))
    if not (drives := [path for path in drives if (path / "velodyne_points").is_dir()]):
        raise FileError(f"there is no drive with labels.txt and velodyne_points in {folder}")
    return drives


def steps_of(
    source: Source, with_boxes: bool, model: str = ""
) -> Iterator[tuple[TransformTree, Step[Any]]]:
    """Each step, with TF as it stands then. A detector's `model` replaces the labels' boxes."""
    pipeline: Pipeline[Any] = Pipeline(Fusion, {})
    tree = pipeline.capability.tree
    remaps = {"detections": LABEL_BOXES} if with_boxes else {}
    if images := [one for one in ("/colour/image", "/image") if one in source.topics]:
        remaps["image"] = images[0]
    names = {topic: one.name for one, topic in Wiring(source, pipeline, remaps).connect().items()}
    detector = _detector(model) if model else None
    names = {topic: name for topic, name in names.items() if not (model and name == "detections")}
    for topic, reading in source.readings([*names, "/tf", "/tf_static"]):
        if detector and names.get(topic) == "image":
            for found in feed(detector, "image", reading):
                pipeline.add("detections", found.result.boxes)
        yield from ((tree, step) for step in feed(pipeline, names.get(topic, "tf"), reading))
    yield from ((tree, step) for step in pipeline.steps(final=True))


def _detector(model: str) -> Pipeline[Any]:
    pipeline: Pipeline[Any] = Pipeline(
        registry.capability("detector"), {"model": model, "classes": _ON_THE_ROAD}
    )
    load_files(pipeline.capability)
    return pipeline


def moments_of(source: Source, with_boxes: bool, model: str = "") -> Iterator[ScoredSweep]:
    labels = {one.stamp: one for one in source.labels}
    for _, step in steps_of(source, with_boxes, model):
        filters = {track.id: track.filter.P.copy() for track in step.capability.tracks.shown()}
        yield moment_of(step.result, labels[step.result.stamp])._replace(filters=filters)


def moments_on_lidar_odometry(source: Source) -> list[ScoredSweep]:
    """The LiDAR alone, with `lidar_odometry` in place of the drive's own odometry."""
    labels = {one.stamp: one for one in source.labels}
    images = [f"image:={one}" for one in ("/colour/image",) if one in source.topics]
    run = Replay(source, values_of({"lidar_odometry": {}, "fusion": {}}), images)
    moments = []

    def watch(step: Step[Any]) -> None:
        if isinstance(fused := step.result, Fused) and fused.frame == "odom":
            moments.append(moment_of(fused, labels[fused.stamp]))

    run.watchers.append(watch)
    with draft_folder() as scratch:
        run.run(scratch, lambda share: True, with_bag=False)
    return moments

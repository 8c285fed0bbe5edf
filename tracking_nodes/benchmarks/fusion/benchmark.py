"""Fusion with its defaults on a labelled drive: the LiDAR alone, or with the labels' boxes."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tracking_nodes.benchmarks.feeding import feed
from tracking_nodes.benchmarks.fusion.metrics import ScoredSweep, moment_of
from tracking_nodes.core.errors import FileError
from tracking_nodes.core.fusion.fusion import Fusion
from tracking_nodes.core.geometry.transform_tree import TransformTree
from tracking_nodes.core.stream.outputs import Step
from tracking_nodes.core.stream.pipeline import Pipeline
from tracking_nodes.replay.wiring import Wiring
from tracking_nodes.sources.data_sets.kitti_raw import LABEL_BOXES
from tracking_nodes.sources.source import Source


def find_drives(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise FileError(f"{folder} is not a folder; name one with KITTI raw drives")
    drives = sorted(path.parent for path in folder.glob("**/labels.txt"))
    if not (drives := [path for path in drives if (path / "velodyne_points").is_dir()]):
        raise FileError(f"there is no drive with labels.txt and velodyne_points in {folder}")
    return drives


def steps_of(source: Source, with_boxes: bool) -> Iterator[tuple[TransformTree, Step[Any]]]:
    """Each step, with TF as it stands then."""
    pipeline: Pipeline[Any] = Pipeline(Fusion, {})
    tree = pipeline.capability.tree
    remaps = {"detections": LABEL_BOXES} if with_boxes else {}
    if images := [one for one in ("/colour/image", "/image") if one in source.topics]:
        remaps["image"] = images[0]
    names = {topic: one.name for one, topic in Wiring(source, pipeline, remaps).connect().items()}
    for topic, reading in source.readings([*names, "/tf", "/tf_static"]):
        yield from ((tree, step) for step in feed(pipeline, names.get(topic, "tf"), reading))
    yield from ((tree, step) for step in pipeline.steps(final=True))


def moments_of(source: Source, with_boxes: bool) -> Iterator[ScoredSweep]:
    labels = {one.stamp: one for one in source.labels}
    for _, step in steps_of(source, with_boxes):
        filters = {track.id: track.filter.P.copy() for track in step.capability.tracks.shown()}
        yield moment_of(step.result, labels[step.result.stamp])._replace(filters=filters)

"""A target seen from a moving camera, with the content of the OTMP data set in a folder."""

import math
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import ExpectedError, FileError
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.trajectory import Trajectory
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.parameters import resolve
from tracking_nodes.core.stamps import seconds_text
from tracking_nodes.core.stream.readings import Depth, Image, Transforms
from tracking_nodes.core.target.parameters import ShapeParameters
from tracking_nodes.sources.data_sets.data_set import (
    LEFT,
    LINK,
    LINK_FROM_OPTICAL,
    DataSet,
    DataSetLens,
)
from tracking_nodes.sources.data_sets.tum import DEPTH_UNITS, listed_pictures
from tracking_nodes.sources.source import Source, ready
from tracking_nodes.sources.target_truth import WORLD, TargetTruth
from tracking_nodes.storage.calibration_file import read_calibration, write_calibration
from tracking_nodes.storage.tum_file import read_tum, write_tum
from tracking_nodes.storage.yaml_file import read_yaml, write_yaml

DESCRIPTION = "target.yaml"
VERSION = 1


class Otmp(DataSet):
    """`/tf` holds the camera's true poses. `target` is the rest of the truth."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder, "OTMP")
        described = _description(folder / DESCRIPTION)
        info = read_calibration(folder / "camera.yaml")
        pictures = sorted(listed_pictures(folder / "rgb.txt"))
        lens = DataSetLens(info.k, 0.0, info.model, info.d.tolist(), (info.width, info.height))
        self._add_camera(LEFT, pictures, lens)
        if (folder / "depth.txt").exists():
            self._add_depth(listed_pictures(folder / "depth.txt"), DEPTH_UNITS)
        stamps = np.array([stamp for stamp, _ in pictures], np.int64)
        cameras, targets = (_at(stamps, folder / name) for name in ("camera.tum", "target.tum"))
        edges = (
            Edge(WORLD, LINK, Pose.from_matrix(pose) @ LINK_FROM_OPTICAL.inverse(), stamp, False)
            for stamp, pose in zip(stamps.tolist(), cameras.poses, strict=True)
        )
        moves = [(edge.stamp, ready(Transforms(edge.stamp, "", (edge,)))) for edge in edges]
        self._add("/tf", Transforms, moves)
        self._add_mounts([Edge(LINK, LEFT.frame, LINK_FROM_OPTICAL)])
        self._add_truth(cameras, LEFT.frame)
        self.true_edges = (LINK,)
        self.target = TargetTruth(described.label, described.flat(), info, cameras, targets)


def write_otmp(
    source: Source, folder: Path, advance: Callable[[float], None] = lambda _: None
) -> None:
    """Into a folder that exists. `advance` gets the share that is done."""
    truth = source.target
    assert truth
    lists = {"rgb": "", "depth": ""}
    for name in lists:
        (folder / name).mkdir()
    for entry in source.read(("/image", "/depth")):
        assert entry.topic.kind
        name, pixels = _stored(entry.decode(entry.topic.kind))
        file = f"{name}/{seconds_text(entry.time)}.png"
        (folder / file).write_bytes(cv2.imencode(".png", pixels)[1].tobytes())
        lists[name] += f"{seconds_text(entry.time)} {file}\n"
        advance((entry.time - source.start) / max(source.end - source.start, 1))
    for name, text in lists.items():
        (folder / f"{name}.txt").write_text(text, encoding="utf-8")
    write_calibration(folder / "camera.yaml", truth.info)
    write_tum(folder / "camera.tum", truth.cameras)
    write_tum(folder / "target.tum", truth.targets)
    write_yaml(
        folder / DESCRIPTION, {"version": VERSION, "label": truth.label, **truth.described()}
    )


def _stored(reading: object) -> tuple[str, Array]:
    if isinstance(reading, Depth):
        return "depth", np.rint(np.nan_to_num(reading.metres) * DEPTH_UNITS).astype(np.uint16)
    assert isinstance(reading, Image)
    return "rgb", reading.pixels


def _description(path: Path) -> ShapeParameters:
    content = read_yaml(path)
    if not isinstance(content, dict) or content.pop("version", None) not in (VERSION, str(VERSION)):
        raise FileError(f"{path} must state version: {VERSION}, label, shape and size")
    try:
        described = ShapeParameters(**resolve(ShapeParameters.specs(), content))
        described.flat()
    except ExpectedError as error:
        raise FileError(f"{path}: {error}") from None
    return described


def _at(stamps: Array, path: Path) -> Trajectory:
    """Interpolated, since motion capture keeps its own time."""
    known = read_tum(path)
    if not len(known.stamps) or stamps[0] < known.stamps[0] or stamps[-1] > known.stamps[-1]:
        raise FileError(f"{path} does not span the stamps of rgb.txt; remove the images outside it")
    places = np.interp(stamps - stamps[0], known.stamps - stamps[0], np.arange(len(known.stamps)))
    poses = []
    for place in places.tolist():
        before, after = (Pose.from_matrix(known.poses[end(place)]) for end in (int, math.ceil))
        poses.append(before.towards(after, place % 1).matrix)
    return Trajectory(stamps, np.array(poses))

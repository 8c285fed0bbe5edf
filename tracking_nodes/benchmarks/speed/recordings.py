"""Writes each scene once to a bag, raw, as a driver sends it."""

import heapq
from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from tracking_nodes.benchmarks.speed import scenes
from tracking_nodes.benchmarks.speed.scenes import Readings
from tracking_nodes.core.stream.readings import Reading
from tracking_nodes.replay.results_folder import BAG
from tracking_nodes.replay.runner import Replay, values_of
from tracking_nodes.sources.open_source import open_source
from tracking_nodes.storage.bag_writer import BagWriter
from tracking_nodes.storage.drafts import writing_in

SCALES = {"small": 1, "large": 10}


class Fed(NamedTuple):
    """The inputs of a node that another feeds: that node's outputs on a scene, and part of it."""

    scene: str
    node: str
    outputs: tuple[str, ...]
    kept: tuple[str, ...] = ()


_RECIPES: Mapping[str, Callable[[int], Readings] | Fed] = {
    "rgbd": scenes.rgbd,
    "sweeps": scenes.sweeps,
    "flight": scenes.flight,
    "swipes": scenes.swipes,
    "taps": scenes.taps,
    "floor": scenes.floor,
    "corridor": scenes.corridor,
    "crowd": scenes.crowd,
    "swings": scenes.swings,
    "stars": scenes.stars,
    "keyframes": Fed("rgbd", "visual_odometry", ("/vo/odom", "/vo/keyframe"), ("/tf_static",)),
    "hands": Fed("taps", "gesture", ("/gesture/hands",)),
    "signs": Fed(
        "flight", "detector", ("/detections",), ("/tf_static", "/tf", "/camera_info", "/image")
    ),
    "people": Fed(
        "corridor", "fusion", ("/fusion/objects",), ("/tf_static", "/tf", "/scan", "/clicked_point")
    ),
}


def recorded(name: str, size: str, folder: Path) -> Path:
    """The bag in `folder`, which is written unless it is there."""
    bag, recipe = folder / f"{name}_{size}", _RECIPES[name]
    if bag.exists():
        return bag
    with writing_in(folder) as draft:
        if isinstance(recipe, Fed):
            _write_fed(recipe, recorded(recipe.scene, size, folder), draft / bag.name)
        else:
            _write(recipe(SCALES[size]), draft / bag.name)
        return (draft / bag.name).rename(bag)


def _write_fed(fed: Fed, scene: Path, bag: Path) -> None:
    with open_source(scene) as source:
        Replay(source, values_of({fed.node: {}})).run(bag.parent, lambda share: True)
        with open_source(bag.parent / BAG) as results:
            parts = source.readings(fed.kept), results.readings(fed.outputs)
            _write(heapq.merge(*parts, key=_stamp), bag, source.start)


def _write(readings: Readings, bag: Path, start: int = 0) -> None:
    """Static transforms that come from a bag have no stamp, and are recorded at `start`."""
    with closing(BagWriter(bag, compress=False)) as writer:
        for topic, reading in readings:
            writer.write(topic, reading, reading.stamp or start)


def _stamp(item: tuple[str, Reading]) -> int:
    return item[1].stamp

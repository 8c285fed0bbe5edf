"""Work on saved maps."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tracking_nodes.core.errors import DataError, FileError, ParameterError
from tracking_nodes.core.laser_slam.merging import merge
from tracking_nodes.core.laser_slam.planar import Planar
from tracking_nodes.core.threads import one_thread
from tracking_nodes.storage.laser_map import describe, read_map, write_map
from tracking_nodes.storage.occupancy_map import description_of
from tracking_nodes.storage.visual_map import is_map_file
from tracking_nodes.storage.whole_file import refuse_to_overwrite

MapName = str | os.PathLike[str]


@dataclass(frozen=True)
class MergedMap:
    path: Path
    first_from_second: tuple[float, float, float]
    """The second map's frame in the first's: x, y, and yaw in radians."""
    summary: str


def merge_maps(
    first: MapName,
    second: MapName,
    out: MapName,
    *,
    pose: Sequence[float] | None = None,
    overwrite: bool = False,
) -> MergedMap:
    """Joins two laser maps that overlap, in the first one's frame. `pose` replaces the search."""
    if pose is not None and (len(pose) != 3 or not math.isfinite(sum(pose))):
        raise ParameterError(f"pose must be x, y and yaw, not {list(pose)}")
    refuse_to_overwrite(path := description_of(Path(out)), overwrite)
    names = Path(first), Path(second)
    for name in filter(is_map_file, names):
        raise FileError(f"{name} is a visual map; only occupancy maps can be merged")
    maps = [read_map(name) for name in names]
    try:
        with one_thread():
            merged = merge(maps[0], maps[1], None if pose is None else Planar(*pose))
    except DataError as error:
        raise DataError(f"cannot merge {first} and {second}: {error}") from None
    notes = [f"{name}: {one.note}" for name, one in zip(names, maps, strict=True) if one.note]
    summary = "; ".join([describe(merged.laser_map), str(merged.overlap), *notes])
    x, y, yaw = merged.first_from_second
    return MergedMap(write_map(path, merged.laser_map), (x, y, yaw), summary)

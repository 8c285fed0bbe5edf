"""The map file of `loop_closure`: a NumPy archive, whose checksums show any damage."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.lib.recfunctions import rename_fields

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import EMPTY_MAP, FileError
from tracking_nodes.core.lidar.surfels import NO_SURFELS
from tracking_nodes.core.loop_closure.global_map import GlobalMap
from tracking_nodes.core.loop_closure.map_arrays import from_arrays, surfel_tables, to_arrays
from tracking_nodes.storage.archives import has_mark, reading_archive
from tracking_nodes.storage.files import FileFormat, user_path
from tracking_nodes.storage.whole_file import replacing

VERSION = 2
"""Version 1 lacks the tables of surfels, and so holds only a camera's maps."""
_MARK = "tracking_nodes_visual_map"
_STORED = {
    "keyframes": "places",
    "constraints": "links",
    "observations": "sightings",
    "coarse_depth": "relief",
    "coarse_depths": "reliefs",
    "inverse_depth": "nearness",
    "inverse_depth_noise": "nearness_noise",
    "uncertainty": "doubt",
    "biases": "flaws",
}
"""What the format calls these tables and columns."""


def write_map(path: Path, global_map: GlobalMap) -> None:
    """Whatever happens meanwhile, `path` holds either the earlier map or the new one."""
    if not global_map.keyframes:
        raise FileError(EMPTY_MAP)
    path = path.expanduser().resolve()
    if path.exists() and not is_map_file(path):
        raise FileError(f"{path} exists and is not a map; remove it, or choose another map_file")
    arrays = {_MARK: np.array(VERSION), **_renamed(to_arrays(global_map), _STORED)}
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez(file, **arrays)  # type: ignore[arg-type]


def read_map(path: Path) -> GlobalMap:
    with reading_archive(path) as archive:
        return _read(path, archive)


def is_map_file(path: Path) -> bool:
    return has_mark(path, _MARK)


def _read(path: Path, archive: Mapping[str, Array]) -> GlobalMap:
    if (version := int(archive[_MARK])) not in (1, VERSION):
        raise FileError(f"{path} is a map of version {version}; upgrade tracking_nodes to read it")
    arrays = _renamed(archive, {stored: name for name, stored in _STORED.items()})
    if version == 1:
        arrays |= surfel_tables([NO_SURFELS] * arrays["keyframes"].size)
    global_map = from_arrays(arrays)
    if not global_map.keyframes:
        raise ValueError("it has no keyframes")
    return global_map


def _renamed(tables: Mapping[str, Array], names: Mapping[str, str]) -> dict[str, Array]:
    return {
        names.get(name, name): rename_fields(table, dict(names)) if table.dtype.names else table
        for name, table in tables.items()
    }


def _describe(global_map: GlobalMap) -> str:
    return f"{len(global_map.keyframes)} keyframes" + " of a LiDAR" * global_map.lidar


def _save(path: Path, global_map: GlobalMap) -> str:
    write_map(path, global_map)
    return _describe(global_map)


FORMAT = FileFormat(user_path, lambda name: read_map(Path(name)), _describe, _save)

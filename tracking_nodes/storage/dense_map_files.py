"""A dense map's files: Nav2's YAML and image, and the cloud as binary PLY beside them."""

import re
from pathlib import Path

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.dense_map.painting import UNCOLOURED, MapPainter
from tracking_nodes.core.dense_map.result import UNKNOWN, SavedMap
from tracking_nodes.core.dense_map.voxels import MOST_SCORE, VOXEL
from tracking_nodes.core.errors import EMPTY_MAP, FileError
from tracking_nodes.storage.files import FileFormat
from tracking_nodes.storage.occupancy_map import (
    description_of,
    image_of,
    read_grid_file,
    write_grid,
)
from tracking_nodes.storage.whole_file import replacing

VERSION = 1
REPLAYS_CLOUD = "cloud.ply"

_MARK = "comment tracking_nodes dense map version"
_COLOURS = "red", "green", "blue"
_PROPERTIES = {"x": "float", "y": "float", "z": "float"} | dict.fromkeys(_COLOURS, "uchar")
_PROPERTIES |= {"height": "float", "weight": "uchar", "coloured": "uchar"}
_VERTEX = np.dtype(
    [(name, "<f4" if kind == "float" else "u1") for name, kind in _PROPERTIES.items()]
)
_END = b"end_header\n"
_LONGEST_HEADER = 2000


def write_map(name: Path | str, saved: SavedMap, cloud: Path | None = None) -> Path:
    """The cloud replaces the earlier one only once the grid has been written."""
    if (saved.grid.cells == UNKNOWN).all():
        raise FileError(EMPTY_MAP)
    path = description_of(name)
    cloud = cloud or path.with_suffix(".ply")
    if cloud.exists() and _MARK.encode() not in _read(cloud, _LONGEST_HEADER):
        raise FileError(f"{cloud} exists and is not a dense map's; choose another map_file")
    vertices = np.empty(len(saved.voxels), _VERTEX)
    for field in _PROPERTIES:
        vertices[field] = saved.voxels[field]
    for field in _COLOURS:
        vertices[field][saved.voxels["coloured"] == 0] = UNCOLOURED
    with replacing(cloud) as draft:
        with draft.open("wb") as file:
            file.write(_header(len(vertices), saved.map_from_level))
            file.write(vertices.tobytes())
        return write_grid(path, saved.grid)


def read_map(name: Path | str) -> SavedMap:
    path = description_of(name)
    grid, cloud = read_grid_file(path), cloud_of(path)
    if not cloud.exists():
        raise FileError(
            f"{path} has no {cloud.name} beside it, so it is not a dense map; "
            "serve it with Nav2's map_server, or choose another map_file"
        )
    header, _, body = _read(cloud).partition(_END)
    text = header[:_LONGEST_HEADER].decode("ascii", "replace")
    found = re.search(rf"{_MARK} (\d+)\ncomment map_from_level (.*)\nelement vertex (\d+)\n", text)
    if found and int(found[1]) > VERSION:
        raise FileError(f"{cloud} has version {found[1]}; this release reads up to {VERSION}")
    try:
        if not found or len(body) != int(found[3]) * _VERTEX.itemsize:
            raise ValueError
        pose = np.vstack([np.array(found[2].split(), float).reshape(3, 4), (0, 0, 0, 1)])
        vertices, voxels = np.frombuffer(body, _VERTEX), np.zeros(int(found[3]), VOXEL)
        numbers = (pose, *(vertices[field] for field in ("x", "y", "z", "height")))
        if not (all(np.isfinite(one).all() for one in numbers) and vertices["weight"].all()):
            raise ValueError
    except ValueError:
        raise FileError(f"{cloud} is damaged, or is not a dense map's cloud") from None
    for field in _PROPERTIES:
        voxels[field] = vertices[field]
    voxels["score"] = MOST_SCORE
    return SavedMap(grid, voxels, pose)


def cloud_of(path: Path) -> Path:
    """The one of the same name, or else that of a replay's results."""
    named, replays = path.with_suffix(".ply"), path.with_name(REPLAYS_CLOUD)
    in_results = path.name in ("map.yaml", "dense_map.yaml") and replays.exists()
    return replays if in_results and not named.exists() else named


def _read(path: Path, size: int = -1) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(size)
    except OSError as error:
        raise FileError(f"cannot read {path}: {error.strerror}") from None


def _header(count: int, map_from_level: Array) -> bytes:
    lines = [
        "ply",
        "format binary_little_endian 1.0",
        f"{_MARK} {VERSION}",
        f"comment map_from_level {' '.join(map(repr, map_from_level[:3].ravel().tolist()))}",
        f"element vertex {count}",
        *(f"property {kind} {name}" for name, kind in _PROPERTIES.items()),
    ]
    return "\n".join([*lines, ""]).encode() + _END


def _describe(saved: SavedMap) -> str:
    height, width = saved.grid.cells.shape
    return (
        f"{width} x {height} cells of {saved.grid.resolution:g} m, and {len(saved.voxels)} points"
    )


def _save(path: Path, painter: MapPainter) -> str:
    write_map(path, saved := painter.saved())
    return _describe(saved)


FORMAT = FileFormat(
    description_of, read_map, _describe, _save, lambda path: [image_of(path), cloud_of(path)]
)

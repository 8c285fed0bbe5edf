"""The pose graph of a laser map, with its scans: a NumPy archive beside the map's image."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import FileError
from tracking_nodes.core.laser_slam.floor_graph import CONSTRAINT, FloorGraph, GraphKeyframe
from tracking_nodes.core.laser_slam.oriented_scan import OrientedScan
from tracking_nodes.core.laser_slam.picture import FREE, OCCUPIED, UNSEEN, centres_of
from tracking_nodes.core.laser_slam.planar import Planar
from tracking_nodes.core.laser_slam.views import ScanView
from tracking_nodes.core.limits import MOST_BYTES
from tracking_nodes.core.stream.readings import Grid
from tracking_nodes.storage.archives import has_mark, reading_archive

VERSION = 1
SUFFIX = ".graph"

_MARK = "tracking_nodes_laser_graph"
_POSE = "<f8", 3
_KEYFRAME = np.dtype(
    [
        ("stamp", "<i8"),
        ("serial", "<i8"),
        ("local_from_base", *_POSE),
        ("map_from_base", *_POSE),
        ("scan", "<i8"),
        ("fixed", "?"),
    ]
)
_VIEW = np.dtype([("keyframe", "<i8"), ("keyframe_from_base", *_POSE), ("scan", "<i8")])
_SCAN = np.dtype([("origin", "<f8", 2), ("surfaces", "<i8"), ("voids", "<i8")])
"""With its number of rows in each of those two tables."""
_TABLES = {
    "keyframes": (_KEYFRAME, ()),
    "constraints": (CONSTRAINT, ()),
    "views": (_VIEW, ()),
    "scans": (_SCAN, ()),
    "surfaces": (np.dtype("<f4"), (4,)),
    "voids": (np.dtype("<f4"), (2,)),
    "walls": (np.dtype("<f8"), (2,)),
    "painted": (np.dtype("<f8"), (2,)),
}
"""The type and the shape of each one's rows."""
_FURTHEST, _LONGEST_RAY = 1e8, 200.0
"""Metres: beyond any map frame's coordinates, and any scan's."""
_MOST_CELLS = 1 << 32
"""The longest array that a ROS message can have."""


class StoredGraph(NamedTuple):
    graph: FloorGraph
    digest: str
    """Of the picture that was saved with it."""
    walls: Array
    """(n, 2): the places of that picture's occupied cells."""


def digest_of(grid: Grid) -> str:
    layout = np.round([*grid.cells.shape, grid.resolution, *Planar.of(grid.origin)], 6) + 0.0
    digest = hashlib.sha256(layout.tobytes())
    digest.update(np.ascontiguousarray(grid.cells).data)
    return digest.hexdigest()


def is_graph_file(path: Path) -> bool:
    return has_mark(path, _MARK)


def write_graph(path: Path, graph: FloorGraph, picture: Grid) -> None:
    used = [one.oriented_scan for one in graph.keyframes] + [one[2] for one in graph.views]
    scans = list({id(scan): scan for scan in used}.values())
    number = {id(scan): at for at, scan in enumerate(scans)}
    rows = {
        "keyframes": [
            (it.stamp, it.serial, it.local_from_base, pose, number[id(it.oriented_scan)], it.fixed)
            for it, pose in zip(graph.keyframes, graph.poses, strict=True)
        ],
        "constraints": graph.constraints,
        "views": [(keyframe, step, number[id(scan)]) for keyframe, step, scan in graph.views],
        "scans": [(scan.origin, len(scan.surfaces), len(scan.voids)) for scan in scans],
        "surfaces": np.concatenate([scan.surfaces for scan in scans]),
        "voids": np.concatenate([scan.voids for scan in scans]),
        "walls": centres_of(picture, picture.cells == OCCUPIED),
        "painted": graph.painted,
    }
    arrays = {_MARK: VERSION, "resolution": graph.resolution, "digest": digest_of(picture)}
    arrays |= {name: np.asarray(rows[name], kind) for name, (kind, _) in _TABLES.items()}
    with path.open("wb") as file:
        np.savez(file, **arrays, **_packed(graph.backdrop))  # type: ignore[arg-type]


def read_graph(path: Path) -> StoredGraph:
    with reading_archive(path) as archive:
        if (version := int(archive[_MARK])) != VERSION:
            raise FileError(f"{path} has version {version}, and this release reads {VERSION}")
        tables = {name: _table(archive, name) for name in _TABLES}
        graph = FloorGraph(float(archive["resolution"]))
        _check(tables, graph.resolution)
        scans, keyframes = _scans(tables), tables["keyframes"]
        graph.keyframes = [
            GraphKeyframe(stamp, serial, Planar(*local.tolist()), scans[scan], fixed)
            for stamp, serial, local, _, scan, fixed in keyframes.tolist()
        ]
        graph.serials, graph.poses = keyframes["serial"].copy(), keyframes["map_from_base"].copy()
        graph.constraints, graph.painted = tables["constraints"], tables["painted"]
        graph.views = [
            ScanView(keyframe, Planar(*step.tolist()), scans[scan])
            for keyframe, step, scan in tables["views"].tolist()
        ]
        graph.backdrop = _unpacked(archive, graph.resolution)
        return StoredGraph(graph, str(archive["digest"]), tables["walls"])


def _table(archive: Mapping[str, Array], name: str) -> Array:
    table, (kind, row) = archive[name], _TABLES[name]
    if table.dtype != kind or table.ndim != len(row) + 1 or table.shape[1:] != row:
        raise ValueError(f"its {name} have another layout")
    most = _LONGEST_RAY if name in ("surfaces", "voids") else _FURTHEST
    for column in [table[field] for field in kind.names] if kind.names else [table]:
        if column.dtype.kind == "f" and not np.abs(column).max(initial=0) < most:
            raise ValueError(f"its {name} hold a number that is out of range")
    return np.ascontiguousarray(table)


def _check(tables: Mapping[str, Array], resolution: float) -> None:
    keyframes, constraints, views, scans = (tables[name] for name in list(_TABLES)[:4])
    references = [
        (keyframes["scan"], scans),
        (views["scan"], scans),
        (views["keyframe"], keyframes),
        (constraints["first"], keyframes),
        (constraints["second"], keyframes),
    ]
    if not len(keyframes) or not 0 < resolution < _LONGEST_RAY:
        raise ValueError("it has no keyframes, or no resolution")
    if any(((rows < 0) | (rows >= len(table))).any() for rows, table in references) or any(
        scans[name].min() < 0 or scans[name].sum() != len(tables[name])
        for name in ("surfaces", "voids")
    ):
        raise ValueError("its tables do not fit together")
    steps = np.abs(views["keyframe_from_base"][:, :2]).max(initial=0)
    size = np.ptp(keyframes["map_from_base"][:, :2], axis=0) + 2 * steps
    if (size / resolution + 1).prod() > _MOST_CELLS:
        raise ValueError("it spans more cells than a map can hold")


def _scans(tables: Mapping[str, Array]) -> list[OrientedScan]:
    """Copies, so that a scan's memory is freed when it is dropped."""
    scans = tables["scans"]
    parts = (np.split(tables[name], scans[name].cumsum()[:-1]) for name in ("surfaces", "voids"))
    return [
        OrientedScan(surfaces.copy(), (x, y), voids.copy())
        for (x, y), surfaces, voids in zip(scans["origin"].tolist(), *parts, strict=True)
    ]


def _packed(backdrop: Grid | None) -> dict[str, Array]:
    """As runs of equal cells, since most of a large picture is unknown."""
    if not backdrop:
        return {}
    cells = backdrop.cells.ravel()
    ends = np.append(np.flatnonzero(cells[1:] != cells[:-1]) + 1, len(cells))
    return {
        "backdrop_origin": np.array(Planar.of(backdrop.origin)),
        "backdrop_width": np.array(backdrop.cells.shape[1]),
        "backdrop_values": cells[ends - 1],
        "backdrop_runs": np.diff(ends, prepend=0).astype(np.uint32),
    }


def _unpacked(archive: Mapping[str, Array], resolution: float) -> Grid | None:
    if "backdrop_runs" not in archive:
        return None
    values, runs, origin = (archive[f"backdrop_{name}"] for name in ("values", "runs", "origin"))
    trinary = np.isin(values, (FREE, OCCUPIED, UNSEEN)).all()
    if not (trinary and runs.sum(dtype=float) <= MOST_BYTES and np.abs(origin).max() < _FURTHEST):
        raise ValueError("its backdrop is out of range")
    cells = np.repeat(values.astype(np.int8), runs).reshape(-1, int(archive["backdrop_width"]))
    return Grid(0, "", cells, resolution, Planar(*origin.tolist()).spatial)

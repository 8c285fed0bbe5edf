"""The files of a laser map: Nav2's two, and the pose graph beside them."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from tracking_nodes.core.errors import FileError
from tracking_nodes.core.laser_slam.backdrop import after_edit
from tracking_nodes.core.laser_slam.laser_map import LaserMap
from tracking_nodes.core.laser_slam.picture import UNSEEN
from tracking_nodes.core.laser_slam.views import pruned
from tracking_nodes.storage.files import FileFormat
from tracking_nodes.storage.graph_file import (
    SUFFIX,
    digest_of,
    is_graph_file,
    read_graph,
    write_graph,
)
from tracking_nodes.storage.occupancy_map import (
    description_of,
    image_of,
    read_grid_file,
    write_grid,
)


def graph_file_of(name: Path | str) -> Path:
    """It is named after the image, so that the YAML file switches both at once in a save."""
    return image_of(description_of(name)).with_suffix(SUFFIX)


def unplaced_name(path: Path) -> Path:
    return path.with_name(f"{path.stem}.unplaced{path.suffix}")


def read_map(name: Path | str) -> LaserMap:
    grid, path = read_grid_file(name), graph_file_of(name)
    if not path.exists():
        return LaserMap(grid)
    try:
        stored = read_graph(path)
    except FileError as error:
        return LaserMap(grid, damage=str(error))
    if stored.digest == digest_of(grid):
        return LaserMap(grid, stored.graph)
    if edited := after_edit(stored.graph, stored.walls, grid):
        return LaserMap(grid, edited, "the picture has been edited, and the edits are kept")
    return LaserMap(grid, note=f"{path.name} is not of this picture, so it is not used")


def write_map(name: Path | str, laser_map: LaserMap) -> Path:
    """Whatever happens meanwhile, all three files are of either the earlier map or the new one."""
    beside = description_of(name).resolve().with_suffix(SUFFIX)
    if not laser_map.graph:
        path = write_grid(name, laser_map.grid)
        if is_graph_file(beside) and not laser_map.damage:
            with suppress(OSError):
                beside.unlink()
        return path
    if beside.exists() and beside.stat().st_size and not is_graph_file(beside):
        raise FileError(f"{beside} exists and is not a pose graph; choose another map_file")
    graph = laser_map.graph.copy()
    graph.views = pruned(graph.views, graph.poses, graph.resolution)
    writer = partial(write_graph, graph=graph, picture=laser_map.grid)
    return write_grid(name, laser_map.grid, {SUFFIX: writer})


def describe(laser_map: LaserMap) -> str:
    grid, graph = laser_map.grid, laser_map.graph
    text = f"{grid.cells.shape[1]} x {grid.cells.shape[0]} cells of {grid.resolution:g} m"
    text += f", {len(graph.keyframes)} keyframes" if graph else ""
    return "; ".join(filter(None, [text, laser_map.note, laser_map.damage]))


def write_unplaced(path: Path, laser_map: LaserMap) -> str:
    """Writes the map of a run that did not find its place, if there is one, and says so."""
    if not (own := laser_map.unplaced) or own.grid.cells.max() == UNSEEN:
        return ""
    name = write_map(unplaced_name(path), own).name
    return f"this run has not found its place in the map, so its own map is in {name}"


def _save(path: Path, snapshot: Callable[[], LaserMap]) -> str:
    write_map(path, laser_map := snapshot())
    return "; ".join(filter(None, [describe(laser_map), write_unplaced(path, laser_map)]))


def _companions(path: Path) -> list[Path]:
    return [one for one in (image_of(path), graph_file_of(path)) if one.exists()]


FORMAT = FileFormat(description_of, read_map, describe, _save, _companions)

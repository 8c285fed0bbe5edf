"""The dense map's result files and its part of the report."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from tracking_nodes.core.dense_map.dense_map import DenseMap
from tracking_nodes.core.dense_map.painting import UNCOLOURED
from tracking_nodes.core.dense_map.result import UNKNOWN, Integration, SavedMap
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.outputs import Output, Step
from tracking_nodes.replay.report import Section, plot
from tracking_nodes.replay.results.base import Results
from tracking_nodes.storage.dense_map_files import REPLAYS_CLOUD, write_map
from tracking_nodes.storage.discarded_maps import free_name, possible_names
from tracking_nodes.storage.occupancy_map import describe, to_picture

MAP_FILE, SPARE_FILE = "map.yaml", "dense_map.yaml"
"""The second is used where `laser_slam` has written the first."""

_MAP_PERIOD = 10 * SECOND
"""Between the maps in the bag, at least. Later ones are further apart, since they are larger."""
_PLOTTED = 150_000
"""Points of the cloud, in the report."""


class DenseResults(Results):
    capability: DenseMap
    FILES = (
        *(MAP_FILE, "map.pgm", REPLAYS_CLOUD, SPARE_FILE, "dense_map.pgm"),
        *possible_names(SPARE_FILE, "dense_map.pgm", "dense_map.ply"),
    )

    def __init__(self, folder: Path, capability: DenseMap) -> None:
        super().__init__(folder, capability)
        self.map = capability.painter().saved()
        """Filled by `finish`."""
        self._first: int | None = None
        self._due, self._map_due = 0, False
        self._notes: list[str] = []

    def add(self, step: Step[Integration]) -> None:
        stamp = step.result.stamp
        if self._first is None or stamp < self._first:
            self._first, self._due = stamp, stamp + _MAP_PERIOD
        self._map_due = step.result.mapped and stamp >= self._due
        if self._map_due:
            self._due = stamp + max(_MAP_PERIOD, (stamp - self._first) // 2)

    def records(self, output: Output[Any]) -> bool:
        return self._map_due

    def finish(self) -> None:
        self.map, name = self.capability.painter().saved(), MAP_FILE
        if (self.folder / MAP_FILE).exists():
            name = SPARE_FILE
            self._notes.append(f"its grid is in {SPARE_FILE}, since {MAP_FILE} is laser_slam's")
        if _is_empty(self.map):
            self._notes.append("nothing lay between min_range and max_range, so there is no map")
        else:
            write_map(self.folder / name, self.map, self.folder / REPLAYS_CLOUD)
        for painter in self.capability.discarded.maps:
            if not _is_empty(earlier := painter.saved()):
                path = write_map(free_name(self.folder / SPARE_FILE), earlier)
                self._notes.append(
                    f"time went back or a mount came late; the map from before is in {path.name}"
                )

    def notes(self) -> list[str]:
        return self._notes

    def section(self) -> Section:
        figures, grid = self.capability.figures(), self.map.grid
        rows = describe(grid) | {"Points in the cloud": len(self.map.voxels)}
        rows |= {"Sensor": figures["sensor"], "Readings mapped": figures["views"]}
        figure = _from_above(self.map, self.capability.parameters.max_height)
        caption = "The grid, and the cloud below max_height, from above."
        return Section(DenseMap.NAME, {"Map": rows}, [plot(caption, figure)])


def _is_empty(saved: SavedMap) -> bool:
    return bool((saved.grid.cells == UNKNOWN).all())


def _from_above(saved: SavedMap, max_height: float) -> Figure:
    grid = saved.grid
    height, width = np.multiply(grid.cells.shape, grid.resolution)
    x, y, _ = grid.origin.translation
    wide = width > 1.5 * height
    tall = float(np.clip((20 if wide else 5) * height / width, 2, 12))
    figure = Figure(figsize=(11, tall + 0.7), layout="constrained")
    cells, cloud = figure.subplots(*((2, 1) if wide else (1, 2)), sharex=True, sharey=True)
    extent = x, x + width, y, y + height
    cells.imshow(to_picture(grid.cells), "gray", vmin=0, vmax=255, extent=extent)
    voxels = saved.voxels[saved.voxels["height"] < max_height]
    voxels = voxels[:: len(voxels) // _PLOTTED + 1]
    voxels = voxels[np.argsort(voxels["z"])]
    colours = np.column_stack([voxels[name] for name in ("red", "green", "blue")])
    colours[voxels["coloured"] == 0] = UNCOLOURED
    side = max(72 * (10 if wide else 5) * grid.resolution / max(width, height / 2.4), 0.6)
    cloud.scatter(voxels["x"], voxels["y"], side**2, colours / 255, marker="s", linewidths=0)
    cloud.set(
        aspect="equal", xlim=extent[:2], ylim=extent[2:], xlabel="x (m)", facecolor="lightblue"
    )
    cells.set(ylabel="y (m)")
    return figure

"""The paths of the runs on one source, drawn over each other."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

import numpy as np
from matplotlib.figure import Figure

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import FileError
from tracking_nodes.replay.compare.stored_run import StoredRun
from tracking_nodes.replay.report import Picture, plot
from tracking_nodes.storage.tum_file import read_tum

_STYLES = ("-", "--", ":", "-.")
_COLOURS = 10
"""In Matplotlib's cycle."""


def path_plots(runs: Sequence[StoredRun]) -> Iterator[Picture]:
    """One for each source and trajectory file. A run is named by its number in the table."""
    groups: dict[tuple[str, str], dict[int, Array]] = {}
    for number, run in enumerate(runs, 1):
        for file in sorted(run.folder.glob("*.tum")) if run.figures else ():
            with suppress(FileError):
                if len(positions := read_tum(file).poses[:, :3, 3]):
                    groups.setdefault((run.source, file.name), {})[number] = positions
    for (source, name), paths in groups.items():
        caption = f"{name} on {source}" if source else name
        yield plot(f"{caption}, without alignment.", _overlaid(paths))


def _overlaid(paths: Mapping[int, Array]) -> Figure:
    first, second = _plane(np.vstack(list(paths.values())))
    figure = Figure(figsize=(5.6, 4.4), layout="constrained")
    axes = figure.subplots()
    for index, (number, path) in enumerate(paths.items()):
        style = _STYLES[(index + index // _COLOURS) % len(_STYLES)]
        axes.plot(path[:, first], path[:, second], style, linewidth=1.2, label=f"#{number}")
    axes.set(xlabel="xyz"[first], ylabel="xyz"[second])
    axes.set_aspect("equal", adjustable="datalim")
    axes.grid(alpha=0.3)
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, ncol=1 + len(paths) // 15)
    return figure


def _plane(positions: Array) -> tuple[int, int]:
    """From above. An optical frame has z ahead, and shows in that z spreads more than y."""
    _, across, up = positions.std(axis=0)
    return (0, 2) if up > 2 * across and up > 0.1 * positions.std(axis=0).max() else (0, 1)

"""The files of a check: the rows as JSON, and the report with its plots."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import TransformError
from tracking_nodes.core.estimation.odometer import Odometer
from tracking_nodes.core.geometry.body import find_body
from tracking_nodes.core.geometry.matrices import cross
from tracking_nodes.core.rig_check.stream_check import FEWEST
from tracking_nodes.core.rig_check.table import COLUMNS, Row, cells, pastes_of
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Image
from tracking_nodes.core.verdicts import ODOMETRY
from tracking_nodes.replay.check.runner import RigCheck
from tracking_nodes.replay.report import Picture, Section, plain, plot, write_report
from tracking_nodes.replay.results_folder import REPORT, SUMMARY

_STRIDE, _POINTS = SECOND // 4, 1000
"""The shortest span over which a speed is plotted, and the most spans in a plot."""
_PANELS = (("forward (m/s)", 0, 1.0), ("sideways (m/s)", 1, 1.0), ("turn (°/s)", 5, 180 / np.pi))
"""Each with its part of a twist, and its factor."""


def write_files(
    folder: Path, check: RigCheck, title: str, subtitle: str, rows: list[Row], notes: Sequence[str]
) -> None:
    listed = [{**it._asdict(), "pastes": [one._asdict() for one in it.pastes]} for it in rows]
    summary = {"source": title, "wrong": sum(row.wrong for row in rows), "rows": listed}
    text = json.dumps(summary | {"notes": notes}, indent=2)
    (folder / SUMMARY).write_text(text + "\n", encoding="utf-8")
    listing = [("head", COLUMNS), *zip((row.state for row in rows), cells(rows), strict=True)]
    sections = [
        Section("The rig", listing=[*listing]),
        Section("To paste", texts=pastes_of(rows)),
        Section("Motion", plots=list(_motion_plots(check))),
        Section("Stamps", plots=list(_interval_plot(check))),
    ]
    filled = [one for one in sections if one.listing or one.texts or one.plots]
    write_report(folder / REPORT, title, subtitle, notes, filled)


def _motion_plots(check: RigCheck) -> Iterator[Picture]:
    for name, judges in groupby(check.judges, lambda judge: judge.sensor):
        curves = {}
        for judge in judges:
            if odometer := check.gyros.get(name) or judge.pipeline.capability.own_motion():
                parts = judge.camera_parts()
                curves[f"with {parts[0]}" if parts else name] = odometer
        # Neither a gyro nor one camera alone knows a speed.
        blind = name in check.gyros or (check.rig.sensors[name].kind is Image and name in curves)
        with suppress(TransformError):
            if curves and check.streams[name].count >= FEWEST:
                yield from _motion_plot(check, name, curves, _PANELS[2:] if blind else _PANELS)


def _motion_plot(
    check: RigCheck,
    name: str,
    curves: dict[str, Odometer],
    panels: Sequence[tuple[str, int, float]],
) -> Iterator[Picture]:
    stamps, frame = check.streams[name].stamps, check.rig.sensors[name].frame or ""
    first, last = int(stamps.min()), int(stamps.max())
    edges = np.arange(first, last + 1, max(_STRIDE, (last - first) // _POINTS))
    spans, odom = np.column_stack([edges[:-1], edges[1:]]), check.survey.odometry
    root = find_body(check.tree, frame, odom[0] if odom else "").root
    mount = check.tree.lookup(root, frame, (check.tree.span(root, frame) or (0, 0))[1]).matrix
    twists = {label: _on_robot(_twists(one, spans), mount) for label, one in curves.items()}
    if not any(np.isfinite(one).any() for one in twists.values()):
        return
    seconds = (spans[:, 0] - first) / SECOND
    figure = Figure(figsize=(11, 0.7 + 1.5 * len(panels)), layout="constrained")
    grid = figure.subplots(len(panels), sharex=True, squeeze=False)[:, 0]
    wheels = _twists(check.odometry, spans)
    for axes, (unit, part, factor) in zip(grid, panels, strict=True):
        if ODOMETRY in check.streams:
            axes.plot(seconds, factor * wheels[:, part], color="0.75", linewidth=4, label=ODOMETRY)
        for label, twist in twists.items():
            axes.plot(seconds, factor * twist[:, part], linewidth=1, label=plain(label))
        axes.axhline(0, color="0.6", linewidth=0.5)
        axes.set_ylabel(unit)
        axes.grid(alpha=0.3)
    if len(grid) > 1:
        # On one scale, so that noise sideways does not look like a motion.
        most = max(abs(limit) for axes in grid[:2] for limit in axes.get_ylim())
        grid[1].set_ylim(-most, most)
    grid[0].set_title(plain(name), loc="left")
    grid[0].legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    grid[-1].set_xlabel("seconds")
    yield plot(f"The robot's motion by {name}, through its mount in TF.", figure)


def _twists(odometer: Odometer, spans: Array) -> Array:
    odometer.flush(0)
    return odometer.between(spans) / (np.diff(spans) / SECOND)


def _on_robot(twists: Array, body_from_sensor: Array) -> Array:
    linear, angular = (one @ body_from_sensor[:3, :3].T for one in np.hsplit(twists, 2))
    return np.hstack([linear - cross(angular, body_from_sensor[:3, 3]), angular])


def _interval_plot(check: RigCheck) -> Iterator[Picture]:
    if not (streams := [one for one in check.streams.values() if one.count >= FEWEST]):
        return
    figure = Figure(figsize=(11, 0.5 + 1.2 * len(streams)), layout="constrained")
    grid = figure.subplots(len(streams), sharex=True, squeeze=False)[:, 0]
    for axes, stream in zip(grid, streams, strict=True):
        steps = 1000 * np.diff(stream.stamps) / SECOND
        axes.plot((stream.arrivals[1:] - check.start) / SECOND, steps, ".", markersize=3)
        axes.set_ylim(min(1.1 * steps.min(), 0), 1.2 * max(steps.max(), 1))
        axes.set_title(plain(stream.name), loc="left", fontsize="medium")
        axes.set_ylabel("ms")
        axes.grid(alpha=0.3)
    grid[-1].set_xlabel("seconds")
    yield plot("From each stamp to the next. Lost messages show as multiples.", figure)

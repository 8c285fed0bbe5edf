"""`replay`: runs nodes on a whole source, and writes their result files and the report."""

import csv
import os
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tracking_nodes.benchmarks.tracking.metrics import read_truth
from tracking_nodes.benchmarks.truth import score_against_truth
from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import ParameterError
from tracking_nodes.core.parameters import suggest
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.threads import one_thread
from tracking_nodes.replay.outcome import AGAINST_TRUTH, Outcome
from tracking_nodes.replay.plan import plan
from tracking_nodes.replay.results_folder import fresh_folder, refuse_to_replace, staged
from tracking_nodes.replay.runner import Replay, replayable, specs_of
from tracking_nodes.replay.settings import gather, named_nodes
from tracking_nodes.replay.video import Videos, video_files
from tracking_nodes.sources.given_truth import GivenTruth, names_boxes
from tracking_nodes.sources.open_source import open_source
from tracking_nodes.storage.tum_file import read_tum

PathName = str | os.PathLike[str]

_TEXT_COLUMNS = ("id", "label", "hand")
"""Text, even where every entry looks like a number."""


class Poses(NamedTuple):
    stamps: Array
    """Seconds."""
    poses: Array
    """(n, 4, 4)."""


@dataclass(frozen=True)
class Run:
    """A finished replay. It can be pickled."""

    folder: Path
    outcome: Outcome = field(repr=False)

    @property
    def summary(self) -> dict[str, dict[str, Any]]:
        """By node, as in `summary.json`."""
        return self.outcome.summary

    @property
    def notes(self) -> list[str]:
        return self.outcome.notes

    def trajectory(self, node: str) -> Poses:
        files = {name: file for name, file in self._files() if file.endswith(".tum")}
        if node not in files:
            raise ParameterError(f"this run has no trajectory of {node}; {suggest(node, files)}")
        path = self.folder / files[node]
        if not path.stat().st_size:
            return Poses(np.zeros(0), np.zeros((0, 4, 4)))
        stamps, poses = read_tum(path)
        return Poses(stamps / SECOND, poses)

    def table(self, name: str) -> dict[str, Array]:
        """The columns of `NAME.csv`. An empty cell among numbers is NaN."""
        names = [file.removesuffix(".csv") for _, file in self._files() if file.endswith(".csv")]
        if (name := name.removesuffix(".csv")) not in names:
            raise ParameterError(f"this run has no table {name}; {suggest(name, names)}")
        with (self.folder / f"{name}.csv").open(encoding="utf-8", newline="") as file:
            columns = zip(*csv.reader(file), strict=True)
            return {title: _column(title, cells) for title, *cells in columns}

    def _files(self) -> list[tuple[str, str]]:
        return [(node, file) for node, one in self.outcome.results.items() for file in one.FILES]


def replay(
    source: PathName,
    nodes: Sequence[str] | None = None,
    parameters: Mapping[str, Any] | Sequence[str] = (),
    out: PathName | None = None,
    *,
    overwrite: bool = False,
    parameter_file: PathName | None = None,
    remaps: Mapping[str, str] | Sequence[str] = (),
    start: float = 0.0,
    duration: float | None = None,
    skip_frames: Sequence[str] = (),
    truth: PathName | None = None,
    video: bool = False,
    progress: Callable[[float], bool | None] | None = None,
) -> Run:
    """As `tracking-nodes replay`. `parameters` are by `node.name`, and `remaps` by input topic.

    Without `nodes`, those run that the source can feed, and any that `parameters` name.
    `progress` gets the share that is done, and ends the run early by returning False.
    """
    nodes = nodes.split(",") if isinstance(nodes, str) else nodes
    file = Path(parameter_file) if parameter_file else None
    values = gather(specs_of(nodes or replayable()), file, parameters)
    if isinstance(remaps, Mapping):
        remaps = [f"{name}:={topic}" for name, topic in remaps.items()]
    boxes = read_truth(Path(truth)) if truth and names_boxes(os.fspath(truth)) else None

    def carry_on(share: float) -> bool:
        return not progress or progress(share) is not False

    with open_source(os.fspath(source)) as opened, one_thread():
        if chosen := None if nodes else plan(opened, values, remaps, named_nodes(parameters)):
            chosen.require_nodes(opened)
            values, remaps = chosen.values(values), chosen.rules
        if boxes is not None and ("tracker" not in values or start or duration is not None):
            raise ParameterError(
                "--truth scores the tracker on all frames: no --start or --duration"
            )
        scored = GivenTruth(opened, os.fspath(truth)) if truth and boxes is None else opened
        run = Replay(
            opened, values, remaps, start, skip_frames, duration=duration, any_node=not nodes
        )
        path, files = Path(source).resolve(), run.files + video * video_files(values)
        folder = Path(out) if out else fresh_folder(re.sub(r"[^\w.-]+", "_", path.stem))
        refuse_to_replace({path: "the source", **run.inputs}, folder, files)
        with staged(folder, files, overwrite) as stage:
            carry_on(0.0)
            with closing(Videos(stage.path)) as videos:
                run.watchers += [videos] * video
                outcome = run.run(stage.path, carry_on)
            stage.complete = not outcome.interrupted
            outcome.notes += chosen.account() if chosen else []
            if video and not videos.films:
                outcome.notes.append("there is no video, because none of the nodes drew an image")
            if boxes is not None:
                # Here, because it imports the tracker, which would cost every replay 0.1 s.
                from tracking_nodes.benchmarks.tracking.report import add_truth

                add_truth(outcome, boxes)
            score_against_truth(outcome, scored)
            if truth and not any(AGAINST_TRUTH in one.tables for one in outcome.sections.values()):
                outcome.notes.append(f"no node gave a pose at the stamps of {os.fspath(truth)}")
            outcome.write(
                stage.path, opened.name, f"Replay of {', '.join(values)} on this {opened.format}"
            )
    return Run(stage.destination.resolve(), outcome)


def _column(title: str, cells: list[str]) -> Array:
    if title not in _TEXT_COLUMNS:
        with suppress(ValueError):
            return np.array([cell or "nan" for cell in cells], float)
    return np.array(cells, str)

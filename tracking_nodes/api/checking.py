"""`check`: runs the nodes that a source can feed, and gives their verdicts on the rig."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tracking_nodes import registry
from tracking_nodes.core.errors import ParameterError
from tracking_nodes.core.rig_check.table import Row
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.pipeline import Pipeline
from tracking_nodes.core.threads import one_thread
from tracking_nodes.replay.check.report import write_files
from tracking_nodes.replay.check.rows import rows_of
from tracking_nodes.replay.check.runner import TREE, RigCheck
from tracking_nodes.replay.check.sensors import NODES
from tracking_nodes.replay.results_folder import PARAMETERS, Staging, refuse_to_replace, staged
from tracking_nodes.replay.runner import specs_of
from tracking_nodes.replay.settings import gather
from tracking_nodes.sources.open_source import open_source
from tracking_nodes.storage.calibration_file import feed_calibrations
from tracking_nodes.storage.mounts import read_mounts
from tracking_nodes.storage.parameter_file import write_parameter_file

PathName = str | os.PathLike[str]
Values = dict[str, dict[str, Any]]


@dataclass(frozen=True)
class Checked:
    """A finished check. Iterating gives its rows. It can be pickled."""

    rows: list[Row]
    notes: list[str]
    extent: str
    """Which part of the source was checked, and by which nodes."""
    interrupted: bool = False
    folder: Path | None = None

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    @property
    def wrong(self) -> list[Row]:
        return [row for row in self.rows if row.wrong]


def check(
    source: PathName,
    parameters: Mapping[str, Any] | Sequence[str] = (),
    out: PathName | None = None,
    *,
    overwrite: bool = False,
    parameter_file: PathName | None = None,
    mounts: PathName | None = None,
    remaps: Mapping[str, str] | Sequence[str] = (),
    start: float = 0.0,
    duration: float | None = None,
    skip_frames: Sequence[str] = (),
    progress: Callable[[float], bool | None] | None = None,
) -> Checked:
    """As `tracking-nodes check`. The keywords are those of `replay`; without `out`, no files."""
    values = check_values(parameters, parameter_file, mounts, duration)
    if isinstance(remaps, Mapping):
        remaps = [f"{name}:={topic}" for name, topic in remaps.items()]
    if out:
        refuse_to_replace({Path(source): "the source"}, Path(out), ())
    with open_source(os.fspath(source)) as opened:
        run = RigCheck(opened, values, remaps, start, duration, skip_frames)
        with staged(Path(out), (), overwrite) if out else nullcontext() as stage:
            done = conduct(run, stage, lambda share: not progress or progress(share) is not False)
    return replace(done, folder=stage.destination.resolve()) if stage else done


def check_values(
    parameters: Mapping[str, Any] | Sequence[str],
    parameter_file: PathName | None,
    mounts: PathName | None,
    duration: float | None,
) -> Values:
    """The parameters of every node that a check may run. Their files are tried too."""
    if duration is not None and not 0 < duration < 1e9:
        raise ParameterError(f"the duration is {duration:g} s; give one above 0")
    file = Path(parameter_file) if parameter_file else None
    values = gather(specs_of([*NODES.values(), TREE]), file, parameters)
    if mounts:
        values[TREE]["mounts_file"] = os.fspath(mounts)
    if mounts_file := values[TREE]["mounts_file"]:
        read_mounts(Path(mounts_file))
    for node in NODES.values():
        feed_calibrations(Pipeline(registry.capability(node), values[node]))
    return values


def conduct(run: RigCheck, stage: Staging | None, carry_on: Callable[[float], bool]) -> Checked:
    """Runs a check, and writes its files if there is a `stage`."""
    with one_thread():
        run.run(carry_on)
    first, last = ((time - run.source.start) / SECOND for time in (run.start, run.end))
    extent = f"{last - first:.1f} s" + (f" from {first:.1f} s in" if first else "")
    if run.survey.moved is not None and not run.interrupted:
        extent += f", {min(run.survey.moved, last - first):.0f} s of them in motion by odometry"
    if nodes := ", ".join(dict.fromkeys(judge.node for judge in run.judges)):
        extent += f"; checked by {nodes}"
    rows, notes = rows_of(run), run.notes()
    if stage:
        stage.complete = not run.interrupted
        write_files(stage.path, run, run.source.name, extent, rows, notes)
        write_parameter_file(stage.path / PARAMETERS, run.values)
    return Checked(rows, notes, extent, run.interrupted)

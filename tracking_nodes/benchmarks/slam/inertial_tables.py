"""`tracking-nodes bench slam --imu`."""

import math
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path

from tracking_nodes.benchmarks.coverage import percent
from tracking_nodes.benchmarks.slam import inertial
from tracking_nodes.benchmarks.slam.benchmark import MODES
from tracking_nodes.benchmarks.slam.inertial import InertialScore, InertialTrial
from tracking_nodes.benchmarks.slam.inertial_faults import FAULTS, absent, sound
from tracking_nodes.benchmarks.slam.odometry_coverage import stated_sigma
from tracking_nodes.core.stamps import SECOND, nanoseconds
from tracking_nodes.core.stream.readings import Imu
from tracking_nodes.core.visual_odometry.camera_inputs import MONO
from tracking_nodes.core.visual_odometry.odometry import VisualOdometry
from tracking_nodes.sources.open_source import open_source
from tracking_nodes.sources.simulator.drive import Drive
from tracking_nodes.sources.simulator.simulation import Simulation
from tracking_nodes.sources.source import Source
from tracking_nodes.terminal import print_table, progress, say

_DARK = "1 s dark"
_STARTS = 0.5, 1, 1.5, 2, 2.5, 3, 3.5, 4, 4.5
"""Seconds. A pose's error changes slowly, so one short run says little about its bounds."""
_TITLE = "Odometry with an IMU, and alone. mono's ATEs are aligned in scale, on the same frames"
_COLUMNS = (
    *("Data", "Mode", "Trial", "Posed", "Alone", "ATE\n(m)", "Alone", "Metres\nfrom (s)"),
    *("ATE in\nmetres", "Scale\nerror", "Tilt\n(°)", "Offset\n(ms)", "CPU\n(ms)", "Alone"),
)
_COVERAGE = ("Run", "Position", "Orientation", "Linear velocity", "Angular velocity")


def run(
    sets: Mapping[str, Path | str | Drive], modes: Sequence[str], faults: bool, starts: bool = False
) -> int:
    VisualOdometry.warm_up()
    rows, covered = [], []
    for name, data in sets.items():
        with closing(Simulation(data) if isinstance(data, Drive) else open_source(data)) as source:
            if not any(topic.kind is Imu for topic in source.topics.values()):
                say(f"Note: {name} has no IMU")
                continue
            for (mode, trial), (aided, alone) in _play(name, source, modes, faults, starts).items():
                cells, score = _cells(aided, alone, source, mode)
                rows.append((name, mode, trial, *cells))
                if score and score.coverage and trial not in FAULTS:
                    covered.append((f"{name}, {mode}, {trial}", *map(percent, score.coverage)))
    if rows:
        print_table(_TITLE, rows, _COLUMNS, left=3)
    if covered:
        print_table("Errors of vo/odom within its 95% bound", covered, _COVERAGE)
    return 0


def _play(
    name: str, source: Source, modes: Sequence[str], faults: bool, starts: bool
) -> dict[tuple[str, str], tuple[InertialTrial, InertialTrial]]:
    """By mode and trial: odometry with the IMU, and without."""
    pairs, dark = {}, inertial.middle_second(source)
    for mode in (one for one in MODES if one in modes and MODES[one] in source.topics):
        alone = InertialTrial(mode, absent)
        pairs[mode, "as it is"] = InertialTrial(mode), alone
        pairs[mode, _DARK] = InertialTrial(mode, sound, dark), InertialTrial(mode, absent, dark)
        for trial, fault in FAULTS.items() if faults else ():
            pairs[mode, trial] = InertialTrial(mode, fault), alone
        for seconds in _STARTS if starts else ():
            since = source.start + nanoseconds(seconds)
            pairs[mode, f"from {seconds} s"] = (
                InertialTrial(mode, since=since),
                InertialTrial(mode, absent, since=since),
            )
    trials = list(dict.fromkeys(one for pair in pairs.values() for one in pair))
    topics = [
        topic
        for topic in source.topics
        if topic == inertial.MOUNTS
        or (topic in inertial.INPUTS and any(one.heeds(topic) for one in trials))
    ]
    with progress(name) as advance:
        span = max(source.end - source.start, 1)
        inertial.play(
            trials, source.readings(topics), topics, lambda at: advance((at - source.start) / span)
        )
    return pairs


def _cells(
    aided: InertialTrial, alone: InertialTrial, source: Source, mode: str
) -> tuple[list[str], InertialScore | None]:
    sigma, poses = stated_sigma(source), aided.last_stretch
    first = poses[0].stamp if poses else 0
    ours = inertial.score(poses, source, sigma)
    theirs = inertial.score([one for one in alone.poses if one.stamp >= first], source, sigma)
    summaries = [one.pipeline.summary() for one in (aided, alone)]
    cells = [f"{len(one.poses) / max(summaries[0]['frames'], 1):.1%}" for one in (aided, alone)]
    for score in (ours, theirs):
        cells.append(f"{score.fitted if mode == MONO else score.ate:.4f}" if score else "-")
    if ours and ours.tilt is not None:
        cells += f"{(first - source.start) / SECOND:.1f}", f"{ours.ate:.4f}"
        cells += f"{ours.scale_error:+.1%}", f"{math.degrees(ours.tilt):.1f}"
    else:
        cells += "----"
    figures = aided.pipeline.capability.figures()
    cells.append(str(figures["imu_offset_ms" if figures["imu"] == "used" else "imu"]))
    return cells + [f"{one['cpu_ms_mean']:.1f}" for one in summaries], ours

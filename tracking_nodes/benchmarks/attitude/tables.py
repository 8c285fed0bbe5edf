"""`tracking-nodes bench attitude`."""

import math
from argparse import Namespace
from collections.abc import Mapping
from typing import Any

from tracking_nodes.benchmarks.attitude import faults
from tracking_nodes.benchmarks.attitude import vision as vision
from tracking_nodes.benchmarks.attitude.benchmark import AttitudeScore, score_attitude, score_vqf
from tracking_nodes.benchmarks.attitude.trials import (
    ImuTrial,
    data_set_trial,
    find_tables,
    read_trial,
    turntable_trial,
)
from tracking_nodes.benchmarks.coverage import percent
from tracking_nodes.benchmarks.suite_options import values_for
from tracking_nodes.sources.data_sets.layouts import open_data_set
from tracking_nodes.sources.simulator.rig import Rig
from tracking_nodes.sources.simulator.turntable import Turntable
from tracking_nodes.terminal import print_table, say

_NODE = "attitude"
_COLUMNS = (
    *("Filter", "Inclination RMS (°)", "Largest (°)", "Claimed (°)", "In 95% bound", "Of VQF's"),
    *("Heading RMS (°)", "In 95% bound", "CPU a sample (µs)"),
)


def run(options: Namespace) -> int:
    values = values_for(_NODE, options)
    if data_set := options.data.is_dir() and open_data_set(options.data):
        with data_set:
            _compare(options.data.resolve().name, data_set_trial(data_set), values)
    for path in [] if data_set else find_tables(options.data):
        trial = read_trial(path)
        _compare(path.name, trial, values)
        _wrong_gyro(path.name, trial, values)
    _compare("Turntable, simulated", turntable_trial(Turntable()), values)

    lap = vision.lap()
    film = vision.film_of(lap)
    trial, poses = vision.trial_of(lap, film), vision.ride(film, "right").poses
    aided = {"attitude with vo/odom": score_attitude(trial, values, poses, Rig().mounts)}
    _compare("A lap of the room, simulated", trial, values, aided)
    _gyro_in_odometry(film)
    return 0


def _compare(
    title: str,
    trial: ImuTrial,
    values: Mapping[str, Any],
    more: Mapping[str, AttitudeScore] | None = None,
) -> None:
    scores = {_NODE: score_attitude(trial, values), **(more or {})}
    scores["gyro alone"] = score_attitude(trial, {**values, "method": "gyro"})
    if peer := score_vqf(trial):
        scores["VQF"] = peer
    rows = [
        (
            *(name, f"{one.inclination:.3f}", f"{one.largest:.2f}"),
            f"{one.sigma:.2f}" if one.sigma else "",
            "" if one.sigma is None else percent(one.covered),
            f"{one.inclination / peer.inclination:.2f}" if peer else "",
            *(
                f"{one.heading:.2f}",
                "" if one.sigma is None else percent(one.heading_covered),
                f"{one.microseconds:.1f}",
            ),
        )
        for name, one in scores.items()
    ]
    print_table(title, rows, _COLUMNS)
    if not peer:
        say("VQF is left out; `pip install vqf` brings it.")


def _wrong_gyro(title: str, trial: ImuTrial, values: Mapping[str, Any]) -> None:
    samples, rows = faults.movement(trial), []
    for name, fault in faults.FAULTS.items():
        found = faults.inject(samples, fault, values)
        sent = "sent" if found.converted is None else f"converted after {found.converted:.0f} s"
        noticed = "" if found.noticed is None else f"{found.noticed:.0f}"
        rows.append((name, "withheld" if found.withheld else sent, found.named, noticed))
    columns = "Fault", "Orientation", "Diagnostics name", "Noticed after (s)"
    print_table(f"{title}, with a wrong gyro", rows, columns, left=3)
    say(f"The gyro's test takes {faults.check_microseconds(trial):.1f} µs of CPU a sample.")


def _gyro_in_odometry(lap: vision.Film) -> None:
    jerky, rows = vision.jerky(), []
    film = vision.film_of(jerky)
    drives = {
        "lap": (vision.lap(), lap),
        "fast turns": (jerky, film),
        "fast turns, half dropped": (jerky, vision.thinned(film, 0.5)),
    }
    for name, (simulation, readings) in drives.items():
        for mount in ("no IMU", "right", "upside down", "missing"):
            ride = vision.ride(readings, mount)
            metres, radians = vision.last_miss(simulation, ride.poses)
            figures = f"{metres:.3f}", f"{math.degrees(radians):.2f}", f"{ride.milliseconds:.1f}"
            rows.append((name, mount, ride.gyro, f"{len(ride.poses)} of {ride.frames}", *figures))
    columns = "Drive", "Mount", "Gyro", "Tracked", "Last miss (m)", "(°)", "CPU a frame (ms)"
    print_table("visual_odometry, simulated", rows, columns, left=3)

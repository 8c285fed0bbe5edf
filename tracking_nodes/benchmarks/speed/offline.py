"""Runs a trial without ROS, each time in a new process: from Python, in `replay`, and its peer."""

import json
import time
from pathlib import Path
from typing import NamedTuple

from tracking_nodes.benchmarks.speed import peers, script
from tracking_nodes.benchmarks.speed.cases import Trial
from tracking_nodes.benchmarks.speed.process import Cost, run_module
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.replay.results_folder import SUMMARY
from tracking_nodes.replay.run_file import read_json
from tracking_nodes.sources.open_source import open_source

_COMMAND = "tracking_nodes.cli.main"


class Decoding(NamedTuple):
    readings: int
    """Of the trigger."""
    period_ms: float
    """Between those."""
    seconds: float
    """Of CPU, to read and decode the inputs."""


def decode(trial: Trial) -> Decoding:
    """It also brings the bag into the file cache, so that no interface is the first to read it."""
    wanted = trial.topics
    with open_source(trial.bag) as source:
        for _ in range(2):
            began = time.process_time()
            stamps = [one.stamp for topic, one in source.readings(wanted) if topic == wanted[0]]
    period = (stamps[-1] - stamps[0]) / (len(stamps) - 1) / SECOND
    return Decoding(len(stamps), 1000 * period, time.process_time() - began)


def from_python(trial: Trial, readings: int) -> Cost:
    arguments = trial.node, trial.bag, trial.case.inputs, json.dumps(trial.values)
    seconds, megabytes, printed = run_module(script.__name__, *arguments)
    return Cost(seconds, megabytes, float(printed))


def in_replay(trial: Trial, readings: int) -> Cost:
    """A step is the node's own time, as the report gives it."""
    out = trial.parameter_file.with_name("results")
    options = "--nodes", trial.node, "--params", trial.parameter_file, "--out", out
    seconds, megabytes, _ = run_module(_COMMAND, "replay", trial.bag, *options)
    summary = read_json(out / SUMMARY)[trial.node]
    return Cost(seconds, megabytes, summary["cpu_ms_mean"] * summary["frames"] / readings)


def of_peer(trial: Trial, readings: int) -> Cost:
    arguments = trial.node, trial.bag, json.dumps(trial.values)
    seconds, megabytes, printed = run_module(peers.__name__, *arguments)
    in_calls, spared = map(float, printed.split())
    return Cost(seconds - spared, megabytes, 1000 * in_calls / readings)


def info_seconds(bag: Path) -> float:
    """CPU time, the least of three runs."""
    return min(run_module(_COMMAND, "info", bag)[0] for _ in range(3))

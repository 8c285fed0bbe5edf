"""`tracking-nodes bench follow`."""

from argparse import Namespace
from collections.abc import Callable, Mapping

import numpy as np

from tracking_nodes.benchmarks.follow.benchmark import run_scenario
from tracking_nodes.benchmarks.follow.metrics import FollowScore
from tracking_nodes.benchmarks.follow.recorded import (
    CHOICES,
    NO_POSE,
    RIGHT,
    WRONG,
    score_recording,
)
from tracking_nodes.benchmarks.suite_options import values_for
from tracking_nodes.core.threads import one_thread
from tracking_nodes.sources.simulator.follow.scenario import scenario
from tracking_nodes.terminal import print_table, progress


def run(options: Namespace) -> int:
    values, scores = values_for("follower", options), {}
    if options.data:
        with progress("Following"), one_thread():
            counts = score_recording(options.data, values)
        found = [(name, str(counts[name])) for name in (RIGHT, WRONG, NO_POSE, CHOICES)]
        print_table(f"Labelled scans of {options.data.name}", found, ("Figure", "Value"))
        return 0
    seeds = range(options.seed, options.seed + options.runs)
    with progress("Following") as advance, one_thread():
        for seed in seeds:
            scores[seed] = run_scenario(scenario(seed, options.together), values, options.scanner)
            advance(len(scores) / len(seeds))
    title = f"Simulated closed-loop runs, seeds {seeds[0]} to {seeds[-1]}"
    print_table(title, list(rows(scores).items()), ("Figure", "Value"))
    return 0


def rows(scores: Mapping[int, FollowScore]) -> dict[str, str]:
    def seeds(test: Callable[[FollowScore], object]) -> str:
        found = [str(seed) for seed, score in scores.items() if test(score)]
        return f"{len(found)} (seeds {', '.join(found)})" if found else "0"

    every = scores.values()
    table = {
        "Runs completed": f"{sum(one.completed for one in every)} of {len(scores)}",
        "Runs not completed": seeds(lambda one: not one.completed),
        "Runs behind the wrong person": seeds(lambda one: one.wrong_steps),
        "Runs with a collision": seeds(lambda one: one.collided),
        "Least clearance (m)": f"{min(one.clearance for one in every):.2f}",
        "Out of sight to zero command, most (s)": f"{max(one.stop_delay for one in every):.1f}",
    }
    if errors := [error for one in every for error in one.errors]:
        distances = [distance for one in every for distance in one.distances]
        table["Error of follow/pose, median (m)"] = f"{np.median(errors):.2f}"
        table["Distance to the person, median (m)"] = f"{np.median(distances):.2f}"
    return table

"""`tracking-nodes bench batch`."""

import math
import os
from argparse import Namespace

from tracking_nodes.benchmarks.batch.benchmark import equal_runs, timed, with_a_worker_killed
from tracking_nodes.benchmarks.suite_options import chosen
from tracking_nodes.storage.drafts import draft_folder
from tracking_nodes.terminal import print_table

_FLOORS = ("sim:office", "sim:corridor", "sim:aisles")
_RUNS = 24
_COLUMNS = ("Workers", "Wall time (s)", "CPU (s)", "Longest chain of CPU (s)", "Equal results")


def run(options: Namespace) -> int:
    parts, sources = chosen(options.parts, ("speed", "cluster")), options.sources or _FLOORS
    sizes = [f"{0.04 + 0.005 * index:.3f}" for index in range(math.ceil(_RUNS / len(sources)))]
    runs = len(sources) * len(sizes)
    sweep = f"--sweep=laser_slam.resolution:={','.join(sizes)}"
    arguments = ["replay", *sources, "--nodes=laser_slam", sweep]
    with draft_folder() as folder:
        # So that no timed run compiles a kernel.
        timed(["replay", sources[0], "--nodes=laser_slam", f"--out={folder / 'warm-up'}"])
        one = timed([*arguments, "--jobs=1", f"--out={folder / '1'}"])
        if "speed" in parts:
            two = timed([*arguments, "--jobs=2", f"--out={folder / '2'}"])
            figures = [
                (each.wall, each.command_cpu + sum(each.worker_cpu), each.on_free_cores)
                for each in (one, two)
            ]
            equal = f"{equal_runs(folder / '2', folder / '1')} of {runs}"
            rows = [
                ["1", *(f"{value:.1f}" for value in figures[0]), ""],
                ["2", *(f"{value:.1f}" for value in figures[1]), equal],
                ["2 over 1", *(f"{b / a:.2f}" for a, b in zip(*figures, strict=True)), ""],
            ]
            load = f"load {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores"
            print_table(f"{runs} runs of laser_slam; {load}", rows, _COLUMNS)
        if "cluster" in parts:
            left = with_a_worker_killed(arguments, folder / "cluster", runs // 2)
            cluster = {
                "Runs left when one of two workers was killed": left,
                "Equal results": f"{equal_runs(folder / 'cluster', folder / '1')} of {runs}",
            }
            print_table("Through `dask scheduler` and `dask worker`", cluster.items())
    return 0

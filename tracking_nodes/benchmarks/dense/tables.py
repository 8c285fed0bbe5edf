"""`tracking-nodes bench dense`."""

from argparse import Namespace
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

from tracking_nodes.benchmarks.dense import cost, grids
from tracking_nodes.benchmarks.suite_options import chosen, values_for
from tracking_nodes.core.dense_map.dense_map import DenseMap
from tracking_nodes.core.dense_map.parameters import RGBD
from tracking_nodes.sources.open_source import open_source
from tracking_nodes.sources.simulator.drive import DRIVES
from tracking_nodes.terminal import print_table, progress, say


def run(options: Namespace) -> int:
    values = values_for(DenseMap.NAME, options)
    drives = chosen([one for one in options.data if one.startswith("sim:")], DRIVES, "drive")
    DenseMap.warm_up()
    for name in (one for one in drives if one in options.data):
        _grids(name, values)
    if recordings := [one for one in options.data if one not in drives]:
        _costs(recordings, values)
    return 0


def _grids(name: str, values: Mapping[str, Any]) -> None:
    drive = DRIVES[name]
    cases = [*product(grids.RANGES, (grids.TRUE, grids.CLOSED)), (RGBD, grids.OPEN)]
    with progress(f"{name}: odometry and loop closure") as advance:
        slam = grids.run_slam(drive, advance)
    with progress(f"{name}: mapping") as advance:
        made = grids.map_drive(drive, grids.readings(drive, advance), slam, cases, values)
    rows = [
        (*case, f"{one.placed:.1%}", f"{one.found:.1%}", f"{one.blocked:.2%}", f"{one.doubled:.1f}")
        for case, one in grids.score_grids(drive, made, slam, values).items()
    ]
    columns = "Occupied cells\nwithin a cell", "Walls found\nwithin a cell", "Floor\nblocked"
    print_table(f"The grid of {name}", rows, ("Sensor", "Poses", *columns, "Doubled\n(m)"), left=2)


def _costs(names: Sequence[str], values: Mapping[str, Any]) -> None:
    for name in names:
        with open_source(name) as source, progress(name) as advance:
            found = cost.measure(source, values, advance)
        rows = {
            "Readings, and those mapped": f"{found.readings}, {found.mapped}",
            "CPU ms a reading": f"{1000 * found.seconds / found.readings:.2f}",
        }
        if cost.has_peer():
            rows |= {
                "Open3D's CPU ms a reading": f"{1000 * found.peer_seconds / found.readings:.2f}",
                "Open3D's points, and MB": f"{found.peer_points}, {found.peer_megabytes:.1f}",
                "Share of Open3D's": f"{found.seconds / found.peer_seconds:.2f}",
                "Share, if it too gets only those mapped": (
                    f"{found.seconds / found.peer_seconds_on_mapped:.2f}"
                ),
            }
        rows["Surface (m²)"] = f"{found.surface:.0f}"
        rows["Map after one pass, and two (MB)"] = ", ".join(
            f"{one:.2f}" for one in found.megabytes
        )
        print_table(f"The cost of {found.sensor} on {name}", rows.items())
    if not cost.has_peer():
        say("Open3D is left out, because it is not installed.")

"""`tracking-nodes bench soak`."""

from argparse import Namespace
from itertools import accumulate, count

from tracking_nodes.benchmarks.soak.benchmark import SMALL, Stretch, drive_and_park
from tracking_nodes.benchmarks.soak.map_size import MOST_FRAMES, measure_map
from tracking_nodes.benchmarks.soak.sweeps import drive_on
from tracking_nodes.terminal import print_table, progress

_COLUMNS = (
    *("Frames", "Posed", "Odometry (ms)", "Times ORB", "Closure (ms)"),
    *("Keyframes added", "Keyframes kept", "Resident (MB)", "Growth (MB)"),
)
_SWEEP_COLUMNS = ("Sweeps", "Error, of the way", "CPU (ms)", "Voxels", "Resident (MB)")


def run(options: Namespace) -> int:
    if options.sweeps:
        return _run_sweeps(options.sweeps)
    done, total = count(1), options.frames + options.parked + min(options.places, MOST_FRAMES)
    with progress("Soaking") as advance:

        def tick() -> None:
            advance(next(done) / total)

        before, driving, parked = drive_and_park(options.frames, options.parked, tick)
        size = measure_map(options.places, tick)

    ends = accumulate(stretch.frames for stretch in driving)
    starts = [before, *(stretch.resident for stretch in driving)]
    rows = [
        _cells(f"{end - stretch.frames + 1}-{end}", stretch, start)
        for end, stretch, start in zip(ends, driving, starts, strict=False)
    ]
    rows.append(_cells(f"parked, {parked.frames} at 1 Hz", parked, starts[-1]))
    title = "Laps of the simulated room, RGB-D at {}x{}; times are CPU a frame".format(*SMALL.size)
    print_table(title, rows, _COLUMNS)
    megabytes = {
        "File": size.file,
        "Process without a map": size.empty,
        "Process with the map": size.loaded,
        "Its peak while loading": size.peak,
        f"The worker's peak, in {size.worker_seconds:.1f} CPU s of optimising it": size.worker_peak,
    }
    title = f"A map of {size.keyframes} places at 640x480, made by repeating those of a short drive"
    print_table(title, ((name, f"{value:.0f} MB") for name, value in megabytes.items()))
    return 0


def _run_sweeps(sweeps: int) -> int:
    done = count(1)
    with progress("Soaking") as advance:
        rows = [
            (one.sweeps, f"{one.miss:.3%}", f"{one.cpu_ms:.1f}", one.voxels, f"{one.resident:.1f}")
            for one in drive_on(sweeps, lambda: advance(next(done) / sweeps))
        ]
    print_table("LiDAR odometry along an endless simulated colonnade", rows, _SWEEP_COLUMNS)
    return 0


def _cells(name: str, stretch: Stretch, resident_before: float) -> tuple[object, ...]:
    return (
        name,
        f"{stretch.posed / stretch.frames:.1%}",
        f"{stretch.odometry_ms:.2f}",
        f"{stretch.odometry_ms / stretch.orb_ms:.2f}",
        f"{stretch.closure_ms:.2f}",
        stretch.added,
        stretch.kept,
        f"{stretch.resident:.0f}",
        f"{stretch.resident - resident_before:+.1f}",
    )

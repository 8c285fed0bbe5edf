"""What a large map takes on disk and in memory."""

from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from dataclasses import dataclass, replace
from multiprocessing import get_context
from pathlib import Path

from tracking_nodes.benchmarks.soak.benchmark import Soak, render, resident
from tracking_nodes.core.errors import DataError
from tracking_nodes.core.loop_closure.global_map import GlobalMap
from tracking_nodes.core.loop_closure.global_optimization import correct, job_for
from tracking_nodes.core.loop_closure.loop_closure import LoopClosure
from tracking_nodes.core.loop_closure.parameters import LoopParameters
from tracking_nodes.core.stream.worker_process import WorkerProcess
from tracking_nodes.sources.simulator.drive import Drive
from tracking_nodes.storage.drafts import draft_folder
from tracking_nodes.storage.visual_map import read_map, write_map

MOST_FRAMES = 120


@dataclass(frozen=True)
class MapSize:
    """Sizes are in megabytes, and those of memory are of a whole process."""

    keyframes: int
    file: float
    empty: float
    loaded: float
    peak: float
    worker_peak: float
    worker_seconds: float
    """Of the process that optimises the whole map; CPU time."""


def measure_map(keyframes: int, tick: Callable[[], None]) -> MapSize:
    """Maps part of the room at 640x480 and repeats its keyframes. A new process loads that."""
    drive = Drive(movers=False)
    with closing(Soak(drive.rig)) as soak:
        soak.play(render(drive, min(keyframes, MOST_FRAMES)), drive.rig.rate, tick)
        global_map = _repeated(soak.global_map, keyframes)
    with (
        draft_folder() as folder,
        ProcessPoolExecutor(1, get_context("spawn")) as pool,
    ):
        write_map(path := Path(folder, "map.npz"), global_map)
        return pool.submit(_load, path).result()


def _repeated(part: GlobalMap, keyframes: int) -> GlobalMap:
    if not part.constraints:
        raise DataError("the drive gave too few places to repeat; ask for more --places")
    global_map = GlobalMap(part.metric)
    for number in range(keyframes):
        turn, index = divmod(number, len(part.keyframes))
        keyframe = part.keyframes[index]
        global_map.add(replace(keyframe, view=keyframe.view.converted(1.0, turn * part.next_id)))
        if number:
            link = part.constraints[number % len(part.constraints)]
            global_map.constraints.append(replace(link, first=number - 1, second=number))
            before = global_map.keyframes[number - 1]
            global_map.keyframes[number].map_from_view = before.locate(link.first_from_second)
    return global_map


def _load(path: Path) -> MapSize:
    LoopClosure.warm_up()
    closure = LoopClosure(LoopParameters())
    empty = resident()
    closure.load(read_map(path))
    sizes = path.stat().st_size / 1e6, empty, resident(), resident("VmHWM")
    with closing(WorkerProcess()) as worker:
        worker.call(correct, (job_for(closure.global_map),))
        peak = worker.call(resident, ("VmHWM",))
        return MapSize(len(closure.global_map.keyframes), *sizes, peak, worker.cpu_seconds)

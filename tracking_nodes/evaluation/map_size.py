"""What a large map takes on disk and in memory."""

from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from dataclasses import dataclass, replace
from multiprocessing import get_context
from pathlib import Path

from tracking_nodes.core.errors import DataError
from tracking_nodes.core.stream.worker_process import WorkerProcess
from tracking_nodes.core.visual_slam.atlas import Atlas
from tracking_nodes.core.visual_slam.correction import correct, job_for
from tracking_nodes.core.visual_slam.loop_closure import LoopClosure, LoopParameters
from tracking_nodes.evaluation.soak import Soak, render, resident
from tracking_nodes.sources.simulator.drive import Drive
from tracking_nodes.storage.drafts import draft_folder
from tracking_nodes.storage.visual_map import read_map, write_map

MOST_FRAMES = 120


@dataclass(frozen=True)
class MapSize:
    """Sizes are in megabytes, and those of memory are of a whole process."""

    places: int
    file: float
    empty: float
    loaded: float
    peak: float
    worker_peak: float
    worker_seconds: float
    """Of the process that optimises the whole map; CPU time."""


def measure_map(places: int, tick: Callable[[], None]) -> MapSize:
    """Maps part of the room at 640x480 and repeats its places; a new process loads the result."""
    drive = Drive(movers=False)
    with closing(Soak(drive.rig)) as soak:
        soak.play(render(drive, min(places, MOST_FRAMES)), drive.rig.rate, tick)
        atlas = _repeated(soak.atlas, places)
    with (
        draft_folder() as folder,
        ProcessPoolExecutor(1, get_context("spawn")) as pool,
    ):
        write_map(path := Path(folder, "map.npz"), atlas)
        return pool.submit(_load, path).result()


def _repeated(part: Atlas, places: int) -> Atlas:
    if not part.links:
        raise DataError("the drive gave too few places to repeat; ask for more --places")
    atlas = Atlas(part.metric)
    for number in range(places):
        turn, index = divmod(number, len(part.places))
        place = part.places[index]
        atlas.add(replace(place, view=place.view.converted(1.0, turn * part.next_id)))
        if number:
            link = part.links[number % len(part.links)]
            atlas.links.append(replace(link, first=number - 1, second=number))
            before = atlas.places[number - 1]
            atlas.places[number].map_from_view = before.locate(link.first_from_second)
    return atlas


def _load(path: Path) -> MapSize:
    LoopClosure.warm_up()
    closure = LoopClosure(LoopParameters())
    empty = resident()
    closure.load(read_map(path))
    sizes = path.stat().st_size / 1e6, empty, resident(), resident("VmHWM")
    with closing(WorkerProcess()) as worker:
        worker.call(correct, (job_for(closure.atlas),))
        peak = worker.call(resident, ("VmHWM",))
        return MapSize(len(closure.atlas.places), *sizes, peak, worker.cpu_seconds)

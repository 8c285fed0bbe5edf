"""Long runs in the simulated room, to show that time a frame and memory stay flat."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from itertools import cycle, islice
from pathlib import Path

import cv2

from tracking_nodes.benchmarks.slam.orb_timer import OrbTimer
from tracking_nodes.core.loop_closure.global_map import GlobalMap
from tracking_nodes.core.loop_closure.loop_closure import LoopClosure
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.pipeline import Pipeline
from tracking_nodes.core.stream.readings import Depth, Image
from tracking_nodes.core.visual_odometry.odometry import VisualOdometry
from tracking_nodes.sources.simulator import room
from tracking_nodes.sources.simulator.drive import Drive
from tracking_nodes.sources.simulator.rig import Rig
from tracking_nodes.sources.simulator.robot import OPTICAL
from tracking_nodes.sources.simulator.simulation import IMAGE_TOPIC, Simulation

SMALL = Rig(size=(320, 240))

_STRETCHES = 10
_PARKED_PICTURES = 60

Frame = tuple[Image, Depth]


@dataclass(frozen=True)
class Stretch:
    frames: int
    posed: int
    odometry_ms: float
    closure_ms: float
    orb_ms: float
    """All three are CPU time a frame. ORB's, on every tenth, shows how busy the machine was."""
    added: int
    """Keyframes that odometry added."""
    kept: int
    """Keyframes in the map."""
    resident: float
    """Megabytes. This and `kept` are as at its end."""


class Soak:
    """Both capabilities in RGB-D mode, with nothing kept but what they keep themselves."""

    def __init__(self, rig: Rig) -> None:
        VisualOdometry.warm_up()
        LoopClosure.warm_up()
        self._odometry, self._closure = Pipeline(VisualOdometry, {}), Pipeline(LoopClosure, {})
        self._stamp = SECOND
        for name in ("image", "camera_info", "depth"):
            self._odometry.connect(name, f"/{name}")
        for edge in rig.mounts:
            self._odometry.capability.tree.add(edge)
            self._closure.capability.tree.add(edge)
        self._odometry.add("camera_info", rig.calibration(OPTICAL, self._stamp))

    @property
    def global_map(self) -> GlobalMap:
        assert isinstance(self._closure.capability, LoopClosure)
        return self._closure.capability.global_map

    def play(self, frames: Iterable[Frame], rate: int, tick: Callable[[], None]) -> Stretch:
        """Gives them new stamps, which follow the last."""
        count = posed = 0
        front = back = 0.0
        orb = OrbTimer()
        keyframes = self._keyframes()
        for image, depth in frames:
            self._stamp += SECOND // rate
            self._odometry.add("depth", replace(depth, stamp=self._stamp))
            self._odometry.add("image", replace(image, stamp=self._stamp))
            start = time.process_time()
            estimates = [step.result for step in self._odometry.steps()]
            middle = time.process_time()
            for estimate in estimates:
                for keyframe in estimate.keyframes:
                    self._closure.add("keyframe", keyframe)
                if estimate.odometry:
                    self._closure.add("odometry", estimate.odometry)
            posed += len(list(self._closure.steps()))
            front, back = front + middle - start, back + time.process_time() - middle
            if count % 10 == 0:
                orb.add(image)
            count += 1
            tick()
        front, back = (1000 * seconds / max(count, 1) for seconds in (front, back))
        added = self._keyframes() - keyframes
        kept = len(self.global_map.keyframes)
        return Stretch(count, posed, front, back, orb.mean_ms, added, kept, resident())

    def close(self) -> None:
        with ExitStack() as stack:
            stack.callback(self._odometry.close)
            stack.callback(self._closure.close)

    def _keyframes(self) -> int:
        return int(str(self._odometry.capability.figures()["keyframes"]))


def drive_and_park(
    frames: int, parked: int, tick: Callable[[], None]
) -> tuple[float, list[Stretch], Stretch]:
    """Resident megabytes at the start, the drive in ten stretches, then `parked` s at 1 Hz.

    One lap is rendered and played again and again; so is a minute of standing still.
    """
    lap = list(render(Drive(rig=SMALL, movers=False), min(frames, round(room.LAP * SMALL.rate))))
    stop = room.path((frames - 1) / SMALL.rate)
    still = Drive(lambda time: stop, rig=SMALL, movers=False)
    standing = list(render(still, min(parked, _PARKED_PICTURES)))
    with closing(Soak(SMALL)) as soak:
        before, laps, size = resident(), cycle(lap), -(-frames // _STRETCHES)
        sizes = [min(size, frames - done) for done in range(0, frames, size)]
        driving = [soak.play(islice(laps, count), SMALL.rate, tick) for count in sizes]
        return before, driving, soak.play(islice(cycle(standing), parked), 1, tick)


def render(drive: Drive, count: int) -> Iterator[Frame]:
    source = Simulation(drive, seconds=count / drive.rig.rate)
    pairs = zip(source.read([IMAGE_TOPIC]), source.read(["/depth"]), strict=True)
    for picture, ranges in islice(pairs, count):
        image, depth = picture.decode(Image), ranges.decode(Depth)
        assert isinstance(image, Image) and isinstance(depth, Depth)
        yield replace(image, pixels=cv2.cvtColor(image.pixels, cv2.COLOR_BGR2GRAY)), depth


def resident(field: str = "VmRSS") -> float:
    """This process's memory in megabytes. `VmHWM` is the most that it has had."""
    rows = (line.split() for line in Path("/proc/self/status").read_text().splitlines())
    return next(int(row[1]) for row in rows if row[:1] == [f"{field}:"]) * 1024 / 1e6

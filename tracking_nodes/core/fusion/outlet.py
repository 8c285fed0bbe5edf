"""Gives each step the one frame of the topics, and holds steps back until that is known."""

from contextlib import suppress
from dataclasses import replace

from tracking_nodes.core.errors import TransformError
from tracking_nodes.core.fusion.fused import Fused
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.lidar.sweep_motion import SweepMotion
from tracking_nodes.core.stream.output_frame import OutputFrame


class Outlet:
    def __init__(self, frame: OutputFrame) -> None:
        self.frame = frame
        self._held_back: list[Fused] = []

    def place(self, motion: SweepMotion, body: str, fixed: str) -> tuple[str, Pose] | None:
        """The frame of the topics and `output_from_frame`, if they are known."""
        output = self.frame
        output.settle(fixed, body, motion.stamp, defer=True)
        if output.name == motion.frame:
            return output.name, Pose()
        if output.on_robot:
            with suppress(TransformError):
                return output.name, motion.pose(output.name, motion.stamp).inverse()
        return None

    def warning(self, motion: SweepMotion, placed: bool) -> str:
        if self.frame.name and not placed:
            cause = motion.problem or "TF does not join it to the LiDAR"
            return f"objects are withheld, since they cannot be put in {self.frame.name}: {cause}"
        return motion.problem and f"velocities are relative to the robot: {motion.problem}"

    def send(self, fused: Fused) -> Fused:
        """With the steps that were held back. While the frame is not known, it joins those."""
        if self.frame.name:
            return replace(fused, earlier=tuple(self._release()))
        self._held_back.append(replace(fused, registration=None))
        return fused

    def flush(self) -> Fused | None:
        held = self._release()
        return replace(held[-1], earlier=tuple(held[:-1]), start=None) if held else None

    def discard(self) -> None:
        self._held_back.clear()

    def _release(self) -> list[Fused]:
        """If the data ends before the frame is known, the steps are in the robot's frame."""
        held, self._held_back = self._held_back, []
        if held:
            self.frame.settle("", held[-1].frame, held[-1].stamp)
        frame = self.frame.name
        return [replace(one, output=(frame, Pose())) for one in held if one.frame == frame]

"""Keeps a node's outputs in one frame for its whole run, whatever TF does meanwhile."""

from tracking_nodes.core.errors import TransformError
from tracking_nodes.core.geometry.transform_tree import TransformTree
from tracking_nodes.core.stamps import SECOND, seconds_text
from tracking_nodes.core.stream.checkpoint import Checkpoint

TF_PATIENCE = 3 * SECOND
"""The longest wait for odometry. `visual_odometry` listens for 1 s before it sends any."""
_LAPSE = SECOND // 2
"""Odometry that has no sample this near to a stamp is not known there."""


def refuse_lapse(tree: TransformTree, body: str, stamp: int) -> None:
    """TF would interpolate across a gap of any length."""
    if (gap := tree.gap(body, stamp)) > _LAPSE:
        raise TransformError(f"odometry has no pose within {seconds_text(gap, 1)} s of the data")


class OutputFrame:
    """It is the fixed frame if odometry is there in time for the first step, else the robot's."""

    def __init__(self, tree: TransformTree, checkpoint: Checkpoint, given: str) -> None:
        self._tree, self._checkpoint = tree, checkpoint
        self.name, self.on_robot = given, False
        self._begun = False
        self._undecided: list[int] = []
        """The stamps of the steps that left the choice open."""

    def restart(self) -> None:
        """After a reset the frame stays, but odometry may again be late."""
        self._begun = False

    def expects_odometry(self, fixed: str, body: str, stamp: int) -> bool:
        """Whether a step is worth delaying: the first, or one that odometry has just missed."""
        self._inherit()
        if self.on_robot:
            return False
        if span := self._tree.span(fixed, body):
            return stamp > span[1] and (not self._begun or stamp - span[1] < _LAPSE)
        return not self._begun and not self._tree.joins(fixed, body)

    def settle(self, fixed: str, body: str, stamp: int, defer: bool = False) -> None:
        """Call it in each step. With `defer`, the first ones may leave `name` empty."""
        self._inherit()
        self._begun = True
        if not self.name:
            first, last = self._tree.span(fixed, body) or (stamp, stamp)
            steps = self._undecided or [stamp - 1]
            if first - TF_PATIENCE <= stamp <= last + _LAPSE and self._tree.joins(fixed, body):
                self.name = fixed
            elif defer and steps[-1] < stamp < steps[0] + TF_PATIENCE:
                self._undecided.append(stamp)
                return
            else:
                self.name, self.on_robot = body, True
        self._checkpoint.left = {"frame": self.name, "on_robot": self.on_robot}

    def _inherit(self) -> None:
        if not self.name and "frame" in (last := self._checkpoint.inherited):
            self.name, self.on_robot = last["frame"], last["on_robot"]

"""What the tracker says about one image."""

from dataclasses import dataclass

from tracking_nodes.core.stream.readings import Boxes, Detection
from tracking_nodes.core.tracking.parameters import State
from tracking_nodes.core.tracking.track import TrackedTarget


@dataclass(frozen=True)
class Tracked:
    stamp: int
    frame: str
    targets: tuple[TrackedTarget, ...]
    """Empty until the tracker is started."""

    def boxes(self) -> Boxes:
        """The targets that are not lost."""
        seen = (target for target in self.targets if target.state is not State.LOST)
        return Boxes(
            self.stamp, self.frame, tuple(Detection(t.box, t.score, t.label, t.id) for t in seen)
        )

"""Odometry's tracking state, and its diagnostics."""

from tracking_nodes.core.diagnostics import Diagnostic, Level, tf_withheld
from tracking_nodes.core.visual_odometry.front_end import FailureReason
from tracking_nodes.core.visual_odometry.result import OdometryState
from tracking_nodes.core.visual_odometry.run import NO_SCALE, Posed


class OdometryStatus:
    def __init__(self) -> None:
        self.state = OdometryState.STARTING
        self.landmarks = 0
        self.failure: FailureReason | None = None

    def begin(self) -> None:
        """The state is lost until the image is tracked, and stays so if the image is refused."""
        if self.state is not OdometryState.STARTING:
            self.state = OdometryState.LOST

    def record(self, outcome: Posed | FailureReason) -> None:
        if isinstance(outcome, FailureReason):
            self.failure, self.landmarks = outcome, 0
        else:
            self.failure = outcome.failure
            self.state = OdometryState.INERTIAL if self.failure else OdometryState.TRACKING
            self.landmarks = len(outcome.pixels)

    def diagnostics(
        self, mode: str, scale: str, tf_obstacle: str, filter_node: str, dots: bool
    ) -> list[Diagnostic]:
        if self.state is OdometryState.TRACKING:
            text = f"tracking ({mode}, scale from {scale})"
            found = [Diagnostic(Level.OK, "state", text.replace("from none", "unknown"))]
        elif self.state is OdometryState.WITHHELD:
            found = []
        else:
            cause = self.failure.value if self.failure else "the last image was refused"
            level = Level.ERROR if self.state is OdometryState.LOST else Level.WARN
            found = [Diagnostic(level, "state", f"{self.state.value}: {cause}")]
        found += tf_withheld(tf_obstacle)
        if filter_node and scale == NO_SCALE:
            text = f"{filter_node} fuses vo/odom alone, so its TF is not wheels and gives no scale"
            found.append(Diagnostic(Level.WARN, "filter", text))
        if dots:
            text = (
                "a projector's dots are filtered out, at a loss of detail; switch the emitter off"
            )
            found.append(Diagnostic(Level.WARN, "dots", text))
        return found

"""How a capability states its inputs, and the parameters that every input has."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Generic, TypeVar, cast

from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.parameters import Parameters, parameter
from tracking_nodes.core.stream.readings import (
    CameraInfo,
    Cloud,
    Depth,
    Image,
    Imu,
    Odometry,
    Reading,
    Scan,
)

EVENT_QUEUE = 1000
"""So many events can wait, in a subscription and again for their step."""


class Role(Enum):
    TRIGGER = auto()
    """Each reading starts one step. Of several triggers, see `Capability.ignores`."""
    MATCHED = auto()
    """The reading nearest in stamp to the trigger's."""
    LATEST = auto()
    """The last reading received, whatever its stamp. It survives a rewind."""
    EVENTS = auto()
    """Every reading, once, at the first step that is not older than it."""


Kind = TypeVar("Kind", bound=Reading)


@dataclass(frozen=True)
class Input(Generic[Kind]):
    name: str
    topic: str
    kind: type[Kind]
    role: Role
    required: bool = True
    beside: str = ""
    """For a CameraInfo: the earlier input whose images it calibrates."""
    right_of: str = ""
    """For the right image of a stereo pair: the earlier input that is the left."""
    second: bool = False
    """For a second sensor of a kind, which only its own name or a remap connects."""
    lossless: bool = False
    """For a trigger of which every reading counts: none is skipped, and as many wait as events."""
    bridged: bool = False
    """For a trigger: while it is silent and other sensors go on, `StandIns` start the steps."""
    spans: bool = False
    """For events: a step waits for, and gets, those up to `Capability.last_moment`."""
    primes: bool = False
    """For events: the first step waits for the first, and is shown it even if it is later."""
    help: str = ""
    """For the docs' topic table and the launch argument."""

    @property
    def related_to(self) -> str:
        return self.beside or self.right_of

    @property
    def has_file(self) -> bool:
        """Whether `<name>.file` can stand in for its topic."""
        return self.kind is CameraInfo

    @property
    def has_size(self) -> bool:
        """Whether its boxes come from any detector, and `<name>.size` can say whose pixels."""
        return self.topic == "detections"

    @property
    def has_scale(self) -> bool:
        """Whether a range sensor's driver sends it, in a unit that `<name>.scale` can state."""
        return self.kind in (Depth, Scan, Cloud) and self.role is not Role.EVENTS

    @property
    def periodic(self) -> bool:
        """Whether its stamps should run on steadily. Those of a click or a calibration need not."""
        return self.role in (Role.TRIGGER, Role.MATCHED) or self.kind in (Imu, Odometry)

    @property
    def known_by_type(self) -> bool:
        """Whether any topic of its type may be meant. Boxes or poses could be about anything."""
        sensor = self.kind in (Image, Depth, CameraInfo, Scan, Cloud, Imu)
        return sensor and self.role is not Role.EVENTS and not (self.right_of or self.second)


@dataclass(frozen=True)
class SyncedInputs:
    """All that one step of a capability gets."""

    trigger: Reading
    readings: Mapping[str, Reading | tuple[Reading, ...]] = field(default_factory=dict)
    """By input name: a reading, or a tuple of them for events. An absent input has no entry."""
    transforms: Mapping[tuple[str, str], Pose] = field(default_factory=dict)
    """`target_from_source` at the trigger's stamp, by (target, source)."""
    real_time: bool = False
    """Live and outside lock step: data will not wait, so long work belongs in the background."""
    cause: str = ""
    """The name of the input that `trigger` came from."""

    def __getitem__(self, spec: Input[Kind]) -> Kind:
        """The reading of an input that every step has."""
        if (reading := self.get(spec)) is None:
            raise KeyError(spec.name)
        return reading

    def get(self, spec: Input[Kind]) -> Kind | None:
        if spec.role is Role.TRIGGER:
            found = self.trigger if self.cause in ("", spec.name) else None
            return found if isinstance(found, spec.kind) else None
        return cast("Kind | None", self.readings.get(spec.name))

    def events(self, spec: Input[Kind]) -> tuple[Kind, ...]:
        return cast("tuple[Kind, ...]", self.readings.get(spec.name, ()))


@dataclass(frozen=True)
class InputParameters(Parameters):
    reliability: str = parameter(
        "auto",
        "`auto` is reliable unless a publisher is best effort.",
        choices=("auto", "reliable", "best_effort"),
        live=True,
    )
    offset: float = parameter(
        0.0,
        "Added to this input's stamps, for a sensor on another clock.",
        unit="s",
        limits=(-3e9, 3e9),
        live=True,
    )


@dataclass(frozen=True)
class FileParameters(Parameters):
    file: str = parameter(
        "", "A file from camera_calibration or OpenCV, used instead of the topic."
    )


@dataclass(frozen=True)
class ScaleParameters(Parameters):
    scale: float = parameter(
        0.0,
        "Multiplies this input's distances to give metres, such as 0.25 for 16-bit depth in "
        "quarter millimetres. 0 leaves them as they are, unless they are plainly millimetres.",
        limits=(0, 1e6),
    )


@dataclass(frozen=True)
class SizeParameters(Parameters):
    size: tuple[int, ...] = parameter(
        (),
        "Width and height of the detector's network input, if its boxes are in those pixels, as "
        "an OAK's are. That input is the image's largest centred crop.",
        limits=(1, 32_000),
    )


@dataclass(frozen=True)
class WaitParameters(Parameters):
    """Only for capabilities that match inputs or look up transforms."""

    match_tolerance: float = parameter(
        0.02,
        "The largest difference between stamps that are matched.",
        unit="s",
        limits=(0, 10),
        live=True,
    )
    max_wait: float = parameter(
        0.5,
        "How long a message waits for matching inputs and TF, measured by the data's stamps.",
        unit="s",
        limits=(0, 10),
        live=True,
    )

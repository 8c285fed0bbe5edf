"""What an algorithm provides so that a node and the offline runner can both drive it."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Generic

from tracking_nodes.core.diagnostics import Diagnostic
from tracking_nodes.core.estimation.odometer import Odometer
from tracking_nodes.core.geometry.transform_tree import TransformTree
from tracking_nodes.core.parameters import Parameters, Spec
from tracking_nodes.core.stream.background import Background
from tracking_nodes.core.stream.checkpoint import Checkpoint
from tracking_nodes.core.stream.files import File
from tracking_nodes.core.stream.inputs import (
    FileParameters,
    Input,
    InputParameters,
    Role,
    ScaleParameters,
    SizeParameters,
    SyncedInputs,
    WaitParameters,
)
from tracking_nodes.core.stream.outputs import Output, Result
from tracking_nodes.core.stream.readings import Reading
from tracking_nodes.core.verdicts import Verdict


class Capability(ABC, Generic[Result]):
    NAME: ClassVar[str]
    PARAMETERS: ClassVar[type[Parameters]]
    INPUTS: ClassVar[tuple[Input[Any], ...]]
    OUTPUTS: ClassVar[tuple[Output[Any], ...]] = ()
    URGENT: ClassVar[tuple[str, ...]] = ()
    """Inputs for which a millisecond counts."""
    USES_TF: ClassVar[bool] = False

    background: Background | None = None
    """Set by a capability that has one, so that its CPU time is counted and it is closed."""

    def __init__(self, parameters: Any) -> None:
        self.parameters = parameters
        self.tree = TransformTree()
        """TF as it has come in, without this node's own edges. Filled if `USES_TF`."""
        self.topics: dict[str, str] = {}
        """The topic or file that feeds each connected input, by the input's name."""
        self.checkpoint = Checkpoint()
        self.values: dict[str, Any] = {}
        """All the node's parameters, those of its inputs too, so that a cure can name a value."""
        self.thorough = False
        """Whether to keep all evidence on the rig for `finish`. It counts from the next reset."""

    @abstractmethod
    def process(self, inputs: SyncedInputs) -> Result:
        """One step. Raises ExpectedError for a reading or a parameter that it cannot use."""

    def reset(self) -> None:
        """Returns to the state after start-up. Called on `~/reset` and when time rewinds."""

    def diagnostics(self) -> list[Diagnostic]:
        """How it is doing."""
        return []

    def verdicts(self) -> list[Verdict]:
        """What its checks make of the rig. Those that are wrong join its diagnostics."""
        return []

    def own_motion(self) -> Odometer | None:
        """Of its trigger's frame by that sensor alone, as its checks see it. For plots."""
        return None

    def files(self) -> list[File]:
        """Those that must be read before the first step."""
        return []

    def figures(self) -> dict[str, object]:
        """Key-value pairs for diagnostics and for replay's summary."""
        return {}

    def reconfigure(self, parameters: Any, changed: set[str]) -> None:
        """Takes new values for the parameters that are marked live, or raises ExpectedError."""
        self.parameters = parameters

    def transforms_needed(self, inputs: SyncedInputs) -> list[tuple[str, str]]:
        """The (target, source) lookups that a step waits for. Needs `USES_TF`."""
        return []

    def transforms_wanted(self, inputs: SyncedInputs) -> list[tuple[str, str]]:
        """Lookups that a step can do without. They are waited for only while merely late."""
        return []

    def last_moment(self, inputs: SyncedInputs) -> int:
        """The stamp up to which those are wanted, such as the end of a sweep."""
        return inputs.trigger.stamp

    def awaits(self, trigger: Reading) -> str:
        """What a step would rather wait for, up to `max_wait`, though it can do without."""
        return ""

    def expects_odometry(self, inputs: SyncedInputs) -> bool:
        """Whether to hold a step beyond `max_wait`. See `OutputFrame`."""
        return False

    def ignores(self, name: str) -> bool:
        """Whether this input is of no use at present, and so is neither awaited nor decoded.

        Required triggers stand in for each other, and the first that is connected is used.
        Optional ones all start steps.
        """
        triggers = [one.name for one in self.INPUTS if one.role is Role.TRIGGER and one.required]
        used = next((one for one in triggers if one in self.topics), next(iter(triggers), ""))
        return name in triggers and name != used

    def steps_on(self, name: str) -> bool:
        """Whether each of these events starts a step as it comes, with no other input and no TF."""
        return False

    def witness_on_tf(self) -> int | None:
        """The newest stamp of TF's odometry, if that can carry it while its trigger is silent."""
        return None

    def flush(self) -> Result | None:
        """What it has held back for more data. Called when the inputs have stopped."""
        return None

    def take_last_events(self, inputs: SyncedInputs) -> None:
        """Gets the events that came after the last step, just before `finish`."""

    def finish(self) -> None:
        """Called by replay once, after the last step and before a last `flush`."""

    def close(self) -> None:
        """Called when the node or the replay ends."""

    @classmethod
    def warm_up(cls) -> None:
        """Compiles kernels, so that the first reading is not late."""

    @classmethod
    def specs(cls) -> dict[str, Spec]:
        """Its own parameters and those of its inputs."""
        specs = cls.PARAMETERS.specs()
        if cls.USES_TF or any(one.role is Role.MATCHED for one in cls.INPUTS):
            specs |= WaitParameters.specs()
        for one in cls.INPUTS:
            specs |= InputParameters.specs(f"{one.name}.")
            if one.has_file:
                specs |= FileParameters.specs(f"{one.name}.")
            if one.has_scale:
                specs |= ScaleParameters.specs(f"{one.name}.")
            if one.has_size:
                specs |= SizeParameters.specs(f"{one.name}.")
        return specs

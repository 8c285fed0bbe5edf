"""What a node or a replay has to say about itself."""

from enum import IntEnum
from typing import NamedTuple


class Level(IntEnum):
    """The values of diagnostic_msgs/DiagnosticStatus."""

    OK = 0
    WARN = 1
    ERROR = 2


class Diagnostic(NamedTuple):
    level: Level
    subject: str
    """What it is about. It stays the same while figures in the text change."""
    text: str
    in_replay: str = ""
    """The text for `replay`, where the cure that `text` gives needs a running robot."""
    silence: bool = False
    """Whether it says only that nothing has come."""
    unused: bool = False
    """Whether it says that the input `subject` had to be left out."""
    past: bool = False
    """Whether it tells of a fault that has ended. `replay` notes it, though its level is OK."""


def unused_input(subject: str, why: object, called: str = "") -> Diagnostic:
    """`called` is the input's name in the sentence, if that is not `subject`."""
    return Diagnostic(Level.WARN, subject, f"{called or subject} is not used: {why}", unused=True)


def tf_withheld(obstacle: str) -> list[Diagnostic]:
    """Says why a node does not send its edge. Nothing if there is no obstacle."""
    return [Diagnostic(Level.OK, "tf", f"TF is off: {obstacle}")] if obstacle else []

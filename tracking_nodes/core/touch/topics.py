"""The inputs and outputs of `touch`."""

from tracking_nodes.core.stream.inputs import EVENT_QUEUE, Input, Role
from tracking_nodes.core.stream.outputs import Output
from tracking_nodes.core.stream.readings import Boxes
from tracking_nodes.core.touch.events import TouchFrame

HANDS = Input(
    "hands",
    "gesture/hands",
    Boxes,
    Role.TRIGGER,
    lossless=True,
    help="A hand is in contact while its class is `touching`. None is skipped.",
)
INPUTS = (HANDS,)

EVENTS: Output[tuple[TouchFrame, ...]] = Output(
    "touch/events",
    Boxes,
    lambda step: (moment.boxes() for moment in step.result if moment.events),
    "One array for each scan in which something happened, in the frame `screen`.",
    depth=EVENT_QUEUE,
)
OUTPUTS = (EVENTS,)

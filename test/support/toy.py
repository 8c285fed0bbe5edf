"""The smallest capability, as docs/architecture.md describes it. Run this to get its node."""

import sys
from dataclasses import dataclass

from tracking_nodes import registry
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.parameters import Parameters, parameter
from tracking_nodes.core.stream.capability import Capability
from tracking_nodes.core.stream.inputs import Input, Role
from tracking_nodes.core.stream.outputs import Output
from tracking_nodes.core.stream.readings import Boxes, Detection, Image

IMAGE = Input("image", "image", Image, Role.TRIGGER, help="Grey images.")


@dataclass(frozen=True)
class SpotParameters(Parameters):
    side: float = parameter(2.0, "Of the box.", unit="px")


class BrightSpot(Capability[Boxes]):
    NAME = "bright_spot"
    PARAMETERS = SpotParameters
    INPUTS = (IMAGE,)
    OUTPUTS = (Output("spot", Boxes, lambda step: step.result, "The brightest pixel."),)

    def process(self, inputs):
        image, side = inputs[IMAGE], self.parameters.side
        y, x = divmod(int(image.pixels.argmax()), image.pixels.shape[1])
        return Boxes(image.stamp, image.frame, (Detection(Box(x, y, side, side)),))


ENTRY = registry.Entry(f"{__name__}:BrightSpot")

if __name__ == "__main__":
    from tracking_nodes.nodes.main import main

    registry.CAPABILITIES["bright_spot"] = ENTRY
    sys.exit(main("bright_spot"))

"""Three nodes in one process, which number the images that they get. `stuck` never ends a step."""

import sys
from dataclasses import dataclass

from tracking_nodes.core.parameters import Parameters, parameter
from tracking_nodes.core.stream.capability import Capability
from tracking_nodes.core.stream.inputs import Input, Role
from tracking_nodes.core.stream.readings import Image
from tracking_nodes.ros.capability_node import CapabilityNode
from tracking_nodes.ros.run import run


@dataclass(frozen=True)
class CounterParameters(Parameters):
    size: int = parameter(1, "Unused.")


class Counter(Capability):
    PARAMETERS = CounterParameters
    INPUTS = (Input("image", "image", Image, Role.TRIGGER),)
    last = None

    def process(self, inputs):
        self.last = inputs.trigger
        if self.NAME == "stuck":
            print("stuck in a step", flush=True)
            while True:
                pass

    def figures(self):
        return {"reading": id(self.last) if self.last else 0}

    def close(self):
        print(f"{self.NAME} closed", flush=True)


def node(name):
    return type(name, (CapabilityNode,), {"CAPABILITY": type(name, (Counter,), {"NAME": name})})


if __name__ == "__main__":
    sys.exit(run({name: node(name) for name in ("stuck", "one", "two")}))

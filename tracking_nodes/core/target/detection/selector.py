"""The learned map from a target's depth to the head that finds it."""

import math
from dataclasses import dataclass

import numpy as np

from tracking_nodes.core.arrays import Array

_CLOSE = 2 / 3
_USUAL_SPAN = 64
_REACH = 2.0
"""Beyond this the input is outside what training shows."""


def selector_input(depth: float, focal_length: float, size: float) -> float:
    """Depth normalised by the target's size and by the focal length of the network's input."""
    return min(max(math.log(depth / (focal_length * size) * _USUAL_SPAN), -_REACH), _REACH)


@dataclass(frozen=True, eq=False)
class Selector:
    """A perceptron with one hidden layer. The last row of each layer is its bias."""

    hidden: Array
    output: Array

    def heads(self, normalised: float) -> set[int]:
        """The likeliest head, and any whose probability is close to it."""
        hidden = np.tanh(normalised * self.hidden[0] + self.hidden[1])
        logits = (hidden @ self.output[:-1] + self.output[-1]).tolist()
        least = max(logits) + math.log(_CLOSE)
        return {index for index, logit in enumerate(logits) if logit >= least}

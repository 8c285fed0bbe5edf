"""The learned map from a target's depth to the head that finds it."""

import math
import operator
from dataclasses import dataclass
from functools import cached_property

from tracking_nodes.core.arrays import Array

_MIN_PROBABILITY_RATIO = 2 / 3
"""To the likeliest head, for another to run too. Less runs more heads, and misses less."""
_USUAL_SPAN = 64
"""Pixels. A target of this size, that of the middle head's default box, gives an input of 0."""
_MAX_INPUT = 2.0
"""A log ratio of sizes. Beyond this the input is outside what training shows."""


def selector_input(depth: float, focal_length: float, size: float) -> float:
    """Depth normalised by the target's size and by the focal length of the network's input."""
    return min(max(math.log(depth / (focal_length * size) * _USUAL_SPAN), -_MAX_INPUT), _MAX_INPUT)


@dataclass(frozen=True, eq=False)
class Selector:
    """A perceptron with one hidden layer. The last row of each layer is its bias."""

    hidden: Array
    output: Array

    @cached_property
    def _rows(self) -> tuple[list[list[float]], list[list[float]]]:
        """One for each neuron. At this size, plain floats are faster than arrays."""
        return self.hidden.T.tolist(), self.output.T.tolist()

    def heads(self, normalised: float) -> set[int]:
        """The likeliest head, and any whose probability is close to it."""
        first, second = self._rows
        hidden = [*(math.tanh(normalised * weight + bias) for weight, bias in first), 1.0]
        logits = [sum(map(operator.mul, hidden, row)) for row in second]
        least = max(logits) + math.log(_MIN_PROBABILITY_RATIO)
        return {index for index, logit in enumerate(logits) if logit >= least}

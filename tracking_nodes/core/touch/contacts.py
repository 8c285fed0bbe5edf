"""Which of `gesture`'s hands are on the wall."""

import math

from tracking_nodes.core.gesture.labels import TOUCHING
from tracking_nodes.core.stream.readings import Boxes, Detection
from tracking_nodes.core.touch.screen import Place

NEEDS_SCANNER = "hands are seen, but none has touched; touch needs a scanner, not only a camera"


def contacts(hands: Boxes) -> dict[str, Place | None]:
    """By hand, its place in the scanner's plane if that is known."""
    return {hand.id: _place(hand) for hand in hands.detections if hand.label == TOUCHING}


def _place(hand: Detection) -> Place | None:
    if hand.position is None or not all(map(math.isfinite, hand.position)):
        return None
    return float(hand.position[0]), float(hand.position[1])

"""The cursor profile of TUIO 1.1, as OSC bundles."""

from collections.abc import Sequence

from pythonosc.osc_bundle_builder import IMMEDIATELY, OscBundleBuilder
from pythonosc.osc_message import OscMessage
from pythonosc.osc_message_builder import OscMessageBuilder

from tracking_nodes.core.touch.events import Cursor

REPEAT = -1
"""The frame number of a bundle that says nothing new. Clients never drop it as late."""
_SETS = 15
"""With so many cursors in a bundle, it fits an Ethernet frame beside 80 living ids."""


def tuio_packets(source: str, cursors: Sequence[Cursor], frame: int) -> list[bytes]:
    """One frame. Each of its packets names all living cursors; an id that is missing has ended."""
    head = [_message("source", source), _message("alive", *(one.touch for one in cursors))]
    sets = [
        _message("set", one.touch, *map(float, (*one.place, *one.velocity, one.acceleration)))
        for one in cursors
    ]
    packets = []
    for first in range(0, max(len(sets), 1), _SETS):
        bundle = OscBundleBuilder(IMMEDIATELY)
        for message in (*head, *sets[first : first + _SETS], _message("fseq", frame)):
            bundle.add_content(message)
        packets.append(bundle.build().dgram)
    return packets


def _message(*arguments: str | int | float) -> OscMessage:
    builder = OscMessageBuilder("/tuio/2Dcur")
    for argument in arguments:
        builder.add_arg(argument)
    return builder.build()

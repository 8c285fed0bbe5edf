"""What a topic's name says, by the conventions of image_transport and of camera drivers."""

import re
from typing import Any

from tracking_nodes.core.stream.inputs import Input

_TRANSPORT = re.compile(r"/(compressed|compressedDepth|zstd)$")
_RIGHT = {"left": "right", "infra1": "infra2"}
_LEFT = re.compile(rf"(?<![a-z])({'|'.join(_RIGHT)})(?![a-z0-9])")
_ALIGNED = re.compile(r"(?<![a-z])(aligned|registered)", re.IGNORECASE)


def uncompressed(image: str) -> str:
    return _TRANSPORT.sub("", image)


def info_beside(image: str) -> str:
    return f"{uncompressed(image).rpartition('/')[0]}/camera_info"


def right_of(left: str) -> str | None:
    """The other image of a stereo pair, uncompressed, if the name says that this is the left."""
    right, count = _LEFT.subn(lambda found: _RIGHT[found[0]], uncompressed(left))
    return right if count else None


def related_topic(one: Input[Any], partner: str) -> str | None:
    """Where `one` is to be expected, given the topic of the input that it is related to."""
    return info_beside(partner) if one.beside else right_of(partner)


def is_aligned(depth: str) -> bool:
    return bool(_ALIGNED.search(depth))

"""Turns a `Message` into rclpy's class for it.

rclpy sends `Point(x=1)` as 4e-323 without complaint, so every number is cast to its field's type.
"""

import array
import importlib
import re
from functools import cache
from typing import Any

import numpy as np

from tracking_nodes.messages.fields import Message

SEQUENCE = re.compile(r"sequence<([^,>]+).*|(.+)\[\d+\]")
_CASTS = {
    "boolean": bool,
    "double": float,
    "float": float,
    "octet": lambda value: bytes([value]),
    "string": str,
}


@cache
def message_class(type_name: str) -> Any:
    package, *_, name = type_name.split("/")
    return getattr(importlib.import_module(f"{package}.msg"), name)


def build(message: Message) -> Any:
    built = message_class(message.type)()
    declared = built.get_fields_and_field_types()
    for name, value in message.fields.items():
        setattr(built, name, _value(declared[name], value, getattr(built, name)))
    return built


def _value(declared: str, value: Any, default: Any = None) -> Any:
    if isinstance(default, np.ndarray):
        return np.array(value, default.dtype).reshape(-1)
    if isinstance(default, array.array):
        # From anything but an `array`, rclpy copies element by element, 100 times slower.
        filled = array.array(default.typecode)
        filled.frombytes(np.ascontiguousarray(value, default.typecode).reshape(-1).view("B").data)
        return filled
    if sequence := SEQUENCE.fullmatch(declared):
        return [_value(sequence[1] or sequence[2], item) for item in value]
    if "/" in declared:
        return build(Message(declared, value))
    return _CASTS.get(declared, int)(value)

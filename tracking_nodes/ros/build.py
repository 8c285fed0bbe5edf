"""Turns a `Message` into rclpy's class for it.

rclpy sends `Point(x=1)` as 4e-323 without complaint, so every number is cast to its field's type.
"""

import array
import importlib
import re
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

from tracking_nodes.messages.fields import Fields, Message

SEQUENCE = re.compile(r"sequence<([^,>]+).*|(.+)\[\d+\]")
_Converter = Callable[[Any], Any]
_CASTS: dict[str, _Converter] = {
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
    return _fill(message_class(message.type)(), message.fields)


def _fill(built: Any, fields: Fields) -> Any:
    """Nested messages are filled where they stand, since rclpy has already made them."""
    converters = _converters(built.__class__)
    for name, value in fields.items():
        if convert := converters[name]:
            setattr(built, name, convert(value))
        else:
            _fill(getattr(built, name), value)
    return built


@cache
def _converters(kind: Any) -> dict[str, _Converter | None]:
    """By field. A nested message has none."""
    blank = kind()
    return {
        name: _converter(declared, getattr(blank, name))
        for name, declared in kind.get_fields_and_field_types().items()
    }


def _converter(declared: str, default: Any = None) -> _Converter | None:
    if isinstance(default, np.ndarray):
        return lambda value: np.array(value, default.dtype).reshape(-1)
    if isinstance(default, array.array):
        return partial(_array, default.typecode)
    if sequence := SEQUENCE.fullmatch(declared):
        item = sequence[1] or sequence[2]
        convert = _converter(item) or (lambda fields: _fill(message_class(item)(), fields))
        return lambda values: list(map(convert, values))
    return None if "/" in declared else _CASTS.get(declared, int)


def _array(typecode: str, value: Any) -> Any:
    """From anything but an `array`, rclpy copies element by element, 100 times slower."""
    filled = array.array(typecode)
    filled.frombytes(np.ascontiguousarray(value, typecode).reshape(-1).view("B").data)
    return filled

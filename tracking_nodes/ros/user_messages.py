"""Builds a message from a type and fields that a user wrote, and refuses what does not fit."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from tracking_nodes.core.errors import DataError
from tracking_nodes.core.parameters import suggest
from tracking_nodes.messages.fields import Message
from tracking_nodes.ros.build import SEQUENCE, build, message_class

_KINDS: dict[str, tuple[str, tuple[type, ...]]] = {
    "boolean": ("true or false", (bool,)),
    "string": ("text", (str,)),
    "double": ("a number with a decimal point", (int, float)),
    "float": ("a number with a decimal point", (int, float)),
}


def user_message(type_name: str, fields: Mapping[str, Any]) -> Any:
    _check_fields(type_name, fields, "")
    return build(Message(type_name, dict(fields)))


def _check_fields(type_name: str, fields: Any, path: str) -> None:
    try:
        declared = message_class(type_name).get_fields_and_field_types()
    except (ImportError, AttributeError):
        raise DataError(f"there is no message type {type_name}; source its workspace") from None
    if not isinstance(fields, Mapping):
        raise DataError(f"{path[:-1]} needs the fields {', '.join(declared)}, not {fields!r}")
    for name, value in fields.items():
        if name not in declared:
            raise DataError(f"{type_name} has no field {name}; {suggest(str(name), declared)}")
        _check(declared[name], value, f"{path}{name}")


def _check(declared: str, value: Any, path: str) -> None:
    if sequence := SEQUENCE.fullmatch(declared):
        length = re.search(r"\[(\d+)\]$", declared)
        if not isinstance(value, list) or (length and len(value) != int(length[1])):
            raise DataError(f"{path} must be a list, of type {declared}")
        for index, item in enumerate(value):
            _check(sequence[1] or sequence[2], item, f"{path}[{index}]")
    elif "/" in declared:
        _check_fields(declared, value, f"{path}.")
    elif not _fits(declared, value):
        wanted = _KINDS[declared][0] if declared in _KINDS else f"of type {declared}"
        raise DataError(f"{path} must be {wanted}, not {value!r}")


def _fits(declared: str, value: Any) -> bool:
    if declared in _KINDS:
        return type(value) in _KINDS[declared][1]
    if not re.fullmatch(r"u?int\d+|octet", declared) or type(value) is not int:
        return False
    limits = np.iinfo(declared.replace("octet", "uint8"))
    return limits.min <= value <= limits.max

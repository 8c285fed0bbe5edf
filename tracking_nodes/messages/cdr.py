"""Messages to and from their bytes without ROS, for bags.

rosbags gives the types, and reads. CDR is written here, straight from a `Message`'s fields:
building rosbags' objects and walking them twice costs more than a node's own work on a sweep.
"""

from collections.abc import Callable
from functools import cache
from operator import itemgetter
from struct import Struct
from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import DataError
from tracking_nodes.core.imports import long_lived
from tracking_nodes.messages.definitions import DEFINITIONS
from tracking_nodes.messages.fields import Fields, Message, Vectors

Writer = Callable[[bytearray, Any], None]
"""Appends a field's value, or for None its default."""

_LITTLE_ENDIAN, _HEADER_SIZE = b"\0\1\0\0", 4
_CODES = {
    "bool": "?",
    "byte": "b",
    "char": "B",
    "float32": "f",
    "float64": "d",
    "int8": "b",
    "int16": "h",
    "int32": "i",
    "int64": "q",
    "uint8": "B",
    "uint16": "H",
    "uint32": "I",
    "uint64": "Q",
}
"""Of `struct` and NumPy."""
_COUNT = Struct("<I")
_DOUBLE = Nodetype.BASE, ("float64", 0)
_ZEROS = [bytes(count) for count in range(8)]


@cache
@long_lived()
def typestore() -> Typestore:
    store = get_typestore(Stores.ROS2_JAZZY)
    for package, messages in DEFINITIONS.items():
        for name, fields in messages.items():
            store.register(get_types_from_msg("\n".join(fields), f"{package}/msg/{name}"))
    return store


def deserialize(data: bytes, type_name: str) -> Any:
    try:
        return typestore().deserialize_cdr(data, type_name)
    except SerdeError as error:
        raise DataError(f"the message is not a well-formed {type_name}") from error


def serialize(message: Message) -> bytes:
    return bytes(serialize_view(message))


def serialize_view(message: Message) -> memoryview:
    """Saves a copy, which counts for a large map."""
    out = bytearray(_LITTLE_ENDIAN)
    _message_writer(message.type)(out, message.fields)
    return memoryview(out).toreadonly()


@cache
def _message_writer(type_name: str) -> Writer:
    declared = typestore().fielddefs[type_name][1]
    writers = [(name, _writer(field)) for name, field in declared]
    defaults = {"w": 1.0} if type_name == "geometry_msgs/msg/Quaternion" else {}

    def write(out: bytearray, fields: Fields | None) -> None:
        fields = fields or defaults
        for name, writer in writers:
            writer(out, fields.get(name))

    if len(declared) < 2 or any(field != _DOUBLE for _, field in declared):
        return write
    # Points, vectors and quaternions are most of what is written.
    pack, values = Struct(f"<{len(declared)}d").pack, itemgetter(*dict(declared))

    def write_doubles(out: bytearray, fields: Fields | None) -> None:
        if fields and len(fields) == len(declared):
            out += _padding(out, 8) + pack(*values(fields))
        else:
            write(out, fields)

    return write_doubles


def _writer(field: Any) -> Writer:
    kind, detail = field
    if kind == Nodetype.NAME:
        return _message_writer(detail)
    if kind == Nodetype.BASE:
        return _write_string if detail[0] == "string" else _number_writer(detail[0])
    item, length = detail
    return _list_writer(item, length if kind == Nodetype.ARRAY else None)


@cache
def _number_writer(name: str) -> Writer:
    layout = Struct(f"<{_CODES[name]}")
    cast = bool if name == "bool" else float if "float" in name else int

    def write(out: bytearray, value: Any) -> None:
        out += _padding(out, layout.size) + layout.pack(0 if value is None else cast(value))

    return write


def _write_string(out: bytearray, value: Any) -> None:
    text = b"\0" if value is None else f"{value}\0".encode()
    out += _padding(out, 4) + _COUNT.pack(len(text)) + text


def _list_writer(item: Any, length: int | None) -> Writer:
    """For an array of `length` items, or else a sequence, which begins with its count."""
    write_item = _writer(item)
    code = _CODES.get(item[1][0]) if item[0] == Nodetype.BASE else None

    def write(out: bytearray, items: Any) -> None:
        if code:
            numbers = np.zeros(length or 0) if items is None else items
            items = np.ascontiguousarray(numbers, f"<{code}").reshape(-1)
        elif items is None:
            items = [None] * (length or 0)
        if length is None:
            out += _padding(out, 4) + _COUNT.pack(len(items))
        elif len(items) != length:
            raise ValueError(f"an array of {length} was given {len(items)} items")
        if code:
            _write_numbers(out, items)
        elif isinstance(items, Vectors):
            _write_numbers(out, np.ascontiguousarray(items.xyz, "<d").reshape(-1))
        else:
            for one in items:
                write_item(out, one)

    return write


def _write_numbers(out: bytearray, numbers: Array) -> None:
    if len(numbers):
        out += _padding(out, numbers.itemsize)
        out += numbers.view(np.uint8).data


def _padding(out: bytearray, size: int) -> bytes:
    """A number starts at a multiple of its size, counted from the end of the header."""
    return _ZEROS[(_HEADER_SIZE - len(out)) % size]

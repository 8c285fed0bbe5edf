"""Messages as rosbags' classes, which readers take and which rosbags can serialise."""

import numpy as np
from rosbags.interfaces import Nodetype

from tracking_nodes.messages.cdr import typestore
from tracking_nodes.messages.fields import Message


def build(message):
    store = typestore()
    fields = message.fields
    if message.type == "geometry_msgs/msg/Quaternion" and not fields:
        fields = {"w": 1.0}
    values = {
        name: _value(declared, fields.get(name))
        for name, declared in store.fielddefs[message.type][1]
    }
    return store.types[message.type](**values)


def _value(declared, value):
    kind, detail = declared
    if kind == Nodetype.NAME:
        return build(Message(detail, value or {}))
    if kind == Nodetype.BASE:
        name = detail[0]
        cast = {"string": str, "bool": bool}.get(name, float if "float" in name else int)
        return cast() if value is None else cast(value)
    item, length = detail
    if value is None:
        value = [None] * length if kind == Nodetype.ARRAY else []
    if item[0] == Nodetype.NAME or item[1][0] == "string":
        return [_value(item, one) for one in value]
    if isinstance(value, list):
        value = [_value(item, one) for one in value]
    return np.ascontiguousarray(value, item[1][0].replace("char", "uint8")).reshape(-1)

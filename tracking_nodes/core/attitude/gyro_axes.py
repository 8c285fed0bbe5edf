"""The text of the parameter `gyro_axes`, such as `y,-x,z`, to and from a matrix."""

import re

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import ParameterError


def axes_matrix(text: str) -> Array:
    words = text.lower().replace(",", " ").split()
    letters = [re.sub("^[+-]", "", word) for word in words]
    if sorted(letters) != ["x", "y", "z"]:
        raise ParameterError(
            f"gyro_axes must name x, y and z once each, such as y,-x,z, and not {text!r}"
        )
    signs = [[-1.0 if word[0] == "-" else 1.0] for word in words]
    return np.eye(3)[["xyz".index(letter) for letter in letters]] * signs


def axes_text(matrix: Array) -> str:
    return ",".join("-" * int(row.sum() < 0) + "xyz"[np.abs(row).argmax()] for row in matrix)

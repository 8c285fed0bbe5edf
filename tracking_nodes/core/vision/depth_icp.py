"""A depth camera's view of bare surfaces, which have no landmarks but hold a map together.

A coarse depth map holds inverse depths, with 0 for none. Two are aligned by point-to-plane ICP.
"""

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.geometry.pinhole import Pinhole

NO_COARSE_DEPTH = np.zeros((0, 0), np.float16)
_COLUMNS = 80
"""About so many across a coarse depth map. More keep detail, but every keyframe stores one."""
_MAX_CORRESPONDENCE = 0.15
"""Metres from point to plane, beyond which a correspondence is rejected."""


def coarse_depth_of(metres: Array) -> Array:
    """Block means, except where a block is mostly empty or holds an edge."""
    side = max(metres.shape[1] // _COLUMNS, 1)
    share, mean, square = _block_moments(np.ascontiguousarray(metres, np.float32), side)
    mean, square = mean / np.maximum(share, 1e-3), square / np.maximum(share, 1e-3)
    return (mean * ((share > 0.3) & (square < mean**2 * (1 + 0.03**2)))).astype(np.float16)


class Surface:
    """A coarse depth map's points and normals, in the frame of the view that it belongs to."""

    def __init__(
        self, pinhole: Pinhole, coarse_depth: Array, bowl: float, view_from_coarse_depth: Array
    ) -> None:
        """`bowl` is the bias of inverse depth that grows outward. The others leave planes flat."""
        rows, columns = coarse_depth.shape
        side = pinhole.width // columns
        centre = (np.array(pinhole[2:4]) + 0.5) / side - 0.5
        self._camera = np.array([pinhole.fx / side, pinhole.fy / side, *centre])
        y, x = np.mgrid[:rows, :columns]
        rays = np.dstack(
            [(np.dstack([x, y]) - centre) / self._camera[:2], np.ones(coarse_depth.shape)]
        )
        near = coarse_depth - bowl * (rays[..., :2] ** 2).sum(axis=2)
        points = rays / np.where((coarse_depth > 0) & (near > 0), near, np.nan)[..., None]
        normals = np.cross(np.gradient(points, axis=1), np.gradient(points, axis=0))
        normals /= np.linalg.norm(normals, axis=2, keepdims=True) + 1e-18
        self._cells = np.dstack([points, normals]).astype(np.float32)
        self._view_from_coarse_depth = view_from_coarse_depth

    def points(self) -> Array:
        """(n, 3): those that have a depth."""
        points = self._cells[np.isfinite(self._cells[..., 2]), :3]
        return matrices.apply(self._view_from_coarse_depth, points)

    def pull(self, other: "Surface", view_from_other: Array) -> tuple[Array, Array]:
        """The normal equations, 6x6 and 6, for a small motion of `other` in this view's frame."""
        coarse_depth_from_view = matrices.inverse(self._view_from_coarse_depth)
        between = coarse_depth_from_view @ view_from_other @ other._view_from_coarse_depth
        system = np.zeros((6, 7))
        _compare(self._cells, other._cells, self._camera, between, system)
        change = matrices.adjoint(coarse_depth_from_view)
        return change.T @ system[:, :6] @ change, change.T @ system[:, 6]


def warm_up() -> None:
    wall = Surface(Pinhole(4, 4, 1.5, 1.5, 4, 4), np.ones((4, 4), np.float16), 0.0, np.eye(4))
    wall.pull(wall, np.eye(4))


@kernel
def _block_moments(metres: Array, side: int) -> Array:
    """For each block: the means of 1, the inverse depth and its square, with 0 for no reading."""
    rows, columns = metres.shape[0] // side, metres.shape[1] // side
    moments, sums = (
        np.zeros((3, rows, columns), np.float32),
        np.empty((3, columns * side), np.float32),
    )
    zero, one = np.float32(0), np.float32(1)
    for row in range(rows):
        sums[:] = 0
        for y in range(row * side, (row + 1) * side):
            line, count, first, second = metres[y], sums[0], sums[1], sums[2]
            for x in range(columns * side):
                near = one / line[x] if line[x] > zero else zero
                count[x] += one if near > zero else zero
                first[x] += near
                second[x] += near * near
        for power in range(3):
            for column in range(columns):
                total = zero
                for x in range(side):
                    total += sums[power, np.uint64(column * side + x)]
                moments[power, row, column] = total / side**2
    return moments


@kernel
def _compare(ours: Array, theirs: Array, camera: Array, between: Array, system: Array) -> None:
    moved, row = np.empty(6), np.empty(7)
    for y in range(0, theirs.shape[0], 2):
        for x in range(0, theirs.shape[1], 2):
            for axis in range(3):
                moved[axis], moved[3 + axis] = between[axis, 3], 0.0
                for other in range(3):
                    moved[axis] += between[axis, other] * theirs[y, x, other]
                    moved[3 + axis] += between[axis, other] * theirs[y, x, 3 + other]
            u = camera[0] * moved[0] / moved[2] + camera[2] + 0.5
            v = camera[1] * moved[1] / moved[2] + camera[3] + 0.5
            if not (moved[2] > 0 and 0 <= u < ours.shape[1] and 0 <= v < ours.shape[0]):
                continue
            cell = ours[int(v), int(u)]
            gap = likeness = 0.0
            for axis in range(3):
                after, last = (axis + 1) % 3, (axis + 2) % 3
                gap += cell[3 + axis] * (cell[axis] - moved[axis])
                likeness += cell[3 + axis] * moved[3 + axis]
                row[axis] = cell[3 + axis]
                row[3 + axis] = moved[after] * cell[3 + last] - moved[last] * cell[3 + after]
            sigma = 0.011 + 0.0003 * max(cell[2], theirs[y, x, 2]) ** 2
            if likeness > 0.8 and abs(gap) < _MAX_CORRESPONDENCE:
                row[6], weight = gap, 1 / (sigma * sigma + gap * gap / 4)
                for i in range(6):
                    for j in range(7):
                        system[i, j] += weight * row[i] * row[j]

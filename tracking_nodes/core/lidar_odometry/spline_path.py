"""The LiDAR's path through several sweeps in a row as one cubic B-spline, and its fit to planes."""

from collections.abc import Sequence

import numpy as np
from scipy.interpolate import BSpline
from scipy.sparse import csr_matrix
from scipy.spatial.transform import Rotation

from tracking_nodes.core.arrays import Array, lengths
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.geometry.matrices import cross
from tracking_nodes.core.lidar_odometry.prediction import TrackedSweep
from tracking_nodes.core.lidar_odometry.sweeps import SweepPath
from tracking_nodes.core.stamps import SECOND

_KNOT = 0.02
"""Seconds between knots. They follow a tremor of about 10 Hz."""
_JERK = (60.0, 400.0)
"""m/s³ and rad/s³, one sigma, of a walker's hand."""
_NOISE, _ANGULAR = 0.02, 0.002
"""Metres of a point about its surface, and radians by which a beam is off."""
_CORRELATED = 10.0
"""So many points share their errors, and count as one."""
_STRIDE = (0.3, 3.0)
"""Metres and radians that damp a step, so that what no point shows stays where it is."""
_PATCH = 1.0
"""Metres along a piece of surface that is taken to be flat."""


class SplinePath:
    """Its values are positions, and rotation vectors from the middle pose along the map's axes."""

    def __init__(self, window: Sequence[TrackedSweep]) -> None:
        self._window, count = window, len(window[0].path.poses)
        origin, within = window[0].sweep.middle, np.linspace(-1, 1, count)
        sweeps = [one.sweep for one in window]
        times = np.concatenate([(s.middle - origin) / SECOND + s.half * within for s in sweeps])
        spans = max(round(np.ptp(times) / _KNOT), 1)
        step = (np.ptp(times) + 1e-6) / spans
        knots = times.min() - 1e-9 + step * np.arange(-3, spans + 4)
        self._basis = BSpline.design_matrix(times, knots, 3).toarray()
        self._chain = np.kron(self._basis, np.eye(6))
        """From a change of the control points to that of each pose of the sweeps' paths."""
        jerks = np.diff(np.eye(spans + 3), 3, axis=0) / step**3
        self._smoothness = np.kron(jerks.T @ jerks, np.diag(np.repeat(_JERK, 3) ** -2.0))
        self._damping = np.diag(np.tile(np.repeat(_STRIDE, 3) ** -2.0, spans + 3))

        poses = np.concatenate([one.path.poses for one in window])
        self._rotation = poses[len(poses) // 2, :3, :3]
        turns = Rotation.from_matrix(poses[:, :3, :3] @ self._rotation.T).as_rotvec()
        values = np.hstack([poses[:, :3, 3], turns])
        self._controls = np.linalg.lstsq(self._basis, values, rcond=None)[0]

        shares = [(s.offsets[s.chosen] / s.half + 1).clip(0, 2) / 2 for s in sweeps]
        self.progress = np.concatenate([one + index for index, one in enumerate(shares)])
        """For each point, the sweeps since the window's start."""
        nearest = (np.rint(one * (count - 1)) + index * count for index, one in enumerate(shares))
        self._nearest = np.concatenate(list(nearest)).astype(int)
        """For each point, the pose that is nearest in time."""

    def sweeps(self) -> list[TrackedSweep]:
        values = self._basis @ self._controls
        rotations = Rotation.from_rotvec(values[:, 3:]).as_matrix() @ self._rotation
        each = np.split(matrices.rigid(rotations, values[:, :3]), len(self._window))
        pairs = zip(self._window, each, strict=True)
        return [one.along(SweepPath(poses, one.sweep.half)) for one, poses in pairs]

    def points(self) -> Array:
        """Those for ICP, in the map."""
        return np.concatenate([one.in_map(one.sweep.chosen) for one in self.sweeps()])

    def step(self, points: Array, planes: Array, width: float, loose: bool = False) -> None:
        """One of Gauss-Newton, with a Geman-McClure kernel of `width` sigmas.

        `loose` planes were made of these same points, and so may move with them.
        """
        normals, variances = planes[:, :3], _NOISE**2 + planes[:, 4]
        rays = points - (self._basis @ self._controls)[self._nearest, :3]
        residuals = np.einsum("ij,ij->i", normals, points) - planes[:, 3]
        kernel = width**2 * (variances + (_ANGULAR * lengths(rays)) ** 2)
        roots = kernel / (kernel + residuals**2) / np.sqrt(variances * _CORRELATED)
        roots *= normals.any(axis=1)
        rows = np.hstack([normals, cross(rays, normals)]) * roots[:, None]
        jacobian, residuals = _in_blocks(rows, self._nearest, len(self._basis)), residuals * roots
        hessian = self._chain.T @ ((jacobian.T @ jacobian) @ self._chain)
        gradient = self._chain.T @ (jacobian.T @ residuals)
        if loose:
            # The Schur complement of the planes, as in bundle adjustment.
            tilts = _patch_motions(points, normals, roots).T
            shared = (tilts @ jacobian) @ self._chain
            hessian -= shared.T @ shared
            gradient -= shared.T @ (tilts @ residuals)
        hessian += self._smoothness + self._damping
        gradient += self._smoothness @ self._controls.ravel()
        self._controls -= np.linalg.solve(hessian, gradient).reshape(-1, 6)


def _patch_motions(points: Array, normals: Array, roots: Array) -> csr_matrix:
    """Orthonormal columns: what each patch's shift and two tilts do to the weighted residuals."""
    facing, (cells, within) = np.abs(normals).argmax(axis=1), np.divmod(points / _PATCH, 1)
    keys = cells.astype(np.int64) @ (1 << 42, 1 << 22, 4) + facing
    patches = np.unique(keys, return_inverse=True)[1]
    across = np.take_along_axis(within, (facing[:, None] + (1, 2)) % 3, axis=1)
    rows = np.column_stack([across, np.ones(len(points))]) * roots[:, None]
    grams = np.tile(1e-3 * np.eye(3), (patches.max() + 1, 1, 1))
    np.add.at(grams, patches, rows[:, :, None] * rows[:, None])
    whitening = np.linalg.inv(np.linalg.cholesky(grams))
    return _in_blocks(np.einsum("nij,nj->ni", whitening[patches], rows), patches, len(grams))


def _in_blocks(rows: Array, blocks: Array, count: int) -> csr_matrix:
    """Each row in its own one of `count` blocks of columns."""
    height, width = rows.shape
    columns = (width * blocks[:, None] + np.arange(width)).ravel()
    starts = width * np.arange(height + 1)
    return csr_matrix((rows.ravel(), columns, starts), (height, width * count))

"""A small room for `dense_map`, whose walls' inner faces are at x = 4, y = 2 and y = -2."""

import math

import numpy as np

import tracking_nodes as tn
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.geometry.pinhole import Pinhole
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.vision.rig_camera import pixel_grid
from tracking_nodes.sources.simulator import lidar, raycast
from tracking_nodes.sources.simulator.shapes import BOX, Shape, table

CAMERA = tn.Camera(100, 100, 79.5, 59.5, (160, 120))
OPTICAL = Pose.from_rpy((0, 0, 0), (-math.pi / 2, 0, -math.pi / 2))
CAMERA_MOUNT, LIDAR_MOUNT = Pose((0, 0, 0.6)) @ OPTICAL, Pose((0, 0, 0.6))
ORANGE = np.full((120, 160, 3), (10, 120, 250), np.uint8)


def box(x, y, z, *size, **more):
    return Shape(BOX, (x, y, z), size, 0, **more)


FLOOR = box(0, 0, -0.5, 20, 20, 1)
WALLS = [box(4.5, 0, 1, 1, 6, 4), box(0, 2.5, 1, 12, 1, 4), box(0, -2.5, 1, 12, 1, 4)]
ROOM = [FLOOR, *WALLS]
CRATE = box(2.5, 0.6, 0.25, 0.4, 0.4, 0.5)


def at(x=0.0, y=0.0, yaw=0.0):
    return Pose.from_rpy((x, y, 0), (0, 0, yaw))


def _cast(shapes, pose, rays):
    windows = np.tile([0, len(rays), 0, rays.shape[1]], (len(shapes), 1))
    turned = rays @ pose.rotation_matrix.T
    return raycast.cast(table(shapes), windows, np.array(pose.translation, float), turned)[0]


def depth(shapes, camera):
    pixels = pixel_grid(np.arange(160), np.arange(120))
    rays = Pinhole(100, 100, 79.5, 59.5, 160, 120).rays(pixels).reshape(120, 160, 3)
    return _cast(shapes, camera, rays).astype(np.float32)


def sweep(shapes, pose):
    ranges = _cast(shapes, pose, beams := lidar.USUAL.beams())
    return beams[ranges < 60] * ranges[ranges < 60, None]


def mapper(**parameters):
    mounts = {"camera_mount": CAMERA_MOUNT.matrix, "lidar_mount": LIDAR_MOUNT.matrix}
    return tn.DenseMap(CAMERA, **mounts, **parameters)


def look(dense, shapes, base, stamp, believed=None, sensor="depth", **more):
    """`believed` is odometry's pose, if that is not the true one."""
    if sensor == "depth":
        more["depth"] = depth(shapes, base @ CAMERA_MOUNT)
    else:
        more["points"] = sweep(shapes, base @ LIDAR_MOUNT)
    return dense.update(ORANGE, pose=(believed or base).matrix, stamp=stamp, **more)


def occupied(grid):
    """The centres (n, 3) of those cells, in the grid's frame."""
    rows, columns = np.nonzero(grid.cells == 100)
    places = np.column_stack([columns + 0.5, rows + 0.5, 0 * rows]) * grid.resolution
    return matrices.apply(grid.origin.matrix, places)


def cell(grid, x, y, z=0.0):
    column, row, _ = grid.origin.inverse().apply(np.array([x, y, z])) // grid.resolution
    inside = 0 <= row < grid.cells.shape[0] and 0 <= column < grid.cells.shape[1]
    return grid.cells[int(row), int(column)] if inside else -1


def off_the_walls(grid):
    x, y, _ = occupied(grid).T
    return np.minimum(abs(x - 4), abs(abs(y) - 2)) > 0.08

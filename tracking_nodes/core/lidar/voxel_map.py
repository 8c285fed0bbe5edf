"""A local map of surfaces: hashed voxels of several sizes, each with the moments of its points.

The plane at a place is fitted to the eight voxels round it, so no surface is lost on a boundary.
Small voxels follow detail near the sensor, and large ones span the gaps between sparse beams.
"""

import math

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel

_FINEST, _LEVELS = 0.1, 5
"""Metres along the smallest voxel. Each further level doubles it."""
_SPACING = 0.008
"""Radians. A voxel that subtends less holds too few of a sweep's points to be worth having."""
_FEWEST = 6.0
"""Points for a plane."""
_BREADTH = 0.2
"""Voxels: the least standard deviation across a plane. A narrower patch is one beam's trace."""
_NARROWEST = 0.035
"""Metres: the same for the smallest voxels, since the noise of ranges broadens a trace."""
_FLAT = 0.1
"""The largest ratio of the variances through and across a plane."""
_ROUGH = 0.07
"""Metres, one sigma. What is thinner may be a noisy plane, which larger voxels will show."""
_GRAZING = 0.03
"""Radians. One beam's trace round a corner is flat too, but its plane holds the beam itself."""
_MEMORY = 100.0
"""Sweeps after which a point's weight has fallen to 1/e, so that what has moved fades away."""
_FORGOTTEN = 3 * _MEMORY
"""Sweeps without a point, after which a voxel is empty. Odometry has drifted since."""
_FADES = np.append(np.exp(-np.arange(_FORGOTTEN) / _MEMORY), 0.0)
"""By a voxel's age in sweeps."""
_SMALLEST, _LARGEST = 0.02, 2.0
"""Metres of the voxels that thin a sweep."""
_KEY_BITS = 20
"""For each axis. Keys wrap round after 200 km, far beyond what the map holds at once."""
_SWEEP = 10
"""A voxel's row: the weight, 3 sums, 6 sums of products, and the last sweep that added to it."""


class VoxelMap:
    """Its memory is fixed. When it is full, the voxels that were seen longest ago make room."""

    def __init__(self, capacity: int = 1 << 17) -> None:
        """`capacity` is in voxels, and a power of two."""
        self._slots = np.full(4 * capacity, -1, np.int32)
        self._keys = np.zeros(capacity, np.int64)
        self._rows = np.zeros((capacity, _SWEEP + 1))
        self.voxels = self.sweeps = 0
        self._smallest = 0.0

    def add(self, points: Array, origin: Array, spacing: float = 0.0) -> None:
        """One sweep (n, 3) and the sensor's position, both in the map's frame.

        `spacing` is the size of the voxels that thinned the sweep. Far smaller ones are left out.
        """
        self._smallest = spacing / 2
        if self.voxels > 0.8 * len(self._keys):
            self.make_room()
        self.sweeps += 1
        self.voxels = _add(*self._arguments(points, origin), self.voxels)

    def planes(self, points: Array, origin: Array) -> Array:
        """The plane at each point (n, 3), from the smallest voxels that hold one.

        A row has the unit normal, its product with the plane's points, and their variance along
        it. The normal is zero where the map has no plane.
        """
        return _planes(*self._arguments(points, origin))

    def make_room(self) -> None:
        newest = np.argsort(-self._rows[: self.voxels, _SWEEP], kind="stable")
        kept = np.sort(newest[: len(self._keys) // 2])
        self.voxels = len(kept)
        self._keys[: self.voxels], self._rows[: self.voxels] = self._keys[kept], self._rows[kept]
        _index(self._slots, self._keys[: self.voxels])

    def _arguments(
        self, points: Array, origin: Array
    ) -> tuple[Array, Array, Array, int, Array, Array, float]:
        places = np.ascontiguousarray(points, float), np.array(origin, float)
        return self._slots, self._keys, self._rows, self.sweeps, *places, self._smallest


class VoxelFilter:
    """Keeps one point in each voxel, whose size adapts so that about `count` points are left."""

    def __init__(self, count: int) -> None:
        self._count, self.size = count, 0.2

    def choose(self, points: Array) -> Array:
        """The indices of those kept, in order."""
        if len(points) <= self._count:
            self.size = _SMALLEST
            return np.arange(len(points))
        for _ in range(4):
            kept = _one_per_voxel(np.ascontiguousarray(points, np.float32), self.size)
            excess = len(kept) / self._count
            self.size = min(max(self.size * excess**0.6, _SMALLEST), _LARGEST)
            if 0.7 < excess < 1.4:
                break
        return kept


@kernel
def _key(x: int, y: int, z: int, level: int) -> int:
    mask = (1 << _KEY_BITS) - 1
    return (((level << _KEY_BITS | x & mask) << _KEY_BITS | y & mask) << _KEY_BITS) | z & mask


@kernel
def _slot(slots: Array, keys: Array, key: int) -> int:
    """Where the key is, or else belongs: Fibonacci hashing with linear probing."""
    mask = len(slots) - 1
    slot = ((key ^ key >> 29) * -0x61C8864680B583EB >> 36) & mask
    while slots[slot] >= 0 and keys[slots[slot]] != key:
        slot = (slot + 1) & mask
    return slot


@kernel
def _index(slots: Array, keys: Array) -> None:
    for slot in range(len(slots)):
        slots[slot] = -1
    for row in range(len(keys)):
        slots[_slot(slots, keys, keys[row])] = row


@kernel
def _one_per_voxel(points: Array, size: float) -> Array:
    length = 1024
    while length < 1.5 * len(points):
        length *= 2
    slots, keys = np.full(length, -1, np.int32), np.empty(len(points), np.int64)
    kept, count, last = np.empty(len(points), np.int64), 0, -1
    for i in range(len(points)):
        x, y, z = points[i, 0] / size, points[i, 1] / size, points[i, 2] / size
        key = _key(math.floor(x), math.floor(y), math.floor(z), 0)
        if key != last:
            slot, last = _slot(slots, keys, key), key
            if slots[slot] < 0:
                slots[slot], keys[count], kept[count] = count, key, i
                count += 1
    return kept[:count]


@kernel
def _first_level(least_size: float) -> int:
    level = 0
    while level < _LEVELS - 1 and _FINEST * (1 << level) < least_size:
        level += 1
    return level


@kernel
def _add(
    slots: Array,
    keys: Array,
    rows: Array,
    sweep: int,
    points: Array,
    origin: Array,
    smallest: float,
    count: int,
) -> int:
    for i in range(len(points)):
        x, y, z = points[i, 0], points[i, 1], points[i, 2]
        distance = math.sqrt((x - origin[0]) ** 2 + (y - origin[1]) ** 2 + (z - origin[2]) ** 2)
        a, b, c = math.floor(x / _FINEST), math.floor(y / _FINEST), math.floor(z / _FINEST)
        terms = (1.0, x, y, z, x * x, x * y, x * z, y * y, y * z, z * z)
        for level in range(_first_level(max(_SPACING * distance, smallest)), _LEVELS):
            key = _key(a >> level, b >> level, c >> level, level)
            slot = _slot(slots, keys, key)
            if slots[slot] < 0:
                if count == len(keys):
                    continue
                slots[slot], keys[count], rows[count, _SWEEP] = count, key, -_FORGOTTEN
                count += 1
            row = slots[slot]
            age = sweep - rows[row, _SWEEP]
            if age > 0:
                fade = _FADES[min(int(age), len(_FADES) - 1)]
                for k in range(_SWEEP):
                    rows[row, k] *= fade
                rows[row, _SWEEP] = sweep
            for k in range(_SWEEP):
                rows[row, k] += terms[k]
    return count


@kernel
def _planes(
    slots: Array,
    keys: Array,
    rows: Array,
    sweep: int,
    points: Array,
    origin: Array,
    smallest: float,
) -> Array:
    planes, sums = np.zeros((len(points), 5)), np.zeros(_SWEEP)
    for i in range(len(points)):
        x, y, z = points[i, 0], points[i, 1], points[i, 2]
        dx, dy, dz = x - origin[0], y - origin[1], z - origin[2]
        distance = math.sqrt(dx * dx + dy * dy + dz * dz)
        for level in range(_first_level(max(_SPACING * distance, smallest)), _LEVELS):
            size = _FINEST * (1 << level)
            a, b = math.floor(x / size - 0.5), math.floor(y / size - 0.5)
            c = math.floor(z / size - 0.5)
            for k in range(_SWEEP):
                sums[k] = 0.0
            for corner in range(8):
                key = _key(a + (corner >> 2), b + (corner >> 1 & 1), c + (corner & 1), level)
                row = slots[_slot(slots, keys, key)]
                if row >= 0 and sweep - rows[row, _SWEEP] < _FORGOTTEN:
                    for k in range(_SWEEP):
                        sums[k] += rows[row, k]
            if sums[0] < _FEWEST:
                continue
            nx, ny, nz, through, across = _fit(sums)
            if across < max(_BREADTH * size, _NARROWEST) ** 2:
                continue
            if through > _FLAT * across:
                if through > _ROUGH**2:
                    break
                continue
            if abs(nx * dx + ny * dy + nz * dz) > _GRAZING * distance:
                offset = (nx * sums[1] + ny * sums[2] + nz * sums[3]) / sums[0]
                planes[i, 0], planes[i, 1], planes[i, 2] = nx, ny, nz
                planes[i, 3], planes[i, 4] = offset, max(through, 0.0)
                break
    return planes


@kernel
def _fit(sums: Array) -> tuple[float, float, float, float, float]:
    """The normal, and the two least eigenvalues of the covariance, in closed form (Smith 1961)."""
    share = 1 / sums[0]
    x, y, z = sums[1] * share, sums[2] * share, sums[3] * share
    xx, xy, xz = sums[4] * share - x * x, sums[5] * share - x * y, sums[6] * share - x * z
    yy, yz, zz = sums[7] * share - y * y, sums[8] * share - y * z, sums[9] * share - z * z
    mean = (xx + yy + zz) / 3
    a, b, c = xx - mean, yy - mean, zz - mean
    spread = math.sqrt((a * a + b * b + c * c + 2 * (xy * xy + xz * xz + yz * yz)) / 6) + 1e-12
    determinant = a * (b * c - yz * yz) - xy * (xy * c - yz * xz) + xz * (xy * yz - b * xz)
    angle = math.acos(min(max(determinant / (2 * spread**3), -1.0), 1.0)) / 3
    most = mean + 2 * spread * math.cos(angle)
    least = mean + 2 * spread * math.cos(angle + 2 * math.pi / 3)
    # Each column of the adjugate of (covariance - least) lies along the normal.
    a, b, c = xx - least, yy - least, zz - least
    nx, ny, nz = b * c - yz * yz, xz * yz - xy * c, xy * yz - xz * b
    if a * c - xz * xz > max(nx, a * b - xy * xy):
        nx, ny, nz = ny, a * c - xz * xz, xy * xz - a * yz
    elif a * b - xy * xy > nx:
        nx, ny, nz = nz, xy * xz - a * yz, a * b - xy * xy
    length = math.sqrt(nx * nx + ny * ny + nz * nz) + 1e-30
    return nx / length, ny / length, nz / length, least, 3 * mean - most - least

"""IMU samples with their true orientation: from a BROAD table, a data set or a simulation."""

import gzip
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from tracking_nodes.benchmarks.trajectory_metrics import pose_at
from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import FileError
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Imu
from tracking_nodes.sources.simulator import imu
from tracking_nodes.sources.simulator.turntable import Turntable
from tracking_nodes.sources.source import Source

_COLUMNS = ("t", "gx", "gy", "gz", "ax", "ay", "az", "qx", "qy", "qz", "qw", "movement")


class ImuTrial(NamedTuple):
    samples: list[Imu]
    scored: Array
    """The indices of the samples that count."""
    truth: Array
    """Their quaternions, as x, y, z, w."""


def find_tables(data: Path) -> list[Path]:
    """A file itself, or the tables in a folder, or else those in its `imu`."""
    if data.is_file():
        return [data]
    for folder in (data, data / "imu"):
        files = (path for path in folder.glob("[!.]*") if path.is_file())
        if found := sorted(f for f in files if f.name.lower().endswith((".csv", ".csv.gz"))):
            return found
    raise FileError(f"{data} holds no .csv or .csv.gz file with the columns {','.join(_COLUMNS)}")


def read_trial(path: Path) -> ImuTrial:
    """Samples count where `movement` is 1 and the truth has no gap."""
    try:
        content = path.read_bytes()
        content = gzip.decompress(content) if content.startswith(b"\x1f\x8b") else content
        header, *lines = content.decode("utf-8-sig").strip().splitlines() or [""]
        names = [name.strip(' "').lower() for name in header.split(",")]
        if missing := [name for name in _COLUMNS if name not in names]:
            raise ValueError(f"its first line, split at commas, lacks {', '.join(missing)}")
        if not (lines := [line for line in lines if line.strip(", \t")]):
            raise ValueError("it has no rows")
        columns = [names.index(name) for name in _COLUMNS]
        table = np.loadtxt(lines, delimiter=",", quotechar='"', usecols=columns, ndmin=2)
    except (OSError, EOFError, ValueError, zlib.error) as error:
        raise FileError(f"{path} is no BROAD table: {error}") from None
    table = table[np.isfinite(table[:, :7]).all(1)]
    scored = np.flatnonzero((table[:, 11] == 1) & (np.linalg.norm(table[:, 7:11], axis=1) > 0.5))
    if len(scored) < 2 or (np.diff(table[:, 0]) <= 0).any():
        raise FileError(f"{path} needs rising times, and rows with truth whose movement is 1")
    samples = [Imu(round(row[0] * SECOND), imu.FRAME, row[1:4], row[4:7]) for row in table]
    return ImuTrial(samples, scored, table[scored, 7:11])


def data_set_trial(source: Source) -> ImuTrial:
    """It begins where the truth does, since the heading's error is counted from the start."""
    samples = [one for _, one in source.readings([imu.TOPIC]) if isinstance(one, Imu)]
    truth = source.truth(samples[0].frame) if samples else None
    poses = [pose_at(truth, one.stamp, near=0) for one in samples] if truth else []
    scored = np.flatnonzero([pose is not None for pose in poses])
    if len(scored) < 2:
        raise FileError(f"{source.name} has no IMU with true poses")
    rotations = Rotation.from_matrix([pose[:3, :3] for pose in poses if pose is not None])
    return ImuTrial(samples[scored[0] :], scored - scored[0], rotations.as_quat())


def turntable_trial(table: Turntable) -> ImuTrial:
    """Samples count from the first swing on."""
    truth = table.truth(imu.FRAME)
    assert truth is not None
    rotations = Rotation.from_matrix(truth.poses[:, :3, :3])
    scored = np.arange(np.argmax(rotations.magnitude() > 0), len(rotations))
    samples = [one for _, one in table.readings([imu.TOPIC]) if isinstance(one, Imu)]
    return ImuTrial(samples, scored, rotations[scored].as_quat())

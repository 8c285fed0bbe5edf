"""Tells a data set's layout from the names in its folder."""

from pathlib import Path

from tracking_nodes.core.errors import FileError
from tracking_nodes.sources.data_sets import kitti_odometry, kitti_raw, mot_challenge
from tracking_nodes.sources.data_sets.euroc import Euroc
from tracking_nodes.sources.data_sets.kitti import VELODYNE, camera_folders
from tracking_nodes.sources.data_sets.otmp import DESCRIPTION, Otmp
from tracking_nodes.sources.data_sets.tum import Tum
from tracking_nodes.sources.source import Source


def open_data_set(folder: Path) -> Source | None:
    if (folder / DESCRIPTION).is_file() and (folder / "rgb.txt").is_file():
        return Otmp(folder)
    if (folder / "rgb.txt").is_file():
        return Tum(folder)
    if any((folder / name).is_file() for name in (mot_challenge.DESCRIPTION, mot_challenge.BOXES)):
        return mot_challenge.MotChallenge(folder)
    for mav in (folder, folder / "mav0"):
        if (mav / "cam0" / "data.csv").is_file():
            return Euroc(mav)
    has_sweeps = (folder / VELODYNE).is_dir() and (folder / "times.txt").is_file()
    if has_sweeps or camera_folders(folder, kitti_odometry.CAMERAS):
        return kitti_odometry.KittiOdometry(folder)
    if camera_folders(folder, kitti_raw.CAMERAS):
        return kitti_raw.KittiRaw(folder)
    drives = [*folder.glob("*_drive_*_sync"), *folder.glob("sequences/[0-9][0-9]")]
    drives = sorted(filter(Path.is_dir, drives))
    if len(drives) > 1:
        raise FileError(f"{folder} holds {len(drives)} drives; name one, such as {drives[0]}")
    return open_data_set(drives[0]) if drives else None

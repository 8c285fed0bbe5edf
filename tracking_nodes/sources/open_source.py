"""Finds the reader for what a user names."""

from pathlib import Path

from tracking_nodes.core.errors import FileError
from tracking_nodes.sources.bags.bag import Bag, is_bag_file
from tracking_nodes.sources.data_sets.layouts import open_data_set
from tracking_nodes.sources.image_folder import IMAGE_SUFFIXES, ImageFolder
from tracking_nodes.sources.source import Source, visible_files
from tracking_nodes.sources.video import VIDEO_SUFFIXES, Video

_KINDS = (
    "a bag, a video, a folder of images, FITS files, a CARMEN log, a data set's folder, or a "
    "simulation such as sim:room"
)
_FITS, _CARMEN = (".fits", ".fit", ".fts"), (".clf", ".log")
_IMAGE_FOLDERS, _FEW = ("img", "input", "images"), 2
"""Where data sets such as OTB and CDnet keep their frames."""


def open_source(name: str | Path) -> Source:
    if isinstance(name, str) and name.startswith("sim:"):
        from tracking_nodes.sources.simulator.catalogue import open_simulation

        return open_simulation(name)
    if not name:
        raise FileError(f"no source was given; name {_KINDS}")
    path = Path(name).expanduser()
    try:
        if not path.exists():
            raise FileError(f"{path} does not exist; name {_KINDS}")
        return _open_folder(path) if path.is_dir() else _open_file(path)
    except OSError as error:
        raise FileError(f"cannot read {error.filename or path}: {error.strerror}") from None


def _open_file(path: Path) -> Source:
    if path.name == "metadata.yaml":
        return _open_folder(path.parent)
    if not path.stat().st_size:
        raise FileError(f"{path} is empty (0 bytes)")
    if is_bag_file(path):
        return Bag(path, [path])
    if _suffix(path) in _FITS:
        return _fits(path, [path])
    if _suffix(path) in _CARMEN:
        from tracking_nodes.sources.carmen import Carmen

        return Carmen(path)
    if path.suffix.lower() in VIDEO_SUFFIXES:
        return Video(path)
    if path.suffix.lower() in IMAGE_SUFFIXES:
        return ImageFolder(path, [path])
    raise FileError(f"{path} is not of a known kind; name {_KINDS}")


def _open_folder(folder: Path) -> Source:
    if data_set := open_data_set(folder):
        return data_set
    files = visible_files(folder)
    if bags := [path for path in files if is_bag_file(path)]:
        return Bag(folder, bags)
    videos = [path for path in files if path.suffix.lower() in VIDEO_SUFFIXES]
    images = [path for path in files if path.suffix.lower() in IMAGE_SUFFIXES]
    frames = [path for path in files if _suffix(path) in _FITS]
    # Capture programs save a preview beside each frame.
    if frames and len(images) <= 2 * len(frames):
        return _fits(folder, frames)
    if len(videos) == 1 and len(images) < 2:
        return Video(videos[0])
    inner = next((folder / name for name in _IMAGE_FOLDERS if (folder / name).is_dir()), None)
    # A picture or two beside that folder are masks or previews.
    if inner and not videos and len(images) <= _FEW:
        return _open_folder(inner)
    if len(images) > len(videos):
        return ImageFolder(folder, images)
    if videos:
        raise FileError(f"{folder} holds {len(videos)} videos; name one, such as {videos[0]}")
    raise FileError(f"{folder} holds no bag file, video or images; name {_KINDS}")


def _suffix(path: Path) -> str:
    """The one before that of any compression."""
    name = Path(path.name.lower())
    return (name.with_suffix("") if name.suffix in (".gz", ".bz2", ".fz") else name).suffix


def _fits(path: Path, files: list[Path]) -> Source:
    from tracking_nodes.sources.fits import Fits

    return Fits(path, files)

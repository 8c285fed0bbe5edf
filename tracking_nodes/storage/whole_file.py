"""Writes a file so that, whatever happens meanwhile, it holds its old content or all the new."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tracking_nodes.core.errors import FileError
from tracking_nodes.storage.drafts import draft_folder


def refuse_to_overwrite(path: Path, overwrite: bool) -> None:
    if path.is_dir():
        raise FileError(f"{path} is a folder; name a file with --out")
    if path.exists() and not overwrite:
        raise FileError(f"{path} exists; add --overwrite to replace it, or choose another --out")


@contextmanager
def replacing(path: Path, make_folder: bool = False) -> Iterator[Path]:
    """Gives a draft to write, which then takes the place of `path`."""
    try:
        if make_folder:
            path.parent.mkdir(parents=True, exist_ok=True)
        with draft_folder(path.parent) as folder:
            yield (draft := folder / path.name)
            with draft.open("rb") as file:
                os.fsync(file.fileno())
            if path.exists():
                shutil.copymode(path, draft)
            draft.replace(path)
    except OSError as error:
        raise FileError(f"cannot write {path}: {error.strerror}") from None

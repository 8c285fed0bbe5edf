"""Folders for unfinished work. What a killed process leaves goes when the next such is made."""

import fcntl
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from tracking_nodes.core.errors import FileError

PREFIX = ".tracking-nodes-draft-"
_UNCLAIMED = 0.2
"""Seconds."""


@contextmanager
def draft_folder(parent: Path | None = None) -> Iterator[Path]:
    """A new folder in `parent` or among the temporary files, removed with all in it at the end.

    It is locked meanwhile. A lock ends with its process, so an unlocked one has been abandoned.
    """
    parent = parent or Path(tempfile.gettempdir())
    for other in parent.glob(f"{PREFIX}*"):
        with suppress(OSError), _locked(other):
            # An empty one may be another process's, made this instant and not yet locked.
            if any(other.iterdir()) or time.time() - other.stat().st_mtime > _UNCLAIMED:
                shutil.rmtree(other)
    with ExitStack() as stack:
        folder = Path(tempfile.mkdtemp(prefix=PREFIX, dir=parent))
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        # Some network file systems have no locks. Nothing is swept there either.
        with suppress(OSError):
            stack.enter_context(_locked(folder))
        yield folder


@contextmanager
def writing_in(folder: Path) -> Iterator[Path]:
    """A draft folder in `folder`. After a failure nothing new is left, not even `folder` itself."""
    created = [path for path in (folder, *folder.parents) if not path.exists()]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with draft_folder(folder) as draft:
            yield draft
    except OSError as error:
        raise FileError(f"cannot write to {folder}: {error.strerror or error}") from None
    finally:
        for path in created:
            with suppress(OSError):
                path.rmdir()


def is_abandoned(folder: Path) -> bool:
    """Whether it holds drafts of killed processes, and nothing else."""
    try:
        for draft in (drafts := list(folder.iterdir())):
            with _locked(draft):
                pass
    except OSError:
        return False
    return bool(drafts) and not holds_anything(folder)


def holds_anything(folder: Path) -> bool:
    return any(not path.name.startswith(PREFIX) for path in folder.iterdir())


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)

"""One job as a worker does it. The only thing shared with the command is the file system."""

import os
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tracking_nodes.core.errors import ExpectedError, FileError, contained
from tracking_nodes.replay.batch.state import JobState
from tracking_nodes.replay.results_folder import SUMMARY
from tracking_nodes.replay.run_file import RunFile

_PROGRESS_PERIOD = 0.5
"""Seconds between writes of the share that is done: often enough for a progress bar."""


@dataclass(frozen=True)
class Task:
    replay: Callable[..., Any]
    arguments: Mapping[str, Any]
    """All of `replay`'s, except where and how the results are written."""
    fingerprint: str
    overwrite: bool
    folder: Path
    working_directory: Path
    """The command's, so that relative paths mean the same on every worker."""
    progress_file: Path
    """In the batch's draft folder, which goes when the command ends."""

    def is_complete(self) -> bool:
        with suppress(FileError):
            return RunFile.read(self.folder).fingerprint == self.fingerprint
        return False

    def share_done(self) -> float:
        with suppress(OSError, ValueError):
            return float(self.progress_file.read_bytes())
        return 0.0

    def run(self) -> tuple[JobState, str]:
        """Its state and its error. It is safe to repeat after a kill at any moment."""
        try:
            with contained():
                self._enter()
                if not (self.folder.exists() and any(self.folder.iterdir())):
                    self._replay_anew()
                elif not (self.folder / SUMMARY).exists():
                    raise FileError(f"{self.folder} holds no earlier results; choose another --out")
                elif self.overwrite:
                    self._replay_into(self.folder)
                elif not self.is_complete():
                    raise FileError(
                        f"{self.folder} holds results of other settings, or of files that have "
                        "changed; choose another --out, or add --overwrite"
                    )
        except (ExpectedError, OSError) as error:
            return JobState.FAILED, " ".join(str(error).splitlines())
        return JobState.DONE, ""

    def _enter(self) -> None:
        for folder in (self.working_directory, self.progress_file.parent.parent):
            if not folder.is_dir():
                raise FileError(f"the worker cannot see {folder}; share it under the same path")
        os.chdir(self.working_directory)

    def _replay_anew(self) -> None:
        """The folder appears whole, by one rename."""
        draft = Path(tempfile.mkdtemp(dir=self.progress_file.parent)) / "results"
        self._replay_into(draft)
        self.folder.parent.mkdir(exist_ok=True)
        try:
            draft.rename(self.folder)
        except OSError:
            # A worker that was given up for dead may have finished first.
            if not self.is_complete():
                raise

    def _replay_into(self, folder: Path) -> None:
        due = 0.0

        def progress(share: float) -> None:
            nonlocal due
            if (now := time.monotonic()) >= due:
                due = now + _PROGRESS_PERIOD
                self.progress_file.write_text(str(share), encoding="ascii")

        self.replay(**self.arguments, out=folder, overwrite=self.overwrite, progress=progress)
        replace(RunFile.read(folder), fingerprint=self.fingerprint).write(folder)

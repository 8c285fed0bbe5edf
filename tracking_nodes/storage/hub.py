"""Fetches files from the Hugging Face hub."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tracking_nodes.core.errors import FileError

HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_TIMEOUT = 15
"""Seconds. A robot's network may lead nowhere, without saying so."""


@dataclass(frozen=True)
class Repository:
    name: str
    parameter: str
    """That which names it. With `extra` and `advice` it makes up the errors."""
    extra: str
    advice: str
    """What to do without a network."""

    def files(self) -> dict[str, int]:
        """Sizes in bytes by name, 0 where unknown. Offline, of what the hub's cache holds."""
        with self._client() as hub:
            try:
                about = hub.model_info(self.name, files_metadata=True, timeout=_TIMEOUT)
            except Exception:
                with suppress(Exception):
                    folder = Path(hub.snapshot_download(self.name, local_files_only=True))
                    found = (one for one in folder.rglob("*") if one.is_file())
                    if sizes := {str(one.relative_to(folder)): one.stat().st_size for one in found}:
                        return sizes
                raise
            return {one.rfilename: one.size or 0 for one in about.siblings}

    def download(
        self, wanted: Sequence[str], unwanted: Sequence[str] = (), folder: Path | None = None
    ) -> Path:
        """By patterns, into `folder` or else the hub's cache, which also serves offline."""
        with self._client() as hub:
            patterns = {"allow_patterns": list(wanted), "ignore_patterns": list(unwanted)}
            return Path(hub.snapshot_download(self.name, local_dir=folder, **patterns))

    def file(self, name: str) -> Path:
        """One file, in the hub's cache. The client shows a progress bar."""
        with self._client() as hub:
            return Path(hub.hf_hub_download(self.name, name))

    @contextmanager
    def _client(self) -> Iterator[Any]:
        try:
            import huggingface_hub
        except ImportError:
            raise FileError(
                f"{self.parameter}: fetching {self.name} needs huggingface_hub; name a folder that "
                f"exists, or in the checkout run: pip install '.[{self.extra}]'"
            ) from None
        try:
            yield huggingface_hub
        except Exception as error:  # The client raises its HTTP library's errors too.
            status = getattr(getattr(error, "response", None), "status_code", None)
            refused = "Check the name; a private or gated model needs `hf auth login`. "
            raise FileError(
                f"{self.parameter}: {self.name} is no folder, and the Hugging Face hub did not "
                f"give it ({f'HTTP {status}' if status else type(error).__name__}). "
                f"{refused * (status in (401, 403, 404))}{self.advice}"
            ) from None

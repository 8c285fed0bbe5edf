"""Result tables."""

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tracking_nodes.core.text import printable


class CsvFile:
    def __init__(self, path: Path, columns: Sequence[str]) -> None:
        self._file = path.open("w", encoding="utf-8", newline="")
        self._writer = csv.writer(self._file, lineterminator="\n")
        if columns:
            self._writer.writerow(columns)

    def __getstate__(self) -> dict[str, Any]:
        """Results are pickled only once their files are closed."""
        return {}

    def write(self, *cells: str) -> None:
        self._writer.writerow(cells)

    def close(self) -> None:
        self._file.close()


def as_text(text: str) -> str:
    """For a name from outside: keeps it to one row, and from being run as a formula."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text

"""Result tables."""

import csv
from collections.abc import Sequence
from pathlib import Path


class CsvFile:
    def __init__(self, path: Path, columns: Sequence[str]) -> None:
        self._file = path.open("w", encoding="utf-8", newline="")
        self._writer = csv.writer(self._file, lineterminator="\n")
        self._writer.writerow(columns)

    def write(self, *cells: str) -> None:
        self._writer.writerow(cells)

    def close(self) -> None:
        self._file.close()


def as_text(text: str) -> str:
    """For a name from outside: stops a spreadsheet from running it as a formula."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text

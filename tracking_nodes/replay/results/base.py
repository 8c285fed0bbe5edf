"""The subscriber that turns a capability's steps into result files and a part of the report."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

from tracking_nodes.core.stream.outputs import Output, Step
from tracking_nodes.replay.report import Section
from tracking_nodes.replay.results.csv_file import CsvFile


class Results:
    """As it stands, it writes no file, and its section holds the capability's figures."""

    FILES: ClassVar[tuple[str, ...]] = ()

    def __init__(self, folder: Path, capability: Any) -> None:
        self.folder, self.capability = folder, capability
        self._tables: list[CsvFile] = []

    def __getstate__(self) -> dict[str, Any]:
        """What a finished run came to can be pickled. The capability and its threads cannot."""
        return vars(self) | {"capability": None}

    @classmethod
    def check(cls, values: Mapping[str, Any], connected: Collection[str]) -> None:
        """Raises ParameterError if a replay with only these inputs could give nothing."""

    @classmethod
    def files(cls, values: Mapping[str, Any]) -> tuple[str, ...]:
        """Those of `FILES` that a run with these parameters writes."""
        return cls.FILES

    def add(self, step: Step[Any]) -> None:
        """Stores a step."""

    def records(self, output: Output[Any]) -> bool:
        """Whether the bag is to have this output of the step that was just added."""
        return True

    def finish(self) -> None:
        """Called once, after the last step and before `close` and `section`."""

    def notes(self) -> list[str]:
        """What a user should know about the files."""
        return []

    def section(self) -> Section:
        return Section(self.capability.NAME, {"Figures": self.capability.figures()})

    def table(self, name: str, columns: Sequence[str]) -> CsvFile:
        """A CSV file that is closed with these results."""
        self._tables.append(table := CsvFile(self.folder / name, columns))
        return table

    def close(self) -> None:
        for table in self._tables:
            table.close()

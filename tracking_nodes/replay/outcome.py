"""What a run came to, and the files that describe it."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tracking_nodes.replay.report import Section, write_report
from tracking_nodes.replay.results.base import Results
from tracking_nodes.replay.results_folder import BAG, PARAMETERS, REPORT, SUMMARY
from tracking_nodes.replay.run_file import RunFile
from tracking_nodes.replay.view.foxglove import write_foxglove_layout
from tracking_nodes.replay.view.outputs import declared_topics
from tracking_nodes.storage.parameter_file import write_parameter_file

AGAINST_TRUTH = "Against truth"

_LABELS = {
    "frames": "Frames handled",
    "dropped": "Frames dropped",
    "cpu_ms_mean": "CPU a frame, mean (ms)",
    "cpu_ms_p95": "CPU a frame, 95th percentile (ms)",
}


@dataclass
class Outcome:
    """The mappings are by node."""

    parameters: Mapping[str, Mapping[str, Any]]
    summary: dict[str, dict[str, Any]]
    sections: dict[str, Section]
    results: Mapping[str, Results]
    notes: list[str]
    interrupted: bool = False

    def __post_init__(self) -> None:
        for node, figures in self.summary.items():
            run = {label: figures[key] for key, label in _LABELS.items() if key in figures}
            self.add_table(node, "Run", run)

    def add_table(self, node: str, title: str, rows: Mapping[str, object]) -> None:
        """Puts a table first in the node's section."""
        self.sections[node].tables = {title: rows, **self.sections[node].tables}

    def extend(self, part: "Outcome") -> None:
        """Adds the nodes of a later run to the same report."""
        self.parameters = self.parameters or part.parameters
        self.summary |= part.summary
        self.sections |= part.sections
        self.notes += part.notes
        self.interrupted = part.interrupted

    def write(self, folder: Path, title: str, subtitle: str) -> None:
        (folder / SUMMARY).write_text(json.dumps(self.summary, indent=2) + "\n", encoding="utf-8")
        write_parameter_file(folder / PARAMETERS, self.parameters)
        tables = {node: one.tables.get(AGAINST_TRUTH) for node, one in self.sections.items()}
        truth = {node: dict(rows) for node, rows in tables.items() if rows}
        outputs = declared_topics(self.summary)
        RunFile(title, truth, self.notes, outputs).write(folder)
        if (folder / BAG).exists():
            write_foxglove_layout(folder, outputs)
        write_report(folder / REPORT, title, subtitle, self.notes, list(self.sections.values()))

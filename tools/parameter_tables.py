"""Writes each node's parameter table into its page in docs/, from the parameter dataclasses."""

import json
import re
from collections.abc import Mapping
from pathlib import Path

from tracking_nodes.core.parameters import Spec
from tracking_nodes.replay.capabilities import CAPABILITIES
from tracking_nodes.replay.runner import specs_of
from tracking_nodes.sources.playback import PlayerParameters

DOCS = Path(__file__).resolve().parent.parent / "docs"
TABLE = re.compile(r"(?<=<!-- make docs -->\n)(\|.*\n)*")


def table(specs: Mapping[str, Spec]) -> str:
    lines = ["| Name | Default | Live | Meaning |", "|---|---|---|---|"]
    for name, spec in specs.items():
        default = f"`{json.dumps(spec.default)}` {spec.unit}".strip()
        allowed = f" {spec.allowed.capitalize()}." if spec.allowed else ""
        lines.append(f"| `{name}` | {default} | {'yes' * spec.live} | {spec.help}{allowed} |")
    return "\n".join(lines) + "\n"


def pages() -> dict[Path, str]:
    """What each page should hold."""
    nodes = {**specs_of([*CAPABILITIES, "tf_tree"]), "player": PlayerParameters.specs()}
    tables = {DOCS / f"{node}.md": table(specs) for node, specs in nodes.items()}
    updated = {}
    for path, rows in tables.items():
        before, _, after = TABLE.split(path.read_text(encoding="utf-8"))
        updated[path] = before + rows + after
    return updated


if __name__ == "__main__":
    for page, text in pages().items():
        page.write_text(text, encoding="utf-8")

"""Writes each node's tables of topics and parameters into docs/, from its declarations."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from tracking_nodes import registry
from tracking_nodes.core.stream.inputs import FileParameters, InputParameters, WaitParameters
from tracking_nodes.core.stream.outputs import TF
from tracking_nodes.core.stream.readings import Reading
from tracking_nodes.messages.convert import message_type

DOCS = Path(__file__).resolve().parent.parent / "docs"
TABLE = re.compile(r"(?<=<!-- generated: (\w{6}) -->\n)(\|.*\n)*")
_SHARED = (
    InputParameters.specs("<input>.") | FileParameters.specs("<input>.") | WaitParameters.specs()
)
"""Stated once, on the page of what all nodes share."""


def topics(node: str) -> Iterator[str]:
    kind = registry.capability(node)
    yield from ("| Topic | Direction | Type | Content |", "|---|---|---|---|")
    for one in kind.INPUTS:
        direction = (
            "in" + f" as `{one.name}`" * (one.name != one.topic) + ", optional" * (not one.required)
        )
        yield f"| `{one.topic}` | {direction} | {_type(one.kind)} | {one.help} |"
    for out in kind.OUTPUTS:
        topic = f"/{TF}" if out.topic == TF else out.topic
        yield f"| `{topic}` | out{', latched' * out.latched} | {_type(out.kind)} | {out.help} |"


def parameters(node: str) -> Iterator[str]:
    yield from ("| Name | Default | Live | Meaning |", "|---|---|---|---|")
    for name, spec in (_SHARED if node == "nodes" else registry.specs(node)).items():
        if node == "nodes" or _SHARED.get(re.sub(r"^\w+\.", "<input>.", name)) != spec:
            default = f"`{json.dumps(spec.default)}` {spec.unit}".strip()
            allowed = f" {spec.allowed.capitalize()}." if spec.allowed else ""
            yield f"| `{name}` | {default} | {'yes' * spec.live} | {spec.help}{allowed} |"


def files() -> dict[Path, str]:
    """What each page should hold."""
    return {DOCS / f"{node}.md": _page(node) for node in ("nodes", *registry.NODES)}


def _page(node: str) -> str:
    def table(marker: re.Match[str]) -> str:
        return "".join(
            f"{row}\n" for row in {"topics": topics, "params": parameters}[marker[1]](node)
        )

    return TABLE.sub(table, (DOCS / f"{node}.md").read_text(encoding="utf-8"))


def _type(kind: type[Reading]) -> str:
    return message_type(kind).rpartition("/")[2]


if __name__ == "__main__":
    for path, text in files().items():
        path.write_text(text, encoding="utf-8")

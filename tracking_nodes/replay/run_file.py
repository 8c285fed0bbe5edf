"""`run.json`: what a results folder was made from, for the commands that read the folder later."""

import json
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

from tracking_nodes.core.errors import FileError
from tracking_nodes.replay.results_folder import RUN
from tracking_nodes.storage.whole_file import replacing

_VERSION = 1


@dataclass(frozen=True)
class RunFile:
    source: str = ""
    truth: dict[str, dict[str, Any]] = field(default_factory=dict)
    """By node, the rows of the report's table against truth."""
    notes: list[str] = field(default_factory=list)
    outputs: dict[str, list[str]] = field(default_factory=dict)
    """By node, the topics that it declares."""
    fingerprint: str = ""
    """Of the batch job that the folder completes."""

    @classmethod
    def read(cls, folder: Path) -> "RunFile":
        """Results from before this file existed give an empty one."""
        if not (path := folder / RUN).exists():
            return cls()
        content, empty = read_versioned(path, _VERSION), cls()
        for name in (names := [one.name for one in fields(cls)]):
            if type(content.get(name)) is not type(getattr(empty, name)):
                raise FileError(f"{path} has no proper {name}; replay it again")
        return cls(**{name: content[name] for name in names})

    def write(self, folder: Path) -> None:
        write_versioned(folder / RUN, _VERSION, asdict(self))


def read_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except OSError as error:
        raise FileError(f"cannot read {path}: {error.strerror}") from None
    except ValueError:
        content = None
    if not isinstance(content, dict):
        raise FileError(f"{path} is damaged; replay it again")
    return content


def read_versioned(path: Path, version: int) -> dict[str, Any]:
    if (found := (content := read_json(path)).get("version")) != version:
        raise FileError(f"{path} has version {found}, not {version}; update tracking_nodes")
    return content


def write_versioned(path: Path, version: int, content: dict[str, Any]) -> None:
    text = json.dumps({"version": version, **content}, indent=2, default=str)
    with replacing(path) as draft:
        draft.write_text(text + "\n", encoding="utf-8")

"""Where results go. Earlier ones are replaced only when asked, and only by finished ones."""

import itertools
import json
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tracking_nodes.core.errors import FileError
from tracking_nodes.storage.drafts import is_abandoned, writing_in

SUMMARY, PARAMETERS, REPORT, BAG = "summary.json", "parameters.yaml", "report.html", "bag"
RUN, FOXGLOVE, BATCH = "run.json", "foxglove.json", "batch.json"
_COMMON = (SUMMARY, PARAMETERS, REPORT, BAG, RUN, FOXGLOVE)
MASKS = "masks"
_CONTENTS = ".contents.json"
"""In `MASKS`, where users may well keep masks of their own: the files that a replay wrote."""


def fresh_folder(name: str, parent: Path = Path("results")) -> Path:
    """NAME, or NAME-2 and so on. A folder that holds only a killed run's draft is free."""
    names = (name if number == 1 else f"{name}-{number}" for number in itertools.count(1))
    paths = (parent / one for one in names)
    return next(path for path in paths if not path.exists() or is_abandoned(path))


def refuse_to_replace(inputs: Mapping[Path, str], folder: Path, names: Collection[str]) -> None:
    """`inputs` gives what each file is called in the error."""
    results = [(folder / name).resolve() for name in (*names, *_COMMON)]
    for path, what in inputs.items():
        if any(map(path.resolve().is_relative_to, results)):
            raise FileError(f"the results would replace {what}, {path}; choose another --out")


@dataclass
class Staging:
    path: Path
    """Where to write meanwhile."""
    destination: Path
    complete: bool = True
    """Set it false for a run that was interrupted, whose results then replace no others."""


@contextmanager
def staged(folder: Path, names: Collection[str], overwrite: bool) -> Iterator[Staging]:
    """A folder to write `names` and the common files in. They move into `folder` at the end."""
    names = {*names, *_COMMON}
    if taken := ", ".join(sorted(name for name in names if (folder / name).exists())):
        # Without a summary beside it, a folder called `bag` is a user's own recording.
        if not (folder / SUMMARY).exists():
            raise FileError(f"{folder} holds {taken}, but no earlier results; choose another --out")
        if not overwrite:
            raise FileError(
                f"{folder} already holds {taken}; choose another --out, or add --overwrite"
            )
    if MASKS in names:
        _refuse_users_files(folder / MASKS)
    with writing_in(folder) as draft:
        yield (stage := Staging(draft, folder))
        if taken and not stage.complete:
            stage.destination = fresh_folder("interrupted", folder)
            stage.destination.mkdir(exist_ok=True)
        _move(draft, stage.destination, names)


def _move(draft: Path, folder: Path, names: Collection[str]) -> None:
    if (masks := draft / MASKS).exists():
        contents = {"version": 1, "files": sorted(file.name for file in masks.iterdir())}
        (masks / _CONTENTS).write_text(json.dumps(contents), encoding="utf-8")
    for path in (folder / name for name in names if not (draft / name).exists()):
        # Such as an earlier run's map, which would pass for this run's.
        if path.is_file():
            path.unlink()
    # Only renames from here on, so that a kill has next to no time to leave a mixture.
    for path in list(draft.iterdir()):
        if (folder / path.name).is_dir():
            (folder / path.name).replace(draft / f"{path.name}.replaced")
        path.replace(folder / path.name)


def _refuse_users_files(path: Path) -> None:
    """The folder is replaced whole, so even --overwrite needs all of it to be a replay's."""
    if path.is_symlink() or path.is_file():
        raise FileError(f"{path} is not a folder that a replay made; choose another --out")
    if not path.exists():
        return
    try:
        written = {_CONTENTS, *json.loads((path / _CONTENTS).read_bytes())["files"]}
    except (OSError, ValueError, KeyError, TypeError):
        written = set()
    if others := sorted({file.name for file in path.iterdir()} - written):
        raise FileError(
            f"{path} holds {others[0]}, which no replay wrote; move it, or choose another --out"
        )

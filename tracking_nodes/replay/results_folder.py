"""Where results go. Earlier ones are replaced only when asked, and only by finished ones."""

import itertools
import json
import shutil
import tempfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from tracking_nodes.core.errors import ExpectedError, FileError

SUMMARY, PARAMETERS, REPORT, BAG = "summary.json", "parameters.yaml", "report.html", "bag"
MASKS = "masks"
_CONTENTS = ".contents.json"
"""In `MASKS`, where users may well keep masks of their own: the files that a replay wrote."""


def fresh_folder(name: str) -> Path:
    """results/NAME, or results/NAME-2 and so on."""
    names = (name if number == 1 else f"{name}-{number}" for number in itertools.count(1))
    return next(path for one in names if not (path := Path("results", one)).exists())


def refuse_to_replace(inputs: Mapping[Path, str], folder: Path, names: Collection[str]) -> None:
    """`inputs` gives what each file is called in the error."""
    results = [(folder / name).resolve() for name in (*names, SUMMARY, PARAMETERS, REPORT, BAG)]
    for path, what in inputs.items():
        if any(map(path.resolve().is_relative_to, results)):
            raise FileError(f"the results would replace {what}, {path}; choose another --out")


@contextmanager
def staged(folder: Path, names: Collection[str], overwrite: bool) -> Iterator[Path]:
    """A folder to write `names` and the common files in. They move into `folder` at the end."""
    names = {*names, SUMMARY, PARAMETERS, REPORT, BAG}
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
    created = [path for path in (folder, *folder.parents) if not path.exists()]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        stage = Path(tempfile.mkdtemp(prefix="unfinished-", dir=folder))
    except OSError as error:
        raise FileError(f"cannot write to {folder}: {error.strerror}") from None
    try:
        yield stage
    except (ExpectedError, KeyboardInterrupt):
        shutil.rmtree(stage)
        for path in created:
            if not any(path.iterdir()):
                path.rmdir()
        raise
    for path in (folder / name for name in names if not (stage / name).exists()):
        # Such as an earlier run's map, which would pass for this run's.
        if path.is_file():
            path.unlink()
    for path in stage.iterdir():
        if path.name == MASKS:
            contents = {"version": 1, "files": sorted(file.name for file in path.iterdir())}
            (path / _CONTENTS).write_text(json.dumps(contents), encoding="utf-8")
        if (folder / path.name).is_dir():
            shutil.rmtree(folder / path.name)
        path.replace(folder / path.name)
    stage.rmdir()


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

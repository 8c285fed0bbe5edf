"""`compare`: finished runs side by side."""

import os
from collections.abc import Sequence
from pathlib import Path

from tracking_nodes.api.batch import Batch
from tracking_nodes.api.replaying import PathName, Run
from tracking_nodes.core.errors import FileError
from tracking_nodes.replay.compare.comparison import Comparison
from tracking_nodes.replay.compare.page import (
    PAGE,
    TABLE,
    write_comparison_page,
    write_comparison_table,
)
from tracking_nodes.replay.compare.stored_run import find_runs
from tracking_nodes.storage.drafts import writing_in

Stored = PathName | Run | Batch


def compare(
    results: Stored | Sequence[Stored],
    require: Sequence[str] = (),
    out: PathName | None = None,
    *,
    overwrite: bool = False,
) -> Comparison:
    """As `tracking-nodes compare`. The page and the CSV table are written only with `out`."""
    given = [results] if isinstance(results, str | os.PathLike | Run | Batch) else results
    folders = [one.folder if isinstance(one, Run | Batch) else Path(one) for one in given]
    comparison = Comparison(find_runs(folders), [require] if isinstance(require, str) else require)
    if out is not None:
        _write(comparison, Path(out).resolve(), overwrite)
    return comparison


def _write(comparison: Comparison, folder: Path, overwrite: bool) -> None:
    for name in (PAGE, TABLE):
        if (folder / name).exists() and not overwrite:
            raise FileError(
                f"{folder} already holds {name}; choose another --out, or add --overwrite"
            )
    with writing_in(folder) as draft:
        write_comparison_page(draft / PAGE, comparison, folder)
        write_comparison_table(draft / TABLE, comparison)
        for name in (PAGE, TABLE):
            (draft / name).replace(folder / name)

"""Names for the files of maps that a reset has discarded."""

import itertools
from pathlib import Path

from tracking_nodes.core.stream.discarded import MOST_KEPT


def numbered(map_file: Path, number: int) -> Path:
    return map_file.with_name(f"{map_file.stem}.before-reset-{number}{map_file.suffix}")


def free_name(map_file: Path) -> Path:
    """Beside `map_file`. It replaces nothing."""
    names = (numbered(map_file, number) for number in itertools.count(1))
    return next(name for name in names if not name.exists())


def possible_names(*map_files: str) -> list[str]:
    """Those that one replay can write."""
    return [numbered(Path(one), n + 1).name for one in map_files for n in range(MOST_KEPT)]

"""The detector's parts of `tracking-nodes bench target`."""

from argparse import Namespace
from collections.abc import Collection, Sequence
from contextlib import closing
from pathlib import Path
from statistics import median

from tracking_nodes.benchmarks.detection.benchmark import HeadComparison
from tracking_nodes.benchmarks.detection.board_photos import REFERENCE, BoardPhotos
from tracking_nodes.benchmarks.detection.metrics import RIGHT
from tracking_nodes.benchmarks.detection.photos import board_overlaps, false_alarms
from tracking_nodes.core.detection.model import Model
from tracking_nodes.core.errors import FileError
from tracking_nodes.sources.data_sets.otmp import DESCRIPTION, Otmp
from tracking_nodes.sources.open_source import open_source
from tracking_nodes.storage.detector_model import model_path, read_model
from tracking_nodes.terminal import print_table, progress, say

_BOARD_COMMAND = "tracking-nodes train chessboard:10x7 --size 0.25"


def report(options: Namespace, parts: Collection[str]) -> None:
    if not {"detection", "photos"} & set(parts):
        return
    model = read_model(model_path(options.model))
    board = read_model(model_path(options.board_model)) if options.board_model else None
    if "detection" in parts:
        _detection(model, options.data)
    if "photos" in parts:
        _board(board, options.data)
        _alarms([model, *([board] if board else [])], options.data)


def _detection(model: Model, data: Sequence[Path]) -> None:
    sources = [Otmp(path) for path in data if (path / DESCRIPTION).is_file()]
    comparison = HeadComparison(model)
    for number, source in enumerate(sources, 1):
        with closing(source), progress(f"Detecting, {number} of {len(sources)}") as advance:
            comparison.run(source, advance)
    rows = []
    for band, (plain, assisted) in comparison.tallies.items():
        if frames := plain.frames:
            scores = (f"{one.precision.mean:.4f}" for one in (plain, assisted))
            costs = (f"{1000 * one.cpu_seconds / frames:.2f}" for one in (plain, assisted))
            ratio = assisted.cpu_seconds / plain.cpu_seconds
            shares = 1 / ratio - 1, 1 - ratio, assisted.assisted / frames
            rows.append((band, frames, *scores, *costs, *(f"{share:.0%}" for share in shares)))
    columns = ("Depth", "Frames", "mAP, all heads", "with depth", "CPU ms, all heads", "with depth")
    title = f"Detection at IoU 0.5, {len(sources)} data sets"
    print_table(title, rows, (*columns, "Faster", "Time saved", "Assisted"))


def _board(model: Model | None, data: Sequence[Path]) -> None:
    folders = [file.parent for path in data for file in sorted(path.rglob(REFERENCE))]
    if not model:
        say(f"Left out: the chessboard. Give --board-model, from `{_BOARD_COMMAND}`.")
        return
    if not folders:
        say(f"Left out: the chessboard, since no DATA_DIR holds {REFERENCE}.")
    for folder in folders:
        shares = board_overlaps(model, BoardPhotos(folder))
        rows = [
            ("The best box is the board's", f"{sum(s >= RIGHT for s in shares)} of {len(shares)}"),
            ("Median IoU", f"{median(shares):.2f}"),
            ("Least IoU", f"{min(shares):.2f}"),
        ]
        print_table(f"Detection in the real photos of {folder.resolve().name}", rows)


def _alarms(models: Sequence[Model], data: Sequence[Path]) -> None:
    rows = []
    for folder in (one for path in data for one in sorted(path.glob("visual/*")) if one.is_dir()):
        pictures = folder / "images" if (folder / "images").is_dir() else folder
        try:
            with closing(open_source(pictures)) as source:
                frames, fired = false_alarms(models, source)
        except FileError as error:
            say(f"Left out: {error}")
            continue
        rows.append((folder.name, frames, *(f"{count} ({count / frames:.1%})" for count in fired)))
    if not rows:
        say("Left out: false alarms, since no DATA_DIR holds recordings in visual/.")
        return
    names = (" and ".join(target.label for target in model.targets) for model in models)
    print_table("Frames of other real scenes with a box", rows, ("Recording", "Frames", *names))

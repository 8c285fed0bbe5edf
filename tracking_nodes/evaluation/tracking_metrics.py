"""Scores a tracker's boxes as the OTB benchmark does."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import FileError

_THRESHOLDS = np.linspace(0, 1, 21)
_PRECISION_RADIUS = 20


@dataclass(frozen=True)
class Accuracy:
    auc: float
    """The mean, over 21 thresholds from 0 to 1, of the share of frames whose IoU exceeds it."""
    precision: float
    """The share of frames whose centre is within 20 pixels."""
    centre_error: float
    """The median, in pixels."""

    def rows(self) -> dict[str, str]:
        return {
            "Success AUC": f"{self.auc:.3f}",
            "Precision at 20 px": f"{self.precision:.3f}",
            "Median centre error": f"{self.centre_error:.1f} px",
        }


def accuracy(boxes: Array, truth: Array) -> Accuracy:
    """Rows are x, y, w, h. NaN truth (an absent target) is skipped; a NaN box is a miss."""
    present = np.isfinite(truth).all(axis=1) & (truth[:, 2:] > 0).all(axis=1)
    boxes, truth = boxes[present], truth[present]
    low = np.maximum(boxes[:, :2], truth[:, :2])
    high = np.minimum(boxes[:, :2] + boxes[:, 2:], truth[:, :2] + truth[:, 2:])
    shared = np.maximum(high - low, 0).prod(axis=1)
    overlap = shared / (boxes[:, 2:].prod(axis=1) + truth[:, 2:].prod(axis=1) - shared)
    apart = boxes[:, :2] - truth[:, :2] + (boxes[:, 2:] - truth[:, 2:]) / 2
    error = np.nan_to_num(np.hypot(*apart.T), nan=np.inf)
    return Accuracy(
        auc=float((np.minimum(overlap, 1)[:, None] > _THRESHOLDS).mean()),
        precision=float((error <= _PRECISION_RADIUS).mean()),
        centre_error=float(np.median(error)),
    )


def read_truth(path: Path) -> Array:
    """A row x, y, w, h per frame, separated by commas, semicolons or blanks. NaN marks absence."""
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except (OSError, UnicodeDecodeError) as error:
        reason = getattr(error, "strerror", "it is not UTF-8 text")
        raise FileError(f"cannot read {path}: {reason}") from None
    rows = []
    for number, line in enumerate(lines, start=1):
        # Spreadsheets that separate with semicolons may write decimal commas.
        plain = line.replace(",", ".").replace(";", " ") if ";" in line else line.replace(",", " ")
        if words := plain.replace('"', "").split():
            try:
                x, y, w, h = map(float, words)
                if np.isinf([x, y, w, h]).any():
                    raise ValueError
            except ValueError:
                raise FileError(f"{path}, line {number}: {line!r} is not x, y, w, h") from None
            rows.append((x, y, w, h))
    if not any(row[2] > 0 and row[3] > 0 and np.isfinite(row).all() for row in rows):
        raise FileError(f"{path} holds no box")
    return np.array(rows)

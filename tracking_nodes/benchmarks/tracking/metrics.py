"""Scores a tracker's boxes as the OTB benchmark does."""

import operator
from dataclasses import astuple, dataclass
from pathlib import Path

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import FileError
from tracking_nodes.core.geometry.overlap import bounds_of, overlap

OVERLAPS = np.linspace(0, 1, 21)
RADII = np.arange(51)

_PRECISION_RADIUS = 20
_RIGHT = 0.5
_PATIENCE = 30
_CONFIDENT = 0.8


@dataclass(frozen=True)
class Accuracy:
    successes: Array
    """The share of frames whose IoU exceeds each of `OVERLAPS`."""
    precisions: Array
    """The share of frames whose centre is within each of `RADII`, in pixels."""
    centre_error: float
    """The median, in pixels."""

    @property
    def auc(self) -> float:
        return float(self.successes.mean())

    @property
    def precision(self) -> float:
        return float(self.precisions[_PRECISION_RADIUS])

    def rows(self) -> dict[str, str]:
        return {
            "Success AUC": f"{self.auc:.3f}",
            "Precision at 20 px": f"{self.precision:.3f}",
            "Median centre error": f"{self.centre_error:.1f} px",
        }


@dataclass(frozen=True)
class Recovery:
    """Counts, which can be added over sequences."""

    absent: int = 0
    absent_lost: int = 0
    right: int = 0
    """Frames whose box overlaps the truth by more than a half."""
    right_lost: int = 0
    returns: int = 0
    retaken: int = 0
    """Returns after which, within 30 frames, the box is right and not reported lost."""

    def __add__(self, other: "Recovery") -> "Recovery":
        return Recovery(*map(operator.add, astuple(self), astuple(other)))

    def rows(self) -> dict[str, str]:
        shares = {
            "Lost when absent": (self.absent_lost, self.absent),
            "Lost when right": (self.right_lost, self.right),
            "Returns picked up": (self.retaken, self.returns),
        }
        return _percentages(shares)


@dataclass(frozen=True)
class Reliability:
    """Counts of frames, which can be added over sequences."""

    confident: int = 0
    """Those with a score over 0.8."""
    right: int = 0
    confident_right: int = 0

    def __add__(self, other: "Reliability") -> "Reliability":
        return Reliability(*map(operator.add, astuple(self), astuple(other)))

    def rows(self) -> dict[str, str]:
        shares = {
            f"Right when scored over {_CONFIDENT}": (self.confident_right, self.confident),
            f"Scored over {_CONFIDENT} when right": (self.confident_right, self.right),
        }
        return _percentages(shares)


def _percentages(shares: dict[str, tuple[int, int]]) -> dict[str, str]:
    return {name: f"{n / max(of, 1):.1%} of {of}" for name, (n, of) in shares.items()}


def is_present(truth: Array) -> Array:
    return np.logical_and(np.isfinite(truth).all(axis=1), (truth[:, 2:] > 0).all(axis=1))


def is_right(boxes: Array, truth: Array) -> Array:
    """No box is right while the target is absent."""
    return is_present(truth) & (overlap(bounds_of(boxes), bounds_of(truth)) > _RIGHT)


def reliability(scores: Array, right: Array) -> Reliability:
    confident = scores > _CONFIDENT
    counted = (confident, right, confident & right)
    return Reliability(*(int(np.count_nonzero(some)) for some in counted))


def accuracy(boxes: Array, truth: Array) -> Accuracy:
    """Rows are x, y, w, h. NaN truth (an absent target) is skipped; a NaN box is a miss."""
    present = is_present(truth)
    boxes, truth = boxes[present], truth[present]
    apart = boxes[:, :2] - truth[:, :2] + (boxes[:, 2:] - truth[:, 2:]) / 2
    error = np.nan_to_num(np.hypot(*apart.T), nan=np.inf)
    return Accuracy(
        successes=(overlap(bounds_of(boxes), bounds_of(truth))[:, None] > OVERLAPS).mean(axis=0),
        precisions=(error[:, None] <= RADII).mean(axis=0),
        centre_error=float(np.median(error)),
    )


def recovery(boxes: Array, lost: Array, truth: Array) -> Recovery:
    """How well `lost` tells the frames without the target, and whether it is found again."""
    present, right = is_present(truth), is_right(boxes, truth)
    returns = np.flatnonzero(present[1:] & ~present[:-1]) + 1
    stays = (np.logical_and.accumulate(present[at : at + _PATIENCE]) for at in returns)
    held = right & ~lost
    retaken = [held[at : at + stay.sum()].any() for at, stay in zip(returns, stays, strict=True)]
    counted = (~present, ~present & lost, right, right & lost, returns, retaken)
    return Recovery(*(int(np.count_nonzero(some)) for some in counted))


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

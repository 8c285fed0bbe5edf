"""Fits the SSD to a studio's samples, and the selector to the heads that then do best."""

import math
from collections.abc import Callable, Sequence
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from tracking_nodes.core.detection.heads import ALL, HEADS
from tracking_nodes.core.detection.selector import Selector
from tracking_nodes.training.cells import Cells, assign
from tracking_nodes.training.network import Ssd, load_backbone
from tracking_nodes.training.samples import FRAME, SIDES, Studio, TrainingSample

_RATE = 5e-3
_BACKBONE_SHARE = 0.4
_SETTLED = 0.75
"""Of the steps. From then on, normalisation no longer follows the batches, whose kinds differ."""
_EMPTY_EVERY = 4
_NEGATIVES = 3
"""For each positive cell, so many of the worst negative ones count."""
_BOX_WEIGHT = 2.5
_CALIBRATION_BATCH = 16
_ALARMS = 0.004
_MOST_SHIFT = 4.0
"""In logits. Some decoys of a very plain target cannot be told from it."""
_SELECTOR_WIDTH = 8


class _Batch(NamedTuple):
    """Small crops through few stages teach the small targets cheaply."""

    images: int
    side: int
    boxes: tuple[float, float]
    targets: int
    heads: tuple[int, ...]


_SMALL = _Batch(24, 96, (16, 50), 2, (0,))
_MIDDLE = _Batch(16, 144, (28, 125), 2, (0, 1))
_LARGE = _Batch(16, 240, (75, 280), 1, (1, 2))
_ROUND = (_LARGE, _SMALL, _MIDDLE, _SMALL, _MIDDLE, _SMALL)


def fit_network(
    studio: Studio,
    labels: int,
    steps: int,
    backbone: Path | None,
    tell: Callable[[int, float], None],
) -> Ssd:
    """`tell` gets the count of steps that are done, and the last loss."""
    torch.manual_seed(0)
    # A network this small gains little from more, and the result would depend on their number.
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    ssd = Ssd(load_backbone(backbone), labels, _pixels(_draw(studio, _MIDDLE)))
    ssd.to(memory_format=torch.channels_last)
    groups = [
        {"params": ssd.stages.parameters(), "lr": _RATE * _BACKBONE_SHARE},
        {"params": ssd.heads.parameters(), "lr": _RATE},
    ]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.99), foreach=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / 60, math.cos(step / steps * math.pi / 2) ** 2)
    )
    for step, batch in zip(range(steps), cycle(_ROUND)):
        ssd.train(step < _SETTLED * steps)
        if batch is _MIDDLE:
            studio.renew()
        samples = _draw(studio, batch)
        maps = ssd(_pixels(samples), batch.heads)
        losses = [_loss(maps[head], assign(samples, HEADS[head], labels)) for head in batch.heads]
        loss = torch.stack(losses).sum()
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(ssd.parameters(), 2.0, foreach=True)
        optimiser.step()
        schedule.step()
        tell(step + 1, loss.item() / len(losses))
    return ssd


def calibrate(ssd: Ssd, studio: Studio, images: int) -> None:
    """Lowers each head's scores until few images without a target reach one half.

    Training shows targets far more often than a camera does, which leaves it too bold.
    """
    ssd.eval().requires_grad_(False)
    peaks = []
    for _ in range(0, images, _CALIBRATION_BATCH):
        studio.renew()
        empty = [studio.sample(FRAME, SIDES, 0) for _ in range(_CALIBRATION_BATCH)]
        maps = ssd(_pixels(empty), ALL).values()
        peaks.append(torch.stack([cells[:, :-4].amax(dim=(2, 3)) for cells in maps], dim=1))
    shifts = torch.cat(peaks).quantile(1 - _ALARMS, dim=0).clamp(0, _MOST_SHIFT)
    for head, shift in zip(ssd.heads, shifts, strict=True):
        head[-1].bias[:-4] -= shift


def fit_selector(inputs: Sequence[float], heads: Sequence[int]) -> Selector:
    hidden, output = nn.Linear(1, _SELECTOR_WIDTH), nn.Linear(_SELECTOR_WIDTH, len(HEADS))
    network = nn.Sequential(hidden, nn.Tanh(), output)
    optimiser = torch.optim.AdamW(network.parameters(), 0.05)
    given, wanted = torch.tensor(inputs).float()[:, None], torch.tensor(heads)
    for _ in range(300):
        optimiser.zero_grad()
        functional.cross_entropy(network(given), wanted).backward()
        optimiser.step()
    layers = (torch.vstack([one.weight.T, one.bias]).detach() for one in (hidden, output))
    return Selector(*(layer.double().numpy().round(5) for layer in layers))


def _draw(studio: Studio, batch: _Batch) -> list[TrainingSample]:
    size = batch.side, batch.side
    counts = (batch.targets if number % _EMPTY_EVERY else 0 for number in range(batch.images))
    return [studio.sample(size, batch.boxes, count) for count in counts]


def _pixels(samples: Sequence[TrainingSample]) -> Tensor:
    return torch.from_numpy(np.stack([one.pixels for one in samples])).permute(0, 3, 1, 2).float()


def _loss(maps: Tensor, cells: Cells) -> Tensor:
    """SSD's: the positive cells, the hardest of the negative ones, and the boxes."""
    wanted, boxes = torch.from_numpy(cells.labels), torch.from_numpy(cells.boxes)
    logits, near = maps[:, :-4], (wanted != 0).any(dim=1)
    positive, negative = logits[wanted == 1], logits[wanted == 0]
    count = max(len(positive), len(maps))
    hardest = negative.topk(min(_NEGATIVES * count, len(negative))).values
    scores = functional.softplus(-positive).sum() + functional.softplus(hardest).sum()
    errors = (maps[:, -4:] - boxes).abs().sum(dim=1)[near]
    return scores / count + _BOX_WEIGHT * errors.sum() / max(len(errors), 1)

"""Trains the hand detector. Processes render scenes into a pool that the GPU draws batches from."""

import math
import os
import threading
import time
from collections.abc import Callable, Iterator

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, IterableDataset

from tracking_nodes.training.hands.backgrounds import Backgrounds
from tracking_nodes.training.hands.compositing import Compositor
from tracking_nodes.training.hands.network import HandNet, loss_of
from tracking_nodes.training.hands.scenes import HEIGHT, MOST_HANDS, WIDTH, HandLabel, HandScene

_RATE = 3e-3
_WARM_UP = 200
"""Steps over which the learning rate rises."""
_TEXTURES = 200
_CHUNK = 32
"""Samples that a process sends at once."""


class _Endless(IterableDataset[tuple[Tensor, ...]]):
    """Scenes, or backgrounds. Each process has its own seed."""

    def __init__(self, backgrounds: bool) -> None:
        self._backgrounds = backgrounds

    def __iter__(self) -> Iterator[tuple[Tensor, ...]]:
        cv2.setNumThreads(0)
        random = np.random.default_rng(torch.initial_seed())
        backgrounds = Backgrounds(random)
        while self._backgrounds:
            yield (torch.from_numpy(backgrounds.picture()),)
        textures = np.array([backgrounds.texture() for _ in range(_TEXTURES)])
        while True:
            yield tuple(map(torch.from_numpy, HandScene(random, textures).render()))


class _ScenePool:
    """The newest scenes. Rendering is ten times slower than training, so each is used again."""

    def __init__(self, size: int, device: torch.device) -> None:
        self.rendered, self._size = 0, size
        self._layers = torch.empty(size, 3, 4, HEIGHT, WIDTH, dtype=torch.uint8, device=device)
        self._labels = torch.empty(size, MOST_HANDS, len(HandLabel._fields), device=device)
        self._chunks, self._open = _chunks(backgrounds=False), True
        self._take()
        self._thread = threading.Thread(target=self._fill, daemon=True)
        self._thread.start()

    def draw(self, count: int) -> tuple[Tensor, Tensor]:
        chosen = torch.randint(min(self.rendered, self._size), (count,), device=self._labels.device)
        return self._layers[chosen], self._labels[chosen]

    def close(self) -> None:
        self._open = False
        self._thread.join()

    def _fill(self) -> None:
        while self._open:
            self._take()

    def _take(self) -> None:
        layers, labels = (one.to(self._labels.device) for one in next(self._chunks))
        start = self.rendered % self._size
        self._layers[start : start + _CHUNK] = layers.permute(0, 1, 4, 2, 3)
        self._labels[start : start + _CHUNK] = labels
        self.rendered += _CHUNK


def train(network: HandNet, seconds: float, tell: Callable[[str], None]) -> None:
    """Without a GPU it runs at a small scale, which only shows that it works."""
    gpu = torch.cuda.is_available()
    device = torch.device("cuda" if gpu else "cpu")
    batch, scenes, pictures = (256, 3600, 300) if gpu else (8, 4, 1)
    torch.backends.cudnn.benchmark = True
    chunks = _chunks(backgrounds=True)
    backgrounds = torch.cat([next(chunks)[0] for _ in range(pictures)]).to(device)
    del chunks
    compose: Callable[..., tuple[Tensor, Tensor]]
    compose = Compositor(backgrounds.permute(0, 3, 1, 2).contiguous(), batch)
    # Fusing its many small steps saves much of a training step's time.
    compose = torch.compile(compose, disable=not gpu)
    pool = _ScenePool(scenes * _CHUNK, device)
    network.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    optimiser = torch.optim.AdamW(
        network.parameters(), _RATE, (0.9, 0.98), weight_decay=0.03, fused=gpu
    )
    start, step, told, recent = time.monotonic(), 0, 0.0, []
    while (done := (time.monotonic() - start) / seconds) < 1:
        step += 1
        optimiser.param_groups[0]["lr"] = _RATE * min(
            step / _WARM_UP, math.cos(done * math.pi / 2) ** 2
        )
        inputs, labels = compose(*pool.draw(batch))
        with torch.autocast(device.type, torch.bfloat16, enabled=gpu):
            output = network(inputs)
        losses = loss_of(output, labels)
        optimiser.zero_grad()
        losses.sum().backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        optimiser.step()
        recent.append(losses.detach())
        if done > told + 0.09:
            heat, rest = torch.stack(recent).mean(dim=0).tolist()
            tell(f"step {step}, {pool.rendered} scenes: losses {heat:.3f} and {rest:.3f}")
            told, recent = done, []
    pool.close()


def _chunks(backgrounds: bool) -> Iterator[list[Tensor]]:
    workers = max(len(os.sched_getaffinity(0)) - 2, 1)
    return iter(DataLoader(_Endless(backgrounds), _CHUNK, num_workers=workers))

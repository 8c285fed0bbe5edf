"""Puts foregrounds on backgrounds, with what light and a cheap camera add. It runs on a GPU."""

import torch
from torch import Tensor
from torch.nn import functional

from tracking_nodes.core.gesture.aligned_pictures import DARKEST
from tracking_nodes.training.hands.scenes import HEIGHT, WIDTH, HandLabel

_CARRIED = HandLabel._fields.index("carried")


class Compositor:
    """Pictures are (batch, 3 moments, channels, height, width), from 0 to 1."""

    def __init__(self, backgrounds: Tensor, batch: int) -> None:
        """`backgrounds` are 8-bit (n, 3, side, side)."""
        self._backgrounds, self._batch, self._device = backgrounds, batch, backgrounds.device
        axes = (torch.linspace(-1, 1, side, device=self._device) for side in (WIDTH, HEIGHT))
        x, y = torch.meshgrid(*axes, indexing="xy")
        self._x, self._y = x, y * HEIGHT / WIDTH
        self._ages = torch.tensor([0, 0.25, 1], device=self._device).view(1, 3, 1, 1)

    def __call__(self, foregrounds: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        """The network's input for 8-bit BGRA foregrounds, and the labels that then hold."""
        layers = foregrounds.float() / 255
        alpha = layers[:, :, 3:]
        pictures = self._lit(layers[:, :, :3], alpha) + (1 - alpha) * self._background(alpha)
        pictures = self._sensed(pictures)
        # A stream's first pictures have no past.
        first = self._chance(0.05)
        present, previous, older = pictures.split(1, dim=1)
        previous = torch.where(first, present, previous)
        older = torch.where(first | self._chance(0.07), previous, older)
        pictures = torch.cat([present, previous, older], dim=1)
        labels, first = labels.clone(), first.view(-1, 1)
        labels[..., _CARRIED].masked_fill_(first, -1)
        means = pictures.mean(dim=(2, 3, 4), keepdim=True)
        planes = (pictures / (means + DARKEST / 255)).flatten(1, 2)
        return planes.contiguous(memory_format=torch.channels_last), labels

    def _lit(self, colours: Tensor, alpha: Tensor) -> Tensor:
        """People are lit unevenly, and some are silhouettes against a window."""
        gain = torch.exp(self._normal(0.3) - 0.15 + self._normal(0.05, channels=3))
        gain = torch.where(self._chance(0.13), self._uniform(0.04, 0.4), gain)
        grey = colours.mean(dim=2, keepdim=True)
        colours = torch.lerp(grey, colours, self._uniform(0.45, 1.25))
        haze = self._uniform(0, 1) ** 3 * 0.15
        return colours * (gain * self._field(0.25)) + haze * alpha

    def _background(self, alpha: Tensor) -> Tensor:
        # What is left of the camera's motion after alignment, and now and then all of it.
        slip = 0.035 * self._chance(0.4) * self._uniform(0, 1) + 0.2 * self._chance(0.08)
        scene = self._view(slip)[0]
        contrast = torch.where(self._chance(0.3), self._uniform(0.03, 0.6), 1.0)
        scene = torch.lerp(scene.mean(dim=(1, 3, 4), keepdim=True), scene, contrast)
        # A moving cut-out stands for vehicles, animals, screens and parallax.
        other, x, y = self._view(0.6 * self._uniform(0, 1) ** 2)
        size, power = torch.exp(self._uniform(-3, -0.5))[:, 0], self._uniform(1.5, 5)[:, 0]
        outline = (x / size).abs() ** power + (
            y / size * self._uniform(0.6, 2)[:, 0]
        ).abs() ** power
        scene = torch.where((outline < 1)[:, :, None] & self._chance(0.4), other, scene)
        shadow = functional.avg_pool2d(alpha[:, :, 0], 5, 4, 2)
        grid = torch.stack([self._x, self._y * WIDTH / HEIGHT], dim=-1)
        grid = grid + self._normal(0.2, channels=2).view(-1, 1, 1, 2)
        shadow = functional.grid_sample(shadow, grid, padding_mode="border", align_corners=False)
        darkening = self._chance(0.35) * self._uniform(0.05, 0.55)
        return (
            scene
            * (torch.exp(self._normal(0.3)) * self._field(0.2))
            * (1 - darkening * shadow[:, :, None])
        )

    def _view(self, motion: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Of a random background that moves, with each pixel's place from some point on it."""
        shifts = (self._normal(1) + self._normal(0.3, moments=3) for _ in "xy")
        x, y = (
            axis + self._uniform(-0.8, 0.8)[:, 0] + motion[:, 0] * self._ages * shift[:, :, 0]
            for axis, shift in zip((self._x, self._y), shifts, strict=True)
        )
        zoom, tilt = torch.exp(self._uniform(-1.0, 0.55))[:, 0], self._normal(0.12)[:, 0]
        u, v = (self._uniform(-0.5, 0.5)[:, 0] for _ in "uv")
        grid = torch.stack([(x + tilt * y) * zoom + u, (y - tilt * x) * zoom + v], dim=-1)
        chosen = torch.randint(len(self._backgrounds), (self._batch,), device=self._device)
        pictures = functional.grid_sample(
            self._backgrounds[chosen].float() / 255,
            grid.flatten(1, 2),
            "bilinear",
            "reflection",
            False,
        )
        return pictures.unflatten(2, (3, HEIGHT)).transpose(1, 2), x, y

    def _sensed(self, pictures: Tensor) -> Tensor:
        settling = 0.015 + 0.2 * self._chance(0.15) * self._ages[..., None]
        balance = self._normal(0.11, channels=3) + settling * self._normal(0.5, 3, 3)
        pictures = pictures * torch.exp(balance + settling * self._normal(1, moments=3))
        pictures = pictures.clamp(1e-4, 1) ** torch.exp(self._normal(0.22))
        pictures = pictures * torch.exp(-1.8 * self._uniform(0, 1) ** 3)
        noise = 0.001 + 0.025 * self._uniform(0, 1) ** 3
        pictures = pictures + noise * torch.randn_like(pictures)
        blurred = functional.avg_pool2d(pictures.flatten(1, 2), 3, 1, 1, count_include_pad=False)
        # Below zero this sharpens, as webcams do.
        pictures = torch.lerp(
            pictures, blurred.view_as(pictures), self._uniform(-0.3, 1.3).clamp(max=1)
        )
        colour = torch.where(self._chance(0.07), 0.0, self._uniform(0.6, 1.3))
        pictures = torch.lerp(pictures.mean(dim=2, keepdim=True), pictures, colour)
        return (pictures.clamp(0, 1) * 255).round() / 255

    def _field(self, sigma: float) -> Tensor:
        """A smooth gain over the picture."""
        cells = torch.randn(self._batch, 1, 4, 5, device=self._device) * self._uniform(0, 2)[:, 0]
        gains = functional.interpolate(torch.exp(sigma * cells), (HEIGHT, WIDTH), mode="bilinear")
        return gains[:, None]

    def _normal(self, sigma: float, moments: int = 1, channels: int = 1) -> Tensor:
        return sigma * torch.randn(self._batch, moments, channels, 1, 1, device=self._device)

    def _uniform(self, low: float, high: float) -> Tensor:
        return torch.empty(self._batch, 1, 1, 1, 1, device=self._device).uniform_(low, high)

    def _chance(self, share: float) -> Tensor:
        return self._uniform(0, 1) < share

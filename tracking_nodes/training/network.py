"""The SSD in PyTorch: the first blocks of MobileNetV3-Small as three stages, each with a head."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import timm
import torch
from torch import Tensor, nn

from tracking_nodes.core.errors import FileError

BACKBONE = "mobilenetv3_small_100.lamb_in1k"
_STAGES = (((0, 0), (1, 0), (1, 1)), ((2, 0), (2, 1)), ((3, 0), (4, 0)))
"""Which of timm's blocks each stage keeps."""
_HEAD_WIDTH = 96
_FIRST_LOGIT = -4.0


class ConvLayer(nn.Sequential):
    """A convolution, its normalisation and its activation."""

    @classmethod
    def new(cls, before: int, after: int, kernel: int = 1, linear: bool = False) -> "ConvLayer":
        groups = 1 if kernel == 1 else before
        convolution = nn.Conv2d(before, after, kernel, 1, kernel // 2, groups=groups, bias=False)
        return cls(convolution, nn.BatchNorm2d(after), nn.Identity() if linear else nn.ReLU(True))

    @classmethod
    def pretrained(cls, convolution: nn.Conv2d, joined: Any) -> "ConvLayer":
        """timm joins normalisation and activation in one module."""
        norm = nn.BatchNorm2d(joined.num_features, joined.eps)
        norm.load_state_dict(joined.state_dict())
        # The gradient of a 5 x 5 kernel has no fast path on a CPU, and would double the time.
        convolution.requires_grad_(convolution.kernel_size[0] < 5)
        return cls(convolution, norm, joined.act)


class Residual(nn.Sequential):
    def forward(self, features: Tensor) -> Tensor:
        return features + super().forward(features)


class Ssd(nn.Module):
    def __init__(self, backbone: Any, labels: int, pictures: Tensor) -> None:
        """It takes BGR from 0 to 255, as `pictures` are. They should be typical."""
        super().__init__()
        with torch.no_grad():
            gates = _mean_gates(backbone, pictures)
            stages = [[_block(backbone.blocks[i][j], gates) for i, j in kept] for kept in _STAGES]
            stages[0].insert(0, _stem(backbone))
        self.stages = nn.ModuleList(nn.Sequential(*blocks) for blocks in stages)
        widths = (stage[-1][-1][0].out_channels for stage in stages)
        self.heads = nn.ModuleList(_head(width, labels) for width in widths)

    def forward(self, features: Tensor, heads: Collection[int]) -> dict[int, Tensor]:
        maps = {}
        for index in range(max(heads) + 1):
            features = self.stages[index](features)
            if index in heads:
                maps[index] = self.heads[index](features)
        return maps


def load_backbone(file: Path | None) -> Any:
    """From Hugging Face or its local cache, unless `file` holds the weights."""
    overlay = {"file": str(file)} if file else None
    try:
        return timm.create_model(BACKBONE, pretrained=True, pretrained_cfg_overlay=overlay).eval()
    except Exception as error:  # The hub, its HTTP client and each file format have their own.
        where = f"{file} does not hold" if file else "cannot download"
        raise FileError(
            f"{where} the weights of timm/{BACKBONE} ({type(error).__name__}); "
            "name that model's model.safetensors with --backbone"
        ) from None


def _mean_gates(backbone: Any, pictures: Tensor) -> dict[nn.Module, Tensor]:
    """Squeeze-and-excitation makes each cell depend on the whole image, so it is held constant."""
    gates: dict[nn.Module, Tensor] = {}
    for block in (block for stage in backbone.blocks for block in stage):
        if gate := getattr(getattr(block, "se", None), "gate", None):
            gate.register_forward_hook(
                lambda _, __, value, block=block: gates.update({block: value.mean(0)})
            )
    mean, deviation = _statistics(backbone)
    backbone.forward_features((pictures.flip(1) - mean) / deviation)
    return gates


def _statistics(backbone: Any) -> Tensor:
    """The mean and deviation of red, green and blue that the backbone expects."""
    settings = backbone.pretrained_cfg
    return 255 * torch.tensor([settings["mean"], settings["std"]])[..., None, None]


def _stem(backbone: Any) -> ConvLayer:
    layer = ConvLayer.pretrained(backbone.conv_stem, backbone.bn1)
    mean, deviation = _statistics(backbone)
    weight = layer[0].weight / deviation
    layer[1].running_mean += (weight * mean).sum((1, 2, 3))
    layer[0].weight.copy_(weight.flip(1))
    return layer


def _block(block: Any, gates: dict[nn.Module, Tensor]) -> nn.Sequential:
    modules = dict(block.named_children())
    convolutions = [module for module in modules.values() if isinstance(module, nn.Conv2d)]
    norms = [module for module in modules.values() if isinstance(module, nn.BatchNorm2d)]
    if block in gates:
        convolutions[-1].weight.mul_(gates[block])
    layers = map(ConvLayer.pretrained, convolutions, norms)
    return Residual(*layers) if block.has_skip else nn.Sequential(*layers)


def _head(width: int, labels: int) -> nn.Sequential:
    wide = _HEAD_WIDTH
    context = Residual(
        ConvLayer.new(width, wide),
        ConvLayer.new(wide, wide, 3),
        ConvLayer.new(wide, width, linear=True),
    )
    last = nn.Conv2d(wide, labels + 4, 1)
    nn.init.normal_(last.weight, std=0.01)
    last.bias = nn.Parameter(torch.tensor([_FIRST_LOGIT] * labels + [0.0] * 4))
    return nn.Sequential(context, ConvLayer.new(width, wide), ConvLayer.new(wide, wide, 3), last)

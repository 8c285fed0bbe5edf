"""The hand detector's network, its loss and its export. It follows CenterNet."""

import copy
import io

import onnx
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.fusion import fuse_conv_bn_eval

from tracking_nodes.core.gesture.hand_network import CELL, PICTURES, Maps

_WIDTHS = (48, 96, 128)
"""Channels at strides of 8, 16 and 32."""
_CHANGES = torch.kron(torch.tensor([[1.0, 0, 0], [2, -2, 0], [1.5, 0, -1.5]]), torch.eye(3))
"""The present picture and its differences from the others, which are quicker to learn from."""


class HandNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        fine, middle, coarse = _WIDTHS
        self.register_buffer("changes", _CHANGES.clone())
        self.fine = nn.Sequential(
            _conv(9, 16, 2), _conv(16, 32, 2), _conv(32, fine, 2), _conv(fine, fine)
        )
        self.middle = nn.Sequential(_conv(fine, middle, 2), _conv(middle, middle))
        self.coarse = _conv(middle, coarse, 2)
        self.context = nn.Sequential(_conv(coarse, coarse), _conv(coarse, coarse))
        self.up_coarse = _conv(coarse, middle, size=1)
        self.up_middle = nn.Sequential(_conv(middle, middle), _conv(middle, fine, size=1))
        self.head = nn.Sequential(_conv(fine, fine), nn.Conv2d(fine, len(Maps._fields), 1))
        nn.init.constant_(self.head[1].bias[:1], -4.0)

    def forward(self, pictures: Tensor) -> Tensor:
        first = self.fine[0]
        weight = torch.einsum("oikl,ij->ojkl", first[0].weight, self.changes)
        features = first[1:](functional.conv2d(pictures, weight, first[0].bias, 2, 1))
        fine = self.fine[1:](features)
        middle = self.middle(fine)
        coarse = self.coarse(middle)
        coarse = self.up_coarse(coarse + self.context(coarse))
        middle = self.up_middle(middle + functional.interpolate(coarse, scale_factor=2.0))
        return self.head(fine + functional.interpolate(middle, scale_factor=2.0))


def loss_of(output: Tensor, labels: Tensor) -> Tensor:
    """The losses of the heat map, and of all that is regressed round each hand."""
    maps = Maps(*output.float()[:, None].unbind(2))
    weight, peak_x, peak_y, x, y, width, lowered, carried = labels[..., None, None].unbind(2)
    rows, columns = ((torch.arange(n, device=labels.device) + 0.5) * CELL for n in output.shape[2:])
    rows, width = rows[:, None], width.clamp(min=1)
    squares = ((columns - peak_x) ** 2 + (rows - peak_y) ** 2) / (2 * (0.3 * width + 3) ** 2)
    humps = torch.exp(squares.amin(dim=(2, 3), keepdim=True) - squares)
    wanted = (humps * (weight > 0)).amax(dim=1, keepdim=True)
    judged = (humps * (weight < 0)).amax(dim=1, keepdim=True) < 0.1
    heat, count = maps.heat.sigmoid(), (weight > 0).sum().clamp(min=1)
    hits = (1 - heat) ** 2 * functional.softplus(-maps.heat) * (wanted > 0.999)
    misses = heat**2 * functional.softplus(maps.heat) * (1 - wanted) ** 4 * judged
    shares = humps * (humps > 0.25) * (weight > 0) * (humps >= wanted)
    shares = shares / shares.sum(dim=(2, 3), keepdim=True).clamp(min=1)
    unit, entropy = width + CELL, functional.binary_cross_entropy_with_logits
    guess = maps.width.detach().exp() * 2 * CELL + CELL
    place = (maps.x * guess + columns - x).abs() + (maps.y * guess + rows - y).abs()
    errors = (
        1.5 * place / unit
        + 1.5 * (maps.width - torch.log(width / (2 * CELL))).abs()
        + 0.4 * entropy(*torch.broadcast_tensors(maps.lowered, lowered), reduction="none")
        + (carried >= 0)
        * entropy(*torch.broadcast_tensors(maps.carried, carried.clamp(min=0)), reduction="none")
    )
    return torch.stack([hits.sum() + misses.sum(), (shares * errors).sum()]) / count


def to_onnx(network: HandNet) -> bytes:
    """For pictures of any size that is a multiple of 32. Weights are stored as 16-bit floats."""
    network = copy.deepcopy(network).cpu().eval()
    for layer in network.modules():
        if isinstance(layer, nn.Sequential) and isinstance(layer[-1], nn.ReLU):
            layer[0], layer[1] = fuse_conv_bn_eval(layer[0], layer[1]), nn.Identity()
    file, sides = io.BytesIO(), {PICTURES: {2: "height", 3: "width"}}
    example = (torch.zeros(1, 9, 64, 64),)
    torch.onnx.export(
        network,
        example,
        file,
        input_names=[PICTURES],
        dynamic_axes=sides,
        opset_version=14,
        dynamo=False,
    )
    model = onnx.load_from_string(file.getvalue())
    for tensor in model.graph.initializer:
        name, values = tensor.name, onnx.numpy_helper.to_array(tensor)
        tensor.CopyFrom(onnx.numpy_helper.from_array(values.astype("float16"), f"{name}.half"))
        cast = onnx.helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT)
        model.graph.node.insert(0, cast)
    return model.SerializeToString()


def _conv(inputs: int, outputs: int, stride: int = 1, size: int = 3) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))

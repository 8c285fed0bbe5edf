"""The network as one ONNX graph, in which each head and each later stage sits behind an If."""

from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import count
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from torch import nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.detection.network import IMAGE, MAPS, SWITCHES
from tracking_nodes.training.network import ConvLayer, Residual, Ssd

_OPSET, _IR_VERSION = 14, 8
_ACTIVATIONS = {nn.ReLU: "Relu", nn.Hardswish: "HardSwish", nn.Identity: "Identity"}


def to_onnx(ssd: Ssd, metadata: Mapping[str, str]) -> bytes:
    graph = _Graph(count())
    pixels = graph.add(
        "Cast", graph.add("Transpose", IMAGE, perm=(0, 3, 1, 2)), to=TensorProto.FLOAT
    )
    maps = graph.stages(ssd.eval(), 0, pixels)
    graph.nodes += [helper.make_node("Identity", [a], [b]) for a, b in zip(maps, MAPS, strict=True)]
    inputs = [
        helper.make_tensor_value_info(IMAGE, TensorProto.UINT8, (1, "height", "width", 3)),
        *(helper.make_tensor_value_info(name, TensorProto.BOOL, ()) for name in SWITCHES),
    ]
    opsets = [helper.make_opsetid("", _OPSET)]
    model = helper.make_model(
        graph.done(MAPS, inputs), opset_imports=opsets, ir_version=_IR_VERSION
    )
    helper.set_model_props(model, dict(metadata))
    return model.SerializeToString()


class _Graph:
    """Its methods add nodes, and return the names of their outputs."""

    def __init__(self, numbers: "count[int]") -> None:
        self.nodes: list[Any] = []
        self._constants: list[Any] = []
        self._numbers = numbers

    def stages(self, ssd: Ssd, first: int, features: str) -> list[str]:
        """The maps of all heads from `first` on."""
        features = self._module(ssd.stages[first], features)
        if first + 1 == len(SWITCHES):
            return [self._module(ssd.heads[first], features)]
        head, later = _Graph(self._numbers), _Graph(self._numbers)
        own = self._if(SWITCHES[first], head, [head._module(ssd.heads[first], features)])
        wanted = reduce(lambda a, b: self.add("Or", a, b), SWITCHES[first + 1 :])
        return own + self._if(wanted, later, later.stages(ssd, first + 1, features))

    def add(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = self._name()
        self.nodes.append(helper.make_node(operator, inputs, [name], name, **attributes))
        return name

    def done(self, maps: Sequence[str], inputs: Sequence[Any] = ()) -> Any:
        outputs = [helper.make_tensor_value_info(m, TensorProto.FLOAT, [None] * 4) for m in maps]
        return helper.make_graph(self.nodes, self._name(), inputs, outputs, self._constants)

    def _if(self, condition: str, branch: "_Graph", maps: list[str]) -> list[str]:
        idle, nothing = _Graph(self._numbers), np.zeros((0, 0, 0, 0), np.float32)
        empty = [idle.add("Identity", idle._constant(nothing)) for _ in maps]
        outputs = [self._name() for _ in maps]
        branches = {"then_branch": branch.done(maps), "else_branch": idle.done(empty)}
        self.nodes.append(helper.make_node("If", [condition], outputs, **branches))
        return outputs

    def _module(self, module: Any, features: str) -> str:
        if isinstance(module, nn.Conv2d):
            weights = (self._constant(p.detach().numpy()) for p in module.parameters())
            shape = {"strides": module.stride, "pads": tuple(module.padding) * 2}
            return self.add("Conv", features, *weights, group=module.groups, **shape)
        if isinstance(module, ConvLayer):
            features = self._module(fuse_conv_bn_eval(module[0], module[1]), features)
            return self.add(_ACTIVATIONS[type(module[2])], features)
        result = reduce(lambda name, part: self._module(part, name), module, features)
        return self.add("Add", result, features) if isinstance(module, Residual) else result

    def _constant(self, values: Array) -> str:
        self._constants.append(numpy_helper.from_array(values, self._name()))
        return self._constants[-1].name

    def _name(self) -> str:
        return f"n{next(self._numbers)}"

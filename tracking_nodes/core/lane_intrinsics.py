"""What `lanes` offers, as LLVM's vector instructions.

After a change here, delete the cached kernels: numba does not notice it.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, models, register_model

from tracking_nodes.core.lanes import DOUBLES, FLOATS

_INDEX = ir.IntType(32)
intrinsic: Callable[[Callable[..., Any]], Any] = extending.intrinsic


class _Vector(types.Type):
    def __init__(self, element: Any, count: int) -> None:
        self.element, self.count = element, count
        super().__init__(f"{count} x {element}")


@register_model(_Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Vector) -> None:
        element = manager.lookup(kind.element).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, kind.count))


_FLOATS, _DOUBLES = _Vector(types.float32, FLOATS), _Vector(types.float64, DOUBLES)


def _loader(kind: _Vector) -> Any:
    def load(typing: Any, array: Any, index: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            vector = ir.VectorType(context.get_data_type(array.dtype), kind.count)
            place = _address(context, builder, array, values, vector)
            return _convert(builder, builder.load(place, align=1), context.get_value_type(kind))

        return (kind(array, types.intp), emit) if array.layout == "C" else None

    return intrinsic(load)


floats, doubles = _loader(_FLOATS), _loader(_DOUBLES)
"""`(array, index)`: the elements from there on, of an array of bytes, floats or doubles."""


@intrinsic
def store(typing: Any, array: Any, index: Any, lanes: Any) -> Any:
    """Into an array of floats or doubles."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        vector = ir.VectorType(context.get_data_type(array.dtype), lanes.count)
        place = _address(context, builder, array, values, vector)
        builder.store(_convert(builder, values[2], vector), place, align=1)

    return (types.void(array, types.intp, lanes), emit) if array.layout == "C" else None


@intrinsic
def doubles_of(typing: Any, numbers: Any) -> Any:
    """From a tuple of up to 8 doubles. The other lanes are 0."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = context.get_constant_null(_DOUBLES)
        for lane, number in enumerate(cgutils.unpack_tuple(builder, values[0])):
            vector = builder.insert_element(vector, number, _INDEX(lane))
        return vector

    return _DOUBLES(types.UniTuple(types.float64, len(numbers))), emit


@intrinsic
def gather_pairs(typing: Any, array: Any, index: Any, offsets: Any) -> Any:
    """The bytes at `index + offsets`, which are whole numbers, and the bytes that follow them."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pair, count = ir.IntType(16), offsets.count
        first = _address(context, builder, array, values, ir.IntType(8))
        steps = builder.fptosi(values[2], ir.VectorType(_INDEX, count))
        pairs = ir.VectorType(pair, count)(None)
        for lane in map(_INDEX, range(count)):
            place = builder.gep(first, [builder.extract_element(steps, lane)])
            found = builder.load(builder.bitcast(place, pair.as_pointer()), align=1)
            pairs = builder.insert_element(pairs, found, lane)
        both = builder.bitcast(pairs, ir.VectorType(ir.IntType(8), 2 * count))
        halves = (_shuffle(builder, both, range(side, 2 * count, 2)) for side in (0, 1))
        vectors = [_convert(builder, half, values[2].type) for half in halves]
        return context.make_tuple(builder, signature.return_type, vectors)

    return types.UniTuple(offsets, 2)(array, types.intp, offsets), emit


@intrinsic
def total(typing: Any, lanes: Any) -> Any:
    """The sum of the lanes."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = values[0]
        while half := vector.type.count // 2:
            parts = (_shuffle(builder, vector, range(at, at + half)) for at in (0, half))
            vector = builder.fadd(*parts)
        return builder.extract_element(vector, _INDEX(0))

    return lanes.element(lanes), emit


@intrinsic
def where_above(typing: Any, lanes: Any, limit: Any, then: Any, otherwise: Any) -> Any:
    """`np.where(lanes > limit, then, otherwise)`. All but the first may be scalars."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vectors = _broadcast(context, builder, signature, values)
        return builder.select(builder.fcmp_ordered(">", *vectors[:2]), *vectors[2:])

    return lanes(lanes, limit, then, otherwise), emit


@intrinsic
def above(typing: Any, lanes: Any, limit: Any) -> Any:
    """`lanes > limit` as an integer, whose lowest bit is the first lane."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vectors = _broadcast(context, builder, lanes(*signature.args), values)
        bits = builder.bitcast(builder.fcmp_ordered(">", *vectors), ir.IntType(lanes.count))
        return builder.zext(bits, ir.IntType(64))

    return types.int64(lanes, limit), emit


@intrinsic
def first_lane(typing: Any, bits: Any) -> Any:
    """The lowest bit that is set in a result of `above`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], cgutils.true_bit)

    return types.int64(types.int64), emit


def _function(name: str) -> Any:
    def apply(typing: Any, lanes: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            kind, full = values[0].type, f"llvm.{name}.v{lanes.count}f{lanes.element.bitwidth}"
            own = cgutils.get_or_insert_function(
                builder.module, ir.FunctionType(kind, [kind]), full
            )
            return builder.call(own, values)

        return lanes(lanes), emit

    return intrinsic(apply)


sqrt, floor = _function("sqrt"), _function("floor")


def _address(context: Any, builder: Any, kind: Any, values: Any, pointee: Any) -> Any:
    array, index = values[:2]
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), pointee.as_pointer())


def _convert(builder: Any, vector: Any, to: Any) -> Any:
    if isinstance(vector.type.element, ir.IntType):
        return builder.uitofp(vector, to)
    if vector.type == to:
        return vector
    return (builder.fpext if to.element == ir.DoubleType() else builder.fptrunc)(vector, to)


def _shuffle(builder: Any, vector: Any, lanes: Any) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INDEX, len(lanes))(list(lanes)))


def _broadcast(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    """Each argument as a vector of the result's kind."""
    kind, vectors = signature.return_type, []
    for given, value in zip(signature.args, values, strict=True):
        if given != kind:
            scalar = context.cast(builder, value, given, kind.element)
            first = builder.insert_element(context.get_constant_null(kind), scalar, _INDEX(0))
            value = _shuffle(builder, first, [0] * kind.count)
        vectors.append(value)
    return vectors


def _define(instruction: str, operation: Callable[[Any, Any], Any]) -> None:
    class Template(AbstractTemplate):
        def generic(self, arguments: Any, keywords: Any) -> Any:
            kinds = {one for one in arguments if not isinstance(one, types.Number)}
            return kinds.pop()(*arguments) if kinds in ({_FLOATS}, {_DOUBLES}) else None

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vectors = _broadcast(context, builder, signature, values)
        return getattr(builder, instruction)(*vectors, flags=("contract",))

    infer_global(operation)(Template)
    for arguments in ((_Vector, _Vector), (_Vector, types.Number), (types.Number, _Vector)):
        lower_builtin(operation, *arguments)(emit)


for _instruction, _name in ("fadd", "add"), ("fsub", "sub"), ("fmul", "mul"), ("fdiv", "truediv"):
    _define(_instruction, getattr(operator, _name))
    _define(_instruction, getattr(operator, f"i{_name}"))

# This module is imported in the middle of a compilation, which has already read the registries.
cpu_target.typing_context.refresh()
cpu_target.target_context.refresh()

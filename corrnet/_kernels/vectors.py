"""Sixteen numbers that a kernel treats as one, held in registers.

Our inner loops are short (a few hundred neurons, or a batch of replicates), and Numba's automatic
vectorisation spends most of such a loop on checks and remainders. A `Vector` says outright what
is parallel, and LLVM maps it to whatever the processor has. Arithmetic and comparisons work as on
numbers, and every function here also takes plain numbers, so one kernel serves both.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import (
    intrinsic,
    lower_builtin,
    models,
    register_jitable,
    register_model,
    type_callable,
)

LANES = 16


@register_jitable
def count_vectors(n_values: int) -> int:
    """How many vectors hold a row of values, with one to spare where that makes it faster.

    Rows whose length is a multiple of a large power of two all compete for the same cache lines.
    """
    count = -(-n_values // LANES)
    return count + (count > 0 and count % 16 == 0)


@register_jitable
def aligned(shape: tuple[int, ...], dtype: Any) -> np.ndarray:
    """An empty array that starts on a cache line, so that no vector straddles two."""
    size = 1
    for length in shape:
        size *= length
    spare = np.empty(size + 64, dtype)
    start = (-np.int64(spare.ctypes.data) % 64) // spare.itemsize
    return spare[start : start + size].reshape(shape)


class Vector(types.Type):
    """The Numba type of `LANES` numbers of one dtype."""

    def __init__(self, dtype: types.Type) -> None:
        self.dtype = dtype
        super().__init__(name=f"Vector({dtype})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, LANES))


def _dtype(value: Any) -> Any:
    return value.dtype if isinstance(value, Vector) else types.unliteral(value)


def _common(*values: Any) -> Any:
    """The type of the first vector among `values`, else that of the first number."""
    return next((value for value in values if isinstance(value, Vector)), _dtype(values[0]))


def _convert(context: Any, builder: Any, value: Any, source: Any, target: Any) -> Any:
    """Change dtype, and spread a number over all lanes if the target is a vector."""
    if not isinstance(source, Vector):
        value = context.cast(builder, value, source, _dtype(target))
        if not isinstance(target, Vector):
            return value
        empty = ir.Constant(context.get_value_type(target), None)
        zeros = ir.Constant(ir.VectorType(ir.IntType(32), LANES), None)
        first = builder.insert_element(empty, value, ir.IntType(32)(0))
        return builder.shuffle_vector(first, empty, zeros)
    if source == target:
        return value
    old, new = source.dtype, target.dtype
    signed, grows = getattr(old, "signed", False), getattr(old, "bitwidth", 1) < new.bitwidth
    if isinstance(new, types.Float):
        if isinstance(old, types.Float):
            change = builder.fpext if grows else builder.fptrunc
        else:
            change = builder.sitofp if signed else builder.uitofp
    else:
        change = (builder.sext if signed else builder.zext) if grows else builder.trunc
    return change(value, context.get_value_type(target))


def _element(array: Any, index: Any) -> Any:
    """What `array[index]` is: a number, or a vector if the last axis is left."""
    n_indices = len(index) if isinstance(index, types.BaseTuple) else 1
    assert array.layout == "C" and array.ndim - n_indices in (0, 1)
    return array.dtype if n_indices == array.ndim else Vector(array.dtype)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array, index = signature.args[:2]
    if isinstance(index, types.BaseTuple):
        parts = list(zip(cgutils.unpack_tuple(builder, arguments[1]), index, strict=True))
    else:
        parts = [(arguments[1], index)]
    view = context.make_array(array)(context, builder, arguments[0])
    sizes, offset = cgutils.unpack_tuple(builder, view.shape), cgutils.intp_t(0)
    for size, (part, kind) in zip(sizes, parts, strict=False):
        offset = builder.add(
            builder.mul(offset, size), context.cast(builder, part, kind, types.intp)
        )
    start = builder.bitcast(view.data, context.get_value_type(_element(array, index)).as_pointer())
    return builder.gep(start, [offset])


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """`array[index]`, for a C-ordered array whose last axis, if not indexed, has `LANES` items."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=1)

    return _element(array, index)(array, index), emit


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    """`array[index] = value`, converted to the array's dtype."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        converted = _convert(context, builder, arguments[2], value, _element(array, index))
        builder.store(converted, _address(context, builder, signature, arguments), align=1)

    return types.void(array, index, value), emit


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start bringing `array[index]` into the cache."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        word, address = ir.IntType(32), _address(context, builder, signature, arguments)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        address = builder.bitcast(address, cgutils.voidptr_t)
        builder.call(function, [address, word(0), word(3), word(1)])

    return types.void(array, index), emit


def _conversion(value: Any, dtype: Any, target: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return _convert(context, builder, arguments[0], value, target)

    return target(value, dtype), emit


@intrinsic
def cast(_: Any, value: Any, dtype: Any) -> Any:
    """`value` as a NumPy `dtype`."""
    return _conversion(
        value, dtype, Vector(dtype.dtype) if isinstance(value, Vector) else dtype.dtype
    )


@intrinsic
def full(_: Any, value: Any, dtype: Any) -> Any:
    """A vector with `value` in every lane."""
    return _conversion(value, dtype, Vector(dtype.dtype))


@intrinsic
def where(_: Any, condition: Any, chosen: Any, other: Any) -> Any:
    """`chosen if condition else other`, lane by lane."""
    result = _common(chosen, other)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        options = zip(arguments[1:], signature.args[1:], strict=True)
        return builder.select(
            arguments[0], *(_convert(context, builder, *o, result) for o in options)
        )

    return result(condition, chosen, other), emit


@intrinsic
def sqrt(_: Any, value: Any) -> Any:
    """The square root of each lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind, name = arguments[0].type, f"llvm.sqrt.v{LANES}f{value.dtype.bitwidth}"
        function = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(kind, [kind]), name
        )
        return builder.call(function, arguments)

    return value(value), emit


def _define(functions: tuple[Callable, ...], for_floats: str = "", for_integers: str = "") -> None:
    """Give vectors an operator, by LLVM's instruction or comparison; numbers adopt their dtype."""
    compares = not (for_floats or for_integers).isalpha()

    def typer(left: Any, right: Any) -> Any:
        if not isinstance(vector := _common(left, right), Vector):
            return None
        return Vector(types.boolean) if compares else vector

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector, operands = _common(*signature.args), zip(arguments, signature.args, strict=True)
        floating = isinstance(vector.dtype, types.Float)
        a, b = (_convert(context, builder, *operand, vector) for operand in operands)
        if not compares:
            return getattr(builder, for_floats if floating else for_integers)(a, b)
        if floating:
            return builder.fcmp_ordered(for_floats, a, b)
        compare = builder.icmp_signed if vector.dtype.signed else builder.icmp_unsigned
        return compare(for_floats, a, b)

    # Not with `overload`, which would compile a function for each operator and pair of types.
    for function in functions:
        type_callable(function)(lambda _: typer)
        for operands in (Vector, Vector), (Vector, types.Number), (types.Number, Vector):
            lower_builtin(function, *operands)(emit)


_define((operator.add, operator.iadd), "fadd", "add")
_define((operator.sub, operator.isub), "fsub", "sub")
_define((operator.mul,), "fmul", "mul")
_define((operator.truediv,), "fdiv")
_define((operator.xor,), for_integers="xor")
_define((operator.rshift,), for_integers="lshr")
_define((operator.eq,), "==")
_define((operator.lt,), "<")
_define((operator.gt,), ">")

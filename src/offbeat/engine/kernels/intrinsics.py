"""Machine instructions that Numba has no words for."""

from collections.abc import Callable
from threading import Lock
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic as _numba_intrinsic

from offbeat.engine.kernels.compiling import IS_INTERPRETED


def _intrinsic(in_python: Callable[..., Any]) -> Callable[[Any], Callable[..., int]]:
    """Take also what the instruction does, for kernels that run as Python."""
    return lambda generator: in_python if IS_INTERPRETED else _numba_intrinsic(generator)


def _add(array: Any, index: int, amount: int) -> Any:
    with _LOCK:
        array[index] += amount
        return array[index] - amount


def _copy(source: Any, start: int, target: Any, at: int) -> None:
    target[at : at + STRIDE] = source[start : start + STRIDE]


_LOCK = Lock()


@_intrinsic(lambda word: (int(word) % 2**64).bit_count())
def popcount(_: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ctpop(args[0])

    return types.int64(types.int64), generate


@_intrinsic(lambda word: np.int64((int(word) & -int(word)).bit_length() - 1))
def lowest_bit(_: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], ir.Constant(ir.IntType(1), 0))

    return types.int64(types.int64), generate


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, args[0])
    return cgutils.get_item_pointer(context, builder, signature.args[0], array, [args[1]])


@_intrinsic(lambda array, index: array[index])
def atomic_load(_: Any, array: Any, index: Any) -> Any:
    """Read a value that another thread writes. A plain read would be hoisted out of its loop."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load_atomic(_address(context, builder, signature, args), "monotonic", 8)

    return types.int64(array, types.intp), generate


@_intrinsic(_add)
def atomic_add(_: Any, array: Any, index: Any, amount: Any) -> Any:
    """Add to a value that threads share, and give what it was."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = _address(context, builder, signature, args)
        return builder.atomic_rmw("add", address, args[2], "monotonic")

    return types.int64(array, types.intp, types.int64), generate


STRIDE = 16  # 32-bit values in one vector: 64 bytes, a usual cache line
_VECTOR = ir.VectorType(ir.IntType(32), STRIDE)


def _stride_at(context: Any, builder: Any, kind: Any, value: Any, start: Any) -> Any:
    array = context.make_array(kind)(context, builder, value)
    if context.enable_boundscheck:
        last = builder.add(start, start.type(STRIDE - 1))
        cgutils.do_boundscheck(context, builder, last, array.nitems)
    return builder.bitcast(builder.gep(array.data, [start]), _VECTOR.as_pointer())


def _repeated(builder: Any, value: Any) -> Any:
    first = builder.insert_element(_VECTOR(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _VECTOR(None))


@_intrinsic(_copy)
def copy_stride(_: Any, source: Any, start: Any, target: Any, at: Any) -> Any:
    """Copy `STRIDE` 32-bit values at once."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        ends = [_stride_at(context, builder, signature.args[i], *args[i : i + 2]) for i in (0, 2)]
        builder.store(builder.load(ends[0], align=4), ends[1], align=4)
        return context.get_dummy_value()

    return types.none(source, types.intp, target, types.intp), generate


@_intrinsic(lambda values, start, end, bound: (values[start:end][:STRIDE] < bound).sum())
def count_lower(_: Any, values: Any, start: Any, end: Any, bound: Any) -> Any:
    """Count the 32-bit values below `bound` in the stride from `start`, as far as `end`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        stride = builder.load(_stride_at(context, builder, signature.args[0], *args[:2]), align=4)
        n = builder.trunc(builder.sub(args[2], args[1]), ir.IntType(32))
        within = builder.icmp_signed("<", _VECTOR(list(range(STRIDE))), _repeated(builder, n))
        lower = builder.and_(within, builder.icmp_signed("<", stride, _repeated(builder, args[3])))
        bits = builder.bitcast(lower, ir.IntType(STRIDE))
        return builder.zext(builder.ctpop(bits), ir.IntType(64))

    return types.int64(values, types.intp, types.intp, types.int32), generate

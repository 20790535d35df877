"""Machine operations that Numba does not expose. They are callable from kernels only, and check no bounds."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_BYTE, _INT, _WORD = ir.IntType(8), ir.IntType(32), ir.IntType(64)


def _address(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    return builder.gep(context.make_array(array_type)(context, builder, array).data, [index])


@intrinsic  # type: ignore[untyped-decorator]
def load_word(typing_context: Any, data: Any, position: Any) -> Any:
    """The eight bytes `data[position : position + 8]` as one little-endian uint64."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, data, *arguments)
        return builder.load(builder.bitcast(address, _WORD.as_pointer()), align=1)

    return types.uint64(data, types.intp), generate


@intrinsic  # type: ignore[untyped-decorator]
def copy_bytes(typing_context: Any, target: Any, at: Any, source: Any, start: Any, length: Any) -> Any:
    """`target[at : at + length] = source[start : start + length]`, for distinct uint8 arrays, as one memcpy."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        destination = _address(context, builder, target, *arguments[:2])
        cgutils.raw_memcpy(builder, destination, _address(context, builder, source, *arguments[2:4]), arguments[4], 1)
        return context.get_dummy_value()

    return types.void(target, types.intp, source, types.intp, types.intp), generate


@intrinsic  # type: ignore[untyped-decorator]
def equal_mask(typing_context: Any, data: Any, position: Any, value: Any) -> Any:
    """A uint64 whose bit i says whether `data[position + i] == value`, for 64 bytes of integers at once."""
    lanes = 512 // data.dtype.bitwidth

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(ir.IntType(data.dtype.bitwidth), lanes)
        address = _address(context, builder, data, *arguments[:2])
        loaded = builder.load(builder.bitcast(address, vector.as_pointer()), align=1)
        first = builder.insert_element(ir.Constant(vector, None), arguments[2], _INT(0))
        repeated = builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(_INT, lanes), None))
        return builder.zext(builder.bitcast(builder.icmp_unsigned("==", loaded, repeated), ir.IntType(lanes)), _WORD)

    return types.uint64(data, types.intp, data.dtype), generate


@intrinsic  # type: ignore[untyped-decorator]
def trailing_zeros(typing_context: Any, word: Any) -> Any:
    """The index of the lowest set bit of a uint64, or 64."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(0))

    return types.int64(types.uint64), generate


@intrinsic  # type: ignore[untyped-decorator]
def count_bits(typing_context: Any, word: Any) -> Any:
    """The number of set bits of a uint64."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), generate


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    """Start fetching the element at flat position `index` into the cache."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = builder.bitcast(_address(context, builder, array, *arguments), _BYTE.as_pointer())
        kind = ir.FunctionType(ir.VoidType(), [_BYTE.as_pointer(), _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, _INT(0), _INT(3), _INT(1)])
        return context.get_dummy_value()

    return types.void(array, types.intp), generate

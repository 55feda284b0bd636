"""Vectors, bit counts and raw memory, as plain LLVM operations that compile for any CPU.

Comparing a vector gives a uint64 mask with bit i for lane i. Loads and stores honour Numba's
bounds checks, so the test suite sees one that runs past the end of an array.
"""

import operator
from collections.abc import Callable
from typing import Any, cast

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.datamodel import models, register_default
from numba.core.extending import intrinsic, lower_builtin, type_callable

from fastbleu.kernels.runtime import layouts
from fastbleu.kernels.runtime.entry import call_c, field

_INT32, _INT64 = ir.IntType(32), ir.IntType(64)


def operation(definition: Callable[..., Any]) -> Callable[..., Any]:
    """Numba's `intrinsic`: a definition takes types, and returns a signature and its code."""
    return cast(Callable[..., Any], intrinsic(prefer_literal=True)(definition))


class Vector(types.Type):  # type: ignore[misc]
    """A fixed number of integers, held in as many registers as the CPU needs for them."""

    def __init__(self, element: Any, lanes: int) -> None:
        self.element, self.lanes = element, lanes
        self.llvm = ir.VectorType(ir.IntType(element.bitwidth), lanes)
        super().__init__(f"Vector({element}, {lanes})")


@register_default(Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, vector.llvm)


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any, count: Any) -> Any:
    """A pointer to `array[index]`, from which `count` elements will be touched."""
    fields = context.make_array(kind)(context, builder, array)
    if numba.config.BOUNDSCHECK:
        past = builder.icmp_signed(">", builder.add(index, count), fields.nitems)
        with builder.if_then(builder.or_(past, builder.icmp_signed("<", index, _INT64(0)))):
            context.call_conv.return_user_exc(builder, IndexError, ("wide access out of bounds",))
    return builder.gep(fields.data, [index])


def _wide_pointer(context: Any, builder: Any, signature: Any, args: Any, wide: Any, n: int) -> Any:
    address = _address(context, builder, signature.args[0], args[0], args[1], _INT64(n))
    return builder.bitcast(address, wide.as_pointer())


def _splat(builder: Any, vector: Vector, value: Any) -> Any:
    lane = builder.trunc(value, vector.llvm.element)
    first = builder.insert_element(vector.llvm(None), lane, _INT32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT32, vector.lanes)(None))


def _as_mask(builder: Any, flags: Any) -> Any:
    return builder.zext(builder.bitcast(flags, ir.IntType(flags.type.count)), _INT64)


@operation
def load(typing: Any, array: Any, index: Any, lanes: Any) -> Any:
    """`array[index : index + lanes]` as a vector; `lanes` is a constant."""
    vector = Vector(array.dtype, lanes.literal_value)

    def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer = _wide_pointer(context, builder, signature, args, vector.llvm, vector.lanes)
        return builder.load(pointer, align=1)

    return vector(array, types.int64, lanes), code


@operation
def store(typing: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write a vector from `array[index]` on."""

    def code(context: Any, builder: Any, signature: Any, args: Any) -> None:
        pointer = _wide_pointer(context, builder, signature, args, vector.llvm, vector.lanes)
        builder.store(args[2], pointer, align=1)

    return types.void(array, types.int64, vector), code


@operation
def load_word(typing: Any, data: Any, index: Any) -> Any:
    """Eight bytes as one uint64, the first byte lowest."""

    def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_wide_pointer(context, builder, signature, args, _INT64, 8), align=1)

    return types.uint64(data, types.int64), code


@operation
def copy_bytes(typing: Any, target: Any, to: Any, source: Any, start: Any, count: Any) -> Any:
    """`target[to : to + count] = source[start : start + count]`, for separate byte arrays."""

    def code(context: Any, builder: Any, signature: Any, args: Any) -> None:
        destination = _address(context, builder, target, args[0], args[1], args[4])
        origin = _address(context, builder, source, args[2], args[3], args[4])
        cgutils.raw_memcpy(builder, destination, origin, args[4], 1)

    return types.void(target, types.int64, source, types.int64, types.int64), code


@operation
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start fetching `array[index]` into the cache. Any index is harmless."""

    def code(context: Any, builder: Any, signature: Any, args: Any) -> None:
        data = context.make_array(array)(context, builder, args[0]).data
        address = builder.bitcast(builder.gep(data, [args[1]]), cgutils.voidptr_t)
        shape = ir.FunctionType(ir.VoidType(), [address.type, _INT32, _INT32, _INT32])
        function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        builder.call(function, [address, _INT32(0), _INT32(3), _INT32(1)])

    return types.void(array, types.int64), code


@operation
def splat(typing: Any, value: Any, element: Any, lanes: Any) -> Any:
    """A vector of the NumPy type `element` with `value` in every lane."""
    vector = Vector(element.instance_type, lanes.literal_value)

    def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _splat(builder, vector, args[0])

    return vector(types.int64, element, lanes), code


@operation
def lane(typing: Any, vector: Any, index: Any) -> Any:
    """One lane of a vector."""

    def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.extract_element(*args)

    return vector.element(vector, types.int64), code


@operation
def convert(typing: Any, vector: Any, element: Any) -> Any:
    """Truncate or zero-extend each lane to the NumPy type `element`."""
    converted = Vector(element.instance_type, vector.lanes)
    change = converted.element.bitwidth - vector.element.bitwidth

    def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if change == 0:
            return args[0]
        return (builder.zext if change > 0 else builder.trunc)(args[0], converted.llvm)

    return converted(vector, element), code


@operation
def equal(typing: Any, vector: Any, other: Any) -> Any:
    """The mask of lanes that equal a scalar, or the same lane of another vector."""
    lanewise = isinstance(other, Vector)

    def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        right = args[1] if lanewise else _splat(builder, vector, args[1])
        return _as_mask(builder, builder.icmp_unsigned("==", args[0], right))

    return types.uint64(vector, other if lanewise else types.int64), code


@operation
def having(typing: Any, vector: Any, bits: Any) -> Any:
    """The mask of lanes in which any of `bits` is set."""

    def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kept = builder.and_(args[0], _splat(builder, vector, args[1]))
        return _as_mask(builder, builder.icmp_unsigned("!=", kept, vector.llvm(None)))

    return types.uint64(vector, types.int64), code


def _chosen(builder: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    lanes = chosen.type.count
    bits = builder.trunc(mask, ir.IntType(lanes))
    return builder.select(
        builder.bitcast(bits, ir.VectorType(ir.IntType(1), lanes)), chosen, otherwise
    )


@operation
def choose(typing: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    """The lanes of `chosen` where a mask has a bit, and elsewhere those of `otherwise`."""

    def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _chosen(builder, *args)

    return chosen(types.uint64, chosen, chosen), code


@operation
def clear_lanes(typing: Any, vector: Any, mask: Any) -> Any:
    """The vector with zero in the lanes of a mask."""

    def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _chosen(builder, args[1], vector.llvm(None), args[0])

    return vector(vector, types.uint64), code


@operation
def pick_bytes(typing: Any, vector: Any, places: Any) -> Any:
    """The bytes of a vector at these places. For 16 bytes, LLVM makes this one instruction."""

    def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        source, picked = builder.bitcast(args[0], places.llvm), places.llvm(None)
        for index in map(_INT32, range(places.lanes)):
            byte = builder.extract_element(source, builder.extract_element(args[1], index))
            picked = builder.insert_element(picked, byte, index)
        return picked

    return places(vector, places), code


@operation
def replace_from(typing: Any, vector: Any, keys: Any, least: Any, value: Any) -> Any:
    """The vector with `value` in each lane where the vector `keys` has `least` or more."""

    def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        reached = builder.icmp_unsigned(">=", args[1], _splat(builder, keys, args[2]))
        return builder.select(reached, _splat(builder, vector, args[3]), args[0])

    return vector(vector, keys, types.int64, types.int64), code


@operation
def shift_lanes(typing: Any, vector: Any, first: Any) -> Any:
    """Move each lane to the next one, and put `first` in lane 0."""

    def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        order = ir.VectorType(_INT32, vector.lanes)(
            [*range(vector.lanes - 1, 2 * vector.lanes - 1)]
        )
        return builder.shuffle_vector(_splat(builder, vector, args[1]), args[0], order)

    return vector(vector, types.int64), code


def _define_lanewise(python_operator: Callable[..., Any], instruction: str) -> None:
    """Between two vectors, or a vector and an integer that stands for every lane.

    It is one instruction in place: an `overload` would be compiled apart for each vector type.
    """

    def typer(left: Any, right: Any) -> Any:
        fits = left == right or isinstance(right, types.Integer)
        return left if isinstance(left, Vector) and fits else None

    def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        (vector, other), (left, right) = signature.args, args
        if other != vector:
            right = _splat(builder, vector, context.cast(builder, right, other, types.int64))
        return getattr(builder, instruction)(left, right)

    type_callable(python_operator)(lambda context: typer)
    lower_builtin(python_operator, Vector, Vector)(code)
    lower_builtin(python_operator, Vector, types.Integer)(code)


_define_lanewise(operator.and_, "and_")
_define_lanewise(operator.or_, "or_")
_define_lanewise(operator.xor, "xor")
_define_lanewise(operator.add, "add")
_define_lanewise(operator.sub, "sub")
_define_lanewise(operator.lshift, "shl")
_define_lanewise(operator.rshift, "lshr")


def _bit_operation(result: Any, emit: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    @operation
    def apply(typing: Any, word: Any) -> Any:
        def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return emit(builder, args[0])

        return result(types.uint64), code

    return apply


def _low_bits(builder: Any, count: Any) -> Any:
    some = builder.not_(builder.shl(_INT64(-1), count))
    return builder.select(builder.icmp_unsigned("<", count, _INT64(64)), some, _INT64(-1))


bit_count = _bit_operation(types.int64, lambda builder, mask: builder.ctpop(mask))

# The position of a mask's lowest bit, or 64 if it has none.
lowest_bit = _bit_operation(
    types.int64, lambda builder, mask: builder.cttz(mask, cgutils.false_bit)
)

# The position of the highest bit of a mask that has one.
highest_bit = _bit_operation(
    types.int64, lambda builder, mask: builder.sub(_INT64(63), builder.ctlz(mask, cgutils.true_bit))
)

without_lowest_bit = _bit_operation(
    types.uint64, lambda builder, mask: builder.and_(mask, builder.sub(mask, _INT64(1)))
)

# A mask of the lowest `count` bits; all of them from 64 on.
low_bits = _bit_operation(types.uint64, _low_bits)


@operation
def array_at(typing: Any, address: Any, length: Any, element: Any) -> Any:
    """Memory at an address as a read-only array. `numba.carray` would need Numba's runtime."""
    kind = types.Array(element.instance_type, 1, "C", readonly=True)

    def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array = context.make_array(kind)(context, builder)
        data, size = builder.inttoptr(args[0], array.data.type), _INT64(kind.dtype.bitwidth // 8)
        context.populate_array(
            array, data=data, shape=[args[1]], strides=[size], itemsize=size, meminfo=None
        )
        return array._getvalue()

    return kind(types.int64, types.int64, element), code


@operation
def tuple_item(typing: Any, address: Any, index: Any) -> Any:
    """The address of an item of the Python tuple at `address`. Needs the GIL."""

    def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer = context.get_python_api(builder).pyobj
        shape = ir.FunctionType(pointer, [pointer, _INT64])
        getter = cgutils.get_or_insert_function(builder.module, shape, "PyTuple_GetItem")
        item = builder.call(getter, [builder.inttoptr(args[0], pointer), args[1]])
        return builder.ptrtoint(item, _INT64)

    return types.int64(types.int64, types.int64), code


@operation
def type_of(typing: Any, address: Any) -> Any:
    """The address of the type of the Python object at `address`. Needs the GIL."""

    def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer = builder.inttoptr(args[0], cgutils.voidptr_t)
        return field(builder, pointer, layouts.Object.type.offset, _INT64)

    return types.int64(types.int64), code


@operation
def string_storage(typing: Any, address: Any) -> Any:
    """A `str`'s characters: address, count, bytes for each, whether ASCII. Needs the GIL."""
    returned = types.UniTuple(types.int64, 4)

    def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        layout, string = layouts.string_layout(), builder.inttoptr(args[0], cgutils.voidptr_t)
        # Up to Python 3.11, this call also gives an old kind of string its usual form.
        length = call_c(builder, "PyUnicode_GetLength", _INT64, string)
        state = builder.zext(field(builder, string, layout.state, _INT32), _INT64)
        size, compact, is_ascii = (
            builder.and_(builder.lshr(state, _INT64(layout.first_bit + bit)), _INT64(mask))
            for bit, mask in ((0, 0b111), (3, 1), (4, 1))
        )
        offsets = map(_INT64, (layout.ascii_characters, layout.other_characters))
        offset = builder.select(builder.trunc(is_ascii, cgutils.bool_t), *offsets)
        data = cgutils.alloca_once_value(builder, builder.add(args[0], offset))
        with builder.if_then(builder.icmp_unsigned("==", compact, _INT64(0)), likely=False):
            builder.store(field(builder, string, layout.other_characters, _INT64), data)
        return context.make_tuple(builder, returned, [builder.load(data), length, size, is_ascii])

    return returned(types.int64), code

"""Teaches Numba the structs: a field access becomes one load or store at a constant offset.

Each slot gets its own alias tag, so LLVM knows that different fields never overlap. That is what lets it
vectorise loops over links while the code keeps its names.
"""

import operator
import typing
from collections.abc import Callable, Iterator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils, imputils
from numba.core.typing import templates
from numba.extending import (
    intrinsic,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    type_callable,
)

from grouser.numerics.structs import SLOT_BYTES, Rows, S, State, Struct, is_rows
from grouser.numerics.values import Mat, Quat, Vec

_BYTES = ir.IntType(8).as_pointer()
_INT = ir.IntType(64)


class _RowType(types.Type):  # type: ignore[misc]
    def __init__(self, struct: type[Struct]) -> None:
        self.struct = struct
        super().__init__(f"{struct.__module__}.{struct.__name__}")


class _RowsType(types.SimpleIterableType):  # type: ignore[misc]
    def __init__(self, struct: type[Struct]) -> None:
        self.row = _RowType(struct)
        super().__init__(f"Rows[{self.row.name}]", _CursorType(self.row))


class _CursorType(types.SimpleIteratorType):  # type: ignore[misc]
    def __init__(self, row: _RowType) -> None:
        super().__init__(f"Cursor[{row.name}]", row)


def _row_model(manager: Any, row_type: Any) -> Any:
    return models.PrimitiveModel(manager, row_type, _BYTES)


def _rows_model(manager: Any, rows_type: Any) -> Any:
    return models.StructModel(manager, rows_type, [("first", types.voidptr), ("count", types.int64)])


def _cursor_model(manager: Any, cursor_type: Any) -> Any:
    members = [("first", types.voidptr), ("count", types.int64), ("at", types.EphemeralPointer(types.int64))]
    return models.StructModel(manager, cursor_type, members)


register_model(_RowType)(_row_model)
register_model(_RowsType)(_rows_model)
register_model(_CursorType)(_cursor_model)

_VEC = types.NamedUniTuple(types.float64, 3, Vec)
_VALUE_TYPES = {
    float: types.float64,
    int: types.int64,
    Vec: _VEC,
    Quat: types.NamedUniTuple(types.float64, 4, Quat),
    Mat: types.NamedUniTuple(_VEC, 3, Mat),
}


def numba_type(hint: Any) -> Any:
    if is_rows(hint):
        return _RowsType(*typing.get_args(hint))
    return _VALUE_TYPES.get(hint) or _RowType(hint)


# Fields


class _FieldTyping(templates.AttributeTemplate):  # type: ignore[misc]
    key = _RowType

    def generic_resolve(self, row_type: _RowType, name: str) -> Any:
        field = row_type.struct.fields.get(name)
        return field and numba_type(field.hint)


templates.infer_getattr(_FieldTyping)


def _slots(builder: Any, row: Any, struct: type[Struct], name: str) -> Iterator[tuple[Any, Any]]:
    """The address and alias tag of each slot, from the field's first one on."""
    metadata = builder.module.add_metadata
    for slot in range(struct.fields[name].slot, struct.slots):
        offset = slot * (struct.capacity or 1) * SLOT_BYTES
        node = metadata([f"{struct.__module__}.{struct.__name__}.{slot}", metadata(["grouser"]), _INT(0)])
        yield builder.gep(row, [_INT(offset)], inbounds=True), metadata([node, node, _INT(0)])


def _load(builder: Any, llvm_type: Any, slots: Iterator[tuple[Any, Any]]) -> Any:
    if isinstance(llvm_type, ir.Aggregate):
        value = llvm_type(ir.Undefined)
        for index, element in enumerate(llvm_type.elements):
            value = builder.insert_value(value, _load(builder, element, slots), index)
        return value
    address, tag = next(slots)
    value = builder.load(builder.bitcast(address, llvm_type.as_pointer()))
    value.set_metadata("tbaa", tag)
    return value


def _store(builder: Any, value: Any, slots: Iterator[tuple[Any, Any]]) -> None:
    if isinstance(value.type, ir.Aggregate):
        for index in range(len(value.type.elements)):
            _store(builder, builder.extract_value(value, index), slots)
    else:
        address, tag = next(slots)
        builder.store(value, builder.bitcast(address, value.type.as_pointer())).set_metadata("tbaa", tag)


def _get_field(context: Any, builder: Any, row_type: _RowType, row: Any, name: str) -> Any:
    llvm_type = context.get_value_type(numba_type(row_type.struct.fields[name].hint))
    return _load(builder, llvm_type, _slots(builder, row, row_type.struct, name))


def _set_field(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    struct = signature.args[0].struct
    if not issubclass(struct, State):
        raise TypeError(f"{struct.__name__}.{name} is a constant")
    value = context.cast(builder, arguments[1], signature.args[1], numba_type(struct.fields[name].hint))
    _store(builder, value, _slots(builder, arguments[0], struct, name))


lower_getattr_generic(_RowType)(_get_field)
lower_setattr_generic(_RowType)(_set_field)


# Rows


def _row_at(builder: Any, struct: type[Struct], first: Any, index: Any) -> Any:
    row_bytes = SLOT_BYTES * (1 if struct.capacity else struct.slots)
    return builder.gep(first, [builder.mul(index, _INT(row_bytes), flags=["nsw"])], inbounds=True)


def _type_length(context: Any) -> Callable[..., Any]:
    return lambda rows: types.int64 if isinstance(rows, _RowsType) else None


def _length(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.extract_value(arguments[0], 1)


def _type_item(context: Any) -> Callable[..., Any]:
    return lambda rows, index: rows.row(rows, types.int64) if isinstance(rows, _RowsType) else None


def _item(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    rows, index = arguments
    return _row_at(builder, signature.return_type.struct, builder.extract_value(rows, 0), index)


def _start_iterating(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    members = [*cgutils.unpack_tuple(builder, arguments[0], 2), cgutils.alloca_once_value(builder, _INT(0))]
    return cgutils.make_anonymous_struct(builder, members)


def _next_row(context: Any, builder: Any, signature: Any, arguments: Any, result: Any) -> None:
    first, count, at = cgutils.unpack_tuple(builder, arguments[0], 3)
    index = builder.load(at)
    result.set_valid(builder.icmp_signed("<", index, count))
    result.yield_(_row_at(builder, signature.args[0].yield_type.struct, first, index))
    builder.store(builder.add(index, _INT(1), flags=["nsw"]), at)


type_callable(len)(_type_length)
lower_builtin(len, _RowsType)(_length)
type_callable(operator.getitem)(_type_item)
lower_builtin(operator.getitem, _RowsType, types.int64)(_item)
lower_builtin("getiter", _RowsType)(_start_iterating)
lower_builtin("iternext", _CursorType)(imputils.iternext_impl(imputils.RefType.UNTRACKED)(_next_row))


# Functions that exist only inside kernels


def _part(context: Any, rows: Any, first: Any, count: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        start = _row_at(builder, rows.row.struct, builder.extract_value(arguments[0], 0), arguments[1])
        return cgutils.make_anonymous_struct(builder, [start, arguments[2]])

    return rows(rows, types.int64, types.int64), generate


def _caller(return_type: Any) -> Any:
    def call(context: Any, address: Any, *arguments: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            passed = cgutils.unpack_tuple(builder, values[1])
            function = ir.FunctionType(context.get_value_type(return_type), [v.type for v in passed])
            return builder.call(builder.inttoptr(values[0], function.as_pointer()), passed)

        packed = types.StarArgTuple.from_types([types.unliteral(argument) for argument in arguments])
        return return_type(types.int64, packed), generate

    return intrinsic(call)


def caster(struct: type[S]) -> Callable[[Struct], S]:
    """A function for kernels that gives a `Struct` field its real type. Nothing checks it."""

    def cast(context: Any, row: Any) -> Any:
        return _RowType(struct)(row), lambda context, builder, signature, arguments: arguments[0]

    return typing.cast(Callable[[Struct], S], intrinsic(cast))


def _peek(context: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(builder.inttoptr(arguments[0], ir.DoubleType().as_pointer()))

    return types.float64(types.int64), generate


def _poke(context: Any, address: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[1], builder.inttoptr(arguments[0], ir.DoubleType().as_pointer()))

    return types.void(types.int64, types.float64), generate


def _choose(context: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(*arguments)

    return types.float64(types.boolean, types.float64, types.float64), generate


def _tally(context: Any, total: Any, term: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fadd(*arguments, flags=["reassoc"])

    return types.float64(types.float64, types.float64), generate


if typing.TYPE_CHECKING:

    def tally(total: float, term: float) -> float:
        """Their sum. A loop that adds up its terms so may take them in another order, and can vectorise."""

    def choose(condition: bool, if_true: float, if_false: float) -> float:
        """Works out both values. An `if` that reads a field in one branch only keeps a loop from vectorising."""

    def part(rows: Rows[S], first: int, count: int) -> Rows[S]:
        """`count` rows from `first` on."""

    def call(address: int, *arguments: Struct | float) -> None:
        """Run the kernel at `address`. The arguments must be those of its signature: nothing checks them."""

    def call_for_float(address: int, *arguments: float) -> float:
        """Run a C function that returns a double."""

    def peek(address: int) -> float:
        """The float at `address`."""

    def poke(address: int, value: float) -> None:
        """Set the float at `address`."""

else:
    choose = intrinsic(_choose)
    tally = intrinsic(_tally)
    poke = intrinsic(_poke)
    part = intrinsic(_part)
    call = _caller(types.void)
    call_for_float = _caller(types.float64)
    peek = intrinsic(_peek)

"""Broadcasting, the dtype that a literal takes, and operators on scalars and tensors alike."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from xdsl.dialects import arith
from xdsl.ir import SSAValue

from ...dialects import derived_extents, graph
from ...dialects.function import is_writable
from ...dialects.graph import Access, Cut
from ...dialects.graph.scalar import Formula, identity
from ...dialects.limits import MAX_RANK
from ..common.dtypes import BOOL, F64, I64, INDEX, DType, Number
from ..common.formulas import COMPARISONS, binary_formula, convert, literal, widened
from ..common.polynomials import Size, wrapped
from ..common.refusal import Refusal
from ..common.shapes import broadcast
from .builder import Builder
from .values import Scalar, Shape, Tensor, View, leaves, shape_of

Operand = Scalar | Tensor | Number

_PYTHON_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "**": operator.pow,
    "<<": operator.lshift,
    ">>": operator.rshift,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "and": lambda a, b: a and b,
    "or": lambda a, b: a or b,
}
_MODULAR = ("+", "-", "*", "&", "|", "^", "==", "!=")
"""With these, a literal may be written as its bits, such as 0x9E3779B9 beside an i32."""
_MAX_LITERAL_BITS = 1024


def axis_names(rank: int) -> list[str]:
    if rank > MAX_RANK:
        raise Refusal(f"a tensor has at most {MAX_RANK} axes")
    return [f"{'ijklmnop'[axis % 8]}{axis // 8 or ''}" for axis in range(rank)]


def squeezed(b: Builder, dtype: DType, shape: Shape, value: SSAValue) -> Tensor:
    """The present contents of a value that has every axis of `shape`."""
    if 1 in shape:
        value = b.emit(graph.ViewOp(value, [Cut(b.index(0)) if n == 1 else None for n in shape]))
    return Tensor.in_order(
        dtype, shape, b.emit(graph.LoadOp(value)) if is_writable(value) else value
    )


def operand(b: Builder, value: Any) -> Operand:
    if isinstance(value, View):
        return squeezed(b, value.dtype, value.shape, value.value)
    if not isinstance(value, Operand):
        raise Refusal(f"expected a number, a scalar or a tensor, got {b.describe(value)}")
    return value


def tensor(b: Builder, value: Any) -> Tensor:
    if not isinstance(result := operand(b, value), Tensor):
        raise Refusal(f"expected a tensor, got {b.describe(value)}")
    return result


def own_dtype(value: Operand) -> DType:
    if isinstance(value, Scalar | Tensor):
        return value.dtype
    return BOOL if isinstance(value, bool) else I64 if isinstance(value, int) else F64


def fits(value: Operand, dtype: DType) -> bool:
    if isinstance(value, Scalar | Tensor | bool):
        return own_dtype(value) == dtype
    return dtype.is_float or (dtype.is_integer and isinstance(value, int))


def with_dtype(b: Builder, value: Any, dtype: DType, role: str) -> Operand:
    if not fits(result := operand(b, value), dtype):
        raise Refusal(f"{role} must be {dtype}, not {b.describe(value)}: use I.cast")
    return result


def common_dtype(b: Builder, values: Sequence[Operand]) -> DType:
    typed = [value.dtype for value in values if isinstance(value, Scalar | Tensor)]
    dtype = typed[0] if typed else max(map(own_dtype, values), key=lambda each: each.is_float)
    if not all(fits(value, dtype) for value in values):
        described = " and ".join(map(b.describe, values))
        raise Refusal(f"the operands must have one dtype, but are {described}: use I.cast")
    return dtype


def broadcast_shape(b: Builder, *shapes: Shape) -> Shape:
    if (result := broadcast(shapes)) is None:
        spelled = " and ".join(b.spell(shape) for shape in shapes if shape)
        raise Refusal(f"the shapes {spelled} do not broadcast: extents must be provably equal")
    return result


def positions(b: Builder, size: Size) -> Tensor:
    if size == 1:
        return mapped(b, lambda: literal(0, INDEX), INDEX, [], (1,))
    return Tensor(INDEX, (size,), b.emit(graph.IotaOp(b.extent(size))), (0,))


def _elements(
    b: Builder, operands: Sequence[tuple[Operand, DType]]
) -> Callable[..., list[SSAValue]]:
    """Gives one element of each operand, from those of the tensors among them."""
    scalars = [b.value(value) if isinstance(value, Scalar) else None for value, _ in operands]

    def elements(*of_tensors: SSAValue) -> list[SSAValue]:
        given = iter(of_tensors)
        return [
            next(given) if isinstance(value, Tensor) else scalar or literal(value, dtype)  # pyright: ignore[reportArgumentType]
            for (value, dtype), scalar in zip(operands, scalars, strict=True)
        ]

    return elements


def mapped(
    b: Builder,
    formula: Formula,
    dtype: DType,
    operands: Sequence[tuple[Operand, DType]],
    shape: Shape,
    real_axes: Sequence[int] = (),
) -> Tensor:
    """A tensor of this shape. Of its axes of size 1, the `real_axes` are in the IR too."""
    names, elements = axis_names(len(shape)), _elements(b, operands)
    tensors = [value for value, _ in operands if isinstance(value, Tensor)]
    accesses = [Access(t.value, t.indices(names[len(shape) - len(t.shape) :])) for t in tensors]
    real = [axis for axis, size in enumerate(shape) if size != 1 or axis in real_axes]
    for axis in real:
        if not any(names[axis] in access.indices for access in accesses):
            accesses.append(Access(b.emit(graph.IotaOp(b.extent(shape[axis]))), (names[axis],)))
    op = graph.MapOp(
        accesses, tuple(names[axis] for axis in real), lambda *given: formula(*elements(*given))
    )
    axes = tuple(real.index(axis) if axis in real else None for axis in range(len(shape)))
    return Tensor(dtype, shape, b.emit(op), axes)


def apply(
    b: Builder, formula: Formula, dtype: DType, *operands: tuple[Operand, DType]
) -> Scalar | Tensor:
    """Apply a formula to every element. Each operand comes with the dtype that it is to have."""
    if not any(isinstance(value, Tensor) for value, _ in operands):
        return b.scalar(dtype, formula(*_elements(b, operands)()))
    shape = broadcast_shape(b, *(shape_of(value) for value, _ in operands))
    return mapped(b, formula, dtype, operands, shape)


def laid_out(
    b: Builder, value: Operand, dtype: DType, shape: Shape, real_axes: Sequence[int] = ()
) -> Tensor:
    """A value broadcast to a shape, with its axes in the IR in their own order."""
    wanted = [axis for axis, size in enumerate(shape) if size != 1 or axis in real_axes]
    if isinstance(value, Tensor) and value.shape == shape:
        real = [axis for axis, own in enumerate(value.axes) if own is not None]
        if real == wanted and [value.axes[axis] for axis in real] == list(range(len(real))):
            return value
    return mapped(b, identity, dtype, [(value, dtype)], shape, real_axes)


def scalar(b: Builder, value: Operand, dtype: DType | None = None) -> Scalar:
    """A literal, or a tensor of one element, as a scalar."""
    if isinstance(value, Scalar):
        return value
    if isinstance(value, Tensor):
        return b.scalar(value.dtype, graph.ReadOp(value.value))
    dtype = dtype or own_dtype(value)
    return b.scalar(dtype, literal(value, dtype))


def cast(b: Builder, value: Operand, dtype: DType) -> Scalar | Tensor:
    if not isinstance(value, Scalar | Tensor):
        return scalar(b, value, dtype)
    source = value.dtype
    if source == dtype:
        return value
    return apply(b, lambda x: convert(x, source, dtype), dtype, (value, source))


def size(b: Builder, value: Any) -> Size:
    """An integer of any dtype."""
    if isinstance(value, int) and not isinstance(value, bool):
        return wrapped(int(value), 64)
    if not isinstance(value, Scalar) or not value.dtype.is_integer:
        raise Refusal(f"expected an integer, got {b.describe(value)}")
    result = scalar(b, cast(b, value, INDEX)).value
    assert not isinstance(result, SSAValue)
    return result


def bound(b: Builder, value: Any) -> Size:
    """An integer that an extent follows from, and that is therefore taken not to have wrapped."""
    return b.expanded(size(b, value))


def spelled_size(b: Builder, text: str) -> Size:
    """What a symbol stands for, or a text such as "H - 2"."""
    if text.isidentifier():
        return b.size_named(text)
    try:
        symbols = derived_extents.symbols_in(text)
    except ValueError as error:
        raise Refusal(str(error)) from None
    if unknown := [symbol for symbol in symbols if symbol not in b.named_sizes]:
        raise Refusal(f"'{text}' needs a parameter with the extent '{unknown[0]}' by itself")
    sizes = {n: x if isinstance(x, int) else Scalar.of_size(x) for n, x in b.named_sizes.items()}
    result = bound(b, derived_extents.evaluate(text, sizes, partial(binary, b)))
    if isinstance(result, int) and result < 0:
        raise Refusal(f"the extent '{text}' is negative: {result}")
    return result


def quotient(b: Builder, dividend: Size, divisor: Size) -> Size:
    """Of two sizes, rounded down."""
    if isinstance(divisor, int) and divisor > 0:
        return b.quotient(dividend, divisor)
    return size(b, binary(b, "//", Scalar.of_size(dividend), Scalar.of_size(divisor)))


def _fold(symbol: str, left: Any, right: Any) -> Any:
    is_integral = isinstance(left, int) and isinstance(right, int)
    if is_integral and symbol in ("**", "<<") and right > _MAX_LITERAL_BITS:
        raise Refusal(f"a compile-time integer has at most {_MAX_LITERAL_BITS} bits")
    try:
        result = _PYTHON_OPERATORS[symbol](left, right)
    except (ArithmeticError, TypeError, ValueError) as error:
        raise Refusal(str(error)) from None
    if isinstance(result, int) and result.bit_length() >= _MAX_LITERAL_BITS:
        raise Refusal(f"a compile-time integer has at most {_MAX_LITERAL_BITS} bits")
    return result


def _on_sizes(b: Builder, symbol: str, left: Size, right: Size) -> Scalar | bool | None:
    if (
        symbol in COMPARISONS
        and isinstance(gap := left - right, int)
        and (not gap or isinstance(left, int))
    ):
        return _PYTHON_OPERATORS[symbol](gap, 0)
    if symbol in ("maximum", "minimum") and isinstance(left, int) and isinstance(right, int):
        return Scalar.of_size((max if symbol == "maximum" else min)(left, right))
    if symbol in ("+", "-", "*") or (
        symbol in ("//", "%") and isinstance(left, int) and isinstance(right, int) and right
    ):
        result = _PYTHON_OPERATORS[symbol](left, right)
        return Scalar.of_size(wrapped(result, 64) if isinstance(result, int) else b.bounded(result))
    return None


def binary(b: Builder, symbol: str, left: Any, right: Any) -> Any:
    is_static = not any(isinstance(x, Scalar | Tensor | View) for x in leaves((left, right)))
    if is_static and symbol in ("==", "!="):
        return _fold(symbol, left, right)
    left, right = operand(b, left), operand(b, right)
    if is_static and symbol in _PYTHON_OPERATORS:
        return _fold(symbol, left, right)
    dtype = common_dtype(b, [left, right])
    if dtype.is_integer and symbol not in _MODULAR:
        for side in (left, right):
            if isinstance(side, int) and int(side) not in dtype.integers:
                raise Refusal(f"{dtype} cannot hold {side}: use I.cast")
    is_scalar = not isinstance(left, Tensor) and not isinstance(right, Tensor)
    if dtype == INDEX and is_scalar:
        exact = _on_sizes(b, symbol, size(b, left), size(b, right))
        if exact is not None:
            return exact
    if symbol == "**" and isinstance(right, Number) and right == 2:
        symbol, right = "*", left
    result = BOOL if symbol in COMPARISONS else dtype
    return apply(b, binary_formula(symbol, dtype), result, (left, dtype), (right, dtype))


def negative(b: Builder, value: Any) -> Any:
    value = operand(b, value)
    if isinstance(value, Number):
        return -value
    if not value.dtype.is_float:
        return binary(b, "-", 0, value)
    return apply(b, widened(value.dtype, arith.NegfOp), value.dtype, (value, value.dtype))


def select(b: Builder, condition: Any, true_value: Any, false_value: Any) -> Scalar | Tensor:
    condition = with_dtype(b, condition, BOOL, "a condition")
    choices = operand(b, true_value), operand(b, false_value)
    dtype = common_dtype(b, choices)
    operands = [(condition, BOOL), *((choice, dtype) for choice in choices)]
    return apply(b, widened(dtype, arith.SelectOp), dtype, *operands)

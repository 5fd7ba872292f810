"""Triton's interpreter, on NumPy's memory, in a process that may also use its compiler.

TRITON_INTERPRET=1 would change Triton for good, and only if set before the first import. So this
turns the interpreter on for one call, and mends what it gets wrong or lacks: bf16 and libdevice.
"""

from __future__ import annotations

import math
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import replace
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

import ml_dtypes
import numpy as np
import triton
import triton.language as tl
from triton.runtime import interpreter as internals

from .tensors import Window, numpy_dtype

_PROCESSORS = 4
"""Few, since the programs run one after another."""
_BF16 = np.dtype(ml_dtypes.bfloat16)
_lock = threading.RLock()
_builder: Any = internals.interpreter_builder
_OPTIONS = replace(_builder.options, sanitize_overflow=False)
"""Integers wrap, so there is no need to repeat each operation in 64 bits."""


def window(array: np.ndarray) -> Window:
    return Window.onto(array, array.ctypes.data, array, array.dtype.name)


def empty(shape: tuple[int, ...], dtype: str) -> np.ndarray:
    return np.empty(shape, numpy_dtype(dtype))


def _tensor(data: Any, dtype: Any, shape: Any = ()) -> Any:
    kind = tl.block_type(dtype, list(shape)) if shape else dtype
    return tl.tensor(internals.TensorHandle(data, dtype), kind)


def _elementwise(function: Callable[..., Any]) -> Callable[..., Any]:
    def apply(*operands: Any) -> Any:
        data = np.asarray(
            function(*(x.handle.data for x in operands)), operands[0].handle.data.dtype
        )
        return _tensor(
            data, operands[0].dtype, data.shape if any(x.shape for x in operands) else ()
        )

    return apply


def _lgamma(x: float) -> float:
    try:
        return math.lgamma(x)
    except (OverflowError, ValueError):  # At a pole.
        return math.inf


_LIBDEVICE = {
    "tanh": np.tanh,
    "asin": np.arcsin,
    "log1p": np.log1p,
    "pow": np.power,
    "erfc": np.vectorize(math.erfc, otypes=[np.float64]),
    "lgamma": np.vectorize(_lgamma, otypes=[np.float64]),
    "cyl_bessel_i0": lambda x: np.where(np.isinf(x), np.inf, np.i0(x.astype(np.float64))),
}
_TYPES = ("bool", "int8", "int16", "int32", "int64", "float16", "bfloat16", "float32", "float64")

STAND_INS = {
    "torch": SimpleNamespace(
        **{name: name for name in _TYPES},
        empty=lambda shape, dtype, device: window(empty(shape, dtype)),
        zeros=lambda shape, dtype, device: window(np.zeros(shape, dtype)),
        version=SimpleNamespace(hip=None),
        cuda=SimpleNamespace(
            device=nullcontext,
            get_device_properties=lambda _: SimpleNamespace(multi_processor_count=_PROCESSORS),
        ),
    ),
    "triton.language.extra": SimpleNamespace(
        libdevice=SimpleNamespace(**{name: _elementwise(f) for name, f in _LIBDEVICE.items()})
    ),
}
"""What a generated module imports, besides Triton itself."""


def _values(handle: Any) -> np.ndarray:
    """The interpreter holds a bf16 as its bits."""
    return handle.data.view(_BF16) if handle.dtype.scalar == tl.bfloat16 else handle.data


def _convert(source: Any, kind: Any, *_: object) -> Any:
    is_bf16, data = kind.scalar == tl.bfloat16, _values(source)
    if is_bf16 and data.dtype == np.float64:
        # ml_dtypes may round through f32, which changes nothing if that keeps an inexact bit odd.
        near = data.astype(np.float32)
        data = ((near.view(np.uint32) - (abs(near) > abs(data))) | (near != data)).view(np.float32)
    data = data.astype(_BF16 if is_bf16 else internals._get_np_dtype(kind))
    return internals.TensorHandle(data.view(np.uint16) if is_bf16 else data, kind.scalar)


def _dot(a: Any, b: Any, addend: Any, *_: object) -> Any:
    """Term by term. The last bits of BLAS's product depend on the shape of the tile."""
    left, right = (_values(factor).astype(addend.data.dtype, order="C") for factor in (a, b))
    product = np.einsum("...ik,...kj->...ij", left, right)
    return internals.TensorHandle(product + addend.data, addend.dtype.scalar)


def _splat(kind: Any, scalar: Any) -> Any:
    """Triton's own gives a comparison's result the type of its operands."""
    return internals.TensorHandle(np.full(kind.shape, scalar.data.flat[0]), kind.scalar)


def _reduce(self: Any, operands: Any) -> list[Any]:
    """By halves, where Triton's own goes element by element."""
    data, dtype = np.moveaxis(operands[0].handle.data, self.axis, 0), operands[0].dtype
    while len(data) > 1:
        data = self.combine_fn(*(_tensor(x, dtype, x.shape) for x in np.split(data, 2))).handle.data
    return [self.to_tensor(data[0], dtype)]


def _sum(self: Any, operand: Any) -> Any:
    """Triton 3.6's own does not wrap integers around."""
    data = operand.handle.data
    return self.to_tensor(data.sum(self.axis, data.dtype, keepdims=self.keep_dims), operand.dtype)


_PASSING_OVER_NAN = {
    "create_maxnumf": lambda a, b: _builder.binary_op(a, b, np.fmax),
    "create_minnumf": lambda a, b: _builder.binary_op(a, b, np.fmin),
}
"""Triton 3.6's own keep it, unlike a GPU."""


def _index(tensor: Any) -> int:
    """For a loop's bound. Triton 3.6's own fails from NumPy 2.4 on."""
    return int(tensor.handle.data.item())


def _call(function: Any, *arguments: Any, **keywords: Any) -> Any:
    if "_interpreted" not in vars(function):
        function._interpreted = internals.FunctionRewriter(function.fn).rewrite_ast()
    return function._interpreted(*arguments, **keywords)


def _argument(parameter: Any, value: Any) -> Any:
    if parameter.is_constexpr or value is None:
        return value
    if isinstance(value, Window):
        element = getattr(tl, "int1" if value.dtype == "bool" else value.dtype)
        return _tensor(np.array([value.address], np.uint64), tl.pointer_type(element))
    dtype = tl.str_to_ty(parameter.annotation_type, None)
    return _tensor(np.array([value], internals._get_np_dtype(dtype)), dtype)


def _launch(function: Any, *arguments: Any, grid: Any, **options: Any) -> None:
    given = dict(zip(function.arg_names, arguments, strict=False)) | options
    shape: Any = grid(given) if callable(grid) else grid
    (programs,), is_bare = shape, isinstance(function, internals.InterpretedFunction)
    parameters = triton.JITFunction(function.fn).params if is_bare else function.params
    passed = [_argument(parameter, given[parameter.name]) for parameter in parameters]
    _builder.set_grid_dim(programs, 1, 1)
    for program in range(programs):
        _builder.set_grid_idx(program, 0, 0)
        function(*passed)


def _launch_first(tuner: Any, *arguments: Any, **options: Any) -> None:
    _launch(tuner.fn, *arguments, **options, **tuner.configs[0].kwargs)


@contextmanager
def interpreting() -> Iterator[None]:
    patches = [
        (triton.JITFunction, {"__call__": _call, "run": _launch}),
        # What `triton.jit` gives if the user has set TRITON_INTERPRET.
        (internals.InterpretedFunction, {"__call__": _call, "run": _launch}),
        (triton.runtime.Autotuner, {"run": _launch_first}),
        (internals.ReduceOps, {"generic_reduce": _reduce, "sum": _sum}),
        (_builder, {"cast_impl": _convert, "create_fp_to_fp": _convert, "create_dot": _dot}),
        (_builder, {"create_splat": _splat, "options": _OPTIONS, **_PASSING_OVER_NAN}),
    ]
    with _lock, np.errstate(all="ignore"), ExitStack() as undo:
        for owner, members in patches:
            undo.enter_context(patch.multiple(owner, **members))
        languages = SimpleNamespace(__globals__={"tl": tl, "core": tl.core})
        undo.callback(internals._patch_lang(languages).restore)
        undo.enter_context(patch.object(tl.tensor, "__index__", _index))
        yield

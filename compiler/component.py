"""`Component`: an einsum program that can be combined with others and run."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from numbers import Integral
from typing import Any

import numpy as np

from .calling.functions import Function
from .calling.kernel import Kernel
from .compiling.options import Options
from .compiling.programs import EinsumProgram
from .dialects.ein.syntax import parse_expression
from .errors import BadTypeError, BadValueError, check_arity
from .frontends.ilang.wiring import IDENTITY, Wiring
from .runtime import arrays
from .runtime.settings import find_target, target_settings


class Tensor:
    """The plain float32 tensor of `ilang`: a number, nested lists, or flat data and a shape."""

    def __init__(self, x: Any, shape: Sequence[int] | None = None) -> None:
        if isinstance(x, np.ndarray) or arrays.is_torch(x):
            raise BadTypeError("a Tensor takes a number or lists: pass an array to exec as it is")
        array = arrays.readable(arrays.view(x, "a Tensor's data"), "f32")
        if shape is not None:
            if not isinstance(shape, Sequence) or not all(isinstance(n, Integral) for n in shape):
                raise BadTypeError(f"a shape is a sequence of integers, not {shape!r}")
            if array.ndim > 1 or min(shape, default=0) < 0 or prod(shape) != array.size:
                raise BadValueError(
                    f"shape {tuple(shape)} does not fit flat data of shape {array.shape}"
                )
            array = array.reshape(shape)
        self._array = array

    @classmethod
    def _of(cls, array: np.ndarray) -> Tensor:
        tensor = cls.__new__(cls)
        tensor._array = array
        return tensor

    @property
    def shape(self) -> tuple[int, ...]:
        return self._array.shape

    @property
    def data(self) -> list[float]:
        return self._array.ravel().tolist()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return self._array.astype(dtype or np.float32, copy=bool(copy))

    def __repr__(self) -> str:
        return f"Tensor({self.data}, shape={self.shape})"


def _float32(value: Any, role: str, keeps_gradient: bool) -> Any:
    if keeps_gradient and arrays.is_distributed(value):
        _float32(value.to_local(), role, keeps_gradient)
        return value
    is_kept = keeps_gradient and arrays.is_torch(value) and arrays.needs_gradient(value)
    array = arrays.view(value.detach() if is_kept else value, role)
    if arrays.is_torch(value) and array.dtype != np.float32:
        raise BadTypeError(f"{role} is {value.dtype}: use float32, or kopt.compile for other types")
    return value if is_kept else arrays.readable(array, "f32")


def _output(value: Any, role: str) -> Any:
    array = arrays.view(value, role) if arrays.is_torch(value) else value
    if (
        not isinstance(array, np.ndarray)
        or array.dtype != np.float32
        or not array.flags.c_contiguous
    ):
        raise BadTypeError(f"{role} must be a contiguous float32 NumPy array or CPU torch tensor")
    return value


class Component:
    """An immutable program with ordered inputs and outputs, made from one einsum expression.

    >>> matmul = Component("ik*kj~ijk") >> "+ijk~ij"
    >>> matmul.exec([[1, 2]], [[3], [4]])
    Tensor([11.0], shape=(1, 1))
    """

    __slots__ = ("_kernels", "_wiring")

    def __init__(self, src: str) -> None:
        if not isinstance(src, str):
            raise BadTypeError(f"expected an einsum string, not {type(src).__name__}")
        self._wiring = Wiring.of(parse_expression(src))
        self._kernels: dict[object, Kernel] = {}

    @classmethod
    def _of(cls, wiring: Wiring) -> Component:
        component = cls.__new__(cls)
        component._wiring, component._kernels = wiring, {}
        return component

    def __reduce__(self) -> tuple[Any, ...]:
        return Component._of, (self._wiring,)

    def __repr__(self) -> str:
        return f"<Component of {[node.expression.text for node in self._wiring.nodes]}>"

    def chain(self, other: Component | str) -> Component:
        """`f >> g`: f's outputs feed g. Those left over come first among the outputs."""
        return Component._of(self._wiring.chain(_wiring_of(other)))

    def compose(self, other: Component | str) -> Component:
        """`g << f`: f's outputs feed g. Those left over come last among the outputs."""
        return Component._of(self._wiring.compose(_wiring_of(other)))

    def fanout(self, other: Component | str) -> Component:
        """`f & g`: both read the same inputs."""
        return Component._of(self._wiring.fanout(_wiring_of(other)))

    def pair(self, other: Component | str) -> Component:
        """`f | g`: side by side, each with its own inputs."""
        return Component._of(self._wiring.pair(_wiring_of(other)))

    def swap(self) -> Component:
        """`~f`: exchange the first two outputs."""
        return Component._of(self._wiring.swap())

    __rshift__, __lshift__, __and__, __or__, __invert__ = chain, compose, fanout, pair, swap

    def output_shapes(self, *inputs: Any) -> list[tuple[int, ...]]:
        self._wiring.input_ranks()
        return self._wiring.output_shapes(
            [tuple(x.shape) for x in self._read(inputs, keeps_gradients=True)]
        )

    def exec(self, *inputs: Any) -> Any:
        """Run in float32. Gives a `Tensor`, or a tuple of them."""
        return arrays.none_one_or_tuple([Tensor._of(array) for array in self._run(inputs)])

    def exec_numpy(self, *inputs: Any) -> Any:
        return arrays.none_one_or_tuple(self._run(inputs))

    def exec_torch(self, *inputs: Any) -> Any:
        results = self._run(inputs, keeps_gradients=True)
        return arrays.none_one_or_tuple(
            [each if arrays.is_torch(each) else arrays.to_torch(each) for each in results]
        )

    def into(self, outputs: Any, *inputs: Any) -> Any:
        """Fill one output, or a list or tuple of them, and return it."""
        outputs = outputs if isinstance(outputs, list | tuple) else [outputs]
        outputs = [_output(value, f"output {number}") for number, value in enumerate(outputs)]
        return self._kernel()(*self._read(inputs, keeps_gradients=True), out=outputs)

    def _code(self) -> str:
        """The generated source, which needs no shapes."""
        return self._kernel().source

    def _kernel(self) -> Kernel:
        if (settings := target_settings()) not in self._kernels:
            options = Options(find_target(None))
            self._kernels[settings] = Function(EinsumProgram(self._wiring), options)
        return self._kernels[settings]

    def _read(self, inputs: Sequence[Any], keeps_gradients: bool) -> list[Any]:
        check_arity(len(inputs), self._wiring.arity, self._wiring.locate_input)
        return [_float32(x, f"input {n}", keeps_gradients) for n, x in enumerate(inputs)]

    def _run(self, inputs: Sequence[Any], keeps_gradients: bool = False) -> Sequence[Any]:
        return arrays.as_tuple(self._kernel()(*self._read(inputs, keeps_gradients)))


def _wiring_of(program: Component | str) -> Wiring:
    return (program if isinstance(program, Component) else Component(program))._wiring


I = Component._of(IDENTITY)
"""Forwards one input of any rank."""

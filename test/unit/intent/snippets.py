"""Kernels made from text, the way a notebook makes them from a cell."""

from textwrap import dedent, indent

import numpy as np
from support.kernels import define

import kopt

_KINDS = {"f": "f", "i": "i", "u": "u", "V": "bf"}


def kernel_of(parameters, body, **names):
    body = indent(dedent(body).strip("\n"), "    ")
    return define(f"@intent.kernel\ndef kernel({parameters}):\n{body}\n", **names)


def dtype_of(array):
    dtype = array.dtype
    return "I.bool" if dtype.kind == "b" else f"I.{_KINDS[dtype.kind]}{8 * dtype.itemsize}"


def assert_expressions(table, inputs, *, is_static=False, names=None, rtol=0.0, atol=0.0):
    """Compute all the expressions in one kernel. Each must have its value's dtype and shape.

    Unless the shapes are static, an axis of 5 has the symbol N5, which is also a variable.
    """
    parameters, lines, expected = [], [], [np.asarray(value) for value in table.values()]
    for name, array in inputs.items():
        shape = tuple(n if is_static or n == 1 else f"N{n}" for n in array.shape)
        parameters.append(f"{name}: I.In[{dtype_of(array)}, {shape}]")
        lines += [f"N{n} = {name}.shape[{axis}]" for axis, n in enumerate(array.shape)]
    for number, (text, value) in enumerate(zip(table, expected, strict=True)):
        parameters.append(f"out{number}: I.Out[{dtype_of(value)}, {value.shape}]")
        parameters.append(f"shape{number}: I.Out[I.index, ({value.ndim},)]")
        axes = range(value.ndim)
        lines.append(f"value = {text}")
        lines.append(
            f"out{number}[({''.join(f'I.domain(0, value.shape[{n}]),' for n in axes)})] = value"
        )
        lines += [f"shape{number}[{n}] = value.shape[{n}]" for n in axes]
    kernel = kernel_of(", ".join(parameters), "\n".join(lines), **(names or {}))
    results = kopt.compile(kernel)(*inputs.values())
    for text, value, result, shape in zip(
        table, expected, results[::2], results[1::2], strict=True
    ):
        assert tuple(shape) == value.shape, text
        if value.dtype.kind in "biu":
            np.testing.assert_array_equal(result, value, err_msg=text)
        else:
            wide = (each.astype(np.float64) for each in (result, value))
            np.testing.assert_allclose(*wide, rtol, atol, err_msg=text)

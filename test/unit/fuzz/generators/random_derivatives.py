"""The gradient of another generator's program, which finite differences must confirm."""

from copy import copy
from unittest.mock import patch

import numpy as np
from support import as_tuple
from xdsl.context import Context
from xdsl.dialects import arith

import kopt
from fuzz.cases import Case, Refused
from fuzz.evaluated import chunk_for
from kopt.api import as_program
from kopt.compiling.lowering import sole_function
from kopt.dialects.function import Mark, has_mark
from kopt.dialects.graph import ContractOp, tensor_type
from kopt.dialects.verify import verify_module
from kopt.passes.gradient import Gradient
from kopt.passes.gradient.parameters import write_results
from kopt.passes.to_graph import to_graph
from kopt.reference.evaluator import Evaluator
from kopt.reference.scalars import dtype_of
from kopt.runtime import arrays
from kopt.runtime.shapes import bound_sizes, size_of

_ROUNDING = (arith.AddfOp, arith.SubfOp, arith.MulfOp, arith.DivfOp, ContractOp)


class _Captured(Exception):
    pass


def _is_float(array):
    return array.dtype in arrays.ELEMENTS


class _Rounding(Evaluator):
    def __init__(self, sizes, rounded):
        super().__init__(sizes, chunk_for(sizes.values()))
        self.rounded = rounded

    def _op(self, op, operands):
        results = super()._op(op, operands)
        return list(map(self.rounded, results)) if isinstance(op, _ROUNDING) else results


def _evaluated(function, inputs, rounded=lambda x: x):
    """All that a function writes, in float64."""
    given = [x for x in function.args if not has_mark(x, Mark.OUT)]
    sizes = bound_sizes([tensor_type(x).shape for x in given], [x.shape for x in inputs])
    values, memory = iter(inputs), []
    for argument in function.args:
        shape, element = tensor_type(argument).data
        value = (
            np.zeros([size_of(n, sizes, "") for n in shape])
            if argument not in given
            else next(values)
        )
        memory.append(np.array(value, dtype_of(element)))
    _Rounding(sizes, rounded).region(function.body, *memory)
    is_written = (x not in given or has_mark(x, Mark.INOUT) for x in function.args)
    return [x for x, written in zip(memory, is_written, strict=True) if written]


class Derivative:
    """Of a program at some inputs, with random cotangents."""

    def __init__(self, program, inputs):
        self.program, self.inputs, source = (
            program,
            list(map(np.asarray, inputs)),
            as_program(program),
        )
        elements = [arrays.ELEMENTS.get(x.dtype) for x in self.inputs]
        is_function = source.output_count
        types = (
            source.input_types([x.shape for x in self.inputs], elements) if is_function else None
        )
        forward, backward = source.module(types), source.module(types)
        for each in to_graph():
            each.apply(Context(), forward)
        write_results(forward := sole_function(forward))
        self.forward, self.noise = forward, np.random.default_rng(1)
        self.outputs = _evaluated(forward, self.inputs)
        floats = [x for x in self.outputs if _is_float(x)]
        is_finite = all(np.isfinite(x).all() for x in floats)
        if not floats or not any(map(_is_float, self.inputs)) or not is_finite:
            raise Refused("it has no gradient")
        # Sixteenths are exact in every type.
        self.cotangents = [self.noise.integers(-16, 17, x.shape) / 16 for x in floats]
        try:
            Gradient().apply(Context(), backward)
        except kopt.Error as error:
            if any(f"cannot differentiate {what}" in str(error) for what in ("an atomic", "i0")):
                raise Refused(str(error)) from None
            raise
        verify_module(backward)
        self.backward = sole_function(backward)

    def gradients(self, rounded=lambda x: x):
        given = (x.astype(np.float64) if _is_float(x) else x for x in self.inputs)
        return _evaluated(
            self.backward, [np.asarray(rounded(x)) for x in (*given, *self.cotangents)], rounded
        )

    def _moved(self, number, by):
        inputs = [
            x.astype(np.float64) + by if n == number else x for n, x in enumerate(self.inputs)
        ]
        return self._weighted(_evaluated(self.forward, inputs))

    def _weighted(self, outputs):
        pairs = zip(filter(_is_float, outputs), self.cotangents, strict=True)
        return sum(np.sum(x * g) for x, g in pairs)

    def confirmed(self):
        """Ties can cancel and hide their kinks, but a wrong rule is wrong beside them too."""
        try:
            return self._confirmed_here()
        except AssertionError:
            beside = copy(self)
            beside.inputs = [
                x + 2.0**-13 * self.noise.uniform(-1, 1, x.shape) if _is_float(x) else x
                for x in self.inputs
            ]
            beside.outputs = _evaluated(self.forward, beside.inputs)
            beside._confirmed_here()
            raise Refused("it has a kink here") from None

    def _confirmed_here(self):
        """Along one random direction for each input, unless it meets a kink."""
        floats = [n for n, x in enumerate(self.inputs) if _is_float(x)]
        gradients, step, here = self.gradients(), 2.0**-22, self._weighted(self.outputs)
        size = sum(np.abs(x).sum() for x in self.outputs if _is_float(x))
        for number, gradient in zip(floats, gradients, strict=True):
            direction = self.noise.uniform(-1, 1, gradient.shape)
            ahead, behind = ((self._moved(number, direction * h) - here) / h for h in (step, -step))
            error = 1e-5 * np.abs(gradient * direction).sum() + 1e-14 * size / step + 1e-9
            if not abs(ahead - behind) <= 100 * error:
                raise Refused("it has a kink here")
            slope = np.sum(gradient * direction)
            assert abs(slope - (ahead + behind) / 2) <= error + abs(ahead - behind), (
                f"input {number} has the slope {slope}, but differences give {ahead} and {behind}"
            )
        return gradients

    def run(self, target):
        outputs, pullback = kopt.compile(self.program, target).vjp(*self.inputs)
        given = iter(self.cotangents)
        seeds = [next(given).astype(x.dtype) if _is_float(x) else None for x in as_tuple(outputs)]
        return [np.asarray(x) for x in pullback(*seeds) if x is not None]


def of(generator):
    def case(rng, room):
        def capture(program, *inputs, **_):
            raise _Captured(program, inputs)

        def untied(x):
            x = np.asarray(x)
            return noise.uniform(-1, 1, x.shape).astype(x.dtype) if _is_float(x) else x

        forward, noise = generator(rng, room // 4), np.random.default_rng(0)
        made = []

        def derivative():
            if not made:
                try:
                    with patch.object(kopt.reference, "evaluate", capture):
                        (forward.evaluate or list)()
                except _Captured as found:
                    made.append(Derivative(found.args[0], list(map(untied, found.args[1]))))
                else:
                    raise Refused("the evaluator does not take it")
            return made[0]

        return Case(
            f"the gradient of\n{forward.text}",
            lambda target: derivative().run(target),
            lambda: derivative().confirmed(),
            lambda rounded: derivative().gradients(rounded),
            forward.slack,
        )

    return case

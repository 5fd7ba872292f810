"""Programs of any number of ops, long or wide, each as a function that compiles it."""

import cProfile
import operator
from functools import reduce

import numpy as np

import kopt
from kopt import Component as i
from kopt import I, Tensor
from kopt.compiling.lowering import lower
from kopt.compiling.options import Options
from kopt.compiling.programs import EinsumProgram
from kopt.frontends.ilang.program_text import parse_program
from kopt.targets import TARGETS
from support.kernels import define

_MATRIX = "tensor<?x?xf32>"


def _source(program, target="c"):
    return kopt.compile(program, target).source


def einsum_chain(count):
    return _source(reduce(operator.rshift, [i("-ij~ij"), i("^ij~ij")] * (count // 2)))


def einsum_layers(count, target="c"):
    layer = (I & "+ij~i") >> "ij/i~ij" >> (I & I) >> "ik*kj~ijk" >> "+ijk~ij"
    return _source(reduce(operator.rshift, [layer] * (count // 4)), target)


def triton_layers(count):
    return einsum_layers(count, "triton")


def einsum_wide(count):
    return _source(reduce(operator.or_, [i("+ij~i"), i("^ij~ij")] * (count // 2)))


def einsum_text(count):
    program = EinsumProgram(parse_program(" >> ".join(["ij+ij~ij"] * count)))
    return lower(program.module(), Options(TARGETS["c"]())).source


def _intent(lines, parameters=""):
    body = "".join(f"    {line}\n" for line in lines)
    head = f'x: I.In[I.f32, ("M", "N")], y: I.InOut[I.f32, ("M", "N")]{parameters}'
    return _source(define(f"@intent.kernel\ndef kernel({head}):\n{body}"))


def intent_chain(count):
    return _intent(["t = x[:, :]", *["t = I.exp(t) * x[:, :]"] * (count // 2), "y[:, :] = t"])


def intent_scalars(count):
    steps = ["    t = t * x[m, 0] + 1.0"] * (count // 2)
    loop = "for m in I.parallel(I.domain(0, x.shape[0])):"
    return _intent([loop, "    t = x[m, 0]", *steps, "    y[m, 0] = t"])


def intent_updates(count):
    return _intent(f"y[{n}, :] = y[{n + 1}, :] + x[{n}, :]" for n in range(count // 4))


def intent_reads(count):
    return _intent(
        ["t = y[0, :]", *(f"t = t + y[{n}, :]" for n in range(count // 3)), "y[0, :] = t"]
    )


def intent_wide(count):
    numbers = range(count // 3)
    outputs = "".join(f', y{n}: I.Out[I.f32, ("M", "N")]' for n in numbers)
    return _intent((f"y{n}[:, :] = x[:, :] * {n}.5" for n in numbers), outputs)


def linalg_chain(count):
    types = f"{_MATRIX}, {_MATRIX}"
    ops = "".join(
        f"%v{n + 1} = linalg.matmul ins(%v{n}, %w : {types}) outs(%v{n} : {_MATRIX}) -> {_MATRIX}\n"
        for n in range(count // 2)
    )
    head = f"func.func @f(%v0: {_MATRIX}, %w: {_MATRIX}) -> {_MATRIX}"
    return _source(f"{head} {{\n{ops}return %v{count // 2} : {_MATRIX}\n}}")


def sparse_operands(count):
    return kopt.einsum(",".join(["ij"] * count) + "->i", *[np.ones((2, 2))] * count, target="numpy")


def lazy_chain(count):
    x = Tensor(np.ones((2, 2), np.float32))
    return reduce(lambda t, n: t.tanh() if n % 2 else t * x, range(count), x).realize()


def lazy_wide(count):
    tensors = [Tensor(np.ones(2, np.float32)) for _ in range(count)]
    for tensor in tensors:
        tensor += 1
    return Tensor.realize(*tensors)


PROGRAMS = [
    *(einsum_chain, einsum_layers, einsum_wide, einsum_text, triton_layers),
    *(intent_chain, intent_scalars, intent_updates, intent_reads, intent_wide),
    *(linalg_chain, sparse_operands, lazy_chain, lazy_wide),
]


def calls_made(program, count):
    """Calls measure work as a clock would, but alike on every run."""
    with cProfile.Profile() as profile:
        program(count)
    return sum(entry.callcount for entry in profile.getstats())

"""Random programs with properties that hold exactly, or within a fixed number of roundings.

The other generators allow what a formula's own sensitivity explains, which hides these faults.
"""

import os
from unittest.mock import patch

import ml_dtypes
import numpy as np
from support.kernels import define

import kopt
from fuzz.cases import Case
from kopt import Tensor

_EPSILON = 2.0**-23
_STEPS = (
    *("{0} * {1} + {2}", "{0} * {0} + {1} * {1}", "{0} * 0.1", "{0} * 0.37 - {1}"),
    *("({0}.abs() + 1.25).log()", "({0} * 0.3).exp()", "{0}.tanh() * {1}", "{0}.gelu() - {1}"),
    *("{0} / ({1} * {1} + 1)", "{0}.abs() ** 1.7", "{0}.sin() * {1} + {2}"),
)
_STARTS = (
    "a",
    "p @ q.T",
    "p @ r",
    "(p[:, None] - q[None]).square().sum(-1)",
    "(p[:, :, None] * r[None]).max(1)",
    "(p[:, None] @ r[None]).reshape(a.shape)",
    "(p @ q.repeat(2, 1).T).reshape(-1, 2, a.shape[1])[:, 1]",
)


def _case(text, properties):
    """`properties` gives, by name, whether each holds."""

    def run(target):
        with patch.dict(os.environ, KOPT_TARGET=target):
            broken = [name for name, holds in properties().items() if not np.all(holds)]
        assert not broken, f"this does not hold: {', '.join(broken)}"
        return []

    return Case(text, run, None, lambda _: [])


def _numbers(rng):
    return np.random.default_rng(rng.randrange(2**30))


def _is_near(got, exact, roundings, epsilon=_EPSILON):
    return np.abs(np.float64(got) - exact) <= roundings * epsilon * np.abs(exact)


def same_bits(rng, room):
    """A value that is computed twice, in one kernel or in two, is the same both times."""
    rows, columns = (rng.choice((4, 1, 37, 64, 130, 300)) for _ in range(2))
    rows = max(1, min(rows, room // 10 // columns))
    depth = max(2, min(rng.choice((3, 20, 64, 100, 257, 1700)), 40 * room // (rows * columns)))
    formula = rng.choice(_STARTS)
    for _ in range(rng.choice((1, 0, 2, 3))):
        formula = rng.choice(_STEPS).format(f"({formula})", *rng.choices("bca", k=2))
    axis, offset = rng.choice((0, 1)), rng.choice((0, -1e9, 3e4))
    dtype, is_apart = rng.choice((np.float32,) * 3 + (np.float64,)), rng.random() > 0.5
    # As the manual says, a program that takes one column of a product sums it alone.
    is_apart &= columns > 1 or "[:, 1]" not in formula
    numbers = _numbers(rng)
    shapes = dict.fromkeys("abc", (rows, columns))
    shapes |= {"p": (rows, depth), "q": (columns, depth), "r": (depth, columns)}
    arrays = {name: numbers.uniform(-1, 1, shape).astype(dtype) for name, shape in shapes.items()}
    arrays["p"] /= depth**0.5
    is_trained, is_picked = rng.random() > 0.6, rng.random() > 0.5

    def found_by_the_backward():
        """How many of each row's elements it takes for the maximum that the forward kept."""
        tensors = {name: Tensor(x, requires_grad=name in "pqr") for name, x in arrays.items()}
        shape = [(1, columns), (rows, 1)][axis]
        value, gate = eval(formula, {}, tensors), Tensor(np.ones(shape, dtype), requires_grad=True)
        picked = (value == value.max(axis, keepdim=True)).where(value + gate, 0).sum(axis)
        picked.realize().sum().backward()
        return gate.grad.realize(*(x.grad for x in tensors.values() if x.grad is not None)).numpy()

    def properties():
        tensors = {name: Tensor(array) for name, array in arrays.items()}
        value, again, third, fourth = (eval(formula, {}, tensors) for _ in range(4))
        peak = value.max(axis, keepdim=True)
        if is_apart:
            peak.realize()
        position = again.argmax(axis).numpy()
        weights = ((third + offset) * 48**-0.5).softmax(axis).numpy()
        holds = {
            "some element equals the maximum": (value == peak).sum(axis).numpy() >= 1,
            "a position is in range": position < (rows, columns)[axis],
            "softmax sums to 1": _is_near(weights.sum(axis, np.float64), 1, 16),
        }
        if not np.all(holds["softmax sums to 1"]):  # An infinite score makes NaN of its row.
            holds["softmax sums to 1"] |= np.isposinf(peak.numpy()).squeeze(axis)
        if is_apart:
            holds["the maximum is that of the elements"] = (
                fourth.numpy().max(axis, keepdims=True) == peak.numpy()
            )
        if is_picked and np.all(holds["a position is in range"]):
            at, scores = Tensor.arange((columns, rows)[axis]), eval(formula, {}, tensors)
            best = scores[(at, Tensor(position))[:: 1 if axis else -1]]
            holds["the element at the position is the maximum"] = (best == scores.max(axis)).numpy()
        if is_trained:
            holds["the backward finds the maximum"] = found_by_the_backward() >= 1
        return holds

    sizes = f"{rows} x {columns} x {depth} in {dtype.__name__}, along {axis}, offset {offset}"
    return _case(f"{formula}\n{sizes}{', realized apart' * is_apart}", properties)


_RATIOS = (
    "(w / w.sum(1, keepdim=True) * y).sum(1)",
    "(y * (w / w.sum(1, keepdim=True))).sum(1)",
    "(w * (1 / w.sum(1, keepdim=True)) * y).sum(1)",
    "(w / w.sum(1, keepdim=True)) @ y.T",
    "(w / w.sum(1, keepdim=True) * y / w.sum(1, keepdim=True) * w).sum(1)",
    "(w[:, :, None] * (1 / w).T[None] * y[0][:, None]).sum(1)",
    "(w[:, :, None] * (1 / w).T[None] * y[0, 0]).sum(1)",
)


def extreme_scales(rng, room):
    """No rewrite overflows or underflows where the formula as written does not."""
    formula, numbers = rng.choice(_RATIOS), _numbers(rng)
    shape = rng.choice((3, 1, 40)), max(2, min(rng.choice((2, 70, 1500)), room // 100))
    powers = [rng.choice((100, -100, 0, 60, -60)) for _ in range(2)]
    w, y = (np.float32(numbers.uniform(1, 2, shape) * 2.0**power) for power in powers)
    in_numpy = formula.replace("keepdim", "keepdims")
    with np.errstate(all="ignore"):
        exact = eval(in_numpy, {"w": np.float64(w), "y": np.float64(y)})
        is_in_range = _is_near(eval(in_numpy, {"w": w, "y": y}), exact, 64)

    def properties():
        got = eval(formula, {"w": Tensor(w).abs(), "y": Tensor(y)}).numpy()
        return {"it has the formula's range": _is_near(got, exact, 64) | ~is_in_range}

    return _case(f"{formula}\n{shape}, w near 2**{powers[0]} and y near 2**{powers[1]}", properties)


_RUNNING = """
    @intent.kernel
    def kernel(x: I.In[I.f32, ("N", "W")], out: I.Out[I.f32, ("N", "W")]):
        out[:] = {}
"""


def _attended(x):
    keys = np.zeros_like(x)[None, None]
    return kopt.ops.attention(keys[:, :, :1], keys, x[None, None])[0, 0, 0] * len(x)


_LONG = {
    "sum down": lambda x: Tensor(x).sum(0).numpy(),
    "sum along": lambda x: Tensor(x.T.copy()).sum(1).numpy(),
    "vector times matrix": lambda x: (Tensor(np.ones(len(x), x.dtype)) @ Tensor(x)).numpy(),
    "product": lambda x: kopt.einsum("ki,kj->ij", np.ones_like(x), x)[0],
    "product along": lambda x: kopt.einsum("ik,jk->ij", np.ones_like(x).T.copy(), x.T.copy())[0],
    "attention": _attended,
    "cumsum": lambda x: kopt.compile(define(_RUNNING.format("I.cumsum(x[:], axis=0)")))(x)[-1],
    "scan": lambda x: kopt.compile(
        define(_RUNNING.format("I.scan(x[:], 0, 0.0, I.add, inclusive=True)"))
    )(x)[-1],
}


def long_axes(rng, room):
    """Equal terms all round the same way, so a sum that goes in a row drifts at once."""
    name, width = rng.choice(list(_LONG)), rng.choice((3, 1, 16, 20))
    is_stepped = name in ("cumsum", "scan") and room < 100_000
    length = rng.choice((1, 2, 3)) * (room // 4 if is_stepped else 12 * room // width)
    length, term = length + rng.randrange(100), np.float32(rng.choice((0.1, 0.7, 1e-20, 1.1e15)))

    def properties():
        got = _LONG[name](np.full((length, width), term))
        return {"the error is a few roundings": _is_near(got, length * np.float64(term), 40)}

    return _case(f"{name} of {length} x {width} times {term}", properties)


_COMPOSITES = (
    *("x.sigmoid()", "x.silu()", "x.gelu()", "x.abs().rsqrt()", "x / 65536", "x * 1e-5"),
    *("x.std(1)", "x.var(1)", "x.mean(1)", "x.softmax()", "x.log_softmax()", "x.layernorm()"),
)


def narrow_types(rng, room):
    """An op on 16-bit floats is that op in f32, rounded once. Integers are summed in 64 bits."""
    formula, numbers = rng.choice(_COMPOSITES), _numbers(rng)
    dtype, spread = rng.choice((np.float16, ml_dtypes.bfloat16)), rng.choice((12, 1, 300))
    x = numbers.uniform(-spread, spread, (5, rng.choice((33, 3, 200)))).astype(dtype)
    whole = rng.choice((np.int32, np.uint8, np.int16))
    counts = np.full(room // 50, np.iinfo(whole).max, whole)

    def properties():
        wide = eval(formula, {"x": Tensor(np.float32(x))}).numpy()
        got, info = np.float64(eval(formula, {"x": Tensor(x)}).numpy()), ml_dtypes.finfo(dtype)
        slack = float(info.eps) / 2 * 1.01 * np.abs(wide) + float(info.smallest_subnormal)
        return {
            "it rounds once": (np.abs(got - wide) <= slack) | (got == wide.astype(dtype)),
            "an integer sum is exact": Tensor(counts).sum().item() == counts.sum(dtype=np.int64),
            "rand is below 1": Tensor.rand(room, dtype=dtype).numpy() < 1,
        }

    return _case(f"{formula}\n{x.shape} in {dtype.__name__}, up to {spread}", properties)

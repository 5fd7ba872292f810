"""Random products whose factor is a formula of narrow memory."""

from types import SimpleNamespace

import numpy as np
from ml_dtypes import bfloat16, float8_e4m3fn, float8_e5m2
from support.kernels import define

import kopt
from fuzz.cases import Case

INTEGERS = {f"{kind}{8 * size}": f"{kind}{size}" for kind in "ui" for size in (1, 2, 4)}
IN_NUMPY = SimpleNamespace(
    **INTEGERS,
    f32="f4",
    f16="f2",
    index="i8",
    cast=lambda x, kind: np.asarray(x).astype(kind),
    select=np.where,
    minimum=np.minimum,
    maximum=np.maximum,
    abs=np.abs,
)
_FLOATS = {"f16": np.float16, "bf16": bfloat16, "f8e4m3fn": float8_e4m3fn, "f8e5m2": float8_e5m2}
KERNEL = """
@intent.kernel
def kernel(
    x: I.In[I.f32, ("M", "K")], q: I.In[I.{kind}, ("A", "B")], s: I.In[I.{narrow}, ("C", "D")],
    t: I.In[I.f32, ({entries},)], y: I.Out[I.f32, ("M", {columns})],
):
    n, k = I.indices(I.domain(0, {columns}))[:, None], I.indices(I.domain(0, x.shape[1]))[None, :]
    y[...] = I.matmul(x, {formula}, transpose_rhs=True, acc_dtype=I.f32)
"""


def random_step(random, code, kind, field):
    bits, small = int(kind[1:]), random.randint(1, 9)
    count = f"I.cast({field}, I.{kind}) * {random.choice([1, 2])} % {bits}"
    return random.choice(
        [
            f"({code} >> {count})",
            f"({code} << {random.randrange(bits)})",
            f"({code} & {random.choice([3, 7, 15, 21, 63])})",
            f"({code} {random.choice('+-*^|')} {small})",
            f"({code} {random.choice(['//', '%'])} {random.choice([2, 3, 16])})",
            f"I.{random.choice(['minimum', 'maximum'])}({code}, {small})",
            f"I.select({field} == 0, {code} & 15, {code} >> 4)",
            f"I.select({code} > {small}, {code} - 16, {code})",
        ]
    )


def random_formula(random, kind, entries):
    """Of the positions `n` and `k`, packed along either, and laid out either way."""
    packed, other = random.choice(["kn"] * 4 + ["nk"])
    count, half = random.choice([1, 2, 4, 8]), random.choice([8, 16, 64])
    place, field = random.choice(
        [
            (f"{packed} // {count}", f"{packed} % {count}"),
            (f"{packed} // {2 * half} * {half} + {packed} % {half}", f"{packed} // {half} % 2"),
        ]
    )
    order = random.choice([1, 1, -1])
    code = f"q[{', '.join([other, place][::order])}]"
    for _ in range(random.randint(0, 3)):
        code = random_step(random, code, kind, field)
        if random.randrange(3) == 2:
            code = f"I.cast({code}, I.{(kind := random.choice([*INTEGERS]))})"
    value = random.choice(
        [f"I.cast({code}, I.f32)"] * 2 + [f"t[I.cast({code} % {entries}, I.index)]"]
    )
    group = f"k // {random.choice([8, 16, 32, 48, 128])}"
    scale = f"I.cast(s[{', '.join(['n', group][::order])}], I.f32)"
    return random.choice(
        [
            f"{value} * {scale}",
            f"({value} - 8.0) * {scale}",
            f"({value} - {scale}) * {scale}",
            f"{scale} * {value} + I.abs({scale})",
            f"I.cast(I.cast(I.minimum(I.abs({value}), 99.0) / 7.0, I.f16), I.f32)",
        ]
    )


def case(rng, room):
    kind, narrow = rng.choice([*INTEGERS]), rng.choice([*_FLOATS])
    entries, is_large = rng.choice([4, 13, 16, 50]), room > 10_000
    rows = rng.choice([1, 1, 3, 5, 8, 20, 70][: 7 if is_large else 4])
    columns = rng.choice([48, 83, 300] if is_large else [5, 17])
    depth = rng.choice([128, 256, 301] if is_large else [32, 45])
    formula, numbers = (
        random_formula(rng, kind, entries),
        np.random.default_rng(rng.randrange(2**30)),
    )
    text = KERNEL.format(
        kind=kind, narrow=narrow, entries=entries, columns=columns, formula=formula
    )
    x, s, t = (numbers.standard_normal(n, np.float32) for n in ((rows, depth), (320, 320), entries))
    given = {"q": numbers.integers(2**32, size=(320, 320)).astype(INTEGERS[kind])}
    given |= {"s": s.astype(_FLOATS[narrow]), "t": t}

    def run(target):
        positions = {"n": np.arange(columns)[:, None], "k": np.arange(depth)[None, :]}
        weights = eval(formula, {"I": IN_NUMPY, **given, **positions}).astype(np.float64)
        found = kopt.compile(define(text), target)(x, *given.values())
        slack = 2e-6 * (np.abs(x) @ (np.abs(weights) + 8).T).max()
        np.testing.assert_allclose(found, x @ weights.T, rtol=0, atol=slack)
        return []

    return Case(f"{text}\n{rows} rows of {depth}", run, None, lambda _: [])

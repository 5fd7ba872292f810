"""Random loops over tokens. Most update their states linearly, and some just fail to."""

from textwrap import indent
from types import SimpleNamespace

import numpy as np
from support.kernels import define

import kopt
from fuzz.arrays import DTYPES, Array
from fuzz.cases import Case, random_options
from kopt.intent import language as I

_AXES = {"qs": "HNK", "ks": "HNK", "ws": "HNK", "vs": "HNV", "gs": "HN", "first": "HKV"}
_HEAD = """
@intent.kernel
def kernel({inputs}, ids: I.In[I.i32, ("H", "N")],
           out: I.Out[T, {out}], last: I.Out[T, ("H", "K", "V")]):
    H, N, K = qs.shape
    V = vs.shape[2]
    share = 1.0 / I.cast(K + 1, T)
    for h in I.parallel(I.domain(0, H)):
"""
_FED_BACK_ROUNDINGS = 8
"""Of the first state, which is about 1. What erases it in the product form cancels against it."""
_NUMPY = SimpleNamespace(
    cast=lambda x, _: np.float64(x),
    indices=lambda x: np.array(x, int),
    domain=range,
    zeros=lambda shape, _: np.zeros(shape),
    outer=np.outer,
    select=np.where,
    transpose=np.transpose,
    tanh=np.tanh,
    matmul=lambda a, b, acc_dtype: a @ b,
    vecmat=lambda a, b, acc_dtype: a @ b,
    reduce=SimpleNamespace(sum=np.sum),
)


class _Body:
    """No step enlarges the state. `R` is the state with its rows first, however it is kept."""

    def __init__(self, rng):
        self.rng, self.turn = rng, rng.choice(("", "I.transpose"))

    def rows(self):
        return self.rng.choice(("k", "q", "(g * k)", "(w * k)", "(k / 2.0 - q / 2.0)", "z", "old"))

    def columns(self):
        return self.rng.choice(("v", "(v * g)", "(v * v)", "(v * (0.5 * total))"))

    def read(self, rows=None):
        rows = f"(share * {rows or self.rows()})"
        forms = f"I.vecmat({rows}, R, acc_dtype=T)", f"I.reduce.sum(R * {rows}[:, None], axis=0)"
        return self.rng.choice(forms)

    def step(self):
        pick, rows = self.rng.choice, self.rows()
        gate = pick(
            ("g", "0.5", "w[:, None]", "(1.0 - g * g)", "-w[:, None]", "v", "I.outer(w, v)")
        )
        steps = [
            f"R = {gate} * R",
            f"R = R + I.outer({rows}, {self.columns()}) * 0.125",
            f"R = R + I.outer({rows}, g * g * ({self.columns()} * 0.125 - {self.read(rows)}))",
            f"R = 0.5 * (R - {self.rows()}[:, None] * {self.read()})",
            f"R = I.matmul(eye - share * I.outer({rows}, {rows}), R, acc_dtype=T)",
            f"o = o + {self.read()}",
        ] * 3 + [
            f"R = I.select({pick(('g > -0.75', '(w > -0.75)[:, None]', 't % 5 != 3'))}, R, 0.0)",
            f"if ids[h, t] % 3 == 0:\n    R = R * {gate}\nelse:\n    R = R / 2.0 + I.outer(k, v)",
            "if t > 0:\n    R = R * gs[h, t - 1]",
            "z = w * z * 0.5 + k * 0.5",
            "total = total * 0.5 + g",
            "old = q",
            "o = o * I.tanh(I.reduce.sum(o, axis=0))",
            pick(("R = I.tanh(R)", "z = z * 0.5 + 0.5 * I.tanh(I.reduce.sum(R, axis=1))")),
        ]
        return pick(steps)

    def text(self, place):
        pick, turn = self.rng.choice, self.turn
        lines = [
            f"t = {pick(('i', 'i', 'N - 1 - i'))}",
            f"q, k, w = qs[h, t], ks[h, {pick(('t', 't', 'ids[h, t]'))}], ws[h, t]",
            "v, g = vs[h, t], gs[h, t]",
            f"o, R = v, {turn}(S)",
            *(self.step() for _ in range(self.rng.randint(1, 5))),
            *[f"o = o + {self.read()}"] * (self.rng.random() < 0.7),
            f"S = {turn}(R)",
            f"out[{place}] = o",
        ]
        before = [
            f"S = {turn}(first[h])",
            "z, old, total = I.zeros((K,), T), I.zeros((K,), T), I.cast(0.0, T)",
            "at = I.indices(I.domain(0, K))",
            "eye = I.cast(at[:, None] == at[None, :], T)",
            "for i in range(N):",
        ]
        return "\n".join([*before, indent("\n".join(lines), "    "), f"last[h] = {turn}(S)"])


def case(rng, room):
    element, out = rng.choice(("f32", "f64")), rng.choice(("HNV", "HVN", "NHV"))
    body = _Body(rng).text(", ".join({"H": "h", "N": "t", "V": ":"}[axis] for axis in out))
    sizes = {"H": rng.choice((1, 2)), "K": rng.choice((3, 1, 5, 16))}
    sizes["V"] = rng.choice([n for n in (2, 1, 7, 16, 35, 64, 70) if n * sizes["K"] * 40 <= room])
    lengths = (9, 1, 0, 16, 17, 37, 65, 130)
    sizes["N"] = rng.choice([n for n in lengths if n * sizes["K"] * sizes["V"] <= max(room, 600)])
    shapes = {name: [sizes[axis] for axis in axes] for name, axes in _AXES.items()}
    arrays = {name: Array.random(rng, element, shape) for name, shape in shapes.items()}
    arrays["ids"] = Array.random(rng, "i32", shapes["gs"], below=sizes["N"])
    inputs = ", ".join(f"{name}: I.In[T, {tuple(axes)}]" for name, axes in _AXES.items())
    head = _HEAD.format(inputs=inputs, out=tuple(out))
    kernel = define(head + indent(body, " " * 8), T=I.dtype(element))
    options = random_options(rng, sizes["N"])
    is_fed_back = any("R = " in line and "share" in line for line in body.splitlines())

    def in_numpy(rounded):
        names = {name: rounded(array.exact()) for name, array in arrays.items()}
        names |= {"out": np.zeros([sizes[axis] for axis in out]), "last": np.zeros(shapes["first"])}
        names |= {
            "I": _NUMPY,
            "T": None,
            "share": 1 / (sizes["K"] + 1),
            "rounded": rounded,
            **sizes,
        }
        for names["h"] in range(sizes["H"]):
            exec(body.replace("    S = ", "    R = rounded(R)\n    S = "), names)
        return [names["out"], names["last"]]

    return Case(
        "\n".join([body, f"{element} {options}", *map(str, arrays.values())]),
        lambda target: kopt.compile(kernel, target, **options)(
            *(array.laid_out() for array in arrays.values())
        ),
        lambda: kopt.reference.evaluate(kernel, *(x.laid_out() for x in arrays.values())),
        in_numpy,
        _FED_BACK_ROUNDINGS * float(np.finfo(DTYPES[element]).eps) * is_fed_back,
    )

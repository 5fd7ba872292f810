"""Random scripts of lazy tensors that end in `backward`, and the same in eager torch."""

import os
from unittest.mock import patch

import numpy as np

import kopt
from fuzz.cases import Case

_SIZES = (3, 2, 1, 4, 5, 8, 17, 33)
_WINDOWS = ("1:", ":2", "-2:", "::2", ":1", "1::3", ":-1")
_UNARY = [
    *("{0} * 2 + 1", "{0}.tanh()", "{0}.sin()", "{0}.sigmoid()", "{0}.relu()", "{0}.abs()"),
    *("{0}.clamp(-0.3, 0.7)", "({0} * {0} + 1).log()", "({0} * {0} + 1).rsqrt()", "{0}.erf()"),
    *("{0}.cos().exp()", "{0}.contiguous() * 1", "{0}.sin().detach() * {0}", "{0}.cos() ** 3"),
    ("{0}.silu()", "F.silu({0})"),
    ("{0}.gelu()", "F.gelu({0}, approximate='tanh')"),
    ("{0}.softplus()", "F.softplus({0})"),
    ("{0}.leaky_relu(0.2)", "F.leaky_relu({0}, 0.2)"),
    ("{0}.layernorm(eps=0.5)", "F.layer_norm({0}, {0}.shape[-1:], eps=0.5)"),
    ("({0} * 0.5).realize()", "{0} * 0.5"),
]
_BINARY = [
    *("{0} + {1}", "{0} * {1}", "{0} - {1}", "{0} / ({1} * {1} + 1)", "{0}.maximum({1})"),
    *("{0}.minimum({1})", "({0} * {0} + 1) ** {1}.sin()"),
    ("({1} > 0.1).where({0}, {1})", "torch.where({1} > 0.1, {0}, {1})"),
]
_ALONG = [
    *("{0}.sum({n}, keepdim=True)", "{0}.mean({n}, keepdim=True)", "{0}.softmax({n})"),
    *("{0}.log_softmax({n})", "{0}.logsumexp({n}, keepdim=True)", "{0}.cumsum({n})"),
    *("{0}.cos().cumprod({n})", "{0}.cos().prod({n}, keepdim=True)", "{0}.flip({n}) * 1"),
    *("{0}.var({n}, keepdim=True, correction=0)", "{0}.repeat_interleave(2, {n})"),
    "{0}.sort(dim={n}, stable=True).values",
    ("{0}.max({n}, keepdim=True)", "{0}.amax({n}, keepdim=True)"),
    ("{0}.cat({0}.sin(), dim={n})", "torch.cat([{0}, {0}.sin()], {n})"),
]
"""A pair is spelled for kopt, then for torch."""


def _shaken(rounded):
    """Noise on a value and on its gradient. Equal elements stay so, or ties would break."""
    import torch

    def held(x):
        distinct, places = np.unique(x.detach().numpy(), return_inverse=True)
        y = x * torch.tensor(rounded(np.ones(distinct.shape))[places].reshape(x.shape))
        if y.requires_grad:
            y.register_hook(lambda grad: torch.tensor(rounded(grad.numpy())))
        return y

    return held


class RandomGradients:
    """It runs in torch as it grows, which gives the shapes."""

    def __init__(self, rng, room):
        self.rng, self.room, self.dtype = rng, room // 20, rng.choice(("float64", "float32"))
        self.numbers = np.random.default_rng(rng.randrange(1000))
        self.arrays, self.leaves, self.lazy, self.eager, self.pool = {}, [], [], [], []
        self.names = self._eager_names(lambda x: x)
        self._input([self._size() for _ in range(rng.randint(1, 3))], is_leaf=True)
        steps = [self._unary, self._binary, self._along, self._view, self._product] * 2
        steps += [self._write, self._gather, self._scatter, self._attend, self._pool]
        for _ in range(rng.randint(1, 7)):
            rng.choice(steps)(self._take())
        # Each leaf is a term, so that every gradient has a scale even where the rest cancels.
        terms = dict.fromkeys([self.pool[-1], rng.choice(self.pool), *self.leaves])
        total = " + ".join(f"({x} * {self._array(self._shape(x))}).sum()" for x in terms)
        self._add(f"loss = {total}")
        if rng.random() > 0.7:
            self._add("loss.item()")
        for _ in range(rng.choice((1, 1, 1, 2))):
            self._add("loss.backward(retain_graph=True)")

    def _size(self):
        return self.rng.choice([n for n in _SIZES if n**3 <= self.room * 8])

    def _shape(self, x):
        return tuple(self.names[x].shape)

    def _eager_names(self, rounded):
        import torch

        names = {"torch": torch, "F": torch.nn.functional, "held": _shaken(rounded)}
        return names | {name: self._in_torch(name) for name in self.arrays}

    def _in_torch(self, name):
        import torch

        array = self.arrays[name]
        exact = array.astype(np.float64) if array.dtype.kind == "f" else array
        return torch.tensor(exact, requires_grad=name in self.leaves)

    def _array(self, shape, below=None, is_leaf=False):
        name = f"a{len(self.arrays)}"
        floats = self.numbers.standard_normal(shape).astype(self.dtype)
        self.arrays[name] = self.numbers.integers(below, size=shape) if below else floats
        self.leaves += [name] * is_leaf
        self.names[name] = self._in_torch(name)
        return name

    def _input(self, shape, is_leaf=False):
        self.pool.append(self._array(tuple(shape), is_leaf=is_leaf or self.rng.random() < 0.7))
        return self.pool[-1]

    def _take(self):
        x = self.pool[-1] if self.rng.random() < 0.7 else self.rng.choice(self.pool)
        return x if self.names[x].numel() <= self.room else self.pool[0]

    def _beside(self, shape):
        """One that broadcasts to a shape."""
        fitting = [x for x in self.pool if self._shape(x) in (shape, shape[1:], (*shape[:-1], 1))]
        if fitting and self.rng.random() < 0.6:
            return self.rng.choice(fitting)
        return self._input([n if self.rng.random() < 0.8 else 1 for n in shape])

    def _add(self, lazy, eager=None):
        self.lazy.append(lazy)
        self.eager.append(eager or lazy)
        exec(self.eager[-1], self.names)

    def _let(self, form, *operands, **named):
        lazy, eager = (
            x.format(*operands, **named) for x in (form if type(form) is tuple else [form] * 2)
        )
        self.pool.append(name := f"t{len(self.lazy)}")
        self._add(f"{name} = {lazy}", f"{name} = held({eager})")
        return name

    def _axis(self, x):
        return self.rng.randrange(len(self._shape(x)))

    def _unary(self, x):
        self._let(self.rng.choice(_UNARY), x)

    def _binary(self, x):
        self._let(self.rng.choice(_BINARY), x, self._beside(self._shape(x)))

    def _along(self, x):
        self._let(self.rng.choice(_ALONG), x, n=self._axis(x))

    def _moved(self, x):
        """Views, one after the other, that leave an element."""
        for _ in range(self.rng.randint(1, 3)):
            shape = eval(x, self.names).shape
            n = self.rng.randrange(len(shape))
            window = self.rng.choice(_WINDOWS) if shape[n] > 1 else ":"
            moves = [f"[{':, ' * n}{window}]", f".transpose({n}, 0)"]
            if eval(x, self.names).is_contiguous():
                moves += [".flatten()", f".reshape({shape[n]}, -1)"]
            x += self.rng.choice(moves + [f"[{':, ' * n}-1]"] * (len(shape) > 1))
        return x

    def _view(self, x):
        view = self._moved(x)
        shape = tuple(eval(view, self.names).shape)
        self._let(view + f".expand({(2, *shape)})" * (len(shape) < 3 and self.rng.random() > 0.8))

    def _product(self, x):
        other = f"{x}.mT" if len(self._shape(x)) > 1 and self.rng.random() > 0.7 else None
        self._let("{0} @ {1} * 0.3", x, other or self._input((self._shape(x)[-1], self._size())))

    def _write(self, x):
        """Into a new tensor, since torch refuses to overwrite what its backward reads."""
        start = self.rng.choice(["{0} + 1", "{0}.detach() + 1"])
        fresh = f"({start}){self.rng.choice(('', '.realize()'))}", f"({start}).contiguous()"
        self._let(fresh, x)
        view = self._moved(target := self.pool.pop())
        value = self._beside(tuple(eval(view, self.names).shape))
        self.pool.append(target)
        self._add(f"{view}[...] = {value}.sin(){self.rng.choice(('', f' + {view}'))}")

    def _gather(self, x):
        n = self._axis(x)
        self._let(f"{x}[{':, ' * n}{self._array((self._size(),), self._shape(x)[n])}]")

    def _scatter(self, x):
        n, shape = self._axis(x), self._shape(x)
        self._let(f"{x}.scatter_add({n}, {self._array(shape, shape[n])}, {self._input(shape)})")

    def _attend(self, x):
        if len(shape := self._shape(x)) > 1:
            keys = (*shape[:-2], self._size(), shape[-1])
            rest = f"{self._input(keys)}, {self._input(keys)}, is_causal={self.rng.random() > 0.5}"
            name = "scaled_dot_product_attention"
            self._let((f"{x}.{name}({rest})", f"F.{name}({x}, {rest})"))

    def _pool(self, x):
        if len(shape := self._shape(x)) > 1:
            filters, step = self._input((2, shape[-2], 3)), self.rng.choice((1, 2))
            rest = f"{filters}, stride={step}, padding=1", f"3, {step}, 1"
            name = self.rng.choice(("conv1d", "max_pool1d", "avg_pool1d"))
            given = rest[name != "conv1d"]
            self._let((f"{x}.{name}({given})", f"F.{name}({x}, {given})"))

    def run(self, target):
        names = {x: kopt.Tensor(a, requires_grad=x in self.leaves) for x, a in self.arrays.items()}
        with patch.dict(os.environ, KOPT_TARGET=target):
            exec("\n".join(self.lazy), names)
            return [names[x].grad.numpy() for x in self.leaves]

    def in_torch(self, rounded):
        exec("\n".join(self.eager), names := self._eager_names(rounded))
        return [names[x].grad.numpy() for x in self.leaves]


def case(rng, room):
    script = RandomGradients(rng, room)
    arrays = (
        f"{name}: {array.dtype}{list(array.shape)}{', a leaf' * (name in script.leaves)}"
        for name, array in script.arrays.items()
    )
    return Case(
        "\n".join([*arrays, *script.lazy]),
        script.run,
        lambda: script.run("reference"),
        script.in_torch,
    )

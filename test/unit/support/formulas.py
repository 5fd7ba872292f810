"""Formulas that lazy tensors and NumPy both run from one text."""

import numpy as np

from kopt import Tensor
from support import as_tuple, softmax


class Eager(np.ndarray):
    """An array with a lazy tensor's methods."""

    def square(self):
        return self * self

    def relu(self):
        return np.maximum(self, 0)

    def sigmoid(self):
        return 1 / (1 + np.exp(-self))

    def softmax(self, axis=-1):
        return softmax(self.swapaxes(axis, -1)).swapaxes(axis, -1)

    def log_softmax(self, axis=-1):
        return np.log(self.softmax(axis))

    def var(self, axis=None):
        return np.ndarray.var(self, axis, ddof=1)

    def where(self, chosen, otherwise):
        return np.where(self, chosen, otherwise).view(Eager)

    def float(self):
        return self.astype(np.float64)

    def pad(self, widths):
        return np.pad(self, widths).view(Eager)

    def cat(self, *others, dim=0):
        return np.concatenate([self, *others], dim).view(Eager)

    def gather(self, dim, index):
        return np.take_along_axis(self, index, dim)

    def __getattr__(self, name):
        if name not in ("exp", "exp2", "log", "tanh", "sqrt", "abs", "maximum", "tril", "triu"):
            raise AttributeError(name)
        return lambda *operands: getattr(np, name)(self, *operands).view(Eager)


def positions(x):
    """Along the first axis."""
    return Tensor.arange(x.shape[0]) if isinstance(x, Tensor) else np.arange(len(x)).view(Eager)


def lazily(formula, *arrays):
    return as_tuple(formula(*map(Tensor, arrays)))


def eagerly(formula, *arrays):
    wide = (x.astype(np.float64) if x.dtype.kind == "f" else x for x in arrays)
    with np.errstate(all="ignore"):
        return tuple(map(np.asarray, as_tuple(formula(*(x.view(Eager) for x in wide)))))


def plan_of(formula, *arrays):
    first, *others = lazily(formula, *arrays)
    return first.plan(*others)


def realized(formula, *arrays):
    Tensor.realize(*(results := lazily(formula, *arrays)))
    return tuple(each.numpy() for each in results)

"""The hand-written Python that generated code calls: only the functions that it uses go in."""

import re

from ..writer import functions_called

_FUNCTIONS = {
    "gather": """
def gather(site, array, indices, valid, fill):
    *indices, valid, fill = np.broadcast_arrays(*indices, valid, fill)
    result = fill.astype(array.dtype)
    result[valid] = array[checked(site, array, *(index[valid] for index in indices))]
    return result[()]
""",
    "spread": '''
def spread(array, axis, site, extent, start, *runs):
    """A view in which one axis has become several. `runs` has a count and a step for each."""
    counts, steps = runs[::2], runs[1::2]
    reaches = [(count - 1) * step for count, step in zip(counts, steps)]
    for end in (min, max) if all(counts) else ():
        position(site, extent, start + sum(end(0, reach) for reach in reaches))
    shape, strides = list(array.shape), list(array.strides)
    shape[axis : axis + 1] = counts
    strides[axis : axis + 1] = [step * strides[axis] for step in steps]
    first = array[(slice(None),) * axis + (slice(start, None),)]
    bits = np.lib.stride_tricks.as_strided(first.view(f"u{array.itemsize}"), shape, strides)
    return bits.view(array.dtype)
''',
    "window": '''
def window(site, extent, start, count, step):
    """The slice of `count` positions from `start`, all of which must exist."""
    for index in (start, start + (count - 1) * step) if count else ():
        position(site, extent, index)
    stop = start + count * step
    return slice(start, None if stop < 0 else stop, step) if count else slice(0)
''',
    "checked": """
def checked(site, array, *indices):
    return tuple(position(site, *axis) for axis in zip(array.shape, indices))
""",
    "position": """
def position(site, extent, index):
    is_outside = (index < 0) | (index >= extent)
    if is_outside.any() if isinstance(is_outside, np.ndarray) else is_outside:
        raise Fault(site, int(np.asarray(index)[is_outside].flat[0]), extent)
    return index
""",
    "Fault": '''
class Fault(IndexError):
    """A check failed. The arguments are its number, the index and the extent."""
''',
    "convert": """
def convert(x, dtype):
    return np.asarray(x).astype(dtype)[()]
""",
    "to_odd": '''
def to_odd(x):
    """An inexact f32 gets an odd last bit, so that rounding it again is like rounding `x` once."""
    near = np.asarray(x).astype(np.float32)
    return np.asarray((near.view(np.uint32) - (abs(near) > abs(x))) | (near != x)).view(np.float32)
''',
    "special": """
def special(function, x):
    def at(number):
        try:
            return function(number)
        except (OverflowError, ValueError):  # At a pole.
            return np.inf

    return np.vectorize(at, otypes=[np.float64])(x).astype(x.dtype)[()]
""",
    "bessel_i0": """
def bessel_i0(x):
    return np.inf if np.isinf(x) else np.i0(x)
""",
    "integer_power": """
def integer_power(base, exponent):
    positive = np.where(exponent < 0, exponent & 1, exponent).astype(np.result_type(base))
    return np.power(base, positive) * ((exponent >= 0) | (np.abs(base) == 1))
""",
    "product": '''
def product(a, b, batch, depth):
    """Both begin with `batch` axes. The last `depth` of a meet the next of b.

    BLAS's last bits follow a tile's shape and strides, but a product that is computed again must
    equal itself. So f32 is summed in f64, and f64 in whole blocks of 8 by 8.
    """
    shape = *a.shape[:-depth], *b.shape[batch + depth :]
    first, terms = a.shape[:batch], math.prod(a.shape[-depth:])
    a, b = a.reshape(*first, -1, terms), b.reshape(*first, terms, -1)
    rows, columns, dtype = a.shape[-2], b.shape[-1], a.dtype
    if dtype == np.float64:
        left = np.zeros((*first, rows + -rows % 8, terms))
        right = np.zeros((*first, terms, columns + -columns % 8))
        left[..., :rows, :], right[..., :columns] = a, b
        return (left @ right)[..., :rows, :columns].reshape(shape)
    wide = np.float64 if dtype == np.float32 else dtype
    return (a.astype(wide) @ b.astype(wide)).astype(dtype).reshape(shape)
''',
    "Levels": '''
class Levels:
    """Sets each run of a long sum aside, and merges the runs in pairs, and those in pairs."""

    def __init__(self, run, merge, *identities):
        self.run, self.merge, self.identities = run, merge, identities
        self.done, self.aside = 0, []

    def count(self, *summary):
        self.done += 1
        runs, rest = divmod(self.done, self.run)
        if rest:
            return summary
        while runs % 2 == 0:
            runs, summary = runs // 2, self.merge(*self.aside.pop(), *summary)
        self.aside.append(summary)
        return map(np.full_like, summary, self.identities)

    def total(self, *summary):
        while self.aside:
            summary = self.merge(*self.aside.pop(), *summary)
        return summary
''',
    "spans": """
def spans(start, stop, size):
    return (slice(at, min(at + size, stop)) for at in range(start, stop, size))
""",
    "length": """
def length(span):
    return span.stop - span.start
""",
}
"""Each comes before those that it calls."""

NAMES = tuple(_FUNCTIONS)


def support_for(code: str) -> str:
    text = functions_called(code, _FUNCTIONS)
    optional = (name for name in ("math", "ml_dtypes") if re.search(rf"\b{name}\.", text + code))
    return "".join(f"import {name}\n" for name in optional) + "import numpy as np\n" + text

"""One case for each kind of program that the tenstorrent target covers, from all four frontends.

A case takes a `Bench`, runs on the default target, and gives its results and the reference's.
"""

import ml_dtypes
import numpy as np

import kopt
from kopt import Component as i
from kopt import intent
from kopt.intent import language as I
from kopt.reference import evaluate
from support import ATTENTION, FLASH, MATMUL, SCORES, SOFTMAX, WEIGHTED, as_tuple

BF16 = np.dtype(ml_dtypes.bfloat16)
CASES = {}


class Bench:
    """Makes a case's inputs. Small ones suit a simulator; the others span several blocks."""

    def __init__(self, *, is_small, dtype=np.float32, place=lambda array: array):
        self.is_small, self.dtype, self.place = is_small, np.dtype(dtype), place
        self.rng = np.random.default_rng(0)

    def sizes(self, small, large):
        return small if self.is_small else large

    def normal(self, *shapes):
        return [self.rng.standard_normal(shape).astype(self.dtype) for shape in shapes]

    def both(self, program, *inputs):
        placed = [self.place(x) if np.ndim(x) and x.dtype == self.dtype else x for x in inputs]
        return kopt.compile(program)(*placed), evaluate(program, *inputs)

    @property
    def element(self):
        return I.bf16 if self.dtype == BF16 else I.f32


def case(function):
    CASES[function.__name__] = function
    return function


def worst_error(results, expected):
    """The largest error, as a share of the largest value of its result."""
    errors = [0.0]
    for ours, theirs in zip(as_tuple(results), as_tuple(expected), strict=True):
        assert ours.shape == theirs.shape
        errors.append(np.abs(ours.astype(np.float64) - theirs).max() / np.abs(theirs).max())
    return float(np.max(errors))


@case
def broadcasts(bench):
    m, n = bench.sizes((5, 35), (70, 150))
    program = i("ij*j~ij") >> "ij-i~ij" >> "^ij~ij" >> "ij+.~ij"
    return bench.both(program, *bench.normal((m, n), (n,), (m,), ()))


@case
def transpose(bench):
    return bench.both(i("bij~bji"), *bench.normal(bench.sizes((1, 33, 7), (2, 70, 45))))


@case
def transpose_of_outer_axes(bench):
    return bench.both(i("ijk~kji"), *bench.normal(bench.sizes((3, 2, 5), (35, 3, 40))))


@case
def reductions(bench):
    (x,) = bench.normal(bench.sizes((9, 37), (75, 170)))
    # Padding with zeros would be the largest of these.
    return bench.both(i(">ij~i") & "+ij~j" & "<ij~.", (-1 - abs(x)).astype(x.dtype))


@case
def matmul(bench):
    m, k, n = bench.sizes((35, 40, 9), (100, 170, 70))
    return bench.both(MATMUL, *bench.normal((m, k), (k, n)))


@case
def matmul_of_transposes(bench):
    m, k, n = bench.sizes((5, 33, 7), (70, 45, 100))
    return bench.both(i("bki*bjk~bijk") >> "+bijk~bij", *bench.normal((2, k, m), (2, n, k)))


@case
def softmax(bench):
    (x,) = bench.normal(bench.sizes((3, 37), (40, 300)))
    return kopt.ops.softmax(bench.place(x)), evaluate(SOFTMAX, x)


@case
def rms_norm(bench):
    x, weight = bench.normal(shape := bench.sizes((3, 37), (2, 35, 200)), shape[-1:])
    wide = x.astype(np.float64)
    expected = wide / np.sqrt((wide**2).mean(-1, keepdims=True) + 0.1) * weight.astype(np.float64)
    return kopt.ops.rms_norm(bench.place(x), bench.place(weight), 0.1), expected


@case
def layer_norm(bench):
    T = bench.element

    @intent.kernel
    def kernel(x: I.In[T, ("m", "n")], gain: I.In[T, ("n",)], y: I.Out[T, ("m", "n")]):
        values, count = I.cast(x, I.f32), I.cast(x.shape[1], I.f32)
        centred = values - (I.reduce.sum(values, axis=1) / count)[:, None]
        spread = I.reduce.sum(centred * centred, axis=1) / count
        y[...] = I.cast(centred * I.rsqrt(spread + 1e-5)[:, None] * I.cast(gain, I.f32), T)

    m, n = bench.sizes((3, 37), (45, 150))
    return bench.both(kernel, *bench.normal((m, n), (n,)))


@case
def attention_from_einsums(bench):
    m, n, d = bench.sizes((3, 35, 8), (40, 150, 20))
    return bench.both(ATTENTION, *bench.normal((m, d), (n, d), (n, d + 1)))


@case
def attention_with_a_written_schedule(bench):
    m, n, d = bench.sizes((3, 35, 8), (40, 75, 20))
    return bench.both(FLASH, *bench.normal((m, d), (n, d), (n, d + 1)))


def attention_reference(q, k, v, scale, is_causal=False):
    age = np.arange(k.shape[2] - q.shape[2], k.shape[2])[:, None] - np.arange(k.shape[2])
    bias = np.where(is_causal & (age < 0), -np.inf, 0)
    program = SCORES >> "ij+ij~ij" >> SOFTMAX >> WEIGHTED
    q, group = q.astype(np.float64) * scale, q.shape[1] // k.shape[1]
    heads = [
        evaluate(program, q[b, h], k[b, h // group], bias, v[b, h // group])
        for b, h in np.ndindex(q.shape[:2])
    ]
    return np.reshape(heads, (*q.shape[:3], -1))


def _attention(bench, queries, keys, depth, width, is_causal):
    heads = bench.sizes(1, 2)
    inputs = bench.normal(
        (1, heads * heads, queries, depth), (1, heads, keys, depth), (1, heads, keys, width)
    )
    result = kopt.ops.attention(*map(bench.place, inputs), scale=0.3, causal=is_causal)
    return result, attention_reference(*inputs, 0.3, is_causal)


@case
def causal_attention(bench):
    return _attention(bench, *bench.sizes((20, 70, 8, 9), (75, 140, 70, 40)), is_causal=True)


@case
def attention_of_one_query(bench):
    return _attention(bench, 1, *bench.sizes((35, 8, 9), (150, 70, 40)), is_causal=False)


@case
def linear_attention(bench):
    heads, tokens, depth, width = bench.sizes((1, 66, 4, 5), (2, 150, 40, 35))
    q, k, v = bench.normal(*((1, heads, tokens, n) for n in (depth, depth, width)))
    queries, keys = (np.maximum(x.astype(np.float64), 0) + 1 for x in (q, k))
    scores, values = np.tril(queries @ keys.swapaxes(2, 3)), v.astype(np.float64)
    expected = scores @ values / scores.sum(3, keepdims=True), keys.swapaxes(2, 3) @ values
    return kopt.ops.linear_attention(*map(bench.place, (q, k, v))), (*expected, keys.sum(2))


def _packed(dense, layout, edge):
    blocks = dense.reshape(layout.shape[0], edge, layout.shape[1], edge).swapaxes(1, 2)
    return np.ascontiguousarray(blocks[layout])


def _sparse(bench, expression, small_edge, large_edge):
    """The pattern in capitals is block-sparse. Its edges are whole blocks, and the rest ragged."""
    patterns = expression.replace("->", ",").split(",")
    sparse = next(pattern for pattern in patterns if pattern.isupper())
    edge, ragged = bench.sizes((small_edge, 5), (large_edge, 75))
    layout = np.array(bench.sizes([[1, 1], [0, 1]], [[1, 0, 1], [0, 0, 0], [1, 1, 1]]), bool)
    mask = layout.repeat(edge, 0).repeat(edge, 1)
    extents = {x: len(mask) if x in sparse.lower() else ragged for x in "mkn"}
    dense = bench.normal(*([extents[x] for x in pattern.lower()] for pattern in patterns[:2]))
    pairs = list(zip(dense, patterns, strict=False))
    operands = [bench.place(_packed(x, layout, edge) if p is sparse else x) for x, p in pairs]
    expected = evaluate(MATMUL, *(x * mask if p is sparse else x for x, p in pairs))
    result = kopt.einsum(expression, *operands, {sparse: layout}, dict.fromkeys(sparse, edge))
    return result, _packed(expected, layout, edge) if sparse is patterns[2] else expected


@case
def sparse_times_dense(bench):
    return _sparse(bench, "MK,kn->mn", 32, 32)


@case
def dense_times_sparse(bench):
    return _sparse(bench, "mk,KN->mn", 8, 48)


@case
def sampled_product(bench):
    return _sparse(bench, "mk,kn->MN", 32, 20)


@case
def assign_in_place(bench):
    m, n = bench.sizes((5, 35), (70, 150))
    x, step = bench.normal((m, n), (n,))
    expected = x.astype(np.float64) * 0.5 + step.astype(np.float64)
    expected[1:4, 2:] *= 3
    tensor = kopt.Tensor(x.copy()).realize()
    tensor.assign(tensor * 0.5 + kopt.Tensor(step)).realize()
    tensor[1:4, 2:].assign(tensor[1:4, 2:] * 3).realize()
    return tensor.numpy(), expected


@case
def window_in_place(bench):
    """What lies around the window shares its tiles, and must stay as it is."""
    T = bench.element

    @intent.kernel
    def kernel(x: I.InOut[T, ("m", "n")], gain: I.f32):
        rows, columns = I.domain(1, x.shape[0] - 1), I.domain(3, x.shape[1] - 2)
        x[rows, columns] = I.cast(I.cast(x[rows, columns], I.f32) * gain, T)

    (x,) = bench.normal(bench.sizes((5, 40), (70, 150)))
    kopt.compile(kernel)(placed := bench.place(x.copy()), -2.0)
    return placed, evaluate(kernel, x, -2.0)


@case
def functions(bench):
    T = bench.element

    @intent.kernel
    def kernel(x: I.In[T, ("m", "n")], y: I.Out[T, ("m", "n")]):
        a = I.cast(x, I.f32)
        b = I.abs(a) + 0.5
        c, d, e = I.log(b), I.tanh(a), I.sin(a)
        rest = I.erf(a) * I.sqrt(b) - I.cos(c) * I.minimum(d, e) + I.floor(a)
        y[...] = I.cast(I.select(a > 0.25, rest / b, -c * d) + I.cast(I.cast(e, I.f16), I.f32), T)

    return bench.both(kernel, *bench.normal(bench.sizes((3, 20), (40, 70))))

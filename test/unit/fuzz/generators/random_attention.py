"""Random calls of `kopt.ops.attention`, with each of its options."""

import ml_dtypes
import numpy as np

import kopt
from fuzz.arrays import DTYPES, HALVES, Array, random_sizes
from fuzz.cases import Case
from kopt import intent
from kopt.intent import language as I
from kopt.ops._dropout import is_kept, read_dropout

_DEPTHS = (1, 3, 16, 16, 17, 32, 64, 64, 80, 128)


@intent.kernel
def _kept(
    rows: I.In[I.index, ("R",)],
    at: I.In[I.index, ("K",)],
    seed: I.i64,
    threshold: I.u32,
    out: I.Out[I.bool, ("R", "K")],
):
    out[...] = is_kept(seed, threshold, rows[:], at[:])


def dropout_factors(shape, rate, seed):
    """What multiplies each weight of (batch, heads, queries, keys), all made at once."""
    _, threshold, gain = read_dropout(rate, seed, None)
    rows, keys = np.arange(np.prod(shape[:3])), np.arange(shape[3])
    return kopt.reference.evaluate(_kept, rows, keys, seed, threshold).reshape(shape) * gain


def case(rng, room):
    element = rng.choice(("f32", "f32", "f64", "f16", "bf16", "bf16"))
    batch, key_heads, group = rng.choice((1, 1, 2)), rng.choice((1, 2)), rng.choice((1, 1, 2, 3, 8))
    heads, depth = key_heads * group, rng.choice(_DEPTHS)
    width = depth if rng.random() < 0.7 else rng.choice(_DEPTHS)
    queries, keys = random_sizes(rng, "qk", room // heads, may_be_long=False).values()
    if rng.random() > 0.7:
        queries, keys = rng.choice((1, 1, 2, 5)), min(queries * keys, 3001)
    shapes = (heads, queries, depth), (key_heads, keys, depth), (key_heads, keys, width)
    arrays = [Array.random(rng, element, (batch, *shape)) for shape in shapes]
    options = {
        "scale": rng.choice((1.0, 0.125, 3.0, -0.5)),
        "causal": rng.random() > 0.5,
        "window": rng.choice((None, None, None, 1, 16, 17, 100)),
    }
    behind = np.arange(keys - queries, keys)[:, None] - np.arange(keys)
    is_seen = ((behind >= 0) | (not options["causal"])) & (behind < (options["window"] or np.inf))
    coin, bias = np.random.default_rng(rng.getrandbits(16)).random, 0
    kind, density = rng.choice((None, None, "bool", "float", "layout")), rng.choice((0.7, 0.1))
    if kind == "layout":
        options["block"] = block = rng.choice((16, 3, 32, 64, 100))
        options["layout"] = coin((heads, -(-queries // block), -(-keys // block))) < density
        is_live = options["layout"].repeat(block, 1).repeat(block, 2)[:, :queries, :keys]
        is_seen = is_seen & is_live
    elif kind:
        shape = *(rng.choice((n, 1)) for n in (batch, heads, queries)), keys
        options["mask"] = mask = coin(shape) < density
        is_seen = is_seen & mask
        if kind == "float":
            options["mask"] = np.where(mask, coin(shape), -np.inf).astype(DTYPES[element])
            bias = options["mask"].astype(np.float64)
    cap, sinks, factors = None, -np.inf, 1
    if rng.random() < 0.25:
        options["softcap"] = cap = rng.choice((0.5, 30.0))
    if rng.random() < 0.25:
        options["sinks"] = (8 * coin(heads) - 4).astype(DTYPES[element])
        sinks = options["sinks"].astype(np.float64)[:, None, None]
    if rng.random() < 0.25:
        options |= {"dropout": rng.choice((0.1, 0.5)), "seed": rng.getrandbits(63)}
        factors = dropout_factors(
            (batch, heads, queries, keys), options["dropout"], options["seed"]
        )

    def in_numpy(rounded):
        q, k, v = (rounded(array.exact()) for array in arrays)
        scores = q @ k.repeat(group, 1).swapaxes(2, 3) * options["scale"]
        scores = rounded((cap * np.tanh(rounded(scores) / cap) if cap else scores) + bias)
        weights = rounded(np.where(is_seen, np.exp(scores), 0))
        mass = weights.sum(3, keepdims=True) + np.exp(sinks)
        return [weights * factors @ v.repeat(group, 1) / np.where(mass == 0, 1, mass)]

    def run(target):
        return [kopt.ops.attention(*(x.laid_out() for x in arrays), **options, target=target)]

    brief = {name: getattr(value, "shape", value) for name, value in options.items()}
    text = "\n".join([f"attention {brief} {kind} {density}", *map(str, arrays)])
    # The weights may be rounded to 16 bits. They sum to 1 before dropout, and no value exceeds 1.
    slack = float(ml_dtypes.finfo(DTYPES[element]).eps) / 2 if element in HALVES else 0
    return Case(text, run, None, in_numpy, slack / (1 - options.get("dropout", 0)))

"""Arg-max and its like, in many spellings, against the loop that linalg defines."""

import numpy as np
import pytest

import kopt
from kopt.dialects.text import parse_module
from kopt.passes.linalg_to_graph import LinalgToGraph
from kopt.passes.pipelines import run_passes

INF, NAN = np.inf, np.nan
TAKE = "%v = arith.select %c, %x, %best : {T}\n%p = arith.select %c, %i, %at : i32"
KEEP = "%v = arith.select %c, %best, %x : {T}\n%p = arith.select %c, %at, %i : i32"
BESIDE = "\n%p = arith.select %c, %i, %at : i32"


def taking(test):
    return lambda x, i, best, at: (x, i) if test(x, best) else (best, at)


def beside(merge, test):
    return lambda x, i, best, at: (merge(x, best), i if test(x, best) else at)


def as_jax(x, i, best, at):
    wins = x > best or x != x
    return x if wins else best, i if wins or (x == best and i < at) else at


BODIES = {
    "torch": (
        "%v = arith.maximumf %x, %best : {T}\n%c = arith.cmpf ogt, %x, %best : {T}" + BESIDE,
        beside(np.maximum, lambda x, best: x > best),
    ),
    "last_before_nan": (
        "%v = arith.minimumf %x, %best : {T}\n%c = arith.cmpf ole, %x, %best : {T}" + BESIDE,
        beside(np.minimum, lambda x, best: x <= best),
    ),
    "skips": ("%c = arith.cmpf ogt, %x, %best : {T}\n" + TAKE, taking(lambda x, best: x > best)),
    "last_least": (
        "%c = arith.cmpf ult, %best, %x : {T}\n" + KEEP,
        taking(lambda x, best: x <= best),
    ),
    "first_nan": (
        "%a = arith.cmpf ugt, %x, %best : {T}\n%b = arith.cmpf ord, %best, %best : {T}\n"
        "%c = arith.andi %a, %b : i1\n" + TAKE,
        taking(lambda x, best: not x <= best and best == best),
    ),
    "jax": (
        "%a = arith.cmpf ogt, %x, %best : {T}\n%b = arith.cmpf une, %x, %x : {T}\n"
        "%w = arith.ori %a, %b : i1\n%e = arith.cmpf oeq, %x, %best : {T}\n"
        "%l = arith.cmpi slt, %i, %at : i32\n%t = arith.andi %e, %l : i1\n"
        "%c = arith.ori %w, %t : i1\n%v = arith.select %w, %x, %best : {T}" + BESIDE,
        as_jax,
    ),
    "integers": (
        "%v = arith.minsi %x, %best : {T}\n%c = arith.cmpi sle, %x, %best : {T}" + BESIDE,
        beside(np.minimum, lambda x, best: x <= best),
    ),
    "restarts_at_nan": (
        "%c = arith.cmpf ugt, %x, %best : {T}\n" + TAKE,
        taking(lambda x, best: not x <= best),
    ),
    "leaves_a_nan_start": (
        "%v = arith.maxnumf %x, %best : {T}\n%c = arith.cmpf ogt, %x, %best : {T}" + BESIDE,
        beside(np.fmax, lambda x, best: x > best),
    ),
    "opposite_orders": (
        "%v = arith.maximumf %x, %best : {T}\n%c = arith.cmpf olt, %x, %best : {T}" + BESIDE,
        beside(np.maximum, lambda x, best: x < best),
    ),
}
IN_ORDER = {"restarts_at_nan", "leaves_a_nan_start", "opposite_orders"}
PAYLOADS = {
    "position": "%j = linalg.index 1 : index\n%i = arith.index_cast %j : index to i32",
    "tag": "%zero = arith.constant 0 : i32\n%i = arith.addi %tag, %zero : i32",
}
PROGRAM = """
#all = affine_map<(i, j, k) -> (i, j, k)>
#row = affine_map<(i, j, k) -> (i)>
func.func @f(%xs: tensor<?x?x?x{T}>, %tags: tensor<?x?x?xi32>, %v0: tensor<?x{T}>,
             %p0: tensor<?xi32>) -> (tensor<?x{T}>, tensor<?xi32>) {
  %r:2 = linalg.generic {indexing_maps = [#all, #all, #row, #row],
                         iterator_types = ["parallel", "reduction", "reduction"]}
      ins(%xs, %tags : tensor<?x?x?x{T}>, tensor<?x?x?xi32>)
      outs(%v0, %p0 : tensor<?x{T}>, tensor<?xi32>) {
  ^bb0(%x: {T}, %tag: i32, %best: {T}, %at: i32):
    BODY
    linalg.yield %v, %p : {T}, i32
  } -> (tensor<?x{T}>, tensor<?xi32>)
  return %r#0, %r#1 : tensor<?x{T}>, tensor<?xi32>
}"""


@pytest.mark.parametrize("payload", PAYLOADS)
@pytest.mark.parametrize("name", BODIES)
@pytest.mark.sampled
def test_ties_and_nans_are_those_of_the_loop(name, payload, target):
    (body, step), rng = BODIES[name], np.random.default_rng(0)
    element, dtype = ("i8", np.int8) if name == "integers" else ("f32", np.float32)
    pool = [-128, 127, 0, 1] if name == "integers" else [-INF, INF, 0, 1, NAN]
    text = PROGRAM.replace("BODY", f"{PAYLOADS[payload]}\n{body}").replace("{T}", element)
    kernel, rows = kopt.compile(text), 60
    for shape in ((rows, 0, 2), (rows, 2, 0), (rows, 2, 2), (rows, 3, 37)):
        xs = np.array([rng.choice(rng.choice(pool, 3), shape[1:]) for _ in range(rows)], dtype)
        tags = rng.integers(-9, 9, shape, np.int32)
        starts = rng.choice(pool, rows).astype(dtype), rng.integers(-3, 3, rows, np.int32)
        expected = list(zip(*starts, strict=True))
        for at in np.ndindex(shape):
            value = tags[at] if payload == "tag" else at[1]
            expected[at[0]] = step(xs[at], value, *expected[at[0]])
        np.testing.assert_array_equal(np.transpose(kernel(xs, tags, *starts)), expected)
    run_passes(module := parse_module(text, "f"), [LinalgToGraph()])
    assert ("scf.for" in str(module)) == (name in IN_ORDER)

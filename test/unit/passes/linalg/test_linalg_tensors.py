"""The ops of `tensor`, with sizes that are known only at the call, against NumPy."""

import itertools

import numpy as np
import pytest
from support import assert_close, normal

import kopt

X = "tensor<?x6xf16>"
FLAT = f"%flat = tensor.collapse_shape %x [[0, 1]] : {X} into tensor<?xf16>\n"
BACK = "\n%y = tensor.expand_shape %z [[0, 1]] output_shape [%n, 6] : tensor<?xf16> into " + X


def function(body, result=X):
    return f"""func.func @f(%x: {X}) -> {result} {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %n = tensor.dim %x, %c0 : {X}
      {body}
      return %y : {result}
    }}"""


def inserted(x):
    y = x.copy()
    y[1::2, 1::3] = x[: len(x) // 2, 4:]
    y[0] = x[-1]
    return y


CASES = {
    "a roll of the flattened": (
        FLAT
        + """%rest = affine.apply affine_map<()[n] -> (n * 6 - 2)>()[%n]
        %a = tensor.extract_slice %flat[2] [%rest] [1] : tensor<?xf16> to tensor<?xf16>
        %b = tensor.extract_slice %flat[0] [2] [1] : tensor<?xf16> to tensor<2xf16>
        %z = tensor.concat dim(0) %a, %b : (tensor<?xf16>, tensor<2xf16>) -> tensor<?xf16>"""
        + BACK,
        lambda x: np.roll(x, -2),
    ),
    "a pad by a size, every second row": (
        f"""%p = tensor.pad %x nofold low[%n, 1] high[0, 0] {{
        ^bb0(%i: index, %j: index):
          %fill = arith.constant 0.5 : f16
          tensor.yield %fill : f16
        }} : {X} to tensor<?x7xf16>
        %y = tensor.extract_slice %p[%c1, 0] [%n, 6] [2, 1] : tensor<?x7xf16> to {X}""",
        lambda x: np.pad(x, ((len(x), 0), (1, 0)), constant_values=0.5)[1::2, :6],
    ),
    "insertions with steps, and of a lower rank": (
        f"""%half = affine.apply affine_map<(n) -> (n floordiv 2)>(%n)
        %last = arith.subi %n, %c1 : index
        %a = tensor.extract_slice %x[0, 4] [%half, 2] [1, 1] : {X} to tensor<?x2xf16>
        %b = tensor.insert_slice %a into %x[1, 1] [%half, 2] [2, 3] : tensor<?x2xf16> into {X}
        %row = tensor.extract_slice %x[%last, 0] [1, 6] [1, 1] : {X} to tensor<6xf16>
        %y = tensor.insert_slice %row into %b[0, 0] [1, 6] [1, 1] : tensor<6xf16> into {X}""",
        inserted,
    ),
    "a reshape across axes": (
        f"""%c6 = arith.constant 6 : index
        %shape = tensor.from_elements %c6, %n : tensor<2xindex>
        %r = tensor.reshape %x(%shape) : ({X}, tensor<2xindex>) -> tensor<6x?xf16>
        %e = tensor.empty(%n) : {X}
        %y = linalg.transpose ins(%r : tensor<6x?xf16>) outs(%e : {X}) permutation = [1, 0]""",
        lambda x: x.reshape(6, -1).T,
    ),
    "single elements, and a mask of packed bits": (
        f"""%a = tensor.extract %x[%c0, %c1] : {X}
        %b = arith.negf %a : f16
        %grid = tensor.from_elements %a, %b, %b, %a, %a, %b : tensor<2x3xf16>
        %row = tensor.collapse_shape %grid [[0, 1]] : tensor<2x3xf16> into tensor<6xf16>
        %mask = arith.constant dense<"0x1B"> : tensor<6xi1>
        %y = linalg.generic {{iterator_types = ["parallel", "parallel"], indexing_maps = [
            affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i, j)>]}}
            ins(%mask, %row : tensor<6xi1>, tensor<6xf16>) outs(%x : {X}) {{
        ^bb0(%takes: i1, %new: f16, %old: f16):
          %chosen = arith.select %takes, %new, %old : f16
          linalg.yield %chosen : f16
        }} -> {X}""",
        lambda x: np.where([1, 1, 0, 1, 1, 0], x[0, 1] * np.array([1, -1, -1, 1, 1, -1]), x),
    ),
}


@pytest.mark.parametrize("name", CASES)
@pytest.mark.sampled
def test_it_moves_what_numpy_moves(target, name):
    body, formula = CASES[name]
    kernel = kopt.compile(kopt.compile(function(body)).mlir)
    for rows in (1, 4, 37):
        (x,) = normal((rows, 6), dtype=np.float16)
        assert np.array_equal(kernel(x), formula(x))


def test_any_reshape_of_a_broadcast_keeps_the_order():
    def kind(shape):
        return f"tensor<{'x'.join(map(str, shape))}xf32>"

    shapes = [(12,), (3, 4), (4, 3), (2, 1, 6), (1, 2, 2, 3, 1)]
    (x,) = normal((2, 3))
    for first, second in itertools.permutations(shapes, 2):
        text = f"""func.func @f(%x: tensor<2x3xf32>) -> {kind(second)} {{
          %e = tensor.empty() : tensor<2x2x3xf32>
          %b = linalg.broadcast ins(%x : tensor<2x3xf32>) outs(%e : tensor<2x2x3xf32>)
              dimensions = [1]
          %s = arith.constant dense<{list(first)}> : tensor<{len(first)}xi64>
          %t = arith.constant dense<{list(second)}> : tensor<{len(second)}xi64>
          %r = tensor.reshape %b(%s) : (tensor<2x2x3xf32>, tensor<{len(first)}xi64>)
              -> {kind(first)}
          %y = tensor.reshape %r(%t) : ({kind(first)}, tensor<{len(second)}xi64>) -> {kind(second)}
          return %y : {kind(second)}
        }}"""
        assert_close(kopt.reference.evaluate(text, x), x.repeat(2, 0).reshape(second))


@pytest.mark.parametrize(
    ("body", "result", "cause"),
    [
        (FLAT.replace("%flat", "%y"), "tensor<?xf16>", "each size of a result must be"),
        (FLAT.replace("[[0, 1]]", "[[0]]") + BACK.replace("%z", "%flat"), X, "each axis once"),
        (f"%y = tensor.extract_slice %x[0, 0] [%n, 6] [1, 0] : {X} to {X}", X, "cannot be 0"),
        (f"%y = tensor.extract_slice %x[0] [%n] [1] : {X} to {X}", X, "one item for each axis"),
        (f"%y = tensor.extract_slice %x[0, 0] [%n, 5] [1, 1] : {X} to {X}", X, "two sizes"),
        (f"%y = tensor.extract %x[%c0] : {X}", "f16", "one position for each axis"),
        (
            f"""%y = tensor.pad %x low[0, 0] high[0, 1] {{ ^bb0(%i: index, %j: index):
            %a = tensor.extract %x[%i, %c0] : {X}
            tensor.yield %a : f16 }} : {X} to tensor<?x7xf16>""",
            "tensor<?x7xf16>",
            "must not depend on the position",
        ),
    ],
)
def test_refusals(body, result, cause):
    with pytest.raises(kopt.Error, match=rf"^<mlir>:\d+:\d+: .*{cause}"):
        _ = kopt.compile(function(body, result), "numpy").source


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (f"%y = tensor.extract_slice %x[1, 0] [%n, 6] [1, 1] : {X} to {X}", "out of range"),
        (
            f"%y = tensor.insert_slice %x into %x[1, 0] [%n, 6] [1, 1] : {X} into {X}",
            "does not fit",
        ),
        (
            f"%z = tensor.concat dim(0) %x, %x : ({X}, {X}) -> {X}\n"
            f"%y = tensor.insert_slice %z into %x[0, 0] [%n, 6] [1, 1] : {X} into {X}",
            "disagree",
        ),
    ],
)
def test_sizes_that_do_not_fit_are_an_error(body, cause):
    with pytest.raises(kopt.Error, match=cause):
        kopt.compile(function(body), "numpy")(*normal((3, 6), dtype=np.float16))


def test_sizes_and_fills_may_be_arguments(target):
    kernel = kopt.compile("""
    func.func @f(%x: tensor<?xf32>, %at: index, %fill: f32) -> tensor<5xf32> {
      %c9 = arith.constant 9 : index
      %fits = arith.cmpi slt, %at, %c9 : index
      cf.assert %fits, "too far"
      %p = tensor.pad %x low[%at] high[%at] { ^bb0(%i: index):
        tensor.yield %fill : f32 } : tensor<?xf32> to tensor<?xf32>
      %y = tensor.extract_slice %p[%at] [5] [1] : tensor<?xf32> to tensor<5xf32>
      return %y : tensor<5xf32>
    }""")
    assert kernel(np.float32([1, 2, 3]), 2, 7.0).tolist() == [1, 2, 3, 7, 7]
    with pytest.raises(kopt.Error, match="too far"):
        kernel(np.float32([1, 2, 3]), 9, 7.0)


def test_a_loop_may_do_nothing_but_assert():
    text = function(f"""
      linalg.generic {{indexing_maps = [affine_map<(i, j) -> (i, j)>],
          iterator_types = ["parallel", "parallel"]}} ins(%x : {X}) {{
      ^bb0(%a: f16):
        %is_number = arith.cmpf oeq, %a, %a : f16
        cf.assert %is_number, "no NaN, please"
        linalg.yield
      }}
      %y = tensor.cast %x : {X} to {X}""")
    kernel, x = kopt.compile(kopt.compile(text).mlir, "numpy"), np.ones((2, 6), np.float16)
    assert np.array_equal(kernel(x), x) and kernel(x[:0]).shape == (0, 6)
    x[1, 4] = np.nan
    with pytest.raises(kopt.Error, match="no NaN, please"):
        kernel(x)

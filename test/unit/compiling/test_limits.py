"""A program at a limit works, and one past it is refused."""

import numpy as np
import pytest
from support import assert_close, normal
from support.kernels import define

import kopt
from kopt import Component as i
from kopt import I
from kopt.dialects.limits import MAX_CHARACTERS, MAX_NESTING, MAX_RANK, MAX_TENSORS

ROW = "!graph.tensor<[n], f32>"


@pytest.mark.parametrize(
    ("start", "double", "cause"),
    [
        (i("-i~i"), i.chain, "50,000 expressions"),
        (I, i.fanout, "1,024 outputs"),
        (i("i+i~i"), i.pair, "1,024 inputs"),
    ],
)
def test_a_program_that_doubles_is_refused(start, double, cause):
    with pytest.raises(kopt.Error, match=f"a program has at most {cause}"):
        for _ in range(17):
            start = double(start, start)


def test_many_operands():
    with pytest.raises(kopt.Error, match=f"at most {MAX_TENSORS} operands"):
        kopt.einsum("i," * MAX_TENSORS + "i", *[np.ones(1)] * (MAX_TENSORS + 1))


def test_long_text():
    with pytest.raises(kopt.Error, match=f"at most {MAX_CHARACTERS:,} characters"):
        kopt.compile("\n" * MAX_CHARACTERS + "func.func")


@pytest.mark.parametrize("opening", ["[", "{a = ", "tensor<", "affine_map<(i) -> ((("])
def test_deep_attributes(opening):
    with pytest.raises(kopt.Error, match=r"^<mlir>:1:\d+: "):
        kopt.compile(f"func.func @f() attributes {{a = {opening + opening[-1:] * 5000}")


def _last_of(count):
    arguments = ", ".join(f"%x{number}: {ROW}" for number in range(count))
    body = f"%y = graph.map math.exp %x{count - 1}[i] -> [i]\nfunc.return %y : {ROW}"
    return f"func.func @last({arguments}) -> {ROW} {{\n{body}\n}}"


def test_many_arguments(target):
    inputs = normal(*[3] * MAX_TENSORS)
    assert_close(kopt.compile(_last_of(MAX_TENSORS))(*inputs), np.exp(inputs[-1]))
    with pytest.raises(kopt.Error, match=f"<mlir>:1:1: .* at most {MAX_TENSORS} arguments"):
        kopt.compile(_last_of(MAX_TENSORS + 1))


def _of_rank(rank):
    kind = f"!graph.tensor<[{'1, ' * (rank - 1)}n], f32>"
    indices = ", ".join(f"i{axis}" for axis in range(rank))
    body = f"%y = graph.map math.exp %x[{indices}] -> [{indices}]\nfunc.return %y : {kind}"
    return f"func.func @exp(%x: {kind}) -> {kind} {{\n{body}\n}}"


def test_rank():
    (x,) = normal((*[1] * (MAX_RANK - 1), 3))
    assert_close(kopt.compile(_of_rank(MAX_RANK), "c")(x), np.exp(x))
    with pytest.raises(kopt.Error, match=f"at most {MAX_RANK} axes"):
        kopt.compile(_of_rank(MAX_RANK + 1))


def test_nested_loops_in_python():
    with pytest.raises(kopt.Error, match=r"^<einsum>:1:1: .* at most 20"):
        _ = kopt.compile(i("+abcdefghijklmnopqrstuvw~a"), "numpy").source


def _nested(depth):
    """The module, the function and the write are three of the levels."""
    return "\n".join(
        [
            "builtin.module { func.func @f(%y: !graph.tensor<[], f32> {kopt.out}) {",
            "%yes = arith.constant true\n%one = arith.constant 1.0 : f32",
            *["scf.if %yes {"] * (depth - 3),
            "graph.write %y[] = %one",
            "}" * (depth - 3) + " func.return } }",
        ]
    )


@pytest.mark.parametrize("target", ["c", "numpy", "triton"])
def test_nested_ops(target):
    source = kopt.compile(_nested(MAX_NESTING), target).source
    assert target == "c" or compile(source, "<source>", "exec")
    with pytest.raises(kopt.Error, match=f"nest at most {MAX_NESTING}"):
        kopt.compile(_nested(MAX_NESTING + 1), target)


@pytest.mark.parametrize("size", [2**22, 2**31, 2**32])
def test_scratch_beyond_the_machine(target, size):
    """2^32 squared is 0 in 64 bits."""
    kernel = define("""
        @intent.kernel
        def kernel(n: I.index, y: I.Out[I.f32, (1,)]):
            square = I.buffer((n, n), I.f32)
            square[n - 1, 0] = 1.0
            y[0] = square[n - 1, 0]
    """)
    with pytest.raises(kopt.Error, match="out of memory"):
        kopt.compile(kernel)(size)


def test_temporaries_beyond_the_machine(target):
    outer = i("i*j~ij | | ij") >> "+ij~i | | ij"
    x = np.broadcast_to(np.float32(1), 2**22)
    with pytest.raises(kopt.Error, match="out of memory"):
        kopt.compile(outer)(x, x)

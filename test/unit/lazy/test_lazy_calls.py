"""`kopt.jit` around ops and compiled kernels, and what a replay does with memory."""

import gc
import weakref

import numpy as np
import pytest
from support import MATMUL, as_tuple, assert_close, normal
from support.replays import counted, of_formula

import kopt
from kopt import Tensor, Variable, intent, jit, ops
from kopt.intent import language as I
from kopt.lazy.launches import Launch

LENGTH = Variable("length", 1, 9)


@pytest.mark.parametrize(
    "formula",
    [
        "ops.attention(x[:, :, :1], x[:, :, :n], x[:, :, :n] * 2, causal=True) + 1",
        "ops.attention(x[:, :, :n], x, x, window=n, mask=x[0, 0, :, 0] > -1)[:, :, n - 1]",
        "ops.softmax(ops.softmax(x[0, 0, :n], axis=0) * n, axis=0)",
        "ops.rms_norm(weight=x[0, 0, :n, 0], x=x[0, 0, :n].T, eps=n)",
        "ops.linear_attention(x[:, :, :n], x[:, :, :n], x[:, :, :n, :2])",
    ],
)
def test_an_op_is_replayed_at_any_length(formula, monkeypatch):
    monkeypatch.setenv("KOPT_TARGET", "numpy")
    function = of_formula("x, n", formula, ops=ops)
    inputs = dict(zip([2, 3, 4, 9, 5, 2, 7, 1], normal(*[(1, 2, 9, 4)] * 8), strict=True))
    results = {n: function(Tensor(x), LENGTH.bind(n)) for n, x in inputs.items()}
    for n, x in inputs.items():
        actual = tuple(each.numpy() for each in as_tuple(results[n]))
        assert_close(actual, eval(formula, {"ops": ops, "x": x, "n": n}))
    assert function.plain_calls <= 4


@intent.kernel
def add_scaled(
    x: I.In[I.f32, ("N",)], old: I.Out[I.f32, ("N",)], total: I.InOut[I.f32, ("N",)], gain: I.i32
):
    old[:] = total[:]
    total[:] = total[:] + x[:] * I.cast(gain, I.f32)


def test_compiled_kernels_are_replayed_with_their_writes(target):
    matmul, add = kopt.compile(MATMUL), kopt.compile(add_scaled)

    def step(x, total, square, n):
        before = (total * 1).contiguous()
        old = add(matmul(x[:n], x.T)[:, 0], total[:n], n)
        matmul.run(x, x.T, out=square)
        return old + before[:n] + total[:n]

    (x,), function = normal((9, 4)), counted(step)
    total, square, expected = Tensor.zeros(9), Tensor.zeros(9, 9), np.zeros(9)
    for n in (2, 3, 9, 4, 7):
        old, waiting = expected.copy(), (total + 1).contiguous()
        expected[:n] += x[:n] @ x[0] * n * n * n
        result = function(Tensor(x * n), total, square, LENGTH.bind(n))
        assert_close(result.numpy(), (2 * old + expected)[:n])
        assert_close((total.numpy(), square.numpy()), (expected, x @ x.T * n * n))
        assert_close(waiting.numpy(), old + 1)
    assert function.plain_calls == 2


def test_an_array_that_python_may_change_keeps_a_call_plain():
    weight = np.zeros(2, np.float32)

    @jit
    def scale(x):
        weight[:] += 1
        return ops.rms_norm(x, weight, 0.0, target="numpy")

    assert [scale(Tensor([1.0, 1.0])).tolist()[0] for _ in range(5)] == [1, 2, 3, 4, 5]


def test_a_replayed_op_still_checks_its_arguments():
    function = counted(lambda x, n: ops.rms_norm(x[:n], x[:3], target="numpy"))
    for _ in range(3):
        function(Tensor.ones(9), LENGTH.bind(3))
    with pytest.raises(kopt.Error, match="width"):
        function(Tensor.ones(9), LENGTH.bind(4))
    assert function.plain_calls == 2


@pytest.mark.parametrize("size", [5, 100_000])
def test_temporaries_are_reused_only_when_they_are_dead(size):
    def chain(x):
        parts = [(x + 1).contiguous()]
        for _ in range(5):
            parts.append((parts[-1] + parts[len(parts) // 3]).contiguous())
        return (parts[-1] + parts[0]).contiguous(), parts[2]

    function = counted(chain)
    results = [function(Tensor.full(size, n)) for n in range(5)]
    for n, result in enumerate(results):
        for actual, expected in zip(result, chain(Tensor.full(size, n)), strict=True):
            np.testing.assert_array_equal(actual.numpy(), expected.numpy())
    assert function.plain_calls == 2


def test_a_replay_follows_the_thread_count(monkeypatch):
    function, counts = jit(lambda: (table + 1).contiguous().sum()), []
    table, prepared = Tensor([1, 2]), Launch._prepared
    assert [function().item() for _ in range(3)] == [5] * 3
    monkeypatch.setenv("KOPT_THREADS", "7")
    monkeypatch.setattr(Launch, "_prepared", lambda *x: counts.append(x[-1]) or prepared(*x))
    assert function().item() == 5 and set(counts) == {7}


def test_a_jitted_method_lets_go_of_its_object():
    class Model:
        def __init__(self):
            self.weight = Tensor([2])

        @jit
        def scale(self, x):
            return x * self.weight

    model = Model()
    assert [model.scale(Tensor([n])).item() for n in range(4)] == [0, 2, 4, 6]
    memory = weakref.ref(model.weight.lazydata.base)
    del model
    gc.collect()
    assert memory() is None


def test_the_order_of_many_writes_is_the_same_in_each_call(monkeypatch):
    monkeypatch.setenv("KOPT_TARGET", "numpy")

    @counted
    def bump(*tensors):
        for each in tensors:
            each += 1

    for _ in range(4):
        bump(*(tensors := [Tensor([0] * size) for size in range(2, 10)]))
    assert bump.plain_calls == 2 and all(set(each.tolist()) == {1} for each in tensors)

"""A call like an earlier one takes a shortcut, which must change nothing but its cost."""

import copy
import gc
import os
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from ml_dtypes import bfloat16
from support import SOFTMAX, assert_close, normal, softmax
from support.replays import counted

import kopt
import kopt.intent.language as I
from kopt import Component as i
from kopt import intent, ops
from kopt.calling.kernel import Kernel
from kopt.targets.addresses import address

NEGATE = kopt.compile(i("-i~i"), "c")


@intent.kernel
def shift(x: I.In[I.f32, ("n",)], by: I.i8, scale: I.f32, y: I.InOut[I.f32, ("n",)]):
    y[...] = x * scale + I.cast(by, I.f32)


@intent.kernel
def pick(y: I.Out[I.f32, (1,)], x: I.In[I.f32, ("n",)], at: I.index):
    y[0] = x[at]


SHIFT, PICK = kopt.compile(shift, "c"), kopt.compile(pick, "c")


def python_calls(function):
    """The Python functions that a call enters."""
    entered = []
    sys.setprofile(lambda frame, event, _: event == "call" and entered.append(frame.f_code.co_name))
    try:
        function()
    finally:
        sys.setprofile(None)
    return entered[1:]


@pytest.fixture
def checked_calls(monkeypatch):
    """Counts the calls that took no shortcut."""
    calls, launch = [], Kernel._launch
    monkeypatch.setattr(Kernel, "_launch", lambda *a: calls.append(a) or launch(*a))
    return calls


@pytest.mark.parametrize("kind", [np.asarray, torch.from_numpy])
def test_a_warm_call_enters_few_functions(kind):
    kernel, (x,) = kopt.compile(SOFTMAX, "c"), normal((16, 16))
    given, row, out = kind(x), kind(x[0]), kind(x[1].copy())
    for call in [
        lambda: kernel(given),
        lambda: ops.softmax(given),
        lambda: PICK(row, 3),
        lambda: NEGATE(row, out=out),
    ]:
        call()
        assert len(entered := python_calls(call)) <= 16, entered
    assert type(kernel(given)) is type(given)
    assert_close(np.asarray(kernel(given)), softmax(x))


def test_addresses_are_numpys():
    x = np.zeros((4, 6))
    for view in (x, x[1:, ::-2], x[2, 3, ...], x.view(np.recarray), np.frombuffer(b"12345678")):
        assert address(view) == view.ctypes.data


@pytest.mark.parametrize("kind", [np.asarray, torch.from_numpy])
def test_each_call_has_its_own_arrays_and_numbers(checked_calls, kind):
    for number, x in enumerate(normal(*[(21,)] * 4)):
        y = np.zeros(21, np.float32)
        assert SHIFT(kind(x), number, 0.5 * number, kind(y)) is None
        assert_close(y, x * 0.5 * number + number)
        assert PICK(kind(x), number).tolist() == [x[number]]
    assert len(checked_calls) == 2


def test_results_are_new_arrays_in_every_form(checked_calls):
    both, (x, y) = kopt.compile(i("i*.~i") | i("-i~i"), "c"), normal((5,), (20_000,))
    results = [both(x, float(n), y) for n in range(3)]
    for n, result in enumerate(results):
        assert_close(result, (x * n, -y))
        assert address(result[1]) % 64 == 0
    for outs in ([x.copy(), y.copy()] for _ in range(2)):
        assert all(a is b for a, b in zip(both(x, 2, y, out=outs), outs, strict=True))
        assert_close(tuple(outs), (x * 2, -y))
    assert len(checked_calls) == 2


def test_outputs_stand_where_they_stood_in_the_first_call():
    (x,), y = normal((9,)), np.zeros(1, np.float32)
    for at in range(2):
        assert PICK(y, x, at) is None and y[0] == x[at]
        assert PICK(x, at + 2, y) is None and y[0] == x[at + 2]
        assert PICK(x, at + 4, out=y) is y and y[0] == x[at + 4]


def test_numbers_and_indices_are_still_checked():
    x, y = normal((9,), (9,))
    SHIFT(x, 1, 1.0, y), PICK(x, 1)
    with pytest.raises(kopt.Error, match="cannot hold 128"):
        SHIFT(x, 128, 1.0, y)
    with pytest.raises(kopt.Error, match=r"but is 1\.5"):
        SHIFT(x, 1.5, 1.0, y)
    with pytest.raises(kopt.Error, match="index 9 is out of range for an axis of size 9"):
        PICK(x, 9)


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("distance", [-4000, -3999, -1, 0, 1, 3999, 4000])
def test_an_overlap_is_seen_after_calls_with_none(checked_calls, distance, step):
    for run in (lambda x, y: NEGATE(x, out=y), lambda x, y: SHIFT(x, 0, -1.0, y)):
        memory = np.arange(16_000, dtype=np.float32)
        x, y = memory[4000:8000][::step], memory[4000 + distance : 8000 + distance]
        run(x, memory[12_000:])
        expected, before = -x, len(checked_calls)
        run(x, y)
        assert_close(y, expected, 0, 0)
        assert len(checked_calls) - before == (abs(distance) < 4000)


def test_lookalike_arrays_are_told_apart():
    values = np.float32([1, 2, 3])
    misaligned = np.zeros(13, np.uint8)[1:].view(np.float32)
    misaligned[:] = values
    lookalikes = [values.astype(">f4"), values.astype(np.int32), values.astype(bfloat16)]
    for x in [values, *lookalikes, misaligned, np.float32([3, 2, 1])[::-1]] * 2:
        assert NEGATE(x).tolist() == [-1, -2, -3]
    out = np.empty(3, np.float32)
    NEGATE(values, out=out)
    out.flags.writeable = False
    with pytest.raises(kopt.Error, match="read-only"):
        NEGATE(values, out=out)
    with pytest.raises(kopt.Error, match="must be passed as out="):
        NEGATE(values, values.copy())
    with pytest.raises(kopt.Error, match="masked"):
        NEGATE(np.ma.array(values))


@pytest.mark.parametrize("run", [NEGATE, ops.softmax])
def test_lookalike_tensors_are_told_apart(run):
    x = torch.tensor([1.0, 2.0, 3.0])
    expected, weight = run(x), torch.nn.Parameter(x.clone())
    assert run(torch._neg_view(-x)).equal(expected)
    with torch.no_grad():
        assert run(weight).equal(expected)
    assert run(weight).requires_grad
    for value, cause in [(x.to("meta"), "meta"), (x.to_sparse(), "dense")]:
        with pytest.raises(kopt.Error, match=rf"\b(x|input 0) .*{cause}") as error:
            run(value)
        assert ("input 0" in str(error.value)) == (run is NEGATE)


def test_a_call_too_wide_for_a_shortcut_is_checked_each_time(checked_calls):
    program = i("-i~i")
    for _ in range(32):
        program |= "-i~i"
    kernel, inputs = kopt.compile(program, "c"), normal(*[(2,)] * 33)
    for _ in range(2):
        assert_close(kernel(*inputs), tuple(-x for x in inputs))
    assert len(checked_calls) == 2


def test_bf16_tensors_and_copied_kernels_work_when_warm():
    x = torch.tensor([1, 2], dtype=torch.bfloat16)
    for _ in range(3):
        assert copy.deepcopy(NEGATE)(x).equal(-x)


def test_autograd_sees_each_write():
    x, out = torch.ones(2), torch.ones(2)
    for version in (1, 2, 3):
        NEGATE(x, out=out)
        assert out._version == version


def test_jit_replays_calls_to_kernels():
    total = kopt.Tensor(np.zeros(3, np.float32))

    @counted
    def step(x):
        SHIFT(NEGATE(x * 2), 1, 3.0, total)
        return total + 1

    for number in range(5):
        assert step(kopt.Tensor(np.full(3, number, np.float32))).tolist() == [2 - 6 * number] * 3
        assert total.tolist() == [1 - 6 * number] * 3
    assert step.plain_calls < 4


_WORKERS = """
func.func @workers(%y: !graph.tensor<[], index> {kopt.out}) {
  %count = graph.workers
  graph.write %y[] = %count
  func.return
}"""


def test_settings_take_effect_between_calls(monkeypatch, checked_calls):
    kernel, (x,) = kopt.compile(_WORKERS, "c"), normal((7, 13))
    for threads in (3, 3, 5, 3, 5):
        monkeypatch.setenv("KOPT_THREADS", str(threads))
        assert kernel().tolist() == threads
    ops.softmax(x), ops.softmax(x)
    before = len(checked_calls)
    monkeypatch.setenv("KOPT_TARGET", "numpy")
    assert_close(ops.softmax(x), softmax(x))
    assert [call[1].target.name for call in checked_calls[before:]] == ["numpy"]
    monkeypatch.setenv("KOPT_THREADS", "0")
    with pytest.raises(kopt.Error, match="KOPT_THREADS"):
        ops.softmax(x, target="c")


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_100_000_calls_leak_nothing(monkeypatch):
    monkeypatch.setenv("KOPT_THREADS", "1")
    kernel, (x, y) = kopt.compile(SOFTMAX, "c"), normal((16, 16), (2000,))
    tensor = torch.from_numpy(x)

    def calls(rounds):
        for n in range(rounds):
            kernel(x), kernel(tensor), ops.softmax(x), PICK(y, 1), SHIFT(y, 0, 1.0, y.copy())
            if n % 10 == 0:
                NEGATE(y[: n // 10 % 2000])
                with pytest.raises(kopt.Error):
                    PICK(y, -5)

    def state():
        gc.collect()
        return sys.getrefcount(x), sys.getrefcount(y), len(os.listdir("/proc/self/fd"))

    calls(20_000)  # Once through all the shapes, since the heap grows to hold them.
    before, blocks, resident = state(), sys.getallocatedblocks(), resident_bytes()
    calls(20_000)
    assert state() == before
    # The remembered shapes come and go. One object for each fifth call would be more than this.
    assert sys.getallocatedblocks() - blocks < 15_000
    assert resident_bytes() - resident < 2**21

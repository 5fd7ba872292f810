"""The rules of Triton's autotuner, of CUDA graphs, of several devices and of HIP, with mocks."""

from contextlib import contextmanager
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import pytest
import torch
import triton
from offline import compiling
from support import MATMUL, normal
from support.kernels import define

import kopt
from kopt.targets.triton import interpreter, support
from kopt.targets.triton.launcher import load_module

ROW = """
    @intent.kernel
    def kernel(x: I.In[I.f32, ("N", "D")], row: I.index, by: I.f16, y: I.Out[I.f32, ("D",)]):
        y[:] = x[row] * I.cast(by, I.f32)
    """


def keys_of(*calls):
    keys, kernel = [], kopt.compile(MATMUL, "triton")

    def note(tuner, *arguments, **options):
        given = dict(zip(tuner.arg_names, arguments, strict=False))
        keys.append(tuple(given[name] for name in tuner.keys))

    with compiling("sm_90"), patch.object(triton.runtime.Autotuner, "run", note):
        for inputs in calls:
            kernel(*inputs)
    return keys


@pytest.mark.slow
def test_calls_that_triton_compiles_apart_are_tuned_apart():
    memory = np.zeros(2200**2, np.float16)
    memory = memory[-memory.ctypes.data % 16 // 2 :]

    def square(size, stride=None, start=0):
        stride = stride or size
        return [memory[start : start + size * stride].reshape(size, stride)[:, :size]] * 2

    alike = keys_of(square(2049), square(2051))
    apart = keys_of(square(2049), square(2064), square(2064, 2065), square(2064, start=1))
    assert len(set(alike)) == 1 and len(set(apart)) == 4


@pytest.fixture
def capturing(to_card):
    """Within it, whatever would wait for the card fails. It lists the checks left to the card."""

    def refuse(*_):
        raise AssertionError("this waits for the card")

    @contextmanager
    def capture():
        checks = []
        with (
            patch.object(torch.cuda, "is_current_stream_capturing", lambda: True),
            patch.object(torch, "_assert_async", checks.append),
            patch.object(torch, "zeros", lambda *a, **k: to_card(ZEROS(*a, **k))),
            patch.multiple(torch.Tensor, **dict.fromkeys(WAITING, refuse)),
        ):
            yield checks

    return capture


ZEROS, WAITING = torch.zeros, ("item", "tolist", "cpu", "__int__", "__float__", "__bool__")


def test_a_captured_call_reads_neither_a_scalar_nor_a_fault_back(to_card, capturing):
    kernel, x = kopt.compile(define(ROW)), to_card(*normal((3, 4)))
    good, bad, by = map(to_card, (np.int64(2), np.int64(3), np.float16(0.5)))
    with capturing() as checks:
        y = kernel(x, good, by)
        kernel(x, bad, by)
        kernel(x, 3, 0.5)
    assert torch.equal(y, x[2] / 2) and list(map(bool, checks)) == [True, False, False]
    with pytest.raises(kopt.Error, match="index 3 is out of range"):
        kernel(x, 3, 0.5)


def test_a_call_that_must_wait_says_that_it_cannot_be_captured(to_card, capturing):
    repeated = define("""
        @intent.kernel
        def kernel(count: I.index, y: I.InOut[I.f32, ("N",)]):
            for _ in I.domain(0, count):
                y[:] = y[:] + I.reduce.sum(y[:], axis=0)
    """)
    kernel, y, count = kopt.compile(repeated), to_card(np.ones(5000, "f")), to_card(np.int64(1))
    kernel(count, y)
    assert y.tolist() == [5001] * 5000
    with capturing():
        with pytest.raises(kopt.Error, match="needs a value from the GPU"):
            kernel(count, y)
        with pytest.raises(kopt.Error, match="copy from the host"):
            kopt.compile(MATMUL, "triton")(*normal((2, 2), (2, 2)))


def test_a_scalar_on_the_card_keeps_its_value_while_the_kernel_overwrites_it(to_card):
    shift = define("""
        @intent.kernel
        def kernel(step: I.f32, y: I.InOut[I.f32, ("N",)]):
            y[:] = y[:] + step
    """)
    y = to_card(np.ones(20_000, np.float32))
    kopt.compile(shift)(y[0], y)
    assert (y == 2).all()


@pytest.mark.parametrize("card", ["sm_90", "gfx942"])
@pytest.mark.slow
def test_a_scalar_compiles_by_value_and_by_pointer(card):
    module = load_module(kopt.compile(define(ROW), "triton").source, interpreter.STAND_INS)
    x, y, *scalars = map(interpreter.window, [*normal((3, 4), (4,)), np.array(1), np.array(1, "e")])
    with compiling(card) as built:
        module.run(x, 1, 0.5, y)
        module.place_and_number = lambda value, kind, _: (value, kind(0))
        module.run(x, *scalars, y)
    assert len({each.assembly for each in built}) == 2


def supporting(name, **of_torch):
    """A function of the generated modules, with another torch."""
    module = load_module(support.support_for(f"{name}("), {"torch": SimpleNamespace(**of_torch)})
    return getattr(module, name)


def test_the_module_launches_where_its_tensors_are():
    current = []

    @contextmanager
    def device(chosen):
        current.append(chosen)
        yield
        current.pop()

    run = supporting("on_its_device", cuda=SimpleNamespace(device=device))(
        lambda *_, **__: [*current]
    )
    first, second = (SimpleNamespace(is_cuda=True, device=f"cuda:{n}") for n in (0, 1))
    assert run(2.0, second) == run(2.0, out=(second,)) == ["cuda:1"] and not current
    with pytest.raises(AssertionError, match="the tensors are on"):
        run(first, out=[second])
    assert "@on_its_device\ndef run(" in kopt.compile(MATMUL, "triton").source


def test_a_grid_that_the_card_cannot_count_is_refused(to_card, monkeypatch):
    on_cuda, on_hip = (supporting("grid_of", version=SimpleNamespace(hip=x)) for x in (None, "7"))
    assert on_cuda(2**31 - 1, 8) == (2**31 - 1,) and on_hip(2**23 - 1, 8) == (2**23 - 1,)
    with pytest.raises(triton.OutOfResources):
        on_cuda(2**31, 1)
    monkeypatch.setattr(torch.version, "hip", "7")
    each = define("""
        @intent.kernel
        def kernel(x: I.In[I.f32, ("N",)], y: I.InOut[I.f32, (1,)]):
            for n in I.parallel(I.domain(0, x.shape[0])):
                I.atomic.add(y, (0,), x[n], "relaxed")
    """)
    x = to_card(np.ones(1, np.float32))
    with pytest.raises(kopt.Error, match=r"more programs than this GPU has, \d+ against 67108863"):
        kopt.compile(each)(x.expand(2**40), x.clone())

"""`kopt.constant`: memory that never changes, whose packed copies products keep."""

import gc
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from support import assert_close, normal

import kopt
from kopt import Component, Tensor
from kopt.targets.addresses import address


@pytest.fixture(autouse=True)
def on_c(monkeypatch):
    monkeypatch.setenv("KOPT_TARGET", "c")


@pytest.fixture(scope="module")
def linear():
    return kopt.compile(Component("mk*nk~mnk") >> "+mnk~mn", "c")


def packed_bytes(constant):
    """The count that follows its memory."""
    header = address(constant) + constant.nbytes + -constant.nbytes % 64
    return np.ctypeslib.as_ctypes_type(np.int64).from_address(header + 8).value


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_it_is_packed_once_and_gives_the_same_bits(linear, dtype):
    x, weight = (each.astype(dtype) for each in normal((19, 601), (333, 601)))
    constant, expected = kopt.constant(weight), linear(x, weight)
    assert packed_bytes(constant) == 0
    np.testing.assert_array_equal(linear(x, constant), expected)
    assert (size := packed_bytes(constant)) > weight.nbytes
    np.testing.assert_array_equal(linear(x, constant), expected)
    assert packed_bytes(constant) == size


def test_each_view_has_its_own_copy_while_there_is_room(linear):
    x, weight = normal((13, 300), (300, 300))
    constant = kopt.constant(weight)
    for cut in [np.s_[:], np.s_[7:], np.s_[:201], np.s_[::2], np.s_[::-1], np.s_[1:]] * 2:
        for turn in (np.asarray, np.transpose):
            assert_close(linear(x, turn(constant)[cut]), x @ turn(weight)[cut].T)
    assert packed_bytes(constant) <= 2 * weight.nbytes + 2**17


def test_a_product_of_many_rows_keeps_nothing(linear):
    x, weight = normal((200, 70), (130, 70))
    assert_close(linear(x, constant := kopt.constant(weight)), x @ weight.T)
    assert packed_bytes(constant) == 0


def test_memory_that_a_constant_had_is_read_afresh(linear):
    x, weight = normal((13, 70), (130, 70))
    for scale in range(1, 20):
        operand = kopt.constant(weight * scale) if scale % 3 else weight * scale
        for _ in range(2):
            assert_close(linear(x, operand), x @ weight.T * scale)
        del operand
        gc.collect(0)


def test_threads_may_ask_at_once(linear):
    x, weight = normal((13, 700), (900, 700))
    expected, constant = linear(x, weight), kopt.constant(weight)
    with ThreadPoolExecutor(4) as pool:
        for result in pool.map(lambda _: linear(x, constant), range(16)):
            np.testing.assert_array_equal(result, expected)


@pytest.mark.parametrize("shape", [(), (0, 3), (2, 3)])
def test_an_array_cannot_be_made_writable(shape):
    constant = kopt.constant(source := np.ones(shape, np.float32))
    source[...] = 2
    assert constant.shape == shape and (constant == 1).all()
    with pytest.raises(ValueError, match="WRITEABLE"):
        constant.setflags(write=True)


def test_a_lazy_constant_under_jit():
    x, weight = normal((13, 70), (130, 70))
    constant = Tensor(weight).constant()
    layer = kopt.jit(lambda x: (x @ constant.T).relu())
    for _ in range(4):
        assert_close(layer(Tensor(x)).numpy(), np.maximum(x @ weight.T, 0))
    assert packed_bytes(constant._storage.memory) > 0


def test_nothing_writes_a_lazy_constant():
    constant, plain = Tensor.ones(3, 4).constant(), Tensor.ones(3, 4).realize()
    double = kopt.jit(lambda x: x.assign(x * 2))
    for _ in range(6):
        double(plain)
    copy = kopt.compile(Component("ij+ij~ij"), "c")
    writes = (
        lambda: constant[1].assign(0),
        lambda: double(constant),
        lambda: copy(plain, plain, out=constant),
    )
    for write in writes:
        with pytest.raises(kopt.Error, match=r"constant|read-only"):
            write()
    torch.from_dlpack(constant).zero_()
    pickle.loads(pickle.dumps(constant)).assign(0).realize()
    assert constant.tolist() == [[1] * 4] * 3

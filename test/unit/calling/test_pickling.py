"""A kernel that has been used can be pickled, and its copy does all that it does."""

import pickle

import numpy as np
import pytest
from support import MATMUL, assert_close, normal

import kopt
import kopt.intent.language as I
from kopt import intent


def copied(kernel):
    return pickle.loads(pickle.dumps(kernel))


def test_programs_that_return_results_keep_their_options():
    a, b = normal((5, 7), (7, 3))
    for program in (MATMUL, kopt.compile(MATMUL).mlir):
        (kernel := kopt.compile(program, "c", chunk=4))(a, b)
        twin = copied(copied(kernel))
        assert_close(twin(a, b), kernel(a, b), 0, 0)
        assert (twin.source, twin.mlir) == (kernel.source, kernel.mlir)


def test_a_local_intent_kernel_keeps_its_values_lines_and_overlaps():
    gain = 2.0

    @intent.kernel
    def spread(x: I.In[I.f32, ("n",)], y: I.InOut[I.f32, ("n",)], at: I.index):
        for k in range(3):
            y[k] = x[k] * gain
        y[at] = I.reduce.sum(x[:], axis=0)

    (kernel := kopt.compile(spread, "numpy"))(*np.ones((2, 4), np.float32), 3)
    gain = 5.0
    twin, memory = copied(copied(kernel)), np.ones(9, np.float32)
    twin(memory[:4], memory[5:], 3)
    twin(memory[:4], memory[1:5], 3)
    assert memory.tolist() == [1, 2, 4, 8, 15, 2, 2, 2, 4]
    assert (twin.target, twin.interface) == ("numpy", kernel.interface)
    with pytest.raises(kopt.Error, match=r"test_pickling\.py:\d+:\d+: index 9 .*\n +y\[at\] = "):
        twin(memory[:4], memory[5:], 9)


@kopt.jit
def doubled(x):
    return x * 2


def test_a_function_that_jit_decorates():
    assert copied(doubled)(kopt.Tensor([3.0])).item() == 6

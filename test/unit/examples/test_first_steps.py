"""What a new user tries first, from habits of NumPy and torch."""

import numpy as np
import pytest

import kopt


@pytest.mark.parametrize(
    ("program", "hint"),
    [
        (lambda x: x, "kopt.jit"),
        ("ik,kj->ij", "kopt.einsum"),
        ("ik*kj~ijk", "kopt.Component"),
        ("model.mlir", "pathlib.Path"),
    ],
)
def test_compile_says_where_another_kind_of_program_goes(program, hint):
    with pytest.raises(kopt.Error, match=hint):
        kopt.compile(program)


def test_a_kernel_prints_its_target():
    assert repr(kopt.compile(kopt.Component("+i~."), "numpy")) == "<kopt.Kernel for numpy>"


def test_a_format_reads_one_element():
    assert f"{kopt.Tensor(2.5):.2f} {kopt.Tensor([1, 2])}" == "2.50 <Tensor (2,) int32>"
    with pytest.raises(kopt.Error, match="expected one element"):
        format(kopt.Tensor([1, 2]), "d")


def test_reductions_take_numpys_keepdims():
    x = kopt.Tensor(np.ones((2, 3), np.float32))
    assert x.sum(axis=1, keepdims=True).shape == x.var(dim=1, keepdims=True).shape == (2, 1)
    with pytest.raises(kopt.Error, match="not both"):
        x.max(1, keepdim=True, keepdims=True)

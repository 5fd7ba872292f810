"""A read gives what memory held at that point, whatever is written before the value is used."""

import numpy as np
import pytest
from support import assert_close, normal
from support.kernels import define

import kopt

SIZE = 70  # More than one tile along each axis.


def updating(*statements):
    body = "".join(f"    {statement}\n" for statement in ("N = x.shape[0]", *statements))
    return define(f'@intent.kernel\ndef kernel(x: I.InOut[I.f32, ("N", "N")]):\n{body}')


@pytest.mark.parametrize(
    ("statement", "formula", "kernels"),
    [
        ("x[:] = x[:] * 2.0 + 1.0", lambda x: x * 2 + 1, 1),
        ("x[:] = x[:] + I.transpose(x[:])", lambda x: x + x.T, 2),
        ("x[1:] = x[: N - 1]", lambda x: np.concatenate([x[:1], x[:-1]]), 2),
        ("x[:] = x[:] - I.reduce.max(x[:], axis=0)", lambda x: x - x.max(0), 2),
        ("x[:] = x[N - 1 - I.indices(I.domain(0, N))]", lambda x: x[::-1], 2),
    ],
)
def test_only_an_elementwise_update_is_done_in_place(target, statement, formula, kernels):
    kernel, (x,) = kopt.compile(updating(statement)), normal((SIZE, SIZE))
    expected = formula(x.copy())
    kernel(x)
    assert_close(x, expected)
    assert kernel.plan(x).kernels == kernels


@pytest.mark.parametrize("far", [-1, SIZE, 2**62, -(2**63)])
@pytest.mark.parametrize(
    "access",
    [
        "x[at[1], 0] = 1.0",
        "x[0, 0] = x[1, at[1]]",
        "x[at[1] : at[1] + 2, :] = 1.0",
        "x[0, 0:3] = x[1, at[:]]",
        "I.scatter_unique(x, (at[:], slice(None)), x[0:3, :])",
        "I.atomic.add(x, (at[1], 0), 1.0, 'relaxed')",
    ],
)
@pytest.mark.sampled
def test_an_access_out_of_range_is_refused_and_spares_the_memory_around(target, access, far):
    kernel = define(f"""
        @intent.kernel
        def kernel(x: I.InOut[I.f32, ("N", "N")], at: I.In[I.index, (3,)]):
            {access}
    """)
    around = np.full((SIZE + 4, SIZE + 4), 7, np.float32)
    x = around[2:-2, 2:-2]
    x[:] = 0
    with pytest.raises(kopt.Error, match=f"index {far} is out of range for an axis of size {SIZE}"):
        kopt.compile(kernel)(x, np.array([0, far, 1]))
    x[:] = 7
    assert (around == 7).all()

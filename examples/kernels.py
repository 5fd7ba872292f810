"""Intent kernels in four styles. Try `kopt examples/kernels.py:cholesky -t c`."""

# Intent's annotations are values, which pyright would read as types.
# pyright: reportInvalidTypeForm=false, reportGeneralTypeIssues=false

from typing import Any

from kopt import intent
from kopt.intent import language as I


@intent.kernel
def causal_attention(
    q: I.In[I.f32, ("H", "T", "D")],
    k: I.In[I.f32, ("H", "T", "D")],
    v: I.In[I.f32, ("H", "T", "E")],
    out: I.Out[I.f32, ("H", "T", "E")],
) -> None:
    """The naive formula. It becomes one kernel, which stores no scores and skips masked tiles."""
    _, T, D = q.shape
    token = I.indices(I.domain(0, T))
    scores = I.einsum("hid,hjd->hij", q[:], k[:]) * I.rsqrt(I.cast(D, I.f32))
    scores = scores if token[None, :] <= token[:, None] else float("-inf")
    weights = I.exp(scores - I.reduce.max(scores, axis=2)[:, :, None])
    out[:] = I.einsum("hij,hje->hie", weights, v[:]) / I.reduce.sum(weights, axis=2)[:, :, None]


@intent.kernel
def cholesky(a: I.InOut[I.f32, ("B", "N", "N")]) -> None:
    """Overwrite the lower triangle of each matrix with its factor, a column at a time."""
    B, N, _ = a.shape
    for b in I.parallel(I.domain(0, B)):
        for j in range(N):
            column = a[b, j:, j] - I.matvec(a[b, j:, :j], a[b, j, :j], acc_dtype=I.f32)
            a[b, j:, j] = column / I.sqrt(column[0])


@intent.kernel
def csr_times_dense(
    row_starts: I.In[I.i32, ("R",)],
    columns: I.In[I.i32, ("NONZERO",)],
    values: I.In[I.f32, ("NONZERO",)],
    dense: I.In[I.f32, ("K", "N")],
    out: I.Out[I.f32, ("M", "N")],
) -> None:
    rows = I.ragged(I.domain(0, out.shape[0]), I.domain(0, values.shape[0]), row_starts)
    for row in I.parallel(rows.outer):
        picked = dense[columns[rows[row]], :]
        out[row] = I.vecmat(values[rows[row]], picked, acc_dtype=I.f32)


@intent.fn
def then(first: Any, second: Any) -> Any:
    return I.record(gain=first.gain * second.gain, bias=first.bias * second.gain + second.bias)


@intent.kernel
def moving_average(x: I.In[I.f32, ("T", "C")], rate: I.f32, out: I.Out[I.f32, ("T", "C")]) -> None:
    """out[t] = (1 - rate) * out[t - 1] + rate * x[t], as a scan over affine maps."""
    steps = I.record(gain=I.full(x.shape, 1.0 - rate, I.f32), bias=x[:] * rate)
    unchanged = I.record(gain=1.0, bias=0.0)
    out[:] = I.scan(steps, axis=0, identity=unchanged, combine=then, inclusive=True).bias

import kopt.intent.language as I
from kopt import intent

Row = I.In[I.f32, ("N",)]


@intent.kernel
def lookup(x: Row, at: I.In[I.i32, ("N",)], y: I.Out[I.f32, ("N",)], SHIFT: I.Constexpr[int] = 0):
    y[:] = x[at[:] + SHIFT]


@intent.kernel
def running(total: I.InOut[I.f32, ("N",)], sums: I.Out[I.f32, ("N",)], x: Row, rate: I.f32):
    sums[:] = I.cumsum(x[:], axis=0)
    total[:] += x[:] * rate


@intent.kernel
def scale(x: I.In[I.bf16, ("N",)], y: I.Out[I.bf16, ("N",)], FACTOR: I.Constexpr[float]):
    y[:] = x[:] * FACTOR

# RUN: kopt %s:kernel -p intent-to-graph | kopt -p tt-narrow-scans | filecheck %s

from kopt import intent
from kopt.intent import language as I


# CHECK-LABEL: @kernel(
# CHECK:         graph.scan
# CHECK-NOT:     f64
# CHECK:         } summarizes{{$}}
# The user's own f64 stays, to be refused.
# CHECK:         graph.scan
# CHECK:           arith.addf {{.*}} : f64
@intent.kernel
def kernel(x: I.In[I.f32, ("N",)], y: I.Out[I.f32, ("N",)], z: I.Out[I.f64, ("N",)]):
    y[:] = I.cumsum(x[:], axis=0)
    z[:] = I.cumsum(x[:], axis=0, acc_dtype=I.f64)

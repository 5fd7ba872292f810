import kopt.intent.language as I
from kopt import intent


@intent.fn
def inner(value):
    return 1.0 + I.reduce.sum(value, axis=3)


@intent.fn
def outer(value):
    return 2.0 * inner(value)


@intent.kernel
def entry(x: I.In[I.f32, ("N",)], y: I.Out[I.f32, ()]):
    y[()] = outer(x[:])


# An error quotes the line at fault, then each call that led to it, innermost first.
# RUN: not kopt %s:entry 2>&1 | filecheck %s --strict-whitespace --match-full-lines
#      CHECK:error: {{.*}}intent-locations.py:7:18: a tensor of rank 1 has no axis 3
# CHECK-NEXT:      return 1.0 + I.reduce.sum(value, axis=3)
# CHECK-NEXT:                   ^
# CHECK-NEXT:{{.*}}intent-locations.py:12:18: in this call to inner
# CHECK-NEXT:      return 2.0 * inner(value)
# CHECK-NEXT:                   ^
# CHECK-NEXT:{{.*}}intent-locations.py:17:13: in this call to outer
# CHECK-NEXT:      y[()] = outer(x[:])
# CHECK-NEXT:              ^

# DEFINE: %{split} = -p 'distribute{arguments=0 axes=0}'
# RUN: not kopt %s:from_the_second %{split} 2>&1 | filecheck %s --check-prefix PART
# RUN: not kopt %s:backwards %{split} 2>&1 | filecheck %s --check-prefix BACK
# PART:  this does not go from the start to the end of a split axis
# BACK:  this goes backwards along a split axis

from kopt import intent
from kopt.intent import language as I

Values, Outputs = I.In[I.f32, ("N", "V")], I.Out[I.f32, ("N", "V")]


@intent.kernel
def from_the_second(v: Values, out: Outputs):
    h = I.zeros((v.shape[1],), I.f32)
    for t in range(1, v.shape[0]):
        h = 0.5 * h + v[t]
        out[t] = h


@intent.kernel
def backwards(v: Values, out: Outputs):
    h = I.zeros((v.shape[1],), I.f32)
    for step in range(v.shape[0]):
        t = v.shape[0] - 1 - step
        h = 0.5 * h + v[t]
        out[t] = h

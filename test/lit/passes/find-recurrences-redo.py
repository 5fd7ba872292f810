# DEFINE: %{early} = intent-to-graph,simplify
# DEFINE: %{products} = find-recurrences{target=numpy}
# RUN: kopt %s:decayed -p '%{early},%{products}' | kopt -p '%{products}' \
# RUN:   | filecheck %s --check-prefix REDO
# RUN: %each-kernel %s -p %{early},find-recurrences | filecheck %s --check-prefix STEPS
# RUN: kopt %s:decayed -p 'gradient{wrt=1}' | filecheck %s --check-prefix BACK
# RUN: kopt %s:averaged -p gradient | filecheck %s --check-prefix PLAIN

from kopt import intent
from kopt.intent import language as I

Keys, Values = I.In[I.f32, ("N", "K")], I.In[I.f32, ("N", "V")]
Outputs = I.Out[I.f32, ("N", "V")]


# Products are followed by a test and the loop, which a second run of the pass leaves alone.
# REDO:         graph.scan
# REDO:         } advances
# REDO:         math.absf
# REDO:         scf.if %is_not_finite {
# REDO-NOT:       graph.scan
# REDO:           scf.for {{.*}} to %N
# REDO-NOT:       graph.scan
# REDO:         {kopt.redo}
# Workers share the look at the gradient.
# BACK:         scf.for %level
# BACK:         graph.parallel %{{\w+}} in blocks {
# BACK:           graph.view %dv[
# BACK:           graph.write %[[FLAG:\w+]][] =
# BACK:         %[[IS_BAD:\w+]] = graph.read %[[FLAG]][]
# BACK-NEXT:    scf.if %[[IS_BAD]] {
# BACK-NOT:       scf.for %level
# BACK:         {kopt.redo}
# STEPS-LABEL: @decayed(
# STEPS:         identity(%{{\w+}}, %{{\w+}}) initial(
# STEPS:         } advances{{$}}
# STEPS-NOT:     kopt.redo
# STEPS:         func.return
@intent.kernel
def decayed(k: Keys, v: Values, out: Outputs):
    S = I.zeros((k.shape[1], v.shape[1]), I.f32)
    for t in range(k.shape[0]):
        S = 0.5 * S + I.outer(k[t], v[t])
        out[t] = I.vecmat(k[t], S, acc_dtype=I.f32)


# Steps with no select hide nothing, on the way back either.
# PLAIN:        @averaged_backward(
# PLAIN:        graph.bind chunk
# PLAIN-NOT:    kopt.redo
@intent.kernel
def averaged(v: Values, out: Outputs):
    h = I.zeros((v.shape[1],), I.f32)
    for t in range(v.shape[0]):
        h = 0.5 * h + v[t]
        out[t] = h


# A third part of the summary says whether a token has dropped the state.
# STEPS-LABEL: @reset(
# STEPS:         identity(%{{\w+}}, %{{\w+}}, %{{\w+}}) initial(
# STEPS:         } advances{{$}}
@intent.kernel
def reset(v: Values, out: Outputs):
    h = I.zeros((v.shape[1],), I.f32)
    for t in range(v.shape[0]):
        h = I.select(v[t] > 0.0, h, 0.0) + v[t]
        out[t] = h


# STEPS-LABEL: @rows_reset_and_fed_back(
# STEPS:         } advances sequential
@intent.kernel
def rows_reset_and_fed_back(k: Keys, v: Values, out: Outputs):
    S = I.zeros((k.shape[1], v.shape[1]), I.f32)
    for t in range(k.shape[0]):
        S = I.select(k[t][:, None] > 0.0, S, 0.0)
        S = S + I.outer(k[t], v[t] - I.vecmat(k[t], S, acc_dtype=I.f32))
        out[t] = I.vecmat(k[t], S, acc_dtype=I.f32)

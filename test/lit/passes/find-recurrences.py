# DEFINE: %{early} = intent-to-graph,simplify
# RUN: %each-kernel %s -p %{early},find-recurrences | filecheck %s
# RUN: kopt %s:delta_rule -p '%{early},find-recurrences{target=triton}' \
# RUN:   | kopt | filecheck %s --check-prefix PRODUCTS
# RUN: kopt %s:delta_rule -p '%{early},find-recurrences{target=tenstorrent}' \
# RUN:   | filecheck %s --check-prefix LEFT
# RUN: kopt %s:delta_rule -p '%{early},specialize{sizes="K=128 V=128"}' -t c \
# RUN:   | filecheck %s --check-prefix SWEEP
# RUN: kopt %s:squashed --explain | filecheck %s --check-prefix WHY
# LEFT:     scf.for
# LEFT-NOT: graph.scan

from kopt import intent
from kopt.intent import language as I

Keys, Values = I.In[I.f32, ("N", "K")], I.In[I.f32, ("N", "V")]
Gates, Outputs = I.In[I.f32, ("N",)], I.Out[I.f32, ("N", "V")]


# A token takes one pass, which also reads the state for the next token's update.
# CHECK-LABEL: @delta_rule(
# CHECK:         graph.parallel %strip in strips
# CHECK:           graph.bind columns = {{.*}} max 64
# CHECK:           graph.scan {{.*}} as chunk max 128 identity(
# CHECK:           } emit(
# CHECK:             scf.for %token
# CHECK:               graph.contract {{.*}} schedule<joined>
# CHECK-NEXT:          graph.contract {{.*}} schedule<joined>
# CHECK-NEXT:          graph.map {{.*}} schedule<kernel
# CHECK:           } advances
# PRODUCTS:        graph.scan {{.*}} as chunk max 16 identity(
# PRODUCTS:        } emit(
# PRODUCTS-NOT:      {{math.log|arith.divf|scf.for %token}}
# PRODUCTS:          scf.for %level
# PRODUCTS-NOT:      {{math.log|arith.divf|scf.for}}
# PRODUCTS:        } advances
# SWEEP:           KOPT_REDUCE_DOWN(float, ({{\w+}}, {{\w+}}),
# SWEEP:             const float [[STATE:\w+]] = KOPT_FMA_f32(
# SWEEP-NEXT:        {{.*}}] = [[STATE]];
# SWEEP-NEXT:        KOPT_TOTAL(0) = KOPT_FMA_f32({{\w+}}, [[STATE]],
# SWEEP-NEXT:        KOPT_TOTAL(1) = KOPT_FMA_f32({{\w+}}, [[STATE]],
@intent.kernel
def delta_rule(q: Keys, k: Keys, v: Values, gate: Gates, out: Outputs):
    S = I.zeros((k.shape[1], v.shape[1]), I.f32)
    for t in range(q.shape[0]):
        S = gate[t] * S
        S = S + I.outer(k[t], v[t] - I.vecmat(k[t], S, acc_dtype=I.f32))
        out[t] = I.vecmat(q[t], S, acc_dtype=I.f32)


# A state that feeds another is an earlier scan.
# CHECK-LABEL: @shifted(
# CHECK:         graph.scan %k
# CHECK:         graph.scan {{.*}}%v
# CHECK-NOT:     scf.for %t =
@intent.kernel
def shifted(k: Keys, v: Values, out: Outputs):
    S, earlier = I.zeros((k.shape[1], v.shape[1]), I.f32), I.zeros((k.shape[1],), I.f32)
    for t in range(k.shape[0]):
        S = S + I.outer(earlier, v[t])
        out[t] = I.vecmat(k[t], S, acc_dtype=I.f32)
        earlier = k[t]


# Only the tokens that take a branch are checked there.
# CHECK-LABEL: @in_a_branch(
# CHECK:         graph.gather %gate[{{.*}}] if
# CHECK:         graph.scan
@intent.kernel
def in_a_branch(v: Values, gate: Gates, out: Outputs):
    h = I.zeros((v.shape[1],), I.f32)
    for t in range(v.shape[0]):
        if t > 0:
            h = h * gate[t - 1]
        h = h + v[t]
        out[t] = h


# CHECK-LABEL: @squashed(
# CHECK-NOT:     graph.scan
# WHY:           slower {{.*}} is no scan, since it is not linear in the state: {{.*}}math.tanh
# WHY-SAME:      find-recurrences.py:87
@intent.kernel
def squashed(v: Values, out: Outputs):
    h = I.zeros((v.shape[1],), I.f32)
    for t in range(v.shape[0]):
        h = I.tanh(h + v[t])
        out[t] = h


# CHECK-LABEL: @full_matrix(
# CHECK-NOT:     graph.scan
@intent.kernel
def full_matrix(v: Values, w: I.In[I.f32, ("V", "V")], out: Outputs):
    h = I.zeros((v.shape[1],), I.f32)
    for t in range(v.shape[0]):
        h = I.matvec(w, h, acc_dtype=I.f32) + v[t]
        out[t] = h


# Kahan's sum is linear only on paper.
# CHECK-LABEL: @compensated(
# CHECK-NOT:     graph.scan
@intent.kernel
def compensated(v: Values, out: Outputs):
    total, lost = I.zeros((v.shape[1],), I.f32), I.zeros((v.shape[1],), I.f32)
    for t in range(v.shape[0]):
        term = v[t] - lost
        more = total + term
        lost = (more - total) - term
        total = more
        out[t] = total


# CHECK-LABEL: @through_its_output(
# CHECK-NOT:     graph.scan
@intent.kernel
def through_its_output(v: Values, out: I.InOut[I.f32, ("N", "V")]):
    h = I.zeros((v.shape[1],), I.f32)
    for t in range(1, v.shape[0]):
        h = 0.5 * h + out[t - 1]
        out[t] = h


# CHECK-LABEL: @only_a_sum(
# CHECK-NOT:     graph.scan
@intent.kernel
def only_a_sum(v: Values, out: I.Out[I.f32, ("V",)]):
    h = I.zeros((v.shape[1],), I.f32)
    for t in range(v.shape[0]):
        h = h + v[t]
    out[:] = h

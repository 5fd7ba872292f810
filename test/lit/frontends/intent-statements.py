# RUN: %each-kernel %s | filecheck %s

import kopt.intent.language as I
from kopt import intent

Row = I.In[I.f32, ("N",)]
Result = I.Out[I.f32, ("N",)]


# CHECK-LABEL: @parameters(
# CHECK-SAME:    %x: !graph.tensor<[N, 4], i8> {kopt.unsigned}
# CHECK-SAME:    %scale: !graph.tensor<[], f32>,
# CHECK-SAME:    %y: !graph.tensor<[N], f32> {kopt.out}
# CHECK-SAME:    %z: !graph.tensor<[N], f16> {kopt.inout}
@intent.kernel
def parameters(x: I.In[I.u8, ("N", 4)], scale: I.f32, y: Result, z: I.InOut[I.f16, ("N",)]):
    y[:] = scale


@intent.fn
def activate(value, is_smooth):
    if is_smooth:
        return I.tanh(value)
    return I.exp(value)


# A helper is typed anew at each call, and a literal argument picks its branch.
# CHECK-LABEL: @helpers_are_inlined(
# CHECK-NOT:     {{func.call|scf.if}}
# CHECK:         graph.map math.tanh %x[
# CHECK-NOT:     {{func.call|scf.if}}
# CHECK:         math.exp %{{\w+}} : f32
@intent.kernel
def helpers_are_inlined(x: Row, y: Result):
    y[:] = activate(x[:], True)
    y[0] = activate(x[0], is_smooth=False)


# CHECK-LABEL: @carry_lives_in_a_buffer(
# CHECK:         %[[TOTAL:\w+]] = graph.alloc : !graph.tensor<[], f32>
# CHECK-NEXT:    graph.write %[[TOTAL]][] =
# CHECK:         scf.for
# CHECK:           %[[OLD:\w+]] = graph.read %[[TOTAL]][]
# CHECK:           %[[NEW:\w+]] = arith.addf %[[OLD]],
# CHECK:           graph.write %[[TOTAL]][] = %[[NEW]]
# CHECK:         %[[LAST:\w+]] = graph.read %[[TOTAL]][]
# CHECK:         graph.write %y[%{{\w+}}] = %[[LAST]]
@intent.kernel
def carry_lives_in_a_buffer(x: Row, y: Result):
    total: I.f32 = 0.0
    for i in range(x.shape[0]):
        total = total + x[i]
    y[0] = total


# CHECK-LABEL: @tensor_carry(
# CHECK:         graph.store %x, %[[POWER:\w+]]
# CHECK:         scf.for
# CHECK:           %[[OLD:\w+]] = graph.load %[[POWER]]
# CHECK:           %[[NEW:\w+]] = graph.map arith.mulf %[[OLD]][
# CHECK:           graph.store %[[NEW]], %[[POWER]]
@intent.kernel
def tensor_carry(x: Row, y: Result):
    power = x[:]
    for _ in range(3):
        power = power * x[:]
    y[:] = power


# CHECK-LABEL: @run_time_control(
# CHECK:         graph.parallel %[[I:\w+]] in N {
# CHECK:           scf.while
# CHECK:           } do {
# CHECK:             arith.divf
# CHECK:           %[[IS_POSITIVE:\w+]] = arith.cmpf ogt
# CHECK-NEXT:      scf.if %[[IS_POSITIVE]] {
# CHECK-NEXT:        graph.write %y[%[[I]]]
@intent.kernel
def run_time_control(x: Row, y: Result):
    for i in I.parallel(I.domain(0, x.shape[0])):
        value = x[i]
        while value >= 2.0:
            value = value / 2.0
        if value > 0.0:
            y[i] = value


# Only memory that the kernel may write needs a snapshot.
# CHECK-LABEL: @snapshots(
# CHECK-NEXT:    %[[OLD:\w+]] = graph.load %y
# CHECK-NEXT:    graph.map arith.addf %[[OLD]][{{\w+}}], %x[
@intent.kernel
def snapshots(x: Row, y: I.InOut[I.f32, ("N",)]):
    y[:] += x[:]


# CHECK-LABEL: @half_precision_is_only_storage(
# CHECK:         arith.extf %{{\w+}} : f16 to f32
# CHECK:         math.exp %{{\w+}} : f32
# CHECK:         arith.truncf %{{\w+}} : f32 to f16
@intent.kernel
def half_precision_is_only_storage(x: I.In[I.f16, ("N",)], y: I.Out[I.f16, ("N",)]):
    y[:] = I.exp(x[:])


@intent.fn
def summarize(part):
    return I.record(total=I.reduce.sum(part, axis=0), peak=I.reduce.max(part, axis=0))


@intent.fn
def combine(a, b):
    return I.record(total=a.total + b.total, peak=I.maximum(a.peak, b.peak))


# CHECK-LABEL: @record_is_a_value_for_each_field(
# CHECK:         %{{\w+}}, %{{\w+}} = intent.region_fold %x axis 0
# CHECK:           graph.reduce add
# CHECK:           graph.reduce max
# CHECK:         } combine(%{{\w+}}, %{{\w+}}, %{{\w+}}, %{{\w+}}) {
@intent.kernel
def record_is_a_value_for_each_field(x: Row, y: Result):
    nothing = I.record(total=I.cast(0.0, I.f32), peak=I.cast(-I.inf, I.f32))
    summary = I.region_fold(x[:], 0, summarize, combine, nothing)
    y[0] = summary.total / summary.peak

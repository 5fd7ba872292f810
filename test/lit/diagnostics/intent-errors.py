# RUN: not %each-kernel %s 2>&1 | filecheck %s

import kopt.intent.language as I
from kopt import intent

Row = I.In[I.f32, ("N",)]
Result = I.Out[I.f32, ("N",)]


# CHECK: error: {{.*}} the operands must have one dtype, but are f32[N] and i32[N]
@intent.kernel
def mixed_dtypes(x: Row, counts: I.In[I.i32, ("N",)], y: Result):
    y[:] = x[:] + counts[:]


# CHECK: error: {{.*}} cannot store shape [M] into shape [N]
@intent.kernel
def other_extent(x: I.In[I.f32, ("M",)], y: Result):
    y[:] = x[:]


# CHECK: error: {{.*}} an I.In view is read-only
@intent.kernel
def store_to_input(x: Row, y: Result):
    x[0] = 1.0


# CHECK: error: {{.*}} total must stay f64, but becomes f32
@intent.kernel
def carry_changes_type(x: Row, y: Result):
    total = 0.0
    for i in range(4):
        total = x[i]
    y[0] = total


# CHECK: error: {{.*}} 'last' has no value here: it was first set inside a loop
@intent.kernel
def name_is_gone_after_its_loop(x: Row, y: Result):
    for i in range(4):
        last = x[i]
    y[0] = last


# CHECK: error: {{.*}} a parallel loop cannot rebind 'last'
@intent.kernel
def parallel_loop_rebinds(x: Row, y: Result):
    last = x[0]
    for i in I.parallel(I.domain(0, 4)):
        last = x[i]
    y[0] = last


# CHECK: error: {{.*}} a comprehension is not supported
@intent.kernel
def comprehension(x: Row, y: Result):
    y[:] = [x[i] for i in range(4)]


# CHECK: error: {{.*}} a kernel calls only I.* and @intent.fn helpers, not min
@intent.kernel
def python_function(x: Row, y: Result):
    y[0] = min(x[0], x[1])


@intent.fn
def forever(value):
    return forever(value)


# CHECK: error: {{.*}} a helper cannot call itself, as forever does
@intent.kernel
def recursion(x: Row, y: Result):
    y[:] = forever(x[:])


# CHECK: error: {{.*}} the stored value must be f32, not f8e4m3fn[N]: use I.cast
@intent.kernel
def eight_bit_float(x: I.In[I.f8e4m3fn, ("N",)], y: Result):
    y[:] = x[:]


# CHECK: error: {{.*}} I.scaled_matmul: missing a required {{.*}}argument: 'group_size'
@intent.kernel
def scaled_product(x: Row, y: Result):
    y[:] = I.scaled_matmul(x, x, x, x, lhs_format=I.e2m1, rhs_format=I.e2m1)


# CHECK: error: {{.*}} expected rank 2, got f32[N]
@intent.kernel
def sparse_product(x: Row, y: Result):
    y[:] = I.sparse_matmul(x, x, x, format=I.sparse.two_of_four(0, 4), acc_dtype=I.f32)


# CHECK: error: {{.*}} values must be f32[records, 256], not f32[N]
@intent.kernel
def quantized(x: Row, y: Result):
    y[:] = I.quantize(x, format=I.quant.q8_k)

# DEFINE: %{pass} = -p intent-to-graph,decode-factors,simplify
# DEFINE: %{lower} = -t c --print-ir-after-all 2>&1 | sed -n '/after select-micro/,/after pack/p'
# RUN: kopt %s:nibbles %{pass} > %t
# RUN: kopt %s:by_hand %{pass} >> %t
# RUN: kopt %s:dense %{pass} >> %t
# RUN: kopt %s:small %{pass} >> %t
# RUN: kopt %s:wide %{pass} >> %t
# RUN: kopt %s:of_bytes %{pass} >> %t
# RUN: filecheck %s < %t
# RUN: kopt %s:nibbles -p 'intent-to-graph,decode-factors{target=triton}' \
# RUN:   | filecheck %s --check-prefix OTHER
# RUN: kopt %s:nibbles %{lower} | filecheck %s --check-prefix CELL
# RUN: kopt %s:of_bytes %{lower} | filecheck %s --check-prefix BYTES
# OTHER:     @nibbles(
# OTHER-NOT: %decoded

from kopt import intent
from kopt.intent import language as I


# The other factor is dealt into the order in which the nibbles lie.
# CHECK-LABEL: @nibbles(
# CHECK:         %dealt = graph.gather %x[i, %order[k]]
# CHECK:         %decoded = graph.map {{.*}} -> [j, k] schedule<fused>
# CHECK:           graph.read %codes
# CHECK:           graph.read %scales
# CHECK:         graph.contract %dealt[i, k], %decoded[j, k] -> [i, j]
# CELL:          {cell = array<i64: 32, 1>, in_registers}
# CELL:          tile.dot {{.*}} {microkernel = "decoding"}
@intent.kernel
def nibbles(
    x: I.In[I.f32, (2, 256)],
    codes: I.In[I.u8, (64, 128)],
    scales: I.In[I.f16, (64, 8)],
    y: I.Out[I.f32, (2, 64)],
):
    k = I.indices(I.domain(0, 256))
    code = (codes[:, k // 2] >> I.cast(k % 2 * 4, I.u8)) & 15
    weight = (I.cast(code, I.f32) - 8.0) * I.cast(scales[:, k // 32], I.f32)
    y[...] = I.matmul(x, weight, transpose_rhs=True, acc_dtype=I.f32)


# CHECK-LABEL: @by_hand(
# CHECK:         %[[X:.*]] = graph.reshape {{.*}} to [256]
# CHECK:           graph.read %codes
# CHECK:           graph.read %scales
# CHECK:         graph.contract %[[X]][j], %decoded[i, j] -> [i]
# CHECK-NOT:     graph.reduce
@intent.kernel
def by_hand(
    x: I.In[I.f32, (8, 32)],
    codes: I.In[I.i8, (64, 8, 32)],
    scales: I.In[I.f32, (64, 8)],
    y: I.Out[I.f32, (64,)],
):
    y[...] = I.reduce.sum(I.reduce.sum(I.cast(codes, I.f32) * x, axis=2) * scales, axis=1)


# CHECK-LABEL: @dense(
# CHECK-NOT:     %decoded
@intent.kernel
def dense(x: I.In[I.f32, (16, 256)], w: I.In[I.f32, (256, 512)], y: I.Out[I.f32, (16, 512)]):
    y[...] = I.matmul(x, w, acc_dtype=I.f32)


# CHECK-LABEL: @small(
# CHECK-NOT:     %decoded
@intent.kernel
def small(x: I.In[I.f32, (2, 16)], w: I.In[I.i8, (16, 16)], y: I.Out[I.f32, (2, 16)]):
    y[...] = I.matmul(x, I.cast(w, I.f32), acc_dtype=I.f32)


# CHECK-LABEL: @wide(
# CHECK-NOT:     %decoded
@intent.kernel
def wide(x: I.In[I.f64, (2, 256)], w: I.In[I.i8, (256, 64)], y: I.Out[I.f64, (2, 64)]):
    y[...] = I.matmul(x, I.cast(w, I.f64), acc_dtype=I.f64)


# CHECK-LABEL: @of_bytes(
# CHECK-NOT:     %decoded
# CHECK:         graph.contract bytes
# BYTES:         {narrow}
# BYTES:         tile.dot {{.*}} {microkernel = "bytes"}
@intent.kernel
def of_bytes(a: I.In[I.u8, (96, 256)], b: I.In[I.i8, (256, 96)], y: I.Out[I.i32, (96, 96)]):
    y[...] = I.matmul(I.cast(a, I.i32), I.cast(b, I.i32), acc_dtype=I.i32)

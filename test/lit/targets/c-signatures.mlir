// RUN: kopt %s --split-input-file -t c | filecheck %s

// Support code that a program does not call is left out.
// CHECK-NOT: kopt_dot
// CHECK-NOT: kopt_exp

// Every axis of an input has a stride, but for the contiguous one.
// CHECK: int kopt_run(int threads, int64_t m, const double *x, int64_t x_stride1, double *y)
func.func @main(%x: !graph.tensor<[m, 4], f64> {kopt.unit_stride = 0}) -> !graph.tensor<[m], f64> {
  %y = graph.reduce add %x[i, j] -> [i]
  func.return %y : !graph.tensor<[m], f64>
}

// -----
// CHECK: int kopt_run(int threads, int64_t m, const uint16_t *x, int64_t x_stride0, float *y)
func.func @main(%x: !graph.tensor<[m], bf16> {kopt.unit_stride = -1}) -> !graph.tensor<[m], f32> {
  %y = graph.map %x[i] -> [i] (%a) {
    %wide = arith.extf %a : bf16 to f32
    graph.yield %wide
  }
  func.return %y : !graph.tensor<[m], f32>
}

// RUN: kopt %s -t numpy -o %t.py
// RUN: filecheck %s --input-file %t.py

// CHECK:       import numpy as np
// CHECK-NOT:   import

// CHECK-LABEL: def kernel_0(
// CHECK-NEXT:    for i in spans(0, m, 3):
// CHECK-NEXT:      for k in spans(0, n, 16):
// CHECK-NEXT:        = x[i, k]
// CHECK-NEXT:        np.exp(
// CHECK-NEXT:        raised[i, k] =

// CHECK-LABEL: def kernel_1(
// CHECK:         for j in spans(0, 64, 32):
// CHECK:           for k in spans(0, n, 5):
// CHECK:             product({{\w+}}, {{\w+}}, 0, 1)
// CHECK:           y[i, j] =

// CHECK-LABEL: def run(x, w, out=None):
// CHECK-NEXT:    m = x.shape[0]
// CHECK-NEXT:    n = x.shape[1]
// CHECK:         kernel_0({{.*}}raised
// CHECK-NEXT:    kernel_1({{.*}}raised
// CHECK-NEXT:    return y

// The module stands alone. Each element is a sum of seven ones.
// RUN: %python -c "import runpy, sys, numpy as np; \
// RUN:   y = runpy.run_path(sys.argv[1])['run'](np.zeros((4, 7), 'f'), np.ones((7, 64), 'f')); \
// RUN:   print(y.shape, np.unique(y))" %t.py | filecheck %s --check-prefix VALUE
// VALUE: (4, 64) [7.]

!matrix = !graph.tensor<[m, n], f32>

func.func @main(%x: !matrix, %w: !graph.tensor<[n, 64], f32>) -> !graph.tensor<[m, 64], f32> {
  %raised = graph.map math.exp %x[i, k] -> [i, k] schedule<kernel grid(i:3, k:16) loops()>
  %y = graph.contract %raised[i, k], %w[k, j] -> [i, j]
    schedule<kernel grid(i:12, j:32) loops(k:5) lanes(j)>
  func.return %y : !graph.tensor<[m, 64], f32>
}

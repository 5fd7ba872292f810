// Names that mean something in C, in Python or to the generated code are legal in the IR.

// RUN: %python -c "import sys, numpy as np; np.save(sys.argv[1], np.float32([1, 2, 3]))" %t.npy
// RUN: kopt %s -t c --run %t.npy %t.npy | filecheck %s
// RUN: kopt %s -t numpy --run %t.npy %t.npy | filecheck %s

// CHECK: [1. 4. 9.]
!row = !graph.tensor<[while], f32>
func.func @main(%for: !row, %np: !row) -> !row {
  %threads = graph.map arith.mulf %for[if], %np[if] -> [if]
  func.return %threads : !row
}

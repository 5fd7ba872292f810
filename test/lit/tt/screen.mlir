// RUN: not kopt %s -p tt-screen --split-input-file 2>&1 | filecheck %s

// CHECK: screen.mlir:5:3: the tenstorrent target cannot run graph.reduce: it cannot reduce integers
func.func @f(%x: !graph.tensor<[m], i32>) -> !graph.tensor<[], i32> {
  %sum = graph.reduce add %x[i] -> []
  func.return %sum : !graph.tensor<[], i32>
}

// -----
// CHECK: screen.mlir:12:3: the tenstorrent target cannot run graph.map: it has no f64
func.func @f(%x: !graph.tensor<[m], f64>) -> !graph.tensor<[m], f64> {
  %y = graph.map math.exp %x[i] -> [i]
  func.return %y : !graph.tensor<[m], f64>
}

// -----
// CHECK-NOT: error
// CHECK: func.func @covered
func.func @covered(%x: !graph.tensor<[m], f32>) -> !graph.tensor<[m], f32> {
  %y = graph.map math.exp %x[i] -> [i]
  func.return %y : !graph.tensor<[m], f32>
}

// RUN: kopt %s -p linalg-to-graph | filecheck %s
// RUN: xdsl-opt %s -p linalg-to-graph | filecheck %s
// RUN: not kopt %s -p simplify 2>&1 | filecheck %s --check-prefix FIRST
// FIRST: error: {{.*}}: run linalg-to-graph before simplify

// Equal sizes share a symbol, and a sum that starts from 0 adds nothing to it.
// CHECK-LABEL: @product(%a: !graph.tensor<[n, 8], f32>, %b: !graph.tensor<[8, n1], f32>)
// CHECK-NEXT:    %product = graph.map arith.mulf %a[i, j], %b[j, k] -> [i, j, k]
// CHECK-NEXT:    %c = graph.reduce add %product[i, j, k] -> [i, k]
// CHECK-NEXT:    func.return %c
func.func @product(%a: tensor<?x?xf32>, %b: tensor<8x?xf32>) -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %m = tensor.dim %a, %c0 : tensor<?x?xf32>
  %n = tensor.dim %b, %c1 : tensor<8x?xf32>
  %empty = tensor.empty(%m, %n) : tensor<?x?xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<?x?xf32>) -> tensor<?x?xf32>
  %c = linalg.matmul ins(%a, %b : tensor<?x?xf32>, tensor<8x?xf32>) outs(%zeros : tensor<?x?xf32>) -> tensor<?x?xf32>
  func.return %c : tensor<?x?xf32>
}

// A transpose is only a renaming, and any other start is merged in afterwards.
// CHECK-LABEL: @start
// CHECK-NEXT:    %peak = graph.reduce max %x[i, j] -> [j]
// CHECK-NEXT:    %y = graph.map arith.maximumf %start[i], %peak[i] -> [i]
func.func @start(%x: tensor<2x3xf32>, %start: tensor<3xf32>) -> tensor<3xf32> {
  %empty = tensor.empty() : tensor<3x2xf32>
  %t = linalg.transpose ins(%x : tensor<2x3xf32>) outs(%empty : tensor<3x2xf32>) permutation = [1, 0]
  %y = linalg.reduce ins(%t : tensor<3x2xf32>) outs(%start : tensor<3xf32>) dimensions = [1] (%a: f32, %b: f32) {
    %larger = arith.maximumf %a, %b : f32
    linalg.yield %larger : f32
  }
  func.return %y : tensor<3xf32>
}

// A body that is no monoid keeps its order.
// CHECK-LABEL: @ordered
// CHECK-NOT:     graph.reduce
// CHECK:         scf.for
// CHECK:           arith.divf
// CHECK:           graph.store
func.func @ordered(%x: tensor<2x3xf32>, %start: tensor<2xf32>) -> tensor<2xf32> {
  %y = linalg.reduce ins(%x : tensor<2x3xf32>) outs(%start : tensor<2xf32>) dimensions = [1] (%a: f32, %b: f32) {
    %quotient = arith.divf %a, %b : f32
    linalg.yield %quotient : f32
  }
  func.return %y : tensor<2xf32>
}

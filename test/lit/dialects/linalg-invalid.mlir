// RUN: not kopt %s --split-input-file -p linalg-to-graph 2>&1 | filecheck %s

// CHECK: linalg-invalid.mlir:5:3: the op linalg.exp is not supported: kopt takes linalg.generic,
func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = linalg.exp ins(%x : tensor<4xf32>) outs(%x : tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}
// -----
// CHECK: each of the outs must be a tensor
func.func @f(%a: f32, %x: memref<4xf32>) {
  linalg.fill ins(%a : f32) outs(%x : memref<4xf32>)
  return
}
// -----
// CHECK: expected 2 inputs and 1 output
func.func @f(%x: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %y = linalg.matmul ins(%x : tensor<4x4xf32>) outs(%x : tensor<4x4xf32>) -> tensor<4x4xf32>
  return %y : tensor<4x4xf32>
}
// -----
// CHECK: linalg.batch_matmul: {{.*}} cannot index tensor<4x4xf32>
func.func @f(%x: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %y = linalg.batch_matmul ins(%x, %x : tensor<4x4xf32>, tensor<4x4xf32>) outs(%x : tensor<4x4xf32>) -> tensor<4x4xf32>
  return %y : tensor<4x4xf32>
}
// -----
// CHECK: linalg.reduce: the body must yield one element of each result
func.func @f(%x: tensor<4xf32>, %start: tensor<f32>) -> tensor<f32> {
  %y = linalg.reduce ins(%x : tensor<4xf32>) outs(%start : tensor<f32>) dimensions = [0] (%a: f32, %b: f32) {
    linalg.yield %a, %b : f32, f32
  }
  return %y : tensor<f32>
}
// -----
// CHECK: linalg.generic: there is no loop 1 for linalg.index
func.func @f(%x: tensor<4xindex>) -> tensor<4xindex> {
  %y = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%x : tensor<4xindex>) {
  ^bb0(%a: index):
    %i = linalg.index 1 : index
    linalg.yield %i : index
  } -> tensor<4xindex>
  return %y : tensor<4xindex>
}
// -----
// CHECK: arith.addf: not supported on tensors: use a linalg.generic
func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = arith.addf %x, %x : tensor<4xf32>
  return %y : tensor<4xf32>
}
// -----
// CHECK: func.return: each size of a result must be a constant, or that of an argument's axis
func.func @f(%n: index, %a: f32) -> tensor<?xf32> {
  %empty = tensor.empty(%n) : tensor<?xf32>
  %y = linalg.fill ins(%a : f32) outs(%empty : tensor<?xf32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}
// -----
// CHECK: expected a tensor or a scalar of f16, {{.*}}, got tensor<4xi4>
func.func @f(%a: i4) -> tensor<4xi4> {
  %empty = tensor.empty() : tensor<4xi4>
  return %empty : tensor<4xi4>
}

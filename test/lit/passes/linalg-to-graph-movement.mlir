// RUN: kopt %s -p linalg-to-graph,simplify | filecheck %s

// A size that is computed gets a symbol, and a window is read through affine indices.
// CHECK-LABEL: @filter
// CHECK:         graph.bind size =
// CHECK:         %padded = graph.pad %x[%{{.*}}] to [size]
// CHECK:         %padded[i + j] -> [i, j] over(i: n, j: 3)
// CHECK:         graph.contract
func.func @filter(%x: tensor<?xf32>, %w: tensor<3xf32>) -> tensor<?xf32> {
  %zero = arith.constant 0.0 : f32
  %padded = tensor.pad %x low[1] high[1] {
  ^bb0(%i: index):
    tensor.yield %zero : f32
  } : tensor<?xf32> to tensor<?xf32>
  %y = linalg.conv_1d ins(%padded, %w : tensor<?xf32>, tensor<3xf32>) outs(%x : tensor<?xf32>) -> tensor<?xf32>
  func.return %y : tensor<?xf32>
}

// Axes that are merged only to fit a named op stay apart.
// CHECK-LABEL: @rows
// CHECK-NOT:     graph.reshape
// CHECK:         graph.contract %x[i, j, k], %w[k] -> [i, j]
// CHECK-NOT:     graph.reshape
// CHECK:         func.return
func.func @rows(%x: tensor<2x3x4xf32>, %w: tensor<4xf32>) -> tensor<2x3xf32> {
  %zeros = arith.constant dense<0.0> : tensor<6xf32>
  %rows = tensor.collapse_shape %x [[0, 1], [2]] : tensor<2x3x4xf32> into tensor<6x4xf32>
  %sums = linalg.matvec ins(%rows, %w : tensor<6x4xf32>, tensor<4xf32>) outs(%zeros : tensor<6xf32>) -> tensor<6xf32>
  %y = tensor.expand_shape %sums [[0, 1]] output_shape [2, 3] : tensor<6xf32> into tensor<2x3xf32>
  func.return %y : tensor<2x3xf32>
}

// Not so where another operand has the whole axis. Weights are arguments.
// CHECK-LABEL: @summed
// CHECK-SAME:    %w: !graph.tensor<[4], f32> {kopt.value = dense<[1.0
// CHECK-NEXT:    graph.reshape %x to [4]
func.func @summed(%x: tensor<2x2xf32>) -> tensor<f32> {
  %w = arith.constant dense<[1.0, 2.0, 3.0, 4.0]> : tensor<4xf32>
  %zero = arith.constant dense<0.0> : tensor<f32>
  %flat = tensor.collapse_shape %x [[0, 1]] : tensor<2x2xf32> into tensor<4xf32>
  %y = linalg.dot ins(%flat, %w : tensor<4xf32>, tensor<4xf32>) outs(%zero : tensor<f32>) -> tensor<f32>
  func.return %y : tensor<f32>
}

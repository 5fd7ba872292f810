// RUN: kopt %s -p simplify | filecheck %s
// RUN: kopt %s -p 'simplify{target=triton}' | filecheck %s --check-prefix GPU

!row = !graph.tensor<[m], f32>
!column = !graph.tensor<[n], f32>
!matrix = !graph.tensor<[m, n], f32>
!right = !graph.tensor<[n, p], f32>
!product = !graph.tensor<[m, p], f32>

// CHECK-LABEL: @product_and_sum(
// CHECK-NEXT:    %sum = graph.contract %a[r, d], %b[d, c] -> [r, c] schedule<loops(d:16)>
// CHECK-NEXT:    func.return %sum
func.func @product_and_sum(%a: !matrix, %b: !right) -> !product {
  %terms = graph.map arith.mulf %a[i, k], %b[k, j] -> [i, j, k]
  %sum = graph.reduce add %terms[r, c, d] -> [r, c] schedule<loops(d:16)>
  func.return %sum : !product
}

// Their product could overflow in f32, though the formula's does not.
// CHECK-LABEL: @third_factor_joins_a_side(
// CHECK-NEXT:    %[[SCALED:\w+]] = graph.map %a[i, k], %scale[k] -> [i, k]
// CHECK:           arith.mulf {{.*}} : f64
// CHECK:         graph.contract %[[SCALED]][i, k], %{{\w+}}[k, j] -> [i, j]
// CHECK:           arith.truncf
// GPU-LABEL:   @third_factor_joins_a_side(
// GPU:           graph.contract %terms[i, j, k], %scale[k] -> [i, j]
func.func @third_factor_joins_a_side(%a: !matrix, %b: !right, %scale: !column) -> !product {
  %terms = graph.map arith.mulf %a[i, k], %b[k, j] -> [i, j, k]
  %scaled = graph.map arith.mulf %terms[i, j, k], %scale[k] -> [i, j, k]
  %sum = graph.reduce add %scaled[i, j, k] -> [i, j]
  func.return %sum : !product
}

// CHECK-LABEL: @other_algebras_stay(
// CHECK:         %peak = graph.reduce max %products
// CHECK:         %sum = graph.reduce add %sums
func.func @other_algebras_stay(%a: !matrix, %b: !right) -> (!product, !product) {
  %products = graph.map arith.mulf %a[i, k], %b[k, j] -> [i, j, k]
  %peak = graph.reduce max %products[i, j, k] -> [i, j]
  %sums = graph.map arith.addf %a[i, k], %b[k, j] -> [i, j, k]
  %sum = graph.reduce add %sums[i, j, k] -> [i, j]
  func.return %peak, %sum : !product, !product
}

// CHECK-LABEL: @kernel_boundaries_stay(
// CHECK-NEXT:    %copy = graph.map %a[i, k] -> [k, i]
// CHECK-NEXT:    %terms = graph.map arith.mulf %copy[k, i], %b[k, j]
// CHECK-NEXT:    graph.reduce add %terms
func.func @kernel_boundaries_stay(%a: !matrix, %b: !right) -> !product {
  %copy = graph.map %a[i, k] -> [k, i] schedule<kernel>
  %terms = graph.map arith.mulf %copy[k, i], %b[k, j] -> [i, j, k] schedule<kernel>
  %sum = graph.reduce add %terms[i, j, k] -> [i, j]
  func.return %sum : !product
}

// CHECK-LABEL: @transpose_becomes_indices(
// CHECK-NEXT:    graph.reduce max %x[b, a] -> [a]
func.func @transpose_becomes_indices(%x: !matrix) -> !column {
  %transposed = graph.map %x[i, j] -> [j, i]
  %peak = graph.reduce max %transposed[a, b] -> [a]
  func.return %peak : !column
}

// CHECK-LABEL: @repeats_and_dead_ops(
// CHECK-NEXT:    %first = graph.map math.exp
// CHECK-NEXT:    graph.map arith.addf %first[i], %first[i]
func.func @repeats_and_dead_ops(%x: !row) -> !row {
  %dead = graph.map math.log %x[i] -> [i]
  %first = graph.map math.exp %x[i] -> [i]
  %again = graph.map math.exp %x[i] -> [i]
  %y = graph.map arith.addf %first[i], %again[i] -> [i]
  func.return %y : !row
}

// CHECK-LABEL: @a_scale_follows_the_sum
// CHECK:         %total = graph.contract %a[i, k], %b[k, j] -> [i, j]
// CHECK-NEXT:    graph.map %total[i, j] -> [i, j]
// CHECK-NEXT:      arith.divf
func.func @a_scale_follows_the_sum(%a: !graph.tensor<[m, p], f32>, %b: !graph.tensor<[p, n], f32>)
    -> (!graph.tensor<[m, n], f32>) {
  %two = arith.constant 2.0 : f32
  %product = graph.map arith.mulf %a[i, k], %b[k, j] -> [i, k, j]
  %half = graph.map %product[i, k, j] -> [i, k, j] (%x) {
    %y = arith.divf %x, %two : f32
    graph.yield %y
  }
  %sum = graph.reduce add %half[i, k, j] -> [i, j]
  func.return %sum : !graph.tensor<[m, n], f32>
}

// CHECK-LABEL: @a_reciprocal_is_no_scale
// CHECK-NOT:     graph.contract
// CHECK:         graph.reduce add
func.func @a_reciprocal_is_no_scale(%a: !graph.tensor<[m, p], f32>, %b: !graph.tensor<[p, n], f32>)
    -> (!graph.tensor<[m, n], f32>) {
  %two = arith.constant 2.0 : f32
  %product = graph.map arith.mulf %a[i, k], %b[k, j] -> [i, k, j]
  %inverse = graph.map %product[i, k, j] -> [i, k, j] (%x) {
    %y = arith.divf %two, %x : f32
    graph.yield %y
  }
  %sum = graph.reduce add %inverse[i, k, j] -> [i, j]
  func.return %sum : !graph.tensor<[m, n], f32>
}

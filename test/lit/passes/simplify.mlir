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
// CHECK-NEXT:    %[[A:\w+]] = graph.map %a[i, k]
// CHECK-NEXT:      arith.extf {{.*}} to f64
// CHECK:         %[[SCALE:\w+]] = graph.map %scale[k]
// CHECK:         %[[SCALED:\w+]] = graph.map arith.mulf %[[A]][i, k], %[[SCALE]][k] -> [i, k]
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

// After the sum, it would come too late to keep that in range.
// CHECK-LABEL: @scale_that_shrinks_goes_into_a_factor(
// CHECK-NEXT:    %[[HALF:\w+]] = graph.map %a[i, k] -> [i, k]
// CHECK:           arith.divf {{.*}} : f32
// CHECK:         %sum = graph.contract %[[HALF]][i, k], %b[k, j] -> [i, j]
func.func @scale_that_shrinks_goes_into_a_factor(%a: !matrix, %b: !right) -> !product {
  %terms = graph.map arith.mulf %a[i, k], %b[k, j] -> [i, k, j]
  %scaled = graph.map %terms[i, k, j] -> [i, k, j] (%x) {
    %number = arith.constant 2.0 : f32
    %y = arith.divf %x, %number : f32
    graph.yield %y
  }
  %sum = graph.reduce add %scaled[i, k, j] -> [i, j]
  func.return %sum : !product
}

// CHECK-LABEL: @scale_that_grows_follows_the_sum(
// CHECK-NEXT:    %[[TOTAL:\w+]] = graph.contract %a[i, k], %b[k, j] -> [i, j]
// CHECK-NEXT:    %sum = graph.map %[[TOTAL]][i, j] -> [i, j]
// CHECK:           arith.mulf {{.*}} : f32
func.func @scale_that_grows_follows_the_sum(%a: !matrix, %b: !right) -> !product {
  %terms = graph.map arith.mulf %a[i, k], %b[k, j] -> [i, k, j]
  %scaled = graph.map %terms[i, k, j] -> [i, k, j] (%x) {
    %number = arith.constant 2.0 : f32
    %y = arith.mulf %number, %x : f32
    graph.yield %y
  }
  %sum = graph.reduce add %scaled[i, k, j] -> [i, j]
  func.return %sum : !product
}

// In an f32 factor it could underflow.
// CHECK-LABEL: @extreme_scale_needs_f64(
// CHECK:           arith.mulf {{.*}} : f64
// CHECK:         graph.contract %{{\w+}}[i, k], %{{\w+}}[k, j] -> [i, j]
// CHECK:           arith.truncf
// GPU-LABEL:   @extreme_scale_needs_f64(
// GPU:           graph.reduce add %scaled
func.func @extreme_scale_needs_f64(%a: !matrix, %b: !right) -> !product {
  %terms = graph.map arith.mulf %a[i, k], %b[k, j] -> [i, k, j]
  %scaled = graph.map %terms[i, k, j] -> [i, k, j] (%x) {
    %number = arith.constant 1.0e-30 : f32
    %y = arith.mulf %x, %number : f32
    graph.yield %y
  }
  %sum = graph.reduce add %scaled[i, k, j] -> [i, j]
  func.return %sum : !product
}

// CHECK-LABEL: @reciprocals_need_f64(
// CHECK-COUNT-2:   arith.divf {{.*}} : f64
// CHECK:         graph.contract %{{\w+}}[i, k], %{{\w+}}[k, j] -> [i, j]
// GPU-LABEL:   @reciprocals_need_f64(
// GPU:           graph.reduce add %scaled
func.func @reciprocals_need_f64(%a: !matrix, %b: !right) -> !product {
  %terms = graph.map arith.mulf %a[i, k], %b[k, j] -> [i, k, j]
  %scaled = graph.map %terms[i, k, j] -> [i, k, j] (%x) {
    %number = arith.constant 2.0 : f32
    %y = arith.divf %number, %x : f32
    graph.yield %y
  }
  %sum = graph.reduce add %scaled[i, k, j] -> [i, j]
  func.return %sum : !product
}

// CHECK-LABEL: @long_product_is_taken_in_f64(
// CHECK:           arith.extf {{.*}} to f64
// CHECK:         graph.reduce mul
// CHECK:           arith.truncf
// GPU-LABEL:   @long_product_is_taken_in_f64(
// GPU-NEXT:      graph.reduce mul %x[i, j]
func.func @long_product_is_taken_in_f64(%x: !matrix) -> !row {
  %all = graph.reduce mul %x[i, j] -> [i]
  func.return %all : !row
}

// CHECK-LABEL: @broadcast_becomes_indices(
// CHECK-NEXT:    %y = graph.map arith.addf %bias[i], %x[i, j] -> [i, j]
func.func @broadcast_becomes_indices(%x: !matrix, %bias: !row) -> !matrix {
  %columns = graph.iota n
  %wide = graph.map %bias[i], %columns[j] -> [i, j] (%b, %column) {
    graph.yield %b
  }
  %y = graph.map arith.addf %wide[i, j], %x[i, j] -> [i, j]
  func.return %y : !matrix
}

// No other operand says how many terms there are.
// CHECK-LABEL: @summed_broadcast_stays(
// CHECK:         graph.reduce add %wide[i, j] -> [i]
func.func @summed_broadcast_stays(%x: !matrix, %bias: !row) -> !row {
  %columns = graph.iota n
  %wide = graph.map %bias[i], %columns[j] -> [i, j] (%b, %column) {
    graph.yield %b
  }
  %sum = graph.reduce add %wide[i, j] -> [i]
  func.return %sum : !row
}

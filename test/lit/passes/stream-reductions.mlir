// RUN: kopt %s -p stream-reductions | filecheck %s

!row = !graph.tensor<[m], f32>
!matrix = !graph.tensor<[m, n], f32>
!right = !graph.tensor<[n, p], f32>
!product = !graph.tensor<[m, p], f32>

// CHECK-LABEL: @softmax_denominator(
// CHECK-NEXT:    graph.fold %x[i, j] -> [i], [i] over j
// CHECK-SAME:        identity(0xff800000 : f32, 0.000000e+00 : f32)
// CHECK-NEXT:      %[[PEAK:\w+]] = graph.reduce max
// A slice of -inf alone is shifted by a finite number, so that it does not give NaN.
// CHECK-NEXT:      graph.map %[[PEAK]][i]
// CHECK-NEXT:        arith.constant -3.4{{[0-9]*}}e+38
// CHECK-NEXT:        arith.maximumf
// CHECK:             math.exp
// CHECK:           graph.reduce add
// CHECK:         } combine(
// CHECK-NEXT:      graph.map arith.maximumf
// CHECK-COUNT-2:     math.exp
// CHECK-NOT:     graph.reduce
func.func @softmax_denominator(%x: !matrix) -> !row {
  %peak = graph.reduce max %x[i, j] -> [i]
  %shifted = graph.map arith.subf %x[i, j], %peak[i] -> [i, j]
  %exp = graph.map math.exp %shifted[i, j] -> [i, j]
  %sum = graph.reduce add %exp[i, j] -> [i]
  func.return %sum : !row
}

// CHECK-LABEL: @attention(
// CHECK-NEXT:    graph.fold %scores[i, j], %values[j, e] -> [i], [i], [i, e] over j
// CHECK:           graph.contract
// CHECK:         } combine(
// The divisor has left the sum. An empty sum is 0 all the same.
// CHECK:         %[[SHARE:\w+]] = graph.map arith.divf %{{\w+}}[i], %sum[i] -> [i]
// CHECK-NEXT:    graph.map arith.mulf %{{\w+}}[i, e], %[[SHARE]][i] -> [i, e]
// CHECK:           graph.extent n
// CHECK:           arith.select
func.func @attention(%scores: !matrix, %values: !right) -> !product {
  %peak = graph.reduce max %scores[i, j] -> [i]
  %shifted = graph.map arith.subf %scores[i, j], %peak[i] -> [i, j]
  %exp = graph.map math.exp %shifted[i, j] -> [i, j]
  %sum = graph.reduce add %exp[i, j] -> [i]
  %weights = graph.map arith.divf %exp[i, j], %sum[i] -> [i, j]
  %y = graph.contract %weights[i, j], %values[j, e] -> [i, e]
  func.return %y : !product
}

// These weights have no bound, so each slice's are divided by its largest.
// CHECK-LABEL: @divisor_without_a_maximum(
// CHECK:         %sum, %{{\w+}}, %[[STREAMED:\w+]] = graph.fold %exp[i, j], %values[j, e] -> [i], [i], [i, e] over j
// CHECK:           math.absf
// CHECK-NEXT:      graph.reduce max
// CHECK:         %[[SHARE:\w+]] = graph.map arith.divf %{{\w+}}[i], %sum[i]
// CHECK-NEXT:    graph.map arith.mulf %[[STREAMED]][i, e], %[[SHARE]][i]
func.func @divisor_without_a_maximum(%x: !matrix, %values: !right) -> !product {
  %exp = graph.map math.exp %x[i, j] -> [i, j]
  %sum = graph.reduce add %exp[i, j] -> [i]
  %weights = graph.map arith.divf %exp[i, j], %sum[i] -> [i, j]
  %y = graph.contract %weights[i, j], %values[j, e] -> [i, e]
  func.return %y : !product
}

// exp(x - max) + x is not proportional to exp(-max).
// CHECK-LABEL: @not_with_an_addend(
// CHECK-NOT:     graph.fold
func.func @not_with_an_addend(%x: !matrix) -> !row {
  %peak = graph.reduce max %x[i, j] -> [i]
  %shifted = graph.map arith.subf %x[i, j], %peak[i] -> [i, j]
  %exp = graph.map math.exp %shifted[i, j] -> [i, j]
  %added = graph.map arith.addf %exp[i, j], %x[i, j] -> [i, j]
  %sum = graph.reduce add %added[i, j] -> [i]
  func.return %sum : !row
}

// CHECK-LABEL: @not_with_the_divisor_in_an_exponent(
// CHECK-NOT:     graph.fold
func.func @not_with_the_divisor_in_an_exponent(%x: !matrix) -> !row {
  %size = graph.map math.absf %x[i, j] -> [i, j]
  %norm = graph.reduce add %size[i, j] -> [i]
  %share = graph.map arith.divf %size[i, j], %norm[i] -> [i, j]
  %exp = graph.map math.exp %share[i, j] -> [i, j]
  %sum = graph.reduce add %exp[i, j] -> [i]
  func.return %sum : !row
}

// CHECK-LABEL: @not_across_axes(
// CHECK-NOT:     graph.fold
func.func @not_across_axes(%x: !matrix) -> !row {
  %peak = graph.reduce max %x[i, j] -> [j]
  %shifted = graph.map arith.subf %x[i, j], %peak[j] -> [i, j]
  %exp = graph.map math.exp %shifted[i, j] -> [i, j]
  %sum = graph.reduce add %exp[i, j] -> [i]
  func.return %sum : !row
}

// CHECK-LABEL: @not_across_a_kernel_boundary(
// CHECK-NOT:     graph.fold
func.func @not_across_a_kernel_boundary(%x: !matrix) -> !row {
  %peak = graph.reduce max %x[i, j] -> [i] schedule<kernel>
  %shifted = graph.map arith.subf %x[i, j], %peak[i] -> [i, j]
  %exp = graph.map math.exp %shifted[i, j] -> [i, j]
  %sum = graph.reduce add %exp[i, j] -> [i]
  func.return %sum : !row
}

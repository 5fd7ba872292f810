// RUN: kopt %s -p schedule | filecheck %s

// Whether a tensor over a pair of axes is stored, or computed again where it is read.

!queries = !graph.tensor<[m, d], f32>
!keys = !graph.tensor<[n, d], f32>
!values = !graph.tensor<[n, e], f32>
!result = !graph.tensor<[m, e], f32>
!row = !graph.tensor<[m], f32>
!column = !graph.tensor<[n], f32>

// CHECK-LABEL: @pairs_that_outgrow(
// CHECK-NEXT:    %scores = {{.*}} schedule<fused
// CHECK-NEXT:    %weights = {{.*}} schedule<fused>
// CHECK-NEXT:    %y = {{.*}} grid(i:{{[0-9]+}}, f:512)
func.func @pairs_that_outgrow(%q: !queries, %k: !keys, %v: !values) -> !result attributes {
  kopt.typical_shapes = [array<i64: 4096, 64>, array<i64: 4096, 64>, array<i64: 4096, 256>]
} {
  %scores = graph.contract %q[i, c], %k[j, c] -> [i, j]
  %weights = graph.map math.tanh %scores[i, j] -> [i, j]
  %y = graph.contract %weights[i, j], %v[j, f] -> [i, f]
  func.return %y : !result
}

// Each tile along f repeats the scores, so one tile takes it all.
// CHECK-LABEL: @wide_reader(
// CHECK-NEXT:    %scores = {{.*}} schedule<fused
// CHECK-NEXT:    %weights = {{.*}} schedule<fused>
// CHECK-NEXT:    %y = {{.*}} grid(i:{{[0-9]+}}, f:{{1024|2048}})
func.func @wide_reader(%q: !queries, %k: !keys, %v: !values) -> !result attributes {
  kopt.typical_shapes = [array<i64: 8192, 64>, array<i64: 8192, 64>, array<i64: 8192, 1024>]
} {
  %scores = graph.contract %q[i, c], %k[j, c] -> [i, j]
  %weights = graph.map math.tanh %scores[i, j] -> [i, j]
  %y = graph.contract %weights[i, j], %v[j, f] -> [i, f]
  func.return %y : !result
}

// CHECK-LABEL: @few_pairs(
// CHECK:         %weights = {{.*}} schedule<kernel
func.func @few_pairs(%q: !queries, %k: !keys, %v: !values) -> !result attributes {
  kopt.typical_shapes = [array<i64: 512, 256>, array<i64: 512, 256>, array<i64: 512, 256>]
} {
  %scores = graph.contract %q[i, c], %k[j, c] -> [i, j]
  %weights = graph.map math.tanh %scores[i, j] -> [i, j]
  %y = graph.contract %weights[i, j], %v[j, f] -> [i, f]
  func.return %y : !result
}

// One tile has all of f, so nothing is repeated.
// CHECK-LABEL: @narrow_reader(
// CHECK-NEXT:    %scores = {{.*}} schedule<fused
// CHECK-NEXT:    %weights = {{.*}} schedule<fused>
func.func @narrow_reader(%q: !queries, %k: !keys, %v: !values) -> !result attributes {
  kopt.typical_shapes = [array<i64: 512, 256>, array<i64: 512, 256>, array<i64: 512, 128>]
} {
  %scores = graph.contract %q[i, c], %k[j, c] -> [i, j]
  %weights = graph.map math.tanh %scores[i, j] -> [i, j]
  %y = graph.contract %weights[i, j], %v[j, f] -> [i, f]
  func.return %y : !result
}

// With no typical call, it is enough that the pairs could outgrow the rest.
// CHECK-LABEL: @two_readers(
// CHECK-NEXT:    %scores = {{.*}} schedule<fused
func.func @two_readers(%q: !queries, %k: !keys) -> (!row, !column) {
  %scores = graph.contract %q[i, c], %k[j, c] -> [i, j]
  %rows = graph.reduce max %scores[i, j] -> [i]
  %columns = graph.reduce max %scores[i, j] -> [j]
  func.return %rows, %columns : !row, !column
}

// CHECK-LABEL: @three_matrices_of_unknown_sizes(
// CHECK-NEXT:    %scores = {{.*}} schedule<kernel
func.func @three_matrices_of_unknown_sizes(%q: !queries, %k: !keys, %v: !values) -> !result {
  %scores = graph.contract %q[i, c], %k[j, c] -> [i, j]
  %y = graph.contract %scores[i, j], %v[j, f] -> [i, f]
  func.return %y : !result
}

// Each element takes a whole pass over pairs, which is too much to repeat.
// CHECK-LABEL: @product_of_pairs(
// CHECK-NEXT:    %pairs = {{.*}} schedule<fused>
// CHECK-NEXT:    %square = {{.*}} schedule<kernel
func.func @product_of_pairs(%a: !row) -> (!row, !row)
    attributes {kopt.typical_shapes = [array<i64: 4096>]} {
  %pairs = graph.map arith.subf %a[i], %a[j] -> [i, j]
  %square = graph.contract %pairs[i, k], %pairs[k, j] -> [i, j]
  %rows = graph.reduce max %square[i, j] -> [i]
  %columns = graph.reduce max %square[i, j] -> [j]
  func.return %rows, %columns : !row, !row
}

// CHECK-LABEL: @lanes_along_a_long_axis(
// CHECK:         %y = {{.*}} lanes(i)>
func.func @lanes_along_a_long_axis(%a: !row, %b: !column) -> !row {
  %pairs = graph.map arith.subf %a[i], %b[j] -> [i, j]
  %y = graph.reduce min %pairs[i, j] -> [i]
  func.return %y : !row
}

// CHECK-LABEL: @short_result(
// CHECK:         %y = {{.*}} grid(i:4) loops(j:{{[0-9]+}})>
func.func @short_result(%a: !graph.tensor<[4], f32>, %b: !column) -> !graph.tensor<[4], f32> {
  %pairs = graph.map arith.subf %a[i], %b[j] -> [i, j]
  %y = graph.reduce min %pairs[i, j] -> [i]
  func.return %y : !graph.tensor<[4], f32>
}

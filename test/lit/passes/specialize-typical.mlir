// RUN: kopt %s -p specialize | filecheck %s
// RUN: kopt %s -p 'specialize{target=numpy}' | filecheck %s --check-prefix NUMPY

// What the pass takes from the typical call, where no sizes are given.

!queries = !graph.tensor<[m, d], f32>
!keys = !graph.tensor<[n, d], f32>

// CHECK-LABEL: @head_size(
// CHECK-SAME:    %q: !graph.tensor<[m, 64], f32>, %k: !graph.tensor<[n, 64], f32>
// NUMPY-LABEL: @head_size(
// NUMPY-SAME:    %q: !graph.tensor<[m, d], f32>
func.func @head_size(%q: !queries, %k: !keys) -> !queries
    attributes {kopt.typical_shapes = [array<i64: 512, 64>, array<i64: 512, 64>]} {
  %scores = graph.contract %q[i, c], %k[j, c] -> [i, j]
  %y = graph.contract %scores[i, j], %k[j, c] -> [i, c]
  func.return %y : !queries
}

// CHECK-LABEL: @odd_size(
// CHECK-SAME:    %q: !graph.tensor<[m, d], f32>
func.func @odd_size(%q: !queries, %k: !keys) -> !queries
    attributes {kopt.typical_shapes = [array<i64: 512, 72>, array<i64: 512, 72>]} {
  %scores = graph.contract %q[i, c], %k[j, c] -> [i, j]
  %y = graph.contract %scores[i, j], %k[j, c] -> [i, c]
  func.return %y : !queries
}

// CHECK-LABEL: @large_size(
// CHECK-SAME:    %q: !graph.tensor<[m, d], f32>
func.func @large_size(%q: !queries, %k: !keys) -> !queries
    attributes {kopt.typical_shapes = [array<i64: 512, 272>, array<i64: 512, 272>]} {
  %scores = graph.contract %q[i, c], %k[j, c] -> [i, j]
  %y = graph.contract %scores[i, j], %k[j, c] -> [i, c]
  func.return %y : !queries
}

// CHECK-LABEL: @few_rows(
// CHECK-SAME:    kopt.likely_at_most = {m = 8 : i64}
func.func @few_rows(%q: !queries, %k: !keys) -> !queries
    attributes {kopt.typical_shapes = [array<i64: 8, 72>, array<i64: 512, 72>]} {
  %scores = graph.contract %q[i, c], %k[j, c] -> [i, j]
  %y = graph.contract %scores[i, j], %k[j, c] -> [i, c]
  func.return %y : !queries
}

// CHECK-LABEL: @few_shallow_rows(
// CHECK-NOT:     kopt.likely_at_most
// CHECK:         func.return
func.func @few_shallow_rows(%q: !queries, %k: !keys) -> !queries
    attributes {kopt.typical_shapes = [array<i64: 8, 24>, array<i64: 24, 24>]} {
  %scores = graph.contract %q[i, c], %k[j, c] -> [i, j]
  %y = graph.contract %scores[i, j], %k[j, c] -> [i, c]
  func.return %y : !queries
}

// CHECK-LABEL: @single_product(
// CHECK-SAME:    %q: !graph.tensor<[m, d], f32>
func.func @single_product(%q: !queries, %k: !keys) -> !graph.tensor<[m, n], f32>
    attributes {kopt.typical_shapes = [array<i64: 512, 64>, array<i64: 512, 64>]} {
  %scores = graph.contract %q[i, c], %k[j, c] -> [i, j]
  func.return %scores : !graph.tensor<[m, n], f32>
}

// CHECK-LABEL: @few_terms(
// CHECK-SAME:    %x: !graph.tensor<[m, 3], f32>
// NUMPY-LABEL: @few_terms(
// NUMPY-SAME:    %x: !graph.tensor<[m, 3], f32>
func.func @few_terms(%x: !queries) -> !graph.tensor<[m], f32>
    attributes {kopt.typical_shapes = [array<i64: 4096, 3>]} {
  %y = graph.reduce add %x[i, c] -> [i]
  func.return %y : !graph.tensor<[m], f32>
}

// CHECK-LABEL: @few_terms_of_few_results(
// CHECK-SAME:    %x: !graph.tensor<[m, d], f32>
func.func @few_terms_of_few_results(%x: !queries) -> !graph.tensor<[m], f32>
    attributes {kopt.typical_shapes = [array<i64: 64, 3>]} {
  %y = graph.reduce add %x[i, c] -> [i]
  func.return %y : !graph.tensor<[m], f32>
}

// CHECK-LABEL: @sizes_in_subscripts(
// CHECK:         graph.view %x[%at +: 2 by 3, :]
// CHECK-NEXT:    graph.gather %x[i, -c + 2] -> [i, c] over(i: m, c: 3)
func.func @sizes_in_subscripts(%x: !queries) -> !graph.tensor<[m], f32>
    attributes {kopt.typical_shapes = [array<i64: 4096, 3>]} {
  %at = arith.constant 0 : index
  %strided = graph.view %x[%at +: 2 by d, :]
  %flipped = graph.gather %x[i, @d - 1 - c] -> [i, c] over(c: d)
  %y = graph.reduce add %flipped[i, c] -> [i]
  func.return %y : !graph.tensor<[m], f32>
}

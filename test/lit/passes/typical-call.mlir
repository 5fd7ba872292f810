// RUN: kopt %s | kopt | filecheck %s --check-prefix CALL
// RUN: kopt %s -p specialize | kopt | filecheck %s --check-prefixes CALL,SMALL
// RUN: kopt %s -p specialize,schedule,split-folds > %t.direct
// RUN: kopt %s -p specialize | kopt -p schedule | kopt -p split-folds > %t.printed
// RUN: diff %t.direct %t.printed
// RUN: filecheck %s --input-file %t.printed

// All that passes know of a call's sizes is in the IR, so its text leads to the same decisions.

// CALL-LABEL: @long(
// CALL-SAME:    kopt.typical_shapes = [array<i64: 1000000>], kopt.typical_workers = 8 : i64
// CHECK-LABEL: @long(
// CHECK:         graph.parallel
func.func @long(%x: !graph.tensor<[n], f32>) -> !graph.tensor<[], f32>
    attributes {kopt.typical_shapes = [array<i64: 1000000>], kopt.typical_workers = 8} {
  %sum = graph.reduce add %x[i] -> []
  func.return %sum : !graph.tensor<[], f32>
}

// CALL-LABEL: @short(
// CALL-SAME:    kopt.typical_shapes = [array<i64: 1000>], kopt.typical_workers = 8 : i64
// CHECK-LABEL: @short(
// CHECK-NOT:     graph.parallel
// CHECK:         func.return
func.func @short(%x: !graph.tensor<[n], f32>) -> !graph.tensor<[], f32>
    attributes {kopt.typical_shapes = [array<i64: 1000>], kopt.typical_workers = 8} {
  %sum = graph.reduce add %x[i] -> []
  func.return %sum : !graph.tensor<[], f32>
}

// CALL-LABEL: @few_rows(
// CALL-SAME:    kopt.typical_shapes = [array<i64: 2, 512>, array<i64: 512, 4096>]
// SMALL-SAME:   kopt.likely_at_most = {m = 8 : i64}
// CHECK-LABEL: @few_rows(
// CHECK:         graph.contract {{.*}} grid(i:8,
func.func @few_rows(%x: !graph.tensor<[m, p], f32>, %w: !graph.tensor<[p, n], f32>)
    -> !graph.tensor<[m, n], f32>
    attributes {kopt.typical_shapes = [array<i64: 2, 512>, array<i64: 512, 4096>]} {
  %y = graph.contract %x[i, k], %w[k, j] -> [i, j]
  func.return %y : !graph.tensor<[m, n], f32>
}

// RUN: kopt %s -p strip-pairs | kopt | filecheck %s

!rows = !graph.tensor<[m, d], f32>
!columns = !graph.tensor<[n, d], f32>

// The longer axis is cut. One product adds to its result, and the other fills a strip of its own.
// CHECK-LABEL: @two_wide_readers(
// CHECK:         scf.for %strip
// CHECK:           graph.bind strip = %rest max 2048
// CHECK:           graph.map math.exp {{.*}} schedule<kernel>
// CHECK:           graph.view %db[%{{\w+}} +: strip, :]
// CHECK:           graph.map arith.addf
func.func @two_wide_readers(%a: !rows, %b: !columns, %da: !rows {kopt.out}, %db: !columns {kopt.out})
    attributes {kopt.typical_shapes = [array<i64: 2048, 512>, array<i64: 50000, 512>,
                                       array<i64: 2048, 512>, array<i64: 50000, 512>]} {
  %scores = graph.contract %a[i, k], %b[j, k] -> [i, j]
  %weights = graph.map math.exp %scores[i, j] -> [i, j]
  %left = graph.contract %weights[i, j], %b[j, k] -> [i, k]
  %right = graph.contract %weights[i, j], %a[i, k] -> [j, k]
  graph.store %left, %da
  graph.store %right, %db
  func.return
}

// One nest serves these.
// CHECK-LABEL: @two_narrow_readers(
// CHECK-NOT:     scf.for
func.func @two_narrow_readers(%a: !rows, %b: !columns) -> (!rows, !columns)
    attributes {kopt.typical_shapes = [array<i64: 2048, 64>, array<i64: 50000, 64>]} {
  %scores = graph.contract %a[i, k], %b[j, k] -> [i, j]
  %left = graph.contract %scores[i, j], %b[j, k] -> [i, k]
  %right = graph.contract %scores[i, j], %a[i, k] -> [j, k]
  func.return %left, %right : !rows, !columns
}

// CHECK-LABEL: @one_reader_needs_the_other(
// CHECK-NOT:     scf.for
func.func @one_reader_needs_the_other(%a: !rows, %b: !columns) -> !columns
    attributes {kopt.typical_shapes = [array<i64: 2048, 512>, array<i64: 50000, 512>]} {
  %scores = graph.contract %a[i, k], %b[j, k] -> [i, j]
  %left = graph.contract %scores[i, j], %b[j, k] -> [i, k]
  %right = graph.contract %scores[i, j], %left[i, k] -> [j, k]
  func.return %right : !columns
}

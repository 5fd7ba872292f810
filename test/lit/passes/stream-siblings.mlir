// RUN: kopt %s -p stream-reductions | filecheck %s

// Reductions of one tensor that do not need each other.

!row = !graph.tensor<[m], f32>
!matrix = !graph.tensor<[m, n], f32>
!column = !graph.tensor<[n], f32>
!right = !graph.tensor<[n, p], f32>
!product = !graph.tensor<[m, p], f32>

// CHECK-LABEL: @sum_and_squares(
// CHECK-NOT:     graph.{{reduce|contract}}
// CHECK:         graph.fold {{.*}} -> [i], [i] over j
// CHECK-NEXT:      graph.reduce add %part[i, j]
// CHECK-NEXT:      graph.contract %part[i, j], %part[i, j]
// CHECK:         } combine(
// CHECK-NOT:     graph.{{fold|reduce|contract}}
// CHECK:         func.return
func.func @sum_and_squares(%x: !matrix) -> (!row, !row) {
  %sum = graph.reduce add %x[i, j] -> [i]
  %y = graph.contract %x[a, b], %x[a, b] -> [a]
  func.return %sum, %y : !row, !row
}

// CHECK-LABEL: @through_different_maps(
// CHECK-NOT:     graph.{{reduce|contract}}
// CHECK:         graph.fold {{.*}} -> [i], [i] over j
// CHECK:         } combine(
// CHECK-NEXT:      graph.map arith.addf
// CHECK-NEXT:      graph.map arith.minimumf
// CHECK-NOT:     graph.{{fold|reduce|contract}}
// CHECK:         func.return
func.func @through_different_maps(%x: !matrix) -> (!row, !row) {
  %cos = graph.map math.cos %x[i, j] -> [i, j]
  %sum = graph.reduce add %cos[i, j] -> [i]
  %size = graph.map math.absf %x[i, j] -> [i, j]
  %y = graph.reduce min %size[i, j] -> [i]
  func.return %sum, %y : !row, !row
}

// CHECK-LABEL: @not_of_another_tensor(
// CHECK-NOT:     graph.fold
// CHECK:         func.return
func.func @not_of_another_tensor(%x: !matrix, %z: !matrix) -> (!row, !row) {
  %sum = graph.reduce add %x[i, j] -> [i]
  %y = graph.reduce max %z[i, j] -> [i]
  func.return %sum, %y : !row, !row
}

// CHECK-LABEL: @not_along_another_axis(
// CHECK-NOT:     graph.fold
// CHECK:         func.return
func.func @not_along_another_axis(%x: !matrix) -> (!row, !column) {
  %sum = graph.reduce add %x[i, j] -> [i]
  %y = graph.reduce max %x[i, j] -> [j]
  func.return %sum, %y : !row, !column
}

// CHECK-LABEL: @not_with_written_loops(
// CHECK-NOT:     graph.fold
// CHECK:         func.return
func.func @not_with_written_loops(%x: !matrix) -> (!row, !row) {
  %sum = graph.reduce add %x[i, j] -> [i]
  %y = graph.reduce max %x[i, j] -> [i] schedule<loops(j:16)>
  func.return %sum, %y : !row, !row
}

// Each is faster in tiles of its own.
// CHECK-LABEL: @not_products_of_a_stored_matrix(
// CHECK-NOT:     graph.fold
// CHECK:         func.return
func.func @not_products_of_a_stored_matrix(%x: !matrix, %u: !right, %v: !right)
    -> (!product, !product) {
  %first = graph.contract %x[i, j], %u[j, e] -> [i, e]
  %second = graph.contract %x[i, j], %v[j, e] -> [i, e]
  func.return %first, %second : !product, !product
}

// CHECK-LABEL: @products_of_pairs(
// CHECK-NOT:     graph.{{reduce|contract}}
// CHECK:         graph.fold {{.*}} -> [i, e], [i, e1] over j
// CHECK:         } combine(
// CHECK-NOT:     graph.{{fold|reduce|contract}}
// CHECK:         func.return
func.func @products_of_pairs(%a: !row, %b: !column, %u: !right, %v: !right)
    -> (!product, !product) {
  %x = graph.map arith.subf %a[i], %b[j] -> [i, j]
  %first = graph.contract %x[i, j], %u[j, e] -> [i, e]
  %second = graph.contract %x[i, j], %v[j, e] -> [i, e]
  func.return %first, %second : !product, !product
}

// CHECK-LABEL: @past_a_store_that_can_wait(
// CHECK:         %sum, %peak = graph.fold
// CHECK:         graph.store %sum, %a
// CHECK-NEXT:    graph.store %peak, %b
func.func @past_a_store_that_can_wait(%x: !matrix, %a: !row {kopt.out}, %b: !row {kopt.out}) {
  %sum = graph.reduce add %x[i, j] -> [i]
  graph.store %sum, %a
  %peak = graph.reduce max %x[i, j] -> [i]
  graph.store %peak, %b
  func.return
}

// CHECK-LABEL: @not_past_a_store_that_is_read(
// CHECK-NOT:     graph.fold
// CHECK:         func.return
func.func @not_past_a_store_that_is_read(%x: !matrix, %a: !row {kopt.inout}, %b: !row {kopt.out}) {
  %sum = graph.reduce add %x[i, j] -> [i]
  graph.store %sum, %a
  %again = graph.load %a
  graph.store %again, %b
  %peak = graph.reduce max %x[i, j] -> [i]
  graph.store %peak, %a
  func.return
}

// A sum along both axes of pairs takes first the one that their pass goes along.
// CHECK-LABEL: @along_more_axes(
// CHECK:         %{{\w+}}, %[[ROWS:\w+]] = graph.fold {{.*}} -> [i], [i] over j
// CHECK:         graph.reduce add %[[ROWS]][i] -> []
func.func @along_more_axes(%a: !row, %b: !graph.tensor<[n], f32>) -> (!row, !graph.tensor<[], f32>) {
  %x = graph.map arith.subf %a[i], %b[j] -> [i, j]
  %peak = graph.reduce max %x[i, j] -> [i]
  %total = graph.reduce add %x[i, j] -> []
  func.return %peak, %total : !row, !graph.tensor<[], f32>
}

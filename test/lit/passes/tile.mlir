// RUN: kopt %s -p tile | filecheck %s

!row = !graph.tensor<[m], f32>
!column = !graph.tensor<[n], f32>
!matrix = !graph.tensor<[m, n], f32>
!right = !graph.tensor<[n, p], f32>
!product = !graph.tensor<[m, p], f32>

// CHECK-LABEL: @map_loads_the_slices_it_needs(
// CHECK-NEXT:    %[[Y:\w+]] = graph.alloc : !graph.tensor<[m, n], f32>
// CHECK-NEXT:    tile.kernel %i in m by 8 {
// CHECK-NEXT:      tile.for %j in n by 16 lanes {
// CHECK-NEXT:        %[[X:\w+]] = tile.load %x[%i, %j]
// CHECK-NEXT:        %[[V:\w+]] = tile.load %v[%i]
// CHECK-NEXT:        %[[T:\w+]] = tile.map arith.subf %[[X]], %[[V]] -> [%i, %j]
// CHECK-NEXT:        tile.store %[[T]], %[[Y]][%i, %j]
// CHECK:         func.return %[[Y]] :
func.func @map_loads_the_slices_it_needs(%x: !matrix, %v: !row) -> !matrix {
  %y = graph.map arith.subf %x[i, j], %v[i] -> [i, j] schedule<grid(i:8) loops(j:16) lanes(j)>
  func.return %y : !matrix
}

// CHECK-LABEL: @matrix_product_is_a_fold_of_dots(
// CHECK:         tile.kernel %i in m by 8, %j in p by 16 {
// CHECK-NEXT:      tile.fold %k in n by 4 identity(0.000000e+00 : f32) {
// CHECK:             tile.dot {{.*}} -> [%i, %j]
// CHECK:           } combine(
// CHECK-NEXT:        tile.map arith.addf
func.func @matrix_product_is_a_fold_of_dots(%a: !matrix, %b: !right) -> !product {
  %y = graph.contract %a[i, k], %b[k, j] -> [i, j] schedule<grid(i:8, j:16) loops(k:4)>
  func.return %y : !product
}

// CHECK-LABEL: @matrix_times_vector_is_no_dot(
// CHECK:         tile.reduce add {{.*}} -> [%i]
// CHECK-NEXT:      arith.mulf {{.*}} fastmath<contract>
func.func @matrix_times_vector_is_no_dot(%a: !matrix, %v: !column) -> !row {
  %y = graph.contract %a[i, k], %v[k] -> [i]
  func.return %y : !row
}

// CHECK-LABEL: @second_loop_subdivides_the_first(
// CHECK:         tile.kernel %i in m by 64 {
// CHECK-NEXT:      tile.for %[[INNER:\w+]] in %i by 8 {
// CHECK-NEXT:        tile.load %x[%[[INNER]]{{\]}}
func.func @second_loop_subdivides_the_first(%x: !row) -> !row {
  %y = graph.map math.exp %x[i] -> [i] schedule<grid(i:64) loops(i:8)>
  func.return %y : !row
}

// The start value is stored before the reduced loop, which may run no times at all.
// CHECK-LABEL: @outer_reduced_loop_accumulates_in_memory(
// CHECK-NEXT:    %[[Y:\w+]] = graph.alloc
// CHECK:         arith.constant 0xff800000
// CHECK:         tile.store %{{\w+}}, %[[Y]][
// CHECK:         tile.for %j in n by 16 {
// CHECK:           %[[PART:\w+]] = tile.reduce max
// CHECK-NEXT:      %[[OLD:\w+]] = tile.load %[[Y]][
// CHECK-NEXT:      %[[NEW:\w+]] = tile.map arith.maximumf %[[OLD]], %[[PART]]
// CHECK-NEXT:      tile.store %[[NEW]], %[[Y]][
func.func @outer_reduced_loop_accumulates_in_memory(%x: !matrix) -> !row {
  %y = graph.reduce max %x[i, j] -> [i] schedule<grid() loops(j:16, i:8)>
  func.return %y : !row
}

// CHECK-LABEL: @only_kernel_ends_are_tiled(
// CHECK-NEXT:    graph.alloc
// CHECK-NEXT:    tile.kernel
// CHECK:           tile.map math.exp
// CHECK:         %fused = graph.map math.log
// CHECK:         tile.kernel
// CHECK-NEXT:      tile.load %fused[
func.func @only_kernel_ends_are_tiled(%x: !row) -> !row {
  %stored = graph.map math.exp %x[i] -> [i] schedule<kernel>
  %fused = graph.map math.log %stored[i] -> [i] schedule<fused>
  %y = graph.map math.tanh %fused[i] -> [i]
  func.return %y : !row
}

// CHECK-LABEL: @each_output_has_its_own_buffer(
// CHECK:         %[[FIRST:\w+]] = graph.alloc
// CHECK:         %[[SECOND:\w+]] = graph.alloc
// CHECK:         %[[THIRD:\w+]] = graph.alloc
// CHECK:         func.return %[[FIRST]], %[[SECOND]], %[[THIRD]] :
func.func @each_output_has_its_own_buffer(%x: !row) -> (!row, !row, !row) {
  %y = graph.map math.exp %x[i] -> [i]
  func.return %y, %y, %x : !row, !row, !row
}

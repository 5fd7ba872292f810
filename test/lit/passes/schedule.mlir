// RUN: kopt %s -p schedule | filecheck %s
// RUN: kopt %s -p 'schedule{target=numpy}' | filecheck %s

!row = !graph.tensor<[m], f32>
!matrix = !graph.tensor<[m, n], f32>
!right = !graph.tensor<[n, p], f32>
!product = !graph.tensor<[m, p], f32>

// CHECK-LABEL: @product_with_prologue_and_epilogue(
// CHECK-NEXT:    %exp = {{.*}} schedule<fused>
// CHECK-NEXT:    %sum = {{.*}} schedule<fused loops(k:{{[0-9]+}})>
// CHECK-NEXT:    %y = {{.*}} schedule<kernel grid(i:{{[0-9]+}}, j:{{[0-9]+}}) loops() lanes(j)>
func.func @product_with_prologue_and_epilogue(%a: !matrix, %b: !right) -> !product {
  %exp = graph.map math.exp %a[i, k] -> [i, k]
  %sum = graph.contract %exp[i, k], %b[k, j] -> [i, j]
  %y = graph.map math.tanh %sum[i, j] -> [i, j]
  func.return %y : !product
}

// With j in the grid, each worker would find the same maximum again.
// CHECK-LABEL: @row_statistic_keeps_columns_out_of_the_grid(
// CHECK-NEXT:    %peak = {{.*}} schedule<fused
// CHECK-NEXT:    %y = {{.*}} schedule<kernel grid(i:{{[0-9]+}}) loops(j:{{[0-9]+}})
func.func @row_statistic_keeps_columns_out_of_the_grid(%x: !matrix) -> !matrix {
  %peak = graph.reduce max %x[i, j] -> [i]
  %y = graph.map arith.subf %x[i, j], %peak[i] -> [i, j]
  func.return %y : !matrix
}

// CHECK-LABEL: @global_statistic_is_a_kernel(
// CHECK-NEXT:    %peak = {{.*}} schedule<kernel
func.func @global_statistic_is_a_kernel(%x: !matrix) -> !matrix {
  %peak = graph.reduce max %x[i, j] -> []
  %y = graph.map arith.subf %x[i, j], %peak[] -> [i, j]
  func.return %y : !matrix
}

// CHECK-LABEL: @two_readers_repeat_only_a_map(
// CHECK-NEXT:    %cheap = {{.*}} schedule<fused
// CHECK-NEXT:    %dear = {{.*}} schedule<kernel
func.func @two_readers_repeat_only_a_map(%x: !matrix, %v: !row) -> (!row, !row) {
  %cheap = graph.map math.absf %v[i] -> [i]
  %dear = graph.reduce add %x[i, j] -> [i]
  %first = graph.map arith.addf %cheap[i], %dear[i] -> [i]
  %second = graph.map arith.mulf %cheap[i], %dear[i] -> [i]
  func.return %first, %second : !row, !row
}

// CHECK-LABEL: @stored_before_it_is_widened(
// CHECK-NEXT:    %sum = {{.*}} schedule<fused
// CHECK-NEXT:    %narrow = {{.*}} schedule<kernel
// CHECK:         %wide = {{.*}} schedule<fused
func.func @stored_before_it_is_widened(%x: !matrix, %v: !row) -> (!row, !row) {
  %sum = graph.reduce add %x[i, j] -> [i]
  %narrow = graph.map %sum[i] -> [i] (%exact) {
    %rounded = arith.truncf %exact : f32 to bf16
    graph.yield %rounded
  }
  %wide = graph.map %narrow[i] -> [i] (%rounded) {
    %widened = arith.extf %rounded : bf16 to f32
    graph.yield %widened
  }
  %first = graph.map arith.addf %wide[i], %v[i] -> [i]
  %second = graph.map arith.mulf %wide[i], %v[i] -> [i]
  func.return %first, %second : !row, !row
}

// CHECK-LABEL: @written_order_sizes_and_boundaries(
// CHECK-NEXT:    %exp = {{.*}} schedule<kernel
// CHECK-NEXT:    %y = {{.*}} schedule<kernel grid(j:5, i:3) loops(k:7)
func.func @written_order_sizes_and_boundaries(%a: !matrix, %b: !right) -> !product {
  %exp = graph.map math.exp %a[i, k] -> [i, k] schedule<kernel>
  %y = graph.contract %exp[i, k], %b[k, j] -> [i, j] schedule<loops(j:5, i:3, k:7)>
  func.return %y : !product
}

// CHECK-LABEL: @reduced_loop_outermost_still_gets_a_grid(
// CHECK-NEXT:    schedule<kernel grid(i:{{[0-9]+}}) loops(j:7, i:3)
func.func @reduced_loop_outermost_still_gets_a_grid(%x: !matrix) -> !row {
  %y = graph.reduce add %x[i, j] -> [i] schedule<loops(j:7, i:3)>
  func.return %y : !row
}

// CHECK-LABEL: @producer_with_its_reduced_loop_outermost_is_staged(
// CHECK-NEXT:    %sum = {{.*}} schedule<staged loops(j:7, i:3)>
func.func @producer_with_its_reduced_loop_outermost_is_staged(%x: !matrix) -> !row {
  %sum = graph.reduce add %x[i, j] -> [i] schedule<fused loops(j:7, i:3)>
  %y = graph.map math.exp %sum[i] -> [i]
  func.return %y : !row
}

// CHECK-LABEL: @huge_written_tile_is_subdivided(
// CHECK-NEXT:    schedule<kernel grid(i:100000000) loops(i:{{[0-9]+}})
func.func @huge_written_tile_is_subdivided(%x: !row) -> !row {
  %y = graph.map math.exp %x[i] -> [i] schedule<loops(i:100000000)>
  func.return %y : !row
}

// CHECK-LABEL: @finished_schedule_is_left_alone(
// CHECK-NEXT:    schedule<kernel grid() loops(i:3, j:5)>
func.func @finished_schedule_is_left_alone(%x: !matrix) -> !row {
  %y = graph.reduce add %x[i, j] -> [i] schedule<kernel grid() loops(i:3, j:5)>
  func.return %y : !row
}

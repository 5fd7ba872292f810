// RUN: kopt %s -p schedule | filecheck %s

!square = !graph.tensor<[300, 300], f32>
!tall = !graph.tensor<[300, 200], f32>
!heads = !graph.tensor<[16, 300, 300], f32>

// CHECK-LABEL: @a_function_under_a_wide_product_is_stored(
// CHECK:         math.exp {{.*}} schedule<kernel
func.func @a_function_under_a_wide_product_is_stored(%a: !square, %b: !square) -> !square {
  %raised = graph.map math.exp %a[i, k] -> [i, k]
  %y = graph.contract %raised[i, k], %b[k, j] -> [i, j]
  func.return %y : !square
}

// CHECK-LABEL: @one_tile_of_columns_repeats_nothing(
// CHECK:         math.exp {{.*}} schedule<fused
func.func @one_tile_of_columns_repeats_nothing(%a: !square, %b: !tall) -> !tall {
  %raised = graph.map math.exp %a[i, k] -> [i, k]
  %y = graph.contract %raised[i, k], %b[k, j] -> [i, j]
  func.return %y : !tall
}

// CHECK-LABEL: @a_function_that_many_rows_share_is_stored(
// CHECK:         math.cos {{.*}} schedule<kernel
// CHECK:         arith.negf {{.*}} schedule<fused
func.func @a_function_that_many_rows_share_is_stored(%x: !heads, %angles: !square) -> !heads {
  %cos = graph.map math.cos %angles[i, j] -> [i, j]
  %back = graph.map arith.negf %angles[i, j] -> [i, j]
  %turned = graph.map arith.mulf %x[h, i, j], %cos[i, j] -> [h, i, j]
  %y = graph.map arith.addf %turned[h, i, j], %back[i, j] -> [h, i, j]
  func.return %y : !heads
}

// The gate reads the first product twice, and still ends its kernel.
// CHECK-LABEL: @maps_that_meet_again_finish_a_product(
// CHECK:         graph.contract {{.*}} schedule<fused
// CHECK:         arith.mulf {{.*}} schedule<kernel
func.func @maps_that_meet_again_finish_a_product(%a: !square, %b: !square, %c: !tall) -> !tall {
  %h = graph.contract %a[i, k], %b[k, j] -> [i, j]
  %gate = graph.map math.tanh %h[i, j] -> [i, j]
  %gated = graph.map arith.mulf %h[i, j], %gate[i, j] -> [i, j]
  %y = graph.contract %gated[i, k], %c[k, j] -> [i, j]
  func.return %y : !tall
}

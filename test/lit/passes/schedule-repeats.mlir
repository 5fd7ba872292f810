// RUN: kopt %s -p schedule | filecheck %s
// RUN: kopt %s -p 'schedule{target=triton}' | filecheck %s --check-prefix GPU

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

// CHECK-LABEL: @a_divided_factor(
// CHECK:         arith.divf {{.*}} schedule<fused
// GPU-LABEL:   @a_divided_factor(
// GPU:           arith.divf {{.*}} schedule<kernel
func.func @a_divided_factor(%a: !square, %b: !square) -> !square {
  %ratio = graph.map arith.divf %a[i, k], %b[i, k] -> [i, k]
  %y = graph.contract %ratio[i, k], %b[k, j] -> [i, j]
  func.return %y : !square
}

!halves = !graph.tensor<[300, 300], f16>

// Tensor cores take a factor straight from memory, so a GPU rounds it once, beforehand.
// CHECK-LABEL: @a_rounded_factor(
// CHECK:         %rounded = {{.*}} schedule<fused
// GPU-LABEL:   @a_rounded_factor(
// GPU:           %rounded = {{.*}} schedule<kernel
func.func @a_rounded_factor(%a: !square, %b: !halves) -> !square {
  %rounded = graph.map %a[i, k] -> [i, k] (%x) {
    %cast = arith.truncf %x : f32 to f16
    graph.yield %cast
  }
  %left = graph.map %rounded[i, k] -> [i, k] (%x) {
    %cast = arith.extf %x : f16 to f32
    graph.yield %cast
  }
  %right = graph.map %b[k, j] -> [k, j] (%x) {
    %cast = arith.extf %x : f16 to f32
    graph.yield %cast
  }
  %y = graph.contract %left[i, k], %right[k, j] -> [i, j]
  func.return %y : !square
}

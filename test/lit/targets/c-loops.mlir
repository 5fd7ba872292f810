// RUN: kopt %s --split-input-file -t c | filecheck %s

// CHECK-LABEL: static void kernel_0(
// CHECK:         KOPT_SIMD for
// CHECK-NEXT:      kopt_exp(
// CHECK-NEXT:      kopt_tanh(
func.func @neighbouring_maps_share_a_loop(
    %x: !graph.tensor<[n], f32> {kopt.inout}, %y: !graph.tensor<[n], f32> {kopt.out}) {
  tile.kernel %i in n by 64 {
    %old = tile.load %x[%i]
    %exp = tile.map math.exp %old -> [%i]
    tile.store %exp, %x[%i]
    %new = tile.load %x[%i]
    %tanh = tile.map math.tanh %new -> [%i]
    tile.store %tanh, %y[%i]
  }
  func.return
}

// -----
// The second reads elements that the first has yet to write.
// CHECK-LABEL: static void kernel_0(
// CHECK:         kopt_exp(
// CHECK:         KOPT_SIMD for
// CHECK-NEXT:      kopt_tanh(
func.func @maps_that_meet_across_elements_do_not(
    %x: !graph.tensor<[8, 8], f32> {kopt.inout}, %y: !graph.tensor<[8, 8], f32> {kopt.out}) {
  tile.kernel %i in 8 by 8, %j in 8 by 8 {
    %old = tile.load %x[%i, %j]
    %exp = tile.map math.exp %old -> [%i, %j]
    tile.store %exp, %x[%i, %j]
    %new = tile.load %x[%j, %i]
    %tanh = tile.map math.tanh %new -> [%i, %j]
    tile.store %tanh, %y[%i, %j]
  }
  func.return
}

// -----
// Only a tile in scratch is reduced a strip at a time.
// CHECK-LABEL: static void kernel_0(
// CHECK-NOT:     KOPT_REDUCE_DOWN
// CHECK:         kopt_exp(
// CHECK:         KOPT_REDUCE_DOWN(float, ({{\w+}}),
func.func @reductions_across_rows(
    %x: !graph.tensor<[16, n], f32> {kopt.inout}, %y: !graph.tensor<[n], f32> {kopt.out},
    %z: !graph.tensor<[n], f32> {kopt.out}) {
  tile.kernel %j in n by 64 {
    tile.for %i in 16 by 16 {
      %rows = tile.load %x[%i, %j]
      %of_loaded = tile.reduce add %rows -> [%j]
      tile.store %of_loaded, %y[%j]
      %exp = tile.map math.exp %rows -> [%i, %j]
      %of_computed = tile.reduce add %exp -> [%j]
      tile.store %of_computed, %z[%j]
      tile.store %exp, %x[%i, %j]
      graph.yield
    }
  }
  func.return
}

// RUN: kopt %s -p 'stream-reductions,schedule{target=triton},tile,fuse,chunk-scans{target=triton}' \
// RUN:   | filecheck %s
// RUN: kopt %s -p stream-reductions,schedule,tile,fuse,chunk-scans | filecheck %s --check-prefix CPU

!scores = !graph.tensor<[m, n], f32>
!values = !graph.tensor<[n, 64], f32>
!result = !graph.tensor<[m, 64], f32>

// The weights are relative to the peak so far, and their product goes into the carried tile.
// CHECK-LABEL: @weighted_sum(
// CHECK:         %[[PEAK:\w+]] = tile.reduce max
// CHECK:         tile.map arith.maximumf %{{\w+}}, %[[PEAK]]
// CHECK-COUNT-2: math.exp
// CHECK-NOT:     math.exp
// CHECK:         tile.dot %{{\w+}}, %{{\w+}}, %{{\w+}} ->
// CPU-LABEL:   @weighted_sum(
// CPU:           tile.dot %{{\w+}}, %{{\w+}} ->
// CPU-COUNT-2:   math.exp
func.func @weighted_sum(%x: !scores, %v: !values) -> !result {
  %peak = graph.reduce max %x[i, j] -> [i]
  %shifted = graph.map arith.subf %x[i, j], %peak[i] -> [i, j]
  %weights = graph.map math.exp %shifted[i, j] -> [i, j]
  %total = graph.contract %weights[i, j], %v[j, e] -> [i, e]
  func.return %total : !result
}

!row = !graph.tensor<[m], f32>

// A sum of square roots does not scale as the weights do, so they keep the slice's own peak.
// CHECK-LABEL: @a_sum_that_is_not_linear(
// CHECK:         tile.map arith.subf %t, %shift ->
func.func @a_sum_that_is_not_linear(%x: !scores) -> !row {
  %y = graph.alloc : !row
  tile.kernel %i in m by 8 {
    %peak, %total = tile.fold %j in n by 16 identity(0xff800000 : f32, 0.0 : f32) {
      %t = tile.load %x[%i, %j]
      %own = tile.reduce max %t -> [%i]
      %shift_above = tile.map %own -> [%i] (%a) {
        %least = arith.constant -3.40282347e+38 : f32
        %b = arith.maximumf %a, %least : f32
        graph.yield %b
      }
      %shift = tile.map %shift_above -> [%i] (%a) {
        %most = arith.constant 3.40282347e+38 : f32
        %b = arith.minimumf %a, %most : f32
        graph.yield %b
      }
      %gap = tile.map arith.subf %t, %shift -> [%i, %j]
      %weights = tile.map math.exp %gap -> [%i, %j]
      %terms = tile.map math.sqrt %weights -> [%i, %j]
      %part = tile.reduce add %terms -> [%i]
      graph.yield %own, %part
    } combine(%earlier, %so_far, %later, %new) {
      %both = tile.map arith.maximumf %earlier, %later -> [%i]
      %common_above = tile.map %both -> [%i] (%a) {
        %least = arith.constant -3.40282347e+38 : f32
        %b = arith.maximumf %a, %least : f32
        graph.yield %b
      }
      %common = tile.map %common_above -> [%i] (%a) {
        %most = arith.constant 3.40282347e+38 : f32
        %b = arith.minimumf %a, %most : f32
        graph.yield %b
      }
      %drop = tile.map arith.subf %later, %common -> [%i]
      %factor = tile.map math.exp %drop -> [%i]
      %scaled = tile.map arith.mulf %new, %factor -> [%i]
      %sum = tile.map arith.addf %so_far, %scaled -> [%i]
      graph.yield %both, %sum
    }
    tile.store %total, %y[%i]
  }
  func.return %y : !row
}

// RUN: kopt %s -p fuse | filecheck %s

!row = !graph.tensor<[m], f32>
!matrix = !graph.tensor<[m, n], f32>

// CHECK-LABEL: @chain_through_a_transpose(
// CHECK-NEXT:    graph.alloc
// CHECK-NEXT:    tile.kernel
// CHECK-NEXT:      %[[X:\w+]] = tile.load %x[%j, %i]
// CHECK-NEXT:      %[[EXP:\w+]] = tile.map math.exp %[[X]]
// CHECK-NEXT:      %[[LOG:\w+]] = tile.map math.log %[[EXP]]
// CHECK-NEXT:      tile.store %[[LOG]], %y[%i, %j]
func.func @chain_through_a_transpose(%x: !graph.tensor<[n, m], f32>) -> !matrix {
  %exp = graph.map math.exp %x[b, a] -> [a, b]
  %log = graph.map math.log %exp[a, b] -> [a, b]
  %y = graph.alloc : !matrix
  tile.kernel %i in m by 8, %j in n by 16 {
    %t = tile.load %log[%i, %j]
    tile.store %t, %y[%i, %j]
  }
  func.return %y : !matrix
}

// CHECK-LABEL: @reduction_leaves_a_loop_it_does_not_vary_in(
// CHECK:         tile.kernel
// CHECK-NEXT:      %[[PEAK:\w+]] = tile.fold %k in n by 32
// CHECK:             tile.reduce max
// CHECK:           tile.for %j in n by 16 {
// CHECK-NEXT:        %t = tile.load %x[%i, %j]
// CHECK-NEXT:        tile.map arith.subf %t, %[[PEAK]] ->
func.func @reduction_leaves_a_loop_it_does_not_vary_in(%x: !matrix) -> !matrix {
  %peak = graph.reduce max %x[i, k] -> [i] schedule<fused loops(k:32)>
  %y = graph.alloc : !matrix
  tile.kernel %i in m by 8 {
    tile.for %j in n by 16 {
      %t = tile.load %x[%i, %j]
      %p = tile.load %peak[%i]
      %shifted = tile.map arith.subf %t, %p -> [%i, %j]
      tile.store %shifted, %y[%i, %j]
    }
  }
  func.return %y : !matrix
}

// CHECK-LABEL: @one_evaluation_for_each_slice(
// CHECK-COUNT-2: tile.map math.exp
// CHECK-NEXT:    tile.map arith.addf %[[SAME:\w+]], %[[SAME]] -> [%i]
func.func @one_evaluation_for_each_slice(%x: !row) -> !graph.tensor<[m, m], f32> {
  %exp = graph.map math.exp %x[i] -> [i]
  %y = graph.alloc : !graph.tensor<[m, m], f32>
  tile.kernel %i in m by 8, %j in m by 8 {
    %first = tile.load %exp[%i]
    %again = tile.load %exp[%i]
    %other = tile.load %exp[%j]
    %twice = tile.map arith.addf %first, %again -> [%i]
    %outer = tile.map arith.mulf %twice, %other -> [%i, %j]
    tile.store %outer, %y[%i, %j]
  }
  func.return %y : !graph.tensor<[m, m], f32>
}

// CHECK-LABEL: @staged_producer_fills_a_buffer_first(
// CHECK:         %sum = graph.alloc
// CHECK-NEXT:    tile.kernel
// CHECK:           tile.for %j in n by 16 {
// CHECK:             tile.reduce add
// CHECK:             tile.store %{{\w+}}, %sum[
// CHECK:           %t = tile.load %sum[%i]
func.func @staged_producer_fills_a_buffer_first(%x: !matrix) -> !row {
  %sum = graph.reduce add %x[r, j] -> [r] schedule<staged loops(j:16, r:2)>
  %y = graph.alloc : !row
  tile.kernel %i in m by 8 {
    %t = tile.load %sum[%i]
    tile.store %t, %y[%i]
  }
  func.return %y : !row
}

// Workers that differ only in j would fill the same part of a buffer.
// CHECK-LABEL: @no_staging_without_a_private_share(
// CHECK-NEXT:    %y = graph.alloc
// CHECK-NEXT:    tile.kernel
// CHECK-NEXT:      tile.fold
func.func @no_staging_without_a_private_share(%x: !matrix) -> !matrix {
  %sum = graph.reduce add %x[r, k] -> [r] schedule<staged loops(k:16, r:2)>
  %y = graph.alloc : !matrix
  tile.kernel %i in m by 8, %j in n by 16 {
    %t = tile.load %sum[%i]
    %wide = tile.map %t -> [%i, %j]
    tile.store %wide, %y[%i, %j]
  }
  func.return %y : !matrix
}

// CHECK-LABEL: @not_across_a_kernel_boundary(
// CHECK-NEXT:    %exp = graph.map
// CHECK:         tile.load %exp[%i]
func.func @not_across_a_kernel_boundary(%x: !row) -> !row {
  %exp = graph.map math.exp %x[i] -> [i] schedule<kernel>
  %y = graph.alloc : !row
  tile.kernel %i in m by 8 {
    %t = tile.load %exp[%i]
    tile.store %t, %y[%i]
  }
  func.return %y : !row
}

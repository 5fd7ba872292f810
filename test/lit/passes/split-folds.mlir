// RUN: kopt %s -p split-folds | filecheck %s
// RUN: kopt %s -p split-folds,split-folds | filecheck %s

!row = !graph.tensor<[m], f32>
!matrix = !graph.tensor<[m, n], f32>

// CHECK-LABEL: @parts_are_summarised_then_merged(
// CHECK:         graph.workers
// CHECK:         graph.bind parts =
// CHECK-NEXT:    %total_parts = graph.alloc : !graph.tensor<[parts, m], f32>
// CHECK-NEXT:    tile.kernel %i in m by 8, %part in parts by 1 {
// CHECK:           tile.fold %j in n by 16
// CHECK:             tile.skip
// CHECK:           tile.store %{{.*}}, %total_parts[%part, %i]
// CHECK:         tile.kernel %[[I:\w+]] in m by 8 {
// CHECK-NEXT:      tile.fold %[[PART:\w+]] in parts by 1
// CHECK-NEXT:        tile.load %total_parts[%[[PART]], %[[I]]]
// CHECK-NOT:     tile.kernel
func.func @parts_are_summarised_then_merged(%x: !matrix, %y: !row {kopt.out}) {
  tile.kernel %i in m by 8 {
    %total = tile.fold %j in n by 16 identity(0.0 : f32) {
      %t = tile.load %x[%i, %j]
      %part = tile.reduce add %t -> [%i]
      graph.yield %part
    } combine(%earlier, %later) {
      %both = tile.map arith.addf %earlier, %later -> [%i]
      graph.yield %both
    }
    tile.store %total, %y[%i]
  }
  func.return
}

// CHECK-LABEL: @one_tile_has_no_parts(
// CHECK-NOT:     graph.workers
func.func @one_tile_has_no_parts(%x: !graph.tensor<[m, 16], f32>, %y: !row {kopt.out}) {
  tile.kernel %i in m by 8 {
    %total = tile.fold %j in 16 by 16 identity(0.0 : f32) {
      %t = tile.load %x[%i, %j]
      %part = tile.reduce add %t -> [%i]
      graph.yield %part
    } combine(%earlier, %later) {
      %both = tile.map arith.addf %earlier, %later -> [%i]
      graph.yield %both
    }
    tile.store %total, %y[%i]
  }
  func.return
}

// CHECK-LABEL: @kernel_writes_what_it_reads(
// CHECK-NOT:     graph.workers
func.func @kernel_writes_what_it_reads(%x: !matrix {kopt.inout}) {
  tile.kernel %i in m by 8 {
    %total = tile.fold %j in n by 16 identity(0.0 : f32) {
      %t = tile.load %x[%i, %j]
      %part = tile.reduce add %t -> [%i]
      graph.yield %part
    } combine(%earlier, %later) {
      %both = tile.map arith.addf %earlier, %later -> [%i]
      graph.yield %both
    }
    tile.for %k in n by 16 {
      %spread = tile.map %total -> [%i, %k]
      tile.store %spread, %x[%i, %k]
    }
  }
  func.return
}

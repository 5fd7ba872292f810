// RUN: kopt %s -p tile-to-tt,tt-spread | filecheck %s

!matrix = !graph.tensor<[m, n], f32>

// CHECK-LABEL: @grid
// CHECK:      %work = arith.muli %{{.*}}, %[[COLUMNS:.*]] : index
// CHECK-NEXT: %[[ALL:.*]] = graph.workers
// CHECK-NEXT: %cores = arith.minsi %work, %[[ALL]]
// CHECK:      tt.program on %cores
// CHECK:      %core = tt.core
// CHECK:      tt.for %item = %core to %work step %cores {
// CHECK-NEXT:   arith.floordivsi %item, %[[COLUMNS]]
// CHECK-NOT:  tt.grid
func.func @grid(%x: !matrix, %y: !matrix {kopt.out}) {
  tile.kernel %i in m by 32, %j in n by 32 {
    %t = tile.load %x[%i, %j]
    tile.store %t, %y[%i, %j]
  }
  func.return
}

// With no grid there is one core. A kernel's own buffer gets a plane for each.
// CHECK-LABEL: @no_grid
// CHECK:      graph.bind cores = %c1
// CHECK:      %own = graph.alloc : !graph.tensor<[cores, 1, m], f32>
// CHECK:      tt.program on %c1
// CHECK:      tt.write %own[%core, %c0, %i] rows %{{.*}} by [0, 0, 0] columns %i_count by [0, 0, 1]
func.func @no_grid(%x: !graph.tensor<[m], f32> {kopt.inout}) {
  tile.kernel {
    %own = graph.alloc : !graph.tensor<[m], f32>
    tile.for %i in m by 32 {
      %t = tile.load %x[%i]
      tile.store %t, %own[%i]
    }
  }
  func.return
}

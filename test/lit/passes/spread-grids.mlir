// RUN: kopt %s -p spread-grids | filecheck %s

!row = !graph.tensor<[n], f32>
!matrix = !graph.tensor<[m, n], f32>

// CHECK-LABEL: @each_step_is_a_kernel(
// CHECK-NEXT:    %shared = graph.alloc : !graph.tensor<[m, n], f32>
// CHECK-NEXT:    tile.kernel %i in m by 1 {
// CHECK:           graph.view %shared[%{{.*}}, :]
// CHECK:           tile.kernel %j in n by 1 {
// CHECK:             graph.write
// CHECK:         tile.kernel %{{.*}} in m by 1 {
// CHECK:           graph.view %shared[%{{.*}}, :]
// CHECK:           tile.kernel %k in n by 16 {
func.func @each_step_is_a_kernel(%x: !row, %y: !matrix {kopt.out}) {
  tile.kernel %i in m by 1 {
    %at = tile.first %i
    %shared = graph.alloc : !row
    tile.kernel %j in n by 1 {
      %position = tile.first %j
      %element = graph.read %x[%position]
      graph.write %shared[%position] = %element
      tile.kernel %unit in 1 by 1 {
        graph.write %y[%at, %position] = %element
      }
    }
    %row = graph.view %y[%at, :]
    tile.kernel %k in n by 16 {
      %t = tile.load %shared[%k]
      tile.store %t, %row[%k]
    }
  }
  func.return
}

// CHECK-LABEL: @tiles_alone_are_no_parallel_loop(
// CHECK-NEXT:    tile.kernel %i in m by 1 {
// CHECK:           graph.alloc : !graph.tensor<[n], f32>
// CHECK-NOT:     in m by 1
func.func @tiles_alone_are_no_parallel_loop(%x: !row, %y: !matrix {kopt.out}) {
  tile.kernel %i in m by 1 {
    %at = tile.first %i
    %own = graph.alloc : !row
    tile.kernel %j in n by 16 {
      %t = tile.load %x[%j]
      tile.store %t, %own[%j]
    }
    %row = graph.view %y[%at, :]
    tile.kernel %k in n by 16 {
      %t = tile.load %own[%k]
      tile.store %t, %row[%k]
    }
  }
  func.return
}

// CHECK-LABEL: @a_scalar_joins_the_steps(
// CHECK-NEXT:    tile.kernel %i in m by 1 {
// CHECK-NOT:     in m by 1
func.func @a_scalar_joins_the_steps(%y: !matrix {kopt.inout}) {
  tile.kernel %i in m by 1 {
    %at = tile.first %i
    %before = graph.read %y[%at, %at]
    tile.kernel %j in n by 1 {
      %position = tile.first %j
      tile.kernel %unit in 1 by 1 {
        graph.write %y[%at, %position] = %before
      }
    }
    graph.write %y[%at, %at] = %before
  }
  func.return
}

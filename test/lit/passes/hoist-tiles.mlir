// RUN: kopt %s -p hoist-tiles | filecheck %s

!row = !graph.tensor<[m], f32>
!matrix = !graph.tensor<[m, n], f32>

// CHECK-LABEL: @unchanging_tiles_leave_the_loop(
// CHECK:         %scale = tile.load %x[%i]
// CHECK-NEXT:    %raised = tile.map math.exp %scale
// CHECK-NEXT:    tile.for %j
// CHECK-NEXT:      %t = tile.load %a[%i, %j]
func.func @unchanging_tiles_leave_the_loop(%x: !row, %a: !matrix, %y: !matrix {kopt.out}) {
  tile.kernel %i in m by 8 {
    tile.for %j in n by 16 {
      %scale = tile.load %x[%i]
      %raised = tile.map math.exp %scale -> [%i]
      %t = tile.load %a[%i, %j]
      %scaled = tile.map arith.mulf %t, %raised -> [%i, %j]
      tile.store %scaled, %y[%i, %j]
    }
  }
  func.return
}

// CHECK-LABEL: @memory_that_the_loop_writes_is_read_again(
// CHECK:         tile.for %j
// CHECK-NEXT:      %old = tile.load %x[%i]
func.func @memory_that_the_loop_writes_is_read_again(%x: !row {kopt.inout}) {
  tile.kernel %i in m by 8 {
    tile.for %j in m by 16 {
      %old = tile.load %x[%i]
      %new = tile.map math.exp %old -> [%i]
      tile.store %new, %x[%i]
    }
  }
  func.return
}

// CHECK-LABEL: @loop_of_one_trip_goes_outside(
// CHECK:         tile.for %k in 64 by 64 {
// CHECK-NEXT:      %left = tile.load %a[%i, %k]
// CHECK-NEXT:      tile.for %j in n by 16 {
// CHECK-NEXT:        %right = tile.load %b[%k, %j]
// CHECK-NEXT:        tile.dot %left, %right -> [%i, %j]
func.func @loop_of_one_trip_goes_outside(%a: !graph.tensor<[m, 64], f32>,
    %b: !graph.tensor<[64, n], f32>, %y: !matrix {kopt.out}) {
  tile.kernel %i in m by 8 {
    tile.for %j in n by 16 {
      %zeros = tile.map -> [%i, %j] () {
        %zero = arith.constant 0.0 : f32
        graph.yield %zero
      }
      %sum = tile.for %k in 64 by 64 carry(%so_far = %zeros) {
        %left = tile.load %a[%i, %k]
        %right = tile.load %b[%k, %j]
        %next = tile.dot %left, %right, %so_far -> [%i, %j]
        graph.yield %next
      }
      tile.store %sum, %y[%i, %j]
    }
  }
  func.return
}

// CHECK-LABEL: @loop_of_two_trips_stays(
// CHECK:         tile.for %j in n by 16 {
// CHECK-NEXT:      tile.for %k in 65 by 64 {
func.func @loop_of_two_trips_stays(%x: !graph.tensor<[65, n], f32> {kopt.inout}) {
  tile.kernel {
    tile.for %j in n by 16 {
      tile.for %k in 65 by 64 {
        %old = tile.load %x[%k, %j]
        %new = tile.map math.exp %old -> [%k, %j]
        tile.store %new, %x[%k, %j]
      }
    }
  }
  func.return
}

// CHECK-LABEL: @equal_loops_of_one_trip_share_their_tiles(
// CHECK:         tile.for %k in 64 by 64 {
// CHECK-NEXT:      %t = tile.load %a[%i, %k]
// CHECK-NEXT:      tile.store %t, %y[%i, %k]
// CHECK-NEXT:      tile.store %t, %z[%i, %k]
// CHECK-NEXT:      tile.for %beside in 64 by 64 {
func.func @equal_loops_of_one_trip_share_their_tiles(
    %a: !graph.tensor<[m, 64], f32>, %square: !graph.tensor<[64, 64], f32>,
    %y: !graph.tensor<[m, 64], f32> {kopt.out}, %z: !graph.tensor<[m, 64], f32> {kopt.out},
    %w: !graph.tensor<[m, 64, 64], f32> {kopt.out}) {
  tile.kernel %i in m by 8 {
    tile.for %k in 64 by 64 {
      %t = tile.load %a[%i, %k]
      tile.store %t, %y[%i, %k]
      tile.for %twin in 64 by 64 {
        %again = tile.load %a[%i, %twin]
        tile.store %again, %z[%i, %twin]
      }
      tile.for %beside in 64 by 64 {
        %both = tile.load %square[%k, %beside]
        %scaled = tile.map arith.mulf %t, %both -> [%i, %k, %beside]
        tile.store %scaled, %w[%i, %k, %beside]
      }
    }
  }
  func.return
}

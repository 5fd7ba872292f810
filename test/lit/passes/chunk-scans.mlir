// RUN: kopt %s -p chunk-scans | filecheck %s

!row = !graph.tensor<[m], f32>
!matrix = !graph.tensor<[m, n], f32>
!right = !graph.tensor<[n, p], f32>

// CHECK-LABEL: @summary_is_carried(
// CHECK:         %[[START:\w+]] = tile.map -> [%i] () {
// CHECK-NEXT:      arith.constant 0xff800000 : f32
// CHECK:         %[[PEAK:\w+]] = tile.for %j in n by 16 carry(%[[SO_FAR:\w+]] = %[[START]]) {
// CHECK:           %both = tile.map arith.maximumf %[[SO_FAR]], %part -> [%i]
// CHECK-NEXT:      graph.yield %both
// A maximum is exact, and needs no runs.
// CHECK-NEXT:    }{{$}}
// CHECK:         tile.store %[[PEAK]], %y[%i]
func.func @summary_is_carried(%x: !matrix) -> !row {
  %y = graph.alloc : !row
  tile.kernel %i in m by 8 {
    %peak = tile.fold %j in n by 16 identity(0xff800000 : f32) {
      %t = tile.load %x[%i, %j]
      %part = tile.reduce max %t -> [%i]
      graph.yield %part
    } combine(%earlier, %later) {
      %both = tile.map arith.maximumf %earlier, %later -> [%i]
      graph.yield %both
    }
    tile.store %peak, %y[%i]
  }
  func.return %y : !row
}

// CHECK-LABEL: @sum_accumulates_in_the_dot(
// CHECK:         tile.for %k in %outer by 4 carry(%[[SO_FAR:\w+]] =
// CHECK:           %[[NEXT:\w+]] = tile.dot %left, %right, %[[SO_FAR]] -> [%i, %j]
// CHECK-NEXT:      graph.yield %[[NEXT]]
// Nor does a sum of 16 tiles.
// CHECK-NEXT:    }{{$}}
func.func @sum_accumulates_in_the_dot(%a: !matrix, %b: !right) -> !matrix {
  tile.kernel %i in m by 8, %j in p by 16, %outer in n by 64 {
    %sum = tile.fold %k in %outer by 4 identity(0.0 : f32) {
      %left = tile.load %a[%i, %k]
      %right = tile.load %b[%k, %j]
      %part = tile.dot %left, %right -> [%i, %j]
      graph.yield %part
    } combine(%earlier, %later) {
      %both = tile.map arith.addf %earlier, %later -> [%i, %j]
      graph.yield %both
    }
  }
  func.return %a : !matrix
}

// Neither a maximum, nor a sum whose dot has a second reader, moves into the dot.
// CHECK-LABEL: @other_updates_stay_apart(
// CHECK:         tile.for {{.*}} carry(%[[PEAK:\w+]] = %{{\w+}}, %[[SUM:\w+]] = %{{\w+}}) {
// CHECK:           tile.map arith.maximumf %[[PEAK]], %once
// CHECK-NEXT:      tile.map arith.addf %[[SUM]], %shared
// CHECK:         } runs 16 levels 4 identity(0xff800000 : f32, 0.000000e+00 : f32) merge(
// CHECK-NEXT:      tile.map arith.maximumf
// CHECK-NEXT:      tile.map arith.addf
func.func @other_updates_stay_apart(%a: !matrix, %b: !right) -> !matrix {
  tile.kernel %i in m by 8, %j in p by 16 {
    %peak, %sum = tile.fold %k in n by 4 identity(0xff800000 : f32, 0.0 : f32) {
      %left = tile.load %a[%i, %k]
      %right = tile.load %b[%k, %j]
      %once = tile.dot %left, %right -> [%i, %j]
      %shared = tile.dot %left, %right -> [%i, %j]
      %reader = tile.map math.exp %shared -> [%i, %j]
      graph.yield %once, %shared
    } combine(%old_peak, %old_sum, %new_peak, %new_sum) {
      %peaks = tile.map arith.maximumf %old_peak, %new_peak -> [%i, %j]
      %sums = tile.map arith.addf %old_sum, %new_sum -> [%i, %j]
      graph.yield %peaks, %sums
    }
  }
  func.return %a : !matrix
}

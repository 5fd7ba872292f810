// RUN: kopt %s -p tt-nest-runs | filecheck %s

// CHECK-LABEL: @runs(
// CHECK:         tile.for %run in n by 32 carry(%[[TOTAL:\w+]] = %zero) {
// CHECK-NEXT:      %[[START:\w+]] = tile.map -> []
// CHECK:           %[[PART:\w+]] = tile.for %i in %run by 8 carry(%so_far = %[[START]]) {
// CHECK:           %both = tile.map arith.addf %[[TOTAL]], %[[PART]] -> []
// CHECK-NOT:     runs
func.func @runs(%x: !graph.tensor<[n], f32>, %y: !graph.tensor<[], f32> {kopt.out}) {
  tile.kernel {
    %zero = tile.map -> [] () {
      %0 = arith.constant 0.0 : f32
      graph.yield %0
    }
    %sum = tile.for %i in n by 8 carry(%so_far = %zero) {
      %t = tile.load %x[%i]
      %part = tile.reduce add %t -> []
      %next = tile.map arith.addf %so_far, %part -> []
      graph.yield %next
    } runs 4 levels 2 identity(0.0 : f32) merge(%earlier, %later) {
      %both = tile.map arith.addf %earlier, %later -> []
      graph.yield %both
    }
    tile.store %sum, %y[]
  }
  func.return
}

// CHECK-LABEL: @plain(
// CHECK-NEXT:    tile.kernel {
// CHECK-NEXT:      tile.for %i in n by 8 {
// CHECK-NEXT:        tile.load
func.func @plain(%x: !graph.tensor<[n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  tile.kernel {
    tile.for %i in n by 8 {
      %t = tile.load %x[%i]
      tile.store %t, %y[%i]
    }
  }
  func.return
}

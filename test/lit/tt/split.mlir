// RUN: kopt %s -p tile-to-tt,tt-spread,tt-split | filecheck %s

!matrix = !graph.tensor<[m, n], f32>

// The host checks the whole grid. The reader tells the compute kernel how long its loop is, and the
// writer looks that up itself.
// CHECK-LABEL: @ragged
// CHECK:     %words = tt.buffer 1 x 1 x word from reader to compute
// CHECK:     tt.kernel check {
// CHECK:       tt.for %item = %{{[0-9]+}} to %{{.*}} step %{{[0-9]+}} {
// CHECK:         tt.check
// CHECK:     tt.kernel reader {
// CHECK:       %[[LENGTH:.*]] = tt.lookup %lengths[
// CHECK:       tt.send %[[LENGTH]], %words
// CHECK:       tt.read %x
// CHECK-NOT:   tt.wait
// CHECK:     tt.kernel compute {
// CHECK-NOT:   tt.lookup
// CHECK:       tt.receive %words
// CHECK:       tt.apply exp
// CHECK:     tt.kernel writer {
// CHECK:       tt.lookup %lengths[
// CHECK-NOT:   tt.reserve
// CHECK:       tt.write %y
func.func @ragged(%x: !matrix, %lengths: !graph.tensor<[m], index>, %y: !matrix {kopt.out}) {
  tile.kernel %i in m by 1 {
    %row = tile.first %i
    %zero = arith.constant 0 : index
    %length = graph.read %lengths[%row]
    graph.bind used = %length
    %from = graph.view %x[%row, %zero +: used]
    %to = graph.view %y[%row, %zero +: used]
    tile.for %j in used by 32 {
      %t = tile.load %from[%j]
      %u = tile.map math.exp %t -> [%j]
      tile.store %u, %to[%j]
    }
  }
  func.return
}

// CHECK-LABEL: @nothing_to_check
// CHECK-NOT: word
// CHECK-NOT: tt.kernel check
// CHECK:     tt.kernel reader
func.func @nothing_to_check(%x: !matrix, %y: !matrix {kopt.out}) {
  tile.kernel %i in m by 32, %j in n by 32 {
    %t = tile.load %x[%i, %j]
    tile.store %t, %y[%i, %j]
  }
  func.return
}

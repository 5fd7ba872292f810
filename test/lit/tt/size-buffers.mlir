// RUN: kopt %s -p tile-to-tt,tt-spread,tt-split,tt-size-buffers | filecheck %s

!matrix = !graph.tensor<[m, n], f32>

// %a and %b are in use together. %c comes after both, and takes the place of the first.
// CHECK-LABEL: @shared
// CHECK:      %inputs = tt.buffer 2 x 2 x f32 from reader to compute at 1
// CHECK-NEXT: %b_in = tt.buffer 2 x 2 x f32 from reader to compute at 2
// CHECK-NEXT: %y_out = tt.buffer 2 x 2 x f32 from compute to writer at 3
// CHECK-NEXT: tt.kernel reader
func.func @shared(%a: !matrix, %b: !matrix, %c: !matrix, %y: !matrix {kopt.out}) {
  tile.kernel %i in m by 32, %j in n by 64 {
    %s = tile.load %a[%i, %j]
    %t = tile.load %b[%i, %j]
    %sum = tile.map arith.addf %s, %t -> [%i, %j]
    tile.store %sum, %y[%i, %j]
    %u = tile.load %c[%i, %j]
    tile.store %u, %y[%i, %j]
  }
  func.return
}

// Each block takes 400 KiB, so only one of the two buffers can be doubled.
// CHECK-LABEL: @large
// CHECK:      %x_in = tt.buffer 2 x 100 x f32
// CHECK-NEXT: %y_out = tt.buffer 1 x 100 x f32
func.func @large(%x: !matrix, %y: !matrix {kopt.out}) {
  tile.kernel %i in m by 320, %j in n by 320 {
    %t = tile.load %x[%i, %j]
    tile.store %t, %y[%i, %j]
  }
  func.return
}

// RUN: kopt %s -p tile-to-tt,tt-spread,tt-split,tt-size-buffers,tt-allocate-dst,tt-insert-inits \
// RUN:   | filecheck %s

!short = !graph.tensor<[64], bf16>
!long = !graph.tensor<[64], f32>

// Each change of operation has an init, and each change of format a reconfiguration before that.
// CHECK-LABEL: @mixed
// CHECK:      ready {
// CHECK:      tt.kernel compute {
// CHECK-NEXT:   tt.configure all %a_in, %a_in, %y_out
// CHECK:        tt.for %item
// CHECK:          tt.configure unpack %a_in, %a_in
// CHECK-NEXT:     tt.init copy %a_in
// CHECK-NEXT:     tt.copy %a_in
// CHECK:          tt.configure unpack %b_in, %b_in
// CHECK-NEXT:     tt.init copy %b_in
// CHECK:          tt.init add
// CHECK-NEXT:     tt.apply add
// CHECK-NEXT:     tt.init exp
// CHECK-NEXT:     tt.apply exp
// CHECK-NEXT:     tt.apply exp
// CHECK-NOT:      tt.configure pack
// CHECK:      tt.kernel writer
func.func @mixed(%a: !short, %b: !long, %y: !long {kopt.out}) {
  tile.kernel %i in 64 by 32 {
    %s = tile.load %a[%i]
    %t = tile.load %b[%i]
    %u = tile.map %s, %t -> [%i] (%p, %q) {
      %wide = arith.extf %p : bf16 to f32
      %sum = arith.addf %wide, %q : f32
      %once = math.exp %sum : f32
      %twice = math.exp %once : f32
      graph.yield %twice
    }
    tile.store %u, %y[%i]
  }
  func.return
}

// What a whole loop shares is set up before it.
// CHECK-LABEL: @copy
// CHECK:      tt.init copy %x_in
// CHECK-NEXT: tt.for %item
// CHECK-NOT:  tt.init
// CHECK-NOT:  tt.configure
func.func @copy(%x: !graph.tensor<[64, 32], f32>, %y: !graph.tensor<[64, 32], f32> {kopt.out}) {
  tile.kernel %i in 64 by 32, %j in 32 by 32 {
    %t = tile.load %x[%i, %j]
    tile.store %t, %y[%i, %j]
  }
  func.return
}

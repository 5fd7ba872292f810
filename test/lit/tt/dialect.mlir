// RUN: kopt %s | kopt | filecheck %s

!matrix = !graph.tensor<[m, n], bf16>

// CHECK-LABEL: @ready
// CHECK:      tt.program on %cores chip wormhole fidelity HiFi2 dst 8 x f32 ready {
// CHECK-NEXT:   %in = tt.buffer 2 x 2 x bf16 from reader to compute at 1
// CHECK-NEXT:   %out = tt.buffer 2 x 1 x f32 from compute to writer at 2
// CHECK-NEXT:   %words = tt.buffer 1 x 1 x word from reader to compute at 31
// CHECK-NEXT:   tt.kernel check {
// CHECK-NEXT:     tt.check %c0 in %m
// CHECK:        tt.kernel reader {
// CHECK-NEXT:     %core = tt.core
// CHECK-NEXT:     %count = tt.lookup %table[%c0]
// CHECK-NEXT:     tt.reserve %words
// CHECK-NEXT:     tt.send %count, %words
// CHECK-NEXT:     tt.push %words
// CHECK-NEXT:     tt.for %i = %c0 to %count step %c1 {
// CHECK:            tt.read %x[%core, %i] rows %c1 by [1, 0] columns %m by [0, -1] zeroed, %in pitch 2
// CHECK:        tt.kernel compute {
// CHECK-NEXT:     tt.configure all %in, %in, %in
// CHECK-NEXT:     tt.wait %words
// CHECK-NEXT:     %length = tt.receive %words
// CHECK-NEXT:     tt.pop %words
// CHECK-NEXT:     tt.acquire
// CHECK-NEXT:     %sum = tt.register at 7
// CHECK-NEXT:     tt.init fill
// CHECK-NEXT:     tt.apply fill %c0 -> %sum
// CHECK-NEXT:     tt.configure unpack %in, %in
// CHECK:            tt.init matmul_transposed %in, %in
// CHECK-NEXT:       tt.matmul %in[%c0], %in[%c1] transposed -> %sum
// CHECK-NEXT:       tt.if %always {
// CHECK:              tt.copy %in[%c1] -> %term
// CHECK:              tt.apply add %sum, %term -> %sum
// CHECK:          tt.commit
// CHECK:          tt.pack %sum -> %out[%c0]
// CHECK-NEXT:     tt.release
// CHECK:          tt.write %y[] rows %c1 by [] columns %c1 by [], %out
func.func @ready(%x: !matrix, %table: !graph.tensor<[1], index>, %y: !graph.tensor<[], f32> {kopt.out}) {
  %cores = graph.workers
  %m = graph.extent m
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %always = arith.constant true
  tile.kernel {
    tt.program on %cores chip wormhole fidelity HiFi2 dst 8 x f32 ready {
      %in = tt.buffer 2 x 2 x bf16 from reader to compute at 1
      %out = tt.buffer 2 x 1 x f32 from compute to writer at 2
      %words = tt.buffer 1 x 1 x word from reader to compute at 31
      tt.kernel check {
        tt.check %c0 in %m
      }
      tt.kernel reader {
        %core = tt.core
        %count = tt.lookup %table[%c0]
        tt.reserve %words
        tt.send %count, %words
        tt.push %words
        tt.for %i = %c0 to %count step %c1 {
          tt.reserve %in
          tt.read %x[%core, %i] rows %c1 by [1, 0] columns %m by [0, -1] zeroed, %in pitch 2
          tt.push %in
        }
      }
      tt.kernel compute {
        tt.configure all %in, %in, %in
        tt.wait %words
        %length = tt.receive %words
        tt.pop %words
        tt.acquire
        %sum = tt.register at 7
        tt.init fill
        tt.apply fill %c0 -> %sum
        tt.configure unpack %in, %in
        tt.for %j = %c0 to %length step %c1 {
          tt.wait %in
          tt.init matmul_transposed %in, %in
          tt.matmul %in[%c0], %in[%c1] transposed -> %sum
          tt.if %always {
            %term = tt.register at 0
            tt.init copy %in
            tt.copy %in[%c1] -> %term
            tt.init add
            tt.apply add %sum, %term -> %sum
          }
          tt.pop %in
        }
        tt.commit
        tt.reserve %out
        tt.configure pack %out
        tt.pack %sum -> %out[%c0]
        tt.release
        tt.push %out
      }
      tt.kernel writer {
        tt.wait %out
        tt.write %y[] rows %c1 by [] columns %c1 by [], %out
        tt.pop %out
      }
    }
  }
  func.return
}

// CHECK-LABEL: @before_the_passes
// CHECK:      tt.program chip any fidelity HiFi4 dst 8 x bf16 {
// CHECK-NEXT:   %in = tt.buffer 1 x 1 x tf32 from reader to compute{{$}}
// CHECK-NEXT:   tt.kernel whole {
// CHECK-NEXT:     tt.grid %i in %m, %j in %m {
// CHECK-NEXT:       %r = tt.register{{$}}
func.func @before_the_passes(%x: !matrix {kopt.out}) {
  %m = graph.extent m
  tile.kernel {
    tt.program chip any fidelity HiFi4 dst 8 x bf16 {
      %in = tt.buffer 1 x 1 x tf32 from reader to compute
      tt.kernel whole {
        tt.grid %i in %m, %j in %m {
          %r = tt.register
        }
      }
    }
  }
  func.return
}

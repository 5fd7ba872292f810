// RUN: kopt %s -p tt-allocate-dst | filecheck %s

// %b is free once it is added. %a is last used in the loop, but must last through all of it.
// CHECK-LABEL: @reuse
// CHECK: dst 4 x f32
// CHECK: %a = tt.register at 0
// CHECK: %b = tt.register at 1
// CHECK: %c = tt.register at 1
// CHECK: %d = tt.register at 0
func.func @reuse(%x: !graph.tensor<[n], f32> {kopt.out}) {
  %n = graph.extent n
  tile.kernel {
    tt.program chip any fidelity HiFi4 dst 4 x f32 {
      tt.kernel whole {
        tt.acquire
        %a = tt.register
        tt.apply fill %n -> %a
        %b = tt.register
        tt.apply fill %n -> %b
        tt.apply add %a, %b -> %a
        tt.for %i = %n to %n step %n {
          tt.apply exp -> %a
          %c = tt.register
          tt.apply fill %n -> %c
        }
        %d = tt.register
        tt.commit
        tt.release
      }
    }
  }
  func.return
}

// CHECK-LABEL: @five_at_once
// CHECK: dst 8 x f32
// CHECK: %e = tt.register at 4
func.func @five_at_once(%x: !graph.tensor<[n], f32> {kopt.out}) {
  %n = graph.extent n
  tile.kernel {
    tt.program chip any fidelity HiFi4 dst 4 x f32 {
      tt.kernel whole {
        tt.acquire
        %a = tt.register
        %b = tt.register
        %c = tt.register
        %d = tt.register
        %e = tt.register
        tt.apply fill %n -> %a
        tt.apply fill %n -> %b
        tt.apply fill %n -> %c
        tt.apply fill %n -> %d
        tt.apply fill %n -> %e
        tt.commit
        tt.release
      }
    }
  }
  func.return
}

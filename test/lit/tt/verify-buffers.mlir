// RUN: not kopt %s --split-input-file 2>&1 | filecheck %s

// Unbalanced pushes and pops, and waits that can never be met.

// CHECK: error: {{.*}} tt.program: %a is pushed more often than it is popped in the program
func.func @f(%x: !graph.tensor<[n], f32> {kopt.inout}) {
  %c1 = arith.constant 1 : index
  tile.kernel {
    tt.program on %c1 chip wormhole fidelity HiFi4 dst 4 x f32 {
      %a = tt.buffer 1 x 1 x f32 from reader to compute at 1
      tt.kernel reader {
        tt.reserve %a
        tt.push %a
      }
      tt.kernel compute {}
      tt.kernel writer {}
    }
  }
  func.return
}

// -----
// CHECK: error: {{.*}} tt.wait: it can never be met: nothing pushes %a in time
func.func @f(%x: !graph.tensor<[n], f32> {kopt.inout}) {
  %c1 = arith.constant 1 : index
  tile.kernel {
    tt.program on %c1 chip wormhole fidelity HiFi4 dst 4 x f32 {
      %a = tt.buffer 1 x 1 x f32 from reader to compute at 1
      tt.kernel reader {}
      tt.kernel compute {
        tt.wait %a
        tt.pop %a
      }
      tt.kernel writer {}
    }
  }
  func.return
}

// -----
// The counts agree, but %a has no room for its second block until %b has come.
// CHECK: error: {{.*}} tt.wait: it can never be met: nothing pushes %b in time
func.func @f(%x: !graph.tensor<[n], f32> {kopt.inout}) {
  %c1 = arith.constant 1 : index
  tile.kernel {
    tt.program on %c1 chip wormhole fidelity HiFi4 dst 4 x f32 {
      %a = tt.buffer 1 x 1 x f32 from reader to compute at 1
      %b = tt.buffer 1 x 1 x f32 from reader to compute at 2
      tt.kernel reader {
        tt.reserve %a
        tt.push %a
        tt.reserve %a
        tt.push %a
        tt.reserve %b
        tt.push %b
      }
      tt.kernel compute {
        tt.wait %b
        tt.pop %b
        tt.wait %a
        tt.pop %a
        tt.wait %a
        tt.pop %a
      }
      tt.kernel writer {}
    }
  }
  func.return
}

// -----
// CHECK: error: {{.*}} tt.reserve: it can never be met: nothing pops %a in time
func.func @f(%x: !graph.tensor<[n], f32> {kopt.inout}) {
  %c1 = arith.constant 1 : index
  tile.kernel {
    tt.program on %c1 chip wormhole fidelity HiFi4 dst 4 x f32 {
      %a = tt.buffer 1 x 1 x f32 from reader to compute at 1
      tt.kernel reader {
        tt.reserve %a
        tt.push %a
        tt.reserve %a
        tt.push %a
      }
      tt.kernel compute {}
      tt.kernel writer {}
    }
  }
  func.return
}

// -----
// CHECK: error: {{.*}} tt.for: the kernels at the other ends of its buffers have nothing with the same bounds
func.func @f(%x: !graph.tensor<[n], f32> {kopt.inout}) {
  %n = graph.extent n
  %c1 = arith.constant 1 : index
  tile.kernel {
    tt.program on %c1 chip wormhole fidelity HiFi4 dst 4 x f32 {
      %a = tt.buffer 1 x 1 x f32 from reader to compute at 1
      tt.kernel reader {
        tt.for %i = %c1 to %n step %c1 {
          tt.reserve %a
          tt.push %a
        }
      }
      tt.kernel compute {
        tt.for %j = %c1 to %c1 step %c1 {
          tt.wait %a
          tt.pop %a
        }
      }
      tt.kernel writer {}
    }
  }
  func.return
}

// -----
// CHECK: error: {{.*}} tt.for: the waits and pops of %a do not pair up in its body
func.func @f(%x: !graph.tensor<[n], f32> {kopt.inout}) {
  %n = graph.extent n
  %c1 = arith.constant 1 : index
  tile.kernel {
    tt.program on %c1 chip wormhole fidelity HiFi4 dst 4 x f32 {
      %a = tt.buffer 2 x 1 x f32 from compute to compute at 1
      tt.kernel reader {}
      tt.kernel compute {
        tt.reserve %a
        tt.push %a
        tt.for %i = %c1 to %n step %c1 {
          tt.wait %a
        }
        tt.pop %a
      }
      tt.kernel writer {}
    }
  }
  func.return
}

// -----
// CHECK: error: {{.*}} tt.for: %s is pushed more often than it is popped in its body
func.func @f(%x: !graph.tensor<[n], f32> {kopt.inout}) {
  %n = graph.extent n
  %c1 = arith.constant 1 : index
  tile.kernel {
    tt.program on %c1 chip wormhole fidelity HiFi4 dst 4 x f32 {
      %s = tt.buffer 2 x 1 x f32 from compute to compute
      tt.kernel reader {}
      tt.kernel compute {
        tt.for %i = %c1 to %n step %c1 {
          tt.reserve %s
          tt.push %s
        }
      }
      tt.kernel writer {}
    }
  }
  func.return
}

// -----
// CHECK: error: {{.*}} tt.push: no block of %a is reserved
func.func @f(%x: !graph.tensor<[n], f32> {kopt.inout}) {
  %c1 = arith.constant 1 : index
  tile.kernel {
    tt.program on %c1 chip wormhole fidelity HiFi4 dst 4 x f32 {
      %a = tt.buffer 1 x 1 x f32 from reader to compute at 1
      tt.kernel reader {
        tt.push %a
      }
      tt.kernel compute {}
      tt.kernel writer {}
    }
  }
  func.return
}

// -----
// CHECK: error: {{.*}} tt.reserve: the last block of %a was reserved but never pushed
func.func @f(%x: !graph.tensor<[n], f32> {kopt.inout}) {
  %c1 = arith.constant 1 : index
  tile.kernel {
    tt.program on %c1 chip wormhole fidelity HiFi4 dst 4 x f32 {
      %a = tt.buffer 1 x 1 x f32 from reader to compute at 1
      tt.kernel reader {
        tt.reserve %a
        tt.reserve %a
      }
      tt.kernel compute {}
      tt.kernel writer {}
    }
  }
  func.return
}

// -----
// CHECK: error: {{.*}} tt.pop: no block of %a has been waited for
func.func @f(%x: !graph.tensor<[n], f32> {kopt.inout}) {
  %c1 = arith.constant 1 : index
  tile.kernel {
    tt.program on %c1 chip wormhole fidelity HiFi4 dst 4 x f32 {
      %a = tt.buffer 1 x 1 x f32 from reader to compute at 1
      tt.kernel reader {
        tt.reserve %a
        tt.push %a
      }
      tt.kernel compute {
        tt.pop %a
      }
      tt.kernel writer {}
    }
  }
  func.return
}

// -----
// CHECK: error: {{.*}} tt.read: no block of %a is reserved
func.func @f(%x: !graph.tensor<[n], f32> {kopt.inout}) {
  %c1 = arith.constant 1 : index
  tile.kernel {
    tt.program on %c1 chip wormhole fidelity HiFi4 dst 4 x f32 {
      %a = tt.buffer 1 x 1 x f32 from reader to compute at 1
      tt.kernel reader {
        tt.read %x[%c1] rows %c1 by [0] columns %c1 by [1], %a
      }
      tt.kernel compute {}
      tt.kernel writer {}
    }
  }
  func.return
}

// -----
// CHECK: error: {{.*}} tt.copy: no block of %a has been waited for
func.func @f(%x: !graph.tensor<[n], f32> {kopt.inout}) {
  %c1 = arith.constant 1 : index
  tile.kernel {
    tt.program on %c1 chip wormhole fidelity HiFi4 dst 4 x f32 {
      %a = tt.buffer 1 x 1 x f32 from reader to compute at 1
      tt.kernel reader {}
      tt.kernel compute {
        tt.acquire
        %r = tt.register at 0
        tt.copy %a[%c1] -> %r
        tt.commit
        tt.release
      }
      tt.kernel writer {}
    }
  }
  func.return
}

// RUN: not kopt %s --split-input-file 2>&1 | filecheck %s

// DST, and the inits.

// CHECK: error: {{.*}} tt.register: DST holds 4 tiles, so none is at 4
func.func @f(%x: !graph.tensor<[n], f32> {kopt.inout}) {
  %c1 = arith.constant 1 : index
  tile.kernel {
    tt.program on %c1 chip wormhole fidelity HiFi4 dst 4 x f32 {
      tt.kernel reader {}
      tt.kernel compute {
        %r = tt.register at 4
      }
      tt.kernel writer {}
    }
  }
  func.return
}

// -----
// CHECK: error: {{.*}} tt.program: DST holds 4 or 8 x f32
func.func @f(%x: !graph.tensor<[n], f32> {kopt.inout}) {
  %c1 = arith.constant 1 : index
  tile.kernel {
    tt.program on %c1 chip wormhole fidelity HiFi4 dst 16 x f32 {
      tt.kernel reader {}
      tt.kernel compute {}
      tt.kernel writer {}
    }
  }
  func.return
}

// -----
// CHECK: error: {{.*}} tt.apply: DST must be acquired here, but is free
func.func @f(%x: !graph.tensor<[n], f32> {kopt.inout}) {
  %c1 = arith.constant 1 : index
  tile.kernel {
    tt.program on %c1 chip wormhole fidelity HiFi4 dst 4 x f32 {
      tt.kernel reader {}
      tt.kernel compute {
        %r = tt.register
        tt.apply fill %c1 -> %r
      }
      tt.kernel writer {}
    }
  }
  func.return
}

// -----
// CHECK: error: {{.*}} tt.release: DST must be committed here, but is acquired
func.func @f(%x: !graph.tensor<[n], f32> {kopt.inout}) {
  %c1 = arith.constant 1 : index
  tile.kernel {
    tt.program on %c1 chip wormhole fidelity HiFi4 dst 4 x f32 {
      tt.kernel reader {}
      tt.kernel compute {
        tt.acquire
        tt.release
      }
      tt.kernel writer {}
    }
  }
  func.return
}

// -----
// CHECK: error: {{.*}} tt.kernel: DST is never released
func.func @f(%x: !graph.tensor<[n], f32> {kopt.inout}) {
  %c1 = arith.constant 1 : index
  tile.kernel {
    tt.program on %c1 chip wormhole fidelity HiFi4 dst 4 x f32 {
      tt.kernel reader {}
      tt.kernel compute {
        tt.acquire
        tt.commit
      }
      tt.kernel writer {}
    }
  }
  func.return
}

// -----
// CHECK: error: {{.*}} tt.for: DST is free before the body, but acquired after it
func.func @f(%x: !graph.tensor<[n], f32> {kopt.inout}) {
  %n = graph.extent n
  %c1 = arith.constant 1 : index
  tile.kernel {
    tt.program on %c1 chip wormhole fidelity HiFi4 dst 4 x f32 {
      tt.kernel reader {}
      tt.kernel compute {
        tt.for %i = %c1 to %n step %c1 {
          tt.acquire
        }
      }
      tt.kernel writer {}
    }
  }
  func.return
}

// -----
// CHECK: error: {{.*}} tt.apply: it reads a register that was never set, or whose place another has taken
func.func @f(%x: !graph.tensor<[n], f32> {kopt.inout}) {
  %n = graph.extent n
  %c1 = arith.constant 1 : index
  tile.kernel {
    tt.program on %c1 chip wormhole fidelity HiFi4 dst 4 x f32 {
      tt.kernel reader {}
      tt.kernel compute {
        tt.acquire
        %r = tt.register at 0
        tt.apply fill %c1 -> %r
        tt.for %i = %c1 to %n step %c1 {
          tt.apply exp -> %r
          %s = tt.register at 0
          tt.apply fill %c1 -> %s
        }
        tt.commit
        tt.release
      }
      tt.kernel writer {}
    }
  }
  func.return
}

// -----
// CHECK: error: {{.*}} tt.apply: add takes 2 registers and 0 scalars of index or f32
func.func @f(%x: !graph.tensor<[n], f32> {kopt.inout}) {
  %c1 = arith.constant 1 : index
  tile.kernel {
    tt.program on %c1 chip wormhole fidelity HiFi4 dst 4 x f32 {
      tt.kernel reader {}
      tt.kernel compute {
        tt.acquire
        %r = tt.register at 0
        tt.apply add %r, %c1 -> %r
        tt.commit
        tt.release
      }
      tt.kernel writer {}
    }
  }
  func.return
}

// -----
// The init holds in the first iteration alone.
// CHECK: error: {{.*}} tt.apply: it needs a `tt.init exp` that holds on every path to it
func.func @f(%x: !graph.tensor<[n], f32> {kopt.inout}) {
  %n = graph.extent n
  %c1 = arith.constant 1 : index
  tile.kernel {
    tt.program on %c1 chip wormhole fidelity HiFi4 dst 4 x f32 ready {
      %o = tt.buffer 1 x 1 x f32 from compute to writer at 3
      tt.kernel reader {}
      tt.kernel compute {
        tt.configure all %o, %o, %o
        tt.acquire
        %r = tt.register at 0
        tt.init fill
        tt.apply fill %c1 -> %r
        tt.init exp
        tt.for %i = %c1 to %n step %c1 {
          tt.apply exp -> %r
          tt.init log
          tt.apply log -> %r
        }
        tt.commit
        tt.release
      }
      tt.kernel writer {}
    }
  }
  func.return
}

// -----
// CHECK: error: {{.*}} tt.copy: it needs a `tt.configure unpack` that holds on every path to it
func.func @f(%x: !graph.tensor<[n], f32> {kopt.inout}) {
  %c1 = arith.constant 1 : index
  tile.kernel {
    tt.program on %c1 chip wormhole fidelity HiFi4 dst 4 x f32 ready {
      %a = tt.buffer 1 x 1 x f32 from reader to compute at 1
      %h = tt.buffer 1 x 1 x bf16 from reader to compute at 2
      tt.kernel reader {
        tt.reserve %a
        tt.push %a
      }
      tt.kernel compute {
        tt.configure all %h, %h, %h
        tt.wait %a
        tt.acquire
        %r = tt.register at 0
        tt.init copy %a
        tt.copy %a[%c1] -> %r
        tt.commit
        tt.release
        tt.pop %a
      }
      tt.kernel writer {}
    }
  }
  func.return
}

// -----
// CHECK: error: {{.*}} tt.init: `tt.configure all` must come once, before any other use of the units
func.func @f(%x: !graph.tensor<[n], f32> {kopt.inout}) {
  %c1 = arith.constant 1 : index
  tile.kernel {
    tt.program on %c1 chip wormhole fidelity HiFi4 dst 4 x f32 ready {
      tt.kernel reader {}
      tt.kernel compute {
        tt.init exp
      }
      tt.kernel writer {}
    }
  }
  func.return
}

// -----
// CHECK: error: {{.*}} tt.init: matmul takes 2 buffers
func.func @f(%x: !graph.tensor<[n], f32> {kopt.inout}) {
  %c1 = arith.constant 1 : index
  tile.kernel {
    tt.program on %c1 chip wormhole fidelity HiFi4 dst 4 x f32 {
      %a = tt.buffer 1 x 1 x f32 from reader to compute at 1
      tt.kernel reader {}
      tt.kernel compute {
        tt.init matmul %a
      }
      tt.kernel writer {}
    }
  }
  func.return
}

// -----
// CHECK: error: {{.*}} tt.matmul: the matrix unit reads bf16 and tf32
func.func @f(%x: !graph.tensor<[n], f32> {kopt.inout}) {
  %c1 = arith.constant 1 : index
  tile.kernel {
    tt.program on %c1 chip wormhole fidelity HiFi4 dst 4 x f32 {
      %a = tt.buffer 1 x 1 x f32 from reader to compute at 1
      tt.kernel reader {}
      tt.kernel compute {
        tt.acquire
        %r = tt.register at 0
        tt.matmul %a[%c1], %a[%c1] -> %r
        tt.commit
        tt.release
      }
      tt.kernel writer {}
    }
  }
  func.return
}

// -----
// CHECK: error: {{.*}} tt.register: it has no place, but the program is ready
func.func @f(%x: !graph.tensor<[n], f32> {kopt.inout}) {
  %c1 = arith.constant 1 : index
  tile.kernel {
    tt.program on %c1 chip wormhole fidelity HiFi4 dst 4 x f32 ready {
      tt.kernel reader {}
      tt.kernel compute {
        %r = tt.register
      }
      tt.kernel writer {}
    }
  }
  func.return
}

// RUN: not kopt %s --split-input-file 2>&1 | filecheck %s

// L1, and what each op and each kernel may hold.

// CHECK: error: {{.*}} tt.program: its buffers take 1,376,384 bytes, but L1 has 1,376,256
func.func @f(%x: !graph.tensor<[n], f32> {kopt.inout}) {
  %c1 = arith.constant 1 : index
  tile.kernel {
    tt.program on %c1 chip wormhole fidelity HiFi4 dst 4 x f32 {
      %a = tt.buffer 2 x 168 x f32 from reader to compute at 1
      tt.kernel reader {}
      tt.kernel compute {}
      tt.kernel writer {}
    }
  }
  func.return
}

// -----
// CHECK: error: {{.*}} tt.buffer: buffers are at 1 to 31
func.func @f(%x: !graph.tensor<[n], f32> {kopt.inout}) {
  %c1 = arith.constant 1 : index
  tile.kernel {
    tt.program on %c1 chip wormhole fidelity HiFi4 dst 4 x f32 {
      %a = tt.buffer 1 x 1 x f32 from reader to compute at 32
      tt.kernel reader {}
      tt.kernel compute {}
      tt.kernel writer {}
    }
  }
  func.return
}

// -----
// CHECK: error: {{.*}} tt.buffer: another buffer is at 1
func.func @f(%x: !graph.tensor<[n], f32> {kopt.inout}) {
  %c1 = arith.constant 1 : index
  tile.kernel {
    tt.program on %c1 chip wormhole fidelity HiFi4 dst 4 x f32 {
      %a = tt.buffer 1 x 1 x f32 from reader to compute at 1
      %b = tt.buffer 1 x 1 x f32 from reader to compute at 1
      tt.kernel reader {}
      tt.kernel compute {}
      tt.kernel writer {}
    }
  }
  func.return
}

// -----
// CHECK: error: {{.*}} tt.wait: not supported in a writer kernel
func.func @f(%x: !graph.tensor<[n], f32> {kopt.inout}) {
  %c1 = arith.constant 1 : index
  tile.kernel {
    tt.program on %c1 chip wormhole fidelity HiFi4 dst 4 x f32 {
      %a = tt.buffer 1 x 1 x f32 from reader to compute at 1
      tt.kernel reader {}
      tt.kernel compute {}
      tt.kernel writer {
        tt.wait %a
        tt.pop %a
      }
    }
  }
  func.return
}

// -----
// CHECK: error: {{.*}} tt.write: that end of the buffer belongs to another kernel
func.func @f(%x: !graph.tensor<[n], f32> {kopt.inout}) {
  %c1 = arith.constant 1 : index
  tile.kernel {
    tt.program on %c1 chip wormhole fidelity HiFi4 dst 4 x f32 {
      %a = tt.buffer 1 x 1 x f32 from reader to compute at 1
      tt.kernel reader {}
      tt.kernel compute {}
      tt.kernel writer {
        tt.write %x[%c1] rows %c1 by [0] columns %c1 by [1], %a
      }
    }
  }
  func.return
}

// -----
// CHECK: error: {{.*}} tt.read: a buffer of bf16 cannot hold tiles of f32
func.func @f(%x: !graph.tensor<[n], f32> {kopt.inout}) {
  %c1 = arith.constant 1 : index
  tile.kernel {
    tt.program on %c1 chip wormhole fidelity HiFi4 dst 4 x f32 {
      %a = tt.buffer 1 x 1 x bf16 from reader to compute at 1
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
// CHECK: error: {{.*}} tt.read: expected an index and two steps for each axis
func.func @f(%x: !graph.tensor<[n], f32> {kopt.inout}) {
  %c1 = arith.constant 1 : index
  tile.kernel {
    tt.program on %c1 chip wormhole fidelity HiFi4 dst 4 x f32 {
      %a = tt.buffer 1 x 1 x f32 from reader to compute at 1
      tt.kernel reader {
        tt.read %x[%c1] rows %c1 by [1, 0] columns %c1 by [1], %a
      }
      tt.kernel compute {}
      tt.kernel writer {}
    }
  }
  func.return
}

// -----
// CHECK: error: {{.*}} tt.lookup: expected a tensor of integers
func.func @f(%x: !graph.tensor<[n], f32> {kopt.inout}) {
  %c1 = arith.constant 1 : index
  tile.kernel {
    tt.program on %c1 chip wormhole fidelity HiFi4 dst 4 x f32 {
      tt.kernel reader {
        %v = tt.lookup %x[%c1]
      }
      tt.kernel compute {}
      tt.kernel writer {}
    }
  }
  func.return
}

// -----
// CHECK: error: {{.*}} tt.check: not supported in a reader kernel
func.func @f(%x: !graph.tensor<[n], f32> {kopt.inout}) {
  %n = graph.extent n
  %c1 = arith.constant 1 : index
  tile.kernel {
    tt.program on %c1 chip wormhole fidelity HiFi4 dst 4 x f32 {
      tt.kernel reader {
        tt.check %c1 in %n
      }
      tt.kernel compute {}
      tt.kernel writer {}
    }
  }
  func.return
}

// -----
// CHECK: error: {{.*}} tt.grid: not supported in a reader kernel
func.func @f(%x: !graph.tensor<[n], f32> {kopt.inout}) {
  %n = graph.extent n
  %c1 = arith.constant 1 : index
  tile.kernel {
    tt.program on %c1 chip wormhole fidelity HiFi4 dst 4 x f32 {
      tt.kernel reader {
        tt.grid %i in %n {
          %core = tt.core
        }
      }
      tt.kernel compute {}
      tt.kernel writer {}
    }
  }
  func.return
}

// -----
// CHECK: error: {{.*}} tt.send: expected a buffer of words
func.func @f(%x: !graph.tensor<[n], f32> {kopt.inout}) {
  %c1 = arith.constant 1 : index
  tile.kernel {
    tt.program on %c1 chip wormhole fidelity HiFi4 dst 4 x f32 {
      %a = tt.buffer 1 x 1 x f32 from reader to compute at 1
      tt.kernel reader {
        tt.send %c1, %a
      }
      tt.kernel compute {}
      tt.kernel writer {}
    }
  }
  func.return
}

// -----
// CHECK: error: {{.*}} tt.receive: expected a buffer of words
func.func @f(%x: !graph.tensor<[n], f32> {kopt.inout}) {
  %c1 = arith.constant 1 : index
  tile.kernel {
    tt.program on %c1 chip wormhole fidelity HiFi4 dst 4 x f32 {
      %a = tt.buffer 1 x 1 x f32 from reader to compute at 1
      tt.kernel reader {}
      tt.kernel compute {
        %v = tt.receive %a
      }
      tt.kernel writer {}
    }
  }
  func.return
}

// -----
// CHECK: error: {{.*}} operand is used with type i1, but {{.*}} with type index
func.func @f(%x: !graph.tensor<[n], f32> {kopt.inout}) {
  %c1 = arith.constant 1 : index
  tile.kernel {
    tt.program on %c1 chip wormhole fidelity HiFi4 dst 4 x f32 {
      tt.kernel reader {}
      tt.kernel compute {
        tt.if %c1 {
          %core = tt.core
        }
      }
      tt.kernel writer {}
    }
  }
  func.return
}

// -----
// CHECK: error: {{.*}} tt.pack: expected a buffer of tiles
func.func @f(%x: !graph.tensor<[n], f32> {kopt.inout}) {
  %c1 = arith.constant 1 : index
  tile.kernel {
    tt.program on %c1 chip wormhole fidelity HiFi4 dst 4 x f32 {
      %o = tt.buffer 1 x 1 x word from compute to writer at 3
      tt.kernel reader {}
      tt.kernel compute {
        tt.acquire
        %r = tt.register at 0
        tt.commit
        tt.pack %r -> %o[%c1]
        tt.release
      }
      tt.kernel writer {}
    }
  }
  func.return
}

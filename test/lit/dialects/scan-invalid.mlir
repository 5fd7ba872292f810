// RUN: not kopt %s --split-input-file 2>&1 | filecheck %s

// graph.scan, and the ops of the intent dialect, which share its rules.

// CHECK: error: {{.*}} a source has no axis 1
func.func @f(
    %x: !graph.tensor<[n], f32>, %s: !graph.tensor<[], f32>,
    %y: !graph.tensor<[n], f32> {kopt.out}) {
  %r = graph.scan %x axis 1 as chunk identity(%s) summarize(%part) {
    graph.yield %s
  } combine(%p, %q) {
    graph.yield %p
  }
  func.return
}

// -----
// CHECK: error: {{.*}} graph.scan: the sources differ in the extent that is cut
func.func @f(
    %x: !graph.tensor<[n], f32>, %a: !graph.tensor<[m, n], f32>, %s: !graph.tensor<[], f32>,
    %y: !graph.tensor<[n], f32> {kopt.out}) {
  %r = graph.scan %x axis 0, %a axis 0 as chunk identity(%s) summarize(%part, %rows) {
    graph.yield %s
  } combine(%p, %q) {
    graph.yield %p
  }
  func.return
}

// -----
// CHECK: error: {{.*}} graph.scan: expected an identity
func.func @f(%x: !graph.tensor<[n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  graph.scan %x axis 0 as chunk identity() summarize(%part) {
    graph.yield
  } combine() {
    graph.yield
  }
  func.return
}

// -----
// CHECK: error: {{.*}} graph.scan: the extent m is already in use
func.func @f(
    %a: !graph.tensor<[m, n], f32>, %s: !graph.tensor<[], f32>,
    %y: !graph.tensor<[n], f32> {kopt.out}) {
  %r = graph.scan %a axis 1 as m identity(%s) summarize(%part) {
    graph.yield %s
  } combine(%p, %q) {
    graph.yield %p
  }
  func.return
}

// -----
// CHECK: error: {{.*}} graph.scan: summarize must yield the types of the identity or the state
func.func @f(
    %x: !graph.tensor<[n], f32>, %s: !graph.tensor<[], f32>,
    %y: !graph.tensor<[n], f32> {kopt.out}) {
  %r = graph.scan %x axis 0 as chunk identity(%s) summarize(%part) {
    graph.yield %part
  } combine(%p, %q) {
    graph.yield %p
  }
  func.return
}

// -----
// CHECK: error: {{.*}} graph.scan: combine must yield the types of the identity or the state
func.func @f(
    %x: !graph.tensor<[n], f32>, %s: !graph.tensor<[], f32>,
    %y: !graph.tensor<[n], f32> {kopt.out}) {
  %r = graph.scan %x axis 0 as chunk identity(%s) summarize(%part) {
    graph.yield %s
  } combine(%p, %q) {
    graph.yield %p, %q
  }
  func.return
}

// -----
// CHECK: error: {{.*}} graph.scan: apply must yield the types of the identity or the state
func.func @f(
    %x: !graph.tensor<[n], f32>, %s: !graph.tensor<[], f32>, %d: !graph.tensor<[], f64>,
    %y: !graph.tensor<[n], f32> {kopt.out}) {
  %all, %r = graph.scan %x axis 0 as chunk identity(%s) initial(%d) summarize(%part) {
    graph.yield %s
  } combine(%p, %q) {
    graph.yield %p
  } apply(%p, %state) {
    graph.yield %p
  } emit(%part, %state) {
    graph.yield %part
  }
  func.return
}

// -----
// CHECK: error: {{.*}} graph.scan: emit must yield tensors with one axis of extent chunk, and any summary after them
func.func @f(
    %x: !graph.tensor<[n], f32>, %s: !graph.tensor<[], f32>, %d: !graph.tensor<[], f64>,
    %y: !graph.tensor<[n], f32> {kopt.out}) {
  %all, %r = graph.scan %x axis 0 as chunk identity(%s) initial(%s) summarize(%part) {
    graph.yield %s
  } combine(%p, %q) {
    graph.yield %p
  } apply(%p, %state) {
    graph.yield %state
  } emit(%part, %state) {
    graph.yield %part, %d
  }
  func.return
}

// -----
// CHECK: error: {{.*}} graph.iota: no argument has the extent chunk
func.func @f(
    %x: !graph.tensor<[n], f32>, %s: !graph.tensor<[], f32>,
    %y: !graph.tensor<[n], f32> {kopt.out}) {
  %r = graph.scan %x axis 0 as chunk identity(%s) summarize(%part) {
    graph.yield %s
  } combine(%p, %q) {
    %t = graph.iota chunk
    graph.yield %p
  }
  func.return
}

// -----
// CHECK: error: {{.*}} graph.scan: writable memory is read by graph.load
func.func @f(%s: !graph.tensor<[], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %r = graph.scan %y axis 0 as chunk identity(%s) summarize(%part) {
    graph.yield %s
  } combine(%p, %q) {
    graph.yield %p
  }
  func.return
}

// -----
// CHECK: error: {{.*}} intent.region_scan has other regions
func.func @f(
    %x: !graph.tensor<[n], f32>, %s: !graph.tensor<[], f32>,
    %y: !graph.tensor<[n], f32> {kopt.out}) {
  %r = intent.region_scan %x axis 0 as chunk identity(%s) summarize(%part) {
    graph.yield %s
  } combine(%p, %q) {
    graph.yield %p
  }
  func.return
}

// -----
// CHECK: error: {{.*}} intent.region_fold has other regions
func.func @f(
    %x: !graph.tensor<[n], f32>, %s: !graph.tensor<[], f32>,
    %y: !graph.tensor<[n], f32> {kopt.out}) {
  %all, %r = intent.region_fold %x axis 0 as chunk identity(%s) initial(%s) summarize(%part) {
    graph.yield %s
  } combine(%p, %q) {
    graph.yield %p
  } apply(%p, %state) {
    graph.yield %state
  } emit(%part, %state) {
    graph.yield %part
  }
  func.return
}

// -----
// CHECK: error: {{.*}} graph.scan: each source needs an axis
func.func @f(
    %x: !graph.tensor<[n], f32>, %s: !graph.tensor<[], f32>,
    %y: !graph.tensor<[n], f32> {kopt.out}) {
  %r = "graph.scan"(%x, %s) <{
    axes = [], chunk = "chunk", operandSegmentSizes = array<i32: 1, 1, 0>
  }> ({
  ^summarize(%part: !graph.tensor<[chunk], f32>):
    graph.yield %s
  }, {
  ^combine(%p: !graph.tensor<[], f32>, %q: !graph.tensor<[], f32>):
    graph.yield %p
  }) : (!graph.tensor<[n], f32>, !graph.tensor<[], f32>) -> !graph.tensor<[], f32>
  func.return
}

// -----
// CHECK: error: {{.*}} graph.scan: only a scan has an initial state
func.func @f(
    %x: !graph.tensor<[n], f32>, %s: !graph.tensor<[], f32>,
    %y: !graph.tensor<[n], f32> {kopt.out}) {
  %r = "graph.scan"(%x, %s, %s) <{
    axes = [#builtin.int<0>], chunk = "chunk", operandSegmentSizes = array<i32: 1, 1, 1>
  }> ({
  ^summarize(%part: !graph.tensor<[chunk], f32>):
    graph.yield %s
  }, {
  ^combine(%p: !graph.tensor<[], f32>, %q: !graph.tensor<[], f32>):
    graph.yield %p
  }) : (!graph.tensor<[n], f32>, !graph.tensor<[], f32>, !graph.tensor<[], f32>) -> !graph.tensor<[], f32>
  func.return
}

// -----
// CHECK: error: {{.*}} graph.scan: summarize takes other arguments
func.func @f(
    %x: !graph.tensor<[n], f32>, %s: !graph.tensor<[], f32>,
    %y: !graph.tensor<[n], f32> {kopt.out}) {
  %r = "graph.scan"(%x, %s) <{
    axes = [#builtin.int<0>], chunk = "chunk", operandSegmentSizes = array<i32: 1, 1, 0>
  }> ({
  ^summarize(%part: !graph.tensor<[n], f32>):
    graph.yield %s
  }, {
  ^combine(%p: !graph.tensor<[], f32>, %q: !graph.tensor<[], f32>):
    graph.yield %p
  }) : (!graph.tensor<[n], f32>, !graph.tensor<[], f32>) -> !graph.tensor<[], f32>
  func.return
}

// -----
// CHECK: error: {{.*}} graph.scan: the results are the joined outputs, then the state
func.func @f(
    %x: !graph.tensor<[n], f32>, %s: !graph.tensor<[], f32>,
    %y: !graph.tensor<[n], f32> {kopt.out}) {
  %r = "graph.scan"(%x, %s) <{
    axes = [#builtin.int<0>], chunk = "chunk", operandSegmentSizes = array<i32: 1, 1, 0>
  }> ({
  ^summarize(%part: !graph.tensor<[chunk], f32>):
    graph.yield %s
  }, {
  ^combine(%p: !graph.tensor<[], f32>, %q: !graph.tensor<[], f32>):
    graph.yield %p
  }) : (!graph.tensor<[n], f32>, !graph.tensor<[], f32>) -> !graph.tensor<[n], f32>
  func.return
}

// -----
// CHECK: error: {{.*}} graph.scan: only a scan advances a state
func.func @f(%x: !graph.tensor<[n], f32>, %s: !graph.tensor<[], f32>) -> !graph.tensor<[], f32> {
  %last = graph.scan %x axis 0 as chunk identity(%s) summarize(%part) {
    graph.yield %s
  } combine(%p, %q) {
    graph.yield %p
  } advances
  func.return %last : !graph.tensor<[], f32>
}

// -----
// CHECK: error: {{.*}} graph.scan: emit must yield the next state last
func.func @f(%x: !graph.tensor<[n], f32>, %s: !graph.tensor<[], f32>) -> !graph.tensor<[], f32> {
  %all, %last = graph.scan %x axis 0 as chunk identity(%s) initial(%s) summarize(%part) {
    graph.yield %s
  } combine(%p, %q) {
    graph.yield %p
  } apply(%summary, %before) {
    graph.yield %before
  } emit(%piece, %state) {
    graph.yield %piece
  } advances
  func.return %last : !graph.tensor<[], f32>
}

// -----
// CHECK: error: {{.*}} graph.scan: emit summarizes or advances, not both
func.func @f(%x: !graph.tensor<[n], f32>, %s: !graph.tensor<[], f32>) -> !graph.tensor<[], f32> {
  %all, %last = graph.scan %x axis 0 as chunk identity(%s) initial(%s) summarize(%part) {
    graph.yield %s
  } combine(%p, %q) {
    graph.yield %p
  } apply(%summary, %before) {
    graph.yield %before
  } emit(%piece, %state) {
    graph.yield %piece, %state
  } summarizes advances
  func.return %last : !graph.tensor<[], f32>
}

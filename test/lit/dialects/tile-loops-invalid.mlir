// RUN: not kopt %s --split-input-file 2>&1 | filecheck %s

// Kernels, loops and folds.

// CHECK: error: {{.*}} a kernel yields nothing
func.func @f(%x: !graph.tensor<[m, n], f32>) -> !graph.tensor<[m, n], f32> {
  tile.kernel %i in m by 8 {
    graph.yield
  }
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} a grid covers whole axes
func.func @f(%x: !graph.tensor<[m, n], f32>) -> !graph.tensor<[m, n], f32> {
  tile.kernel %i in m by 8 {
    tile.kernel %inner in %i by 2 {}
  }
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} tile.kernel: expected a span, got f32
func.func @f(%v: !graph.tensor<[m], f32>) -> !graph.tensor<[m], f32> {
  "tile.kernel"() ({
  ^body(%i: f32):
  }) : () -> ()
  func.return %v : !graph.tensor<[m], f32>
}

// -----
// CHECK: error: {{.*}} tile.kernel: no argument has the extent other
func.func @f(%v: !graph.tensor<[m], f32>) -> !graph.tensor<[m], f32> {
  tile.kernel %i in other by 8 {}
  func.return %v : !graph.tensor<[m], f32>
}

// -----
// CHECK: error: {{.*}} tile.for: no argument has the extent other
func.func @f(%x: !graph.tensor<[m, n], f32>) -> !graph.tensor<[m, n], f32> {
  tile.kernel %i in m by 8 {
    tile.for %j in other by 8 {}
  }
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} the loop's first argument must be its span
func.func @f(%x: !graph.tensor<[m, n], f32>) -> !graph.tensor<[m, n], f32> {
  tile.kernel %i in m by 8 {
    "tile.for"() <{operandSegmentSizes = array<i32: 0, 0>}> ({
    ^body:
    }) : () -> ()
  }
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} a span lies on the same axis as the span that encloses it
func.func @f(%x: !graph.tensor<[m, n], f32>) -> !graph.tensor<[m, n], f32> {
  tile.kernel %i in m by 8 {
    "tile.for"(%i) <{operandSegmentSizes = array<i32: 1, 0>}> ({
    ^body(%j: !tile.span<n by 16>):
    }) : (!tile.span<m by 8>) -> ()
  }
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} a loop carries and returns the types of its initial tiles
func.func @f(%x: !graph.tensor<[m, n], f32>, %v: !graph.tensor<[m], f32>) -> !graph.tensor<[m, n], f32> {
  tile.kernel %i in m by 8 {
    %t = tile.load %v[%i]
    "tile.for"(%t) <{operandSegmentSizes = array<i32: 0, 1>}> ({
    ^body(%j: !tile.span<n by 16>):
      graph.yield %t
    }) : (tensor<8xf32>) -> ()
  }
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} expected one block that ends in graph.yield
func.func @f(%x: !graph.tensor<[m, n], f32>, %v: !graph.tensor<[m], f32>) -> !graph.tensor<[m, n], f32> {
  tile.kernel %i in m by 8 {
    %t = tile.load %v[%i]
    %y = tile.for %j in n by 16 carry(%so_far = %t) {}
  }
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} tile.for: the region must yield tiles with the spans and element types
func.func @f(%x: !graph.tensor<[m, n], f32>, %v: !graph.tensor<[m], f32>) -> !graph.tensor<[m, n], f32> {
  tile.kernel %i in m by 8 {
    %t = tile.load %v[%i]
    %y = tile.for %other in m by 8 carry(%so_far = %t) {
      %same_shape = tile.load %v[%other]
      graph.yield %same_shape
    }
  }
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} the summary takes only its span
func.func @f(%x: !graph.tensor<[m, n], f32>, %v: !graph.tensor<[m], f32>) -> !graph.tensor<[m, n], f32> {
  tile.kernel %i in m by 8 {
    %t = tile.load %v[%i]
    %y = "tile.fold"() <{identities = [0.0 : f32]}> ({
    ^summarize(%j: !tile.span<n by 16>, %extra: !tile.span<n by 16>):
      graph.yield %t
    }, {
    ^combine(%earlier: tensor<8xf32>, %later: tensor<8xf32>):
      graph.yield %later
    }) : () -> tensor<8xf32>
  }
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} a fold returns the types of its summary
func.func @f(%x: !graph.tensor<[m, n], f32>, %v: !graph.tensor<[m], f32>) -> !graph.tensor<[m, n], f32> {
  tile.kernel %i in m by 8 {
    %t = tile.load %v[%i]
    %y = "tile.fold"() <{identities = [0.0 : f32]}> ({
    ^summarize(%j: !tile.span<n by 16>):
      graph.yield %t
    }, {
    ^combine(%earlier: tensor<8xf32>, %later: tensor<8xf32>):
      graph.yield %later
    }) : () -> tensor<4xf32>
  }
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} expected one identity for each tile of the summary, of its element type
func.func @f(%x: !graph.tensor<[m, n], f32>, %v: !graph.tensor<[m], f32>) -> !graph.tensor<[m, n], f32> {
  tile.kernel %i in m by 8 {
    %t = tile.load %v[%i]
    %y = tile.fold %j in n by 16 identity(0.0 : f64) {
      graph.yield %t
    } combine(%earlier, %later) {
      graph.yield %later
    }
  }
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} summaries have 32 or 64 bits
func.func @f(%x: !graph.tensor<[m, n], f32>, %half: !graph.tensor<[m, n], f16>) -> !graph.tensor<[m, n], f32> {
  tile.kernel %i in m by 8 {
    %y = tile.fold %j in n by 16 identity(0.0 : f16) {
      %t = tile.load %half[%i, %j]
      graph.yield %t
    } combine(%earlier, %later) {
      graph.yield %later
    }
  }
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} a summary cannot keep the span that is folded
func.func @f(%x: !graph.tensor<[m, n], f32>) -> !graph.tensor<[m, n], f32> {
  tile.kernel %i in m by 8 {
    %y = tile.fold %j in n by 16 identity(0.0 : f32) {
      %t = tile.load %x[%i, %j]
      graph.yield %t
    } combine(%earlier, %later) {
      graph.yield %later
    }
  }
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} combine takes two summaries
func.func @f(%x: !graph.tensor<[m, n], f32>, %v: !graph.tensor<[m], f32>) -> !graph.tensor<[m, n], f32> {
  tile.kernel %i in m by 8 {
    %t = tile.load %v[%i]
    %y = "tile.fold"() <{identities = [0.0 : f32]}> ({
    ^summarize(%j: !tile.span<n by 16>):
      graph.yield %t
    }, {
    ^combine(%later: tensor<8xf32>):
      graph.yield %later
    }) : () -> tensor<8xf32>
  }
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} tile.fold: the region must yield tiles with the spans and element types
func.func @f(%x: !graph.tensor<[m, n], f32>, %v: !graph.tensor<[m], f32>) -> !graph.tensor<[m, n], f32> {
  tile.kernel %i in m by 8 {
    %t = tile.load %v[%i]
    %y = tile.fold %j in n by 16 identity(0.0 : f32) {
      graph.yield %t
    } combine(%earlier, %later) {
      graph.yield %earlier, %later
    }
  }
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} tile.skip: only an iteration of a tile.for or a tile.fold can be skipped
func.func @f(%y: !graph.tensor<[n], f32> {kopt.out}) {
  %true = arith.constant true
  tile.kernel %i in n by 8 {
    tile.skip %true
  }
  func.return
}

// -----
// CHECK: error: {{.*}} tile.skip: a skip must come before any tile
func.func @f(%y: !graph.tensor<[n], f32> {kopt.out}) {
  %true = arith.constant true
  tile.kernel {
    tile.for %i in n by 8 {
      %t = tile.iota %i
      tile.skip %true
      graph.yield
    }
  }
  func.return
}

// -----
// CHECK: error: {{.*}} tile.first: operand 'span'
func.func @f(%y: !graph.tensor<[n], f32> {kopt.out}) {
  %i = arith.constant 0 : index
  tile.kernel {
    %first = tile.first %i
  }
  func.return
}

// -----
// CHECK: error: {{.*}} tile.iota: the result's type does not follow from its span
func.func @f(%y: !graph.tensor<[n], f32> {kopt.out}) {
  tile.kernel %i in n by 8 {
    %t = "tile.iota"(%i) : (!tile.span<n by 8>) -> tensor<8xf32>
  }
  func.return
}

// -----
// CHECK: error: {{.*}} tile.for: there are 1 to 8 levels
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
    } runs 4 levels 9 identity(0.0 : f32) merge(%earlier, %later) {
      %both = tile.map arith.addf %earlier, %later -> []
      graph.yield %both
    }
    tile.store %sum, %y[]
  }
  func.return
}

// -----
// CHECK: error: {{.*}} tile.for: expected one identity for each carried tile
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
    } runs 4 levels 2 identity(0.0 : f64) merge(%earlier, %later) {
      %both = tile.map arith.addf %earlier, %later -> []
      graph.yield %both
    }
    tile.store %sum, %y[]
  }
  func.return
}

// -----
// CHECK: error: {{.*}} tile.for: tile.load is not supported in merge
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
      %more = tile.load %y[]
      %both = tile.map arith.addf %earlier, %later -> []
      graph.yield %both
    }
    tile.store %sum, %y[]
  }
  func.return
}

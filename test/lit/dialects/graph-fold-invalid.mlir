// RUN: not kopt %s --split-input-file 2>&1 | filecheck %s

// The rules of graph.fold.

// CHECK: error: {{.*}} expected a number such as 0.0 : f32
func.func @f(%x: !graph.tensor<[m, n], f32>) -> !graph.tensor<[m, n], f32> {
  %y = graph.fold %x[i, j] -> [i] over j as chunk identity("zero") summarize(%part) {
    %sum = graph.reduce add %part[i, j] -> [i]
    graph.yield %sum
  } combine(%earlier, %later) {
    graph.yield %later
  }
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} expected one identity for each result
func.func @f(%x: !graph.tensor<[m, n], f32>) -> !graph.tensor<[m, n], f32> {
  %y = graph.fold %x[i, j] -> [i] over j as chunk identity(0.0 : f32, 0.0 : f32) summarize(%part) {
    %sum = graph.reduce add %part[i, j] -> [i]
    graph.yield %sum
  } combine(%earlier, %later) {
    graph.yield %later
  }
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} expected at least one result
func.func @f(%x: !graph.tensor<[m, n], f32>) -> !graph.tensor<[m, n], f32> {
  %y = "graph.fold"(%x) <{
    axis = "j", chunk = "chunk", identities = [],
    input_indices = #graph.indices<[i, j]>, output_indices = #graph.indices<[i]>
  }> ({
  ^summarize(%part: !graph.tensor<[m, chunk], f32>):
    %sum = graph.reduce add %part[i, j] -> [i]
    graph.yield %sum
  }, {
  ^combine(%earlier: !graph.tensor<[m], f32>, %later: !graph.tensor<[m], f32>):
    graph.yield %later
  }) : (!graph.tensor<[m, n], f32>) -> !graph.tensor<[m], f32>
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} results must have 32 or 64 bits
func.func @f(%x: !graph.tensor<[m, n], f32>) -> !graph.tensor<[m, n], f32> {
  %y = graph.fold %x[i, j] -> [i] over j as chunk identity(0.0 : f16) summarize(%part) {
    %sum = graph.reduce add %part[i, j] -> [i]
    graph.yield %sum
  } combine(%earlier, %later) {
    graph.yield %later
  }
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} the folded index k is in no operand
func.func @f(%x: !graph.tensor<[m, n], f32>) -> !graph.tensor<[m, n], f32> {
  %y = graph.fold %x[i, j] -> [i] over k as chunk identity(0.0 : f32) summarize(%part) {
    %sum = graph.reduce add %part[i, j] -> [i]
    graph.yield %sum
  } combine(%earlier, %later) {
    graph.yield %later
  }
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} the folded index i cannot be in a result
func.func @f(%x: !graph.tensor<[m, n], f32>) -> !graph.tensor<[m, n], f32> {
  %y = graph.fold %x[i, j] -> [i] over i as chunk identity(0.0 : f32) summarize(%part) {
    %sum = graph.reduce add %part[i, j] -> [i]
    graph.yield %sum
  } combine(%earlier, %later) {
    graph.yield %later
  }
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} the extent m is already in use
func.func @f(%x: !graph.tensor<[m, n], f32>) -> !graph.tensor<[m, n], f32> {
  %y = graph.fold %x[i, j] -> [i] over j as m identity(0.0 : f32) summarize(%part) {
    %sum = graph.reduce add %part[i, j] -> [i]
    graph.yield %sum
  } combine(%earlier, %later) {
    graph.yield %later
  }
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} summarize takes a slice of each operand
func.func @f(%x: !graph.tensor<[m, n], f32>) -> !graph.tensor<[m, n], f32> {
  %y = "graph.fold"(%x) <{
    axis = "j", chunk = "chunk", identities = [0.0 : f32],
    input_indices = #graph.indices<[i, j]>, output_indices = #graph.indices<[i]>
  }> ({
  ^summarize(%part: !graph.tensor<[m, n], f32>):
    %sum = graph.reduce add %part[i, j] -> [i]
    graph.yield %sum
  }, {
  ^combine(%earlier: !graph.tensor<[m], f32>, %later: !graph.tensor<[m], f32>):
    graph.yield %later
  }) : (!graph.tensor<[m, n], f32>) -> !graph.tensor<[m], f32>
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} summarize must yield the types of the results
func.func @f(%x: !graph.tensor<[m, n], f32>) -> !graph.tensor<[m, n], f32> {
  %y = graph.fold %x[i, j] -> [i] over j as chunk identity(0.0 : f32) summarize(%part) {
    graph.yield %part
  } combine(%earlier, %later) {
    graph.yield %later
  }
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} graph.alloc is not supported in summarize
func.func @f(%x: !graph.tensor<[m, n], f32>) -> !graph.tensor<[m, n], f32> {
  %y = graph.fold %x[i, j] -> [i] over j as chunk identity(0.0 : f32) summarize(%part) {
    %buffer = graph.alloc : !graph.tensor<[m], f32>
    %sum = graph.reduce add %part[i, j] -> [i]
    graph.yield %sum
  } combine(%earlier, %later) {
    graph.yield %later
  }
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} an op in summarize has at most one index of extent chunk
func.func @f(%x: !graph.tensor<[m, n], f32>) -> !graph.tensor<[m, n], f32> {
  %y = graph.fold %x[i, j] -> [i] over j as chunk identity(0.0 : f32) summarize(%part) {
    %sum = graph.contract %part[i, j], %part[i, k] -> [i]
    graph.yield %sum
  } combine(%earlier, %later) {
    graph.yield %later
  }
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} combine takes two summaries
func.func @f(%x: !graph.tensor<[m, n], f32>) -> !graph.tensor<[m, n], f32> {
  %y = "graph.fold"(%x) <{
    axis = "j", chunk = "chunk", identities = [0.0 : f32],
    input_indices = #graph.indices<[i, j]>, output_indices = #graph.indices<[i]>
  }> ({
  ^summarize(%part: !graph.tensor<[m, chunk], f32>):
    %sum = graph.reduce add %part[i, j] -> [i]
    graph.yield %sum
  }, {
  ^combine(%later: !graph.tensor<[m], f32>):
    graph.yield %later
  }) : (!graph.tensor<[m, n], f32>) -> !graph.tensor<[m], f32>
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} combine must yield the types of the results
func.func @f(%x: !graph.tensor<[m, n], f32>) -> !graph.tensor<[m, n], f32> {
  %y = graph.fold %x[i, j] -> [i] over j as chunk identity(0.0 : f32) summarize(%part) {
    %sum = graph.reduce add %part[i, j] -> [i]
    graph.yield %sum
  } combine(%earlier, %later) {
    graph.yield %earlier, %later
  }
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} graph.reduce is not supported in combine
func.func @f(%x: !graph.tensor<[m, n], f32>) -> !graph.tensor<[m, n], f32> {
  %y = graph.fold %x[i, j] -> [i] over j as chunk identity(0.0 : f32) summarize(%part) {
    %sum = graph.reduce add %part[i, j] -> [i]
    graph.yield %sum
  } combine(%earlier, %later) {
    %all = graph.reduce add %earlier[i] -> []
    graph.yield %later
  }
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} combine must match the summaries' axes
func.func @f(%square: !graph.tensor<[m, m], f32>) -> !graph.tensor<[m, m], f32> {
  %y = graph.fold %square[i, j], %square[k, j] -> [i, k] over j as chunk identity(0.0 : f32) summarize(%part, %other) {
    %gram = graph.contract %part[i, j], %other[k, j] -> [i, k]
    graph.yield %gram
  } combine(%earlier, %later) {
    %both = graph.map arith.addf %earlier[i, k], %later[k, i] -> [i, k]
    graph.yield %both
  }
  func.return %square : !graph.tensor<[m, m], f32>
}

// -----
// CHECK: error: {{.*}} only some results have i, so its loop must be outside the reduced loops
func.func @f(%x: !graph.tensor<[m, n], f32>) -> !graph.tensor<[m, n], f32> {
  %rows, %all = graph.fold %x[i, j] -> [i], [] schedule<loops(j, i)> over j as chunk identity(0.0 : f32, 0.0 : f32) summarize(%part) {
    %sum = graph.reduce add %part[i, j] -> [i]
    %total = graph.reduce add %sum[i] -> []
    graph.yield %sum, %total
  } combine(%a, %b, %c, %d) {
    graph.yield %c, %d
  }
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} a fold reads whole axes
func.func @f(%x: !graph.tensor<[n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %r = graph.fold %x[i] -> [] over(k: 2) over i as chunk identity(0.0 : f32) summarize(%part) {
    %sum = graph.reduce add %part[i] -> []
    graph.yield %sum
  } combine(%p, %q) {
    graph.yield %p
  }
  func.return
}

// -----
// CHECK: error: {{.*}} summarize reads whole axes
func.func @f(%x: !graph.tensor<[n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %r = graph.fold %x[i] -> [] over i as chunk identity(0.0 : f32) summarize(%part) {
    %sum = graph.reduce add %part[2 * i] -> [] over(i: 4)
    graph.yield %sum
  } combine(%p, %q) {
    graph.yield %p
  }
  func.return
}

// -----
// CHECK: error: {{.*}} summarize gathers only from tensors outside it
func.func @f(%x: !graph.tensor<[n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %r = graph.fold %x[i] -> [] over i as chunk identity(0.0 : f32) summarize(%part) {
    %sum = graph.gather %part[0] -> []
    graph.yield %sum
  } combine(%p, %q) {
    graph.yield %p
  }
  func.return
}

// -----
// CHECK: error: {{.*}} a fold cannot gather from writable memory
func.func @f(%ids: !graph.tensor<[n], index>, %y: !graph.tensor<[n], f32> {kopt.inout}) {
  %r = graph.fold %ids[i] -> [] over i as chunk identity(0.0 : f32) summarize(%part) {
    %picked = graph.gather %y[%part[i]] -> [i]
    %sum = graph.reduce add %picked[i] -> []
    graph.yield %sum
  } combine(%p, %q) {
    graph.yield %p
  }
  func.return
}

// -----
// CHECK: error: {{.*}} combine cannot use the length of a slice
func.func @f(%x: !graph.tensor<[n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %r = graph.fold %x[i] -> [] over i as chunk identity(0.0 : f32) summarize(%part) {
    %sum = graph.reduce add %part[i] -> []
    graph.yield %sum
  } combine(%p, %q) {
    %t = graph.map %p[] -> [] (%e) {
      %length = graph.extent chunk
      graph.yield %e
    }
    graph.yield %t
  }
  func.return
}

// -----
// CHECK: error: {{.*}} graph.gather is not supported in combine
func.func @f(%x: !graph.tensor<[n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %r = graph.fold %x[i] -> [] over i as chunk identity(0.0 : f32) summarize(%part) {
    %sum = graph.reduce add %part[i] -> []
    graph.yield %sum
  } combine(%p, %q) {
    %first = graph.gather %x[0] -> []
    graph.yield %first
  }
  func.return
}

// -----
// CHECK: error: {{.*}} graph.fold: a fold reads whole axes
func.func @f(%x: !graph.tensor<[n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %r = graph.fold %x[i], %x[i + 1] -> [] over i as chunk identity(0.0 : f32) summarize(%part, %next) {
    %sum = graph.reduce add %part[i] -> []
    graph.yield %sum
  } combine(%p, %q) {
    graph.yield %p
  }
  func.return
}

// -----
// CHECK: error: {{.*}} summarize takes tensors only as its arguments
func.func @f(
    %x: !graph.tensor<[n], f32>, %s: !graph.tensor<[], f32>,
    %y: !graph.tensor<[n], f32> {kopt.out}) {
  %r = graph.fold %x[i] -> [] over i as chunk identity(0.0 : f32) summarize(%part) {
    %t = graph.map arith.addf %part[i], %s[] -> [i]
    %sum = graph.reduce add %t[i] -> []
    graph.yield %sum
  } combine(%p, %q) {
    graph.yield %p
  }
  func.return
}

// RUN: not kopt %s --split-input-file 2>&1 | filecheck %s

// Types, indices, maps, reductions and schedules.

// CHECK: error: {{.*}} a tensor cannot hold complex<f32>
func.func @f(%x: !graph.tensor<[m], complex<f32>>) -> !graph.tensor<[m], complex<f32>> {
  func.return %x : !graph.tensor<[m], complex<f32>>
}

// -----
// CHECK: error: {{.*}} a tensor has at most 32 axes
!deep = !graph.tensor<[1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1], f32>
func.func @f(%x: !deep) -> !deep {
  func.return %x : !deep
}

// -----
// CHECK: error: {{.*}} expected a size from 0 to
func.func @f(%x: !graph.tensor<[-1], f32>) -> !graph.tensor<[-1], f32> {
  func.return %x : !graph.tensor<[-1], f32>
}

// -----
// CHECK: error: {{.*}} expected a !graph.tensor, got tensor<?x?xf32>
func.func @f(%e: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %y = graph.map %e[i, j] -> [i, j]
  func.return %e : tensor<?x?xf32>
}

// -----
// CHECK: error: {{.*}} [i] cannot index an operand of shape [m, n]
func.func @f(%x: !graph.tensor<[m, n], f32>) -> !graph.tensor<[m, n], f32> {
  %y = graph.map %x[i] -> [i]
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} [i, i] repeats an index
func.func @f(%square: !graph.tensor<[m, m], f32>) -> !graph.tensor<[m, m], f32> {
  %y = graph.map %square[i, i] -> [i]
  func.return %square : !graph.tensor<[m, m], f32>
}

// -----
// CHECK: error: {{.*}} [j, j] repeats an index
func.func @f(%v: !graph.tensor<[m], f32>) -> !graph.tensor<[m], f32> {
  %y = graph.map %v[j] -> [j, j]
  func.return %v : !graph.tensor<[m], f32>
}

// -----
// CHECK: error: {{.*}} index j has two extents, n and m
func.func @f(%x: !graph.tensor<[m, n], f32>, %v: !graph.tensor<[m], f32>) -> !graph.tensor<[m, n], f32> {
  %y = graph.map arith.addf %x[i, j], %v[j] -> [i, j]
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} result index j is in no operand
func.func @f(%v: !graph.tensor<[m], f32>) -> !graph.tensor<[m], f32> {
  %y = graph.map %v[i] -> [i, j]
  func.return %v : !graph.tensor<[m], f32>
}

// -----
// CHECK: error: {{.*}} expected the indices of 1 result, got 2
func.func @f(%v: !graph.tensor<[m], f32>) -> !graph.tensor<[m], f32> {
  %y = graph.map %v[i] -> [i], [i]
  func.return %v : !graph.tensor<[m], f32>
}

// -----
// CHECK: error: {{.*}} each operand needs indices
func.func @f(%x: !graph.tensor<[m, n], f32>) -> !graph.tensor<[m, n], f32> {
  %y = "graph.reduce"(%x) <{
    kind = "add", input_indices = #graph.indices<>, output_indices = #graph.indices<[i]>
  }> : (!graph.tensor<[m, n], f32>) -> !graph.tensor<[m], f32>
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} expected 1 result{{s?}}, each with its indices
func.func @f(%x: !graph.tensor<[m, n], f32>) -> !graph.tensor<[m, n], f32> {
  %y = "graph.reduce"(%x) <{
    kind = "add", input_indices = #graph.indices<[i, j]>, output_indices = #graph.indices<>
  }> : (!graph.tensor<[m, n], f32>) -> !graph.tensor<[m], f32>
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} a result's type does not follow from its indices
func.func @f(%x: !graph.tensor<[m, n], f32>) -> !graph.tensor<[m, n], f32> {
  %y = "graph.reduce"(%x) <{
    kind = "add", input_indices = #graph.indices<[i, j]>, output_indices = #graph.indices<[i]>
  }> : (!graph.tensor<[m, n], f32>) -> !graph.tensor<[m, n], f32>
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} a map keeps every index, but drops j
func.func @f(%x: !graph.tensor<[m, n], f32>) -> !graph.tensor<[m, n], f32> {
  %y = graph.map %x[i, j] -> [i]
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} expected an operand, or one of
func.func @f(%v: !graph.tensor<[m], f32>) -> !graph.tensor<[m], f32> {
  %y = graph.map math.nothing %v[i] -> [i]
  func.return %v : !graph.tensor<[m], f32>
}

// -----
// CHECK: error: {{.*}} arith.addf takes 2 operands, got 1
func.func @f(%v: !graph.tensor<[m], f32>) -> !graph.tensor<[m], f32> {
  %y = graph.map arith.addf %v[i] -> [i]
  func.return %v : !graph.tensor<[m], f32>
}

// -----
// CHECK: error: {{.*}} an op with no body takes 1 operand, got 2
func.func @f(%v: !graph.tensor<[m], f32>) -> !graph.tensor<[m], f32> {
  %y = graph.map %v[i], %v[i] -> [i]
  func.return %v : !graph.tensor<[m], f32>
}

// -----
// CHECK: error: {{.*}} expected 2 region arguments, got 1
func.func @f(%v: !graph.tensor<[m], f32>) -> !graph.tensor<[m], f32> {
  %y = graph.map %v[i], %v[i] -> [i] (%a) {
    graph.yield %a
  }
  func.return %v : !graph.tensor<[m], f32>
}

// -----
// CHECK: error: {{.*}} expected one block that ends in graph.yield
func.func @f(%v: !graph.tensor<[m], f32>) -> !graph.tensor<[m], f32> {
  %y = graph.map %v[i] -> [i] (%a) {
    %b = math.exp %a : f32
  }
  func.return %v : !graph.tensor<[m], f32>
}

// -----
// CHECK: error: {{.*}} a scalar body yields 1 value, got 2
func.func @f(%v: !graph.tensor<[m], f32>) -> !graph.tensor<[m], f32> {
  %y = graph.map %v[i] -> [i] (%a) {
    graph.yield %a, %a
  }
  func.return %v : !graph.tensor<[m], f32>
}

// -----
// CHECK: error: {{.*}} a scalar body cannot yield tensor<2xf32>
func.func @f(%v: !graph.tensor<[m], f32>) -> !graph.tensor<[m], f32> {
  %y = graph.map %v[i] -> [i] (%a) {
    %b = arith.constant dense<1.0> : tensor<2xf32>
    graph.yield %b
  }
  func.return %v : !graph.tensor<[m], f32>
}

// -----
// CHECK: error: {{.*}} the body takes one element of each operand
func.func @f(%v: !graph.tensor<[m], f32>) -> !graph.tensor<[m], f32> {
  %y = "graph.map"(%v) <{
    input_indices = #graph.indices<[i]>, output_indices = #graph.indices<[i]>
  }> ({
  ^body(%a: f32, %extra: f32):
    graph.yield %a
  }) : (!graph.tensor<[m], f32>) -> !graph.tensor<[m], f32>
  func.return %v : !graph.tensor<[m], f32>
}

// -----
// CHECK: error: {{.*}} graph.alloc is not supported in a scalar body
func.func @f(%v: !graph.tensor<[m], f32>) -> !graph.tensor<[m], f32> {
  %y = graph.map %v[i] -> [i] (%a) {
    %b = graph.alloc : !graph.tensor<[m], f32>
    graph.yield %a
  }
  func.return %v : !graph.tensor<[m], f32>
}

// -----
// CHECK: error: {{.*}} math.exp works on {{.*}} here, not f16
func.func @f(%half: !graph.tensor<[m, n], f16>) -> !graph.tensor<[m, n], f16> {
  %y = graph.map math.exp %half[i, j] -> [i, j]
  func.return %half : !graph.tensor<[m, n], f16>
}

// -----
// CHECK: error: {{.*}} no argument has the extent other
func.func @f(%v: !graph.tensor<[m], f32>) -> !graph.tensor<[m], f32> {
  %y = graph.map %v[i] -> [i] (%a) {
    %size = graph.extent other
    graph.yield %a
  }
  func.return %v : !graph.tensor<[m], f32>
}

// -----
// CHECK: error: {{.*}} expected one of {{.*}}, got 'mean'
func.func @f(%x: !graph.tensor<[m, n], f32>) -> !graph.tensor<[m, n], f32> {
  %y = graph.reduce mean %x[i, j] -> [i]
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} expected 1 operand, got 2
func.func @f(%x: !graph.tensor<[m, n], f32>, %v: !graph.tensor<[m], f32>) -> !graph.tensor<[m, n], f32> {
  %y = graph.reduce add %x[i, j], %v[i] -> [i]
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} graph.reduce: no index is reduced
func.func @f(%x: !graph.tensor<[m, n], f32>) -> !graph.tensor<[m, n], f32> {
  %y = graph.reduce add %x[i, j] -> [j, i]
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} graph.reduce: operands must have one type, of 32 or 64 bits
func.func @f(%half: !graph.tensor<[m, n], f16>) -> !graph.tensor<[m, n], f16> {
  %y = graph.reduce add %half[i, j] -> [i]
  func.return %half : !graph.tensor<[m, n], f16>
}

// -----
// CHECK: error: {{.*}} expected 2 operands, got 1
func.func @f(%x: !graph.tensor<[m, n], f32>) -> !graph.tensor<[m, n], f32> {
  %y = graph.contract %x[i, j] -> [i]
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} graph.contract: expected 2 operands, got 1
func.func @f(%x: !graph.tensor<[m, n], f32>) -> !graph.tensor<[m, n], f32> {
  %y = "graph.contract"(%x) <{
    input_indices = #graph.indices<[i, j]>, output_indices = #graph.indices<[i]>
  }> : (!graph.tensor<[m, n], f32>) -> !graph.tensor<[m], f32>
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} graph.contract: no index is reduced
func.func @f(%x: !graph.tensor<[m, n], f32>, %v: !graph.tensor<[m], f32>) -> !graph.tensor<[m, n], f32> {
  %y = graph.contract %x[i, j], %v[i] -> [i, j]
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} graph.contract: operands must have one type, of 32 or 64 bits
func.func @f(%x: !graph.tensor<[m, n], f32>, %wide: !graph.tensor<[n, p], f64>) -> !graph.tensor<[m, n], f32> {
  %y = graph.contract %x[i, k], %wide[k, j] -> [i, j]
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} expected a size from 1 to
func.func @f(%x: !graph.tensor<[m, n], f32>) -> !graph.tensor<[m, n], f32> {
  %y = graph.reduce add %x[i, j] -> [i] schedule<loops(j:0)>
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} grid index j must be an index of every result
func.func @f(%x: !graph.tensor<[m, n], f32>) -> !graph.tensor<[m, n], f32> {
  %y = graph.reduce add %x[i, j] -> [i] schedule<grid(j:8)>
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} the grid repeats an index
func.func @f(%x: !graph.tensor<[m, n], f32>) -> !graph.tensor<[m, n], f32> {
  %y = graph.reduce add %x[i, j] -> [i] schedule<grid(i:8, i:2)>
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} cannot loop over k: it is not an index here
func.func @f(%x: !graph.tensor<[m, n], f32>) -> !graph.tensor<[m, n], f32> {
  %y = graph.reduce add %x[i, j] -> [i] schedule<loops(k)>
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} lanes index k is no index here
func.func @f(%x: !graph.tensor<[m, n], f32>) -> !graph.tensor<[m, n], f32> {
  %y = graph.reduce add %x[i, j] -> [i] schedule<lanes(k)>
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} graph.iota: expected one axis of indices
func.func @f(%y: !graph.tensor<[n], f32> {kopt.out}) {
  %t = "graph.iota"() <{input_indices = #graph.indices<>, output_indices = #graph.indices<[i]>}>
    : () -> !graph.tensor<[n], f32>
  func.return
}

// -----
// CHECK: error: {{.*}} graph.iota: the result's index is i
func.func @f(%y: !graph.tensor<[n], f32> {kopt.out}) {
  %t = "graph.iota"() <{input_indices = #graph.indices<>, output_indices = #graph.indices<[j]>}>
    : () -> !graph.tensor<[n], index>
  func.return
}

// -----
// CHECK: error: {{.*}} graph.iota: no argument has the extent other
func.func @f(%y: !graph.tensor<[n], f32> {kopt.out}) {
  %t = graph.iota other
  func.return
}

// -----
// CHECK: error: {{.*}} graph.special: expected erfc, i0, lgamma
func.func @f(%y: !graph.tensor<[n], f32> {kopt.out}) {
  %one = arith.constant 1.0 : f32
  %e = graph.special gamma %one
  func.return
}

// -----
// CHECK: error: {{.*}} graph.special works on {{.*}} here, not index
func.func @f(%y: !graph.tensor<[n], f32> {kopt.out}) {
  %i = arith.constant 0 : index
  %e = graph.special erfc %i
  func.return
}

// -----
// CHECK: error: {{.*}} graph.special: result 'result' at position 0 does not verify
func.func @f(%y: !graph.tensor<[n], f32> {kopt.out}) {
  %one = arith.constant 1.0 : f32
  %e = "graph.special"(%one) <{function = "erfc"}> : (f32) -> f64
  func.return
}

// -----
// CHECK: error: {{.*}} graph.contract: `bytes` sums in i32
func.func @f(%x: !graph.tensor<[m, n], f32>) -> !graph.tensor<[m, n], f32> {
  %y = graph.contract bytes %x[i, k], %x[j, k] -> [i, j]
  func.return %x : !graph.tensor<[m, n], f32>
}

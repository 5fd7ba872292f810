// RUN: not kopt %s --split-input-file 2>&1 | filecheck %s

// Views, loads, stores, and accesses to one element.

// CHECK: error: {{.*}} expected one term for each axis
func.func @f(%x: !graph.tensor<[n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %v = graph.view %x[:, :]
  func.return
}

// -----
// CHECK: error: {{.*}} a step cannot be 0
func.func @f(%x: !graph.tensor<[n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %i = arith.constant 0 : index
  %v = graph.view %x[%i +: 4 by 0]
  func.return
}

// -----
// CHECK: error: {{.*}} graph.view: a step is too large
func.func @f(%x: !graph.tensor<[n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %i = arith.constant 0 : index
  %v = graph.view %x[%i +: 4 by 4611686018427387904]
  func.return
}

// -----
// CHECK: error: {{.*}} graph.view: each cut needs a start
func.func @f(%x: !graph.tensor<[n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %i = arith.constant 0 : index
  %v = "graph.view"(%x) <{axes = [#builtin.int<0>], steps = [#builtin.int<1>]}>
    : (!graph.tensor<[n], f32>) -> !graph.tensor<[n], f32>
  func.return
}

// -----
// CHECK: error: {{.*}} graph.view: the result's type does not follow from the cuts
func.func @f(%x: !graph.tensor<[n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %i = arith.constant 0 : index
  %v = "graph.view"(%x, %i) <{axes = [#builtin.int<0>], steps = [#builtin.int<0>]}>
    : (!graph.tensor<[n], f32>, index) -> !graph.tensor<[n], f32>
  func.return
}

// -----
// CHECK: error: {{.*}} graph.view: no argument has the extent other
func.func @f(%x: !graph.tensor<[n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %i = arith.constant 0 : index
  %v = graph.view %x[%i +: other]
  func.return
}

// -----
// CHECK: error: {{.*}} graph.read: expected one index for each axis
func.func @f(%x: !graph.tensor<[n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %e = graph.read %x[]
  func.return
}

// -----
// CHECK: error: {{.*}} graph.read: expected i32, got f32
func.func @f(%k: !graph.tensor<[n], i32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %i = arith.constant 0 : index
  %one = arith.constant 1.0 : f32
  %true = arith.constant true
  %e = graph.read %k[%i] if %true else %one
  func.return
}

// -----
// CHECK: error: {{.*}} graph.read: a condition and a fill go together
func.func @f(%s: !graph.tensor<[], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %true = arith.constant true
  %e = "graph.read"(%s, %true) <{operandSegmentSizes = array<i32: 1, 0, 1, 0>}>
    : (!graph.tensor<[], f32>, i1) -> f32
  func.return
}

// -----
// CHECK: error: {{.*}} graph.write: expected one index for each axis
func.func @f(%y: !graph.tensor<[n], f32> {kopt.out}) {
  %i = arith.constant 0 : index
  %one = arith.constant 1.0 : f32
  graph.write %y[%i, %i] = %one
  func.return
}

// -----
// CHECK: error: {{.*}} graph.write: expected f32, got index
func.func @f(%y: !graph.tensor<[n], f32> {kopt.out}) {
  %i = arith.constant 0 : index
  graph.write %y[%i] = %i
  func.return
}

// -----
// CHECK: error: {{.*}} graph.write: only a graph.alloc, or an argument marked kopt.out or kopt.inout, can be written
func.func @f(%x: !graph.tensor<[n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %i = arith.constant 0 : index
  %one = arith.constant 1.0 : f32
  graph.write %x[%i] = %one
  func.return
}

// -----
// CHECK: error: {{.*}} graph.store: the tensor and the memory differ in type
func.func @f(%k: !graph.tensor<[n], i32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  graph.store %k, %y
  func.return
}

// -----
// CHECK: error: {{.*}} graph.store: only a graph.alloc, or an argument marked kopt.out or kopt.inout, can be written
func.func @f(%x: !graph.tensor<[n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %v = graph.view %x[:]
  graph.store %x, %v
  func.return
}

// -----
// CHECK: error: {{.*}} graph.atomic: only a graph.alloc, or an argument marked kopt.out or kopt.inout, can be written
func.func @f(%s: !graph.tensor<[], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %old = graph.atomic %s[] (%e) {
    graph.yield %e
  }
  func.return
}

// -----
// CHECK: error: {{.*}} graph.atomic: expected one index for each axis
func.func @f(%y: !graph.tensor<[n], f32> {kopt.out}) {
  %old = graph.atomic %y[] (%e) {
    graph.yield %e
  }
  func.return
}

// -----
// CHECK: error: {{.*}} graph.atomic: expected f32, got index
func.func @f(%y: !graph.tensor<[n], f32> {kopt.out}) {
  %i = arith.constant 0 : index
  %old = graph.atomic %y[%i] (%e) {
    graph.yield %i
  }
  func.return
}

// -----
// CHECK: error: {{.*}} graph.atomic: graph.write is not supported in a scalar body
func.func @f(%y: !graph.tensor<[n], f32> {kopt.out}) {
  %i = arith.constant 0 : index
  %old = graph.atomic %y[%i] (%e) {
    graph.write %y[%i] = %e
    graph.yield %e
  }
  func.return
}

// -----
// CHECK: error: {{.*}} graph.map: writable memory is read by graph.load
func.func @f(%y: !graph.tensor<[n], f32> {kopt.out}) {
  %t = graph.map math.exp %y[i] -> [i]
  func.return
}

// -----
// CHECK: error: {{.*}} graph.store: writable memory is read by graph.load
func.func @f(%x: !graph.tensor<[n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %buffer = graph.alloc : !graph.tensor<[n], f32>
  graph.store %x, %buffer
  graph.store %buffer, %y
  func.return
}

// -----
// CHECK: error: {{.*}} graph.load: expected 1 operand, got 2
func.func @f(%y: !graph.tensor<[n], f32> {kopt.out}) {
  %t = "graph.load"(%y, %y) <{
    input_indices = #graph.indices<[i], [i]>, output_indices = #graph.indices<[i]>
  }> : (!graph.tensor<[n], f32>, !graph.tensor<[n], f32>) -> !graph.tensor<[n], f32>
  func.return
}

// -----
// CHECK: error: {{.*}} graph.load: a load keeps the order of the axes
func.func @f(%a: !graph.tensor<[m, n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %t = "graph.load"(%a) <{
    input_indices = #graph.indices<[i, j]>, output_indices = #graph.indices<[j, i]>
  }> : (!graph.tensor<[m, n], f32>) -> !graph.tensor<[n, m], f32>
  func.return
}

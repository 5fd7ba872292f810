// RUN: not kopt %s --split-input-file 2>&1 | filecheck %s

// Movement, gathers and affine indices.

// CHECK: error: {{.*}} expected one term for each axis
func.func @f(%x: !graph.tensor<[m, n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %at = arith.constant 1 : index
  %v = graph.slice %x[%at]
  func.return
}

// -----
// CHECK: error: {{.*}} graph.slice: no argument has the extent step
func.func @f(%x: !graph.tensor<[m, n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %at = arith.constant 1 : index
  %v = graph.slice %x[%at +: 2 by step, :]
  func.return
}

// -----
// CHECK: error: {{.*}} graph.slice: writable memory is read by graph.load
func.func @f(%x: !graph.tensor<[m, n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %at = arith.constant 1 : index
  %v = graph.slice %y[%at]
  func.return
}

// -----
// CHECK: error: {{.*}} expected one term for each axis
func.func @f(%x: !graph.tensor<[m, n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %at = arith.constant 1 : index
  %fill = arith.constant 0.0 : f32
  %v = graph.pad %x[%at] to [8] with %fill
  func.return
}

// -----
// CHECK: error: {{.*}} graph.pad: the fill has the operand's element type
func.func @f(%x: !graph.tensor<[m, n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %at = arith.constant 1 : index
  %v = graph.pad %x[:, %at] to [m, 8] with %at
  func.return
}

// -----
// CHECK: error: {{.*}} graph.pad: the result has the operand's rank
func.func @f(%x: !graph.tensor<[m, n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %at = arith.constant 1 : index
  %fill = arith.constant 0.0 : f32
  %v = graph.pad %x[:, %at] to [8] with %fill
  func.return
}

// -----
// CHECK: error: {{.*}} graph.pad: an axis with no offset keeps its extent
func.func @f(%x: !graph.tensor<[m, n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %at = arith.constant 1 : index
  %fill = arith.constant 0.0 : f32
  %v = graph.pad %x[:, %at] to [8, 8] with %fill
  func.return
}

// -----
// CHECK: error: {{.*}} graph.pad: the result has the operand's element type
func.func @f(%x: !graph.tensor<[m, n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %at = arith.constant 1 : index
  %fill = arith.constant 0.0 : f32
  %v = "graph.pad"(%x, %fill) <{axes = []}>
    : (!graph.tensor<[m, n], f32>, f32) -> !graph.tensor<[m, n], f64>
  func.return
}

// -----
// CHECK: error: {{.*}} graph.pad: each padded axis needs an offset
func.func @f(%x: !graph.tensor<[m, n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %at = arith.constant 1 : index
  %fill = arith.constant 0.0 : f32
  %v = "graph.pad"(%x, %fill) <{axes = [#builtin.int<0>]}>
    : (!graph.tensor<[m, n], f32>, f32) -> !graph.tensor<[m, n], f32>
  func.return
}

// -----
// CHECK: error: {{.*}} graph.pad: each offset needs an axis of its own
func.func @f(%x: !graph.tensor<[m, n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %at = arith.constant 1 : index
  %fill = arith.constant 0.0 : f32
  %v = "graph.pad"(%x, %fill, %at, %at) <{axes = [#builtin.int<0>, #builtin.int<0>]}>
    : (!graph.tensor<[m, n], f32>, f32, index, index) -> !graph.tensor<[m, n], f32>
  func.return
}

// -----
// CHECK: error: {{.*}} graph.concat: expected at least one operand
func.func @f(%x: !graph.tensor<[m, n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %v = "graph.concat"() <{axis = #builtin.int<0>}> : () -> !graph.tensor<[n], f32>
  func.return
}

// -----
// CHECK: error: {{.*}} graph.concat: an operand has no axis 2
func.func @f(%x: !graph.tensor<[m, n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %v = graph.concat %x, %x axis 2 to 8
  func.return
}

// -----
// CHECK: error: {{.*}} graph.concat: the operands differ along another axis than 0
func.func @f(%x: !graph.tensor<[m, n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %t = graph.map %x[i, j] -> [j, i]
  %v = graph.concat %x, %t axis 0 to 8
  func.return
}

// -----
// CHECK: error: {{.*}} graph.concat: the result has the operand's element type
func.func @f(
    %x: !graph.tensor<[m, n], f32>, %wide: !graph.tensor<[m, n], f64>,
    %y: !graph.tensor<[n], f32> {kopt.out}) {
  %v = graph.concat %x, %wide axis 0 to 8
  func.return
}

// -----
// CHECK: error: {{.*}} graph.reshape: the operand has 12 elements, but the result 10
func.func @f(%x: !graph.tensor<[m, n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %i = graph.iota 12
  %v = graph.reshape %i to [2, 5]
  func.return
}

// -----
// CHECK: error: {{.*}} graph.reshape: the result has the operand's element type
func.func @f(%x: !graph.tensor<[m, n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %v = "graph.reshape"(%x) : (!graph.tensor<[m, n], f32>) -> !graph.tensor<[n, m], f64>
  func.return
}

// -----
// CHECK: error: {{.*}} graph.scatter_add: result 'result' at position 0 does not verify
func.func @f(%x: !graph.tensor<[m, n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %v = "graph.scatter_add"(%x, %x) : (!graph.tensor<[m, n], f32>, !graph.tensor<[m, n], f32>)
    -> !graph.tensor<[n], f32>
  func.return
}

// -----
// CHECK: error: {{.*}} graph.scatter_add: only 32 or 64 bits can add
func.func @f(%half: !graph.tensor<[n], f16>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %i = graph.iota n
  %v = graph.scatter_add %half at %i into %half
  func.return
}

// -----
// CHECK: error: {{.*}} graph.scatter_add: expected positions for some of the table's axes
func.func @f(%x: !graph.tensor<[m, n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %i = graph.iota m
  %v = graph.scatter_add %x at %i, %i, %i into %x
  func.return
}

// -----
// CHECK: error: {{.*}} graph.scatter_add: positions are `index`, and of one shape
func.func @f(%x: !graph.tensor<[m, n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %i = graph.iota m
  %j = graph.iota n
  %v = graph.scatter_add %x at %i, %j into %x
  func.return
}

// -----
// CHECK: error: {{.*}} graph.scatter_add: the rows must be a !graph.tensor<[4, n], f32>
func.func @f(%x: !graph.tensor<[m, n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %i = graph.iota 4
  %v = graph.scatter_add %x at %i into %x
  func.return
}

// -----
// CHECK: error: {{.*}} graph.scatter: result 'result' at position 0 does not verify
func.func @f(%x: !graph.tensor<[m, n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %v = "graph.scatter"(%x, %x) : (!graph.tensor<[m, n], f32>, !graph.tensor<[m, n], f32>)
    -> !graph.tensor<[n], f32>
  func.return
}

// -----
// CHECK: error: {{.*}} graph.scatter: expected positions for some of the table's axes
func.func @f(%x: !graph.tensor<[m, n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %i = graph.iota m
  %v = graph.scatter %x at %i, %i, %i into %x
  func.return
}

// -----
// CHECK: error: {{.*}} graph.scatter: positions are `index`, and of one shape
func.func @f(%x: !graph.tensor<[m, n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %v = graph.scatter %x at %x into %x
  func.return
}

// -----
// CHECK: error: {{.*}} graph.scatter: the rows must be a !graph.tensor<[4, n], f32>
func.func @f(%x: !graph.tensor<[m, n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %i = graph.iota 4
  %v = graph.scatter %x at %i into %x
  func.return
}

// -----
// CHECK: error: {{.*}} expected one subscript for each axis
func.func @f(%x: !graph.tensor<[m, n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %v = graph.gather %x[i] -> [i]
  func.return
}

// -----
// CHECK: error: {{.*}} expected the indices of 1 result, got 2
func.func @f(%x: !graph.tensor<[m, n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %v = graph.gather %x[i, j] -> [i], [j]
  func.return
}

// -----
// CHECK: error: {{.*}} a guard holds i1
func.func @f(%x: !graph.tensor<[m, n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %v = graph.gather %x[i, j] if %x[i, j] -> [i, j]
  func.return
}

// -----
// CHECK: error: {{.*}} graph.gather: a gather keeps every index, but drops k
func.func @f(%x: !graph.tensor<[m, n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %i = graph.iota 4
  %v = graph.gather %x[%i[k], j] -> [j]
  func.return
}

// -----
// CHECK: error: {{.*}} graph.gather: index i is not in the result
func.func @f(%x: !graph.tensor<[m, n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %v = graph.gather %x[i, j] -> [j]
  func.return
}

// -----
// CHECK: error: {{.*}} graph.gather: a gather's index cannot be called _i
func.func @f(%x: !graph.tensor<[m, n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %v = graph.gather %x[_i, j] -> [_i, j]
  func.return
}

// -----
// CHECK: error: {{.*}} graph.gather: a subscript's tensor holds `index`
func.func @f(%x: !graph.tensor<[m, n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %v = graph.gather %x[%x[i, j], j] -> [i, j]
  func.return
}

// -----
// CHECK: error: {{.*}} graph.gather: expected one list of subscripts
func.func @f(%x: !graph.tensor<[m, n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %v = "graph.gather"(%x) <{
    over = #graph.extents<(i: m)>, terms = #graph.indices<[i, 0], [i, 0]>,
    input_indices = #graph.indices<>, output_indices = #graph.indices<[i]>
  }> : (!graph.tensor<[m, n], f32>) -> !graph.tensor<[m], f32>
  func.return
}

// -----
// CHECK: error: {{.*}} graph.gather: expected one subscript for each axis
func.func @f(%x: !graph.tensor<[m, n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %v = "graph.gather"(%x) <{
    over = #graph.extents<(i: m)>, terms = #graph.indices<[i]>,
    input_indices = #graph.indices<>, output_indices = #graph.indices<[i]>
  }> : (!graph.tensor<[m, n], f32>) -> !graph.tensor<[m], f32>
  func.return
}

// -----
// CHECK: error: {{.*}} graph.gather: positions are read by names alone
func.func @f(%x: !graph.tensor<[m, n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %i = graph.iota m
  %v = "graph.gather"(%x, %i) <{
    over = #graph.extents<(i: m)>, terms = #graph.indices<[_0, 0]>,
    input_indices = #graph.indices<[i + 1]>, output_indices = #graph.indices<[i]>
  }> : (!graph.tensor<[m, n], f32>, !graph.tensor<[m], index>) -> !graph.tensor<[m], f32>
  func.return
}

// -----
// CHECK: error: {{.*}} graph.gather: an operand is in no subscript
func.func @f(%x: !graph.tensor<[m, n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %i = graph.iota m
  %v = "graph.gather"(%x, %i) <{
    terms = #graph.indices<[i, 0]>,
    input_indices = #graph.indices<[i]>, output_indices = #graph.indices<[i]>
  }> : (!graph.tensor<[m, n], f32>, !graph.tensor<[m], index>) -> !graph.tensor<[m], f32>
  func.return
}

// -----
// CHECK: error: {{.*}} index a needs an extent, as in over(a: 4)
func.func @f(%x: !graph.tensor<[m, n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %v = graph.reduce add %x[i, 2 * a] -> [i]
  func.return
}

// -----
// CHECK: error: {{.*}} index i has two extents, m and 4
func.func @f(%x: !graph.tensor<[m, n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %v = graph.map %x[i, j] -> [i, j] over(i: 4)
  func.return
}

// -----
// CHECK: error: {{.*}} a subscript's numbers are at most
func.func @f(%x: !graph.tensor<[m, n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %v = graph.map %x[i, 4611686018427387904] -> [i]
  func.return
}

// -----
// CHECK: error: {{.*}} graph.map: no argument has the extent shift
func.func @f(%x: !graph.tensor<[m, n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %v = graph.map %x[i, @shift] -> [i]
  func.return
}

// -----
// CHECK: error: {{.*}} graph.reduce: no argument has the extent window
func.func @f(%x: !graph.tensor<[m, n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %v = graph.reduce add %x[i, a + 1] -> [i] over(a: window)
  func.return
}

// -----
// CHECK: error: {{.*}} graph.load: a load reads whole axes
func.func @f(%x: !graph.tensor<[m, n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %v = "graph.load"(%y) <{
    over = #graph.extents<(i: n)>,
    input_indices = #graph.indices<[i + 1]>, output_indices = #graph.indices<[i]>
  }> : (!graph.tensor<[n], f32>) -> !graph.tensor<[n], f32>
  func.return
}

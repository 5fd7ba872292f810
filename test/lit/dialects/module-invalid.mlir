// RUN: not kopt %s --split-input-file 2>&1 | filecheck %s

// Where ops may stand, and what a function must look like.

// CHECK: error: {{.*}} graph.alloc: not supported inside builtin.module
%y = graph.alloc : !graph.tensor<[4], f32>

// -----
// CHECK: error: {{.*}} tile.load: not supported inside func.func
!scalar = !graph.tensor<[], f32>
func.func @f(%x: !scalar) -> !scalar {
  %t = tile.load %x[]
  func.return %x : !scalar
}

// -----
// CHECK: error: {{.*}} graph.map: not supported inside tile.for
func.func @f(%x: !graph.tensor<[m, n], f32>) -> !graph.tensor<[m, n], f32> {
  tile.kernel %i in m by 8 {
    tile.for %j in n by 8 {
      %y = graph.map %x[i, j] -> [j, i]
      graph.yield
    }
  }
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} expected a body of one block
func.func private @f(!graph.tensor<[m], f32>) -> !graph.tensor<[m], f32>

// -----
// CHECK: error: {{.*}} an operand is used before it is defined
func.func @f(%x: !graph.tensor<[m, n], f32>) -> !graph.tensor<[m, n], f32> {
  %early = "graph.reduce"(%late) <{
    kind = "add", input_indices = #graph.indices<[i, j]>, output_indices = #graph.indices<[i]>
  }> : (!graph.tensor<[m, n], f32>) -> !graph.tensor<[m], f32>
  %late = graph.map %x[i, j] -> [i, j]
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} a function must return a tensor, or else write an argument
func.func @f() {
  func.return
}

// -----
// CHECK: error: {{.*}} kopt.unit_stride must be an axis of its argument, or -1
func.func @f(%v: !graph.tensor<[m], f32> {kopt.unit_stride = 1}) -> !graph.tensor<[m], f32> {
  func.return %v : !graph.tensor<[m], f32>
}

// -----
// CHECK: error: {{.*}} a function must return a tensor, or else write an argument
func.func @f(%x: !graph.tensor<[n], f32>, %y: !graph.tensor<[n], f32> {kopt.out})
    -> !graph.tensor<[n], f32> {
  func.return %x : !graph.tensor<[n], f32>
}

// -----
// CHECK: error: {{.*}} kopt.strides needs one item for each axis
func.func @f(%y: !graph.tensor<[n], f32> {kopt.out, kopt.strides = [1, 1]}) {
  func.return
}

// -----
// CHECK: error: {{.*}} a result's extents must be those of arguments
func.func @f(%x: !graph.tensor<[n], f32>) -> !graph.tensor<[own], index> {
  %count = graph.workers
  graph.bind own = %count
  %t = graph.iota own
  func.return %t : !graph.tensor<[own], index>
}

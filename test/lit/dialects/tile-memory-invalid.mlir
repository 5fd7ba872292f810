// RUN: not kopt %s --split-input-file 2>&1 | filecheck %s

// Spans, loads and stores.

// CHECK: error: {{.*}} expected a size from 1 to
func.func @f(%x: !graph.tensor<[m, n], f32>) -> !graph.tensor<[m, n], f32> {
  tile.kernel %i in m by 0, %j in n by 16 {
    %t = tile.load %x[%i, %j]
  }
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} tile.load: operand 'spans': {{.*}} tile.span
func.func @f(%x: !graph.tensor<[m, n], f32>) -> !graph.tensor<[m, n], f32> {
  tile.kernel %i in m by 8, %j in n by 16 {
    %t = tile.load %x[%i, %x]
  }
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} a tile has each span at most once
func.func @f(%x: !graph.tensor<[m, n], f32>, %square: !graph.tensor<[m, m], f32>) -> !graph.tensor<[m, n], f32> {
  tile.kernel %i in m by 8, %j in n by 16 {
    %t = tile.load %square[%i, %i]
  }
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} a tile has at most {{[0-9]+}} elements
func.func @f(%x: !graph.tensor<[m, n], f32>) -> !graph.tensor<[m, n], f32> {
  tile.kernel %i in m by 1000000, %j in n by 1000000 {
    %t = tile.load %x[%i, %j]
  }
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} tile.load: spans over [n, m] cannot index a tensor of shape [m, n]
func.func @f(%x: !graph.tensor<[m, n], f32>) -> !graph.tensor<[m, n], f32> {
  tile.kernel %i in m by 8, %j in n by 16 {
    %t = tile.load %x[%j, %i]
  }
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} tile.load: the result's type does not follow from its spans
func.func @f(%x: !graph.tensor<[m, n], f32>, %v: !graph.tensor<[m], f32>) -> !graph.tensor<[m, n], f32> {
  tile.kernel %i in m by 8, %j in n by 16 {
    %t = "tile.load"(%v, %i) : (!graph.tensor<[m], f32>, !tile.span<m by 8>) -> tensor<4xf32>
  }
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} tile.store: spans over [n, m] cannot index a tensor of shape [m, n]
func.func @f(%x: !graph.tensor<[m, n], f32>) -> !graph.tensor<[m, n], f32> {
  %y = graph.alloc : !graph.tensor<[m, n], f32>
  tile.kernel %i in m by 8, %j in n by 16 {
    %t = tile.load %x[%i, %j]
    tile.store %t, %y[%j, %i]
  }
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} tile.store: only a graph.alloc, or an argument marked
func.func @f(%x: !graph.tensor<[m, n], f32>) -> !graph.tensor<[m, n], f32> {
  tile.kernel %i in m by 8, %j in n by 16 {
    %t = tile.load %x[%i, %j]
    tile.store %t, %x[%i, %j]
  }
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} the window must have the spans of the tile
func.func @f(%x: !graph.tensor<[m, n], f32>, %v: !graph.tensor<[m], f32>) -> !graph.tensor<[m, n], f32> {
  %y = graph.alloc : !graph.tensor<[m, n], f32>
  tile.kernel %i in m by 8, %j in n by 16 {
    %t = tile.load %v[%i]
    tile.store %t, %y[%i, %j]
  }
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} the tile and the buffer must have one element type
func.func @f(%x: !graph.tensor<[m, n], f32>, %half: !graph.tensor<[m, n], f16>) -> !graph.tensor<[m, n], f32> {
  %y = graph.alloc : !graph.tensor<[m, n], f32>
  tile.kernel %i in m by 8, %j in n by 16 {
    %t = tile.load %half[%i, %j]
    tile.store %t, %y[%i, %j]
  }
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} the window must lie within every span of the grid, or workers would race
func.func @f(%x: !graph.tensor<[m, n], f32>, %v: !graph.tensor<[m], f32>) -> !graph.tensor<[m, n], f32> {
  %y = graph.alloc : !graph.tensor<[m], f32>
  tile.kernel %i in m by 8, %j in n by 16 {
    %t = tile.load %v[%i]
    tile.store %t, %y[%i]
  }
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} a graph.alloc is returned, but never stored to
func.func @f(%x: !graph.tensor<[m, n], f32>) -> !graph.tensor<[m, n], f32> {
  %y = graph.alloc : !graph.tensor<[m, n], f32>
  func.return %y : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} graph.alloc: no argument has the extent other
func.func @f(%v: !graph.tensor<[m], f32>) -> !graph.tensor<[m], f32> {
  %y = graph.alloc : !graph.tensor<[other], f32>
  func.return %v : !graph.tensor<[m], f32>
}

// -----
// CHECK: error: {{.*}} tile.gather: expected one subscript for each axis
func.func @f(%x: !graph.tensor<[m, n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  tile.kernel %i in m by 8, %j in n by 16 {
    %t = tile.gather %x[%i] -> [%i]
  }
  func.return
}

// -----
// CHECK: error: {{.*}} a gather keeps every span
func.func @f(%x: !graph.tensor<[m, n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  tile.kernel %i in m by 8, %j in n by 16 {
    %t = tile.gather %x[%i, %j] -> [%i]
  }
  func.return
}

// -----
// CHECK: error: {{.*}} tile.gather: a gather keeps every span
func.func @f(%x: !graph.tensor<[m, n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  tile.kernel %i in m by 8, %j in n by 16 {
    %rows = tile.iota %i
    %t = tile.gather %x[%rows, %j] -> [%j]
  }
  func.return
}

// -----
// CHECK: error: {{.*}} tile.gather: a subscript's tile holds `index`
func.func @f(%x: !graph.tensor<[m, n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  tile.kernel %i in m by 8, %j in n by 16 {
    %floats = tile.load %y[%j]
    %t = tile.gather %x[%floats, %j] -> [%j]
  }
  func.return
}

// -----
// CHECK: error: {{.*}} a guard holds i1
func.func @f(%x: !graph.tensor<[m, n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  tile.kernel %i in m by 8, %j in n by 16 {
    %rows = tile.iota %i
    %t = tile.gather %x[%i, %j] if %rows -> [%i, %j]
  }
  func.return
}

// -----
// CHECK: error: {{.*}} tile.gather: the result's type does not follow from its spans
func.func @f(%x: !graph.tensor<[m, n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  tile.kernel %i in m by 8, %j in n by 16 {
    %t = "tile.gather"(%x) <{terms = #graph.indices<[0, 0]>}>
      : (!graph.tensor<[m, n], f32>) -> tensor<8xf32>
  }
  func.return
}

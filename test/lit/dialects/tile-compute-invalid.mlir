// RUN: not kopt %s --split-input-file 2>&1 | filecheck %s

// Maps, reductions and dots.

// CHECK: error: {{.*}} expected a tile, got !graph.tensor
func.func @f(%x: !graph.tensor<[m, n], f32>) -> !graph.tensor<[m, n], f32> {
  tile.kernel %i in m by 8, %j in n by 16 {
    %y = tile.map %x -> [%i, %j]
  }
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} a map keeps every span of its operands
func.func @f(%x: !graph.tensor<[m, n], f32>) -> !graph.tensor<[m, n], f32> {
  tile.kernel %i in m by 8, %j in n by 16 {
    %t = tile.load %x[%i, %j]
    %y = tile.map %t -> [%i]
  }
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} math.exp works on {{.*}} here, not f16
func.func @f(%x: !graph.tensor<[m, n], f32>, %half: !graph.tensor<[m, n], f16>) -> !graph.tensor<[m, n], f32> {
  tile.kernel %i in m by 8, %j in n by 16 {
    %t = tile.load %half[%i, %j]
    %y = tile.map math.exp %t -> [%i, %j]
  }
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} tile.map: the result's type does not follow from its spans
func.func @f(%x: !graph.tensor<[m, n], f32>) -> !graph.tensor<[m, n], f32> {
  tile.kernel %i in m by 8, %j in n by 16 {
    %y = "tile.map"(%i) <{operandSegmentSizes = array<i32: 0, 1>}> ({
      %one = arith.constant 1.0 : f32
      graph.yield %one
    }) : (!tile.span<m by 8>) -> tensor<4xf32>
  }
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} expected one of {{.*}}, got 'mean'
func.func @f(%x: !graph.tensor<[m, n], f32>) -> !graph.tensor<[m, n], f32> {
  tile.kernel %i in m by 8, %j in n by 16 {
    %t = tile.load %x[%i, %j]
    %y = tile.reduce mean %t -> [%i]
  }
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} can be reduced
func.func @f(%x: !graph.tensor<[m, n], f32>, %half: !graph.tensor<[m, n], f16>) -> !graph.tensor<[m, n], f32> {
  tile.kernel %i in m by 8, %j in n by 16 {
    %t = tile.load %half[%i, %j]
    %y = tile.reduce add %t -> [%i]
  }
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} no span is reduced
func.func @f(%x: !graph.tensor<[m, n], f32>) -> !graph.tensor<[m, n], f32> {
  tile.kernel %i in m by 8, %j in n by 16 {
    %t = tile.load %x[%i, %j]
    %y = tile.reduce add %t -> [%j, %i]
  }
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} a result span is in no operand
func.func @f(%x: !graph.tensor<[m, n], f32>, %v: !graph.tensor<[m], f32>) -> !graph.tensor<[m, n], f32> {
  tile.kernel %i in m by 8, %j in n by 16 {
    %t = tile.load %v[%i]
    %y = tile.reduce add %t -> [%j]
  }
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} expected 2 or 3 operands, got 1
func.func @f(%x: !graph.tensor<[m, n], f32>) -> !graph.tensor<[m, n], f32> {
  tile.kernel %i in m by 8, %j in n by 16 {
    %t = tile.load %x[%i, %j]
    %y = tile.dot %t -> [%i]
  }
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} tile.dot: expected 2 or 3 operands, got 1
func.func @f(%x: !graph.tensor<[m, n], f32>) -> !graph.tensor<[m, n], f32> {
  tile.kernel %i in m by 8, %j in n by 16 {
    %t = tile.load %x[%i, %j]
    %y = "tile.dot"(%t, %i) <{operandSegmentSizes = array<i32: 1, 1>}>
      : (tensor<8x16xf32>, !tile.span<m by 8>) -> tensor<8xf32>
  }
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} tile.dot: operands must be all
func.func @f(%x: !graph.tensor<[m, n], f32>, %w: !graph.tensor<[n, p], f32>, %wide: !graph.tensor<[n, p], f64>) -> !graph.tensor<[m, n], f32> {
  tile.kernel %i in m by 8, %k in n by 4, %j in p by 16 {
    %a = tile.load %x[%i, %k]
    %b = tile.load %wide[%k, %j]
    %y = tile.dot %a, %b -> [%i, %j]
  }
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} a result span is in neither factor
func.func @f(%x: !graph.tensor<[m, n], f32>, %w: !graph.tensor<[n, p], f32>) -> !graph.tensor<[m, n], f32> {
  tile.kernel %i in m by 8, %k in n by 4, %j in p by 16 {
    %a = tile.load %x[%i, %k]
    %y = tile.dot %a, %a -> [%i, %j]
  }
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} both factors must have each reduced span
func.func @f(%x: !graph.tensor<[m, n], f32>, %w: !graph.tensor<[n, p], f32>) -> !graph.tensor<[m, n], f32> {
  tile.kernel %i in m by 8, %k in n by 4, %j in p by 16 {
    %a = tile.load %x[%i, %k]
    %b = tile.load %w[%k, %j]
    %y = tile.dot %a, %b -> [%i]
  }
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} each factor needs a span that the other lacks
func.func @f(%x: !graph.tensor<[m, n], f32>) -> !graph.tensor<[m, n], f32> {
  tile.kernel %i in m by 8, %j in n by 16 {
    %t = tile.load %x[%i, %j]
    %y = tile.dot %t, %t -> [%i]
  }
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} only one factor may have the innermost span
func.func @f(%cube: !graph.tensor<[m, n, p], f32>) -> !graph.tensor<[m, n, p], f32> {
  tile.kernel %i in m by 8, %j in m by 8, %k in n by 4, %batch in p by 2 {
    %a = tile.load %cube[%i, %k, %batch]
    %b = tile.load %cube[%j, %k, %batch]
    %y = tile.dot %a, %b -> [%i, %j, %batch]
  }
  func.return %cube : !graph.tensor<[m, n, p], f32>
}

// -----
// CHECK: error: {{.*}} the addend has other spans
func.func @f(%x: !graph.tensor<[m, n], f32>, %w: !graph.tensor<[n, p], f32>) -> !graph.tensor<[m, n], f32> {
  tile.kernel %i in m by 8, %k in n by 4, %j in p by 16 {
    %a = tile.load %x[%i, %k]
    %b = tile.load %w[%k, %j]
    %y = tile.dot %a, %b, %a -> [%i, %j]
  }
  func.return %x : !graph.tensor<[m, n], f32>
}

// -----
// CHECK: error: {{.*}} operands must be all f32, all f64 or all i32
func.func @f(%x: !graph.tensor<[m, n], i8>, %w: !graph.tensor<[n, p], i8>) {
  tile.kernel %i in m by 8, %k in n by 4, %j in p by 16 {
    %a = tile.load %x[%i, %k]
    %b = tile.load %w[%k, %j]
    %y = tile.dot %a, %b -> [%i, %j]
  }
  func.return
}

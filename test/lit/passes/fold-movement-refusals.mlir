// RUN: not kopt %s --split-input-file -p fold-movement 2>&1 | filecheck %s

// CHECK: error: {{.*}} graph.concat: the parts' extents do not add up
func.func @f(%x: !graph.tensor<[4], f32>) -> !graph.tensor<[9], f32> {
  %y = graph.concat %x, %x axis 0 to 9
  func.return %y : !graph.tensor<[9], f32>
}

// -----
// CHECK: error: {{.*}} fold-movement: kopt.typical_shapes needs the shape of each argument
func.func @f(%x: !graph.tensor<[n], f32>) -> !graph.tensor<[n], f32>
    attributes {kopt.typical_shapes = [array<i64: 4, 4>]} {
  func.return %x : !graph.tensor<[n], f32>
}

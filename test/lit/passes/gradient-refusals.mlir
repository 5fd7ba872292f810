// RUN: not kopt %s --split-input-file -p 'gradient{wrt=0}' 2>&1 | filecheck %s

// CHECK:      error: {{.*}}:6:3: kopt cannot differentiate i0
// CHECK-NEXT: %y = graph.map %x[i] -> [i] (%a) {
func.func @f(%x: !graph.tensor<[n], f32>) -> !graph.tensor<[n], f32> {
  %y = graph.map %x[i] -> [i] (%a) {
    %b = graph.special i0 %a
    graph.yield %b
  }
  func.return %y : !graph.tensor<[n], f32>
}

// -----
// CHECK: error: {{.*}} argument 0 is no input of floats
func.func @f(%at: !graph.tensor<[n], index>, %x: !graph.tensor<[m], f32>) -> !graph.tensor<[n], f32> {
  %y = graph.gather %x[%at[i]] -> [i]
  func.return %y : !graph.tensor<[n], f32>
}

// -----
// CHECK: error: {{.*}} a gradient needs an input and an output of floats
func.func @f(%x: !graph.tensor<[n], f32>) -> !graph.tensor<[n], index> {
  %at = graph.argsort %x axis 0 first n
  func.return %at : !graph.tensor<[n], index>
}

// -----
// CHECK: error: {{.*}} gradient must run before tile
func.func @f(%x: !graph.tensor<[n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  tile.kernel %i in n by 8 {
    %part = tile.load %x[%i]
    tile.store %part, %y[%i]
  }
  func.return
}

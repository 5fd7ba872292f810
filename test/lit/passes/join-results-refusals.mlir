// RUN: not kopt %s --split-input-file -p schedule,tile 2>&1 | filecheck %s

// `joined` may be written by hand.

// CHECK: error: {{.*}} a joined op must be followed by the op whose kernel it joins
func.func @f(%x: !graph.tensor<[n], f32>) -> !graph.tensor<[n], f32> {
  %y = graph.map math.exp %x[i] -> [i] schedule<joined>
  func.return %y : !graph.tensor<[n], f32>
}

// -----
// CHECK: error: {{.*}} this op cannot share the loops of the kernel that it joins
func.func @f(%x: !graph.tensor<[m], f32>, %y: !graph.tensor<[n], f32>)
    -> (!graph.tensor<[m], f32>, !graph.tensor<[n], f32>) {
  %a = graph.map math.exp %x[i] -> [i] schedule<joined>
  %b = graph.map math.exp %y[i] -> [i] schedule<kernel>
  func.return %a, %b : !graph.tensor<[m], f32>, !graph.tensor<[n], f32>
}

// -----
// Its sum would be counted once for each tile of j.
// CHECK: error: {{.*}} this fold takes all of 'j', which the kernel that it joins cuts into tiles
// CHECK-NEXT: %total = graph.fold
func.func @f(%x: !graph.tensor<[m, n], f32>) -> (!graph.tensor<[], f32>, !graph.tensor<[m, n], f32>) {
  %total = graph.fold %x[i, j] -> [] schedule<joined> over i as chunk identity(0.0 : f32) summarize(%part) {
    %sum = graph.reduce add %part[i, j] -> []
    graph.yield %sum
  } combine(%earlier, %later) {
    %sum = graph.map arith.addf %earlier[], %later[] -> []
    graph.yield %sum
  }
  %y = graph.map math.exp %x[i, j] -> [i, j] schedule<kernel>
  func.return %total, %y : !graph.tensor<[], f32>, !graph.tensor<[m, n], f32>
}

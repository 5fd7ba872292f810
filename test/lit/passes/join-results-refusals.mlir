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

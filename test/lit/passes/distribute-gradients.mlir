// RUN: kopt %s --split-input-file -p 'distribute{arguments=0 axes=0 wrt=0}' | filecheck %s

// A maximum that only stabilises has no ties to count. The forward still streams, and also
// writes what the two plain rounds would have merged.
// CHECK:      func.func @softmax_summarize0(
// CHECK-NEXT:   graph.reduce max
// CHECK-NEXT:   graph.store
// CHECK-NEXT:   func.return
// CHECK:      func.func @softmax_summarize1({{.*}}%peak: !graph.tensor<[], f32> {kopt.name = "peak"}
// CHECK:      func.func @softmax_shortcut_summarize0(
// CHECK-NEXT:   graph.fold
// CHECK:      func.func @softmax_shortcut_finish({{.*}}{kopt.out, kopt.name = "peak"}{{.*}}{kopt.out, kopt.name = "mass"})
func.func @softmax(%x: !graph.tensor<[n], f32>) -> !graph.tensor<[n], f32> {
  %peak = graph.reduce max %x[i] -> []
  %shifted = graph.map arith.subf %x[i], %peak[] -> [i]
  %weights = graph.map math.exp %shifted[i] -> [i]
  %mass = graph.reduce add %weights[i] -> []
  %y = graph.map arith.divf %weights[i], %mass[] -> [i]
  func.return %y : !graph.tensor<[n], f32>
}

// -----

// Any other maximum shares its cotangent among equal elements on all ranks.
// CHECK:      func.func @greatest_summarize0({{.*}}%ties: !graph.tensor<[], i64> {kopt.out
// CHECK:      func.func @greatest_merge0(
// CHECK:        arith.divf
// CHECK-NOT:  shortcut
func.func @greatest(%x: !graph.tensor<[n], f32>) -> !graph.tensor<[], f32> {
  %peak = graph.reduce max %x[i] -> []
  func.return %peak : !graph.tensor<[], f32>
}

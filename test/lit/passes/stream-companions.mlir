// RUN: kopt %s -p stream-reductions | filecheck %s

// Another reduction of the same source joins the fold, unless the fold needs its result.
// CHECK-LABEL: @companions
// CHECK:         %level = graph.reduce add %wave
// CHECK:         graph.fold {{.*}} -> [i], [i], [i] over j
// CHECK:           arith.maxnumf
// CHECK:           graph.reduce max
// CHECK:           graph.contract
// CHECK:           math.absf
// CHECK:           graph.reduce min
// CHECK:         combine
// CHECK:           arith.minimumf
// CHECK-NOT:     graph.reduce
func.func @companions(%x: !graph.tensor<[m, n], f32>) -> (!graph.tensor<[m], f32>, !graph.tensor<[m], f32>) {
  %numbers = graph.map %x[i, j] -> [i, j] (%a) {
    %lowest = arith.constant 0xFF800000 : f32
    %number = arith.maxnumf %a, %lowest : f32
    graph.yield %number
  }
  %peak = graph.reduce max %numbers[i, j] -> [i]
  %size = graph.map math.absf %x[i, j] -> [i, j]
  %least = graph.reduce min %size[i, j] -> [i]
  %wave = graph.map math.cos %x[i, j] -> [i, j]
  %level = graph.reduce add %wave[i, j] -> [i]
  %y = graph.map arith.subf %x[i, j], %level[i] -> [i, j]
  %shifted = graph.map arith.subf %x[i, j], %peak[i] -> [i, j]
  %weight = graph.map math.exp %shifted[i, j] -> [i, j]
  %total = graph.contract %weight[i, j], %y[i, j] -> [i]
  func.return %total, %least : !graph.tensor<[m], f32>, !graph.tensor<[m], f32>
}

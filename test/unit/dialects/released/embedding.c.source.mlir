builtin.module {
  func.func @embedding(%table: !graph.tensor<[V, D], f32>, %ids: !graph.tensor<[T], i32>, %out: !graph.tensor<[T, D], f32> {kopt.out}) {
    %0 = graph.map %ids[i] -> [i] (%1) {
      %2 = arith.extsi %1 : i32 to i64
      %3 = arith.index_cast %2 : i64 to index
      graph.yield %3
    }
    %4 = graph.iota D
    %5 = graph.map %0[i], %4[j] -> [i, j] (%6, %7) {
      %8 = graph.read %table[%6, %7]
      graph.yield %8
    }
    %9 = graph.map math.tanh %5[i, j] -> [i, j]
    graph.store %9, %out
    func.return
  }
}

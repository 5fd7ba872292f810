builtin.module {
  func.func @embedding(%table: !graph.tensor<[V, D], f32>, %ids: !graph.tensor<[T], i32>, %out: !graph.tensor<[T, D], f32> {kopt.out}) {
    tile.kernel %i in T by 4, %j in D by 1024 {
      %ids_1 = tile.load %ids[%i]
      %0 = tile.map %ids_1 -> [%i] (%1) {
        %2 = arith.extsi %1 : i32 to i64
        %3 = arith.index_cast %2 : i64 to index
        graph.yield %3
      }
      %4 = tile.iota %j
      %5 = tile.map %0, %4 -> [%i, %j] (%6, %7) {
        %8 = graph.read %table[%6, %7]
        graph.yield %8
      }
      %9 = tile.map math.tanh %5 -> [%i, %j]
      %10 = tile.map %9 -> [%i, %j]
      tile.store %10, %out[%i, %j]
    }
    func.return
  }
}

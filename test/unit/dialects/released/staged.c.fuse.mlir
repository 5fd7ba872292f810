builtin.module {
  func.func @main(%in0: !graph.tensor<[ni, nj], f32>) -> !graph.tensor<[ni], f32> {
    %total = graph.alloc : !graph.tensor<[ni], f32>
    tile.kernel %i in ni by 8 {
      %total_1 = tile.fold %j in nj by 1024 identity(0.000000e+00 : f32) {
        %in0_1 = tile.load %in0[%i, %j]
        %exp = tile.map math.exp %in0_1 -> [%i, %j]
        %total_2 = tile.reduce add %exp -> [%i]
        graph.yield %total_2
      } combine(%earlier, %later) {
        %total_3 = tile.map arith.addf %earlier, %later -> [%i]
        graph.yield %total_3
      }
      tile.store %total_1, %total[%i]
    }
    func.return %total : !graph.tensor<[ni], f32>
  }
}

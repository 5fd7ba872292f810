builtin.module {
  func.func @main(%in0: !graph.tensor<[ni, nk], f32>, %in1: !graph.tensor<[nk, nj], f32>) -> !graph.tensor<[ni, nj], f32> {
    %total = graph.alloc : !graph.tensor<[ni, nj], f32>
    tile.kernel %i in ni by 512, %j in nj by 512 lanes {
      %total_1 = tile.fold %k in nk by 512 identity(0.000000e+00 : f32) {
        %in0_1 = tile.load %in0[%i, %k]
        %in1_1 = tile.load %in1[%k, %j]
        %total_2 = tile.dot %in0_1, %in1_1 -> [%i, %j]
        graph.yield %total_2
      } combine(%earlier, %later) {
        %total_3 = tile.map arith.addf %earlier, %later -> [%i, %j]
        graph.yield %total_3
      }
      tile.store %total_1, %total[%i, %j]
    }
    func.return %total : !graph.tensor<[ni, nj], f32>
  }
}

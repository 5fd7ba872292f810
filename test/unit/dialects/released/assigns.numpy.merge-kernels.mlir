builtin.module {
  func.func @assigns(%a: !graph.tensor<[n, n], f32> {kopt.inout}, %b: !graph.tensor<[n, n], f32> {kopt.inout}, %c: !graph.tensor<[n, n], f32> {kopt.inout}) {
    tile.kernel %i in n by 256, %j in n by 256 {
      %a_1 = tile.load %a[%j, %i]
      %transposed = tile.map %a_1 -> [%i, %j]
      %0 = tile.map %transposed -> [%i, %j]
      tile.store %0, %c[%i, %j]
    }
    tile.kernel %i_1 in n by 64, %j_1 in n by 4096 {
      %a_2 = tile.load %a[%i_1, %j_1]
      %b_1 = tile.load %b[%i_1, %j_1]
      %sum = tile.map arith.addf %a_2, %b_1 -> [%i_1, %j_1]
      %1 = tile.map %sum -> [%i_1, %j_1]
      tile.store %1, %a[%i_1, %j_1]
      %a_3 = tile.load %a[%i_1, %j_1]
      %product = tile.map arith.mulf %a_3, %b_1 -> [%i_1, %j_1]
      %2 = tile.map %product -> [%i_1, %j_1]
      tile.store %2, %b[%i_1, %j_1]
    }
    func.return
  }
}

builtin.module {
  func.func @layer(%x: !graph.tensor<[n, 8], f32>, %w: !graph.tensor<[8, 5], f32>, %bias: !graph.tensor<[n, 5], f32>) -> !graph.tensor<[n, 5], f32> {
    %product = graph.map arith.mulf %x[i, j], %w[j, k] -> [i, j, k]
    %total = graph.reduce add %product[i, j, k] -> [i, k]
    %y = graph.map arith.addf %bias[i, j], %total[i, j] -> [i, j]
    %z = graph.map math.tanh %y[i, j] -> [i, j]
    func.return %z : !graph.tensor<[n, 5], f32>
  }
}

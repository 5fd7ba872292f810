builtin.module {
  func.func @layer(%x: tensor<?x8xf32>, %w: tensor<8x5xf32>, %bias: tensor<?x5xf32>) -> tensor<?x5xf32> {
    %y = linalg.matmul ins(%x, %w : tensor<?x8xf32>, tensor<8x5xf32>) outs(%bias : tensor<?x5xf32>) -> tensor<?x5xf32>
    %z = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%y : tensor<?x5xf32>) outs(%y : tensor<?x5xf32>) {
    ^bb0(%a: f32, %b: f32):
      %t = math.tanh %a : f32
      linalg.yield %t : f32
    } -> tensor<?x5xf32>
    func.return %z : tensor<?x5xf32>
  }
}

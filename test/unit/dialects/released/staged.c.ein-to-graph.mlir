builtin.module {
  func.func @main(%in0: !graph.tensor<[ni, nj], f32>) -> !graph.tensor<[ni], f32> {
    %exp = graph.map math.exp %in0[i, j] -> [i, j] schedule<fused loops(i, j)>
    %total = graph.reduce add %exp[i, j] -> [i] schedule<kernel loops(i, j)>
    func.return %total : !graph.tensor<[ni], f32>
  }
}

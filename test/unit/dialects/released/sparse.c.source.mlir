builtin.module {
  func.func @sparse(%a: !graph.tensor<[live, 32, 32], f32>, %b: !graph.tensor<[n, n], f32>, %tasks: !graph.tensor<[t, 2], index>, %groups: !graph.tensor<[g, 3], index>, %terms: !graph.tensor<[u, 2], index>, %c: !graph.tensor<[n, n], f32> {kopt.out}) {
    sparse.einsum "MK,kn->mn" %a, %b into %c blocks(M: 32, K: 32) by %tasks, %groups, %terms
    func.return
  }
}

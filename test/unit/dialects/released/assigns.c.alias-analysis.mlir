builtin.module {
  func.func @assigns(%a: !graph.tensor<[n, n], f32> {kopt.inout}, %b: !graph.tensor<[n, n], f32> {kopt.inout}, %c: !graph.tensor<[n, n], f32> {kopt.inout}) {
    lazy.assign %c(c 1) from %a(a 0) (%x) {
      %transposed = graph.map %x[j, i] -> [i, j]
      graph.yield %transposed
    }
    lazy.assign in_place %a(a 1) from %a(a 0), %b(b 0) (%x_1, %y) {
      %sum = graph.map arith.addf %x_1[i, j], %y[i, j] -> [i, j]
      graph.yield %sum
    }
    lazy.assign in_place %b(b 1) from %a(a 1), %b(b 0) (%x_2, %y_1) {
      %product = graph.map arith.mulf %x_2[i, j], %y_1[i, j] -> [i, j]
      graph.yield %product
    }
    func.return
  }
}

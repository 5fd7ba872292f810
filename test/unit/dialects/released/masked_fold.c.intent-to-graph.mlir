builtin.module {
  func.func @masked_fold(%x: !graph.tensor<[N], f32>, %out: !graph.tensor<[N], f32> {kopt.out}) {
    %at = graph.iota N
    %0 = graph.fold %x[ichunk], %at[ichunk], %at[iN] -> [iN] over ichunk as chunk identity(0.000000e+00 : f32) summarize(%x_1, %at_1, %at_2) {
      %1 = graph.map %at_1[j], %at_2[i] -> [i, j] (%2, %3) {
        %4 = arith.cmpi sle, %2, %3 : index
        graph.yield %4
      }
      %5 = graph.map math.exp %x_1[i] -> [i]
      %6 = graph.map %1[i, j], %5[j] -> [i, j] (%7, %8) {
        %9 = arith.constant 0.000000e+00 : f32
        %10 = arith.select %7, %8, %9 : f32
        graph.yield %10
      }
      %11 = graph.reduce add %6[i, j] -> [i]
      graph.yield %11
    } combine(%12, %13) {
      %14 = graph.map arith.addf %12[i], %13[i] -> [i]
      graph.yield %14
    }
    graph.store %0, %out
    func.return
  }
}

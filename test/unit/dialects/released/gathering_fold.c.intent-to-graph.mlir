builtin.module {
  func.func @gathering_fold(%table: !graph.tensor<[V, D], f32>, %ids: !graph.tensor<[T], i32>, %out: !graph.tensor<[D], f32> {kopt.out}) {
    %0 = graph.iota D
    %1 = graph.map %0[i] -> [i] (%2) {
      %3 = arith.constant 0.000000e+00 : f32
      graph.yield %3
    }
    %4 = graph.scan %ids axis 0 as chunk identity(%1) summarize(%ids_1) {
      %5 = graph.map %ids_1[i] -> [i] (%6) {
        %7 = arith.extsi %6 : i32 to i64
        %8 = arith.index_cast %7 : i64 to index
        graph.yield %8
      }
      %9 = graph.map %5[i], %0[j] -> [i, j] (%10, %11) {
        %12 = graph.read %table[%10, %11]
        graph.yield %12
      }
      %13 = graph.reduce add %9[i, j] -> [j]
      graph.yield %13
    } combine(%14, %15) {
      %16 = graph.map arith.addf %14[i], %15[i] -> [i]
      graph.yield %16
    }
    graph.store %4, %out
    func.return
  }
}

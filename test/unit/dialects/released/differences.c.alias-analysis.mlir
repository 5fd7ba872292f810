builtin.module {
  func.func @differences(%x: !graph.tensor<[T], f32> {kopt.inout}) {
    %T = graph.extent T
    %0 = arith.constant 1 : index
    %1 = arith.subi %T, %0 : index
    graph.bind size = %1
    %2 = graph.view %x[%0 +: size]
    %3 = graph.load %2
    %4 = arith.constant 0 : index
    %5 = graph.view %x[%4 +: size]
    %6 = graph.load %5 schedule<kernel>
    %7 = graph.map arith.subf %3[i], %6[i] -> [i]
    graph.store %7, %2
    func.return
  }
}

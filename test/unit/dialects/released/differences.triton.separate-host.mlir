builtin.module {
  func.func @differences(%x: !graph.tensor<[T], f32> {kopt.inout}) {
    %T = graph.extent T
    %0 = arith.constant 1 : index
    %1 = arith.subi %T, %0 : index
    graph.bind size = %1
    %2 = graph.alloc : !graph.tensor<[size], f32>
    tile.kernel %i0 in size by 1024 {
      %3 = arith.constant 0 : index
      %4 = graph.view %x[%3 +: size]
      %5 = tile.load %4[%i0]
      tile.store %5, %2[%i0]
    }
    tile.kernel %i in size by 1024 {
      %6 = arith.constant 1 : index
      %7 = graph.view %x[%6 +: size]
      %8 = tile.load %7[%i]
      %9 = tile.load %2[%i]
      %10 = tile.map arith.subf %8, %9 -> [%i]
      tile.store %10, %7[%i]
    }
    func.return
  }
}

builtin.module {
  func.func @masked_fold(%x: !graph.tensor<[N], f32>, %out: !graph.tensor<[N], f32> {kopt.out}) {
    tile.kernel %iN in N by 256 {
      %at = tile.iota %iN
      %0 = tile.map -> [%iN] () {
        %1 = arith.constant 0.000000e+00 : f32
        graph.yield %1
      }
      %2 = tile.for %ichunk in N by 256 carry(%earlier = %0) {
        %3 = tile.first %ichunk
        %4 = tile.last %iN
        %5 = arith.cmpi sle, %3, %4 : index
        %6 = arith.constant true
        %is_dead = arith.xori %5, %6 : i1
        tile.skip %is_dead
        %at_1 = tile.iota %ichunk
        %x_1 = tile.load %x[%ichunk]
        %7 = tile.map math.exp %x_1 -> [%ichunk]
        %later = tile.reduce add %7, %at_1, %at -> [%iN] (%8, %9, %10) {
          %11 = arith.cmpi sle, %9, %10 : index
          %12 = arith.constant 0.000000e+00 : f32
          %13 = arith.select %11, %8, %12 : f32
          graph.yield %13
        }
        %14 = tile.map arith.addf %earlier, %later -> [%iN]
        graph.yield %14
      }
      %15 = tile.map %2 -> [%iN]
      tile.store %15, %out[%iN]
    }
    func.return
  }
}

builtin.module {
  func.func @masked_fold(%x: !graph.tensor<[N], f32>, %out: !graph.tensor<[N], f32> {kopt.out}) {
    tile.kernel %iN in N by 64 {
      %at = tile.iota %iN
      %0 = tile.fold %ichunk in N by 64 identity(0.000000e+00 : f32) {
        %1 = tile.first %ichunk
        %2 = tile.last %iN
        %3 = arith.cmpi sle, %1, %2 : index
        %4 = arith.constant true
        %is_dead = arith.xori %3, %4 : i1
        tile.skip %is_dead
        %at_1 = tile.iota %ichunk
        %5 = tile.map %at_1, %at -> [%iN, %ichunk] (%6, %7) {
          %8 = arith.cmpi sle, %6, %7 : index
          graph.yield %8
        }
        %x_1 = tile.load %x[%ichunk]
        %9 = tile.map math.exp %x_1 -> [%ichunk]
        %10 = tile.map %5, %9 -> [%iN, %ichunk] (%11, %12) {
          %13 = arith.constant 0.000000e+00 : f32
          %14 = arith.select %11, %12, %13 : f32
          graph.yield %14
        }
        %15 = tile.reduce add %10 -> [%iN]
        graph.yield %15
      } combine(%earlier, %later) {
        %16 = tile.map arith.addf %earlier, %later -> [%iN]
        graph.yield %16
      }
      %17 = tile.map %0 -> [%iN]
      tile.store %17, %out[%iN]
    }
    func.return
  }
}

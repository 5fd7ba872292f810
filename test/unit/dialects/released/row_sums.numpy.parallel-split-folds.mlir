builtin.module {
  func.func @main(%in0: !graph.tensor<[ni, nj], f32>) -> !graph.tensor<[ni], f32> {
    %total = graph.alloc : !graph.tensor<[ni], f32>
    %0 = arith.constant 1 : index
    %1 = graph.extent ni
    %2 = arith.constant 64 : index
    %3 = arith.addi %1, %2 : index
    %4 = arith.constant 1 : index
    %5 = arith.subi %3, %4 : index
    %6 = arith.floordivsi %5, %2 : index
    %7 = arith.muli %0, %6 : index
    %8 = arith.constant 1 : index
    %points = arith.maxsi %7, %8 : index
    %9 = graph.extent nj
    %10 = graph.workers
    %11 = arith.constant 2 : index
    %12 = arith.muli %10, %11 : index
    %13 = arith.addi %12, %points : index
    %14 = arith.constant 1 : index
    %15 = arith.subi %13, %14 : index
    %16 = arith.floordivsi %15, %points : index
    %17 = arith.constant 4096 : index
    %18 = arith.muli %16, %17 : index
    %19 = arith.addi %9, %18 : index
    %20 = arith.constant 1 : index
    %21 = arith.subi %19, %20 : index
    %22 = arith.floordivsi %21, %18 : index
    %23 = arith.constant 1 : index
    %24 = arith.maxsi %22, %23 : index
    %25 = arith.constant 4096 : index
    %step = arith.muli %24, %25 : index
    %26 = arith.addi %9, %step : index
    %27 = arith.constant 1 : index
    %28 = arith.subi %26, %27 : index
    %29 = arith.floordivsi %28, %step : index
    graph.bind parts = %29
    %total_parts = graph.alloc : !graph.tensor<[parts, ni], f32>
    tile.kernel %i in ni by 64, %part in parts by 1 {
      %30 = tile.first %part
      %start = arith.muli %30, %step : index
      %stop = arith.addi %start, %step : index
      %total_1 = tile.fold %j in nj by 4096 identity(0.000000e+00 : f32) {
        %31 = tile.first %j
        %32 = arith.cmpi slt, %31, %start : index
        %33 = arith.cmpi sge, %31, %stop : index
        %34 = arith.ori %32, %33 : i1
        tile.skip %34
        %in0_1 = tile.load %in0[%i, %j]
        %exp = tile.map math.exp %in0_1 -> [%i, %j]
        %total_2 = tile.reduce add %exp -> [%i]
        graph.yield %total_2
      } combine(%earlier, %later) {
        %total_3 = tile.map arith.addf %earlier, %later -> [%i]
        graph.yield %total_3
      }
      %total_4 = tile.map %total_1 -> [%part, %i]
      tile.store %total_4, %total_parts[%part, %i]
    }
    tile.kernel %i_1 in ni by 64 {
      %total_5 = tile.fold %part_1 in parts by 1 identity(0.000000e+00 : f32) {
        %total_6 = tile.load %total_parts[%part_1, %i_1]
        %total_7 = tile.reduce max %total_6 -> [%i_1]
        graph.yield %total_7
      } combine(%earlier_1, %later_1) {
        %total_8 = tile.map arith.addf %earlier_1, %later_1 -> [%i_1]
        graph.yield %total_8
      }
      tile.store %total_5, %total[%i_1]
    }
    func.return %total : !graph.tensor<[ni], f32>
  }
}

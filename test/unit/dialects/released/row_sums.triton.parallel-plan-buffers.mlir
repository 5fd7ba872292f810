builtin.module {
  func.func @main(%in0: !graph.tensor<[ni, nj], f32>) -> !graph.tensor<[ni], f32> {
    %total = graph.alloc : !graph.tensor<[ni], f32>
    %0 = arith.constant 1 : index
    %1 = graph.extent ni
    %2 = arith.constant 4 : index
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
    %17 = arith.constant 1024 : index
    %18 = arith.muli %16, %17 : index
    %19 = arith.addi %9, %18 : index
    %20 = arith.constant 1 : index
    %21 = arith.subi %19, %20 : index
    %22 = arith.floordivsi %21, %18 : index
    %23 = arith.constant 1 : index
    %24 = arith.maxsi %22, %23 : index
    %25 = arith.constant 1024 : index
    %step = arith.muli %24, %25 : index
    %26 = arith.addi %9, %step : index
    %27 = arith.constant 1 : index
    %28 = arith.subi %26, %27 : index
    %29 = arith.floordivsi %28, %step : index
    graph.bind parts = %29
    %total_parts = graph.alloc : !graph.tensor<[parts, ni], f32>
    tile.kernel %i in ni by 4, %part in parts by 1 {
      %30 = tile.first %part
      %31 = graph.extent nj
      %32 = graph.workers
      %33 = arith.constant 2 : index
      %34 = arith.muli %32, %33 : index
      %35 = arith.constant 1 : index
      %36 = graph.extent ni
      %37 = arith.constant 4 : index
      %38 = arith.addi %36, %37 : index
      %39 = arith.constant 1 : index
      %40 = arith.subi %38, %39 : index
      %41 = arith.floordivsi %40, %37 : index
      %42 = arith.muli %35, %41 : index
      %43 = arith.constant 1 : index
      %points_1 = arith.maxsi %42, %43 : index
      %44 = arith.addi %34, %points_1 : index
      %45 = arith.constant 1 : index
      %46 = arith.subi %44, %45 : index
      %47 = arith.floordivsi %46, %points_1 : index
      %48 = arith.constant 1024 : index
      %49 = arith.muli %47, %48 : index
      %50 = arith.addi %31, %49 : index
      %51 = arith.constant 1 : index
      %52 = arith.subi %50, %51 : index
      %53 = arith.floordivsi %52, %49 : index
      %54 = arith.constant 1 : index
      %55 = arith.maxsi %53, %54 : index
      %56 = arith.constant 1024 : index
      %step_1 = arith.muli %55, %56 : index
      %start = arith.muli %30, %step_1 : index
      %stop = arith.addi %start, %step_1 : index
      %total_1 = tile.map -> [%i] () {
        %57 = arith.constant 0.000000e+00 : f32
        graph.yield %57
      }
      %total_2 = tile.for %j in nj by 1024 carry(%total_3 = %total_1) {
        %58 = tile.first %j
        %59 = arith.cmpi slt, %58, %start : index
        %60 = arith.cmpi sge, %58, %stop : index
        %61 = arith.ori %59, %60 : i1
        tile.skip %61
        %in0_1 = tile.load %in0[%i, %j]
        %total_4 = tile.reduce add math.exp %in0_1 -> [%i]
        %total_5 = tile.map arith.addf %total_3, %total_4 -> [%i]
        graph.yield %total_5
      }
      %total_6 = tile.map %total_2 -> [%part, %i]
      tile.store %total_6, %total_parts[%part, %i]
    }
    tile.kernel %i_1 in ni by 4 {
      %total_7 = tile.map -> [%i_1] () {
        %62 = arith.constant 0.000000e+00 : f32
        graph.yield %62
      }
      %total_8 = tile.for %part_1 in parts by 1 carry(%total_9 = %total_7) {
        %total_10 = tile.load %total_parts[%part_1, %i_1]
        %total_11 = tile.reduce max %total_10 -> [%i_1]
        %total_12 = tile.map arith.addf %total_9, %total_11 -> [%i_1]
        graph.yield %total_12
      }
      tile.store %total_8, %total[%i_1]
    }
    func.return %total : !graph.tensor<[ni], f32>
  }
}

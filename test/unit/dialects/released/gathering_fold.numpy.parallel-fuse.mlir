builtin.module {
  func.func @gathering_fold(%table: !graph.tensor<[V, D], f32>, %ids: !graph.tensor<[T], i32>, %out: !graph.tensor<[D], f32> {kopt.out}) {
    %0 = graph.alloc : !graph.tensor<[D], f32>
    %1 = graph.extent T
    %2 = graph.workers
    %3 = arith.constant 2 : index
    %parts = arith.maxsi %2, %3 : index
    %4 = arith.constant 512 : index
    %5 = arith.muli %parts, %4 : index
    %6 = arith.addi %1, %5 : index
    %7 = arith.constant 1 : index
    %8 = arith.subi %6, %7 : index
    %9 = arith.floordivsi %8, %5 : index
    %10 = arith.constant 256 : index
    %segment = arith.muli %9, %10 : index
    %segments = arith.muli %parts, %3 : index
    graph.bind chunk_segments = %segments
    %11 = graph.alloc : !graph.tensor<[chunk_segments, D], f32>
    tile.kernel %segment_1 in chunk_segments by 1 {
      %segment_2 = tile.first %segment_1
      %12 = graph.view %11[%segment_2, :]
      tile.kernel %i in D by 4096 {
        %13 = tile.map -> [%i] () {
          %14 = arith.constant 0.000000e+00 : f32
          graph.yield %14
        }
        %15 = tile.map %13 -> [%i]
        tile.store %15, %12[%i]
      }
      %16 = arith.muli %segment_2, %segment : index
      %17 = arith.minsi %16, %1 : index
      %18 = arith.addi %segment_2, %7 : index
      %19 = arith.muli %18, %segment : index
      %20 = arith.minsi %19, %1 : index
      %21 = arith.subi %20, %17 : index
      %22 = arith.addi %21, %10 : index
      %23 = arith.subi %22, %7 : index
      %chunks = arith.floordivsi %23, %10 : index
      %24 = arith.constant 0 : index
      scf.for %number = %24 to %chunks step %7 {
        %25 = arith.muli %number, %10 : index
        %start = arith.addi %17, %25 : index
        %rest = arith.subi %20, %start : index
        graph.bind chunk = %rest max 256
        %ids_1 = graph.view %ids[%start +: chunk]
        tile.kernel %i_1 in D by 1024 {
          %26 = tile.iota %i_1
          %27 = tile.load %12[%i_1]
          %28 = tile.fold %i_2 in chunk by 256 identity(0.000000e+00 : f32) {
            %ids_2 = tile.load %ids_1[%i_2]
            %29 = tile.map %ids_2 -> [%i_2] (%30) {
              %31 = arith.extsi %30 : i32 to i64
              %32 = arith.index_cast %31 : i64 to index
              graph.yield %32
            }
            %33 = tile.map %29, %26 -> [%i_2, %i_1] (%34, %35) {
              %36 = graph.read %table[%34, %35]
              graph.yield %36
            }
            %37 = tile.reduce add %33 -> [%i_1]
            graph.yield %37
          } combine(%earlier, %later) {
            %38 = tile.map arith.addf %earlier, %later -> [%i_1]
            graph.yield %38
          }
          %39 = tile.map arith.addf %27, %28 -> [%i_1]
          %40 = tile.map %39 -> [%i_1]
          tile.store %40, %12[%i_1]
        }
      }
    }
    tile.kernel %i_3 in D by 4096 {
      %41 = tile.map -> [%i_3] () {
        %42 = arith.constant 0.000000e+00 : f32
        graph.yield %42
      }
      %43 = tile.map %41 -> [%i_3]
      tile.store %43, %0[%i_3]
    }
    %44 = arith.constant 0 : index
    scf.for %segment_3 = %44 to %segments step %7 {
      %45 = graph.view %11[%segment_3, :]
      tile.kernel %i_4 in D by 4096 {
        %46 = tile.load %45[%i_4]
        %47 = tile.load %0[%i_4]
        %48 = tile.map arith.addf %47, %46 -> [%i_4]
        %49 = tile.map %48 -> [%i_4]
        tile.store %49, %0[%i_4]
      }
    }
    tile.kernel %i0 in D by 4096 {
      %50 = tile.load %0[%i0]
      %51 = tile.map %50 -> [%i0]
      tile.store %51, %out[%i0]
    }
    func.return
  }
}

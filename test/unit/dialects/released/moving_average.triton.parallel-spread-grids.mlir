builtin.module {
  func.func @moving_average(%x: !graph.tensor<[B, T], f32>, %out: !graph.tensor<[B, T], f32> {kopt.out}) {
    %0 = arith.constant 1.000000e+00 : f32
    %1 = arith.constant 0.000000e+00 : f32
    %2 = arith.constant 0 : index
    %3 = arith.constant 1 : index
    %4 = graph.extent T
    %5 = graph.workers
    %6 = graph.extent B
    %7 = arith.maxsi %6, %3 : index
    %8 = arith.addi %5, %7 : index
    %9 = arith.subi %8, %3 : index
    %10 = arith.floordivsi %9, %7 : index
    %11 = arith.constant 32 : index
    %12 = arith.minsi %10, %11 : index
    %13 = arith.constant 2 : index
    %parts = arith.maxsi %12, %13 : index
    %last = arith.subi %parts, %3 : index
    %14 = arith.constant 8192 : index
    %15 = arith.muli %parts, %14 : index
    %16 = arith.addi %4, %15 : index
    %17 = arith.subi %16, %3 : index
    %18 = arith.floordivsi %17, %15 : index
    %19 = arith.constant 4096 : index
    %segment = arith.muli %18, %19 : index
    %segments = arith.muli %last, %13 : index
    graph.bind chunk_segments = %segments
    graph.bind chunk_parts = %parts
    %20 = graph.alloc : !graph.tensor<[B, chunk_segments], f32>
    %21 = graph.alloc : !graph.tensor<[B, chunk_segments], f32>
    tile.kernel %b in B by 1 {
      %b_1 = tile.first %b
      %22 = graph.view %x[%b_1, :]
      %23 = tile.first %b
      %24 = graph.view %20[%23, :]
      %25 = tile.first %b
      %26 = graph.view %21[%25, :]
      tile.kernel %segment_1 in chunk_segments by 1 {
        %segment_2 = tile.first %segment_1
        %27 = graph.view %24[%segment_2]
        %28 = graph.view %26[%segment_2]
        graph.write %27[] = %0
        graph.write %28[] = %1
        %29 = arith.muli %segment_2, %segment : index
        %30 = arith.minsi %29, %4 : index
        %31 = arith.addi %segment_2, %3 : index
        %32 = arith.muli %31, %segment : index
        %33 = arith.minsi %32, %4 : index
        %34 = arith.subi %33, %30 : index
        %35 = arith.addi %34, %19 : index
        %36 = arith.subi %35, %3 : index
        %chunks = arith.floordivsi %36, %19 : index
        scf.for %number = %2 to %chunks step %3 {
          %37 = arith.muli %number, %19 : index
          %start = arith.addi %30, %37 : index
          %rest = arith.subi %33, %start : index
          graph.bind chunk = %rest max 4096
          %gain = graph.alloc : !graph.tensor<[chunk], f32>
          tile.kernel %i in chunk by 1024 {
            %gain_1 = tile.map -> [%i] () {
              %38 = arith.constant 7.500000e-01 : f32
              graph.yield %38
            }
            tile.store %gain_1, %gain[%i]
          }
          %39 = graph.view %22[%start +: chunk]
          %bias = graph.alloc : !graph.tensor<[chunk], f32>
          tile.kernel %i_1 in chunk by 1024 {
            %40 = tile.load %39[%i_1]
            %bias_1 = tile.map %40 -> [%i_1] (%41) {
              %42 = arith.constant 2.500000e-01 : f32
              %43 = arith.mulf %41, %42 : f32
              graph.yield %43
            }
            tile.store %bias_1, %bias[%i_1]
          }
          %gain_2 = graph.alloc : !graph.tensor<[], f32>
          tile.kernel {
            %44 = tile.load %27[]
            tile.store %44, %gain_2[]
          }
          %bias_2 = graph.alloc : !graph.tensor<[], f32>
          tile.kernel {
            %45 = tile.load %28[]
            tile.store %45, %bias_2[]
          }
          %chunk = graph.extent chunk
          %running = graph.alloc : !graph.tensor<[], f32>
          %running_1 = graph.alloc : !graph.tensor<[], f32>
          graph.write %running[] = %0
          graph.write %running_1[] = %1
          scf.for %t = %2 to %chunk step %3 {
            %46 = graph.read %running[]
            %47 = graph.read %running_1[]
            %48 = graph.read %gain[%t]
            %49 = graph.read %bias[%t]
            %50 = arith.mulf %46, %48 : f32
            %51 = arith.mulf %47, %48 : f32
            %52 = arith.addf %51, %49 : f32
            graph.write %running[] = %50
            graph.write %running_1[] = %52
          }
          %53 = graph.read %running[]
          %54 = graph.read %running_1[]
          %55 = graph.read %gain_2[]
          %56 = graph.read %bias_2[]
          %57 = arith.mulf %55, %53 : f32
          %58 = arith.mulf %56, %53 : f32
          %59 = arith.addf %58, %54 : f32
          graph.write %27[] = %57
          graph.write %28[] = %59
        }
      }
    }
    tile.kernel %b_2 in B by 1 {
      %b_3 = tile.first %b_2
      %60 = graph.view %x[%b_3, :]
      %61 = graph.view %out[%b_3, :]
      %62 = tile.first %b_2
      %63 = graph.view %20[%62, :]
      %64 = tile.first %b_2
      %65 = graph.view %21[%64, :]
      tile.kernel %part in chunk_parts by 1 {
        %part_1 = tile.first %part
        %first = arith.muli %part_1, %13 : index
        %gain_3 = graph.alloc : !graph.tensor<[], f32>
        %bias_3 = graph.alloc : !graph.tensor<[], f32>
        graph.write %gain_3[] = %0
        graph.write %bias_3[] = %1
        scf.for %segment_3 = %2 to %first step %3 {
          %66 = graph.view %63[%segment_3]
          %67 = graph.view %65[%segment_3]
          %gain_4 = graph.alloc : !graph.tensor<[], f32>
          tile.kernel {
            %68 = tile.load %66[]
            tile.store %68, %gain_4[]
          }
          %bias_4 = graph.alloc : !graph.tensor<[], f32>
          tile.kernel {
            %69 = tile.load %67[]
            tile.store %69, %bias_4[]
          }
          %gain_5 = graph.alloc : !graph.tensor<[], f32>
          tile.kernel {
            %gain_6 = tile.load %gain_3[]
            tile.store %gain_6, %gain_5[]
          }
          %bias_5 = graph.alloc : !graph.tensor<[], f32>
          tile.kernel {
            %bias_6 = tile.load %bias_3[]
            tile.store %bias_6, %bias_5[]
          }
          %70 = graph.read %gain_4[]
          %71 = graph.read %bias_4[]
          %72 = graph.read %gain_5[]
          %73 = graph.read %bias_5[]
          %74 = arith.mulf %72, %70 : f32
          %75 = arith.mulf %73, %70 : f32
          %76 = arith.addf %75, %71 : f32
          graph.write %gain_3[] = %74
          graph.write %bias_3[] = %76
        }
        %77 = arith.muli %first, %segment : index
        %78 = arith.minsi %77, %4 : index
        %79 = arith.addi %first, %13 : index
        %80 = arith.muli %79, %segment : index
        %81 = arith.minsi %80, %4 : index
        %82 = arith.subi %81, %78 : index
        %83 = arith.addi %82, %19 : index
        %84 = arith.subi %83, %3 : index
        %chunks_1 = arith.floordivsi %84, %19 : index
        scf.for %number_1 = %2 to %chunks_1 step %3 {
          %85 = arith.muli %number_1, %19 : index
          %start_1 = arith.addi %78, %85 : index
          %rest_1 = arith.subi %81, %start_1 : index
          graph.bind chunk = %rest_1 max 4096
          %gain_7 = graph.alloc : !graph.tensor<[chunk], f32>
          tile.kernel %i_2 in chunk by 1024 {
            %gain_8 = tile.map -> [%i_2] () {
              %86 = arith.constant 7.500000e-01 : f32
              graph.yield %86
            }
            tile.store %gain_8, %gain_7[%i_2]
          }
          %87 = graph.view %60[%start_1 +: chunk]
          %bias_7 = graph.alloc : !graph.tensor<[chunk], f32>
          tile.kernel %i_3 in chunk by 1024 {
            %88 = tile.load %87[%i_3]
            %bias_8 = tile.map %88 -> [%i_3] (%89) {
              %90 = arith.constant 2.500000e-01 : f32
              %91 = arith.mulf %89, %90 : f32
              graph.yield %91
            }
            tile.store %bias_8, %bias_7[%i_3]
          }
          %gain_9 = graph.alloc : !graph.tensor<[], f32>
          tile.kernel {
            %gain_10 = tile.load %gain_3[]
            tile.store %gain_10, %gain_9[]
          }
          %bias_9 = graph.alloc : !graph.tensor<[], f32>
          tile.kernel {
            %bias_10 = tile.load %bias_3[]
            tile.store %bias_10, %bias_9[]
          }
          %chunk_1 = graph.extent chunk
          %92 = graph.read %gain_9[]
          %93 = graph.read %bias_9[]
          %running_2 = graph.alloc : !graph.tensor<[], f32>
          %running_3 = graph.alloc : !graph.tensor<[], f32>
          graph.write %running_2[] = %92
          graph.write %running_3[] = %93
          %94 = graph.alloc : !graph.tensor<[chunk], f32>
          %95 = graph.alloc : !graph.tensor<[chunk], f32>
          scf.for %t_1 = %2 to %chunk_1 step %3 {
            %96 = graph.read %running_2[]
            %97 = graph.read %running_3[]
            %98 = graph.read %gain_7[%t_1]
            %99 = graph.read %bias_7[%t_1]
            %100 = arith.mulf %96, %98 : f32
            %101 = arith.mulf %97, %98 : f32
            %102 = arith.addf %101, %99 : f32
            graph.write %94[%t_1] = %100
            graph.write %95[%t_1] = %102
            graph.write %running_2[] = %100
            graph.write %running_3[] = %102
          }
          %103 = graph.read %running_2[]
          %104 = graph.read %running_3[]
          %105 = graph.view %61[%start_1 +: chunk]
          tile.kernel %i0 in chunk by 1024 {
            %106 = tile.load %95[%i0]
            %107 = tile.map %106 -> [%i0]
            tile.store %107, %105[%i0]
          }
          graph.write %gain_3[] = %103
          graph.write %bias_3[] = %104
        }
      }
    }
    func.return
  }
}

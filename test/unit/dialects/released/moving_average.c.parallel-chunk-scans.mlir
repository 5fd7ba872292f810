builtin.module {
  func.func @moving_average(%x: !graph.tensor<[B, T], f32>, %out: !graph.tensor<[B, T], f32> {kopt.out}) {
    %0 = arith.constant 0 : index
    %1 = graph.extent B
    %2 = arith.constant 1 : index
    scf.for %b = %0 to %1 step %2 {
      %3 = graph.view %x[%b, :]
      %4 = arith.constant 1.000000e+00 : f32
      %5 = arith.constant 0.000000e+00 : f32
      %6 = graph.map -> [] () {
        graph.yield %4
      }
      %7 = graph.map -> [] () {
        graph.yield %5
      }
      %8 = graph.map -> [] () {
        graph.yield %4
      }
      %9 = graph.map -> [] () {
        graph.yield %5
      }
      %10 = arith.constant 0 : index
      %11 = arith.constant 1 : index
      %12 = arith.constant 0 : index
      %13 = arith.constant 1 : index
      %14 = graph.view %out[%b, :]
      %15 = graph.extent T
      %16 = graph.workers
      %17 = arith.constant 2 : index
      %parts = arith.maxsi %16, %17 : index
      %18 = arith.constant 1 : index
      %last = arith.subi %parts, %18 : index
      %19 = arith.constant 8192 : index
      %20 = arith.muli %parts, %19 : index
      %21 = arith.addi %15, %20 : index
      %22 = arith.constant 1 : index
      %23 = arith.subi %21, %22 : index
      %24 = arith.floordivsi %23, %20 : index
      %25 = arith.constant 4096 : index
      %segment = arith.muli %24, %25 : index
      %26 = arith.constant 2 : index
      %segments = arith.muli %last, %26 : index
      graph.bind chunk_segments = %segments
      %27 = graph.alloc : !graph.tensor<[chunk_segments], f32>
      %28 = graph.alloc : !graph.tensor<[chunk_segments], f32>
      graph.parallel %segment_1 in chunk_segments {
        %29 = graph.view %27[%segment_1]
        %30 = graph.view %28[%segment_1]
        graph.store %6, %29
        graph.store %7, %30
        %31 = arith.muli %segment_1, %segment : index
        %32 = arith.minsi %31, %15 : index
        %33 = arith.constant 1 : index
        %34 = arith.addi %segment_1, %33 : index
        %35 = arith.muli %34, %segment : index
        %36 = arith.minsi %35, %15 : index
        %37 = arith.subi %36, %32 : index
        %38 = arith.constant 4096 : index
        %39 = arith.addi %37, %38 : index
        %40 = arith.constant 1 : index
        %41 = arith.subi %39, %40 : index
        %chunks = arith.floordivsi %41, %38 : index
        %42 = arith.constant 0 : index
        %43 = arith.constant 1 : index
        scf.for %number = %42 to %chunks step %43 {
          %44 = arith.constant 4096 : index
          %45 = arith.muli %number, %44 : index
          %start = arith.addi %32, %45 : index
          %rest = arith.subi %36, %start : index
          graph.bind chunk = %rest max 4096
          %46 = graph.iota chunk
          %47 = graph.map %46[i] -> [i] (%48) {
            %49 = arith.addi %48, %start : index
            graph.yield %49
          }
          %gain = graph.map %47[i] -> [i] (%50) {
            %51 = arith.constant 7.500000e-01 : f32
            graph.yield %51
          }
          %52 = graph.view %3[%start +: chunk]
          %bias = graph.map %52[i] -> [i] (%53) {
            %54 = arith.constant 2.500000e-01 : f32
            %55 = arith.mulf %53, %54 : f32
            graph.yield %55
          }
          %gain_1 = graph.load %29
          %bias_1 = graph.load %30
          %chunk = graph.extent chunk
          %running = graph.alloc : !graph.tensor<[], f32>
          %running_1 = graph.alloc : !graph.tensor<[], f32>
          graph.write %running[] = %4
          graph.write %running_1[] = %5
          scf.for %t = %10 to %chunk step %11 {
            %56 = graph.read %running[]
            %57 = graph.read %running_1[]
            %58 = graph.read %gain[%t]
            %59 = graph.read %bias[%t]
            %60 = arith.mulf %56, %58 : f32
            %61 = arith.mulf %57, %58 : f32
            %62 = arith.addf %61, %59 : f32
            graph.write %running[] = %60
            graph.write %running_1[] = %62
          }
          %63 = graph.read %running[]
          %64 = graph.read %running_1[]
          %gain_2 = graph.map -> [] () {
            graph.yield %63
          }
          %bias_2 = graph.map -> [] () {
            graph.yield %64
          }
          %65 = graph.read %gain_1[]
          %66 = graph.read %bias_1[]
          %67 = graph.read %gain_2[]
          %68 = graph.read %bias_2[]
          %69 = arith.mulf %65, %67 : f32
          %70 = arith.mulf %66, %67 : f32
          %71 = arith.addf %70, %68 : f32
          %72 = graph.map -> [] () {
            graph.yield %69
          }
          %73 = graph.map -> [] () {
            graph.yield %71
          }
          graph.store %72, %29
          graph.store %73, %30
        }
      }
      graph.bind chunk_parts = %parts
      graph.parallel %part in chunk_parts {
        %74 = arith.constant 2 : index
        %first = arith.muli %part, %74 : index
        %gain_3 = graph.alloc : !graph.tensor<[], f32>
        %bias_3 = graph.alloc : !graph.tensor<[], f32>
        graph.store %8, %gain_3
        graph.store %9, %bias_3
        %75 = arith.constant 0 : index
        %76 = arith.constant 1 : index
        scf.for %segment_2 = %75 to %first step %76 {
          %77 = graph.view %27[%segment_2]
          %78 = graph.view %28[%segment_2]
          %gain_4 = graph.load %77
          %bias_4 = graph.load %78
          %gain_5 = graph.load %gain_3
          %bias_5 = graph.load %bias_3
          %79 = graph.read %gain_4[]
          %80 = graph.read %bias_4[]
          %81 = graph.read %gain_5[]
          %82 = graph.read %bias_5[]
          %83 = arith.mulf %81, %79 : f32
          %84 = arith.mulf %82, %79 : f32
          %85 = arith.addf %84, %80 : f32
          %86 = graph.map -> [] () {
            graph.yield %83
          }
          %87 = graph.map -> [] () {
            graph.yield %85
          }
          graph.store %86, %gain_3
          graph.store %87, %bias_3
        }
        %88 = arith.muli %first, %segment : index
        %89 = arith.minsi %88, %15 : index
        %90 = arith.constant 2 : index
        %91 = arith.addi %first, %90 : index
        %92 = arith.muli %91, %segment : index
        %93 = arith.minsi %92, %15 : index
        %94 = arith.subi %93, %89 : index
        %95 = arith.constant 4096 : index
        %96 = arith.addi %94, %95 : index
        %97 = arith.constant 1 : index
        %98 = arith.subi %96, %97 : index
        %chunks_1 = arith.floordivsi %98, %95 : index
        %99 = arith.constant 0 : index
        %100 = arith.constant 1 : index
        scf.for %number_1 = %99 to %chunks_1 step %100 {
          %101 = arith.constant 4096 : index
          %102 = arith.muli %number_1, %101 : index
          %start_1 = arith.addi %89, %102 : index
          %rest_1 = arith.subi %93, %start_1 : index
          graph.bind chunk = %rest_1 max 4096
          %103 = graph.iota chunk
          %104 = graph.map %103[i] -> [i] (%105) {
            %106 = arith.addi %105, %start_1 : index
            graph.yield %106
          }
          %gain_6 = graph.map %104[i] -> [i] (%107) {
            %108 = arith.constant 7.500000e-01 : f32
            graph.yield %108
          }
          %109 = graph.view %3[%start_1 +: chunk]
          %bias_6 = graph.map %109[i] -> [i] (%110) {
            %111 = arith.constant 2.500000e-01 : f32
            %112 = arith.mulf %110, %111 : f32
            graph.yield %112
          }
          %gain_7 = graph.load %gain_3
          %bias_7 = graph.load %bias_3
          %chunk_1 = graph.extent chunk
          %113 = graph.read %gain_7[]
          %114 = graph.read %bias_7[]
          %running_2 = graph.alloc : !graph.tensor<[], f32>
          %running_3 = graph.alloc : !graph.tensor<[], f32>
          graph.write %running_2[] = %113
          graph.write %running_3[] = %114
          %115 = graph.alloc : !graph.tensor<[chunk], f32>
          %116 = graph.alloc : !graph.tensor<[chunk], f32>
          scf.for %t_1 = %12 to %chunk_1 step %13 {
            %117 = graph.read %running_2[]
            %118 = graph.read %running_3[]
            %119 = graph.read %gain_6[%t_1]
            %120 = graph.read %bias_6[%t_1]
            %121 = arith.mulf %117, %119 : f32
            %122 = arith.mulf %118, %119 : f32
            %123 = arith.addf %122, %120 : f32
            graph.write %115[%t_1] = %121
            graph.write %116[%t_1] = %123
            graph.write %running_2[] = %121
            graph.write %running_3[] = %123
          }
          %124 = graph.read %running_2[]
          %125 = graph.read %running_3[]
          %126 = graph.load %116
          %127 = graph.map -> [] () {
            graph.yield %124
          }
          %128 = graph.map -> [] () {
            graph.yield %125
          }
          %129 = graph.view %14[%start_1 +: chunk]
          graph.store %126, %129
          graph.store %127, %gain_3
          graph.store %128, %bias_3
        }
      }
    }
    func.return
  }
}

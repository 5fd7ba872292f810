builtin.module {
  func.func @attention(%q: !graph.tensor<[ni, nk], f32>, %k: !graph.tensor<[nj, nk], f32>, %v: !graph.tensor<[nj, ne], f32>) -> !graph.tensor<[ni, ne], f32> {
    %out = graph.alloc : !graph.tensor<[ni, ne], f32>
    %0 = arith.constant 1 : index
    %1 = graph.extent ni
    %2 = arith.constant 64 : index
    %3 = arith.addi %1, %2 : index
    %4 = arith.constant 1 : index
    %5 = arith.subi %3, %4 : index
    %6 = arith.floordivsi %5, %2 : index
    %7 = arith.muli %0, %6 : index
    %8 = graph.extent ne
    %9 = arith.constant 512 : index
    %10 = arith.addi %8, %9 : index
    %11 = arith.constant 1 : index
    %12 = arith.subi %10, %11 : index
    %13 = arith.floordivsi %12, %9 : index
    %14 = arith.muli %7, %13 : index
    %15 = arith.constant 1 : index
    %points = arith.maxsi %14, %15 : index
    %16 = graph.extent nj
    %17 = graph.workers
    %18 = arith.constant 2 : index
    %19 = arith.muli %17, %18 : index
    %20 = arith.addi %19, %points : index
    %21 = arith.constant 1 : index
    %22 = arith.subi %20, %21 : index
    %23 = arith.floordivsi %22, %points : index
    %24 = arith.constant 128 : index
    %25 = arith.muli %23, %24 : index
    %26 = arith.addi %16, %25 : index
    %27 = arith.constant 1 : index
    %28 = arith.subi %26, %27 : index
    %29 = arith.floordivsi %28, %25 : index
    %30 = arith.constant 1 : index
    %31 = arith.maxsi %29, %30 : index
    %32 = arith.constant 128 : index
    %step = arith.muli %31, %32 : index
    %33 = arith.addi %16, %step : index
    %34 = arith.constant 1 : index
    %35 = arith.subi %33, %34 : index
    %36 = arith.floordivsi %35, %step : index
    graph.bind parts = %36
    %peak_parts = graph.alloc : !graph.tensor<[parts, ni, ne], f32>
    %streamed_parts = graph.alloc : !graph.tensor<[parts, ni, ne], f32>
    %streamed_parts_1 = graph.alloc : !graph.tensor<[parts, ni, ne], f32>
    tile.kernel %i in ni by 64 lanes, %e in ne by 512, %part in parts by 1 {
      %37 = tile.first %part
      %start = arith.muli %37, %step : index
      %stop = arith.addi %start, %step : index
      %peak, %streamed, %streamed_1 = tile.fold %j in nj by 128 identity(0xff800000 : f32, 0.000000e+00 : f32, 0.000000e+00 : f32) {
        %38 = tile.first %j
        %39 = arith.cmpi slt, %38, %start : index
        %40 = arith.cmpi sge, %38, %stop : index
        %41 = arith.ori %39, %40 : i1
        tile.skip %41
        %scores = tile.fold %k_1 in nk by 128 identity(0.000000e+00 : f32) {
          %q_1 = tile.load %q[%i, %k_1]
          %k_2 = tile.load %k[%j, %k_1]
          %scores_1 = tile.dot %q_1, %k_2 -> [%j, %i]
          graph.yield %scores_1
        } combine(%earlier, %later) {
          %scores_2 = tile.map arith.addf %earlier, %later -> [%j, %i]
          graph.yield %scores_2
        }
        %peak_1 = tile.reduce max %scores -> [%i]
        %shift = tile.map %peak_1 -> [%i] (%42) {
          %43 = arith.constant -3.40282347e+38 : f32
          %44 = arith.maximumf %42, %43 : f32
          graph.yield %44
        }
        %weight = tile.map %scores, %shift -> [%j, %i] (%45, %46) {
          %47 = arith.subf %45, %46 : f32
          %48 = math.exp %47 fastmath<afn> : f32
          graph.yield %48
        }
        %total = tile.reduce add %weight -> [%i]
        %v_1 = tile.load %v[%j, %e]
        %total_1 = tile.dot %weight, %v_1 -> [%e, %i]
        graph.yield %peak_1, %total, %total_1
      } combine(%earlier_1, %earlier_2, %earlier_3, %later_1, %later_2, %later_3) {
        %peak_2 = tile.map arith.maximumf %earlier_1, %later_1 -> [%i]
        %shift_1 = tile.map %peak_2 -> [%i] (%49) {
          %50 = arith.constant -3.40282347e+38 : f32
          %51 = arith.maximumf %49, %50 : f32
          graph.yield %51
        }
        %rescale = tile.map %earlier_1, %shift_1 -> [%i] (%52, %53) {
          %54 = arith.subf %52, %53 : f32
          %55 = math.exp %54 fastmath<afn> : f32
          graph.yield %55
        }
        %rescale_1 = tile.map %later_1, %shift_1 -> [%i] (%56, %57) {
          %58 = arith.subf %56, %57 : f32
          %59 = math.exp %58 fastmath<afn> : f32
          graph.yield %59
        }
        %total_2 = tile.map %earlier_2, %rescale, %later_2, %rescale_1 -> [%i] (%60, %61, %62, %63) {
          %64 = arith.mulf %60, %61 : f32
          %65 = arith.mulf %62, %63 : f32
          %66 = arith.addf %64, %65 : f32
          graph.yield %66
        }
        %total_3 = tile.map %earlier_3, %rescale, %later_3, %rescale_1 -> [%e, %i] (%67, %68, %69, %70) {
          %71 = arith.mulf %67, %68 : f32
          %72 = arith.mulf %69, %70 : f32
          %73 = arith.addf %71, %72 : f32
          graph.yield %73
        }
        graph.yield %peak_2, %total_2, %total_3
      }
      %peak_3 = tile.map %peak -> [%part, %i, %e]
      tile.store %peak_3, %peak_parts[%part, %i, %e]
      %streamed_2 = tile.map %streamed -> [%part, %i, %e]
      tile.store %streamed_2, %streamed_parts[%part, %i, %e]
      %streamed_3 = tile.map %streamed_1 -> [%part, %i, %e]
      tile.store %streamed_3, %streamed_parts_1[%part, %i, %e]
    }
    tile.kernel %i_1 in ni by 64 lanes, %e_1 in ne by 512 {
      %peak_4, %streamed_4, %streamed_5 = tile.fold %part_1 in parts by 1 identity(0xff800000 : f32, 0.000000e+00 : f32, 0.000000e+00 : f32) {
        %peak_5 = tile.load %peak_parts[%part_1, %i_1, %e_1]
        %peak_6 = tile.reduce max %peak_5 -> [%i_1]
        %streamed_6 = tile.load %streamed_parts[%part_1, %i_1, %e_1]
        %streamed_7 = tile.reduce max %streamed_6 -> [%i_1]
        %streamed_8 = tile.load %streamed_parts_1[%part_1, %i_1, %e_1]
        %streamed_9 = tile.reduce max %streamed_8 -> [%e_1, %i_1]
        graph.yield %peak_6, %streamed_7, %streamed_9
      } combine(%earlier_4, %earlier_5, %earlier_6, %later_4, %later_5, %later_6) {
        %peak_7 = tile.map arith.maximumf %earlier_4, %later_4 -> [%i_1]
        %shift_2 = tile.map %peak_7 -> [%i_1] (%74) {
          %75 = arith.constant -3.40282347e+38 : f32
          %76 = arith.maximumf %74, %75 : f32
          graph.yield %76
        }
        %rescale_2 = tile.map %earlier_4, %shift_2 -> [%i_1] (%77, %78) {
          %79 = arith.subf %77, %78 : f32
          %80 = math.exp %79 fastmath<afn> : f32
          graph.yield %80
        }
        %rescale_3 = tile.map %later_4, %shift_2 -> [%i_1] (%81, %82) {
          %83 = arith.subf %81, %82 : f32
          %84 = math.exp %83 fastmath<afn> : f32
          graph.yield %84
        }
        %total_4 = tile.map %earlier_5, %rescale_2, %later_5, %rescale_3 -> [%i_1] (%85, %86, %87, %88) {
          %89 = arith.mulf %85, %86 : f32
          %90 = arith.mulf %87, %88 : f32
          %91 = arith.addf %89, %90 : f32
          graph.yield %91
        }
        %total_5 = tile.map %earlier_6, %rescale_2, %later_6, %rescale_3 -> [%e_1, %i_1] (%92, %93, %94, %95) {
          %96 = arith.mulf %92, %93 : f32
          %97 = arith.mulf %94, %95 : f32
          %98 = arith.addf %96, %97 : f32
          graph.yield %98
        }
        graph.yield %peak_7, %total_4, %total_5
      }
      %correction = tile.map %peak_4, %peak_4 -> [%i_1] (%99, %100) {
        %101 = arith.subf %99, %100 : f32
        %102 = math.exp %101 : f32
        graph.yield %102
      }
      %product = tile.map arith.mulf %streamed_4, %correction -> [%i_1]
      %total_6 = tile.map %product -> [%i_1] (%103) {
        %104 = graph.extent nj
        %105 = arith.constant 0 : index
        %106 = arith.cmpi eq, %104, %105 : index
        %107 = arith.constant 0.000000e+00 : f32
        %108 = arith.select %106, %107, %103 : f32
        graph.yield %108
      }
      %product_1 = tile.map arith.mulf %streamed_5, %correction -> [%e_1, %i_1]
      %quotient = tile.map arith.divf %product_1, %total_6 -> [%e_1, %i_1]
      %out_1 = tile.map %quotient -> [%e_1, %i_1] (%109) {
        %110 = graph.extent nj
        %111 = arith.constant 0 : index
        %112 = arith.cmpi eq, %110, %111 : index
        %113 = arith.constant 0.000000e+00 : f32
        %114 = arith.select %112, %113, %109 : f32
        graph.yield %114
      }
      tile.store %out_1, %out[%i_1, %e_1]
    }
    func.return %out : !graph.tensor<[ni, ne], f32>
  }
}

builtin.module {
  func.func @attention(%q: !graph.tensor<[ni, nk], f32>, %k: !graph.tensor<[nj, nk], f32>, %v: !graph.tensor<[nj, ne], f32>) -> !graph.tensor<[ni, ne], f32> {
    %out = graph.alloc : !graph.tensor<[ni, ne], f32>
    tile.kernel %i in ni by 64 lanes, %e in ne by 128 {
      %peak = tile.map -> [%i] () {
        %0 = arith.constant 0xff800000 : f32
        graph.yield %0
      }
      %streamed = tile.map -> [%i] () {
        %1 = arith.constant 0.000000e+00 : f32
        graph.yield %1
      }
      %streamed_1 = tile.map -> [%e, %i] () {
        %2 = arith.constant 0.000000e+00 : f32
        graph.yield %2
      }
      %peak_1, %streamed_2, %streamed_3 = tile.for %j in nj by 16 carry(%peak_2 = %peak, %streamed_4 = %streamed, %streamed_5 = %streamed_1) {
        %scores = tile.map -> [%j, %i] () {
          %3 = arith.constant 0.000000e+00 : f32
          graph.yield %3
        }
        %scores_1 = tile.for %k_1 in nk by 16 carry(%scores_2 = %scores) {
          %q_1 = tile.load %q[%i, %k_1]
          %k_2 = tile.load %k[%j, %k_1]
          %scores_3 = tile.dot %q_1, %k_2, %scores_2 -> [%j, %i]
          graph.yield %scores_3
        }
        %peak_3 = tile.reduce max %scores_1 -> [%i]
        %shift = tile.map %peak_3 -> [%i] (%4) {
          %5 = arith.constant -3.40282347e+38 : f32
          %6 = arith.maximumf %4, %5 : f32
          graph.yield %6
        }
        %weight = tile.map %scores_1, %shift -> [%j, %i] (%7, %8) {
          %9 = arith.subf %7, %8 : f32
          %10 = math.exp %9 fastmath<afn> : f32
          graph.yield %10
        }
        %total = tile.reduce add %weight -> [%i]
        %v_1 = tile.load %v[%j, %e]
        %total_1 = tile.dot %weight, %v_1 -> [%e, %i]
        %peak_4 = tile.map arith.maximumf %peak_2, %peak_3 -> [%i]
        %shift_1 = tile.map %peak_4 -> [%i] (%11) {
          %12 = arith.constant -3.40282347e+38 : f32
          %13 = arith.maximumf %11, %12 : f32
          graph.yield %13
        }
        %rescale = tile.map %peak_2, %shift_1 -> [%i] (%14, %15) {
          %16 = arith.subf %14, %15 : f32
          %17 = math.exp %16 fastmath<afn> : f32
          graph.yield %17
        }
        %rescale_1 = tile.map %peak_3, %shift_1 -> [%i] (%18, %19) {
          %20 = arith.subf %18, %19 : f32
          %21 = math.exp %20 fastmath<afn> : f32
          graph.yield %21
        }
        %total_2 = tile.map %streamed_4, %rescale, %total, %rescale_1 -> [%i] (%22, %23, %24, %25) {
          %26 = arith.mulf %22, %23 : f32
          %27 = arith.mulf %24, %25 : f32
          %28 = arith.addf %26, %27 : f32
          graph.yield %28
        }
        %total_3 = tile.map %streamed_5, %rescale, %total_1, %rescale_1 -> [%e, %i] (%29, %30, %31, %32) {
          %33 = arith.mulf %29, %30 : f32
          %34 = arith.mulf %31, %32 : f32
          %35 = arith.addf %33, %34 : f32
          graph.yield %35
        }
        graph.yield %peak_4, %total_2, %total_3
      }
      %correction = tile.map %peak_1, %peak_1 -> [%i] (%36, %37) {
        %38 = arith.subf %36, %37 : f32
        %39 = math.exp %38 : f32
        graph.yield %39
      }
      %total_4 = tile.map %streamed_2, %correction -> [%i] (%40, %41) {
        %product = arith.mulf %40, %41 : f32
        %42 = graph.extent nj
        %43 = arith.constant 0 : index
        %44 = arith.cmpi eq, %42, %43 : index
        %45 = arith.constant 0.000000e+00 : f32
        %46 = arith.select %44, %45, %product : f32
        graph.yield %46
      }
      %out_1 = tile.map %total_4, %streamed_3, %correction -> [%e, %i] (%47, %48, %49) {
        %product_1 = arith.mulf %48, %49 : f32
        %quotient = arith.divf %product_1, %47 : f32
        %50 = graph.extent nj
        %51 = arith.constant 0 : index
        %52 = arith.cmpi eq, %50, %51 : index
        %53 = arith.constant 0.000000e+00 : f32
        %54 = arith.select %52, %53, %quotient : f32
        graph.yield %54
      }
      tile.store %out_1, %out[%i, %e]
    }
    func.return %out : !graph.tensor<[ni, ne], f32>
  }
}

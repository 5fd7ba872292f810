builtin.module {
  func.func @attention(%q: !graph.tensor<[ni, 16], f32>, %k: !graph.tensor<[nj, 16], f32>, %v: !graph.tensor<[nj, ne], f32>) -> !graph.tensor<[ni, ne], f32> attributes {kopt.likely_at_most = {ni = 8 : i64}} {
    %out = graph.alloc : !graph.tensor<[ni, ne], f32>
    tile.kernel %i in ni by 8, %e in ne by 512 lanes {
      %peak = tile.map -> [%i] () {
        %0 = arith.constant 0xff800000 : f32
        graph.yield %0
      }
      %streamed = tile.map -> [%i] () {
        %1 = arith.constant 0.000000e+00 : f32
        graph.yield %1
      }
      %streamed_1 = tile.map -> [%i, %e] () {
        %2 = arith.constant 0.000000e+00 : f32
        graph.yield %2
      }
      tile.for %k_1 in 16 by 16 {
        %q_1 = tile.load %q[%i, %k_1]
        %peak_1, %streamed_2, %streamed_3 = tile.for %j in nj by 128 carry(%peak_2 = %peak, %streamed_4 = %streamed, %streamed_5 = %streamed_1) {
          %k_2 = tile.load %k[%j, %k_1]
          %scores = tile.dot %q_1, %k_2 -> [%i, %j]
          %peak_3 = tile.reduce max %scores -> [%i]
          %shift = tile.map %peak_3 -> [%i] (%3) {
            %4 = arith.constant -3.40282347e+38 : f32
            %5 = arith.maximumf %3, %4 : f32
            graph.yield %5
          }
          %weight = tile.map %scores, %shift -> [%i, %j] (%6, %7) {
            %8 = arith.subf %6, %7 : f32
            %9 = math.exp %8 fastmath<afn> : f32
            graph.yield %9
          }
          %total = tile.reduce add %weight -> [%i]
          %v_1 = tile.load %v[%j, %e]
          %total_1 = tile.dot %weight, %v_1 -> [%i, %e]
          %peak_4 = tile.map arith.maximumf %peak_2, %peak_3 -> [%i]
          %shift_1 = tile.map %peak_4 -> [%i] (%10) {
            %11 = arith.constant -3.40282347e+38 : f32
            %12 = arith.maximumf %10, %11 : f32
            graph.yield %12
          }
          %rescale = tile.map %peak_2, %shift_1 -> [%i] (%13, %14) {
            %15 = arith.subf %13, %14 : f32
            %16 = math.exp %15 fastmath<afn> : f32
            graph.yield %16
          }
          %rescale_1 = tile.map %peak_3, %shift_1 -> [%i] (%17, %18) {
            %19 = arith.subf %17, %18 : f32
            %20 = math.exp %19 fastmath<afn> : f32
            graph.yield %20
          }
          %total_2 = tile.map %streamed_4, %rescale, %total, %rescale_1 -> [%i] (%21, %22, %23, %24) {
            %25 = arith.mulf %21, %22 : f32
            %26 = arith.mulf %23, %24 : f32
            %27 = arith.addf %25, %26 : f32
            graph.yield %27
          }
          %total_3 = tile.map %streamed_5, %rescale, %total_1, %rescale_1 -> [%i, %e] (%28, %29, %30, %31) {
            %32 = arith.mulf %28, %29 : f32
            %33 = arith.mulf %30, %31 : f32
            %34 = arith.addf %32, %33 : f32
            graph.yield %34
          }
          graph.yield %peak_4, %total_2, %total_3
        }
        %correction = tile.map %peak_1, %peak_1 -> [%i] (%35, %36) {
          %37 = arith.subf %35, %36 : f32
          %38 = math.exp %37 : f32
          graph.yield %38
        }
        %total_4 = tile.map %streamed_2, %correction -> [%i] (%39, %40) {
          %product = arith.mulf %39, %40 : f32
          %41 = graph.extent nj
          %42 = arith.constant 0 : index
          %43 = arith.cmpi eq, %41, %42 : index
          %44 = arith.constant 0.000000e+00 : f32
          %45 = arith.select %43, %44, %product : f32
          graph.yield %45
        }
        %out_1 = tile.map %total_4, %streamed_3, %correction -> [%i, %e] (%46, %47, %48) {
          %product_1 = arith.mulf %47, %48 : f32
          %quotient = arith.divf %product_1, %46 : f32
          %49 = graph.extent nj
          %50 = arith.constant 0 : index
          %51 = arith.cmpi eq, %49, %50 : index
          %52 = arith.constant 0.000000e+00 : f32
          %53 = arith.select %51, %52, %quotient : f32
          graph.yield %53
        }
        tile.store %out_1, %out[%i, %e]
      }
    }
    func.return %out : !graph.tensor<[ni, ne], f32>
  }
}

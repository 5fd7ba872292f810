builtin.module {
  func.func @attention(%q: !graph.tensor<[ni, nk], f32>, %k: !graph.tensor<[nj, nk], f32>, %v: !graph.tensor<[nj, ne], f32>) -> !graph.tensor<[ni, ne], f32> {
    %scores = graph.contract %q[i, k], %k[j, k] -> [i, j]
    %peak, %streamed, %streamed_1 = graph.fold %scores[i, j], %v[j, e] -> [i], [i], [i, e] over j as chunk identity(0xff800000 : f32, 0.000000e+00 : f32, 0.000000e+00 : f32) summarize(%part, %part_1) {
      %peak_1 = graph.reduce max %part[i, j] -> [i]
      %shift = graph.map %peak_1[i] -> [i] (%0) {
        %1 = arith.constant -3.40282347e+38 : f32
        %2 = arith.maximumf %0, %1 : f32
        graph.yield %2
      }
      %weight = graph.map %part[i, j], %shift[i] -> [i, j] (%3, %4) {
        %5 = arith.subf %3, %4 : f32
        %6 = math.exp %5 fastmath<afn> : f32
        graph.yield %6
      }
      %total = graph.reduce add %weight[i, j] -> [i]
      %total_1 = graph.contract %weight[i, j], %part_1[j, e] -> [i, e]
      graph.yield %peak_1, %total, %total_1
    } combine(%earlier, %earlier_1, %earlier_2, %later, %later_1, %later_2) {
      %peak_2 = graph.map arith.maximumf %earlier[i], %later[i] -> [i]
      %shift_1 = graph.map %peak_2[i] -> [i] (%7) {
        %8 = arith.constant -3.40282347e+38 : f32
        %9 = arith.maximumf %7, %8 : f32
        graph.yield %9
      }
      %rescale = graph.map %earlier[i], %shift_1[i] -> [i] (%10, %11) {
        %12 = arith.subf %10, %11 : f32
        %13 = math.exp %12 fastmath<afn> : f32
        graph.yield %13
      }
      %rescale_1 = graph.map %later[i], %shift_1[i] -> [i] (%14, %15) {
        %16 = arith.subf %14, %15 : f32
        %17 = math.exp %16 fastmath<afn> : f32
        graph.yield %17
      }
      %total_2 = graph.map %earlier_1[i], %rescale[i], %later_1[i], %rescale_1[i] -> [i] (%18, %19, %20, %21) {
        %22 = arith.mulf %18, %19 : f32
        %23 = arith.mulf %20, %21 : f32
        %24 = arith.addf %22, %23 : f32
        graph.yield %24
      }
      %total_3 = graph.map %earlier_2[i, e], %rescale[i], %later_2[i, e], %rescale_1[i] -> [i, e] (%25, %26, %27, %28) {
        %29 = arith.mulf %25, %26 : f32
        %30 = arith.mulf %27, %28 : f32
        %31 = arith.addf %29, %30 : f32
        graph.yield %31
      }
      graph.yield %peak_2, %total_2, %total_3
    }
    %correction = graph.map %peak[i], %peak[i] -> [i] (%32, %33) {
      %34 = arith.subf %32, %33 : f32
      %35 = math.exp %34 : f32
      graph.yield %35
    }
    %product = graph.map arith.mulf %streamed[i], %correction[i] -> [i]
    %total_4 = graph.map %product[i] -> [i] (%36) {
      %37 = graph.extent nj
      %38 = arith.constant 0 : index
      %39 = arith.cmpi eq, %37, %38 : index
      %40 = arith.constant 0.000000e+00 : f32
      %41 = arith.select %39, %40, %36 : f32
      graph.yield %41
    }
    %product_1 = graph.map arith.mulf %streamed_1[i, e], %correction[i] -> [i, e]
    %quotient = graph.map arith.divf %product_1[i, e], %total_4[i] -> [i, e]
    %out = graph.map %quotient[i, e] -> [i, e] (%42) {
      %43 = graph.extent nj
      %44 = arith.constant 0 : index
      %45 = arith.cmpi eq, %43, %44 : index
      %46 = arith.constant 0.000000e+00 : f32
      %47 = arith.select %45, %46, %42 : f32
      graph.yield %47
    }
    func.return %out : !graph.tensor<[ni, ne], f32>
  }
}

builtin.module {
  func.func @attention(%q: !graph.tensor<[ni, nk], f32>, %k: !graph.tensor<[nj, nk], f32>, %v: !graph.tensor<[nj, ne], f32>) -> !graph.tensor<[ni, ne], f32> {
    %out = graph.alloc : !graph.tensor<[ni, ne], f32>
    %ni = graph.extent ni
    %c31 = arith.constant 31 : index
    %0 = arith.addi %ni, %c31 : index
    %c32 = arith.constant 32 : index
    %1 = arith.floordivsi %0, %c32 : index
    %ne = graph.extent ne
    %c127 = arith.constant 127 : index
    %2 = arith.addi %ne, %c127 : index
    %c128 = arith.constant 128 : index
    %3 = arith.floordivsi %2, %c128 : index
    tile.kernel {
      tt.program chip any fidelity HiFi4 dst 4 x f32 {
        %peak = tt.buffer 2 x 1 x f32 from compute to compute
        %streamed = tt.buffer 2 x 1 x f32 from compute to compute
        %streamed_1 = tt.buffer 2 x 4 x f32 from compute to compute
        %scores = tt.buffer 1 x 2 x f32 from compute to compute
        %q_in = tt.buffer 1 x 2 x tf32 from reader to compute
        %k_in = tt.buffer 1 x 4 x tf32 from reader to compute
        %peak_1 = tt.buffer 1 x 1 x f32 from compute to compute
        %shift = tt.buffer 1 x 1 x f32 from compute to compute
        %weight = tt.buffer 1 x 2 x f32 from compute to compute
        %v_in = tt.buffer 1 x 8 x tf32 from reader to compute
        %weight_1 = tt.buffer 1 x 2 x tf32 from compute to compute
        %peak_2 = tt.buffer 1 x 1 x f32 from compute to compute
        %shift_1 = tt.buffer 1 x 1 x f32 from compute to compute
        %rescale = tt.buffer 1 x 1 x f32 from compute to compute
        %rescale_1 = tt.buffer 1 x 1 x f32 from compute to compute
        %correction = tt.buffer 1 x 1 x f32 from compute to compute
        %total = tt.buffer 1 x 1 x f32 from compute to compute
        %out_out = tt.buffer 1 x 4 x f32 from compute to writer
        tt.kernel whole {
          %c32_1 = arith.constant 32 : index
          %ni_1 = graph.extent ni
          %c128_1 = arith.constant 128 : index
          %ne_1 = graph.extent ne
          %4 = arith.constant 0xff800000 : f32
          %c0 = arith.constant 0 : index
          %5 = arith.constant 0.000000e+00 : f32
          %c31_1 = arith.constant 31 : index
          %c1 = arith.constant 1 : index
          %nj = graph.extent nj
          %c64 = arith.constant 64 : index
          %nk = graph.extent nk
          %c2 = arith.constant 2 : index
          %6 = arith.constant -3.40282347e+38 : f32
          %c4 = arith.constant 4 : index
          %7 = arith.cmpi eq, %nj, %c0 : index
          %8 = arith.select %7, %c1, %c0 : index
          tt.grid %9 in %1, %10 in %3 {
            %i = arith.muli %9, %c32_1 : index
            %11 = arith.subi %ni_1, %i : index
            %i_count = arith.minsi %11, %c32_1 : index
            %e = arith.muli %10, %c128_1 : index
            %12 = arith.subi %ne_1, %e : index
            %e_count = arith.minsi %12, %c128_1 : index
            tt.reserve %peak
            tt.acquire
            %r = tt.register
            tt.apply fill %4 -> %r
            tt.commit
            tt.pack %r -> %peak[%c0]
            tt.release
            tt.push %peak
            tt.wait %peak
            tt.reserve %streamed
            tt.acquire
            %r_1 = tt.register
            tt.apply fill %5 -> %r_1
            tt.commit
            tt.pack %r_1 -> %streamed[%c0]
            tt.release
            tt.push %streamed
            tt.wait %streamed
            tt.reserve %streamed_1
            %13 = arith.addi %e_count, %c31_1 : index
            %14 = arith.floordivsi %13, %c32_1 : index
            tt.for %tile = %c0 to %14 step %c1 {
              tt.acquire
              %r_2 = tt.register
              tt.apply fill %5 -> %r_2
              tt.commit
              tt.pack %r_2 -> %streamed_1[%tile]
              tt.release
            }
            tt.push %streamed_1
            tt.wait %streamed_1
            tt.for %j = %c0 to %nj step %c64 {
              %15 = arith.subi %nj, %j : index
              %j_count = arith.minsi %15, %c64 : index
              tt.acquire
              %r_3 = tt.register
              tt.apply fill %5 -> %r_3
              %r_4 = tt.register
              tt.apply fill %5 -> %r_4
              %16 = arith.addi %j_count, %c31_1 : index
              %17 = arith.floordivsi %16, %c32_1 : index
              %18 = arith.cmpi slt, %c1, %17 : index
              tt.for %k_1 = %c0 to %nk step %c64 {
                %19 = arith.subi %nk, %k_1 : index
                %k_count = arith.minsi %19, %c64 : index
                tt.reserve %q_in
                tt.read %q[%i, %k_1] rows %i_count by [1, 0] columns %k_count by [0, 1] zeroed, %q_in pitch 2
                tt.push %q_in
                tt.wait %q_in
                tt.reserve %k_in
                tt.read %k[%j, %k_1] rows %j_count by [1, 0] columns %k_count by [0, 1] zeroed, %k_in pitch 2
                tt.push %k_in
                tt.wait %k_in
                %20 = arith.addi %k_count, %c31_1 : index
                %21 = arith.floordivsi %20, %c32_1 : index
                tt.for %tile_1 = %c0 to %21 step %c1 {
                  tt.matmul %q_in[%tile_1], %k_in[%tile_1] transposed -> %r_3
                }
                tt.if %18 {
                  tt.for %tile_2 = %c0 to %21 step %c1 {
                    %22 = arith.addi %tile_2, %c2 : index
                    tt.matmul %q_in[%tile_2], %k_in[%22] transposed -> %r_4
                  }
                }
                tt.pop %k_in
                tt.pop %q_in
              }
              tt.commit
              tt.reserve %scores
              tt.pack %r_3 -> %scores[%c0]
              tt.if %18 {
                tt.pack %r_4 -> %scores[%c1]
              }
              tt.release
              tt.push %scores
              tt.wait %scores
              tt.reserve %peak_1
              tt.acquire
              %r_5 = tt.register
              tt.apply fill %4 -> %r_5
              tt.for %tile_3 = %c0 to %17 step %c1 {
                %r_6 = tt.register
                tt.copy %scores[%tile_3] -> %r_6
                %23 = arith.muli %tile_3, %c32_1 : index
                %24 = arith.subi %j_count, %23 : index
                tt.apply mask %c32_1, %24, %4 -> %r_6
                tt.apply max %r_5, %r_6 -> %r_5
              }
              tt.apply max_across -> %r_5
              tt.commit
              tt.pack %r_5 -> %peak_1[%c0]
              tt.release
              tt.push %peak_1
              tt.wait %peak_1
              tt.reserve %shift
              tt.acquire
              %r_7 = tt.register
              tt.copy %peak_1[%c0] -> %r_7
              %r_8 = tt.register
              tt.apply fill %6 -> %r_8
              tt.apply max %r_7, %r_8 -> %r_7
              tt.commit
              tt.pack %r_7 -> %shift[%c0]
              tt.release
              tt.push %shift
              tt.wait %shift
              tt.reserve %weight
              tt.for %tile_4 = %c0 to %17 step %c1 {
                tt.acquire
                %r_9 = tt.register
                tt.copy %scores[%tile_4] -> %r_9
                %r_10 = tt.register
                tt.copy %shift[%c0] -> %r_10
                tt.apply sub %r_9, %r_10 -> %r_9
                tt.apply exp -> %r_9
                tt.commit
                tt.pack %r_9 -> %weight[%tile_4]
                tt.release
              }
              tt.pop %shift
              tt.pop %scores
              tt.push %weight
              tt.wait %weight
              tt.reserve %v_in
              tt.read %v[%j, %e] rows %j_count by [1, 0] zeroed columns %e_count by [0, 1], %v_in pitch 4
              tt.push %v_in
              tt.wait %v_in
              tt.reserve %weight_1
              tt.for %tile_5 = %c0 to %17 step %c1 {
                tt.acquire
                %r_11 = tt.register
                tt.copy %weight[%tile_5] -> %r_11
                %25 = arith.muli %tile_5, %c32_1 : index
                %26 = arith.subi %j_count, %25 : index
                tt.apply mask %c32_1, %26, %5 -> %r_11
                tt.commit
                tt.pack %r_11 -> %weight_1[%tile_5]
                tt.release
              }
              tt.push %weight_1
              tt.wait %weight_1
              tt.reserve %peak_2
              tt.acquire
              %r_12 = tt.register
              tt.copy %peak[%c0] -> %r_12
              %r_13 = tt.register
              tt.copy %peak_1[%c0] -> %r_13
              tt.apply max %r_12, %r_13 -> %r_12
              tt.commit
              tt.pack %r_12 -> %peak_2[%c0]
              tt.release
              tt.push %peak_2
              tt.wait %peak_2
              tt.reserve %shift_1
              tt.acquire
              %r_14 = tt.register
              tt.copy %peak_2[%c0] -> %r_14
              %r_15 = tt.register
              tt.apply fill %6 -> %r_15
              tt.apply max %r_14, %r_15 -> %r_14
              tt.commit
              tt.pack %r_14 -> %shift_1[%c0]
              tt.release
              tt.push %shift_1
              tt.wait %shift_1
              tt.reserve %rescale
              tt.acquire
              %r_16 = tt.register
              tt.copy %peak[%c0] -> %r_16
              %r_17 = tt.register
              tt.copy %shift_1[%c0] -> %r_17
              tt.apply sub %r_16, %r_17 -> %r_16
              tt.apply exp -> %r_16
              tt.commit
              tt.pack %r_16 -> %rescale[%c0]
              tt.release
              tt.push %rescale
              tt.wait %rescale
              tt.reserve %rescale_1
              tt.acquire
              %r_18 = tt.register
              tt.copy %peak_1[%c0] -> %r_18
              tt.pop %peak_1
              %r_19 = tt.register
              tt.copy %shift_1[%c0] -> %r_19
              tt.pop %shift_1
              tt.apply sub %r_18, %r_19 -> %r_18
              tt.apply exp -> %r_18
              tt.commit
              tt.pack %r_18 -> %rescale_1[%c0]
              tt.release
              tt.push %rescale_1
              tt.wait %rescale_1
              tt.reserve %peak
              tt.acquire
              %r_20 = tt.register
              tt.copy %peak_2[%c0] -> %r_20
              tt.pop %peak_2
              tt.commit
              tt.pack %r_20 -> %peak[%c0]
              tt.release
              tt.push %peak
              tt.reserve %streamed
              tt.acquire
              %r_21 = tt.register
              tt.copy %streamed[%c0] -> %r_21
              %r_22 = tt.register
              tt.copy %rescale[%c0] -> %r_22
              tt.apply mul %r_21, %r_22 -> %r_21
              %r_23 = tt.register
              tt.apply fill %5 -> %r_23
              tt.for %tile_6 = %c0 to %17 step %c1 {
                %r_24 = tt.register
                tt.copy %weight[%tile_6] -> %r_24
                %27 = arith.muli %tile_6, %c32_1 : index
                %28 = arith.subi %j_count, %27 : index
                tt.apply mask %c32_1, %28, %5 -> %r_24
                tt.apply add %r_23, %r_24 -> %r_23
              }
              tt.pop %weight
              tt.apply add_across -> %r_23
              %r_25 = tt.register
              tt.copy %rescale_1[%c0] -> %r_25
              tt.apply mul %r_23, %r_25 -> %r_23
              tt.apply add %r_21, %r_23 -> %r_21
              tt.commit
              tt.pack %r_21 -> %streamed[%c0]
              tt.release
              tt.push %streamed
              tt.reserve %streamed_1
              tt.for %tile_7 = %c0 to %14 step %c1 {
                tt.acquire
                %r_26 = tt.register
                tt.copy %streamed_1[%tile_7] -> %r_26
                %r_27 = tt.register
                tt.copy %rescale[%c0] -> %r_27
                tt.apply mul %r_26, %r_27 -> %r_26
                %r_28 = tt.register
                tt.apply fill %5 -> %r_28
                tt.for %tile_8 = %c0 to %17 step %c1 {
                  %29 = arith.muli %tile_8, %c4 : index
                  %30 = arith.addi %29, %tile_7 : index
                  tt.matmul %weight_1[%tile_8], %v_in[%30] -> %r_28
                }
                %r_29 = tt.register
                tt.copy %rescale_1[%c0] -> %r_29
                tt.apply mul %r_28, %r_29 -> %r_28
                tt.apply add %r_26, %r_28 -> %r_26
                tt.commit
                tt.pack %r_26 -> %streamed_1[%tile_7]
                tt.release
              }
              tt.pop %rescale_1
              tt.pop %rescale
              tt.pop %weight_1
              tt.pop %v_in
              tt.push %streamed_1
              tt.pop %peak
              tt.wait %peak
              tt.pop %streamed
              tt.wait %streamed
              tt.pop %streamed_1
              tt.wait %streamed_1
            }
            tt.reserve %correction
            tt.acquire
            %r_30 = tt.register
            tt.copy %peak[%c0] -> %r_30
            tt.pop %peak
            tt.apply sub %r_30, %r_30 -> %r_30
            tt.apply exp -> %r_30
            tt.commit
            tt.pack %r_30 -> %correction[%c0]
            tt.release
            tt.push %correction
            tt.wait %correction
            tt.reserve %total
            tt.acquire
            %r_31 = tt.register
            tt.copy %streamed[%c0] -> %r_31
            tt.pop %streamed
            %r_32 = tt.register
            tt.copy %correction[%c0] -> %r_32
            tt.apply mul %r_31, %r_32 -> %r_31
            %r_33 = tt.register
            tt.apply fill %8 -> %r_33
            %r_34 = tt.register
            tt.apply fill %5 -> %r_34
            tt.apply where %r_33, %r_34, %r_31 -> %r_33
            tt.commit
            tt.pack %r_33 -> %total[%c0]
            tt.release
            tt.push %total
            tt.wait %total
            tt.reserve %out_out
            tt.for %tile_9 = %c0 to %14 step %c1 {
              tt.acquire
              %r_35 = tt.register
              tt.copy %streamed_1[%tile_9] -> %r_35
              %r_36 = tt.register
              tt.copy %correction[%c0] -> %r_36
              tt.apply mul %r_35, %r_36 -> %r_35
              %r_37 = tt.register
              tt.copy %total[%c0] -> %r_37
              tt.apply div %r_35, %r_37 -> %r_35
              %r_38 = tt.register
              tt.apply fill %8 -> %r_38
              %r_39 = tt.register
              tt.apply fill %5 -> %r_39
              tt.apply where %r_38, %r_39, %r_35 -> %r_38
              %31 = arith.muli %tile_9, %c32_1 : index
              %32 = arith.subi %e_count, %31 : index
              tt.apply mask %i_count, %32, %5 -> %r_38
              tt.commit
              tt.pack %r_38 -> %out_out[%tile_9]
              tt.release
            }
            tt.pop %total
            tt.pop %correction
            tt.pop %streamed_1
            tt.push %out_out
            tt.wait %out_out
            tt.write %out[%i, %e] rows %i_count by [1, 0] columns %e_count by [0, 1], %out_out pitch 4
            tt.pop %out_out
          }
        }
      }
    }
    func.return %out : !graph.tensor<[ni, ne], f32>
  }
}

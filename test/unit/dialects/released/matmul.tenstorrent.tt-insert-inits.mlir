builtin.module {
  func.func @main(%in0: !graph.tensor<[ni, nk], f32>, %in1: !graph.tensor<[nk, nj], f32>) -> !graph.tensor<[ni, nj], f32> {
    %total = graph.alloc : !graph.tensor<[ni, nj], f32>
    %ni = graph.extent ni
    %c63 = arith.constant 63 : index
    %0 = arith.addi %ni, %c63 : index
    %c64 = arith.constant 64 : index
    %1 = arith.floordivsi %0, %c64 : index
    %nj = graph.extent nj
    %2 = arith.addi %nj, %c63 : index
    %3 = arith.floordivsi %2, %c64 : index
    %work = arith.muli %1, %3 : index
    %4 = graph.workers
    %cores = arith.minsi %work, %4 : index
    tile.kernel {
      tt.program on %cores chip any fidelity HiFi4 dst 4 x f32 ready {
        %total_1 = tt.buffer 1 x 4 x f32 from compute to compute at 1
        %in0_in = tt.buffer 2 x 8 x tf32 from reader to compute at 2
        %in1_in = tt.buffer 2 x 8 x tf32 from reader to compute at 3
        %total_out = tt.buffer 2 x 4 x f32 from compute to writer at 4
        tt.kernel reader {
          %core = tt.core
          %c64_1 = arith.constant 64 : index
          %ni_1 = graph.extent ni
          %nj_1 = graph.extent nj
          %nk = graph.extent nk
          %c0 = arith.constant 0 : index
          %c128 = arith.constant 128 : index
          tt.for %item = %core to %work step %cores {
            %5 = arith.floordivsi %item, %3 : index
            %6 = arith.muli %5, %3 : index
            %7 = arith.subi %item, %6 : index
            %i = arith.muli %5, %c64_1 : index
            %8 = arith.subi %ni_1, %i : index
            %i_count = arith.minsi %8, %c64_1 : index
            %j = arith.muli %7, %c64_1 : index
            %9 = arith.subi %nj_1, %j : index
            %j_count = arith.minsi %9, %c64_1 : index
            tt.for %k = %c0 to %nk step %c128 {
              %10 = arith.subi %nk, %k : index
              %k_count = arith.minsi %10, %c128 : index
              tt.reserve %in0_in
              tt.read %in0[%i, %k] rows %i_count by [1, 0] columns %k_count by [0, 1] zeroed, %in0_in pitch 4
              tt.push %in0_in
              tt.reserve %in1_in
              tt.read %in1[%k, %j] rows %k_count by [1, 0] zeroed columns %j_count by [0, 1], %in1_in pitch 2
              tt.push %in1_in
            }
          }
        }
        tt.kernel compute {
          tt.configure all %in1_in, %in0_in, %total_1
          %core_1 = tt.core
          %c64_2 = arith.constant 64 : index
          %ni_2 = graph.extent ni
          %nj_2 = graph.extent nj
          %11 = arith.constant 0.000000e+00 : f32
          %nk_1 = graph.extent nk
          %c0_1 = arith.constant 0 : index
          %c128_1 = arith.constant 128 : index
          %c31 = arith.constant 31 : index
          %c32 = arith.constant 32 : index
          %c1 = arith.constant 1 : index
          %c2 = arith.constant 2 : index
          %c4 = arith.constant 4 : index
          %c3 = arith.constant 3 : index
          tt.for %item_1 = %core_1 to %work step %cores {
            %12 = arith.floordivsi %item_1, %3 : index
            %13 = arith.muli %12, %3 : index
            %14 = arith.subi %item_1, %13 : index
            %i_1 = arith.muli %12, %c64_2 : index
            %15 = arith.subi %ni_2, %i_1 : index
            %i_count_1 = arith.minsi %15, %c64_2 : index
            %j_1 = arith.muli %14, %c64_2 : index
            %16 = arith.subi %nj_2, %j_1 : index
            %j_count_1 = arith.minsi %16, %c64_2 : index
            tt.acquire
            %r = tt.register at 0
            tt.init fill
            tt.apply fill %11 -> %r
            %r_1 = tt.register at 1
            tt.apply fill %11 -> %r_1
            %r_2 = tt.register at 2
            tt.apply fill %11 -> %r_2
            %r_3 = tt.register at 3
            tt.apply fill %11 -> %r_3
            %17 = arith.addi %j_count_1, %c31 : index
            %18 = arith.floordivsi %17, %c32 : index
            %19 = arith.cmpi slt, %c1, %18 : index
            %20 = arith.addi %i_count_1, %c31 : index
            %21 = arith.floordivsi %20, %c32 : index
            %22 = arith.cmpi slt, %c1, %21 : index
            tt.configure unpack %in1_in, %in0_in
            tt.init matmul %in0_in, %in1_in
            tt.for %k_1 = %c0_1 to %nk_1 step %c128_1 {
              %23 = arith.subi %nk_1, %k_1 : index
              %k_count_1 = arith.minsi %23, %c128_1 : index
              tt.wait %in0_in
              tt.wait %in1_in
              %24 = arith.addi %k_count_1, %c31 : index
              %25 = arith.floordivsi %24, %c32 : index
              tt.for %tile = %c0_1 to %25 step %c1 {
                %26 = arith.muli %tile, %c2 : index
                tt.matmul %in0_in[%tile], %in1_in[%26] -> %r
              }
              tt.if %19 {
                tt.for %tile_1 = %c0_1 to %25 step %c1 {
                  %27 = arith.muli %tile_1, %c2 : index
                  %28 = arith.addi %27, %c1 : index
                  tt.matmul %in0_in[%tile_1], %in1_in[%28] -> %r_1
                }
              }
              tt.if %22 {
                tt.for %tile_2 = %c0_1 to %25 step %c1 {
                  %29 = arith.addi %tile_2, %c4 : index
                  %30 = arith.muli %tile_2, %c2 : index
                  tt.matmul %in0_in[%29], %in1_in[%30] -> %r_2
                }
              }
              tt.if %22 {
                tt.if %19 {
                  tt.for %tile_3 = %c0_1 to %25 step %c1 {
                    %31 = arith.addi %tile_3, %c4 : index
                    %32 = arith.muli %tile_3, %c2 : index
                    %33 = arith.addi %32, %c1 : index
                    tt.matmul %in0_in[%31], %in1_in[%33] -> %r_3
                  }
                }
              }
              tt.pop %in1_in
              tt.pop %in0_in
            }
            tt.commit
            tt.reserve %total_1
            tt.pack %r -> %total_1[%c0_1]
            tt.if %19 {
              tt.pack %r_1 -> %total_1[%c1]
            }
            tt.if %22 {
              tt.pack %r_2 -> %total_1[%c2]
            }
            tt.if %22 {
              tt.if %19 {
                tt.pack %r_3 -> %total_1[%c3]
              }
            }
            tt.release
            tt.push %total_1
            tt.wait %total_1
            tt.reserve %total_out
            tt.for %tile_4 = %c0_1 to %21 step %c1 {
              %34 = arith.muli %tile_4, %c2 : index
              %35 = arith.muli %tile_4, %c32 : index
              %36 = arith.subi %i_count_1, %35 : index
              tt.for %tile_5 = %c0_1 to %18 step %c1 {
                tt.acquire
                %r_4 = tt.register at 0
                %37 = arith.addi %34, %tile_5 : index
                tt.configure unpack %total_1, %total_1
                tt.init copy %total_1
                tt.copy %total_1[%37] -> %r_4
                %38 = arith.muli %tile_5, %c32 : index
                %39 = arith.subi %j_count_1, %38 : index
                tt.init vector
                tt.apply mask %36, %39, %11 -> %r_4
                tt.commit
                tt.pack %r_4 -> %total_out[%37]
                tt.release
              }
            }
            tt.pop %total_1
            tt.push %total_out
          }
        }
        tt.kernel writer {
          %core_2 = tt.core
          %c64_3 = arith.constant 64 : index
          %ni_3 = graph.extent ni
          %nj_3 = graph.extent nj
          tt.for %item_2 = %core_2 to %work step %cores {
            %40 = arith.floordivsi %item_2, %3 : index
            %41 = arith.muli %40, %3 : index
            %42 = arith.subi %item_2, %41 : index
            %i_2 = arith.muli %40, %c64_3 : index
            %43 = arith.subi %ni_3, %i_2 : index
            %i_count_2 = arith.minsi %43, %c64_3 : index
            %j_2 = arith.muli %42, %c64_3 : index
            %44 = arith.subi %nj_3, %j_2 : index
            %j_count_2 = arith.minsi %44, %c64_3 : index
            tt.wait %total_out
            tt.write %total[%i_2, %j_2] rows %i_count_2 by [1, 0] columns %j_count_2 by [0, 1], %total_out pitch 2
            tt.pop %total_out
          }
        }
      }
    }
    func.return %total : !graph.tensor<[ni, nj], f32>
  }
}

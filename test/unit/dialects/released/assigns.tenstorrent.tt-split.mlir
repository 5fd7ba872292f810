builtin.module {
  func.func @assigns(%a: !graph.tensor<[n, n], f32> {kopt.inout}, %b: !graph.tensor<[n, n], f32> {kopt.inout}, %c: !graph.tensor<[n, n], f32> {kopt.inout}) {
    %n = graph.extent n
    %c31 = arith.constant 31 : index
    %0 = arith.addi %n, %c31 : index
    %c32 = arith.constant 32 : index
    %1 = arith.floordivsi %0, %c32 : index
    %work = arith.muli %1, %1 : index
    %2 = graph.workers
    %cores = arith.minsi %work, %2 : index
    tile.kernel {
      tt.program on %cores chip any fidelity HiFi4 dst 4 x f32 {
        %a_in = tt.buffer 1 x 1 x f32 from reader to compute
        %c_out = tt.buffer 1 x 1 x f32 from compute to writer
        tt.kernel reader {
          %core = tt.core
          %c32_1 = arith.constant 32 : index
          %n_1 = graph.extent n
          tt.for %item = %core to %work step %cores {
            %3 = arith.floordivsi %item, %1 : index
            %4 = arith.muli %3, %1 : index
            %5 = arith.subi %item, %4 : index
            %i = arith.muli %3, %c32_1 : index
            %6 = arith.subi %n_1, %i : index
            %i_count = arith.minsi %6, %c32_1 : index
            %j = arith.muli %5, %c32_1 : index
            %7 = arith.subi %n_1, %j : index
            %j_count = arith.minsi %7, %c32_1 : index
            tt.reserve %a_in
            tt.read %a[%j, %i] rows %j_count by [1, 0] columns %i_count by [0, 1], %a_in
            tt.push %a_in
          }
        }
        tt.kernel compute {
          %core_1 = tt.core
          %c32_2 = arith.constant 32 : index
          %n_2 = graph.extent n
          %c0 = arith.constant 0 : index
          %8 = arith.constant 0.000000e+00 : f32
          tt.for %item_1 = %core_1 to %work step %cores {
            %9 = arith.floordivsi %item_1, %1 : index
            %10 = arith.muli %9, %1 : index
            %11 = arith.subi %item_1, %10 : index
            %i_1 = arith.muli %9, %c32_2 : index
            %12 = arith.subi %n_2, %i_1 : index
            %i_count_1 = arith.minsi %12, %c32_2 : index
            %j_1 = arith.muli %11, %c32_2 : index
            %13 = arith.subi %n_2, %j_1 : index
            %j_count_1 = arith.minsi %13, %c32_2 : index
            tt.wait %a_in
            tt.reserve %c_out
            tt.acquire
            %r = tt.register
            tt.copy %a_in[%c0] -> %r
            tt.pop %a_in
            tt.apply transpose -> %r
            tt.apply mask %i_count_1, %j_count_1, %8 -> %r
            tt.commit
            tt.pack %r -> %c_out[%c0]
            tt.release
            tt.push %c_out
          }
        }
        tt.kernel writer {
          %core_2 = tt.core
          %c32_3 = arith.constant 32 : index
          %n_3 = graph.extent n
          tt.for %item_2 = %core_2 to %work step %cores {
            %14 = arith.floordivsi %item_2, %1 : index
            %15 = arith.muli %14, %1 : index
            %16 = arith.subi %item_2, %15 : index
            %i_2 = arith.muli %14, %c32_3 : index
            %17 = arith.subi %n_3, %i_2 : index
            %i_count_2 = arith.minsi %17, %c32_3 : index
            %j_2 = arith.muli %16, %c32_3 : index
            %18 = arith.subi %n_3, %j_2 : index
            %j_count_2 = arith.minsi %18, %c32_3 : index
            tt.wait %c_out
            tt.write %c[%i_2, %j_2] rows %i_count_2 by [1, 0] columns %j_count_2 by [0, 1], %c_out
            tt.pop %c_out
          }
        }
      }
    }
    %n_4 = graph.extent n
    %c31_1 = arith.constant 31 : index
    %19 = arith.addi %n_4, %c31_1 : index
    %c32_4 = arith.constant 32 : index
    %20 = arith.floordivsi %19, %c32_4 : index
    %c127 = arith.constant 127 : index
    %21 = arith.addi %n_4, %c127 : index
    %c128 = arith.constant 128 : index
    %22 = arith.floordivsi %21, %c128 : index
    %work_1 = arith.muli %20, %22 : index
    %23 = graph.workers
    %cores_1 = arith.minsi %work_1, %23 : index
    tile.kernel {
      tt.program on %cores_1 chip any fidelity HiFi4 dst 4 x f32 {
        %a_in_1 = tt.buffer 1 x 4 x f32 from reader to compute
        %b_in = tt.buffer 1 x 4 x f32 from reader to compute
        %a_out = tt.buffer 1 x 4 x f32 from compute to writer
        %a_in_2 = tt.buffer 1 x 4 x f32 from reader to compute
        %b_out = tt.buffer 1 x 4 x f32 from compute to writer
        %written = tt.buffer 1 x 1 x word from writer to reader
        %read = tt.buffer 1 x 1 x word from reader to writer
        tt.kernel reader {
          %core_3 = tt.core
          %c32_5 = arith.constant 32 : index
          %n_5 = graph.extent n
          %c128_1 = arith.constant 128 : index
          tt.for %item_3 = %core_3 to %work_1 step %cores_1 {
            %24 = arith.floordivsi %item_3, %22 : index
            %25 = arith.muli %24, %22 : index
            %26 = arith.subi %item_3, %25 : index
            %i_3 = arith.muli %24, %c32_5 : index
            %27 = arith.subi %n_5, %i_3 : index
            %i_count_3 = arith.minsi %27, %c32_5 : index
            %j_3 = arith.muli %26, %c128_1 : index
            %28 = arith.subi %n_5, %j_3 : index
            %j_count_3 = arith.minsi %28, %c128_1 : index
            tt.reserve %a_in_1
            tt.read %a[%i_3, %j_3] rows %i_count_3 by [1, 0] columns %j_count_3 by [0, 1], %a_in_1 pitch 4
            tt.push %a_in_1
            tt.reserve %b_in
            tt.read %b[%i_3, %j_3] rows %i_count_3 by [1, 0] columns %j_count_3 by [0, 1], %b_in pitch 4
            tt.push %b_in
            tt.reserve %read
            tt.push %read
            tt.reserve %a_in_2
            tt.wait %written
            tt.pop %written
            tt.read %a[%i_3, %j_3] rows %i_count_3 by [1, 0] columns %j_count_3 by [0, 1], %a_in_2 pitch 4
            tt.push %a_in_2
          }
        }
        tt.kernel compute {
          %core_4 = tt.core
          %c32_6 = arith.constant 32 : index
          %n_6 = graph.extent n
          %c128_2 = arith.constant 128 : index
          %c31_2 = arith.constant 31 : index
          %c0_1 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %29 = arith.constant 0.000000e+00 : f32
          tt.for %item_4 = %core_4 to %work_1 step %cores_1 {
            %30 = arith.floordivsi %item_4, %22 : index
            %31 = arith.muli %30, %22 : index
            %32 = arith.subi %item_4, %31 : index
            %i_4 = arith.muli %30, %c32_6 : index
            %33 = arith.subi %n_6, %i_4 : index
            %i_count_4 = arith.minsi %33, %c32_6 : index
            %j_4 = arith.muli %32, %c128_2 : index
            %34 = arith.subi %n_6, %j_4 : index
            %j_count_4 = arith.minsi %34, %c128_2 : index
            tt.wait %a_in_1
            tt.wait %b_in
            tt.reserve %a_out
            %35 = arith.addi %j_count_4, %c31_2 : index
            %36 = arith.floordivsi %35, %c32_6 : index
            tt.for %tile = %c0_1 to %36 step %c1 {
              tt.acquire
              %r_1 = tt.register
              tt.copy %a_in_1[%tile] -> %r_1
              %r_2 = tt.register
              tt.copy %b_in[%tile] -> %r_2
              tt.apply add %r_1, %r_2 -> %r_1
              %37 = arith.muli %tile, %c32_6 : index
              %38 = arith.subi %j_count_4, %37 : index
              tt.apply mask %i_count_4, %38, %29 -> %r_1
              tt.commit
              tt.pack %r_1 -> %a_out[%tile]
              tt.release
            }
            tt.pop %a_in_1
            tt.push %a_out
            tt.wait %a_in_2
            tt.reserve %b_out
            tt.for %tile_1 = %c0_1 to %36 step %c1 {
              tt.acquire
              %r_3 = tt.register
              tt.copy %a_in_2[%tile_1] -> %r_3
              %r_4 = tt.register
              tt.copy %b_in[%tile_1] -> %r_4
              tt.apply mul %r_3, %r_4 -> %r_3
              %39 = arith.muli %tile_1, %c32_6 : index
              %40 = arith.subi %j_count_4, %39 : index
              tt.apply mask %i_count_4, %40, %29 -> %r_3
              tt.commit
              tt.pack %r_3 -> %b_out[%tile_1]
              tt.release
            }
            tt.pop %a_in_2
            tt.pop %b_in
            tt.push %b_out
          }
        }
        tt.kernel writer {
          %core_5 = tt.core
          %c32_7 = arith.constant 32 : index
          %n_7 = graph.extent n
          %c128_3 = arith.constant 128 : index
          tt.for %item_5 = %core_5 to %work_1 step %cores_1 {
            %41 = arith.floordivsi %item_5, %22 : index
            %42 = arith.muli %41, %22 : index
            %43 = arith.subi %item_5, %42 : index
            %i_5 = arith.muli %41, %c32_7 : index
            %44 = arith.subi %n_7, %i_5 : index
            %i_count_5 = arith.minsi %44, %c32_7 : index
            %j_5 = arith.muli %43, %c128_3 : index
            %45 = arith.subi %n_7, %j_5 : index
            %j_count_5 = arith.minsi %45, %c128_3 : index
            tt.wait %a_out
            tt.wait %read
            tt.pop %read
            tt.write %a[%i_5, %j_5] rows %i_count_5 by [1, 0] columns %j_count_5 by [0, 1], %a_out pitch 4
            tt.pop %a_out
            tt.reserve %written
            tt.push %written
            tt.wait %b_out
            tt.write %b[%i_5, %j_5] rows %i_count_5 by [1, 0] columns %j_count_5 by [0, 1], %b_out pitch 4
            tt.pop %b_out
          }
        }
      }
    }
    func.return
  }
}

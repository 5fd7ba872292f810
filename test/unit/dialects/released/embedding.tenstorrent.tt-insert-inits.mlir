builtin.module {
  func.func @embedding(%table: !graph.tensor<[V, D], f32>, %ids: !graph.tensor<[T], i32>, %out: !graph.tensor<[T, D], f32> {kopt.out}) {
    %T = graph.extent T
    %D = graph.extent D
    %c127 = arith.constant 127 : index
    %0 = arith.addi %D, %c127 : index
    %c128 = arith.constant 128 : index
    %1 = arith.floordivsi %0, %c128 : index
    %work = arith.muli %T, %1 : index
    %2 = graph.workers
    %cores = arith.minsi %work, %2 : index
    tile.kernel {
      tt.program on %cores chip any fidelity HiFi4 dst 4 x f32 ready {
        %table_in = tt.buffer 2 x 4 x f32 from reader to compute at 1
        %out_out = tt.buffer 2 x 4 x f32 from compute to writer at 2
        tt.kernel check {
          %c128_1 = arith.constant 128 : index
          %D_1 = graph.extent D
          %V = graph.extent V
          %c1 = arith.constant 1 : index
          %3 = arith.constant 0 : index
          %4 = arith.constant 1 : index
          tt.for %item = %3 to %work step %4 {
            %i = arith.floordivsi %item, %1 : index
            %5 = arith.muli %i, %1 : index
            %6 = arith.subi %item, %5 : index
            %j = arith.muli %6, %c128_1 : index
            %7 = arith.subi %D_1, %j : index
            %j_count = arith.minsi %7, %c128_1 : index
            %ids_1 = tt.lookup %ids[%i]
            tt.check %ids_1 in %V
            %8 = arith.subi %j_count, %c1 : index
            %9 = arith.addi %j, %8 : index
            tt.check %j in %D_1
            tt.check %9 in %D_1
          }
        }
        tt.kernel reader {
          %core = tt.core
          %c128_2 = arith.constant 128 : index
          %D_2 = graph.extent D
          %c1_1 = arith.constant 1 : index
          tt.for %item_1 = %core to %work step %cores {
            %i_1 = arith.floordivsi %item_1, %1 : index
            %10 = arith.muli %i_1, %1 : index
            %11 = arith.subi %item_1, %10 : index
            %j_1 = arith.muli %11, %c128_2 : index
            %12 = arith.subi %D_2, %j_1 : index
            %j_count_1 = arith.minsi %12, %c128_2 : index
            %ids_2 = tt.lookup %ids[%i_1]
            tt.reserve %table_in
            tt.read %table[%ids_2, %j_1] rows %c1_1 by [0, 0] columns %j_count_1 by [0, 1], %table_in pitch 4
            tt.push %table_in
          }
        }
        tt.kernel compute {
          tt.configure all %table_in, %table_in, %out_out
          %core_1 = tt.core
          %c128_3 = arith.constant 128 : index
          %D_3 = graph.extent D
          %c1_2 = arith.constant 1 : index
          %c31 = arith.constant 31 : index
          %c32 = arith.constant 32 : index
          %c0 = arith.constant 0 : index
          %13 = arith.constant 0.000000e+00 : f32
          tt.for %item_2 = %core_1 to %work step %cores {
            %i_2 = arith.floordivsi %item_2, %1 : index
            %14 = arith.muli %i_2, %1 : index
            %15 = arith.subi %item_2, %14 : index
            %j_2 = arith.muli %15, %c128_3 : index
            %16 = arith.subi %D_3, %j_2 : index
            %j_count_2 = arith.minsi %16, %c128_3 : index
            tt.wait %table_in
            tt.reserve %out_out
            %17 = arith.addi %j_count_2, %c31 : index
            %18 = arith.floordivsi %17, %c32 : index
            tt.for %tile = %c0 to %18 step %c1_2 {
              tt.acquire
              %r = tt.register at 0
              tt.init copy %table_in
              tt.copy %table_in[%tile] -> %r
              tt.init vector
              tt.apply spread_down -> %r
              tt.init tanh
              tt.apply tanh -> %r
              %19 = arith.muli %tile, %c32 : index
              %20 = arith.subi %j_count_2, %19 : index
              tt.init vector
              tt.apply mask %c1_2, %20, %13 -> %r
              tt.commit
              tt.pack %r -> %out_out[%tile]
              tt.release
            }
            tt.pop %table_in
            tt.push %out_out
          }
        }
        tt.kernel writer {
          %core_2 = tt.core
          %c128_4 = arith.constant 128 : index
          %D_4 = graph.extent D
          %c1_3 = arith.constant 1 : index
          tt.for %item_3 = %core_2 to %work step %cores {
            %i_3 = arith.floordivsi %item_3, %1 : index
            %21 = arith.muli %i_3, %1 : index
            %22 = arith.subi %item_3, %21 : index
            %j_3 = arith.muli %22, %c128_4 : index
            %23 = arith.subi %D_4, %j_3 : index
            %j_count_3 = arith.minsi %23, %c128_4 : index
            tt.wait %out_out
            tt.write %out[%i_3, %j_3] rows %c1_3 by [0, 0] columns %j_count_3 by [0, 1], %out_out pitch 4
            tt.pop %out_out
          }
        }
      }
    }
    func.return
  }
}

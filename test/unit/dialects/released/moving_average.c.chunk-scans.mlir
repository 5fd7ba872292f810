builtin.module {
  func.func @moving_average(%x: !graph.tensor<[B, T], f32>, %out: !graph.tensor<[B, T], f32> {kopt.out}) {
    graph.parallel %b in B {
      %0 = graph.view %x[%b, :]
      %1 = arith.constant 1.000000e+00 : f32
      %2 = arith.constant 0.000000e+00 : f32
      %3 = graph.map -> [] () {
        graph.yield %1
      }
      %4 = graph.map -> [] () {
        graph.yield %2
      }
      %5 = arith.constant 0 : index
      %6 = arith.constant 1 : index
      %7 = graph.view %out[%b, :]
      %gain = graph.alloc : !graph.tensor<[], f32>
      %bias = graph.alloc : !graph.tensor<[], f32>
      graph.store %3, %gain
      graph.store %4, %bias
      %8 = arith.constant 0 : index
      %9 = graph.extent T
      %10 = arith.subi %9, %8 : index
      %11 = arith.constant 4096 : index
      %12 = arith.addi %10, %11 : index
      %13 = arith.constant 1 : index
      %14 = arith.subi %12, %13 : index
      %chunks = arith.floordivsi %14, %11 : index
      %15 = arith.constant 0 : index
      %16 = arith.constant 1 : index
      scf.for %number = %15 to %chunks step %16 {
        %17 = arith.constant 4096 : index
        %18 = arith.muli %number, %17 : index
        %start = arith.addi %8, %18 : index
        %rest = arith.subi %9, %start : index
        graph.bind chunk = %rest max 4096
        %19 = graph.iota chunk
        %20 = graph.map %19[i] -> [i] (%21) {
          %22 = arith.addi %21, %start : index
          graph.yield %22
        }
        %gain_1 = graph.map %20[i] -> [i] (%23) {
          %24 = arith.constant 7.500000e-01 : f32
          graph.yield %24
        }
        %25 = graph.view %0[%start +: chunk]
        %bias_1 = graph.map %25[i] -> [i] (%26) {
          %27 = arith.constant 2.500000e-01 : f32
          %28 = arith.mulf %26, %27 : f32
          graph.yield %28
        }
        %gain_2 = graph.load %gain
        %bias_2 = graph.load %bias
        %chunk = graph.extent chunk
        %29 = graph.read %gain_2[]
        %30 = graph.read %bias_2[]
        %running = graph.alloc : !graph.tensor<[], f32>
        %running_1 = graph.alloc : !graph.tensor<[], f32>
        graph.write %running[] = %29
        graph.write %running_1[] = %30
        %31 = graph.alloc : !graph.tensor<[chunk], f32>
        %32 = graph.alloc : !graph.tensor<[chunk], f32>
        scf.for %t = %5 to %chunk step %6 {
          %33 = graph.read %running[]
          %34 = graph.read %running_1[]
          %35 = graph.read %gain_1[%t]
          %36 = graph.read %bias_1[%t]
          %37 = arith.mulf %33, %35 : f32
          %38 = arith.mulf %34, %35 : f32
          %39 = arith.addf %38, %36 : f32
          graph.write %31[%t] = %37
          graph.write %32[%t] = %39
          graph.write %running[] = %37
          graph.write %running_1[] = %39
        }
        %40 = graph.read %running[]
        %41 = graph.read %running_1[]
        %42 = graph.load %32
        %43 = graph.map -> [] () {
          graph.yield %40
        }
        %44 = graph.map -> [] () {
          graph.yield %41
        }
        %45 = graph.view %7[%start +: chunk]
        graph.store %42, %45
        graph.store %43, %gain
        graph.store %44, %bias
      }
    }
    func.return
  }
}

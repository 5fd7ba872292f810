builtin.module {
  func.func @moving_average(%x: !graph.tensor<[B, T], f32>, %out: !graph.tensor<[B, T], f32> {kopt.out}) {
    graph.parallel %b in B {
      %0 = graph.iota T
      %gain = graph.map %0[i] -> [i] (%1) {
        %2 = arith.constant 7.500000e-01 : f32
        graph.yield %2
      }
      %3 = graph.view %x[%b, :]
      %bias = graph.map %3[i] -> [i] (%4) {
        %5 = arith.constant 2.500000e-01 : f32
        %6 = arith.mulf %4, %5 : f32
        graph.yield %6
      }
      %7 = arith.constant 1.000000e+00 : f32
      %8 = arith.constant 0.000000e+00 : f32
      %9 = graph.map -> [] () {
        graph.yield %7
      }
      %10 = graph.map -> [] () {
        graph.yield %8
      }
      %11 = graph.map -> [] () {
        graph.yield %7
      }
      %12 = graph.map -> [] () {
        graph.yield %8
      }
      %13, %14, %gain_1, %bias_1 = intent.region_scan %gain axis 0, %bias axis 0 as chunk identity(%9, %10) initial(%11, %12) summarize(%gain_2, %bias_2) {
        %chunk = graph.extent chunk
        %running = graph.alloc : !graph.tensor<[], f32>
        %running_1 = graph.alloc : !graph.tensor<[], f32>
        graph.write %running[] = %7
        graph.write %running_1[] = %8
        %15 = arith.constant 0 : index
        %16 = arith.constant 1 : index
        scf.for %t = %15 to %chunk step %16 {
          %17 = graph.read %running[]
          %18 = graph.read %running_1[]
          %19 = graph.read %gain_2[%t]
          %20 = graph.read %bias_2[%t]
          %21 = arith.mulf %17, %19 : f32
          %22 = arith.mulf %18, %19 : f32
          %23 = arith.addf %22, %20 : f32
          graph.write %running[] = %21
          graph.write %running_1[] = %23
        }
        %24 = graph.read %running[]
        %25 = graph.read %running_1[]
        %26 = graph.map -> [] () {
          graph.yield %24
        }
        %27 = graph.map -> [] () {
          graph.yield %25
        }
        graph.yield %26, %27
      } combine(%gain_3, %bias_3, %gain_4, %bias_4) {
        %28 = graph.read %gain_3[]
        %29 = graph.read %bias_3[]
        %30 = graph.read %gain_4[]
        %31 = graph.read %bias_4[]
        %32 = arith.mulf %28, %30 : f32
        %33 = arith.mulf %29, %30 : f32
        %34 = arith.addf %33, %31 : f32
        %35 = graph.map -> [] () {
          graph.yield %32
        }
        %36 = graph.map -> [] () {
          graph.yield %34
        }
        graph.yield %35, %36
      } apply(%gain_5, %bias_5, %gain_6, %bias_6) {
        %37 = graph.read %gain_5[]
        %38 = graph.read %bias_5[]
        %39 = graph.read %gain_6[]
        %40 = graph.read %bias_6[]
        %41 = arith.mulf %39, %37 : f32
        %42 = arith.mulf %40, %37 : f32
        %43 = arith.addf %42, %38 : f32
        %44 = graph.map -> [] () {
          graph.yield %41
        }
        %45 = graph.map -> [] () {
          graph.yield %43
        }
        graph.yield %44, %45
      } emit(%gain_7, %bias_7, %gain_8, %bias_8) {
        %chunk_1 = graph.extent chunk
        %46 = graph.read %gain_8[]
        %47 = graph.read %bias_8[]
        %running_2 = graph.alloc : !graph.tensor<[], f32>
        %running_3 = graph.alloc : !graph.tensor<[], f32>
        graph.write %running_2[] = %46
        graph.write %running_3[] = %47
        %48 = graph.alloc : !graph.tensor<[chunk], f32>
        %49 = graph.alloc : !graph.tensor<[chunk], f32>
        %50 = arith.constant 0 : index
        %51 = arith.constant 1 : index
        scf.for %t_1 = %50 to %chunk_1 step %51 {
          %52 = graph.read %running_2[]
          %53 = graph.read %running_3[]
          %54 = graph.read %gain_7[%t_1]
          %55 = graph.read %bias_7[%t_1]
          %56 = arith.mulf %52, %54 : f32
          %57 = arith.mulf %53, %54 : f32
          %58 = arith.addf %57, %55 : f32
          graph.write %48[%t_1] = %56
          graph.write %49[%t_1] = %58
          graph.write %running_2[] = %56
          graph.write %running_3[] = %58
        }
        %59 = graph.read %running_2[]
        %60 = graph.read %running_3[]
        %61 = graph.load %48
        %62 = graph.load %49
        %63 = graph.map -> [] () {
          graph.yield %59
        }
        %64 = graph.map -> [] () {
          graph.yield %60
        }
        graph.yield %61, %62, %63, %64
      }
      %65 = graph.view %out[%b, :]
      graph.store %14, %65
    }
    func.return
  }
}

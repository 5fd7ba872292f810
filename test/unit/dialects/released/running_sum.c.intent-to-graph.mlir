builtin.module {
  func.func @running_sum(%x: !graph.tensor<[T], f32>, %out: !graph.tensor<[T], f32> {kopt.out}) {
    %0 = arith.constant 0.000000e+00 : f32
    %1 = graph.map -> [] () {
      graph.yield %0
    }
    %2 = graph.map -> [] () {
      graph.yield %0
    }
    %3 = arith.constant 0 : index
    %4 = arith.constant 1 : index
    %5 = arith.constant 0 : index
    %6 = arith.constant 1 : index
    %7, %8 = graph.scan %x axis 0 as chunk identity(%1) initial(%2) summarize(%x_1) {
      %chunk = graph.extent chunk
      %running = graph.alloc : !graph.tensor<[], f32>
      graph.write %running[] = %0
      scf.for %t = %3 to %chunk step %4 {
        %9 = graph.read %running[]
        %10 = graph.read %x_1[%t]
        %11 = arith.addf %9, %10 : f32
        graph.write %running[] = %11
      }
      %12 = graph.read %running[]
      %13 = graph.map -> [] () {
        graph.yield %12
      }
      graph.yield %13
    } combine(%14, %15) {
      %16 = graph.read %14[]
      %17 = graph.read %15[]
      %18 = arith.addf %16, %17 : f32
      %19 = graph.map -> [] () {
        graph.yield %18
      }
      graph.yield %19
    } apply(%20, %21) {
      %22 = graph.read %20[]
      %23 = graph.read %21[]
      %24 = arith.addf %23, %22 : f32
      %25 = graph.map -> [] () {
        graph.yield %24
      }
      graph.yield %25
    } emit(%x_2, %26) {
      %chunk_1 = graph.extent chunk
      %27 = graph.read %26[]
      %running_1 = graph.alloc : !graph.tensor<[], f32>
      graph.write %running_1[] = %27
      %28 = graph.alloc : !graph.tensor<[chunk], f32>
      scf.for %t_1 = %5 to %chunk_1 step %6 {
        %29 = graph.read %running_1[]
        %30 = graph.read %x_2[%t_1]
        %31 = arith.addf %29, %30 : f32
        graph.write %28[%t_1] = %31
        graph.write %running_1[] = %31
      }
      %32 = graph.read %running_1[]
      %33 = graph.load %28
      %34 = graph.map -> [] () {
        graph.yield %32
      }
      graph.yield %33, %34
    }
    graph.store %7, %out
    func.return
  }
}

builtin.module {
  func.func @sparse(%a: !graph.tensor<[live, 32, 32], f32>, %b: !graph.tensor<[n, n], f32>, %tasks: !graph.tensor<[t, 2], index>, %groups: !graph.tensor<[g, 3], index>, %terms: !graph.tensor<[u, 2], index>, %c: !graph.tensor<[n, n], f32> {kopt.out}) {
    %0 = graph.extent n
    %1 = arith.constant 64 : index
    %2 = arith.addi %0, %1 : index
    %3 = arith.constant 1 : index
    %4 = arith.subi %2, %3 : index
    %5 = arith.floordivsi %4, %1 : index
    graph.bind strips = %5
    graph.parallel %strip in strips {
      %6 = arith.constant 64 : index
      %n = arith.muli %strip, %6 : index
      %7 = arith.subi %0, %n : index
      graph.bind width = %7 max 64
      %b_1 = graph.view %b[:, %n +: width]
      %c_1 = graph.view %c[:, %n +: width]
      graph.parallel %task in t {
        %8 = arith.constant 0 : index
        %first = graph.read %tasks[%task, %8]
        %9 = arith.constant 1 : index
        %stop = graph.read %tasks[%task, %9]
        %panel = graph.map %b_1[k, n] -> [k, n] schedule<kernel>
        %10 = arith.constant 1 : index
        scf.for %group = %first to %stop step %10 {
          %11 = arith.constant 2 : index
          %block = graph.read %groups[%group, %11]
          %12 = arith.constant 32 : index
          %m = arith.muli %block, %12 : index
          %c_2 = graph.view %c_1[%m +: 32, :]
          %13 = arith.constant 0 : index
          %term = graph.read %groups[%group, %13]
          %14 = arith.constant 1 : index
          %term_1 = graph.read %groups[%group, %14]
          %15 = arith.subi %term_1, %term : index
          graph.bind terms = %15
          %16 = arith.constant 0 : index
          %17 = graph.view %terms[%term +: terms, %16]
          %18 = arith.constant 1 : index
          %19 = graph.view %terms[%term +: terms, %18]
          %20 = graph.iota 32
          %21 = graph.iota 32
          %blocks = graph.map %17[term], %19[term], %20[m], %21[k] -> [term, m, k] (%22, %23, %24, %25) {
            %26 = graph.read %a[%23, %24, %25]
            graph.yield %26
          }
          %27 = graph.iota 32
          %28 = graph.iota width
          %blocks_1 = graph.map %17[term], %19[term], %27[k], %28[n] -> [term, k, n] (%29, %30, %31, %32) {
            %33 = arith.constant 32 : index
            %34 = arith.muli %29, %33 : index
            %35 = arith.addi %34, %31 : index
            %36 = graph.read %panel[%35, %32]
            graph.yield %36
          }
          %total = graph.contract %blocks[term, m, k], %blocks_1[term, k, n] -> [m, n]
          %blocks_2 = graph.map %total[m, n] -> [m, n]
          %37 = graph.map %blocks_2[m, n] -> [m, n] schedule<kernel lanes(n)>
          graph.store %37, %c_2
        }
      }
    }
    func.return
  }
}

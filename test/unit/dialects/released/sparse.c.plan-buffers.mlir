builtin.module {
  func.func @sparse(%a: !graph.tensor<[live, 32, 32], f32>, %b: !graph.tensor<[n, n], f32>, %tasks: !graph.tensor<[t, 2], index>, %groups: !graph.tensor<[g, 3], index>, %terms: !graph.tensor<[u, 2], index>, %c: !graph.tensor<[n, n], f32> {kopt.out}) {
    %0 = graph.extent n
    %1 = arith.constant 64 : index
    %2 = arith.addi %0, %1 : index
    %3 = arith.constant 1 : index
    %4 = arith.subi %2, %3 : index
    %5 = arith.floordivsi %4, %1 : index
    graph.bind strips = %5
    tile.kernel %strip in strips by 1, %task in t by 1 {
      %strip_1 = tile.first %strip
      %n = arith.muli %strip_1, %1 : index
      %6 = arith.subi %0, %n : index
      graph.bind width = %6 max 64
      %b_1 = graph.view %b[:, %n +: width]
      %c_1 = graph.view %c[:, %n +: width]
      %task_1 = tile.first %task
      %7 = arith.constant 0 : index
      %first = graph.read %tasks[%task_1, %7]
      %stop = graph.read %tasks[%task_1, %3]
      %panel = graph.alloc : !graph.tensor<[n, width], f32>
      tile.kernel %k in n by 8, %n_1 in width by 64 {
        %b_2 = tile.load %b_1[%k, %n_1]
        %panel_1 = tile.map %b_2 -> [%k, %n_1]
        tile.store %panel_1, %panel[%k, %n_1]
      }
      scf.for %group = %first to %stop step %3 {
        %8 = arith.constant 2 : index
        %block = graph.read %groups[%group, %8]
        %9 = arith.constant 32 : index
        %m = arith.muli %block, %9 : index
        %c_2 = graph.view %c_1[%m +: 32, :]
        %term = graph.read %groups[%group, %7]
        %term_1 = graph.read %groups[%group, %3]
        %10 = arith.subi %term_1, %term : index
        graph.bind terms = %10
        %11 = graph.view %terms[%term +: terms, %7]
        %12 = graph.view %terms[%term +: terms, %3]
        tile.kernel %m_1 in 32 by 32, %n_2 in width by 64 lanes {
          %13 = tile.iota %m_1
          %14 = tile.iota %n_2
          %total = tile.map -> [%m_1, %n_2] () {
            %15 = arith.constant 0.000000e+00 : f32
            graph.yield %15
          }
          tile.for %k_1 in 32 by 32 {
            %16 = tile.iota %k_1
            %total_1 = tile.for %term_2 in terms by 1 carry(%total_2 = %total) {
              %17 = tile.load %12[%term_2]
              %blocks = tile.map %17, %13, %16 -> [%term_2, %m_1, %k_1] (%18, %19, %20) {
                %21 = graph.read %a[%18, %19, %20]
                graph.yield %21
              }
              %22 = tile.load %11[%term_2]
              %blocks_1 = tile.map %22, %16, %14 -> [%term_2, %k_1, %n_2] (%23, %24, %25) {
                %26 = arith.constant 32 : index
                %27 = arith.muli %23, %26 : index
                %28 = arith.addi %27, %24 : index
                %29 = graph.read %panel[%28, %25]
                graph.yield %29
              }
              %total_3 = tile.dot %blocks, %blocks_1, %total_2 -> [%m_1, %n_2]
              graph.yield %total_3
            }
            %30 = tile.map %total_1 -> [%m_1, %n_2]
            tile.store %30, %c_2[%m_1, %n_2]
          }
        }
      }
    }
    func.return
  }
}

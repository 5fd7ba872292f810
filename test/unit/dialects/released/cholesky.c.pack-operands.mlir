builtin.module {
  func.func @cholesky(%a: !graph.tensor<[B, N, N], f32> {kopt.inout}) {
    %N = graph.extent N
    tile.kernel %b in B by 1 {
      %b_1 = tile.first %b
      %0 = arith.constant 0 : index
      %1 = arith.constant 1 : index
      scf.for %j = %0 to %N step %1 {
        %2 = arith.subi %N, %j : index
        graph.bind size = %2
        %3 = graph.view %a[%b_1, %j +: size, %j]
        graph.bind size1 = %j
        %4 = graph.view %a[%b_1, %j +: size, %0 +: size1]
        %5 = graph.view %a[%b_1, %j, %0 +: size1]
        %column = graph.alloc : !graph.tensor<[size], f32>
        tile.kernel %i in size by 8 {
          %6 = tile.load %3[%i]
          %7 = tile.map -> [%i] () {
            %8 = arith.constant 0.000000e+00 : f32
            graph.yield %8
          }
          %9 = tile.for %k in size1 by 1024 carry(%earlier = %7) {
            %10 = tile.load %4[%i, %k]
            %11 = tile.load %5[%k]
            %later = tile.reduce add arith.mulf %10, %11 -> [%i]
            %12 = tile.map arith.addf %earlier, %later -> [%i]
            graph.yield %12
          }
          %packed = tile.map %6 -> [%i]
          %column_1 = tile.map arith.subf %packed, %9 -> [%i]
          tile.store %column_1, %column[%i]
        }
        %13 = graph.read %column[%0]
        %14 = math.sqrt %13 : f32
        tile.kernel %i_1 in size by 1024 {
          %column_2 = tile.load %column[%i_1]
          %15 = tile.map %column_2 -> [%i_1] (%16) {
            %17 = arith.divf %16, %14 : f32
            graph.yield %17
          }
          tile.store %15, %3[%i_1]
        }
      }
    }
    func.return
  }
}

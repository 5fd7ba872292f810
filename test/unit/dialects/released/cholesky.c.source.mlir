builtin.module {
  func.func @cholesky(%a: !graph.tensor<[B, N, N], f32> {kopt.inout}) {
    %N = graph.extent N
    graph.parallel %b in B {
      %0 = arith.constant 0 : index
      %1 = arith.constant 1 : index
      scf.for %j = %0 to %N step %1 {
        %2 = arith.subi %N, %j : index
        graph.bind size = %2
        %3 = graph.view %a[%b, %j +: size, %j]
        %4 = graph.load %3
        %5 = arith.constant 0 : index
        graph.bind size1 = %j
        %6 = graph.view %a[%b, %j +: size, %5 +: size1]
        %7 = graph.load %6
        %8 = graph.view %a[%b, %j, %5 +: size1]
        %9 = graph.load %8
        %10 = graph.contract %7[i, k], %9[k] -> [i]
        %column = graph.map arith.subf %4[i], %10[i] -> [i]
        %11 = graph.read %column[%5]
        %12 = math.sqrt %11 : f32
        %13 = graph.map %column[i] -> [i] (%14) {
          %15 = arith.divf %14, %12 : f32
          graph.yield %15
        }
        graph.store %13, %3
      }
    }
    func.return
  }
}

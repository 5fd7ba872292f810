// RUN: kopt %s -p lazy-to-graph | filecheck %s

!t = !graph.tensor<[n, n], f32>

// Only writable memory is loaded.
// CHECK-LABEL: @update
// CHECK-NEXT:    %[[OLD:.*]] = graph.load %a
// CHECK-NEXT:    %sum = graph.map arith.addf %[[OLD]][i, j], %b[i, j]
// CHECK-NEXT:    graph.store %sum, %a
func.func @update(%a: !t {kopt.inout}, %b: !t) {
  lazy.assign %a(a 1) from %a(a 0), %b(b 0) (%x, %y) {
    %sum = graph.map arith.addf %x[i, j], %y[i, j] -> [i, j]
    graph.yield %sum
  }
  func.return
}

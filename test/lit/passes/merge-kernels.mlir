// RUN: kopt %s -p lazy-to-graph,alias-analysis,tile,fuse,merge-kernels | filecheck %s

!t = !graph.tensor<[n, n], f32>

// CHECK-LABEL: @same_windows
// CHECK:         tile.kernel
// CHECK:           tile.store %{{.*}}, %a[
// CHECK-NOT:     tile.kernel
// CHECK:           tile.store %{{.*}}, %b[
func.func @same_windows(%a: !t {kopt.inout}, %b: !t {kopt.inout}) {
  lazy.assign %a(a 1) from %a(a 0), %b(b 0) (%x, %y) {
    %sum = graph.map arith.addf %x[i, j], %y[i, j] -> [i, j]
    graph.yield %sum
  }
  lazy.assign %b(b 1) from %a(a 1), %b(b 0) (%x, %y) {
    %sum = graph.map arith.addf %x[i, j], %y[i, j] -> [i, j]
    graph.yield %sum
  }
  func.return
}

// The second needs tiles that other workers write.
// CHECK-LABEL: @transposed_read
// CHECK:           tile.store %{{.*}}, %a[
// CHECK:         tile.kernel
// CHECK:           tile.store %{{.*}}, %b[
func.func @transposed_read(%a: !t {kopt.inout}, %b: !t {kopt.inout}) {
  lazy.assign %a(a 1) from %a(a 0), %b(b 0) (%x, %y) {
    %sum = graph.map arith.addf %x[i, j], %y[i, j] -> [i, j]
    graph.yield %sum
  }
  lazy.assign %b(b 1) from %a(a 1), %b(b 0) (%x, %y) {
    %sum = graph.map arith.addf %x[j, i], %y[i, j] -> [i, j]
    graph.yield %sum
  }
  func.return
}

// RUN: kopt %s -p lazy-to-graph | filecheck %s

!t = !graph.tensor<[n, n], f32>

// Only writable memory is loaded.
// CHECK-LABEL: @update(
// CHECK-NEXT:    %old = graph.load %a
// CHECK-NEXT:    %sum = graph.map arith.addf %old[i, j], %b[i, j]
// CHECK-NEXT:    graph.store %sum, %a
func.func @update(%a: !t {kopt.inout}, %b: !t) {
  %old = lazy.read %a(a 0)
  %step = lazy.read %b(b 0)
  %sum = graph.map arith.addf %old[i, j], %step[i, j] -> [i, j]
  lazy.write %sum, %a(a 1)
  func.return
}

// CHECK-LABEL: @views_of_a_written_buffer_are_marked(
// CHECK-SAME:    {kopt.inout, kopt.buffer = "a"}, %b: {{.*}} {kopt.buffer = "a"})
// CHECK-NEXT:    %other = graph.load apart %b
// CHECK-NEXT:    graph.store %other, %a
func.func @views_of_a_written_buffer_are_marked(%a: !t {kopt.inout}, %b: !t) {
  %other = lazy.read %b(a 0 apart)
  lazy.write %other, %a(a 1)
  func.return
}

// CHECK-LABEL: @views_of_a_buffer_that_stays(
// CHECK-NOT:     kopt.buffer
// CHECK:         graph.map arith.addf %b[i, j], %c[i, j]
func.func @views_of_a_buffer_that_stays(%a: !t {kopt.out}, %b: !t, %c: !t) {
  %x = lazy.read %b(b 0)
  %y = lazy.read %c(b 0)
  %sum = graph.map arith.addf %x[i, j], %y[i, j] -> [i, j]
  lazy.write %sum, %a(a 1)
  func.return
}

// CHECK-LABEL: @assign(
// CHECK-NEXT:    %[[OLD:\w+]] = graph.load %a
// CHECK-NEXT:    %sum = graph.map arith.addf %[[OLD]][i, j], %b[i, j]
// CHECK-NEXT:    graph.store %sum, %a
func.func @assign(%a: !t {kopt.inout}, %b: !t) {
  lazy.assign %a(a 1) from %a(a 0), %b(b 0) (%x, %y) {
    %sum = graph.map arith.addf %x[i, j], %y[i, j] -> [i, j]
    graph.yield %sum
  }
  func.return
}

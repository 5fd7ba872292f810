// RUN: kopt %s -p 'alias-analysis{annotate=true}' | filecheck %s

!t = !graph.tensor<[n, n], f32>

// CHECK-LABEL: @readers_come_before_the_next_writer
// CHECK:         lazy.assign %b(b 1) from %a(a 0)
// CHECK:         lazy.assign in_place %a(a 1) from %a(a 0), %a(a 0)
func.func @readers_come_before_the_next_writer(%a: !t {kopt.inout}, %b: !t {kopt.inout}) {
  lazy.assign %a(a 1) from %a(a 0), %a(a 0) (%x, %y) {
    %sum = graph.map arith.addf %x[i, j], %y[i, j] -> [i, j]
    graph.yield %sum
  }
  lazy.assign %b(b 1) from %a(a 0) (%x) { graph.yield %x }
  func.return
}

// CHECK-LABEL: @free_order_stays
// CHECK:         lazy.assign in_place %b(b 1)
// CHECK:         lazy.assign in_place %a(a 1)
func.func @free_order_stays(%a: !t {kopt.inout}, %b: !t {kopt.inout}) {
  lazy.assign %b(b 1) from %b(b 0) (%x) { graph.yield %x }
  lazy.assign %a(a 1) from %a(a 0) (%x) { graph.yield %x }
  func.return
}

// CHECK-LABEL: @another_part_may_be_read_in_any_order
// CHECK:         lazy.assign %a(a 1) from %b(a 0 apart)
func.func @another_part_may_be_read_in_any_order(%a: !t {kopt.inout}, %b: !t {kopt.inout}) {
  lazy.assign %a(a 1) from %b(a 0 apart), %b(a 0 apart) (%x, %y) {
    %sum = graph.map arith.addf %x[j, i], %y[i, j] -> [i, j]
    graph.yield %sum
  }
  func.return
}

// RUN: not kopt %s --split-input-file 2>/dev/null | kopt --split-input-file | filecheck %s
// RUN: not kopt %s --split-input-file 2>&1 >/dev/null | filecheck %s --check-prefix=ERROR

// CHECK:      lazy.assign in_place %x(a 1) from %x(a 0), %y(a 0 apart) (%old, %other) {
// CHECK-NEXT:   graph.yield %other
func.func @f(%x: !graph.tensor<[n], f32> {kopt.inout}, %y: !graph.tensor<[n], f32>) {
  lazy.assign in_place %x(a 1) from %x(a 0), %y(a 0 apart) (%old, %other) {
    graph.yield %other
  }
  func.return
}
// -----
// ERROR: lazy.assign: an assign makes version 1 or a later one
func.func @f(%x: !graph.tensor<[n], f32> {kopt.inout}) {
  lazy.assign %x(a 0) from %x(a 0) (%old) { graph.yield %old }
  func.return
}
// -----
// ERROR: lazy.assign: the body must yield the type of the target
func.func @f(%x: !graph.tensor<[n], f32> {kopt.inout}, %y: !graph.tensor<[m], f32>) {
  lazy.assign %x(a 1) from %y(b 0) (%other) { graph.yield %other }
  func.return
}

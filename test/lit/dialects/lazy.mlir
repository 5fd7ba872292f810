// RUN: not kopt %s --split-input-file 2>/dev/null | kopt --split-input-file | filecheck %s
// RUN: not kopt %s --split-input-file 2>&1 >/dev/null | filecheck %s --check-prefix=ERROR

// CHECK:      %other = lazy.read %y(a 0 apart)
// CHECK-NEXT: lazy.write %other, %x(a 1 strict)
// CHECK-NEXT: lazy.write %other, %x(a 2 repeats)
func.func @f(%x: !graph.tensor<[n], f32> {kopt.inout}, %y: !graph.tensor<[n], f32>) {
  %other = lazy.read %y(a 0 apart)
  lazy.write %other, %x(a 1 strict)
  lazy.write %other, %x(a 2 repeats)
  func.return
}
// -----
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
// -----
// ERROR: lazy.read: expected one version
func.func @f(%x: !graph.tensor<[n], f32> {kopt.inout}, %y: !graph.tensor<[m], f32>) {
  %old = "lazy.read"(%x) <{versions = #lazy.versions<>}>
    : (!graph.tensor<[n], f32>) -> !graph.tensor<[n], f32>
  func.return
}
// -----
// ERROR: lazy.read: result 'result' at position 0 does not verify
func.func @f(%x: !graph.tensor<[n], f32> {kopt.inout}, %y: !graph.tensor<[m], f32>) {
  %old = "lazy.read"(%x) <{versions = #lazy.versions<(a 0)>}>
    : (!graph.tensor<[n], f32>) -> !graph.tensor<[m], f32>
  func.return
}
// -----
// ERROR: lazy.write: expected one version
func.func @f(%x: !graph.tensor<[n], f32> {kopt.inout}, %y: !graph.tensor<[m], f32>) {
  "lazy.write"(%y, %x) <{versions = #lazy.versions<(a 1), (a 2)>}>
    : (!graph.tensor<[m], f32>, !graph.tensor<[n], f32>) -> ()
  func.return
}
// -----
// ERROR: lazy.write: a write makes version 1 or a later one
func.func @f(%x: !graph.tensor<[n], f32> {kopt.inout}, %y: !graph.tensor<[m], f32>) {
  %old = lazy.read %x(a 0)
  lazy.write %old, %x(a 0)
  func.return
}
// -----
// ERROR: lazy.write: the value has the type of the view
func.func @f(%x: !graph.tensor<[n], f32> {kopt.inout}, %y: !graph.tensor<[m], f32>) {
  lazy.write %y, %x(a 1)
  func.return
}
// -----
// ERROR: lazy.write: only a graph.alloc, or an argument marked kopt.out or kopt.inout, can be written
func.func @f(%x: !graph.tensor<[n], f32> {kopt.inout}, %y: !graph.tensor<[m], f32>) {
  lazy.write %y, %y(b 1)
  func.return
}
// -----
// ERROR: lazy.assign: each view needs a version
func.func @f(%x: !graph.tensor<[n], f32> {kopt.inout}) {
  "lazy.assign"(%x, %x) <{versions = #lazy.versions<(a 1)>}> ({
  ^body(%old: !graph.tensor<[n], f32>):
    graph.yield %old
  }) : (!graph.tensor<[n], f32>, !graph.tensor<[n], f32>) -> ()
  func.return
}
// -----
// ERROR: lazy.assign: the body takes what is read
func.func @f(%x: !graph.tensor<[n], f32> {kopt.inout}) {
  "lazy.assign"(%x) <{versions = #lazy.versions<(a 1)>}> ({
  ^body(%old: !graph.tensor<[n], f32>):
    graph.yield %old
  }) : (!graph.tensor<[n], f32>) -> ()
  func.return
}
// -----
// CHECK:      %dx, %dy = lazy.gradient %product, %x seeds %y, %x variables %x, %y held %fixed
// CHECK-NEXT: %again = lazy.gradient %x seeds %y variables %x{{$}}
func.func @f(%x: !graph.tensor<[n], f32>, %y: !graph.tensor<[n], f32>) -> !graph.tensor<[n], f32> {
  %fixed = graph.map math.exp %y[i] -> [i]
  %product = graph.map arith.mulf %x[i], %fixed[i] -> [i]
  %dx, %dy = lazy.gradient %product, %x seeds %y, %x variables %x, %y held %fixed
  %again = lazy.gradient %x seeds %y variables %x
  func.return %dx : !graph.tensor<[n], f32>
}
// -----
// ERROR: lazy.gradient: expected a value and a variable
func.func @f(%x: !graph.tensor<[n], f32>) -> !graph.tensor<[n], f32> {
  lazy.gradient %x seeds %x variables
  func.return %x : !graph.tensor<[n], f32>
}
// -----
// ERROR: lazy.gradient: each value needs a seed of its type
func.func @f(%x: !graph.tensor<[n], f32>, %y: !graph.tensor<[m], f32>) -> !graph.tensor<[n], f32> {
  %dx = lazy.gradient %x seeds %y variables %x
  func.return %dx : !graph.tensor<[n], f32>
}
// -----
// ERROR: lazy.gradient: a result has its variable's type
func.func @f(%x: !graph.tensor<[n], f32>, %y: !graph.tensor<[m], f32>) -> !graph.tensor<[m], f32> {
  %dx = "lazy.gradient"(%x, %x, %x) <{operandSegmentSizes = array<i32: 1, 1, 1, 0>}>
    : (!graph.tensor<[n], f32>, !graph.tensor<[n], f32>, !graph.tensor<[n], f32>)
    -> !graph.tensor<[m], f32>
  func.return %dx : !graph.tensor<[m], f32>
}
// -----
// ERROR: lazy.gradient: only floats have gradients
func.func @f(%x: !graph.tensor<[n], f32>, %y: !graph.tensor<[n], i32>) -> !graph.tensor<[n], i32> {
  %dy = lazy.gradient %x seeds %x variables %y
  func.return %dy : !graph.tensor<[n], i32>
}

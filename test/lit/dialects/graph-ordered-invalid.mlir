// RUN: not kopt %s --split-input-file 2>&1 | filecheck %s

// Running totals and sorts.

// CHECK: error: {{.*}} graph.cumulative: the operand has no axis 2
func.func @f(%x: !graph.tensor<[m, n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %v = graph.cumulative add %x axis 2
  func.return
}

// -----
// CHECK: error: {{.*}} graph.cumulative: expected 32 or 64 bits
func.func @f(%half: !graph.tensor<[n], f16>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %v = graph.cumulative add %half axis 0
  func.return
}

// -----
// CHECK: error: {{.*}} graph.cumulative: result 'result' at position 0 does not verify
func.func @f(%x: !graph.tensor<[m, n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %v = "graph.cumulative"(%x) <{kind = "add", axis = #builtin.int<0>}>
    : (!graph.tensor<[m, n], f32>) -> !graph.tensor<[n], f32>
  func.return
}

// -----
// CHECK: error: {{.*}} graph.cumulative: the operand has no axis -1
func.func @f(%x: !graph.tensor<[m, n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %v = "graph.cumulative"(%x) <{kind = "add", axis = #builtin.int<-1>}>
    : (!graph.tensor<[m, n], f32>) -> !graph.tensor<[m, n], f32>
  func.return
}

// -----
// CHECK: error: {{.*}} expected one of add, mul, max, min, got 'sub'
func.func @f(%x: !graph.tensor<[m, n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %v = graph.cumulative sub %x axis 0
  func.return
}

// -----
// CHECK: error: {{.*}} graph.cumulative: expected one of add, mul, max, min, got 'sub'
func.func @f(%x: !graph.tensor<[m, n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %v = "graph.cumulative"(%x) <{kind = "sub", axis = #builtin.int<0>}>
    : (!graph.tensor<[m, n], f32>) -> !graph.tensor<[m, n], f32>
  func.return
}

// -----
// CHECK: error: {{.*}} graph.cumulative: writable memory is read by graph.load
func.func @f(%x: !graph.tensor<[m, n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %v = graph.cumulative add %y axis 0
  func.return
}

// -----
// CHECK: error: {{.*}} a source has no axis 2
func.func @f(%x: !graph.tensor<[m, n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %v = graph.argsort %x axis 2 first 1
  func.return
}

// -----
// CHECK: error: {{.*}} graph.argsort: the operand has no axis 2
func.func @f(%x: !graph.tensor<[m, n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %v = "graph.argsort"(%x) <{axis = #builtin.int<2>}>
    : (!graph.tensor<[m, n], f32>) -> !graph.tensor<[m, n], index>
  func.return
}

// -----
// CHECK: error: {{.*}} graph.argsort: expected 32 or 64 bits
func.func @f(%half: !graph.tensor<[n], f16>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %v = graph.argsort %half axis 0 first n
  func.return
}

// -----
// CHECK: error: {{.*}} graph.argsort: no argument has the extent k
func.func @f(%x: !graph.tensor<[m, n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %v = graph.argsort %x axis 0 first k
  func.return
}

// -----
// CHECK: error: {{.*}} graph.argsort: expected `index`, with the other axes kept
func.func @f(%x: !graph.tensor<[m, n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %v = "graph.argsort"(%x) <{axis = #builtin.int<1>}>
    : (!graph.tensor<[m, n], f32>) -> !graph.tensor<[m, n], i32>
  func.return
}

// -----
// CHECK: error: {{.*}} graph.argsort: expected `index`, with the other axes kept
func.func @f(%x: !graph.tensor<[m, n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %v = "graph.argsort"(%x) <{axis = #builtin.int<1>}>
    : (!graph.tensor<[m, n], f32>) -> !graph.tensor<[n, n], index>
  func.return
}

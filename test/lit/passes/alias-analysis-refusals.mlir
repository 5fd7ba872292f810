// RUN: not kopt %s --split-input-file -p 'alias-analysis{annotate=true}' 2>&1 | filecheck %s

!t = !graph.tensor<[n, n], f32>

// CHECK: error: {{.*}}overwrites {{[ab]}}, whose old contents are read by {{.*}} call .contiguous()
func.func @crossunder(%a: !t {kopt.inout}, %b: !t {kopt.inout}) {
  lazy.assign %a(a 1) from %b(b 0) (%x) { graph.yield %x }
  lazy.assign %b(b 1) from %a(a 0) (%x) { graph.yield %x }
  func.return
}
// -----
!t = !graph.tensor<[n, n], f32>

// CHECK: error: {{.*}}reads a at other positions than it writes
func.func @transposed(%a: !t {kopt.inout}, %b: !t {kopt.inout}) {
  lazy.assign %a(a 1) from %a(a 0), %b(b 0) (%x, %y) {
    %sum = graph.map arith.addf %x[j, i], %y[i, j] -> [i, j]
    graph.yield %sum
  }
  func.return
}
// -----
!t = !graph.tensor<[n, n], f32>

// CHECK: error: {{.*}}reads a at other positions than it writes
func.func @overlapping(%a: !t {kopt.inout}, %b: !t {kopt.inout}) {
  lazy.assign %a(a 1) from %b(a 0) (%x) { graph.yield %x }
  func.return
}
// -----
!t = !graph.tensor<[n, n], f32>

// CHECK: error: {{.*}}writes elements of a twice
func.func @expanded(%a: !t {kopt.inout}, %b: !t {kopt.inout}) {
  lazy.assign %a(a 1 repeats) from %b(b 0) (%x) { graph.yield %x }
  func.return
}
// -----
!t = !graph.tensor<[n, n], f32>

// CHECK: error: {{.*}}contents of b that an earlier realize overwrote
func.func @stale(%a: !t {kopt.inout}, %b: !t {kopt.inout}) {
  lazy.assign %a(a 1) from %b(b -1) (%x) { graph.yield %x }
  func.return
}
// -----
!t = !graph.tensor<[n, n], f32>

// CHECK: error: {{.*}}nothing writes version 2 of b
func.func @missing(%a: !t {kopt.inout}, %b: !t {kopt.inout}) {
  lazy.assign %a(a 1) from %b(b 2) (%x) { graph.yield %x }
  func.return
}
// -----
!t = !graph.tensor<[n, n], f32>

// CHECK: error: {{.*}}version 1 of a is written twice
func.func @twice(%a: !t {kopt.inout}, %b: !t {kopt.inout}) {
  lazy.assign %a(a 1) from %b(b 0) (%x) { graph.yield %x }
  lazy.assign %a(a 1) from %b(b 0) (%x) { graph.yield %x }
  func.return
}
// -----
!t = !graph.tensor<[n, n], f32>

// CHECK: error: {{.*}}need each other's results
func.func @circular(%a: !t {kopt.inout}, %b: !t {kopt.inout}) {
  lazy.assign %a(a 1) from %b(b 1) (%x) { graph.yield %x }
  lazy.assign %b(b 1) from %a(a 1) (%x) { graph.yield %x }
  func.return
}

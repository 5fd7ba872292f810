// RUN: not kopt %s --split-input-file -p 'alias-analysis{annotate=true}' 2>&1 | filecheck %s

!t = !graph.tensor<[n, n], f32>

// CHECK: error: {{.*}}overwrites {{[ab]}}, whose old contents are read by {{.*}} call .contiguous()
func.func @crossunder(%a: !t {kopt.inout}, %b: !t {kopt.inout}) {
  %right = lazy.read %b(b 0)
  %left = lazy.read %a(a 0)
  lazy.write %right, %a(a 1 strict)
  lazy.write %left, %b(b 1 strict)
  func.return
}
// -----
!t = !graph.tensor<[n, n], f32>

// CHECK: error: {{.*}}reads a at other positions than it writes
func.func @transposed(%a: !t {kopt.inout}, %b: !t {kopt.inout}) {
  %old = lazy.read %a(a 0)
  %new = graph.map %old[j, i] -> [i, j]
  lazy.write %new, %a(a 1 strict)
  func.return
}
// -----
!t = !graph.tensor<[n, n], f32>

// CHECK: error: {{.*}}reads a at other positions than it writes
func.func @overlapping(%a: !t {kopt.inout}, %b: !t {kopt.inout}) {
  %old = lazy.read %b(a 0)
  lazy.write %old, %a(a 1 strict)
  func.return
}
// -----
!t = !graph.tensor<[n, n], f32>

// CHECK: error: {{.*}}writes elements of a twice
func.func @expanded(%a: !t {kopt.inout}, %b: !t {kopt.inout}) {
  %x = lazy.read %b(b 0)
  lazy.write %x, %a(a 1 repeats)
  func.return
}
// -----
!t = !graph.tensor<[n, n], f32>

// CHECK: error: {{.*}}nothing writes version -1 of b
func.func @stale(%a: !t {kopt.inout}, %b: !t {kopt.inout}) {
  %x = lazy.read %b(b -1)
  lazy.write %x, %a(a 1)
  func.return
}
// -----
!t = !graph.tensor<[n, n], f32>

// CHECK: error: {{.*}}nothing writes version 2 of b
func.func @missing(%a: !t {kopt.inout}, %b: !t {kopt.inout}) {
  %x = lazy.read %b(b 2)
  lazy.write %x, %a(a 1)
  func.return
}
// -----
!t = !graph.tensor<[n, n], f32>

// CHECK: error: {{.*}}version 1 of a is written twice
func.func @twice(%a: !t {kopt.inout}, %b: !t {kopt.inout}) {
  %x = lazy.read %b(b 0)
  lazy.write %x, %a(a 1)
  lazy.write %x, %a(a 1)
  func.return
}
// -----
!t = !graph.tensor<[n, n], f32>

// CHECK: error: {{.*}}need each other's results
func.func @circular(%a: !t {kopt.inout}, %b: !t {kopt.inout}) {
  %right = lazy.read %b(b 1)
  %left = lazy.read %a(a 1)
  lazy.write %right, %a(a 1)
  lazy.write %left, %b(b 1)
  func.return
}

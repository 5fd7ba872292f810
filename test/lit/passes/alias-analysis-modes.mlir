// RUN: kopt %s -p 'alias-analysis{annotate=true},lazy-to-graph,alias-analysis' --split-input-file \
// RUN:   | filecheck %s
// RUN: sed '/lazy.write/s/ 1)$/ 1 strict)/' %s > %t
// RUN: not kopt %t -p 'alias-analysis{annotate=true}' --split-input-file 2> %t.errors \
// RUN:   | filecheck %s --check-prefix PASSES
// RUN: filecheck %s --check-prefix STRICT --input-file %t.errors

// The same programs in both modes: a strict write is refused where another gets a copy.

!t = !graph.tensor<[n, n], f32>

// CHECK-LABEL: @elementwise(
// CHECK-NOT:     schedule
// CHECK:         graph.store
// PASSES:      @elementwise(
// PASSES:        lazy.write %new, %a(a 1 strict)
func.func @elementwise(%a: !t {kopt.inout}, %b: !t) {
  %old = lazy.read %a(a 0)
  %grown = graph.map math.exp %old[i, j] -> [i, j]
  %new = graph.map arith.addf %grown[i, j], %b[j, i] -> [i, j]
  lazy.write %new, %a(a 1)
  func.return
}
// -----
!t = !graph.tensor<[n, n], f32>

// CHECK-LABEL: @apart(
// CHECK-NOT:     schedule
// CHECK:         graph.store
// PASSES:      @apart(
// PASSES:        lazy.write %new, %a(a 1 strict)
func.func @apart(%a: !t {kopt.inout}, %rest: !t) {
  %old = lazy.read %rest(a 0 apart)
  %new = graph.contract %old[i, k], %old[k, j] -> [i, j]
  lazy.write %new, %a(a 1)
  func.return
}
// -----
!t = !graph.tensor<[n, n], f32>

// CHECK-LABEL: @reader_can_go_first(
// CHECK-NOT:     schedule
// CHECK:         graph.store %product, %b
// CHECK-NEXT:    graph.store %x, %a
// PASSES:      @reader_can_go_first(
// PASSES:        lazy.write %product, %b(b 1 strict)
// PASSES-NEXT:   lazy.write %x, %a(a 1 strict)
func.func @reader_can_go_first(%x: !t, %a: !t {kopt.inout}, %b: !t {kopt.out}) {
  lazy.write %x, %a(a 1)
  %old = lazy.read %a(a 0)
  %product = graph.contract %old[i, k], %x[k, j] -> [i, j]
  lazy.write %product, %b(b 1)
  func.return
}
// -----
!t = !graph.tensor<[n, n], f32>

// CHECK-LABEL: @square(
// CHECK-NEXT:    %old = graph.load %a schedule<kernel>
// STRICT:      error: {{.*}} this assign reads a at other positions than it writes
// STRICT-NEXT:   lazy.write %new, %a(a 1 strict)
// STRICT:      this is the read
// STRICT-NEXT:   %new = graph.contract
func.func @square(%a: !t {kopt.inout}) {
  %old = lazy.read %a(a 0)
  %new = graph.contract %old[i, k], %old[k, j] -> [i, j]
  lazy.write %new, %a(a 1)
  func.return
}
// -----
!t = !graph.tensor<[n, n], f32>

// The sums are smaller than a copy, so they are finished before the write.
// CHECK-LABEL: @normalise(
// CHECK-NEXT:    %old = graph.load %a{{$}}
// CHECK-NEXT:    %sums = graph.reduce add %old[i, j] -> [i] schedule<kernel>
// STRICT:      error: {{.*}} this assign reads a at other positions than it writes
// STRICT:        %sums = graph.reduce
func.func @normalise(%a: !t {kopt.inout}) {
  %old = lazy.read %a(a 0)
  %sums = graph.reduce add %old[i, j] -> [i]
  %new = graph.map arith.divf %old[i, j], %sums[i] -> [i, j]
  lazy.write %new, %a(a 1)
  func.return
}
// -----
!t = !graph.tensor<[n, n], f32>

// CHECK-LABEL: @two_versions(
// CHECK-NEXT:    %old = graph.load %a schedule<kernel>
// CHECK-NEXT:    graph.store %x, %a
// CHECK-NEXT:    %new = graph.load %a{{$}}
// STRICT:      error: {{.*}} this assign overwrites a, whose old contents are read by something
// STRICT:        %change = graph.map
// STRICT-NOT:  error
func.func @two_versions(%x: !t, %a: !t {kopt.inout}, %b: !t {kopt.out}) {
  lazy.write %x, %a(a 1)
  %old = lazy.read %a(a 0)
  %new = lazy.read %a(a 1)
  %change = graph.map arith.subf %new[i, j], %old[i, j] -> [i, j]
  lazy.write %change, %b(b 1)
  func.return
}

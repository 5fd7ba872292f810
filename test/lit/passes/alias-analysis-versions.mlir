// RUN: kopt %s -p 'alias-analysis{annotate=true}' | filecheck %s
// RUN: kopt %s -p 'alias-analysis{annotate=true},lazy-to-graph,alias-analysis' \
// RUN:   | filecheck %s --check-prefix COPY

!t = !graph.tensor<[n, n], f32>

// CHECK-LABEL: @readers_come_before_the_next_writer(
// CHECK:         lazy.write %old, %b(b 1)
// CHECK:         lazy.write %sum, %a(a 1 strict)
// COPY-LABEL:  @readers_come_before_the_next_writer(
// COPY-NOT:      schedule
// COPY:          func.return
func.func @readers_come_before_the_next_writer(%a: !t {kopt.inout}, %b: !t {kopt.inout}) {
  %old = lazy.read %a(a 0)
  %sum = graph.map arith.addf %old[i, j], %old[i, j] -> [i, j]
  lazy.write %sum, %a(a 1 strict)
  lazy.write %old, %b(b 1)
  func.return
}

// CHECK-LABEL: @a_writer_comes_before_its_readers(
// CHECK-NEXT:    lazy.write %x, %a(a 1)
// CHECK-NEXT:    %new = lazy.read %a(a 1)
// CHECK-NEXT:    lazy.write %new, %b(b 1)
func.func @a_writer_comes_before_its_readers(%x: !t, %a: !t {kopt.out}, %b: !t {kopt.out}) {
  %new = lazy.read %a(a 1)
  lazy.write %new, %b(b 1)
  lazy.write %x, %a(a 1)
  func.return
}

// CHECK-LABEL: @free_order_stays(
// CHECK-NEXT:    lazy.write %x, %b(b 1)
// CHECK-NEXT:    lazy.write %x, %a(a 1)
func.func @free_order_stays(%x: !t, %a: !t {kopt.out}, %b: !t {kopt.out}) {
  lazy.write %x, %b(b 1)
  lazy.write %x, %a(a 1)
  func.return
}

// Neither write can wait for the other, so both reads go first, and one of them is copied.
// CHECK-LABEL: @swap(
// CHECK-COUNT-2: lazy.read
// CHECK-COUNT-2: lazy.write
// COPY-LABEL:  @swap(
// COPY-NEXT:     graph.load %b{{$}}
// COPY-NEXT:     graph.load %a schedule<kernel>
func.func @swap(%a: !t {kopt.inout}, %b: !t {kopt.inout}) {
  %right = lazy.read %b(b 0)
  lazy.write %right, %a(a 1)
  %left = lazy.read %a(a 0)
  lazy.write %left, %b(b 1)
  func.return
}

// COPY-LABEL:  @transpose_of_itself(
// COPY-NEXT:     graph.load %a schedule<kernel>
func.func @transpose_of_itself(%a: !t {kopt.inout}) {
  %old = lazy.read %a(a 0)
  %new = graph.map %old[j, i] -> [i, j]
  lazy.write %new, %a(a 1)
  func.return
}

// COPY-LABEL:  @another_view_of_the_buffer(
// COPY-NEXT:     graph.load %b schedule<kernel>
func.func @another_view_of_the_buffer(%a: !t {kopt.inout}, %b: !t) {
  %old = lazy.read %b(a 0)
  lazy.write %old, %a(a 1)
  func.return
}

// COPY-LABEL:  @another_part_may_be_read_in_any_order(
// COPY-NEXT:     graph.load apart %b{{$}}
func.func @another_part_may_be_read_in_any_order(%a: !t {kopt.inout}, %b: !t) {
  %old = lazy.read %b(a 0 apart)
  %new = graph.map %old[j, i] -> [i, j]
  lazy.write %new, %a(a 1 strict)
  func.return
}

// CHECK-LABEL: @assigns_are_taken_apart(
// CHECK-NEXT:    %[[OLD:\w+]] = lazy.read %a(a 0)
// CHECK-NEXT:    lazy.write %[[OLD]], %b(b 1)
// CHECK-NEXT:    %[[AGAIN:\w+]] = lazy.read %a(a 0)
// CHECK-NEXT:    %new = graph.map math.exp %[[AGAIN]][i, j]
// CHECK-NEXT:    lazy.write %new, %a(a 1)
func.func @assigns_are_taken_apart(%a: !t {kopt.inout}, %b: !t {kopt.inout}) {
  lazy.assign %a(a 1) from %a(a 0) (%x) {
    %new = graph.map math.exp %x[i, j] -> [i, j]
    graph.yield %new
  }
  lazy.assign %b(b 1) from %a(a 0) (%x) { graph.yield %x }
  func.return
}

// RUN: kopt %s -p 'chunk-scans{chunk=16 form=parallel}' | filecheck %s

!scalar = !graph.tensor<[], f32>
!row = !graph.tensor<[n], f32>

// CHECK-LABEL: @summarize_then_emit(
// CHECK:         graph.workers
// CHECK:         %[[SUMMARIES:\w+]] = graph.alloc : !graph.tensor<{{.}}[[SEGMENTS:\w+]]], f32>
// Each segment starts from the identity, and the earlier summary is the first to be combined.
// CHECK-NEXT:    graph.parallel %[[SEGMENT:\w+]] in [[SEGMENTS]] {
// CHECK-NEXT:      %[[OWN:\w+]] = graph.view %[[SUMMARIES]][%[[SEGMENT]]]
// CHECK-NEXT:      graph.store %zero, %[[OWN]]
// CHECK:           graph.bind chunk = %{{\w+}} max 16
// CHECK:           %[[SUM:\w+]] = graph.reduce add
// CHECK-NEXT:      %[[SO_FAR:\w+]] = graph.load
// CHECK-NEXT:      graph.map arith.addf %[[SO_FAR]][], %[[SUM]][]
// Each part applies the summaries before it to the initial state, then emits.
// CHECK:         graph.parallel %[[PART:\w+]] in
// CHECK:           graph.store %start, %[[STATE:\w+]]
// CHECK:           scf.for %[[EARLIER:\w+]] =
// CHECK-NEXT:        graph.view %[[SUMMARIES]][%[[EARLIER]]]
// CHECK:             graph.map arith.mulf
// CHECK:           scf.for
// CHECK:             graph.map arith.subf
// CHECK:             graph.view %y[
// Only the last part has the final state.
// CHECK:           %[[IS_LAST:\w+]] = arith.cmpi eq, %[[PART]],
// CHECK-NEXT:      scf.if %[[IS_LAST]] {
// CHECK-NEXT:        graph.load %[[STATE]]
func.func @summarize_then_emit(
    %x: !row, %zero: !scalar, %start: !scalar, %y: !row {kopt.out}, %final: !scalar {kopt.out}) {
  %all, %last = graph.scan %x axis 0 as chunk identity(%zero) initial(%start) summarize(%part) {
    %sum = graph.reduce add %part[i] -> []
    graph.yield %sum
  } combine(%earlier, %later) {
    %both = graph.map arith.addf %earlier[], %later[] -> []
    graph.yield %both
  } apply(%summary, %before) {
    %after = graph.map arith.mulf %summary[], %before[] -> []
    graph.yield %after
  } emit(%piece, %state) {
    %out = graph.map arith.subf %piece[i], %state[] -> [i]
    graph.yield %out
  }
  graph.store %all, %y
  graph.store %last, %final
  func.return
}

// A fold has nothing to emit, so it is parallel only once.
// CHECK-LABEL: @outer_loop_gives_up_its_workers(
// CHECK-NOT:     graph.parallel
// CHECK:         scf.for %head =
// CHECK:           graph.parallel
// CHECK-NOT:       graph.parallel
// CHECK:           graph.store %{{\w+}}, %cell
func.func @outer_loop_gives_up_its_workers(%x: !row, %zero: !scalar, %y: !row {kopt.out}) {
  graph.parallel %head in n {
    %total = graph.scan %x axis 0 as chunk identity(%zero) summarize(%part) {
      %sum = graph.reduce add %part[i] -> []
      graph.yield %sum
    } combine(%earlier, %later) {
      graph.yield %later
    }
    %cell = graph.view %y[%head]
    graph.store %total, %cell
  }
  func.return
}

// CHECK-LABEL: @sequential_is_never_shared(
// CHECK-NOT:     graph.parallel
// CHECK:         scf.for
// CHECK-NOT:     graph.parallel
func.func @sequential_is_never_shared(%x: !row, %zero: !scalar, %y: !row {kopt.out}) {
  %all, %last = graph.scan %x axis 0 as chunk identity(%zero) initial(%zero) summarize(%part) {
    graph.yield %zero
  } combine(%earlier, %later) {
    graph.yield %later
  } apply(%summary, %before) {
    graph.yield %before
  } emit(%piece, %state) {
    graph.yield %piece
  } sequential
  graph.store %all, %y
  func.return
}

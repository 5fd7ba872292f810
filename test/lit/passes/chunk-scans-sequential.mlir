// RUN: kopt %s -p 'chunk-scans{chunk=16}' | filecheck %s

!scalar = !graph.tensor<[], f32>
!row = !graph.tensor<[n], f32>

// Each chunk is as long as what is left, up to 16. It emits from the state before it.
// Maxima are exact, so there are no levels.
// CHECK-LABEL: @last_chunk_is_short(
// CHECK:         graph.store %start, %[[STATE:\w+]]
// CHECK:         %[[N:\w+]] = graph.extent n
// CHECK:         scf.for
// CHECK:           %[[REST:\w+]] = arith.subi %[[N]], %[[AT:\w+]] :
// CHECK-NEXT:      graph.bind chunk = %[[REST]] max 16
// CHECK-NEXT:      %[[PART:\w+]] = graph.view %x[%[[AT]] +: chunk]
// CHECK-NEXT:      %[[BEFORE:\w+]] = graph.load %[[STATE]]
// CHECK-NEXT:      %[[OUT:\w+]] = graph.map arith.subf %[[PART]][i], %[[BEFORE]][]
// CHECK-NEXT:      %[[WINDOW:\w+]] = graph.view %y[%[[AT]] +: chunk]
// CHECK-NEXT:      graph.store %[[OUT]], %[[WINDOW]]
// CHECK-NEXT:      %[[SUM:\w+]] = graph.reduce add %[[PART]]
// CHECK-NEXT:      %[[AGAIN:\w+]] = graph.load %[[STATE]]
// CHECK-NEXT:      %[[AFTER:\w+]] = graph.map arith.mulf %[[SUM]][], %[[AGAIN]][]
// CHECK-NEXT:      graph.store %[[AFTER]], %[[STATE]]
func.func @last_chunk_is_short(
    %x: !row, %zero: !scalar, %start: !scalar, %y: !row {kopt.out}) {
  %all, %last = graph.scan %x axis 0 as chunk identity(%zero) initial(%start) summarize(%part) {
    %sum = graph.reduce add %part[i] -> []
    graph.yield %sum
  } combine(%earlier, %later) {
    %both = graph.map arith.maximumf %earlier[], %later[] -> []
    graph.yield %both
  } apply(%summary, %before) {
    %after = graph.map arith.mulf %summary[], %before[] -> []
    graph.yield %after
  } emit(%piece, %state) {
    %out = graph.map arith.subf %piece[i], %state[] -> [i]
    graph.yield %out
  }
  graph.store %all, %y
  func.return
}

// CHECK-LABEL: @coordinates_stay_global(
// CHECK-NOT:     graph.iota n
// CHECK:         scf.for
// CHECK:           arith.subi %{{\w+}}, %[[AT:\w+]] :
// CHECK:           %[[LOCAL:\w+]] = graph.iota chunk
// CHECK-NEXT:      graph.map %[[LOCAL]][i] -> [i] (%[[POSITION:\w+]]) {
// CHECK-NEXT:        arith.addi %[[POSITION]], %[[AT]]
func.func @coordinates_stay_global(
    %x: !row, %zero: !graph.tensor<[], index>) -> !graph.tensor<[], index> {
  %positions = graph.iota n
  %total = graph.scan %positions axis 0 as chunk identity(%zero) summarize(%part) {
    %sum = graph.reduce add %part[i] -> []
    graph.yield %sum
  } combine(%earlier, %later) {
    graph.yield %later
  }
  func.return %total : !graph.tensor<[], index>
}

// CHECK-LABEL: @producer_and_consumer_move_inside(
// CHECK-NOT:     {{math\.|alloc.*\[n\]}}
// CHECK:         scf.for
// CHECK:           graph.map math.exp
// CHECK:           %[[OUT:\w+]] = graph.map math.tanh
// CHECK:           graph.store %[[OUT]],
// CHECK:         {{^    [}]$}}
// CHECK-NOT:     math.
// CHECK:         func.return
func.func @producer_and_consumer_move_inside(
    %x: !row, %zero: !scalar, %start: !scalar, %y: !row {kopt.out}) {
  %features = graph.map math.exp %x[i] -> [i]
  %all, %last = graph.scan %features axis 0 as chunk identity(%zero) initial(%start) summarize(%part) {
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
  %squashed = graph.map math.tanh %all[i] -> [i]
  graph.store %squashed, %y
  func.return
}

// No chunk can be stored before the last state is known.
// CHECK-LABEL: @output_waits_in_a_buffer(
// CHECK:         %[[WHOLE:\w+]] = graph.alloc : !graph.tensor<[n], f32>
// CHECK:         scf.for
// CHECK:           graph.view %[[WHOLE]][
// CHECK:         %[[ALL:\w+]] = graph.load %[[WHOLE]]
// CHECK:         %scaled = graph.map arith.divf %[[ALL]][i]
// CHECK-NEXT:    graph.store %scaled, %y
func.func @output_waits_in_a_buffer(
    %x: !row, %zero: !scalar, %start: !scalar, %y: !row {kopt.out}) {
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
  %scaled = graph.map arith.divf %all[i], %last[] -> [i]
  graph.store %scaled, %y
  func.return
}

// The summary comes from `emit`. Sums round, so runs of chunks are set aside in levels.
// CHECK-LABEL: @levels(
// CHECK:         %[[ASIDE:\w+]] = graph.alloc : !graph.tensor<[4], f32>
// CHECK-NOT:       graph.reduce
// CHECK:           graph.map arith.addf %{{\w+}}[], %start[]
// CHECK:           scf.if
// CHECK:             scf.for %[[LEVEL:\w+]] =
// CHECK:               graph.view %[[ASIDE]][%[[LEVEL]]]
func.func @levels(
    %x: !row, %zero: !scalar, %start: !scalar, %y: !row {kopt.out}) {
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
    graph.yield %out, %start
  } summarizes
  graph.store %all, %y
  func.return
}

// CHECK-LABEL: @fold_takes_the_chunk(
// CHECK-NEXT:    graph.fold {{.*}} schedule<loops(i:16)>
func.func @fold_takes_the_chunk(%x: !row) -> !scalar {
  %total = graph.fold %x[i] -> [] over i as chunk identity(0.0 : f32) summarize(%part) {
    %sum = graph.reduce add %part[i] -> []
    graph.yield %sum
  } combine(%earlier, %later) {
    graph.yield %later
  }
  func.return %total : !scalar
}

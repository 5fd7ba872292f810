// RUN: kopt %s --split-input-file -p 'distribute{arguments=0 axes=0}' | filecheck %s

// An axis that is only parallel needs no round.
// CHECK-NOT:  kopt.round
// CHECK:      func.func @rows_finish(%x: !graph.tensor<[own_n, d], f32> {kopt.name = "x"}, %out: !graph.tensor<[own_n], f32> {kopt.out, kopt.name = "out"}) {
// CHECK-NEXT:   graph.reduce add %x[i, j] -> [i]
func.func @rows(%x: !graph.tensor<[n, d], f32>) -> !graph.tensor<[n], f32> {
  %sums = graph.reduce add %x[i, j] -> [i]
  func.return %sums : !graph.tensor<[n], f32>
}

// -----

// A reduced axis gathers summaries, and its extent stays that of the whole.
// CHECK:      func.func @mean_summarize0(%x: !graph.tensor<[own_n], f32> {{.*}}kopt.name = "sum"}) attributes {kopt.round = "gather"}
// CHECK-NEXT:   graph.reduce add %x[i] -> []
// CHECK:      func.func @mean_merge0(
// CHECK-NEXT:   graph.map arith.addf %sum_earlier[], %sum_later[] -> []
// CHECK:      func.func @mean_finish(%sum: {{.*}}, %size: !graph.tensor<[n], i1> {kopt.name = "@size"}, %out
// CHECK:        graph.extent n
func.func @mean(%x: !graph.tensor<[n], f32>) -> !graph.tensor<[], f32> {
  %sum = graph.reduce add %x[i] -> []
  %mean = graph.map %sum[] -> [] (%a) {
    %n = graph.extent n
    %wide = arith.index_cast %n : index to i64
    %count = arith.sitofp %wide : i64 to f32
    %b = arith.divf %a, %count : f32
    graph.yield %b
  }
  func.return %mean : !graph.tensor<[], f32>
}

// -----

// One tensor is both the rows and what visits them, and each part has its own positions.
// CHECK:      func.func @pairs_summarize0(%x: !graph.tensor<[own_n], f32> {kopt.name = "x"}, %positions: !graph.tensor<[own_n], index> {kopt.name = "@positions"}, %x_1: !graph.tensor<[visiting_n], f32> {kopt.name = "x"}, %positions_1: !graph.tensor<[visiting_n], index> {{.*}} attributes {kopt.round = "ring"}
// CHECK-NEXT:   %masked = graph.map %x_1[j], %positions[i], %positions_1[j] -> [i, j]
// CHECK:        %terms = graph.map arith.mulf %masked[i, j], %x[i] -> [i, j]
// CHECK-NEXT:   graph.reduce max %terms[i, j] -> [i]
// CHECK:      func.func @pairs_merge0(
// CHECK-NEXT:   graph.map arith.maximumf %peak_earlier[i], %peak_later[i] -> [i]
func.func @pairs(%x: !graph.tensor<[n], f32>) -> !graph.tensor<[n], f32> {
  %at = graph.iota n
  %masked = graph.map %x[j], %at[i], %at[j] -> [i, j] (%a, %row, %column) {
    %is_seen = arith.cmpi sle, %column, %row : index
    %zero = arith.constant 0.0 : f32
    %b = arith.select %is_seen, %a, %zero : f32
    graph.yield %b
  }
  %terms = graph.map arith.mulf %masked[i, j], %x[i] -> [i, j]
  %peak = graph.reduce max %terms[i, j] -> [i]
  func.return %peak : !graph.tensor<[n], f32>
}

// -----

// A scan folds its part, and then starts from the summary of the parts before it.
// CHECK:      func.func @running_summarize0({{.*}} attributes {kopt.round = "scan"}
// CHECK:        graph.scan %x axis 0 as chunk identity(%{{[a-z_0-9]+}}) summarize(
// CHECK:      func.func @running_finish(
// CHECK:        %[[STATE:.*]] = graph.map %sums[], %sums_before[] -> []
// CHECK:        graph.scan %x axis 0 as chunk identity(%sums) initial(%[[STATE]])
func.func @running(%x: !graph.tensor<[n], i64>) -> !graph.tensor<[n], i64> {
  %sums = graph.cumulative add %x axis 0
  func.return %sums : !graph.tensor<[n], i64>
}

// -----

// A split loop counts from its part's start only on split axes.
// CHECK:      func.func @loop_finish({{.*}}%w: !graph.tensor<[n], f32>{{.*}}%y: !graph.tensor<[own_n], f32>
// CHECK-NEXT:   graph.parallel %i in own_n {
// CHECK-NEXT:     %position = graph.read %positions[%i]
// CHECK-NEXT:     graph.read %x[%i]
// CHECK-NEXT:     graph.read %w[%position]
// CHECK:          graph.write %y[%i]
func.func @loop(%x: !graph.tensor<[n], f32>, %w: !graph.tensor<[n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  graph.parallel %i in n {
    %a = graph.read %x[%i]
    %b = graph.read %w[%i]
    %c = arith.mulf %a, %b : f32
    graph.write %y[%i] = %c
  }
  func.return
}

// -----

// Reductions that stream take one round.
// CHECK:      func.func @softmax_summarize0(
// CHECK-NEXT:   graph.fold %x[i] -> [], [] over i
// CHECK-NOT:  summarize1
// CHECK:      func.func @softmax_finish(
// CHECK:        graph.extent n
func.func @softmax(%x: !graph.tensor<[n], f32>) -> !graph.tensor<[n], f32> {
  %peak = graph.reduce max %x[i] -> []
  %shifted = graph.map arith.subf %x[i], %peak[] -> [i]
  %weights = graph.map math.exp %shifted[i] -> [i]
  %mass = graph.reduce add %weights[i] -> []
  %y = graph.map arith.divf %weights[i], %mass[] -> [i]
  func.return %y : !graph.tensor<[n], f32>
}

// -----

// A loop whose iterations do not meet may stand around a message. A window is clipped to the part.
// CHECK:      func.func @prefixes_summarize0(
// CHECK:        graph.parallel %b in m {
// CHECK:          graph.bind own_length =
// CHECK:          graph.view %x[%{{[0-9]+}} +: own_length, %b]
// CHECK:      func.func @prefixes_finish(
// CHECK:        cf.assert %{{.*}}, "a window is out of range"
func.func @prefixes(%x: !graph.tensor<[n, m], f32>, %y: !graph.tensor<[m], f32> {kopt.out}) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %m = graph.extent m
  scf.for %b = %zero to %m step %one {
    graph.bind length = %b
    %prefix = graph.view %x[%zero +: length, %b]
    %sum = graph.reduce add %prefix[i] -> []
    %place = graph.view %y[%b]
    graph.store %sum, %place
  }
  func.return
}

// RUN: kopt %s -p stream-reductions | filecheck %s

// Each rule in several spellings. Where one holds, a single fold is left, and no other reduction.

!row = !graph.tensor<[m], f32>
!matrix = !graph.tensor<[m, n], f32>
!flags = !graph.tensor<[m, n], i1>

// CHECK-LABEL: @base_two_with_a_scale(
// CHECK-NOT:     graph.{{reduce|contract}}
// CHECK:         graph.fold {{.*}} -> [i], [i] over j
// CHECK:           arith.constant 1.44269
// CHECK:           math.exp2
// CHECK:         } combine(
// CHECK-COUNT-2:   math.exp2
// CHECK-NOT:     graph.{{fold|reduce|contract}}
// CHECK:         func.return
func.func @base_two_with_a_scale(%x: !matrix) -> !row {
  %peak = graph.reduce max %x[i, j] -> [i]
  %w = graph.map %x[i, j], %peak[i] -> [i, j] (%a, %p) {
    %log2e = arith.constant 1.442695 : f32
    %gap = arith.subf %a, %p : f32
    %scaled = arith.mulf %gap, %log2e : f32
    %e = math.exp2 %scaled : f32
    graph.yield %e
  }
  %y = graph.reduce add %w[i, j] -> [i]
  func.return %y : !row
}

// CHECK-LABEL: @scaled_before_the_shift(
// CHECK-NOT:     graph.{{reduce|contract}}
// CHECK:         graph.fold {{.*}} -> [i], [i] over j
// CHECK:           arith.constant 2.500000e-01
// CHECK:         } combine(
// CHECK-NOT:     graph.{{fold|reduce|contract}}
// CHECK:         func.return
func.func @scaled_before_the_shift(%x: !matrix) -> !row {
  %peak = graph.reduce max %x[i, j] -> [i]
  %w = graph.map %x[i, j], %peak[i] -> [i, j] (%a, %p) {
    %four = arith.constant 4.0 : f32
    %left = arith.divf %a, %four : f32
    %right = arith.divf %p, %four : f32
    %gap = arith.subf %left, %right : f32
    %e = math.exp %gap : f32
    graph.yield %e
  }
  %y = graph.reduce add %w[i, j] -> [i]
  func.return %y : !row
}

// CHECK-LABEL: @soft_minimum(
// CHECK-NOT:     graph.{{reduce|contract}}
// CHECK:         graph.fold {{.*}} -> [i], [i] over j
// CHECK:           graph.reduce min
// CHECK:           arith.constant -1.0
// CHECK:         } combine(
// CHECK-NOT:     graph.{{fold|reduce|contract}}
// CHECK:         func.return
func.func @soft_minimum(%x: !matrix) -> !row {
  %least = graph.reduce min %x[i, j] -> [i]
  %w = graph.map %x[i, j], %least[i] -> [i, j] (%a, %p) {
    %gap = arith.subf %p, %a : f32
    %e = math.exp %gap : f32
    graph.yield %e
  }
  %y = graph.reduce add %w[i, j] -> [i]
  func.return %y : !row
}

// The merge sees only summaries, so they carry the slope.
// CHECK-LABEL: @temperature_at_run_time(
// CHECK-NOT:     graph.{{reduce|contract}}
// CHECK:         graph.fold {{.*}} -> [i], [i], [i] over j
// CHECK:         } combine(
// CHECK-NOT:     graph.{{fold|reduce|contract}}
// CHECK:         func.return
func.func @temperature_at_run_time(%x: !matrix, %heat: !row) -> !row {
  %peak = graph.reduce max %x[i, j] -> [i]
  %w = graph.map %x[i, j], %peak[i], %heat[i] -> [i, j] (%a, %p, %t) {
    %gap = arith.subf %a, %p : f32
    %scaled = arith.divf %gap, %t : f32
    %e = math.exp %scaled : f32
    graph.yield %e
  }
  %y = graph.reduce add %w[i, j] -> [i]
  func.return %y : !row
}

// CHECK-LABEL: @log_softmax_as_weights(
// CHECK-NOT:     graph.{{reduce|contract}}
// CHECK:         graph.fold {{.*}} -> [i], [i], [i] over j
// CHECK:           graph.contract
// CHECK:         } combine(
// CHECK-NOT:     graph.{{fold|reduce|contract}}
// CHECK:         func.return
func.func @log_softmax_as_weights(%x: !matrix) -> !row {
  %peak = graph.reduce max %x[i, j] -> [i]
  %shifted = graph.map arith.subf %x[i, j], %peak[i] -> [i, j]
  %exp = graph.map math.exp %shifted[i, j] -> [i, j]
  %sum = graph.reduce add %exp[i, j] -> [i]
  %w = graph.map %x[i, j], %peak[i], %sum[i] -> [i, j] (%a, %p, %s) {
    %log = math.log %s : f32
    %lse = arith.addf %p, %log : f32
    %gap = arith.subf %a, %lse : f32
    %e = math.exp %gap : f32
    graph.yield %e
  }
  %y = graph.contract %w[i, j], %x[i, j] -> [i]
  func.return %y : !row
}

// The third sum counts what is shown: a row with none is 0, whatever its maximum.
// CHECK-LABEL: @weights_masked_after_the_exponential(
// CHECK-NOT:     graph.{{reduce|contract}}
// CHECK:         graph.fold {{.*}} -> [i], [i], [i] over j
// CHECK:           math.exp
// CHECK:           arith.select
// CHECK:         } combine(
// CHECK-NOT:     graph.{{fold|reduce|contract}}
// CHECK:         func.return
func.func @weights_masked_after_the_exponential(%x: !matrix, %keep: !flags) -> !row {
  %peak = graph.reduce max %x[i, j] -> [i]
  %shifted = graph.map arith.subf %x[i, j], %peak[i] -> [i, j]
  %exp = graph.map math.exp %shifted[i, j] -> [i, j]
  %w = graph.map %keep[i, j], %exp[i, j] -> [i, j] (%k, %e) {
    %zero = arith.constant 0.0 : f32
    %kept = arith.select %k, %e, %zero : f32
    graph.yield %kept
  }
  %y = graph.reduce add %w[i, j] -> [i]
  func.return %y : !row
}

// CHECK-LABEL: @maximum_that_passes_over_nan(
// CHECK-NOT:     graph.{{reduce|contract}}
// CHECK:         graph.fold {{.*}} -> [i], [i] over j
// CHECK:         } combine(
// CHECK-NOT:     graph.{{fold|reduce|contract}}
// CHECK:         func.return
func.func @maximum_that_passes_over_nan(%x: !matrix) -> !row {
  %numbers = graph.map %x[i, j] -> [i, j] (%a) {
    %lowest = arith.constant 0xff800000 : f32
    %number = arith.maxnumf %a, %lowest : f32
    graph.yield %number
  }
  %peak = graph.reduce max %numbers[i, j] -> [i]
  %shifted = graph.map arith.subf %x[i, j], %peak[i] -> [i, j]
  %w = graph.map math.exp %shifted[i, j] -> [i, j]
  %y = graph.reduce add %w[i, j] -> [i]
  func.return %y : !row
}

// These weights are 1 or more.
// CHECK-LABEL: @not_with_the_wrong_extreme(
// CHECK-NOT:     graph.fold
// CHECK:         func.return
func.func @not_with_the_wrong_extreme(%x: !matrix) -> !row {
  %peak = graph.reduce max %x[i, j] -> [i]
  %w = graph.map %x[i, j], %peak[i] -> [i, j] (%a, %p) {
    %gap = arith.subf %p, %a : f32
    %e = math.exp %gap : f32
    graph.yield %e
  }
  %y = graph.reduce add %w[i, j] -> [i]
  func.return %y : !row
}

// CHECK-LABEL: @not_with_a_slope_that_needs_the_maximum(
// CHECK-NOT:     graph.fold
// CHECK:         func.return
func.func @not_with_a_slope_that_needs_the_maximum(%x: !matrix) -> !row {
  %peak = graph.reduce max %x[i, j] -> [i]
  %w = graph.map %x[i, j], %peak[i] -> [i, j] (%a, %p) {
    %share = arith.divf %a, %p : f32
    %e = math.exp %share : f32
    graph.yield %e
  }
  %y = graph.reduce add %w[i, j] -> [i]
  func.return %y : !row
}

// CHECK-LABEL: @not_with_a_slope_along_the_axis(
// CHECK-NOT:     graph.fold
// CHECK:         func.return
func.func @not_with_a_slope_along_the_axis(%x: !matrix, %slopes: !matrix) -> !row {
  %peak = graph.reduce max %x[i, j] -> [i]
  %w = graph.map %x[i, j], %peak[i], %slopes[i, j] -> [i, j] (%a, %p, %s) {
    %gap = arith.subf %a, %p : f32
    %scaled = arith.mulf %gap, %s : f32
    %e = math.exp %scaled : f32
    graph.yield %e
  }
  %y = graph.reduce add %w[i, j] -> [i]
  func.return %y : !row
}

// CHECK-LABEL: @share_by_a_reciprocal(
// CHECK-NOT:     graph.{{reduce|contract}}
// CHECK:         graph.fold {{.*}} -> [i], [i], [i] over j
// CHECK:           math.absf
// CHECK:           graph.contract
// CHECK:         } combine(
// CHECK-NOT:     graph.{{fold|reduce|contract}}
// CHECK:         func.return
func.func @share_by_a_reciprocal(%x: !matrix, %values: !matrix) -> !row {
  %sum = graph.reduce add %x[i, j] -> [i]
  %inverse = graph.map %sum[i] -> [i] (%s) {
    %one = arith.constant 1.0 : f32
    %r = arith.divf %one, %s : f32
    graph.yield %r
  }
  %w = graph.map arith.mulf %inverse[i], %x[i, j] -> [i, j]
  %y = graph.contract %w[i, j], %values[i, j] -> [i]
  func.return %y : !row
}

// A slice keeps its sum, its count, and the sums of distances to its own mean and of their squares.
// CHECK-LABEL: @variance(
// CHECK-NOT:     graph.{{reduce|contract}}
// CHECK:         graph.fold {{.*}} -> [i], [i], [i], [i] over j
// CHECK:           graph.extent chunk
// CHECK:           %[[GAP:\w+]] = graph.map arith.subf %part[i, j],
// CHECK:           graph.contract %[[GAP]][i, j], %[[GAP]][i, j]
// CHECK:         } combine(
// CHECK-NOT:     graph.{{fold|reduce|contract}}
// CHECK:         func.return
func.func @variance(%x: !matrix, %count: !row) -> !row {
  %sum = graph.reduce add %x[i, j] -> [i]
  %mean = graph.map arith.divf %sum[i], %count[i] -> [i]
  %gap = graph.map arith.subf %x[i, j], %mean[i] -> [i, j]
  %y = graph.contract %gap[i, j], %gap[i, j] -> [i]
  func.return %y : !row
}

// CHECK-LABEL: @variance_in_one_body(
// CHECK-NOT:     graph.{{reduce|contract}}
// CHECK:         graph.fold {{.*}} -> [i], [i], [i], [i] over j
// CHECK:         } combine(
// CHECK-NOT:     graph.{{fold|reduce|contract}}
// CHECK:         func.return
func.func @variance_in_one_body(%x: !matrix, %count: !row) -> !row {
  %sum = graph.reduce add %x[i, j] -> [i]
  %mean = graph.map arith.divf %sum[i], %count[i] -> [i]
  %w = graph.map %x[i, j], %mean[i] -> [i, j] (%a, %c) {
    %gap = arith.subf %c, %a : f32
    %square = arith.mulf %gap, %gap : f32
    graph.yield %square
  }
  %y = graph.reduce add %w[i, j] -> [i]
  func.return %y : !row
}

// CHECK-LABEL: @sum_of_distances(
// CHECK-NOT:     graph.{{reduce|contract}}
// CHECK:         graph.fold {{.*}} -> [i], [i], [i] over j
// CHECK:         } combine(
// CHECK-NOT:     graph.{{fold|reduce|contract}}
// CHECK:         func.return
func.func @sum_of_distances(%x: !matrix, %count: !row) -> !row {
  %sum = graph.reduce add %x[i, j] -> [i]
  %mean = graph.map arith.divf %sum[i], %count[i] -> [i]
  %w = graph.map arith.subf %x[i, j], %mean[i] -> [i, j]
  %y = graph.reduce add %w[i, j] -> [i]
  func.return %y : !row
}

// CHECK-LABEL: @not_absolute_deviation(
// CHECK-NOT:     graph.fold
// CHECK:         func.return
func.func @not_absolute_deviation(%x: !matrix, %count: !row) -> !row {
  %sum = graph.reduce add %x[i, j] -> [i]
  %mean = graph.map arith.divf %sum[i], %count[i] -> [i]
  %gap = graph.map arith.subf %x[i, j], %mean[i] -> [i, j]
  %w = graph.map math.absf %gap[i, j] -> [i, j]
  %y = graph.reduce add %w[i, j] -> [i]
  func.return %y : !row
}

// CHECK-LABEL: @not_a_third_moment(
// CHECK-NOT:     graph.fold
// CHECK:         func.return
func.func @not_a_third_moment(%x: !matrix, %count: !row) -> !row {
  %sum = graph.reduce add %x[i, j] -> [i]
  %mean = graph.map arith.divf %sum[i], %count[i] -> [i]
  %gap = graph.map arith.subf %x[i, j], %mean[i] -> [i, j]
  %square = graph.map arith.mulf %gap[i, j], %gap[i, j] -> [i, j]
  %y = graph.contract %square[i, j], %gap[i, j] -> [i]
  func.return %y : !row
}

// A side that lacks the minimum gives what it would have with no hit at all.
// CHECK-LABEL: @arg_minimum(
// CHECK-NOT:     graph.{{reduce|contract}}
// CHECK:         graph.fold {{.*}} -> [i], [i], [i] over j
// CHECK:           arith.cmpf oeq
// CHECK:         } combine(
// CHECK:           arith.cmpf oeq
// CHECK:           arith.select
// CHECK:           arith.minsi
// CHECK-NOT:     graph.{{fold|reduce|contract}}
// CHECK:         func.return
func.func @arg_minimum(%x: !matrix) -> (!graph.tensor<[m], index>) {
  %least = graph.reduce min %x[i, j] -> [i]
  %columns = graph.iota n
  %w = graph.map %x[i, j], %least[i], %columns[j] -> [i, j] (%a, %p, %column) {
    %none = graph.extent n
    %hit = arith.cmpf oeq, %a, %p : f32
    %at = arith.select %hit, %column, %none : index
    graph.yield %at
  }
  %y = graph.reduce min %w[i, j] -> [i]
  func.return %y : !graph.tensor<[m], index>
}

// CHECK-LABEL: @count_of_ties(
// CHECK-NOT:     graph.{{reduce|contract}}
// CHECK:         graph.fold {{.*}} -> [i], [i], [i] over j
// CHECK:         } combine(
// CHECK-NOT:     graph.{{fold|reduce|contract}}
// CHECK:         func.return
func.func @count_of_ties(%x: !matrix) -> !row {
  %peak = graph.reduce max %x[i, j] -> [i]
  %w = graph.map %x[i, j], %peak[i] -> [i, j] (%a, %p) {
    %hit = arith.cmpf oeq, %p, %a : f32
    %one = arith.uitofp %hit : i1 to f32
    graph.yield %one
  }
  %y = graph.reduce add %w[i, j] -> [i]
  func.return %y : !row
}

// CHECK-LABEL: @not_with_another_comparison(
// CHECK-NOT:     graph.fold
// CHECK:         func.return
func.func @not_with_another_comparison(%x: !matrix) -> !row {
  %peak = graph.reduce max %x[i, j] -> [i]
  %w = graph.map %x[i, j], %peak[i] -> [i, j] (%a, %p) {
    %hit = arith.cmpf ogt, %p, %a : f32
    %one = arith.uitofp %hit : i1 to f32
    graph.yield %one
  }
  %y = graph.reduce add %w[i, j] -> [i]
  func.return %y : !row
}

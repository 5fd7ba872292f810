// RUN: kopt %s -p intent-to-graph | filecheck %s

!scalar = !graph.tensor<[], f32>
!row = !graph.tensor<[n], f32>

// What no slice goes into is computed outside, and becomes an operand.
// CHECK-LABEL: @fold_that_can_be_tiled(
// CHECK-NEXT:    %factor = graph.map math.exp %scale[]
// CHECK-NEXT:    graph.fold %x[{{\w+}}], %factor[] -> [] {{.*}} identity(1.000000e+00 : f32)
func.func @fold_that_can_be_tiled(%x: !row, %scale: !scalar) -> !scalar {
  %ones = graph.map -> [] () {
    %one = arith.constant 1.0 : f32
    graph.yield %one
  }
  %total = intent.region_fold %x axis 0 as chunk identity(%ones) summarize(%part) {
    %factor = graph.map math.exp %scale[] -> []
    %scaled = graph.map arith.mulf %part[i], %factor[] -> [i]
    %product = graph.reduce mul %scaled[i] -> []
    graph.yield %product
  } combine(%earlier, %later) {
    %both = graph.map arith.mulf %earlier[], %later[] -> []
    graph.yield %both
  }
  func.return %total : !scalar
}

// The table stays outside, and whole.
// CHECK-LABEL: @fold_that_gathers(
// CHECK-NEXT:    graph.fold %ids[{{\w+}}] -> [] {{.*}} summarize(%part) {
// CHECK-NEXT:      graph.gather %table[%part[i]] -> [i]
func.func @fold_that_gathers(%ids: !graph.tensor<[m], index>, %table: !row) -> !scalar {
  %zeros = graph.map -> [] () {
    %zero = arith.constant 0.0 : f32
    graph.yield %zero
  }
  %total = intent.region_fold %ids axis 0 as chunk identity(%zeros) summarize(%part) {
    %picked = graph.gather %table[%part[i]] -> [i]
    %sum = graph.reduce add %picked[i] -> []
    graph.yield %sum
  } combine(%earlier, %later) {
    %both = graph.map arith.addf %earlier[], %later[] -> []
    graph.yield %both
  }
  func.return %total : !scalar
}

// CHECK-LABEL: @fold_that_gathers_from_writable_memory(
// CHECK-NOT:     graph.fold
// CHECK:         graph.scan %ids axis 0
func.func @fold_that_gathers_from_writable_memory(
    %ids: !graph.tensor<[m], index>, %table: !row {kopt.inout}, %y: !scalar {kopt.out}) {
  %zeros = graph.map -> [] () {
    %zero = arith.constant 0.0 : f32
    graph.yield %zero
  }
  %total = intent.region_fold %ids axis 0 as chunk identity(%zeros) summarize(%part) {
    %picked = graph.gather %table[%part[i]] -> [i]
    %sum = graph.reduce add %picked[i] -> []
    graph.yield %sum
  } combine(%earlier, %later) {
    %both = graph.map arith.addf %earlier[], %later[] -> []
    graph.yield %both
  }
  graph.store %total, %y
  func.return
}

// CHECK-LABEL: @identity_known_only_at_run_time(
// CHECK-NEXT:    graph.scan %x axis 0 as chunk identity(%least)
func.func @identity_known_only_at_run_time(%x: !row, %least: !scalar) -> !scalar {
  %total = intent.region_fold %x axis 0 as chunk identity(%least) summarize(%part) {
    %peak = graph.reduce max %part[i] -> []
    graph.yield %peak
  } combine(%earlier, %later) {
    graph.yield %later
  }
  func.return %total : !scalar
}

// CHECK-LABEL: @slice_meets_itself(
// CHECK:         graph.scan %x axis 0
// CHECK-NEXT:      %pairs = graph.map
func.func @slice_meets_itself(%x: !row) -> !scalar {
  %zeros = graph.map -> [] () {
    %zero = arith.constant 0.0 : f32
    graph.yield %zero
  }
  %total = intent.region_fold %x axis 0 as chunk identity(%zeros) summarize(%part) {
    %pairs = graph.map arith.mulf %part[i], %part[j] -> [i, j]
    %sum = graph.reduce add %pairs[i, j] -> []
    graph.yield %sum
  } combine(%earlier, %later) {
    graph.yield %later
  }
  func.return %total : !scalar
}

// CHECK-LABEL: @length_of_a_slice_stays_inside(
// CHECK-NEXT:    graph.scan %x axis 0 as chunk identity(%zero) initial(%zero)
// CHECK:         } emit(
// CHECK-NEXT:      %local = graph.iota chunk
func.func @length_of_a_slice_stays_inside(%x: !row, %zero: !scalar) -> !graph.tensor<[n], index> {
  %all, %last = intent.region_scan %x axis 0 as chunk identity(%zero) initial(%zero)
      summarize(%part) {
    graph.yield %zero
  } combine(%earlier, %later) {
    graph.yield %later
  } apply(%summary, %before) {
    graph.yield %before
  } emit(%piece, %state) {
    %local = graph.iota chunk
    graph.yield %local
  }
  func.return %all : !graph.tensor<[n], index>
}

// RUN: kopt %s -p stream-reductions,join-results | filecheck %s
// RUN: kopt %s -p stream-reductions,join-results,alias-analysis,schedule,tile,fuse \
// RUN:   | filecheck %s --check-prefix TILE
// RUN: kopt %s -p 'join-results{target=triton}' | filecheck %s --check-prefix GPU

!number = !graph.tensor<[], f32>
!row = !graph.tensor<[m], f32>
!column = !graph.tensor<[n], f32>
!matrix = !graph.tensor<[m, n], f32>
!square = !graph.tensor<[n, n], f32>

// CHECK-LABEL: @two_results_of_one_tensor(
// CHECK:         schedule<joined>
// CHECK-NEXT:    graph.store %{{\w+}}, %sin
// CHECK-NEXT:    schedule<kernel>
// CHECK-NEXT:    graph.store %{{\w+}}, %cos
// TILE-LABEL:  @two_results_of_one_tensor(
// TILE:          tile.kernel
// TILE-NOT:      tile.kernel
// TILE:            tile.store %{{\w+}}, %sin[
// TILE-NOT:      tile.kernel
// TILE:            tile.store %{{\w+}}, %cos[
// GPU-LABEL:   @two_results_of_one_tensor(
// GPU:           schedule<joined>
func.func @two_results_of_one_tensor(%x: !matrix) -> (!matrix, !matrix) {
  %sin = graph.map math.sin %x[i, j] -> [i, j]
  %cos = graph.map math.cos %x[i, j] -> [i, j]
  func.return %sin, %cos : !matrix, !matrix
}

// CHECK-LABEL: @unrelated_results(
// CHECK-NOT:     {{joined|graph.alloc}}
// CHECK:         func.return %sin, %cos
func.func @unrelated_results(%x: !matrix, %y: !matrix) -> (!matrix, !matrix) {
  %sin = graph.map math.sin %x[i, j] -> [i, j]
  %cos = graph.map math.cos %y[i, j] -> [i, j]
  func.return %sin, %cos : !matrix, !matrix
}

// It takes the value, and so need not wait for the store.
// CHECK-LABEL: @second_store_reads_the_first(
// CHECK:         %second = graph.map arith.mulf %first[i, j], %old_b[i, j]
// CHECK-NEXT:    graph.map %first{{.*}} schedule<joined>
// TILE-LABEL:  @second_store_reads_the_first(
// TILE:          tile.kernel
// TILE-NOT:      tile.kernel
// TILE:          func.return
func.func @second_store_reads_the_first(%a: !square {kopt.inout}, %b: !square {kopt.inout}) {
  %old_a = graph.load %a
  %old_b = graph.load %b
  %first = graph.map arith.addf %old_a[i, j], %old_b[i, j] -> [i, j]
  graph.store %first, %a
  %new_a = graph.load %a
  %second = graph.map arith.mulf %new_a[i, j], %old_b[i, j] -> [i, j]
  graph.store %second, %b
  func.return
}

// The second needs tiles that other workers write.
// CHECK-LABEL: @transposed_read(
// CHECK-NOT:     joined
// CHECK:         func.return
// TILE-LABEL:  @transposed_read(
// TILE-COUNT-2:  tile.kernel
func.func @transposed_read(%a: !square {kopt.inout}, %b: !square {kopt.inout}) {
  %old_a = graph.load %a
  %old_b = graph.load %b
  %first = graph.map arith.addf %old_a[i, j], %old_b[i, j] -> [i, j]
  graph.store %first, %a
  %new_a = graph.load %a
  %second = graph.map arith.mulf %new_a[j, i], %old_b[i, j] -> [i, j]
  graph.store %second, %b
  func.return
}

// CHECK-LABEL: @stored_and_carried(
// CHECK:         %rows = graph.reduce add {{.*}} schedule<joined>
// TILE-LABEL:  @stored_and_carried(
// TILE:          tile.kernel %[[I:\w+]] in m by {{[0-9]+}} {
// TILE:            tile.store %{{\w+}}, %rows[%[[I]]]
// TILE-NEXT:       tile.for %[[J:\w+]] in n
// TILE:              tile.store %{{\w+}}, %exp[%[[I]], %[[J]]]
// TILE-NOT:      tile.kernel
// TILE:              tile.store %{{\w+}}, %rows[%[[I]]]
func.func @stored_and_carried(%x: !matrix) -> (!matrix, !row)
    attributes {kopt.typical_shapes = [array<i64: 1024, 1024>]} {
  %exp = graph.map math.exp %x[i, j] -> [i, j]
  %rows = graph.reduce add %exp[i, j] -> [i]
  func.return %exp, %rows : !matrix, !row
}

// CHECK-LABEL: @tensor_that_stays_in_the_cache(
// CHECK-NOT:     joined
// CHECK:         func.return
func.func @tensor_that_stays_in_the_cache(%x: !matrix) -> (!matrix, !row)
    attributes {kopt.typical_shapes = [array<i64: 1024, 1023>]} {
  %exp = graph.map math.exp %x[i, j] -> [i, j]
  %rows = graph.reduce add %exp[i, j] -> [i]
  func.return %exp, %rows : !matrix, !row
}

// The joined op takes the root's names. It starts from its identity, and merges each tile into memory.
// CHECK-LABEL: @carried_and_accumulated(
// CHECK:         %columns = graph.reduce max %pairs[i, j] -> [j] schedule<joined>
// CHECK-NEXT:    %rows = graph.reduce min %pairs[i, j] -> [i] schedule<kernel>
// TILE-LABEL:  @carried_and_accumulated(
// TILE:          tile.kernel {
// TILE:              arith.constant 0xff800000
// TILE:            tile.store %{{\w+}}, %columns[
// TILE:            tile.fold %[[J:\w+]] in n
// TILE:              tile.load %columns[%[[J]]]
// TILE:              tile.store %{{\w+}}, %columns[%[[J]]]
// TILE-NOT:      tile.kernel
// TILE:            tile.store %{{\w+}}, %rows[
// GPU-LABEL:   @carried_and_accumulated(
// GPU-NOT:       joined
// GPU:           func.return
func.func @carried_and_accumulated(%a: !row, %b: !column) -> (!row, !column) {
  %pairs = graph.map arith.subf %a[i], %b[j] -> [i, j]
  %rows = graph.reduce min %pairs[i, j] -> [i]
  %columns = graph.reduce max %pairs[p, q] -> [q]
  func.return %rows, %columns : !row, !column
}

// CHECK-LABEL: @more_workers_than_shares(
// CHECK-NOT:     joined
// CHECK:         func.return
func.func @more_workers_than_shares(%a: !row, %b: !column) -> (!row, !column) attributes {
  kopt.typical_shapes = [array<i64: 4096>, array<i64: 4096>], kopt.typical_workers = 17
} {
  %pairs = graph.map arith.subf %a[i], %b[j] -> [i, j]
  %rows = graph.reduce min %pairs[i, j] -> [i]
  %columns = graph.reduce max %pairs[i, j] -> [j]
  func.return %rows, %columns : !row, !column
}

// CHECK-LABEL: @one_result_needs_the_other(
// CHECK-NOT:     joined
// CHECK:         func.return
func.func @one_result_needs_the_other(%a: !row, %b: !column) -> !column {
  %pairs = graph.map arith.subf %a[i], %b[j] -> [i, j]
  %rows = graph.reduce add %pairs[i, j] -> [i]
  %shares = graph.map arith.divf %pairs[i, j], %rows[i] -> [i, j]
  %columns = graph.reduce add %shares[i, j] -> [j]
  func.return %columns : !column
}

!queries = !graph.tensor<[m, 64], f32>
!keys = !graph.tensor<[n, 64], f32>

// The two sums over queries are one fold, and the sum over keys joins it: five products in one nest.
// CHECK-LABEL: @attention_backward(
// CHECK:         %dq = graph.contract {{.*}} schedule<joined>
// CHECK-NEXT:    graph.fold {{.*}} schedule<kernel>
// TILE-LABEL:  @attention_backward(
// TILE:          tile.kernel
// TILE-NOT:      {{tile.kernel|graph.alloc}}
// TILE-COUNT-5:  tile.dot
// TILE-NOT:      {{tile.kernel|tile.dot|graph.alloc}}
// TILE:          func.return
func.func @attention_backward(%q: !queries, %k: !keys, %v: !keys, %dy: !queries, %lse: !row,
    %delta: !row) -> (!queries, !keys, !keys) {
  %scores = graph.contract %q[i, d], %k[j, d] -> [i, j]
  %shifted = graph.map arith.subf %scores[i, j], %lse[i] -> [i, j]
  %p = graph.map math.exp %shifted[i, j] -> [i, j]
  %dv = graph.contract %p[i, j], %dy[i, e] -> [j, e]
  %dp = graph.contract %dy[i, e], %v[j, e] -> [i, j]
  %centred = graph.map arith.subf %dp[i, j], %delta[i] -> [i, j]
  %ds = graph.map arith.mulf %p[i, j], %centred[i, j] -> [i, j]
  %dk = graph.contract %ds[i, j], %q[i, d] -> [j, d]
  %dq = graph.contract %ds[i, j], %k[j, d] -> [i, d]
  func.return %dq, %dk, %dv : !queries, !keys, !keys
}

// CHECK-LABEL: @a_statistic_of_each_row(
// CHECK:         -> [i0] schedule<joined>
// CHECK-NEXT:    graph.store
// CHECK-NEXT:    -> [i0, i1] schedule<kernel>
// TILE-LABEL:  @a_statistic_of_each_row(
// TILE:          tile.kernel
// TILE:            tile.fold
// TILE-NOT:        {{tile.kernel|tile.fold}}
// TILE:          func.return
func.func @a_statistic_of_each_row(%x: !matrix, %y: !matrix {kopt.out}, %totals: !row {kopt.out})
    attributes {kopt.typical_shapes = [array<i64: 99, 9>, array<i64: 99, 9>, array<i64: 99>]} {
  %total = graph.reduce add %x[i, j] -> [i]
  graph.store %total, %totals
  %shares = graph.map arith.divf %x[i, j], %total[i] -> [i, j]
  graph.store %shares, %y
  func.return
}

// The fold cuts only i. In the store's loops it would sum all of j for each tile of j.
// CHECK-LABEL: @a_fold_that_takes_an_axis_whole(
// CHECK-NOT:     joined
// CHECK:         func.return
func.func @a_fold_that_takes_an_axis_whole(%x: !matrix) -> (!matrix, !number, !number)
    attributes {kopt.typical_shapes = [array<i64: 2000, 2000>]} {
  %e = graph.map math.exp %x[i, j] -> [i, j]
  %total = graph.reduce add %e[i, j] -> []
  %weighted = graph.contract %e[i, j], %x[i, j] -> []
  func.return %e, %total, %weighted : !matrix, !number, !number
}

// RUN: kopt %s -p schedule,split-folds | filecheck %s
// RUN: kopt %s -p schedule,split-folds,split-folds | filecheck %s
// RUN: kopt %s -p 'schedule,split-folds{form=parallel}' | filecheck %s --check-prefix ALL
// RUN: kopt %s -p 'schedule,split-folds{form=sequential}' | filecheck %s --check-prefix NONE

!row = !graph.tensor<[m], f32>
!column = !graph.tensor<[n], f32>
!matrix = !graph.tensor<[m, n], f32>

// The fused map goes along, and the tile stays as it was. The summaries merge one by one.
// CHECK-LABEL: @idle_workers(
// CHECK:         graph.workers
// CHECK:         graph.bind parts = %{{\w+}} parts
// CHECK-NEXT:    %[[SUMS:\w+]] = graph.alloc : !graph.tensor<[parts, m], f32>
// CHECK-NEXT:    graph.parallel %part in parts {
// CHECK:           %[[OWN:\w+]] = graph.view %[[SUMS]][%part, :]
// CHECK-NEXT:      %[[X:\w+]] = graph.view %x[:, %{{\w+}} +: length]
// CHECK-NEXT:      %exp = graph.map math.exp %[[X]][i, j] -> [i, j] schedule<fused>
// CHECK-NEXT:      %[[SUM:\w+]] = graph.reduce add %exp[i, j] {{.*}} loops(j:1024)>
// CHECK-NEXT:      graph.store %[[SUM]], %[[OWN]]
// CHECK-NEXT:    }
// CHECK-NEXT:    %[[LOADED:\w+]] = graph.load %[[SUMS]]
// CHECK-NEXT:    graph.fold %[[LOADED]][part, i] -> [i] {{.*}} loops(part:1)> over part as one each
// CHECK:         } combine(
// CHECK-NEXT:      graph.map arith.addf
// NONE-LABEL:  @idle_workers(
// NONE-NOT:      graph.parallel
// NONE:          func.return
func.func @idle_workers(%x: !matrix) -> !row
    attributes {kopt.typical_shapes = [array<i64: 1, 131072>], kopt.typical_workers = 4} {
  %exp = graph.map math.exp %x[i, j] -> [i, j]
  %sum = graph.reduce add %exp[i, j] -> [i]
  func.return %sum : !row
}

// CHECK-LABEL: @one_worker(
// CHECK-NOT:     graph.parallel
// CHECK:         func.return
// ALL-LABEL:   @one_worker(
// ALL:           graph.parallel %part in parts
func.func @one_worker(%x: !matrix) -> !row
    attributes {kopt.typical_shapes = [array<i64: 1, 131072>], kopt.typical_workers = 1} {
  %exp = graph.map math.exp %x[i, j] -> [i, j]
  %sum = graph.reduce add %exp[i, j] -> [i]
  func.return %sum : !row
}

// CHECK-LABEL: @enough_rows(
// CHECK-NOT:     graph.parallel
// CHECK:         func.return
func.func @enough_rows(%x: !matrix) -> !row
    attributes {kopt.typical_shapes = [array<i64: 64, 131072>], kopt.typical_workers = 4} {
  %exp = graph.map math.exp %x[i, j] -> [i, j]
  %sum = graph.reduce add %exp[i, j] -> [i]
  func.return %sum : !row
}

// CHECK-LABEL: @little_work(
// CHECK-NOT:     graph.parallel
// CHECK:         func.return
func.func @little_work(%x: !matrix) -> !row
    attributes {kopt.typical_shapes = [array<i64: 1, 32768>], kopt.typical_workers = 4} {
  %exp = graph.map math.exp %x[i, j] -> [i, j]
  %sum = graph.reduce add %exp[i, j] -> [i]
  func.return %sum : !row
}

// CHECK-LABEL: @fold_merges_by_its_own_combine(
// CHECK:         graph.parallel %part in parts {
// CHECK:           graph.fold {{.*}} over j as chunk
// CHECK:         graph.fold {{.*}} over part as one each identity(0xff800000 : f32)
// CHECK:         } combine(
// CHECK-NEXT:      graph.map arith.maxnumf
func.func @fold_merges_by_its_own_combine(%x: !column) -> !graph.tensor<[], f32>
    attributes {kopt.typical_shapes = [array<i64: 131072>], kopt.typical_workers = 4} {
  %y = graph.fold %x[j] -> [] over j as chunk identity(0xff800000 : f32) summarize(%part) {
    %peak = graph.reduce max %part[j] -> []
    graph.yield %peak
  } combine(%earlier, %later) {
    %both = graph.map arith.maxnumf %earlier[], %later[] -> []
    graph.yield %both
  }
  func.return %y : !graph.tensor<[], f32>
}

// ALL-LABEL:   @one_tile_has_no_parts(
// ALL-NOT:       graph.parallel
// ALL:           func.return
func.func @one_tile_has_no_parts(%x: !graph.tensor<[m, 16], f32>) -> !row {
  %sum = graph.reduce add %x[i, j] -> [i]
  func.return %sum : !row
}

// ALL-LABEL:   @summed_loop_written_outside(
// ALL-NOT:       graph.parallel
// ALL:           func.return
func.func @summed_loop_written_outside(%x: !matrix) -> !row {
  %sum = graph.reduce add %x[i, j] -> [i] schedule<kernel grid() loops(j:16, i:8)>
  func.return %sum : !row
}

// Its parts follow from the sizes alone, so that the workers change no bit.
// CHECK-LABEL: @accumulated_result(
// CHECK-NOT:     graph.workers
// CHECK:         %[[COLUMNS:\w+]] = graph.alloc : !graph.tensor<[parts, n], f32>
// CHECK:         graph.parallel %part in parts {
// CHECK:           graph.view %[[COLUMNS]][%part, :]
// CHECK:           -> [j] schedule<joined>
// CHECK:           -> [i] schedule<kernel
// CHECK:         graph.fold %{{\w+}}[part, j] -> [j] {{.*}} each
// NONE-LABEL:  @accumulated_result(
// NONE:          graph.parallel %part in parts
func.func @accumulated_result(%a: !row, %b: !column) -> (!row, !column) attributes {
  kopt.typical_shapes = [array<i64: 4096>, array<i64: 4096>], kopt.typical_workers = 1
} {
  %pairs = graph.map arith.subf %a[i], %b[j] -> [i, j]
  %columns = graph.reduce add %pairs[i, j] -> [j] schedule<joined>
  %rows = graph.reduce add %pairs[i, j] -> [i] schedule<kernel>
  func.return %rows, %columns : !row, !column
}

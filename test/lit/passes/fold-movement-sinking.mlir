// RUN: kopt %s -p fold-movement | filecheck %s

// A window of an op is computed from windows of its operands, unless that repeats too much.

!row = !graph.tensor<[n], f32>
!part = !graph.tensor<[m], f32>
!matrix = !graph.tensor<[m, n], f32>

// CHECK-LABEL: @window_sinks_through_maps(
// CHECK:         %[[WINDOW:\w+]] = graph.view %x[%{{\w+}} +: m]
// CHECK-NEXT:    %exp = graph.map math.exp %[[WINDOW]][i]
// CHECK-NEXT:    %y = graph.map math.tanh %exp[i]
func.func @window_sinks_through_maps(%x: !row, %like: !part) -> !part {
  %exp = graph.map math.exp %x[i] -> [i]
  %y = graph.map math.tanh %exp[i + 1] -> [i] over(i: m)
  func.return %y : !part
}

// exp(0) is not 0.
// CHECK-LABEL: @padding_stays_zero(
// CHECK-NEXT:    %[[SHIFTED:\w+]] = graph.gather padded %x[i - 1]
// CHECK-NEXT:    %exp = graph.map math.exp %[[SHIFTED]][i]
// CHECK:         %y = graph.map %inside[i], %exp[i]
// CHECK-NEXT:      %[[ZERO:\w+]] = arith.constant 0.0
// CHECK-NEXT:      arith.select %{{\w+}}, %{{\w+}}, %[[ZERO]]
func.func @padding_stays_zero(%x: !row) -> !row {
  %exp = graph.map math.exp %x[i] -> [i]
  %y = graph.gather padded %exp[i - 1] -> [i] over(i: n)
  func.return %y : !row
}

// CHECK-LABEL: @few_rows_of_a_product(
// CHECK:         %[[ROWS:\w+]] = graph.view %a[%{{\w+}} +: 8, :]
// CHECK-NEXT:    graph.contract %[[ROWS]][i, k], %b[k]
func.func @few_rows_of_a_product(%a: !graph.tensor<[64, 32], f32>, %b: !graph.tensor<[32], f32>)
    -> !graph.tensor<[8], f32> {
  %all = graph.contract %a[i, k], %b[k] -> [i]
  %y = graph.gather %all[i + 56] -> [i] over(i: 8)
  func.return %y : !graph.tensor<[8], f32>
}

// CHECK-LABEL: @most_rows_of_a_product(
// CHECK-NEXT:    %all = graph.contract %a[i, k], %b[k]
// CHECK:         graph.view %all[%{{\w+}} +: 56]
func.func @most_rows_of_a_product(%a: !graph.tensor<[64, 32], f32>, %b: !graph.tensor<[32], f32>)
    -> !graph.tensor<[56], f32> {
  %all = graph.contract %a[i, k], %b[k] -> [i]
  %y = graph.gather %all[i + 8] -> [i] over(i: 56)
  func.return %y : !graph.tensor<[56], f32>
}

// CHECK-LABEL: @wide_window_would_repeat_a_map(
// CHECK-NEXT:    %exp = graph.map math.exp %x[i]
// CHECK:         graph.view %exp[%{{\w+}} +: 48 +: 16]
func.func @wide_window_would_repeat_a_map(%x: !graph.tensor<[64], f32>) -> !graph.tensor<[48], f32> {
  %exp = graph.map math.exp %x[i] -> [i]
  %y = graph.reduce add %exp[i + a] -> [i] over(i: 48, a: 16)
  func.return %y : !graph.tensor<[48], f32>
}

// To repeat pairs is better than to store them.
// CHECK-LABEL: @window_of_pairs(
// CHECK:         %[[WINDOWS:\w+]] = graph.view %b[%{{\w+}} +: p +: 16]
// CHECK-NEXT:    %pairs = graph.map arith.subf %a[i], %[[WINDOWS]][
// CHECK-NEXT:    graph.reduce max %pairs[i, j, a] -> [i]
func.func @window_of_pairs(%a: !part, %b: !row, %like: !graph.tensor<[p], f32>) -> !part {
  %pairs = graph.map arith.subf %a[i], %b[j] -> [i, j]
  %y = graph.reduce max %pairs[i, j + a] -> [i] over(j: p, a: 16)
  func.return %y : !part
}

// CHECK-LABEL: @kernel_boundary_stays(
// CHECK-NEXT:    %exp = graph.map math.exp %x[i] -> [i] schedule<kernel>
// CHECK:         graph.view %exp[
func.func @kernel_boundary_stays(%x: !row, %like: !part) -> !part {
  %exp = graph.map math.exp %x[i] -> [i] schedule<kernel>
  %y = graph.map math.tanh %exp[i + 1] -> [i] over(i: m)
  func.return %y : !part
}

// CHECK-LABEL: @overwritten_memory(
// CHECK-NEXT:    %old = graph.load %x
// CHECK-NEXT:    graph.store %new, %x
// CHECK:         graph.view %old[
func.func @overwritten_memory(%x: !row {kopt.inout}, %new: !row, %y: !part {kopt.out}) {
  %old = graph.load %x
  graph.store %new, %x
  %some = graph.gather %old[i + 1] -> [i] over(i: m)
  graph.store %some, %y
  func.return
}

// The view checks against n, and the assertion against m.
// CHECK-LABEL: @check_of_the_inner_window_is_kept(
// CHECK:         graph.extent m
// CHECK:         cf.assert %{{\w+}}, "a window is out of range for its axis"
// CHECK-NEXT:    %[[AT:\w+]] = arith.constant 2 : index
// CHECK-NEXT:    graph.view %x[%[[AT]] +: 8]
func.func @check_of_the_inner_window_is_kept(%x: !row, %like: !part) -> !graph.tensor<[8], f32> {
  %at = arith.constant 1 : index
  %inner = graph.slice %x[%at +: m]
  %y = graph.slice %inner[%at +: 8]
  func.return %y : !graph.tensor<[8], f32>
}

// CHECK-LABEL: @window_that_always_fits(
// CHECK-NEXT:    %[[AT:\w+]] = arith.constant 2 : index
// CHECK-NEXT:    graph.view %x[%[[AT]] +: 8]
func.func @window_that_always_fits(%x: !row) -> !graph.tensor<[8], f32> {
  %at = arith.constant 1 : index
  %inner = graph.slice %x[%at +: 9]
  %y = graph.slice %inner[%at +: 8]
  func.return %y : !graph.tensor<[8], f32>
}

// CHECK-LABEL: @data_cannot_be_checked_ahead(
// CHECK:         %[[INNER:\w+]] = graph.view %x[%{{\w+}} +: 8]
// CHECK-NEXT:    graph.gather %[[INNER]][%ids[i]]
func.func @data_cannot_be_checked_ahead(%x: !row, %ids: !graph.tensor<[m], index>) -> !part {
  %at = arith.constant 1 : index
  %inner = graph.slice %x[%at +: 8]
  %y = graph.gather %inner[%ids[i]] -> [i]
  func.return %y : !part
}

// Alone, the diagonal would be summed in another order than the maximum that it is compared with.
// CHECK-LABEL: @compared_diagonal(
// CHECK-NOT:     graph.contract {{.*}} -> [{{\w+}}]{{$}}
// CHECK:         arith.cmpi eq
// CHECK:         graph.reduce max
// CHECK:         arith.cmpf oge
func.func @compared_diagonal(%a: !graph.tensor<[m, 8], f32>, %b: !graph.tensor<[m, 8], f32>)
    -> !graph.tensor<[m], i1> {
  %s = graph.contract %a[i, k], %b[j, k] -> [i, j]
  %peak = graph.reduce max %s[i, j] -> [i]
  %own = graph.gather %s[i, i] -> [i]
  %is_best = graph.map %own[i], %peak[i] -> [i] (%x, %y) {
    %holds = arith.cmpf oge, %x, %y : f32
    graph.yield %holds
  }
  func.return %is_best : !graph.tensor<[m], i1>
}

// CHECK-LABEL: @subtracted_diagonal(
// CHECK:         graph.contract %a[{{\w+}}, k], %b[{{\w+}}, k] -> [{{\w+}}]{{$}}
// CHECK-NOT:     arith.cmpi eq
// CHECK:         func.return
func.func @subtracted_diagonal(%a: !graph.tensor<[m, 8], f32>, %b: !graph.tensor<[m, 8], f32>)
    -> !graph.tensor<[m], f32> {
  %s = graph.contract %a[i, k], %b[j, k] -> [i, j]
  %peak = graph.reduce max %s[i, j] -> [i]
  %own = graph.gather %s[i, i] -> [i]
  %gap = graph.map arith.subf %own[i], %peak[i] -> [i]
  func.return %gap : !graph.tensor<[m], f32>
}

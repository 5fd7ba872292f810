// RUN: kopt %s -p expand-gathers | filecheck %s

!matrix = !graph.tensor<[m, n], f32>

// CHECK-LABEL: @subscripts_are_computed(
// CHECK:         %[[COLUMNS:\w+]] = tile.iota %j
// CHECK-NEXT:    %t = tile.map %ids, %[[COLUMNS]] -> [%i, %j] (%[[ID:\w+]], %[[COLUMN:\w+]]) {
// CHECK:           %[[AT:\w+]] = arith.muli %[[COLUMN]],
// CHECK-NEXT:      graph.read %x[%[[ID]], %[[AT]]]{{$}}
func.func @subscripts_are_computed(%x: !matrix, %rows: !graph.tensor<[m], index>) -> !matrix {
  tile.kernel %i in m by 8, %j in 4 by 4 {
    %ids = tile.load %rows[%i]
    %t = tile.gather %x[%ids, 2 * %j] -> [%i, %j]
  }
  func.return %x : !matrix
}

// The rows are whole, so only the columns are compared.
// CHECK-LABEL: @padding_and_guard_are_one_condition(
// CHECK:         %t = tile.map %valid, {{.*}} (%[[VALID:\w+]], %[[ROW:\w+]], %[[COLUMN:\w+]]) {
// CHECK:           %[[AT:\w+]] = arith.subi %[[COLUMN]],
// CHECK-NOT:     graph.extent m
// CHECK:           %[[BOTH:\w+]] = arith.andi %[[VALID]],
// CHECK-NEXT:      %[[ZERO:\w+]] = arith.constant 0.0
// CHECK-NEXT:      graph.read %x[%[[ROW]], %[[AT]]] if %[[BOTH]] else %[[ZERO]]
func.func @padding_and_guard_are_one_condition(%x: !matrix, %flags: !graph.tensor<[m], i1>)
    -> !matrix {
  tile.kernel %i in m by 8, %j in n by 16 {
    %valid = tile.load %flags[%i]
    %t = tile.gather padded %x[%i, %j - 1] if %valid -> [%i, %j]
  }
  func.return %x : !matrix
}

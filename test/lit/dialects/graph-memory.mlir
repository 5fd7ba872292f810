// RUN: kopt %s | kopt | filecheck %s

!row = !graph.tensor<[n], f32>
!matrix = !graph.tensor<[m, n], f32>

// CHECK-LABEL: @marks(
// CHECK-SAME:    %bytes: !graph.tensor<[n], i8> {kopt.unsigned, kopt.name = "lambda_1"}
// CHECK-SAME:    %flags: !graph.tensor<[n], i1> {kopt.no_alias}
// CHECK-SAME:    %rows: !graph.tensor<[n], index> {kopt.out, kopt.strides = [2 : i64]}
// CHECK-SAME:    %sums: !graph.tensor<[n], i64> {kopt.inout, kopt.may_alias}
func.func @marks(
    %bytes: !graph.tensor<[n], i8> {kopt.unsigned, kopt.name = "lambda_1"},
    %flags: !graph.tensor<[n], i1> {kopt.no_alias},
    %rows: !graph.tensor<[n], index> {kopt.out, kopt.strides = [2]},
    %sums: !graph.tensor<[n], i64> {kopt.inout, kopt.may_alias}) {
  func.return
}

// The stores hold each view to its type.
// CHECK-LABEL: @views(
// CHECK:         %row = graph.view %x[%at, :]
// CHECK-NEXT:    %corner = graph.view %x[%at +: 4 by 2, %at +: m by -1]
// CHECK-NEXT:    %buffer = graph.alloc slot 3 : !graph.tensor<[4, m], f32>
// CHECK-NEXT:    graph.store %row, %y
// CHECK-NEXT:    graph.store %corner, %buffer
// CHECK-NEXT:    %now = graph.load %buffer schedule<kernel>
func.func @views(%x: !matrix, %y: !row {kopt.out}) {
  %at = arith.constant 1 : index
  %row = graph.view %x[%at, :]
  %corner = graph.view %x[%at +: 4 by 2, %at +: m by -1]
  %buffer = graph.alloc slot 3 : !graph.tensor<[4, m], f32>
  graph.store %row, %y
  graph.store %corner, %buffer
  %now = graph.load %buffer schedule<kernel>
  func.return
}

// CHECK-LABEL: @elements(
// CHECK:         %plain = graph.read %x[%at, %at]
// CHECK-NEXT:    %guarded = graph.read %y[%at] if %valid else %plain
// CHECK-NEXT:    %special = graph.special lgamma %guarded
// CHECK-NEXT:    graph.write %y[%at] = %special
// CHECK-NEXT:    %old = graph.atomic %y[%at] (%seen) {
// CHECK-NEXT:      %next = arith.addf %seen, %plain : f32
// CHECK-NEXT:      graph.yield %next
func.func @elements(%x: !matrix, %y: !row {kopt.inout}) {
  %at = arith.constant 1 : index
  %valid = arith.constant true
  %plain = graph.read %x[%at, %at]
  %guarded = graph.read %y[%at] if %valid else %plain
  %special = graph.special lgamma %guarded
  graph.write %y[%at] = %special
  %old = graph.atomic %y[%at] (%seen) {
    %next = arith.addf %seen, %plain : f32
    graph.yield %next
  }
  func.return
}

// CHECK-LABEL: @gather(
// CHECK-NEXT:    %positions = graph.iota n schedule<grid(i:8)>
// CHECK-NEXT:    %gathered = graph.map %positions[i] -> [i] (%at) {
// CHECK-NEXT:      %element = graph.read %x[%at, %at]
// CHECK:         %total = graph.reduce add %positions[i] -> []
// CHECK-NEXT:    %scalar = graph.map -> [] () {
func.func @gather(%x: !matrix) -> !row {
  %positions = graph.iota n schedule<grid(i:8)>
  %gathered = graph.map %positions[i] -> [i] (%at) {
    %element = graph.read %x[%at, %at]
    graph.yield %element
  }
  %total = graph.reduce add %positions[i] -> []
  %scalar = graph.map -> [] () {
    %one = arith.constant 1 : i32
    graph.yield %one
  }
  func.return %gathered : !row
}

// CHECK-LABEL: @one_axis_as_several(
// CHECK:         %rows = graph.view %flat[%at +: m by n +: n]
// CHECK-NEXT:    %now = graph.load apart %rows
func.func @one_axis_as_several(%flat: !graph.tensor<[all], f32> {kopt.inout}, %y: !matrix {kopt.out}) {
  %at = arith.constant 0 : index
  %rows = graph.view %flat[%at +: m by n +: n]
  %now = graph.load apart %rows
  graph.store %now, %y
  func.return
}

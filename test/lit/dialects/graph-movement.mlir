// RUN: kopt %s | kopt | filecheck %s

// What a function returns holds each op to its type.

!row = !graph.tensor<[n], f32>
!matrix = !graph.tensor<[m, n], f32>
!ids = !graph.tensor<[t], index>
!rows = !graph.tensor<[t, n], f32>

// CHECK-LABEL: @slice(
// CHECK:         %row = graph.slice %x[%at, :]
// CHECK-NEXT:    %blocks = graph.slice %row[%at +: 4 by m +: 2 by -1]
func.func @slice(%x: !matrix) -> !graph.tensor<[4, 2], f32> {
  %at = arith.constant 1 : index
  %row = graph.slice %x[%at, :]
  %blocks = graph.slice %row[%at +: 4 by m +: 2 by -1]
  func.return %blocks : !graph.tensor<[4, 2], f32>
}

// CHECK-LABEL: @pad(
// CHECK:         %y = graph.pad %x[:, %before] to [m, 64] with %fill
func.func @pad(%x: !matrix) -> !graph.tensor<[m, 64], f32> {
  %before = arith.constant -2 : index
  %fill = arith.constant 1.0 : f32
  %y = graph.pad %x[:, %before] to [m, 64] with %fill
  func.return %y : !graph.tensor<[m, 64], f32>
}

// CHECK-LABEL: @concat_and_reshape(
// CHECK-NEXT:    %both = graph.concat %x, %x axis 0 to t
// CHECK-NEXT:    %heads = graph.reshape %both to [t, 4, 16]
func.func @concat_and_reshape(%x: !matrix, %ids: !ids) -> !graph.tensor<[t, 4, 16], f32> {
  %both = graph.concat %x, %x axis 0 to t
  %heads = graph.reshape %both to [t, 4, 16]
  func.return %heads : !graph.tensor<[t, 4, 16], f32>
}

// CHECK-LABEL: @gather_and_scatter(
// CHECK-NEXT:    %rows = graph.gather %table[%ids[i], j] -> [i, j] over(j: n) schedule<kernel>
// CHECK-NEXT:    %y = graph.scatter_add %rows at %ids into %table
func.func @gather_and_scatter(%table: !matrix, %ids: !ids) -> !matrix {
  %rows = graph.gather %table[%ids[i], j] -> [i, j] schedule<kernel>
  %y = graph.scatter_add %rows at %ids into %table
  func.return %y : !matrix
}

// CHECK-LABEL: @scatter(
// CHECK-NEXT:    %y = graph.scatter %rows at %ids into %table
// CHECK-NEXT:    %z = graph.scatter %few at %ids, %ids into %y
func.func @scatter(%rows: !rows, %few: !graph.tensor<[t], f32>, %ids: !ids, %table: !matrix)
    -> !matrix {
  %y = graph.scatter %rows at %ids into %table
  %z = graph.scatter %few at %ids, %ids into %y
  func.return %z : !matrix
}

// CHECK-LABEL: @cumulative(
// CHECK-NEXT:    %sums = graph.cumulative add %x axis 1{{$}}
// CHECK-NEXT:    %peaks = graph.cumulative max %sums axis 0 exclusive
func.func @cumulative(%x: !matrix) -> !matrix {
  %sums = graph.cumulative add %x axis 1
  %peaks = graph.cumulative max %sums axis 0 exclusive
  func.return %peaks : !matrix
}

// CHECK-LABEL: @argsort(
// CHECK-NEXT:    %all = graph.argsort %x axis 0 first m{{$}}
// CHECK-NEXT:    %best = graph.argsort %all axis 1 first 3 descending
func.func @argsort(%x: !matrix) -> !graph.tensor<[m, 3], index> {
  %all = graph.argsort %x axis 0 first m
  %best = graph.argsort %all axis 1 first 3 descending
  func.return %best : !graph.tensor<[m, 3], index>
}

// CHECK-LABEL: @padded_and_guarded(
// CHECK-NEXT:    graph.gather padded %x[16 * %ids[i] - j + @m] if %valid[i] -> [i, j] over(j: n)
func.func @padded_and_guarded(
    %x: !graph.tensor<[m], f32>, %ids: !ids, %valid: !graph.tensor<[t], i1>, %like: !row) -> !rows {
  %y = graph.gather padded %x[16 * %ids[i] - j + @m] if %valid[i] -> [i, j] over(j: n)
  func.return %y : !rows
}

// Like terms are collected, and an extent that an operand gives is left out of `over`.
// CHECK-LABEL: @affine_indices(
// CHECK-NEXT:    %flipped = graph.map %x[-i + @n - 1] -> [i] over(i: n)
// CHECK-NEXT:    %pooled = graph.reduce max %flipped[2 * i + a] -> [i] over(i: m, a: 3)
// CHECK-NEXT:    %y = graph.contract %pooled[3 * @m * @n * i + k], %w[k] -> [i] over(i: n){{$}}
func.func @affine_indices(%x: !row, %w: !graph.tensor<[m], f32>) -> !row {
  %flipped = graph.map %x[-i + @n - 1] -> [i] over(i: n)
  %pooled = graph.reduce max %flipped[i + a + i] -> [i] over(i: m, a: 3)
  %y = graph.contract %pooled[@n * 3 * @m * i + k], %w[k] -> [i] over(i: n, k: m)
  func.return %y : !row
}

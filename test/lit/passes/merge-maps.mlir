// RUN: kopt %s -p merge-maps | filecheck %s

!row = !graph.tensor<[m], f32>
!matrix = !graph.tensor<[m, n], f32>

// CHECK-LABEL: @chain_merges_into_a_reduction(
// CHECK:         %t = tile.load
// CHECK-NEXT:    %sum = tile.reduce add %t -> [%i] (%[[A:\w+]]) {
// CHECK-NEXT:      %[[EXP:\w+]] = math.exp %[[A]]
// CHECK-NEXT:      %[[LESS:\w+]] = arith.subf %[[EXP]], %[[A]]
// CHECK-NEXT:      graph.yield %[[LESS]]
func.func @chain_merges_into_a_reduction(%x: !matrix) -> !matrix {
  tile.kernel %i in m by 8, %j in n by 16 {
    %t = tile.load %x[%i, %j]
    %exp = tile.map math.exp %t -> [%i, %j]
    %less = tile.map arith.subf %exp, %t -> [%i, %j]
    %sum = tile.reduce add %less -> [%i]
  }
  func.return %x : !matrix
}

// CHECK-LABEL: @one_reader_may_read_twice(
// CHECK:         %square = tile.map %t -> [%i] (%[[A:\w+]]) {
// CHECK-NEXT:      %[[EXP:\w+]] = math.exp %[[A]]
// CHECK-NEXT:      arith.mulf %[[EXP]], %[[EXP]]
func.func @one_reader_may_read_twice(%x: !row) -> !row {
  tile.kernel %i in m by 8 {
    %t = tile.load %x[%i]
    %exp = tile.map math.exp %t -> [%i]
    %square = tile.map arith.mulf %exp, %exp -> [%i]
  }
  func.return %x : !row
}

// CHECK-LABEL: @not_with_two_readers(
// CHECK:         %exp = tile.map math.exp %t
// CHECK-NEXT:    tile.reduce add %exp
// CHECK-NEXT:    tile.reduce max %exp
func.func @not_with_two_readers(%x: !row) -> !row {
  tile.kernel %i in m by 8 {
    %t = tile.load %x[%i]
    %exp = tile.map math.exp %t -> [%i]
    %sum = tile.reduce add %exp -> []
    %peak = tile.reduce max %exp -> []
  }
  func.return %x : !row
}

// CHECK-LABEL: @not_into_a_broadcast(
// CHECK:         tile.map arith.mulf %t, %exp
func.func @not_into_a_broadcast(%x: !matrix, %v: !row) -> !matrix {
  tile.kernel %i in m by 8, %j in n by 16 {
    %t = tile.load %x[%i, %j]
    %small = tile.load %v[%i]
    %exp = tile.map math.exp %small -> [%i]
    %scaled = tile.map arith.mulf %t, %exp -> [%i, %j]
  }
  func.return %x : !matrix
}

// CHECK-LABEL: @not_into_a_loop(
// CHECK:         %exp = tile.map math.exp %t
// CHECK-NEXT:    tile.for
// CHECK-NEXT:      tile.map math.log %exp
func.func @not_into_a_loop(%x: !row) -> !row {
  tile.kernel %i in m by 8 {
    %t = tile.load %x[%i]
    %exp = tile.map math.exp %t -> [%i]
    tile.for %j in m by 16 {
      %log = tile.map math.log %exp -> [%i]
    }
  }
  func.return %x : !row
}

// Without the broadcast's span there would be nothing to sum over.
// CHECK-LABEL: @not_if_a_span_would_be_lost(
// CHECK:         tile.reduce add %wide -> [%i]
func.func @not_if_a_span_would_be_lost(%x: !row) -> !row {
  tile.kernel %i in m by 8, %j in m by 16 {
    %t = tile.load %x[%i]
    %wide = tile.map %t -> [%i, %j]
    %sum = tile.reduce add %wide -> [%i]
  }
  func.return %x : !row
}

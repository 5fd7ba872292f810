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

// CHECK-LABEL: @a_test_into_each_reduction(
// CHECK-NOT:     tile.map
// CHECK:         tile.reduce add %t -> [%i]
// CHECK-NEXT:      arith.cmpf une
// CHECK:         tile.reduce max %t -> [%i]
// CHECK-NEXT:      arith.cmpf une
func.func @a_test_into_each_reduction(%x: !matrix) -> !matrix {
  tile.kernel %i in m by 8, %j in n by 16 {
    %t = tile.load %x[%i, %j]
    %is_nan = tile.map %t -> [%i, %j] (%a) { %b = arith.cmpf une, %a, %a : f32 graph.yield %b }
    %count = tile.reduce add %is_nan -> [%i] (%a) { %b = arith.extui %a : i1 to i32 graph.yield %b }
    %any = tile.reduce max %is_nan -> [%i] (%a) { %b = arith.extui %a : i1 to i32 graph.yield %b }
  }
  func.return %x : !matrix
}

// CHECK-LABEL: @not_a_test_that_is_also_kept(
// CHECK:         %is_nan = tile.map
// CHECK:         tile.reduce add %is_nan
func.func @not_a_test_that_is_also_kept(%x: !matrix) -> !matrix {
  tile.kernel %i in m by 8, %j in n by 16 {
    %t = tile.load %x[%i, %j]
    %is_nan = tile.map %t -> [%i, %j] (%a) { %b = arith.cmpf une, %a, %a : f32 graph.yield %b }
    %count = tile.reduce add %is_nan -> [%i] (%a) { %b = arith.extui %a : i1 to i32 graph.yield %b }
    %copy = tile.map %is_nan -> [%j, %i]
  }
  func.return %x : !matrix
}

// CHECK-LABEL: @a_constant_if_the_reduced_span_stays(
// CHECK-NOT:     tile.map
// CHECK:         tile.reduce add %t -> [%i]
// CHECK:         tile.reduce max %ones -> [%i]
func.func @a_constant_if_the_reduced_span_stays(%x: !matrix) -> !matrix {
  tile.kernel %i in m by 8, %j in n by 16 {
    %t = tile.load %x[%i, %j]
    %twos = tile.map -> [%i, %j] () { %two = arith.constant 2.0 : f32 graph.yield %two }
    %sum = tile.reduce add arith.mulf %t, %twos -> [%i]
    %ones = tile.map -> [%i, %j] () { %one = arith.constant 1.0 : f32 graph.yield %one }
    %most = tile.reduce max %ones -> [%i]
  }
  func.return %x : !matrix
}

// CHECK-LABEL: @not_a_constant_that_alone_has_a_kept_span(
// CHECK:         tile.reduce add arith.mulf %t, %twos -> [%i]
func.func @not_a_constant_that_alone_has_a_kept_span(%x: !matrix, %y: !graph.tensor<[n], f32>) -> !matrix {
  tile.kernel %i in m by 8, %j in n by 16 {
    %t = tile.load %y[%j]
    %twos = tile.map -> [%i, %j] () { %two = arith.constant 2.0 : f32 graph.yield %two }
    %sum = tile.reduce add arith.mulf %t, %twos -> [%i]
  }
  func.return %x : !matrix
}

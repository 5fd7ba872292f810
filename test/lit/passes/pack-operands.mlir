// RUN: kopt %s -p pack-operands | filecheck %s --check-prefixes=CHECK,WIDE
// RUN: kopt %s -p 'pack-operands{bf16=true}' | filecheck %s --check-prefixes=CHECK,PAIRS

!matrix = !graph.tensor<[m, n], f32>
!right = !graph.tensor<[n, p], f32>

// A dot reads whole vectors, so even a contiguous factor cannot stay in the user's array.
// CHECK-LABEL: @dot_packs_only_its_vector_factor(
// CHECK:         %[[PACKED:\w+]] = tile.map %right -> [%k, %j]
// CHECK-NEXT:    tile.dot %left, %[[PACKED]] -> [%i, %j]
// CHECK-NEXT:    %exp = tile.map math.exp %right
// CHECK-NEXT:    tile.dot %left, %exp -> [%i, %j]
func.func @dot_packs_only_its_vector_factor(%a: !matrix, %b: !right) -> !matrix {
  tile.kernel %i in m by 16, %j in p by 16, %k in n by 4 {
    %left = tile.load %a[%i, %k]
    %right = tile.load %b[%k, %j]
    %of_loaded = tile.dot %left, %right -> [%i, %j]
    %exp = tile.map math.exp %right -> [%k, %j]
    %of_computed = tile.dot %left, %exp -> [%i, %j]
  }
  func.return %a : !matrix
}

// The micro-kernel copies such a factor itself, one panel at a time.
// CHECK-LABEL: @wide_factor_stays_in_place(
// CHECK:         %right = tile.load
// CHECK-NEXT:    tile.dot %left, %right -> [%i, %j]
func.func @wide_factor_stays_in_place(%a: !matrix, %b: !right) -> !matrix {
  tile.kernel %i in m by 16, %j in p by 128, %k in n by 4 {
    %left = tile.load %a[%i, %k]
    %right = tile.load %b[%k, %j]
    %product = tile.dot %left, %right -> [%i, %j]
  }
  func.return %a : !matrix
}

// CHECK-LABEL: @wide_factor_that_is_overwritten(
// CHECK:         tile.store
// CHECK-NEXT:    %[[PACKED:\w+]] = tile.map %right -> [%k, %j]
// CHECK-NEXT:    tile.dot %left, %[[PACKED]] -> [%i, %j]
func.func @wide_factor_that_is_overwritten(%a: !matrix, %b: !right {kopt.inout}) {
  tile.kernel %j in p by 128, %k in n by 4 {
    tile.for %i in m by 16 {
      %left = tile.load %a[%i, %k]
      %right = tile.load %b[%k, %j]
      %exp = tile.map math.exp %right -> [%k, %j]
      tile.store %exp, %b[%k, %j]
      %product = tile.dot %left, %right -> [%i, %j]
      graph.yield
    }
  }
  func.return
}

// Its micro-kernel copies the rows that turn out to be ragged.
// CHECK-LABEL: @own_buffer_stays_in_place(
// CHECK:         %whole = tile.load
// CHECK-NEXT:    tile.dot %left, %whole -> [%i, %j]
// CHECK:         %ragged = tile.load
// CHECK-NEXT:    tile.dot %left, %ragged ->
func.func @own_buffer_stays_in_place(%a: !matrix) -> !matrix {
  tile.kernel %i in m by 16, %k in n by 4 {
    %even = graph.alloc : !graph.tensor<[n, 32], f32>
    %odd = graph.alloc : !graph.tensor<[n, 24], f32>
    %left = tile.load %a[%i, %k]
    tile.for %j in 32 by 32 {
      %whole = tile.load %even[%k, %j]
      %product = tile.dot %left, %whole -> [%i, %j]
      graph.yield
    }
    tile.for %j in 24 by 32 {
      %ragged = tile.load %odd[%k, %j]
      %product = tile.dot %left, %ragged -> [%i, %j]
      graph.yield
    }
  }
  func.return %a : !matrix
}

// CHECK-LABEL: @few_rows_read_their_factor_in_place(
// CHECK:         %right = tile.load
// CHECK-NEXT:    tile.dot %left, %right -> [%i, %j]
func.func @few_rows_read_their_factor_in_place(%a: !matrix, %b: !right) -> !matrix {
  tile.kernel %i in m by 8, %j in p by 16, %k in n by 4 {
    %left = tile.load %a[%i, %k]
    %right = tile.load %b[%k, %j]
    %product = tile.dot %left, %right -> [%i, %j]
  }
  func.return %a : !matrix
}

// CHECK-LABEL: @first_factor_with_steps_far_apart(
// CHECK:         %[[PACKED:\w+]] = tile.map %left -> [%k, %i]
// CHECK:         tile.dot %[[PACKED]],
func.func @first_factor_with_steps_far_apart(%b: !right) -> !right {
  tile.kernel %i in p by 16, %j in p by 16, %k in n by 4 {
    %left = tile.load %b[%k, %i]
    %right = tile.load %b[%k, %j]
    %product = tile.dot %left, %right -> [%i, %j]
  }
  func.return %b : !right
}

// CHECK-LABEL: @bf16_factors(
// WIDE:          %packed = tile.map %right -> [%k, %j]
// PAIRS-NOT:     %packed
// CHECK:         tile.dot
func.func @bf16_factors(%a: !graph.tensor<[m, n], bf16>, %x: !matrix) -> !matrix {
  tile.kernel %i in m by 16, %j in m by 16, %k in n by 32 {
    %left = tile.load %a[%i, %k]
    %right = tile.load %a[%j, %k]
    %wide_left = tile.map %left -> [%i, %k] (%narrow) {
      %wide = arith.extf %narrow : bf16 to f32
      graph.yield %wide
    }
    %wide_right = tile.map %right -> [%k, %j] (%narrow) {
      %wide = arith.extf %narrow : bf16 to f32
      graph.yield %wide
    }
    %product = tile.dot %wide_left, %wide_right -> [%i, %j]
  }
  func.return %x : !matrix
}

// CHECK-LABEL: @transposed_operand_is_copied_once(
// CHECK:         %t = tile.load
// CHECK-NEXT:    %[[PACKED:\w+]] = tile.map %t -> [%j, %i]
// CHECK-NEXT:    tile.map arith.mulf %[[PACKED]], %[[PACKED]] -> [%j, %i]
func.func @transposed_operand_is_copied_once(%x: !matrix) -> !matrix {
  tile.kernel %i in m by 8, %j in n by 16 {
    %t = tile.load %x[%i, %j]
    %square = tile.map arith.mulf %t, %t -> [%j, %i]
  }
  func.return %x : !matrix
}

// CHECK-LABEL: @column_major_argument(
// CHECK:         %[[PACKED:\w+]] = tile.map %t -> [%i, %j]
// CHECK-NEXT:    tile.map math.exp %[[PACKED]] -> [%i, %j]
// CHECK-NEXT:    tile.map math.exp %t -> [%j, %i]
func.func @column_major_argument(%x: !matrix {kopt.unit_stride = 0}) -> !matrix {
  tile.kernel %i in m by 8, %j in n by 16 {
    %t = tile.load %x[%i, %j]
    %across = tile.map math.exp %t -> [%i, %j]
    %along = tile.map math.exp %t -> [%j, %i]
  }
  func.return %x : !matrix
}

// CHECK-LABEL: @broadcasts_reductions_and_copies_need_nothing(
// CHECK:         %t = tile.load
// CHECK-NEXT:    %peak = tile.reduce max %t
// CHECK-NEXT:    %shifted = tile.map arith.subf %t, %peak
// CHECK-NEXT:    %copy = tile.map %t
func.func @broadcasts_reductions_and_copies_need_nothing(%x: !matrix) -> !matrix {
  tile.kernel %i in m by 8, %j in n by 16 {
    %t = tile.load %x[%i, %j]
    %peak = tile.reduce max %t -> [%i]
    %shifted = tile.map arith.subf %t, %peak -> [%i, %j]
    %copy = tile.map %t -> [%j, %i]
  }
  func.return %x : !matrix
}

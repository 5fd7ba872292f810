// RUN: kopt %s -p pack-operands | filecheck %s

!matrix = !graph.tensor<[m, n], f32>
!right = !graph.tensor<[n, p], f32>

// A dot reads whole vectors, so even a contiguous factor cannot stay in the user's array.
// CHECK-LABEL: @dot_packs_only_its_vector_factor(
// CHECK:         %[[PACKED:\w+]] = tile.map %right -> [%k, %j]
// CHECK-NEXT:    tile.dot %left, %[[PACKED]] -> [%i, %j]
// CHECK-NEXT:    %exp = tile.map math.exp %right
// CHECK-NEXT:    tile.dot %left, %exp -> [%i, %j]
func.func @dot_packs_only_its_vector_factor(%a: !matrix, %b: !right) -> !matrix {
  tile.kernel %i in m by 8, %j in p by 16, %k in n by 4 {
    %left = tile.load %a[%i, %k]
    %right = tile.load %b[%k, %j]
    %of_loaded = tile.dot %left, %right -> [%i, %j]
    %exp = tile.map math.exp %right -> [%k, %j]
    %of_computed = tile.dot %left, %exp -> [%i, %j]
  }
  func.return %a : !matrix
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

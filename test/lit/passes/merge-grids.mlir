// RUN: kopt %s -p merge-grids | filecheck %s

!row = !graph.tensor<[n], f32>
!matrix = !graph.tensor<[m, n], f32>

// CHECK-LABEL: @only_inner_kernel(
// CHECK-NEXT:    tile.kernel %i in m by 1, %j in n by 16 {
// CHECK-NOT:       tile.kernel
// CHECK:           tile.store %t, %row[%j]
func.func @only_inner_kernel(%x: !row, %y: !matrix {kopt.out}) {
  tile.kernel %i in m by 1 {
    %at = tile.first %i
    %row = graph.view %y[%at, :]
    tile.kernel %j in n by 16 {
      %t = tile.load %x[%j]
      tile.store %t, %row[%j]
    }
  }
  func.return
}

// CHECK-LABEL: @write_must_not_be_repeated(
// CHECK-NEXT:    tile.kernel %i in m by 1 {
// CHECK:           tile.kernel %j
func.func @write_must_not_be_repeated(%x: !row, %y: !matrix {kopt.out}) {
  tile.kernel %i in m by 1 {
    %at = tile.first %i
    %zero = arith.constant 0.0 : f32
    graph.write %y[%at, %at] = %zero
    %row = graph.view %y[%at, :]
    tile.kernel %j in n by 16 {
      %t = tile.load %x[%j]
      tile.store %t, %row[%j]
    }
  }
  func.return
}

// CHECK-LABEL: @inner_extent_differs_by_iteration(
// CHECK-NEXT:    tile.kernel %i in m by 1 {
// CHECK:           tile.kernel %j in length
func.func @inner_extent_differs_by_iteration(%x: !row, %y: !matrix {kopt.out}) {
  tile.kernel %i in m by 1 {
    %at = tile.first %i
    graph.bind length = %at
    %from = graph.view %x[%at +: length]
    %to = graph.view %y[%at, %at +: length]
    tile.kernel %j in length by 16 {
      %t = tile.load %from[%j]
      tile.store %t, %to[%j]
    }
  }
  func.return
}

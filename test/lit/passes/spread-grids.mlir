// RUN: kopt %s -p spread-grids | filecheck %s
// RUN: kopt %s -p 'spread-grids{target=triton}' | filecheck %s --check-prefix GPU

!row = !graph.tensor<[n], f32>
!matrix = !graph.tensor<[m, n], f32>

// The count of parts is the same for all rows, so it is bound before the kernels.
// CHECK-LABEL: @each_step_is_a_kernel(
// CHECK:         graph.bind pieces = %count parts
// CHECK:         %shared = graph.alloc : !graph.tensor<[m, n], f32>
// CHECK-NEXT:    tile.kernel %i in m by 1 {
// CHECK:           graph.view %shared[%{{.*}}, :]
// CHECK:           tile.kernel %j in pieces by 1 {
// CHECK:             graph.write
// CHECK:         tile.kernel %{{.*}} in m by 1 {
// CHECK:           graph.view %shared[%{{.*}}, :]
// CHECK:           tile.kernel %k in n by 16 {
func.func @each_step_is_a_kernel(%x: !row, %y: !matrix {kopt.out}) {
  tile.kernel %i in m by 1 {
    %at = tile.first %i
    %count = graph.extent n
    graph.bind pieces = %count parts
    %shared = graph.alloc : !row
    tile.kernel %j in pieces by 1 {
      %position = tile.first %j
      %element = graph.read %x[%position]
      graph.write %shared[%position] = %element
    }
    %row = graph.view %y[%at, :]
    tile.kernel %k in n by 16 {
      %t = tile.load %shared[%k]
      tile.store %t, %row[%k]
    }
  }
  func.return
}

// CHECK-LABEL: @only_an_axis_of_parts_is_spread(
// CHECK-NEXT:    tile.kernel %i in m by 1 {
// CHECK:           graph.alloc : !graph.tensor<[n], f32>
// CHECK-NOT:     in m by 1
func.func @only_an_axis_of_parts_is_spread(%x: !row, %y: !matrix {kopt.out}) {
  tile.kernel %i in m by 1 {
    %at = tile.first %i
    %count = graph.extent n
    graph.bind steps = %count
    %own = graph.alloc : !row
    tile.kernel %j in steps by 1 {
      %position = tile.first %j
      %element = graph.read %x[%position]
      graph.write %own[%position] = %element
    }
    %row = graph.view %y[%at, :]
    tile.kernel %k in n by 16 {
      %t = tile.load %own[%k]
      tile.store %t, %row[%k]
    }
  }
  func.return
}

// CHECK-LABEL: @a_scalar_joins_the_steps(
// CHECK:         tile.kernel %i in m by 1 {
// CHECK-NOT:     in m by 1
func.func @a_scalar_joins_the_steps(%y: !matrix {kopt.inout}) {
  %count = graph.extent n
  graph.bind shares = %count parts
  tile.kernel %i in m by 1 {
    %at = tile.first %i
    %before = graph.read %y[%at, %at]
    tile.kernel %j in shares by 1 {
      %position = tile.first %j
      graph.write %y[%at, %position] = %before
    }
    graph.write %y[%at, %at] = %before
  }
  func.return
}

// CHECK-LABEL: @each_row_has_its_own_count(
// CHECK:         tile.kernel %i in m by 1 {
// CHECK:           graph.bind runs
// CHECK-NOT:     in m by 1
func.func @each_row_has_its_own_count(%y: !matrix {kopt.out}) {
  tile.kernel %i in m by 1 {
    %at = tile.first %i
    %zero = arith.constant 0.0 : f32
    graph.bind runs = %at parts
    tile.kernel %j in runs by 1 {
      %position = tile.first %j
      graph.write %y[%at, %position] = %zero
    }
    graph.write %y[%at, %at] = %zero
  }
  func.return
}

// CHECK-LABEL: @too_few_rows_for_the_workers(
// CHECK-COUNT-2: tile.kernel %{{\w+}} in m by 1
func.func @too_few_rows_for_the_workers(%x: !matrix, %y: !matrix {kopt.out}, %z: !matrix {kopt.out})
    attributes {kopt.typical_workers = 8, kopt.typical_shapes = [
      array<i64: 2, 99999>, array<i64: 2, 99999>, array<i64: 2, 99999>]} {
  tile.kernel %i in m by 1 {
    %at = tile.first %i
    %from = graph.view %x[%at, :]
    %first = graph.view %y[%at, :]
    %second = graph.view %z[%at, :]
    tile.kernel %j in n by 64 {
      %part = tile.load %from[%j]
      tile.store %part, %first[%j]
    }
    tile.kernel %j in n by 64 {
      %part = tile.load %from[%j]
      tile.store %part, %second[%j]
    }
  }
  func.return
}

// A processor keeps a row in its cache. A GPU gives each kernel its own registers and warps.
// CHECK-LABEL: @rows_enough_for_the_workers(
// CHECK:         tile.kernel %{{\w+}} in m by 1
// CHECK-NOT:     in m by 1
// GPU-LABEL:   @rows_enough_for_the_workers(
// GPU-COUNT-2:   tile.kernel %{{\w+}} in m by 1
func.func @rows_enough_for_the_workers(%x: !matrix, %y: !matrix {kopt.out}, %z: !matrix {kopt.out})
    attributes {kopt.typical_workers = 8, kopt.typical_shapes = [
      array<i64: 64, 99999>, array<i64: 64, 99999>, array<i64: 64, 99999>]} {
  tile.kernel %i in m by 1 {
    %at = tile.first %i
    %from = graph.view %x[%at, :]
    %first = graph.view %y[%at, :]
    %second = graph.view %z[%at, :]
    tile.kernel %j in n by 64 {
      %part = tile.load %from[%j]
      tile.store %part, %first[%j]
    }
    tile.kernel %j in n by 64 {
      %part = tile.load %from[%j]
      tile.store %part, %second[%j]
    }
  }
  func.return
}

// CHECK-LABEL: @a_test_stays_with_its_branch(
// CHECK:         tile.kernel %i in m by 1 {
// CHECK:           tile.kernel %j in portions by 1 {
// CHECK:         tile.kernel %{{.*}} in m by 1 {
// CHECK:           %holds = graph.read
// CHECK-NEXT:      scf.if %holds {
func.func @a_test_stays_with_its_branch(
    %x: !row, %flag: !graph.tensor<[], i1> {kopt.inout}, %y: !matrix {kopt.out}) {
  tile.kernel %i in m by 1 {
    %at = tile.first %i
    %count = graph.extent n
    graph.bind portions = %count parts
    tile.kernel %j in portions by 1 {
      %position = tile.first %j
      %element = graph.read %x[%position]
      graph.write %y[%at, %position] = %element
    }
    %zero = arith.constant 0.0 : f32
    %holds = graph.read %flag[]
    scf.if %holds {
      graph.write %y[%at, %at] = %zero
    }
  }
  func.return
}

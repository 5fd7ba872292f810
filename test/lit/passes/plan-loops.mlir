// RUN: kopt %s -p select-microkernels,bufferize,plan-loops | filecheck %s

!matrix = !graph.tensor<[m, n], f32>

// CHECK-LABEL: @maps_of_one_shape_share_a_loop(
// CHECK:         %first = tile.map {{.*}}>}
// CHECK-NEXT:    %second = tile.map {{.*}} shares_loop}
// CHECK-NEXT:    %sums = tile.reduce {{.*}} lanes = array<i64: 1>}
// CHECK-NEXT:    %after_a_reduction = tile.map {{.*}}>}
// CHECK-NEXT:    %of_another_shape = tile.map {{.*}}>}
func.func @maps_of_one_shape_share_a_loop(%x: !matrix {kopt.inout}) {
  tile.kernel %i in m by 8, %j in n by 64 {
    %loaded = tile.load %x[%i, %j]
    %first = tile.map math.exp %loaded -> [%i, %j]
    %second = tile.map math.log %loaded -> [%i, %j]
    %sums = tile.reduce add %first -> [%i]
    %after_a_reduction = tile.map math.exp %second -> [%i, %j]
    %of_another_shape = tile.map math.exp %sums -> [%i]
  }
  func.return
}

// CHECK-LABEL: @only_cached_tiles_are_reduced_in_strips(
// CHECK:         %of_memory = tile.reduce {{.*}} lanes = array<i64: 0>}
// CHECK:         %of_scratch = tile.reduce {{.*}} lanes = array<i64: 0>, in_strips}
func.func @only_cached_tiles_are_reduced_in_strips(%x: !matrix {kopt.inout}) {
  tile.kernel %i in m by 8, %j in n by 64 {
    %loaded = tile.load %x[%i, %j]
    %of_memory = tile.reduce add %loaded -> [%j]
    %computed = tile.map math.exp %loaded -> [%i, %j]
    %of_scratch = tile.reduce add %computed -> [%j]
  }
  func.return
}

// CHECK-LABEL: @rows_share_the_loads_of_sliding_windows(
// CHECK:         %alike = tile.reduce {{.*}} in_strips, slides = array<i64: 0, 2>}
// CHECK:         %strided = tile.reduce {{.*}} in_strips}
func.func @rows_share_the_loads_of_sliding_windows(%x: !graph.tensor<[99, n], f32> {kopt.inout}) {
  %0 = arith.constant 0 : index
  %near = graph.view %x[%0 +: 40 +: 3, :]
  %far = graph.view %x[%0 +: 40 by 2 +: 3, :]
  tile.kernel %i in 40 by 16, %j in n by 64, %u in 3 by 3 {
    %windows = tile.load %near[%i, %u, %j]
    %alike = tile.reduce add %windows -> [%i, %j]
    %others = tile.load %far[%i, %u, %j]
    %strided = tile.reduce add %others -> [%i, %j]
  }
  func.return
}

// CHECK-LABEL: @large_tiles_are_evened_out(
// CHECK:         } attributes {scratch = {{.*}}, even = array<i64: 1, 0>}
// CHECK-NOT:     even
func.func @large_tiles_are_evened_out(%a: !matrix {kopt.inout}, %b: !graph.tensor<[n, p], f32>) {
  tile.kernel %j in p by 256, %i in m by 256, %k in n by 96 {
    %x = tile.load %a[%i, %k]
    %y = tile.load %b[%k, %j]
    %product = tile.dot %x, %y -> [%i, %j]
  }
  tile.kernel %j in p by 64, %i in m by 64, %k in n by 96 {
    %x = tile.load %a[%i, %k]
    %y = tile.load %b[%k, %j]
    %small = tile.dot %x, %y -> [%i, %j]
  }
  tile.kernel %j in p by 256, %i in m by 256, %k in n by 96 {
    %position = tile.first %i
    %x = tile.load %a[%i, %k]
    %y = tile.load %b[%k, %j]
    %product = tile.dot %x, %y -> [%i, %j]
  }
  func.return
}

// CHECK-LABEL: @a_reduction_takes_in_plain_arithmetic(
// CHECK:         %peaks = tile.reduce {{.*}} shares_loop}
// CHECK:         %of_more = tile.reduce {{.*}} lanes = array<i64: 1>}
func.func @a_reduction_takes_in_plain_arithmetic(%x: !matrix {kopt.inout}) {
  tile.kernel %i in m by 8, %j in n by 64 {
    %loaded = tile.load %x[%i, %j]
    %squares = tile.map arith.mulf %loaded, %loaded -> [%i, %j]
    %peaks = tile.reduce max %squares -> [%i]
    %negated = tile.map arith.negf %peaks -> [%i]
    %of_more = tile.reduce add %squares -> [%i]
  }
  func.return
}

// CHECK-LABEL: @stores_share_the_loop(
// CHECK:         %[[COPY:\w+]] = tile.map %first -> [%i, %j] attributes {home = #tile.home<memory>, shares_loop}
// CHECK-NEXT:    tile.store %[[COPY]], %y
// CHECK-NOT:     tile.map
// CHECK:         tile.store %second, %turned
func.func @stores_share_the_loop(
    %x: !matrix, %y: !matrix {kopt.out}, %turned: !graph.tensor<[n, m], f32> {kopt.out}) {
  tile.kernel %i in m by 8, %j in n by 64 {
    %loaded = tile.load %x[%i, %j]
    %first = tile.map math.exp %loaded -> [%i, %j]
    %second = tile.map math.log %first -> [%i, %j]
    tile.store %first, %y[%i, %j]
    tile.store %second, %turned[%j, %i]
  }
  func.return
}

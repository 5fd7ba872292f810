// RUN: kopt %s -p bufferize,plan-loops | filecheck %s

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

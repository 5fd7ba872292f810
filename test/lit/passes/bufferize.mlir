// RUN: kopt %s -p select-microkernels,pack-operands,bufferize > %t
// RUN: filecheck %s < %t
// RUN: kopt %t | diff - %t
// RUN: sed 's/scratch 0 /scratch 999999 /' %t | kopt - -p bufferize \
// RUN:   | filecheck %s --check-prefix ANEW
// RUN: sed 's/home<memory>/home<disk>/' %t | not kopt - 2>&1 | filecheck %s --check-prefix PLACE
// RUN: sed 's/{home =/{house =/' %t | not kopt - 2>&1 | filecheck %s --check-prefix NAME
// ANEW: %first = {{.*}}<scratch 0 [80, 1]>
// PLACE: expected memory, local or scratch
// NAME: no pass makes the choice 'house'

!matrix = !graph.tensor<[m, n], f32>

// CHECK-LABEL: @dead_tiles_are_overwritten(
// CHECK:         %loaded = tile.load {{.*}} {home = #tile.home<memory>}
// CHECK-NEXT:    %first = {{.*}}<scratch 0 [80, 1]>
// CHECK-NEXT:    %in_its_place = {{.*}}<scratch 0 [80, 1]>
// CHECK-NEXT:    %beside_it = {{.*}}<scratch 2560 [80, 1]>
// CHECK-NEXT:    %stored = {{.*}}<memory>
// CHECK:       } attributes {scratch = array<i64: 5120>}
func.func @dead_tiles_are_overwritten(%x: !matrix, %y: !matrix {kopt.out}) {
  tile.kernel %i in m by 8, %j in n by 64 {
    %loaded = tile.load %x[%i, %j]
    %first = tile.map math.exp %loaded -> [%i, %j]
    %in_its_place = tile.map math.log %first -> [%i, %j]
    %beside_it = tile.map math.sqrt %in_its_place -> [%i, %j]
    %stored = tile.map arith.addf %in_its_place, %beside_it -> [%i, %j]
    tile.store %stored, %y[%i, %j]
  }
  func.return
}

// CHECK-LABEL: @a_load_is_copied_if_its_memory_changes(
// CHECK:         %old = tile.load {{.*}}<scratch 0
func.func @a_load_is_copied_if_its_memory_changes(%x: !matrix {kopt.inout}, %y: !matrix {kopt.out}) {
  tile.kernel %i in m by 8, %j in n by 64 {
    %old = tile.load %x[%i, %j]
    %new = tile.map math.exp %old -> [%i, %j]
    tile.store %new, %x[%i, %j]
    tile.store %old, %y[%i, %j]
  }
  func.return
}

// CHECK-LABEL: @swapped_tiles_go_through_copies(
// CHECK:         tile.for
// CHECK-NEXT:      %[[B:\w+]] = tile.map %b -> [%i]
// CHECK-NEXT:      %[[A:\w+]] = tile.map %a -> [%i]
// CHECK-NEXT:      graph.yield %[[B]], %[[A]]
// CHECK-NEXT:    } attributes {home = [#tile.home<scratch 0 [1]>, #tile.home<scratch 64 [1]>]}
func.func @swapped_tiles_go_through_copies(%x: !graph.tensor<[m], f32> {kopt.inout}, %like: !matrix) {
  tile.kernel %i in m by 16 {
    %start = tile.load %x[%i]
    %p, %q = tile.for %j in n by 1 carry(%a = %start, %b = %start) {
      graph.yield %b, %a
    }
  }
  func.return
}

// CHECK-LABEL: @the_spans_of_one_edge_are_joined(
// CHECK:         %packed = tile.map %image {{.*}}<scratch 0 [272, 0, 1]>
// CHECK-NEXT:    %product = tile.dot {{.*}}<scratch {{\d+}} [272, 0, 1]>
func.func @the_spans_of_one_edge_are_joined(%a: !matrix {kopt.inout}, %b: !graph.tensor<[h, w, n], f32>) {
  tile.kernel %i in m by 48, %y in h by 16, %x in w by 16, %k in n by 96 {
    %weights = tile.load %a[%i, %k]
    %image = tile.load %b[%y, %x, %k]
    %product = tile.dot %weights, %image -> [%i, %y, %x]
  }
  func.return
}

// CHECK-LABEL: @products_go_straight_to_their_store(
// CHECK:         } attributes {home = {{.*}}>, blank, in_result}
func.func @products_go_straight_to_their_store(%a: !matrix, %b: !graph.tensor<[n, n], f32>, %c: !matrix {kopt.out}) {
  tile.kernel %i in m by 48, %j in n by 256 {
    %start = tile.map -> [%i, %j] () {
      %number = arith.constant 0.0 : f32
      graph.yield %number
    }
    %sum = tile.for %k in n by 256 carry(%so_far = %start) {
      %x = tile.load %a[%i, %k]
      %y = tile.load %b[%k, %j]
      %next = tile.dot %x, %y, %so_far -> [%i, %j]
      graph.yield %next
    }
    tile.store %sum, %c[%i, %j]
  }
  func.return
}

// CHECK-LABEL: @not_where_a_factor_is_read(
// CHECK:         } attributes {home = {{.*}}>, blank}
func.func @not_where_a_factor_is_read(%b: !graph.tensor<[n, n], f32>, %c: !matrix {kopt.inout}) {
  tile.kernel %i in m by 48, %j in n by 256 {
    %start = tile.map -> [%i, %j] () {
      %number = arith.constant 0.0 : f32
      graph.yield %number
    }
    %sum = tile.for %k in n by 256 carry(%so_far = %start) {
      %x = tile.load %c[%i, %k]
      %y = tile.load %b[%k, %j]
      %next = tile.dot %x, %y, %so_far -> [%i, %j]
      graph.yield %next
    }
    tile.store %sum, %c[%i, %j]
  }
  func.return
}

// CHECK-LABEL: @another_start_is_filled(
// CHECK:         } attributes {home = #tile.home<scratch 0 [272, 1]>}
func.func @another_start_is_filled(%a: !matrix, %b: !graph.tensor<[n, n], f32>, %c: !matrix {kopt.out}) {
  tile.kernel %i in m by 48, %j in n by 256 {
    %start = tile.map -> [%i, %j] () {
      %number = arith.constant 1.0 : f32
      graph.yield %number
    }
    %sum = tile.for %k in n by 256 carry(%so_far = %start) {
      %x = tile.load %a[%i, %k]
      %y = tile.load %b[%k, %j]
      %next = tile.dot %x, %y, %so_far -> [%i, %j]
      graph.yield %next
    }
    tile.store %sum, %c[%i, %j]
  }
  func.return
}

// CHECK-LABEL: @a_gather_goes_straight_to_its_store(
// CHECK:         %picked = tile.gather {{.*}} {in_result, home = #tile.home<memory>}
// CHECK:         %again = tile.gather {{.*}} {home = #tile.home<scratch
func.func @a_gather_goes_straight_to_its_store(
    %x: !matrix, %ids: !graph.tensor<[m], index>, %y: !matrix {kopt.out}, %z: !matrix {kopt.inout}) {
  tile.kernel %i in m by 8, %j in n by 64 {
    %rows = tile.load %ids[%i]
    %picked = tile.gather %x[%rows, %j] -> [%i, %j]
    tile.store %picked, %y[%i, %j]
    %again = tile.gather %z[%rows, %j] -> [%i, %j]
    tile.store %again, %z[%i, %j]
  }
  func.return
}

// Ten rows of 66 elements hold all the windows, whose spans so have equal strides.
// CHECK-LABEL: @padded_windows_take_their_footprint(
// CHECK:         %windows = tile.gather {{.*}}<scratch 0 [80, 80, 1, 1]>
// CHECK-NEXT:    %beside_it = {{.*}}<scratch 3200
// CHECK-NEXT:    %peaks = tile.reduce {{.*}} {in_result, home = #tile.home<memory>}
// CHECK:         %far_apart = tile.gather {{.*}}<scratch 0 [240, 80, 1]>
func.func @padded_windows_take_their_footprint(%x: !matrix, %y: !matrix {kopt.out}) {
  tile.kernel %i in m by 8, %j in n by 64 {
    tile.for %u in 3 by 3 {
      tile.for %v in 3 by 3 {
        %windows = tile.gather padded %x[%i + %u - 1, %j + %v - 1] -> [%i, %u, %v, %j]
        %beside_it = tile.map math.exp %windows -> [%i, %u, %v, %j]
        %peaks = tile.reduce max %windows -> [%i, %j]
        tile.store %peaks, %y[%i, %j]
      }
    }
  }
  tile.kernel %i in m by 8, %j in n by 64, %u in 3 by 3 {
    %far_apart = tile.gather padded %x[20 * %i + %u, %j] -> [%i, %u, %j]
  }
  func.return
}

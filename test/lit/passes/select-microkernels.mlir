// RUN: kopt %s -p select-microkernels | filecheck %s --check-prefixes=CHECK,WIDE
// RUN: kopt %s -p 'select-microkernels{bf16=true}' | filecheck %s --check-prefixes=CHECK,PAIRS
// RUN: sed 's/"across"}$/"fastest"}/' %s | not kopt - -p select-microkernels 2>&1 \
// RUN:   | filecheck %s --check-prefix UNKNOWN
// UNKNOWN: expected one of the micro-kernels {{.*}}plain, got "fastest"

!left = !graph.tensor<[m, n], f32>
!right = !graph.tensor<[n, p], f32>
!turned = !graph.tensor<[p, n], f32>

// CHECK-LABEL: @by_the_shapes_of_the_tiles(
// CHECK:         %narrow = tile.dot {{.*}} {microkernel = "plain"}
// CHECK:         %wide = tile.dot {{.*}} {microkernel = "panels", keeps}
// CHECK:         %few = tile.dot {{.*}} {microkernel = "across"}
// CHECK:         %few_turned = tile.dot {{.*}} {microkernel = "along"}
func.func @by_the_shapes_of_the_tiles(%a: !left {kopt.inout}, %b: !right, %c: !turned) {
  tile.kernel %i in m by 48, %r in m by 2, %j in p by 32, %l in p by 256, %k in n by 96 {
    %many_rows = tile.load %a[%i, %k]
    %two_rows = tile.load %a[%r, %k]
    %few_columns = tile.load %b[%k, %j]
    %many_columns = tile.load %b[%k, %l]
    %columns_as_rows = tile.load %c[%l, %k]
    %narrow = tile.dot %many_rows, %few_columns -> [%i, %j]
    %wide = tile.dot %many_rows, %many_columns -> [%i, %l]
    %few = tile.dot %two_rows, %many_columns -> [%r, %l]
    %few_turned = tile.dot %two_rows, %columns_as_rows -> [%r, %l]
  }
  func.return
}

// CHECK-LABEL: @a_written_one_stays_only_if_it_fits(
// CHECK:         %fits = tile.dot {{.*}} {microkernel = "plain"}
// CHECK:         %has_too_many_rows = tile.dot {{.*}} {microkernel = "panels", keeps}
func.func @a_written_one_stays_only_if_it_fits(%a: !left {kopt.inout}, %b: !right) {
  tile.kernel %i in m by 48, %j in p by 256, %k in n by 96 {
    %x = tile.load %a[%i, %k]
    %y = tile.load %b[%k, %j]
    %fits = tile.dot %x, %y -> [%i, %j] attributes {microkernel = "plain"}
    %has_too_many_rows = tile.dot %x, %y -> [%i, %j] attributes {microkernel = "across"}
  }
  func.return
}

// CHECK-LABEL: @a_workers_own_buffer_is_read_in_place(
// CHECK:         tile.dot {{.*}} {microkernel = "cached"}
func.func @a_workers_own_buffer_is_read_in_place(%a: !left {kopt.inout}) {
  tile.kernel %i in m by 48 {
    %own = graph.alloc : !graph.tensor<[n, 32], f32>
    tile.kernel %j in 32 by 32, %k in n by 96 {
      %x = tile.load %a[%i, %k]
      %y = tile.load %own[%k, %j]
      %product = tile.dot %x, %y -> [%i, %j]
    }
  }
  func.return
}

// CHECK-LABEL: @narrow_factors(
// WIDE-NOT:      narrow
// WIDE:          tile.dot {{.*}} {microkernel = "plain"}
// PAIRS-COUNT-2: } attributes {narrow}
// PAIRS:         tile.dot {{.*}} {microkernel = "pairs"}
func.func @narrow_factors(%a: !graph.tensor<[m, n], bf16> {kopt.inout}, %b: !graph.tensor<[n, p], bf16>) {
  tile.kernel %i in m by 48, %j in p by 256, %k in n by 96 {
    %x = tile.load %a[%i, %k]
    %y = tile.load %b[%k, %j]
    %wide_x = tile.map %x -> [%i, %k] (%e) {
      %w = arith.extf %e : bf16 to f32
      graph.yield %w
    }
    %wide_y = tile.map %y -> [%k, %j] (%e) {
      %w = arith.extf %e : bf16 to f32
      graph.yield %w
    }
    %product = tile.dot %wide_x, %wide_y -> [%i, %j]
  }
  func.return
}

// CHECK-LABEL: @a_temporary_is_never_a_constant(
// CHECK:         tile.dot {{.*}} {microkernel = "panels"}
func.func @a_temporary_is_never_a_constant(%a: !left {kopt.inout}, %like: !right) {
  %b = graph.alloc : !right
  tile.kernel %i in m by 48, %j in p by 256, %k in n by 96 {
    %x = tile.load %a[%i, %k]
    %y = tile.load %b[%k, %j]
    %product = tile.dot %x, %y -> [%i, %j]
  }
  func.return
}

// CHECK-LABEL: @short_columns_are_joined(
// CHECK:         tile.dot {{.*}} {microkernel = "joined"}
func.func @short_columns_are_joined(%a: !left {kopt.inout}, %b: !graph.tensor<[n, h, w], f32>) {
  tile.kernel %i in m by 48, %y in h by 16, %x in w by 16, %k in n by 96 {
    %weights = tile.load %a[%i, %k]
    %image = tile.load %b[%k, %y, %x]
    %product = tile.dot %weights, %image -> [%i, %y, %x]
  }
  func.return
}

// CHECK-LABEL: @across_memory_they_are_grouped(
// CHECK:         tile.dot {{.*}} {microkernel = "grouped"}
func.func @across_memory_they_are_grouped(%a: !left {kopt.inout}, %b: !graph.tensor<[h, w, n], f32>) {
  tile.kernel %i in m by 48, %y in h by 16, %x in w by 16, %k in n by 96 {
    %weights = tile.load %a[%i, %k]
    %image = tile.load %b[%y, %x, %k]
    %product = tile.dot %weights, %image -> [%i, %y, %x]
  }
  func.return
}

// CHECK-LABEL: @windows_are_listed(
// CHECK:         tile.dot {{.*}} {microkernel = "listed"}
func.func @windows_are_listed(%a: !graph.tensor<[m, 50], f32> {kopt.inout}, %b: !graph.tensor<[m, 3, p], f32>) {
  %0 = arith.constant 0 : index
  %sliding = graph.view %a[:, %0 +: 48 +: 3]
  tile.kernel %i in 48 by 48, %j in p by 64, %c in m by 32, %u in 3 by 3 {
    %windows = tile.load %sliding[%c, %i, %u]
    %weights = tile.load %b[%c, %u, %j]
    %product = tile.dot %windows, %weights -> [%i, %j]
  }
  func.return
}

// CHECK-LABEL: @not_beside_another_product(
// CHECK-NOT:     {{"grouped"|"joined"}}
// CHECK:         func.return
func.func @not_beside_another_product(%a: !left {kopt.inout}, %b: !graph.tensor<[n, h, w], f32>) {
  tile.kernel %i in m by 48, %y in h by 16, %x in w by 16, %k in n by 96 {
    %weights = tile.load %a[%i, %k]
    %image = tile.load %b[%k, %y, %x]
    %product = tile.dot %weights, %image -> [%i, %y, %x]
    %back = tile.dot %weights, %product -> [%k, %y, %x]
  }
  func.return
}

// CHECK-LABEL: @no_copy_is_kept_for_rows_that_the_kernel_counts(
// CHECK:         tile.dot {{.*}} {microkernel = "panels"}
func.func @no_copy_is_kept_for_rows_that_the_kernel_counts(%a: !left {kopt.inout}, %b: !right) {
  tile.kernel %l in p by 256, %k in n by 96 {
    %zero = arith.constant 0 : index
    %all = graph.extent m
    graph.bind length = %all
    %some = graph.view %a[%zero +: length, :]
    tile.for %i in length by 48 {
      %rows = tile.load %some[%i, %k]
      %columns = tile.load %b[%k, %l]
      %product = tile.dot %rows, %columns -> [%i, %l]
    }
  }
  func.return
}

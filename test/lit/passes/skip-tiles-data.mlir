// RUN: kopt %s -p schedule,tile,fuse,skip-tiles | filecheck %s
// RUN: kopt %s -p 'schedule,tile,fuse,skip-tiles{target=tenstorrent}' \
// RUN:   | filecheck %s --check-prefix TT

!row = !graph.tensor<[m], f32>
!matrix = !graph.tensor<[m, n], f32>
!queries = !graph.tensor<[m, 64], f32>
!keys = !graph.tensor<[n, 64], f32>

// The bounds are taken in 64 bits, and hold provided that nothing wraps.
// CHECK-LABEL: @coordinates_of_32_bits(
// CHECK-NOT:     %least
// CHECK:           arith.constant -2147483648 : index
// CHECK:           arith.constant 2147483648 : index
// CHECK:           tile.skip %is_dead
// CHECK:           tile.skip %is_live
func.func @coordinates_of_32_bits(%x: !matrix) -> !row {
  %rows = graph.iota m
  %columns = graph.iota n
  %mask = graph.map %rows[i], %columns[j] -> [i, j] (%row, %column) {
    %a = arith.index_cast %row : index to i32
    %b = arith.index_cast %column : index to i32
    %holds = arith.cmpi sle, %b, %a : i32
    graph.yield %holds
  }
  %masked = graph.map %mask[i, j], %x[i, j] -> [i, j] (%keep, %value) {
    %fill = arith.constant 0.0 : f32
    %chosen = arith.select %keep, %value, %fill : f32
    graph.yield %chosen
  }
  %y = graph.reduce add %masked[i, j] -> [i]
  func.return %y : !row
}

// Each side's ids get a first pass. A tile is dead where the two ranges do not meet.
// CHECK-LABEL: @document_ids(
// CHECK:         %least = graph.alloc : !graph.tensor<[tiles], i32>
// CHECK-NEXT:    %most = graph.alloc
// CHECK:         %least_1 = graph.alloc
// CHECK-NEXT:    %most_1 = graph.alloc
// CHECK:         tile.fold %j in n
// CHECK:           graph.read %least[
// CHECK:           graph.read %most_1[
// CHECK:           arith.cmpi sgt
// CHECK:           graph.read %least_1[
// CHECK:           graph.read %most[
// CHECK:           arith.cmpi sgt
// CHECK:           tile.skip %is_dead
// TT-LABEL:    @document_ids(
// TT-NOT:        {{%least|tile.skip}}
// TT:            func.return
func.func @document_ids(%x: !matrix, %ours: !graph.tensor<[m], i32>, %theirs: !graph.tensor<[n], i32>)
    -> !row {
  %mask = graph.map %ours[i], %theirs[j] -> [i, j] (%a, %b) {
    %same = arith.cmpi eq, %a, %b : i32
    graph.yield %same
  }
  %masked = graph.map %mask[i, j], %x[i, j] -> [i, j] (%keep, %value) {
    %fill = arith.constant 0.0 : f32
    %chosen = arith.select %keep, %value, %fill : f32
    graph.yield %chosen
  }
  %y = graph.reduce add %masked[i, j] -> [i]
  func.return %y : !row
}

// A first pass would cost what it saves.
// CHECK-LABEL: @mask_as_large_as_what_it_hides(
// CHECK-NOT:     {{%least|tile.skip}}
// CHECK:         func.return
func.func @mask_as_large_as_what_it_hides(%x: !matrix, %mask: !graph.tensor<[m, n], i1>) -> !row {
  %masked = graph.map %mask[i, j], %x[i, j] -> [i, j] (%keep, %value) {
    %fill = arith.constant 0.0 : f32
    %chosen = arith.select %keep, %value, %fill : f32
    graph.yield %chosen
  }
  %y = graph.reduce add %masked[i, j] -> [i]
  func.return %y : !row
}

// CHECK-LABEL: @mask_over_a_product(
// CHECK:         %most = graph.alloc : !graph.tensor<[tiles, tiles1], i32>
// CHECK:         tile.fold %j in n
// CHECK:           %[[MOST:\w+]] = graph.read %most[
// CHECK:           %[[SOME:\w+]] = arith.cmpi ne, %[[MOST]],
// CHECK:           %is_dead = arith.xori %[[SOME]],
// CHECK-NEXT:      tile.skip %is_dead
// CHECK:           tile.dot
func.func @mask_over_a_product(%q: !queries, %k: !keys, %mask: !graph.tensor<[m, n], i1>) -> !row {
  %scores = graph.contract %q[i, d], %k[j, d] -> [i, j]
  %masked = graph.map %mask[i, j], %scores[i, j] -> [i, j] (%keep, %value) {
    %fill = arith.constant 0xff800000 : f32
    %chosen = arith.select %keep, %value, %fill : f32
    graph.yield %chosen
  }
  %y = graph.reduce max %masked[i, j] -> [i]
  func.return %y : !row
}

// CHECK-LABEL: @bias_of_floats(
// CHECK:         tile.fold %j in n
// CHECK:           %[[MOST:\w+]] = graph.read %most[
// CHECK-NEXT:      %[[LOWEST:\w+]] = arith.constant 0xff800000
// CHECK-NEXT:      %is_dead = arith.cmpf oeq, %[[MOST]], %[[LOWEST]]
// CHECK-NEXT:      tile.skip %is_dead
// CHECK:           tile.dot
func.func @bias_of_floats(%q: !queries, %k: !keys, %bias: !matrix) -> !row {
  %scores = graph.contract %q[i, d], %k[j, d] -> [i, j]
  %biased = graph.map arith.addf %scores[i, j], %bias[i, j] -> [i, j]
  %y = graph.reduce max %biased[i, j] -> [i]
  func.return %y : !row
}

// CHECK-LABEL: @bias_in_a_sum(
// CHECK-NOT:     {{%least|tile.skip}}
// CHECK:         func.return
func.func @bias_in_a_sum(%q: !queries, %k: !keys, %bias: !matrix) -> !row {
  %scores = graph.contract %q[i, d], %k[j, d] -> [i, j]
  %biased = graph.map arith.addf %scores[i, j], %bias[i, j] -> [i, j]
  %y = graph.reduce add %biased[i, j] -> [i]
  func.return %y : !row
}

// -inf stays -inf only under a positive scale.
// CHECK-LABEL: @scale_at_run_time(
// CHECK:           %[[SCALE:\w+]] = graph.read %scale[]
// CHECK-NEXT:      %[[ZERO:\w+]] = arith.constant 0.0
// CHECK-NEXT:      %[[POSITIVE:\w+]] = arith.cmpf ogt, %[[SCALE]], %[[ZERO]]
// CHECK-NEXT:      %is_dead = arith.andi %{{\w+}}, %[[POSITIVE]]
// CHECK-NEXT:      tile.skip %is_dead
func.func @scale_at_run_time(%x: !matrix, %scale: !graph.tensor<[], f32>) -> !row {
  %rows = graph.iota m
  %columns = graph.iota n
  %mask = graph.map %rows[i], %columns[j] -> [i, j] (%row, %column) {
    %holds = arith.cmpi sle, %column, %row : index
    graph.yield %holds
  }
  %masked = graph.map %mask[i, j], %x[i, j] -> [i, j] (%keep, %value) {
    %fill = arith.constant 0xff800000 : f32
    %chosen = arith.select %keep, %value, %fill : f32
    graph.yield %chosen
  }
  %scaled = graph.map arith.mulf %masked[i, j], %scale[] -> [i, j]
  %y = graph.reduce max %scaled[i, j] -> [i]
  func.return %y : !row
}

// RUN: kopt %s -p separate-host | filecheck %s

!row = !graph.tensor<[n], f32>

// CHECK-LABEL: @statements_share_one_kernel(
// CHECK-NEXT:    tile.kernel {
// CHECK-NEXT:      %at = arith.constant 0 : index
// CHECK-NEXT:      %first = graph.read %x[%at]
// CHECK-NEXT:      graph.write %y[%at] = %first
// CHECK-NEXT:    }
func.func @statements_share_one_kernel(%x: !row {kopt.inout}, %y: !row {kopt.out}) {
  %at = arith.constant 0 : index
  %first = graph.read %x[%at]
  graph.write %y[%at] = %first
  func.return
}

// CHECK-LABEL: @host_fetches_a_size_from_memory(
// CHECK:         %[[CELL:\w+]] = graph.alloc : !graph.tensor<[], index>
// CHECK-NEXT:    tile.kernel {
// CHECK:           graph.write %[[CELL]][] =
// CHECK-NEXT:    }
// CHECK-NEXT:    %[[SIZE:\w+]] = graph.read %[[CELL]][]
// CHECK-NEXT:    graph.bind length = %[[SIZE]]
func.func @host_fetches_a_size_from_memory(%sizes: !graph.tensor<[n], index>, %y: !row {kopt.inout}) {
  %at = arith.constant 0 : index
  %size = graph.read %sizes[%at]
  graph.bind length = %size
  %window = graph.view %y[%at +: length]
  tile.kernel %i in length by 16 {
    %t = tile.load %window[%i]
    %raised = tile.map math.exp %t -> [%i]
    tile.store %raised, %window[%i]
  }
  func.return
}

// CHECK-LABEL: @loop_over_sizes_stays_on_the_host(
// CHECK-NOT:     tile.kernel
// CHECK:         scf.for
// CHECK-NEXT:      tile.kernel %i in n by 16 {
// CHECK-NOT:     tile.kernel
func.func @loop_over_sizes_stays_on_the_host(%y: !row {kopt.inout}) {
  %one = arith.constant 1 : index
  %size = graph.extent n
  scf.for %round = %one to %size step %one {
    tile.kernel %i in n by 16 {
      %t = tile.load %y[%i]
      %raised = tile.map math.exp %t -> [%i]
      tile.store %raised, %y[%i]
    }
  }
  func.return
}

// CHECK-LABEL: @small_steps_are_one_kernel(
// CHECK:         tile.kernel {
// CHECK:           scf.for
// CHECK-NEXT:        tile.kernel %i in 64
// CHECK-NOT:     tile.kernel
// CHECK:         scf.for
// CHECK-NEXT:      tile.kernel %j in 1000000
func.func @small_steps_are_one_kernel(
    %y: !graph.tensor<[64], f32> {kopt.inout}, %z: !graph.tensor<[1000000], f32> {kopt.inout}) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %many = arith.constant 100 : index
  scf.for %t = %zero to %many step %one {
    tile.kernel %i in 64 by 64 {
      %old = tile.load %y[%i]
      %new = tile.map math.tanh %old -> [%i]
      tile.store %new, %y[%i]
    }
  }
  scf.for %u = %zero to %many step %one {
    tile.kernel %j in 1000000 by 1024 {
      %before = tile.load %z[%j]
      %after = tile.map math.tanh %before -> [%j]
      tile.store %after, %z[%j]
    }
  }
  func.return
}

// CHECK-LABEL: @kernels_test_for_a_redo(
// CHECK-NOT:     scf.if
// CHECK:         tile.kernel %i in n by 16 {
// CHECK-NEXT:      %[[FIRST:\w+]] = graph.read
// CHECK-NEXT:      scf.if %[[FIRST]] {
// CHECK-NEXT:        tile.kernel {
// CHECK-NEXT:          tile.first %i
// CHECK:         tile.kernel %j in n by 16 {
// CHECK-NEXT:      %[[SECOND:\w+]] = graph.read
// CHECK-NEXT:      scf.if %[[SECOND]] {
func.func @kernels_test_for_a_redo(
    %flag: !graph.tensor<[], i1> {kopt.inout}, %x: !row, %y: !row {kopt.out}) {
  %is_bad = graph.read %flag[]
  scf.if %is_bad {
    %between = graph.alloc : !row
    tile.kernel %i in n by 16 {
      %at = tile.first %i
      %element = graph.read %x[%at]
      graph.write %between[%at] = %element
    }
    tile.kernel %j in n by 16 {
      %u = tile.load %between[%j]
      tile.store %u, %y[%j]
    }
  } {kopt.redo}
  func.return
}

// Its kernel needs a size from memory, which the host would have to fetch.
// CHECK-LABEL: @one_program_does_a_redo(
// CHECK:           graph.write %[[CELL:\w+]][] =
// CHECK:         tile.kernel {
// CHECK-NEXT:      %[[IS_BAD:\w+]] = graph.read %[[CELL]][]
// CHECK-NEXT:      scf.if %[[IS_BAD]] {
// CHECK:             tile.kernel %i in length by 16 {
func.func @one_program_does_a_redo(
    %flag: !graph.tensor<[], i1> {kopt.inout}, %size: !graph.tensor<[], index> {kopt.inout},
    %y: !row {kopt.inout}) {
  %is_bad = graph.read %flag[]
  scf.if %is_bad {
    %at = arith.constant 0 : index
    %count = graph.read %size[]
    graph.bind length = %count
    %window = graph.view %y[%at +: length]
    tile.kernel %i in length by 16 {
      %t = tile.load %window[%i]
      tile.store %t, %window[%i]
    }
  } {kopt.redo}
  func.return
}

// CHECK-LABEL: @host_takes_any_other_branch(
// CHECK:         scf.if
// CHECK-NEXT:      tile.kernel %i in n by 16 {
// CHECK-NEXT:        tile.load
func.func @host_takes_any_other_branch(
    %flag: !graph.tensor<[], i1> {kopt.inout}, %x: !row, %y: !row {kopt.out}) {
  %holds = graph.read %flag[]
  scf.if %holds {
    tile.kernel %i in n by 16 {
      %t = tile.load %x[%i]
      tile.store %t, %y[%i]
    }
  }
  func.return
}

// RUN: kopt %s -p simplify,stream-reductions | filecheck %s --check-prefix GRAPH
// RUN: kopt %s -p simplify,stream-reductions,alias-analysis,schedule,tile,fuse,plan-buffers \
// RUN:   | filecheck %s --check-prefix TILE

// The passes for tensor ops, inside loops and around memory.

!row = !graph.tensor<[n], f32>
!matrix = !graph.tensor<[m, n], f32>

// GRAPH-LABEL: @inside_a_parallel_loop(
// GRAPH:         graph.parallel
// GRAPH-NOT:       graph.reduce
// GRAPH:           graph.contract %row[j], %v[j] -> []
// TILE-LABEL:  @inside_a_parallel_loop(
// TILE-NEXT:     tile.kernel %[[I:\w+]] in m by 1 {
// TILE-NEXT:       %[[AT:\w+]] = tile.first %[[I]]
// TILE-NEXT:       %row = graph.view %x[%[[AT]], :]
// TILE-NOT:        graph.alloc
// TILE:            tile.store %{{\w+}}, %cell[]
func.func @inside_a_parallel_loop(%x: !matrix, %v: !row, %y: !graph.tensor<[m], f32> {kopt.out}) {
  graph.parallel %i in m {
    %row = graph.view %x[%i, :]
    %products = graph.map arith.mulf %row[j], %v[j] -> [j]
    %sum = graph.reduce add %products[j] -> []
    %cell = graph.view %y[%i]
    graph.store %sum, %cell
  }
  func.return
}

// GRAPH-LABEL: @inside_a_sequential_loop(
// GRAPH:         scf.for
// GRAPH:           graph.fold %row[j] -> [], [] over j
// TILE-LABEL:  @inside_a_sequential_loop(
// TILE:          scf.for
// TILE:            tile.kernel
// TILE:              tile.fold
// TILE:              tile.store %{{\w+}}, %cell[]
func.func @inside_a_sequential_loop(%x: !matrix, %y: !graph.tensor<[m], f32> {kopt.out}) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %rows = graph.extent m
  scf.for %i = %zero to %rows step %one {
    %row = graph.view %x[%i, :]
    %peak = graph.reduce max %row[j] -> []
    %shifted = graph.map arith.subf %row[j], %peak[] -> [j]
    %exp = graph.map math.exp %shifted[j] -> [j]
    %sum = graph.reduce add %exp[j] -> []
    %cell = graph.view %y[%i]
    graph.store %sum, %cell
  }
  func.return
}

// GRAPH-LABEL: @load_after_a_store_is_no_repeat(
// GRAPH:         graph.store %{{\w+}}, %y
// GRAPH-NEXT:    %second = graph.load %y
// TILE-LABEL:  @load_after_a_store_is_no_repeat(
// TILE-NOT:      graph.alloc
// TILE:            tile.load %y[
// TILE-NEXT:       tile.map math.exp
// TILE:            tile.store %{{\w+}}, %y[
// TILE:          tile.kernel
// TILE:            tile.load %y[
func.func @load_after_a_store_is_no_repeat(%y: !row {kopt.inout}) {
  %first = graph.load %y
  %once = graph.map math.exp %first[i] -> [i]
  graph.store %once, %y
  %second = graph.load %y
  %twice = graph.map math.exp %second[i] -> [i]
  graph.store %twice, %y
  func.return
}

// A use through a view keeps a slot taken. A worker's own buffer is not in the arena.
// TILE-LABEL:  @slots(
// TILE:          %early = graph.alloc slot 0
// TILE:          %late = graph.alloc slot 1
// TILE:            %own = graph.alloc :
func.func @slots(%x: !row, %y: !row {kopt.out}) {
  %zero = arith.constant 0 : index
  %early = graph.alloc : !row
  graph.store %x, %early
  %window = graph.view %early[%zero +: n]
  %late = graph.alloc : !row
  graph.store %x, %late
  graph.parallel %i in n {
    %own = graph.alloc : !row
    %a = graph.read %window[%i]
    graph.write %own[%i] = %a
    %b = graph.read %late[%i]
    graph.write %own[%zero] = %b
    %c = graph.read %own[%i]
    graph.write %y[%i] = %c
  }
  func.return
}

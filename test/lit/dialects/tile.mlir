// RUN: kopt %s | kopt | filecheck %s

!row = !graph.tensor<[m], f32>
!matrix = !graph.tensor<[m, n], f32>

// CHECK-LABEL: @memory(
// CHECK-NEXT:    %y = graph.alloc : !graph.tensor<[m, n], f32>
// CHECK-NEXT:    %scratch = graph.alloc slot 3 : !graph.tensor<[n, m], f32>
// CHECK-NEXT:    tile.kernel %i in m by 8, %j in n by 16 lanes {
// CHECK-NEXT:      %t = tile.load %x[%i, %j]
// CHECK-NEXT:      tile.store %t, %y[%i, %j]
// CHECK-NEXT:      tile.store %t, %scratch[%j, %i]
// CHECK-NEXT:    }
func.func @memory(%x: !matrix) -> !matrix {
  %y = graph.alloc : !graph.tensor<[m, n], f32>
  %scratch = graph.alloc slot 3 : !graph.tensor<[n, m], f32>
  tile.kernel %i in m by 8, %j in n by 16 lanes {
    %t = tile.load %x[%i, %j]
    tile.store %t, %y[%i, %j]
    tile.store %t, %scratch[%j, %i]
  }
  func.return %y : !matrix
}

// CHECK-LABEL: @no_grid_and_nested_loops(
// CHECK-NEXT:    tile.kernel {
// CHECK-NEXT:      tile.for %outer in 100 by 32 {
// CHECK-NEXT:        tile.for %inner in %outer by 4 lanes {
// CHECK-NEXT:          %t = tile.load %x[%inner]
// CHECK-NEXT:        }
// CHECK-NEXT:      }
// CHECK-NEXT:    }
func.func @no_grid_and_nested_loops(%x: !graph.tensor<[100], f32>, %row: !row) -> !row {
  tile.kernel {
    tile.for %outer in 100 by 32 {
      tile.for %inner in %outer by 4 lanes {
        %t = tile.load %x[%inner]
      }
    }
  }
  func.return %row : !row
}

// CHECK-LABEL: @maps_and_reductions(
// CHECK-NEXT:    tile.kernel %i in m by 8, %j in n by 16 {
// CHECK-NEXT:      %t = tile.load %x[%i, %j]
// CHECK-NEXT:      %transposed = tile.map %t -> [%j, %i]
// CHECK-NEXT:      %peak = tile.reduce max %t -> [%i]
// CHECK-NEXT:      %shifted = tile.map arith.subf %t, %peak -> [%i, %j]
// CHECK-NEXT:      %squares = tile.reduce add arith.mulf %t, %t -> []
// CHECK-NEXT:      %least = tile.reduce min %t -> [%j] (%a) {
// CHECK-NEXT:        %twice = arith.addf %a, %a : f32
// CHECK-NEXT:        graph.yield %twice
// CHECK-NEXT:      }
// CHECK-NEXT:    }
func.func @maps_and_reductions(%x: !matrix) -> !matrix {
  tile.kernel %i in m by 8, %j in n by 16 {
    %t = tile.load %x[%i, %j]
    %transposed = tile.map %t -> [%j, %i]
    %peak = tile.reduce max %t -> [%i]
    %shifted = tile.map arith.subf %t, %peak -> [%i, %j]
    %squares = tile.reduce add arith.mulf %t, %t -> []
    %least = tile.reduce min %t -> [%j] (%a) {
      %twice = arith.addf %a, %a : f32
      graph.yield %twice
    }
  }
  func.return %x : !matrix
}

// CHECK-LABEL: @dots_in_a_carrying_loop(
// CHECK-NEXT:    tile.kernel %i in m by 8, %j in p by 16 {
// CHECK-NEXT:      %zeros = tile.map -> [%i, %j] () {
// CHECK-NEXT:        %zero = arith.constant 0.000000e+00 : f32
// CHECK-NEXT:        graph.yield %zero
// CHECK-NEXT:      }
// CHECK-NEXT:      %sum, %last = tile.for %k in n by 32 carry(%so_far = %zeros, %previous = %zeros) {
// CHECK-NEXT:        %left = tile.load %a[%i, %k]
// CHECK-NEXT:        %right = tile.load %b[%k, %j]
// CHECK-NEXT:        %added = tile.dot %left, %right, %so_far -> [%i, %j]
// CHECK-NEXT:        %plain = tile.dot %left, %right -> [%i, %j]
// CHECK-NEXT:        graph.yield %added, %plain
// CHECK-NEXT:      }
// CHECK-NEXT:    }
func.func @dots_in_a_carrying_loop(%a: !matrix, %b: !graph.tensor<[n, p], f32>) -> !matrix {
  tile.kernel %i in m by 8, %j in p by 16 {
    %zeros = tile.map -> [%i, %j] () {
      %zero = arith.constant 0.000000e+00 : f32
      graph.yield %zero
    }
    %sum, %last = tile.for %k in n by 32 carry(%so_far = %zeros, %previous = %zeros) {
      %left = tile.load %a[%i, %k]
      %right = tile.load %b[%k, %j]
      %added = tile.dot %left, %right, %so_far -> [%i, %j]
      %plain = tile.dot %left, %right -> [%i, %j]
      graph.yield %added, %plain
    }
  }
  func.return %a : !matrix
}

// CHECK-LABEL: @fold(
// CHECK-NEXT:    tile.kernel %i in m by 8, %outer in n by 64 {
// CHECK-NEXT:      %sum = tile.fold %j in %outer by 16 identity(0.000000e+00 : f32) {
// CHECK-NEXT:        %t = tile.load %x[%i, %j]
// CHECK-NEXT:        %part = tile.reduce add %t -> [%i]
// CHECK-NEXT:        graph.yield %part
// CHECK-NEXT:      } combine(%earlier, %later) {
// CHECK-NEXT:        %both = tile.map arith.addf %earlier, %later -> [%i]
// CHECK-NEXT:        graph.yield %both
// CHECK-NEXT:      }
// CHECK-NEXT:    }
func.func @fold(%x: !matrix) -> !matrix {
  tile.kernel %i in m by 8, %outer in n by 64 {
    %sum = tile.fold %j in %outer by 16 identity(0.000000e+00 : f32) {
      %t = tile.load %x[%i, %j]
      %part = tile.reduce add %t -> [%i]
      graph.yield %part
    } combine(%earlier, %later) {
      %both = tile.map arith.addf %earlier, %later -> [%i]
      graph.yield %both
    }
  }
  func.return %x : !matrix
}

// CHECK-LABEL: @span_type(
// CHECK-SAME:    span = !tile.span<n by 64 lanes>
// CHECK-NEXT:    tile.kernel %i in m by 8 lanes, %j in 100 by 4 {
func.func @span_type(%x: !row) -> !row attributes {span = !tile.span<n by 64 lanes>} {
  "tile.kernel"() ({
  ^body(%i: !tile.span<m by 8 lanes>, %j: !tile.span<100 by 4>):
  }) : () -> ()
  func.return %x : !row
}

// CHECK-LABEL: @positions(
// CHECK:         tile.for %j in n by 16 {
// CHECK-NEXT:      %first = tile.first %j
// CHECK-NEXT:      %last = tile.last %i
// CHECK-NEXT:      %is_dead = arith.cmpi sgt, %first, %last : index
// CHECK-NEXT:      tile.skip %is_dead
// CHECK-NEXT:      %positions = tile.iota %i
// CHECK-NEXT:      tile.store %positions, %y[%i]
func.func @positions(%y: !graph.tensor<[n], index> {kopt.out}) {
  tile.kernel %i in n by 8 {
    tile.for %j in n by 16 {
      %first = tile.first %j
      %last = tile.last %i
      %is_dead = arith.cmpi sgt, %first, %last : index
      tile.skip %is_dead
      %positions = tile.iota %i
      tile.store %positions, %y[%i]
      graph.yield
    }
  }
  func.return
}

// CHECK-LABEL: @runs(
// CHECK:         } runs 4 levels 2 identity(0.000000e+00 : f32) merge(%earlier, %later) {
// CHECK-NEXT:      %both = tile.map arith.addf %earlier, %later -> []
func.func @runs(%x: !graph.tensor<[n], f32>, %y: !graph.tensor<[], f32> {kopt.out}) {
  tile.kernel {
    %zero = tile.map -> [] () {
      %0 = arith.constant 0.0 : f32
      graph.yield %0
    }
    %sum = tile.for %i in n by 8 carry(%so_far = %zero) {
      %t = tile.load %x[%i]
      %part = tile.reduce add %t -> []
      %next = tile.map arith.addf %so_far, %part -> []
      graph.yield %next
    } runs 4 levels 2 identity(0.0 : f32) merge(%earlier, %later) {
      %both = tile.map arith.addf %earlier, %later -> []
      graph.yield %both
    }
    tile.store %sum, %y[]
  }
  func.return
}

// CHECK-LABEL: @gathers(
// CHECK:           %window = tile.gather %x[%i, 2 * %j + 1] -> [%j, %i]
// CHECK-NEXT:      %picked = tile.gather padded %x[%ids - @m, 0] if %valid -> [%i]
func.func @gathers(
    %x: !matrix, %rows: !graph.tensor<[m], index>, %flags: !graph.tensor<[m], i1>) -> !matrix {
  tile.kernel %i in m by 8, %j in 4 by 4 {
    %ids = tile.load %rows[%i]
    %valid = tile.load %flags[%i]
    %window = tile.gather %x[%i, 2 * %j + 1] -> [%j, %i]
    %picked = tile.gather padded %x[%ids - @m, 0] if %valid -> [%i]
  }
  func.return %x : !matrix
}

// CHECK-LABEL: @a_store_may_lack_a_span_of_one_tile(
// CHECK:         tile.store %t, %y[%i]
func.func @a_store_may_lack_a_span_of_one_tile(%v: !graph.tensor<[m], f32>) -> !graph.tensor<[m], f32> {
  %y = graph.alloc : !graph.tensor<[m], f32>
  tile.kernel %i in m by 8, %j in 16 by 16 {
    %t = tile.load %v[%i]
    tile.store %t, %y[%i]
  }
  func.return %y : !graph.tensor<[m], f32>
}

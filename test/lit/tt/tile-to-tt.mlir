// RUN: kopt %s -p tile-to-tt | filecheck %s
// RUN: kopt %s -p 'tile-to-tt{f32_accumulation=false fidelity=LoFi chip=blackhole}' \
// RUN:   | filecheck %s --check-prefix=SHORT

!matrix = !graph.tensor<[m, n], f32>

// The sum stays in DST while the depth goes by, and the reader pads the depth with zeros.
// CHECK-LABEL: @product
// CHECK:      %a_in = tt.buffer 1 x 2 x tf32 from reader to compute
// CHECK:      tt.acquire
// CHECK-NEXT: %[[SUM:.*]] = tt.register
// CHECK:      tt.for %k =
// CHECK:        tt.read %a[%i, %k] rows %i_count by [1, 0] columns %k_count by [0, 1] zeroed, %a_in pitch 2
// CHECK-NOT:    tt.pack
// CHECK:        tt.matmul %a_in[%tile], %a_in_1[%tile] transposed -> %[[SUM]]
// CHECK:      tt.commit
// CHECK:      tt.pack %[[SUM]]
// SHORT-LABEL: @product
// SHORT:      tt.program chip blackhole fidelity LoFi dst 8 x bf16 {
func.func @product(%a: !matrix, %c: !graph.tensor<[m, m], f32> {kopt.out}) {
  tile.kernel %i in m by 32, %j in m by 32 {
    %zeros = tile.map -> [%i, %j] () {
      %zero = arith.constant 0.0 : f32
      graph.yield %zero
    }
    %total = tile.for %k in n by 64 carry(%sum = %zeros) {
      %left = tile.load %a[%i, %k]
      %right = tile.load %a[%j, %k]
      %next = tile.dot %left, %right, %sum -> [%i, %j]
      graph.yield %next
    }
    tile.store %total, %c[%i, %j]
  }
  func.return
}

// A ragged axis is masked with the reduction's identity. What is used twice goes in a buffer of f32.
// CHECK-LABEL: @shifted
// CHECK:      %peak = tt.buffer 1 x 1 x f32 from compute to compute
// CHECK:      %[[LOWEST:.*]] = arith.constant 0xff800000 : f32
// CHECK:      tt.apply mask %{{c32.*}}, %j_count, %[[LOWEST]] -> %[[R:.*]]
// CHECK-NEXT: tt.apply max_across -> %[[R]]
// CHECK:      tt.pack %[[R]] -> %peak
// CHECK:      tt.apply sub
// CHECK-NEXT: tt.apply exp
func.func @shifted(%x: !matrix, %y: !matrix {kopt.out}) {
  tile.kernel %i in m by 32, %j in n by 32 {
    %t = tile.load %x[%i, %j]
    %peak = tile.reduce max %t -> [%i]
    %shifted = tile.map arith.subf %t, %peak -> [%i, %j]
    %weights = tile.map math.exp %shifted -> [%i, %j]
    tile.store %weights, %y[%i, %j]
  }
  func.return
}

// Whole tiles need no mask. A vector is spread down, and turned if it must run the other way.
// CHECK-LABEL: @broadcast
// CHECK:      tt.apply spread_down -> %[[V:.*]]
// CHECK-NEXT: tt.apply transpose -> %[[V]]
// CHECK-NOT:  mask
// CHECK:      tt.write
func.func @broadcast(%v: !graph.tensor<[64], f32>, %y: !graph.tensor<[64, 32], f32> {kopt.out}) {
  tile.kernel %i in 64 by 32, %j in 32 by 32 {
    %t = tile.load %v[%i]
    %wide = tile.map %t -> [%i, %j]
    tile.store %wide, %y[%i, %j]
  }
  func.return
}

// A gather whose indices advance evenly is a window, and both its ends are checked.
// CHECK-LABEL: @window
// CHECK:      %start = tt.lookup %table[
// CHECK:      tt.check %[[FIRST:.*]] in %p
// CHECK-NEXT: tt.check %[[LAST:.*]] in %p
// CHECK:      tt.read %x[%[[FIRST]]] rows %{{c1.*}} by [0] columns %{{.*}} by [2], %x_in
func.func @window(%x: !graph.tensor<[p], f32>, %table: !graph.tensor<[1], index>,
                  %y: !graph.tensor<[m], f32> {kopt.out}) {
  tile.kernel %i in m by 32 {
    %zero = arith.constant 0 : index
    %start = graph.read %table[%zero]
    %positions = tile.iota %i
    %t = tile.map %positions -> [%i] (%at) {
      %twice = arith.addi %at, %at : index
      %index = arith.addi %start, %twice : index
      %element = graph.read %x[%index]
      graph.yield %element
    }
    tile.store %t, %y[%i]
  }
  func.return
}

// Positions need f32 to be exact, whatever the option says, and the host checks that they fit.
// SHORT-LABEL: @positions
// SHORT: dst 4 x f32 {
// SHORT: cf.assert {{.*}}beyond 2^24
// SHORT: tt.apply iota_across
func.func @positions(%y: !graph.tensor<[m], f32> {kopt.out}) {
  tile.kernel %i in m by 32 {
    %positions = tile.iota %i
    %t = tile.map %positions -> [%i] (%at) {
      %integer = arith.index_cast %at : index to i64
      %float = arith.sitofp %integer : i64 to f32
      graph.yield %float
    }
    tile.store %t, %y[%i]
  }
  func.return
}

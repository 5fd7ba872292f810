// RUN: kopt %s -p tt-fit-tiles | filecheck %s

// The axes that lie in tiles stay wide, and are rounded up. The third is cut to one position.
// CHECK-LABEL: @three_axes
// CHECK: tile.kernel %i in a by 1, %j in b by 32, %k in c by 64 {
func.func @three_axes(%x: !graph.tensor<[a, b, c], f32>, %y: !graph.tensor<[a, b, c], f32> {kopt.out}) {
  tile.kernel %i in a by 8, %j in b by 1, %k in c by 40 {
    %t = tile.load %x[%i, %j, %k]
    tile.store %t, %y[%i, %j, %k]
  }
  func.return
}

// A product's axes come first, though its rows lie across tiles.
// CHECK-LABEL: @product
// CHECK: tile.kernel %i in m by 32, %h in heads by 1, %j in n by 32 {
// CHECK:   tile.fold %k in 20 by 32
func.func @product(%a: !graph.tensor<[m, heads, 20], f32>, %b: !graph.tensor<[heads, 20, n], f32>,
                   %c: !graph.tensor<[m, heads, n], f32> {kopt.out}) {
  tile.kernel %i in m by 8, %h in heads by 8, %j in n by 8 {
    %total = tile.fold %k in 20 by 128 identity(0.0 : f32) {
      %left = tile.load %a[%i, %h, %k]
      %right = tile.load %b[%h, %k, %j]
      %part = tile.dot %left, %right -> [%i, %h, %j]
      graph.yield %part
    } combine(%earlier, %later) {
      %sum = tile.map arith.addf %earlier, %later -> [%i, %h, %j]
      graph.yield %sum
    }
    tile.store %total, %c[%i, %h, %j]
  }
  func.return
}

// Rows that a table picks are read one at a time.
// CHECK-LABEL: @gather
// CHECK: tile.kernel %i in m by 1, %j in n by 32 {
func.func @gather(%x: !graph.tensor<[p, n], f32>, %rows: !graph.tensor<[m], index>,
                  %y: !graph.tensor<[m, n], f32> {kopt.out}) {
  tile.kernel %i in m by 32, %j in n by 32 {
    %row = tile.load %rows[%i]
    %column = tile.iota %j
    %t = tile.map %row, %column -> [%i, %j] (%r, %c) {
      %element = graph.read %x[%r, %c]
      graph.yield %element
    }
    tile.store %t, %y[%i, %j]
  }
  func.return
}

// This result depends on where the axis is cut, so the cuts stay.
// CHECK-LABEL: @sums_of_twelve
// CHECK: tile.kernel %i in m by 12 {
func.func @sums_of_twelve(%x: !graph.tensor<[m], f32>, %y: !graph.tensor<[m], f32> {kopt.out}) {
  tile.kernel %i in m by 12 {
    %t = tile.load %x[%i]
    %sum = tile.reduce add %t -> []
    %spread = tile.map %sum -> [%i]
    tile.store %spread, %y[%i]
  }
  func.return
}

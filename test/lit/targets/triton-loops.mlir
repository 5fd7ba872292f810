// RUN: kopt %s -p 'skip-tiles{target=triton}' -t triton --split-input-file | filecheck %s

// Tiles below the diagonal have a loop with no mask at all, and only the rest has the test.
// CHECK-LABEL: def causal_kernel(
// CHECK:         for j_first in range(0, j_masked, 16):
// CHECK-NOT:       {{mask=j_|if |tl.where}}
// CHECK:           tl.dot
// CHECK:         for j_first1 in range(j_masked, j_stop, 16):
// CHECK:           if not is_live:
// CHECK:           tl.dot
// CHECK-NOT:     in range
// CHECK:         tl.store
!matrix = !graph.tensor<[n, n], f32>
func.func @causal(%x: !matrix, %v: !matrix) -> !matrix {
  %y = graph.alloc : !matrix
  tile.kernel %i in n by 32, %e in n by 32 {
    %total = tile.fold %j in n by 16 identity(0.0 : f32) {
      %rows = tile.iota %i
      %columns = tile.iota %j
      %mask = tile.map %rows, %columns -> [%i, %j] (%row, %column) {
        %holds = arith.cmpi sle, %column, %row : index
        graph.yield %holds
      }
      %t = tile.load %x[%i, %j]
      %masked = tile.map %mask, %t -> [%i, %j] (%keep, %value) {
        %zero = arith.constant 0.0 : f32
        %chosen = arith.select %keep, %value, %zero : f32
        graph.yield %chosen
      }
      %right = tile.load %v[%j, %e]
      %part = tile.dot %masked, %right -> [%i, %e]
      graph.yield %part
    } combine(%earlier, %later) {
      %both = tile.map arith.addf %earlier, %later -> [%i, %e]
      graph.yield %both
    }
    tile.store %total, %y[%i, %e]
  }
  func.return %y : !matrix
}

// -----

// CHECK-LABEL: def band_kernel(
// CHECK:         in range(j_start, j_unmasked, 16):
// CHECK:           if not is_live:
// CHECK:         in range(j_unmasked, j_masked, 16):
// CHECK-NOT:       if not is_live:
// CHECK:         in range(j_masked, j_stop, 16):
// CHECK:           if not is_live:
!matrix = !graph.tensor<[n, n], f32>
func.func @band(%x: !matrix, %v: !matrix) -> !matrix {
  %y = graph.alloc : !matrix
  tile.kernel %i in n by 32, %e in n by 32 {
    %total = tile.fold %j in n by 16 identity(0.0 : f32) {
      %rows = tile.iota %i
      %columns = tile.iota %j
      %mask = tile.map %rows, %columns -> [%i, %j] (%row, %column) {
        %width = arith.constant 100 : index
        %distance = arith.subi %row, %column : index
        %is_near = arith.cmpi slt, %distance, %width : index
        %is_past = arith.cmpi sle, %column, %row : index
        %holds = arith.andi %is_near, %is_past : i1
        graph.yield %holds
      }
      %t = tile.load %x[%i, %j]
      %masked = tile.map %mask, %t -> [%i, %j] (%keep, %value) {
        %zero = arith.constant 0.0 : f32
        %chosen = arith.select %keep, %value, %zero : f32
        graph.yield %chosen
      }
      %right = tile.load %v[%j, %e]
      %part = tile.dot %masked, %right -> [%i, %e]
      graph.yield %part
    } combine(%earlier, %later) {
      %both = tile.map arith.addf %earlier, %later -> [%i, %e]
      graph.yield %both
    }
    tile.store %total, %y[%i, %e]
  }
  func.return %y : !matrix
}

// -----

// The tiles that need no mask are not one range.
// CHECK-LABEL: def off_the_diagonal_kernel(
// CHECK:         in range(0, n, 16):
// CHECK-NOT:     in range
// CHECK:         tl.store
!matrix = !graph.tensor<[n, n], f32>
func.func @off_the_diagonal(%x: !matrix, %v: !matrix) -> !matrix {
  %y = graph.alloc : !matrix
  tile.kernel %i in n by 32, %e in n by 32 {
    %total = tile.fold %j in n by 16 identity(0.0 : f32) {
      %rows = tile.iota %i
      %columns = tile.iota %j
      %mask = tile.map %rows, %columns -> [%i, %j] (%row, %column) {
        %holds = arith.cmpi ne, %column, %row : index
        graph.yield %holds
      }
      %t = tile.load %x[%i, %j]
      %masked = tile.map %mask, %t -> [%i, %j] (%keep, %value) {
        %zero = arith.constant 0.0 : f32
        %chosen = arith.select %keep, %value, %zero : f32
        graph.yield %chosen
      }
      %right = tile.load %v[%j, %e]
      %part = tile.dot %masked, %right -> [%i, %e]
      graph.yield %part
    } combine(%earlier, %later) {
      %both = tile.map arith.addf %earlier, %later -> [%i, %e]
      graph.yield %both
    }
    tile.store %total, %y[%i, %e]
  }
  func.return %y : !matrix
}

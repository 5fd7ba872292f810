// RUN: kopt %s -p narrow-buffers | filecheck %s

// %rounded holds only widened halves. %mixed also gets other values, and %y is the caller's.
// CHECK:      %rounded = graph.alloc : !graph.tensor<[n], f16>
// CHECK-NEXT: %mixed = graph.alloc : !graph.tensor<[n], f32>
// CHECK-NEXT: %y = graph.alloc : !graph.tensor<[n], f32>
// CHECK:      %[[LOADED:.*]] = tile.load %rounded[%j]
// CHECK-NEXT: tile.map %[[LOADED]]
// CHECK-NEXT:   arith.extf
!wide = !graph.tensor<[n], f32>
func.func @f(%x: !graph.tensor<[n], f16>) -> !wide {
  %rounded = graph.alloc : !wide
  %mixed = graph.alloc : !wide
  %y = graph.alloc : !wide
  tile.kernel %i in n by 64 {
    %half = tile.load %x[%i]
    %wide = tile.map %half -> [%i] (%a) {
      %b = arith.extf %a : f16 to f32
      graph.yield %b
    }
    tile.store %wide, %rounded[%i]
    tile.store %wide, %mixed[%i]
    tile.store %wide, %y[%i]
  }
  tile.kernel %j in n by 64 {
    %again = tile.load %rounded[%j]
    %root = tile.map math.sqrt %again -> [%j]
    tile.store %root, %mixed[%j]
  }
  func.return %y : !wide
}

// RUN: kopt %s -p tile-to-tt,tt-order-memory | filecheck %s

!vector = !graph.tensor<[m], f32>

// The read waits for the write. The next item's write waits for the read, as it reuses the buffer.
// CHECK-LABEL: @through_a_buffer
// CHECK:      %written = tt.buffer 1 x 1 x word from writer to reader
// CHECK:      %read = tt.buffer 1 x 1 x word from reader to writer
// CHECK:      tt.wait %read
// CHECK:      tt.write %own
// CHECK:      tt.push %written
// CHECK-NEXT: tt.wait %written
// CHECK:      tt.read %own
func.func @through_a_buffer(%x: !vector, %y: !graph.tensor<[n, m], f32> {kopt.out}) {
  tile.kernel %row in n by 1 {
    %own = graph.alloc : !vector
    %at = tile.first %row
    %view = graph.view %y[%at, :]
    tile.kernel %i in m by 32 {
      %t = tile.load %x[%i]
      tile.store %t, %own[%i]
    }
    tile.kernel %i in m by 32 {
      %t = tile.load %own[%i]
      tile.store %t, %view[%i]
    }
  }
  func.return
}

// The items of a grid are independent, so the reader may run ahead of an update in place.
// CHECK-LABEL: @in_place
// CHECK-NOT: from writer to reader
// CHECK:     from reader to writer
// CHECK-NOT: from writer to reader
func.func @in_place(%x: !vector {kopt.inout}) {
  tile.kernel %i in m by 32 {
    %t = tile.load %x[%i]
    tile.store %t, %x[%i]
  }
  func.return
}

// CHECK-LABEL: @apart
// CHECK-NOT: word
func.func @apart(%x: !vector, %y: !vector {kopt.out}) {
  tile.kernel %i in m by 32 {
    %t = tile.load %x[%i]
    tile.store %t, %y[%i]
  }
  func.return
}

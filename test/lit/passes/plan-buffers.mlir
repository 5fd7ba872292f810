// RUN: kopt %s -p plan-buffers | filecheck %s

!row = !graph.tensor<[m], f32>
!column = !graph.tensor<[n], f32>

// CHECK-LABEL: @chain_alternates_between_two_slots(
// CHECK:         %a = graph.alloc slot 0 :
// CHECK:         %b = graph.alloc slot 1 :
// CHECK:         %c = graph.alloc slot 0 :
// CHECK:         %y = graph.alloc :
func.func @chain_alternates_between_two_slots(%x: !row) -> !row {
  %a = graph.alloc : !row
  tile.kernel %i in m by 8 {
    %t = tile.load %x[%i]
    tile.store %t, %a[%i]
  }
  %b = graph.alloc : !row
  tile.kernel %i in m by 8 {
    %t = tile.load %a[%i]
    tile.store %t, %b[%i]
  }
  %c = graph.alloc : !row
  tile.kernel %i in m by 8 {
    %t = tile.load %b[%i]
    tile.store %t, %c[%i]
  }
  %y = graph.alloc : !row
  tile.kernel %i in m by 8 {
    %t = tile.load %c[%i]
    tile.store %t, %y[%i]
  }
  func.return %y : !row
}

// CHECK-LABEL: @late_reader_holds_its_slot(
// CHECK:         %a = graph.alloc slot 0 :
// CHECK:         %b = graph.alloc slot 1 :
// CHECK:         %c = graph.alloc slot 2 :
func.func @late_reader_holds_its_slot(%x: !row) -> !row {
  %a = graph.alloc : !row
  tile.kernel %i in m by 8 {
    %t = tile.load %x[%i]
    tile.store %t, %a[%i]
  }
  %b = graph.alloc : !row
  tile.kernel %i in m by 8 {
    %t = tile.load %a[%i]
    tile.store %t, %b[%i]
  }
  %c = graph.alloc : !row
  tile.kernel %i in m by 8 {
    %t = tile.load %b[%i]
    tile.store %t, %c[%i]
  }
  %y = graph.alloc : !row
  tile.kernel %i in m by 8 {
    %t = tile.load %a[%i]
    tile.store %t, %y[%i]
  }
  func.return %y : !row
}

// CHECK-LABEL: @equal_type_is_preferred(
// CHECK:         %a = graph.alloc slot 0 :
// CHECK:         %b = graph.alloc slot 1 :
// CHECK:         %c = graph.alloc slot 1 :
func.func @equal_type_is_preferred(%x: !row, %v: !column) -> !row {
  %a = graph.alloc : !row
  tile.kernel %i in m by 8 {
    %t = tile.load %x[%i]
    tile.store %t, %a[%i]
  }
  %b = graph.alloc : !column
  tile.kernel %i in n by 8 {
    %t = tile.load %v[%i]
    tile.store %t, %b[%i]
  }
  %y = graph.alloc : !row
  tile.kernel %i in m by 8 {
    %t = tile.load %a[%i]
    tile.store %t, %y[%i]
  }
  %c = graph.alloc : !column
  tile.kernel %i in n by 8 {
    %t = tile.load %v[%i]
    tile.store %t, %c[%i]
  }
  func.return %y : !row
}

// CHECK-LABEL: @output_leaves_the_arena(
// CHECK-NEXT:    %y = graph.alloc :
func.func @output_leaves_the_arena(%x: !row) -> !row {
  %y = graph.alloc slot 0 : !row
  tile.kernel %i in m by 8 {
    %t = tile.load %x[%i]
    tile.store %t, %y[%i]
  }
  func.return %y : !row
}

// RUN: kopt %s -p fuse-epilogues | filecheck %s

!row = !graph.tensor<[m], f32>
!matrix = !graph.tensor<[m, n], f32>

// CHECK-LABEL: @a_map_of_a_temporary(
// CHECK-NEXT:    %y = graph.alloc
// CHECK-NEXT:    tile.kernel %i in m by 8 {
// CHECK:           %[[MAPPED:\w+]] = tile.map {{.*}}%peak -> [%i]
// CHECK:           tile.store %[[MAPPED]], %y[%i]
// CHECK-NEXT:    }
// CHECK-NEXT:    func.return
func.func @a_map_of_a_temporary(%x: !matrix) -> !row {
  %temporary = graph.alloc : !row
  tile.kernel %i in m by 8 {
    %peak = tile.fold %j in n by 16 identity(0xff800000 : f32) {
      %t = tile.load %x[%i, %j]
      %part = tile.reduce max %t -> [%i]
      graph.yield %part
    } combine(%earlier, %later) {
      %both = tile.map arith.maximumf %earlier, %later -> [%i]
      graph.yield %both
    }
    tile.store %peak, %temporary[%i]
  }
  %y = graph.alloc : !row
  tile.kernel %k in m by 64 {
    %t = tile.load %temporary[%k]
    %e = tile.map math.exp %t -> [%k]
    tile.store %e, %y[%k]
  }
  func.return %y : !row
}

// CHECK-LABEL: @another_reader_keeps_it(
// CHECK-COUNT-2: tile.kernel
func.func @another_reader_keeps_it(%x: !row) -> (!row, !row) {
  %kept = graph.alloc : !row
  tile.kernel %i in m by 8 {
    %t = tile.load %x[%i]
    tile.store %t, %kept[%i]
  }
  %y = graph.alloc : !row
  tile.kernel %k in m by 64 {
    %t = tile.load %kept[%k]
    %e = tile.map math.exp %t -> [%k]
    tile.store %e, %y[%k]
  }
  func.return %kept, %y : !row, !row
}

// The first kernel would overwrite what the second reads.
// CHECK-LABEL: @the_destination_is_read_meanwhile(
// CHECK-COUNT-3: tile.kernel
func.func @the_destination_is_read_meanwhile(%x: !row, %y: !row {kopt.out}, %z: !row {kopt.out}) {
  %temporary = graph.alloc : !row
  tile.kernel %i in m by 8 {
    %t = tile.load %x[%i]
    tile.store %t, %temporary[%i]
  }
  tile.kernel %j in m by 8 {
    %t = tile.load %y[%j]
    tile.store %t, %z[%j]
  }
  tile.kernel %k in m by 64 {
    %t = tile.load %temporary[%k]
    %e = tile.map math.exp %t -> [%k]
    tile.store %e, %y[%k]
  }
  func.return
}

// RUN: kopt %s -p skip-tiles | filecheck %s

!matrix = !graph.tensor<[m, n], f32>

// A tile is dead unless its first column is within its last row, and needs no mask if its last
// column is within its first row. The mask is then built in a loop of one trip that is skipped.
// CHECK-LABEL: @causal(
// CHECK-DAG:     %[[LEFT:\w+]] = tile.first %j
// CHECK-DAG:     %[[BOTTOM:\w+]] = tile.last %i
// CHECK:         %[[SOME:\w+]] = arith.cmpi sle, %[[LEFT]], %[[BOTTOM]]
// CHECK:         %[[DEAD:\w+]] = arith.xori %[[SOME]],
// CHECK-NEXT:    tile.skip %[[DEAD]]
// CHECK-DAG:     %[[RIGHT:\w+]] = tile.last %j
// CHECK-DAG:     %[[TOP:\w+]] = tile.first %i
// CHECK:         %[[ALL:\w+]] = arith.cmpi sle, %[[RIGHT]], %[[TOP]]
// CHECK:         %[[MASKED:\w+]] = tile.for %{{\w+}} in 1 by 1 carry(%{{\w+}} = %t) {
// CHECK-NEXT:      tile.skip %[[ALL]]
// CHECK:           %mask = tile.map
// CHECK:           arith.select
// CHECK:         tile.reduce max %[[MASKED]]
func.func @causal(%x: !matrix) -> !matrix {
  tile.kernel %i in m by 8 {
    %all = tile.fold %j in n by 16 identity(0xff800000 : f32) {
      %rows = tile.iota %i
      %columns = tile.iota %j
      %mask = tile.map %rows, %columns -> [%i, %j] (%row, %column) {
        %holds = arith.cmpi sle, %column, %row : index
        graph.yield %holds
      }
      %t = tile.load %x[%i, %j]
      %masked = tile.map %mask, %t -> [%i, %j] (%keep, %value) {
        %fill = arith.constant 0xff800000 : f32
        %chosen = arith.select %keep, %value, %fill : f32
        graph.yield %chosen
      }
      %part = tile.reduce max %masked -> [%i]
      graph.yield %part
    } combine(%earlier, %later) {
      %both = tile.map arith.maximumf %earlier, %later -> [%i]
      graph.yield %both
    }
  }
  func.return %x : !matrix
}

// The least distance in a tile is from its last column to its first row.
// CHECK-LABEL: @window(
// CHECK-DAG:     %[[TOP:\w+]] = tile.first %i
// CHECK-DAG:     %[[RIGHT:\w+]] = tile.last %j
// CHECK:         %[[LEAST:\w+]] = arith.subi %[[TOP]], %[[RIGHT]]
// CHECK:         %[[NEAR:\w+]] = arith.cmpi slt, %[[LEAST]],
// CHECK:         %[[SOME:\w+]] = arith.andi %{{\w+}}, %[[NEAR]]
// CHECK:         %[[DEAD:\w+]] = arith.xori %[[SOME]],
// CHECK-NEXT:    tile.skip %[[DEAD]]
func.func @window(%x: !matrix) -> !matrix {
  tile.kernel %i in m by 8 {
    %all = tile.fold %j in n by 16 identity(0.0 : f32) {
      %rows = tile.iota %i
      %columns = tile.iota %j
      %mask = tile.map %rows, %columns -> [%i, %j] (%row, %column) {
        %width = arith.constant 256 : index
        %distance = arith.subi %row, %column : index
        %before = arith.cmpi sle, %column, %row : index
        %near = arith.cmpi slt, %distance, %width : index
        %holds = arith.andi %before, %near : i1
        graph.yield %holds
      }
      %t = tile.load %x[%i, %j]
      %masked = tile.map %mask, %t -> [%i, %j] (%keep, %value) {
        %fill = arith.constant 0.0 : f32
        %chosen = arith.select %keep, %value, %fill : f32
        graph.yield %chosen
      }
      %part = tile.reduce add %masked -> [%i]
      graph.yield %part
    } combine(%earlier, %later) {
      %both = tile.map arith.addf %earlier, %later -> [%i]
      graph.yield %both
    }
  }
  func.return %x : !matrix
}

// CHECK-LABEL: @one_length_for_the_tile(
// CHECK-DAG:     %[[LEFT:\w+]] = tile.first %j
// CHECK-DAG:     %[[LENGTH:\w+]] = graph.read %lengths[
// CHECK:         %[[SOME:\w+]] = arith.cmpi slt, %[[LEFT]], %[[LENGTH]]
// CHECK:         %[[DEAD:\w+]] = arith.xori %[[SOME]],
// CHECK-NEXT:    tile.skip %[[DEAD]]
func.func @one_length_for_the_tile(%x: !matrix, %lengths: !graph.tensor<[m], index>) -> !matrix {
  tile.kernel %i in m by 1 {
    %all = tile.fold %j in n by 16 identity(0.0 : f32) {
      %own = tile.load %lengths[%i]
      %columns = tile.iota %j
      %mask = tile.map %own, %columns -> [%i, %j] (%length, %column) {
        %holds = arith.cmpi slt, %column, %length : index
        graph.yield %holds
      }
      %t = tile.load %x[%i, %j]
      %masked = tile.map %mask, %t -> [%i, %j] (%keep, %value) {
        %fill = arith.constant 0.0 : f32
        %chosen = arith.select %keep, %value, %fill : f32
        graph.yield %chosen
      }
      %part = tile.reduce add %masked -> [%i]
      graph.yield %part
    } combine(%earlier, %later) {
      %both = tile.map arith.addf %earlier, %later -> [%i]
      graph.yield %both
    }
  }
  func.return %x : !matrix
}

// A hidden tile still adds to the sum, so it is computed. A live one drops its mask all the same.
// CHECK-LABEL: @finite_fill(
// CHECK-NOT:     tile.skip
// CHECK:         tile.for %{{\w+}} in 1 by 1
// CHECK-NEXT:      tile.skip
func.func @finite_fill(%x: !matrix) -> !matrix {
  tile.kernel %i in m by 8 {
    %all = tile.fold %j in n by 16 identity(0.0 : f32) {
      %rows = tile.iota %i
      %columns = tile.iota %j
      %mask = tile.map %rows, %columns -> [%i, %j] (%row, %column) {
        %holds = arith.cmpi sle, %column, %row : index
        graph.yield %holds
      }
      %t = tile.load %x[%i, %j]
      %masked = tile.map %mask, %t -> [%i, %j] (%keep, %value) {
        %fill = arith.constant -1.0e9 : f32
        %chosen = arith.select %keep, %value, %fill : f32
        graph.yield %chosen
      }
      %part = tile.reduce add %masked -> [%i]
      graph.yield %part
    } combine(%earlier, %later) {
      %both = tile.map arith.addf %earlier, %later -> [%i]
      graph.yield %both
    }
  }
  func.return %x : !matrix
}

// Zero is the identity of a sum, but not of a maximum.
// CHECK-LABEL: @fill_of_another_monoid(
// CHECK-NOT:     tile.skip
// CHECK:         tile.for %{{\w+}} in 1 by 1
func.func @fill_of_another_monoid(%x: !matrix) -> !matrix {
  tile.kernel %i in m by 8 {
    %all = tile.fold %j in n by 16 identity(0xff800000 : f32) {
      %rows = tile.iota %i
      %columns = tile.iota %j
      %mask = tile.map %rows, %columns -> [%i, %j] (%row, %column) {
        %holds = arith.cmpi sle, %column, %row : index
        graph.yield %holds
      }
      %t = tile.load %x[%i, %j]
      %masked = tile.map %mask, %t -> [%i, %j] (%keep, %value) {
        %fill = arith.constant 0.0 : f32
        %chosen = arith.select %keep, %value, %fill : f32
        graph.yield %chosen
      }
      %part = tile.reduce max %masked -> [%i]
      graph.yield %part
    } combine(%earlier, %later) {
      %both = tile.map arith.maximumf %earlier, %later -> [%i]
      graph.yield %both
    }
  }
  func.return %x : !matrix
}

// CHECK-LABEL: @mask_that_is_not_monotonic(
// CHECK-NOT:     tile.skip
// CHECK:         func.return
func.func @mask_that_is_not_monotonic(%x: !matrix) -> !matrix {
  tile.kernel %i in m by 8 {
    %all = tile.fold %j in n by 16 identity(0.0 : f32) {
      %rows = tile.iota %i
      %columns = tile.iota %j
      %mask = tile.map %rows, %columns -> [%i, %j] (%row, %column) {
        %bits = arith.andi %row, %column : index
        %holds = arith.cmpi slt, %bits, %row : index
        graph.yield %holds
      }
      %t = tile.load %x[%i, %j]
      %masked = tile.map %mask, %t -> [%i, %j] (%keep, %value) {
        %fill = arith.constant 0.0 : f32
        %chosen = arith.select %keep, %value, %fill : f32
        graph.yield %chosen
      }
      %part = tile.reduce add %masked -> [%i]
      graph.yield %part
    } combine(%earlier, %later) {
      %both = tile.map arith.addf %earlier, %later -> [%i]
      graph.yield %both
    }
  }
  func.return %x : !matrix
}

// Beside a product, a select of one row costs less than a test of whether it is needed.
// CHECK-LABEL: @a_select_of_one_row(
// CHECK-NOT:     in 1 by 1
// CHECK:         func.return
func.func @a_select_of_one_row(%x: !matrix, %w: !graph.tensor<[n], f32>) -> !matrix {
  tile.kernel %i in m by 8 {
    tile.for %e in m by 8 {
      %all = tile.fold %j in n by 16 identity(0.0 : f32) {
        %columns = tile.iota %j
        %mask = tile.map %columns -> [%j] (%column) {
          %limit = arith.constant 40 : index
          %holds = arith.cmpi slt, %column, %limit : index
          graph.yield %holds
        }
        %weights = tile.load %w[%j]
        %masked = tile.map %mask, %weights -> [%j] (%keep, %value) {
          %fill = arith.constant 2.0 : f32
          %chosen = arith.select %keep, %value, %fill : f32
          graph.yield %chosen
        }
        %left = tile.load %x[%i, %j]
        %right = tile.load %x[%e, %j]
        %scaled = tile.map arith.mulf %left, %masked -> [%i, %j]
        %part = tile.dot %scaled, %right -> [%i, %e]
        graph.yield %part
      } combine(%earlier, %later) {
        %both = tile.map arith.addf %earlier, %later -> [%i, %e]
        graph.yield %both
      }
    }
  }
  func.return %x : !matrix
}

// The peak of a hidden row is -inf, and the difference then NaN. A stored one is looked at first.
// CHECK-LABEL: @a_stored_peak(
// CHECK:         %[[FINITE:\w+]] = arith.cmpf olt
// CHECK:         %is_dead = arith.andi %{{\w+}}, %[[FINITE]]
// CHECK-NEXT:    tile.skip %is_dead
func.func @a_stored_peak(%x: !matrix) -> !matrix {
  %peaks = graph.alloc : !graph.tensor<[m], f32>
  tile.kernel %i in m by 8 {
    %peak = tile.load %peaks[%i]
    %all = tile.fold %j in n by 16 identity(0.0 : f32) {
      %columns = tile.iota %j
      %mask = tile.map %columns -> [%j] (%column) {
        %limit = arith.constant 40 : index
        %holds = arith.cmpi slt, %column, %limit : index
        graph.yield %holds
      }
      %scores = tile.load %x[%i, %j]
      %masked = tile.map %mask, %scores -> [%i, %j] (%keep, %score) {
        %fill = arith.constant 0xff800000 : f32
        %chosen = arith.select %keep, %score, %fill : f32
        graph.yield %chosen
      }
      %gaps = tile.map arith.subf %masked, %peak -> [%i, %j]
      %part = tile.reduce add math.exp %gaps -> [%i]
      graph.yield %part
    } combine(%earlier, %later) {
      %both = tile.map arith.addf %earlier, %later -> [%i]
      graph.yield %both
    }
  }
  func.return %x : !matrix
}

// CHECK-LABEL: @a_peak_of_the_same_kernel(
// CHECK-NOT:     is_dead
// CHECK:         func.return
func.func @a_peak_of_the_same_kernel(%x: !matrix) -> !matrix {
  tile.kernel %i in m by 8 {
    %peak = tile.fold %k in n by 16 identity(0xff800000 : f32) {
      %row = tile.load %x[%i, %k]
      %most = tile.reduce max %row -> [%i]
      graph.yield %most
    } combine(%a, %b) {
      %larger = tile.map arith.maximumf %a, %b -> [%i]
      graph.yield %larger
    }
    %all = tile.fold %j in n by 16 identity(0.0 : f32) {
      %columns = tile.iota %j
      %mask = tile.map %columns -> [%j] (%column) {
        %limit = arith.constant 40 : index
        %holds = arith.cmpi slt, %column, %limit : index
        graph.yield %holds
      }
      %scores = tile.load %x[%i, %j]
      %masked = tile.map %mask, %scores -> [%i, %j] (%keep, %score) {
        %fill = arith.constant 0xff800000 : f32
        %chosen = arith.select %keep, %score, %fill : f32
        graph.yield %chosen
      }
      %gaps = tile.map arith.subf %masked, %peak -> [%i, %j]
      %part = tile.reduce add math.exp %gaps -> [%i]
      graph.yield %part
    } combine(%earlier, %later) {
      %both = tile.map arith.addf %earlier, %later -> [%i]
      graph.yield %both
    }
  }
  func.return %x : !matrix
}

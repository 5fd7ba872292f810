// RUN: kopt %s -p select-microkernels,pack-operands,bufferize,prefetch | filecheck %s

!matrix = !graph.tensor<[m, n], f32>

// CHECK-LABEL: @a_product_fetches_what_the_next_step_loads(
// CHECK:         %stays = tile.load {{.*}}<memory>}
// CHECK:         %moves_on = tile.load {{.*}} stream = array<i64: 0>}
// CHECK:         tile.dot {{.*}} fetches = array<i64: 0>}
func.func @a_product_fetches_what_the_next_step_loads(%a: !matrix {kopt.inout}, %b: !graph.tensor<[n, p], f32>) {
  tile.kernel %i in m by 48, %k in n by 64 {
    tile.for %j in p by 32 {
      %stays = tile.load %a[%i, %k]
      %moves_on = tile.load %b[%k, %j]
      %product = tile.dot %stays, %moves_on -> [%i, %j]
    }
  }
  func.return
}

// CHECK-LABEL: @a_slow_pass_fetches_most_of_the_next_row(
// CHECK:         tile.reduce max {{.*}} fetches = array<i64: 0, 0, 1>}
// CHECK:         tile.reduce add {{.*}} fetches = array<i64: 0, 1, 8>}
func.func @a_slow_pass_fetches_most_of_the_next_row(%x: !matrix {kopt.inout}) {
  tile.kernel %i in m by 1 {
    tile.for %j in n by 1024 {
      %row = tile.load %x[%i, %j]
      %peak = tile.reduce max %row -> [%i]
      %total = tile.reduce add math.exp %row -> [%i]
    }
  }
  func.return
}

// CHECK-LABEL: @quick_passes_fetch_nothing(
// CHECK-NOT:     fetches
// CHECK:         func.return
func.func @quick_passes_fetch_nothing(%x: !matrix {kopt.inout}) {
  tile.kernel %i in m by 1 {
    tile.for %j in n by 1024 {
      %row = tile.load %x[%i, %j]
      %peak = tile.reduce max %row -> [%i]
      %total = tile.reduce add %row -> [%i]
    }
  }
  func.return
}

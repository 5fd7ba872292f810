// RUN: kopt %s -p 'specialize{sizes="depth=64"}' | filecheck %s --check-prefix=EXACT
// RUN: kopt %s -p 'specialize{sizes="rows<=8"},schedule' | filecheck %s --check-prefix=LIKELY
// RUN: kopt %s -p specialize,schedule | filecheck %s --check-prefix=GENERAL
// RUN: not kopt %s -p 'specialize{sizes="width=3"}' 2>&1 | filecheck %s --check-prefix=UNKNOWN

!left = !graph.tensor<[rows, depth], f32>
!right = !graph.tensor<[depth, columns], f32>
!result = !graph.tensor<[rows, columns], f32>

// EXACT:      @main(%a: !graph.tensor<[rows, 64], f32>, %b: !graph.tensor<[64, columns], f32>,
// EXACT-NEXT:   %size = arith.constant 64 : index

// A likely bound changes the tiles, and leaves the extent open.
// LIKELY:     @main(%a: !graph.tensor<[rows, depth], f32>
// LIKELY:       graph.map {{.*}} grid(i:8,

// GENERAL:    @main(%a: !graph.tensor<[rows, depth], f32>
// GENERAL:      graph.map {{.*}} grid(i:{{[0-9][0-9]+}},

// UNKNOWN:    specialize: expected an argument's SYMBOL=SIZE, not 'width=3'
func.func @main(%a: !left, %b: !right, %y: !result {kopt.out},
    %n: !graph.tensor<[], index> {kopt.out}) {
  %size = graph.extent depth
  graph.write %n[] = %size
  %c = graph.contract %a[i, k], %b[k, j] -> [i, j]
  graph.store %c, %y
  func.return
}

// RUN: kopt %s -p lazy-gradient | kopt | filecheck %s

!row = !graph.tensor<[n], f32>

// The forward stays, and the backward shares its values.
// CHECK-LABEL: @shares_the_forward(
// CHECK-NEXT:    %y = graph.map math.exp %x[i] -> [i]
// CHECK-NEXT:    %[[DX:\w+]] = graph.map arith.mulf %seed[i], %y[i] -> [i]
// CHECK-NEXT:    func.return %y, %[[DX]]
func.func @shares_the_forward(%x: !row, %seed: !row) -> (!row, !row) {
  %y = graph.map math.exp %x[i] -> [i]
  %dx = lazy.gradient %y seeds %seed variables %x
  func.return %y, %dx : !row, !row
}

// CHECK-LABEL: @nothing_flows_through_what_is_held(
// CHECK-NEXT:    %sine = graph.map math.sin %x[i] -> [i]
// CHECK-NEXT:    %[[DX:\w+]] = graph.map arith.mulf %seed[i], %sine[i] -> [i]
// CHECK-NEXT:    func.return %[[DX]]
func.func @nothing_flows_through_what_is_held(%x: !row, %seed: !row) -> !row {
  %sine = graph.map math.sin %x[i] -> [i]
  %y = graph.map arith.mulf %x[i], %sine[i] -> [i]
  %dx = lazy.gradient %y seeds %seed variables %x held %sine
  func.return %dx : !row
}

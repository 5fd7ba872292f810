// RUN: kopt %s -p canonicalize,cse | filecheck %s

// The two maps that round to f16 become one. That which rounds to bf16 differs only in a type.
// CHECK-LABEL: @roundings
// CHECK:         %a = graph.map
// CHECK-NOT:     %b =
// CHECK:         %c = graph.map
// CHECK:         func.return %a, %a, %c
!x = !graph.tensor<[n], f32>
func.func @roundings(%x: !x) -> (!x, !x, !x) {
  %a = graph.map %x[i] -> [i] (%e) {
    %narrow = arith.truncf %e : f32 to f16
    %wide = arith.extf %narrow : f16 to f32
    graph.yield %wide
  }
  %b = graph.map %x[i] -> [i] (%e) {
    %narrow = arith.truncf %e : f32 to f16
    %wide = arith.extf %narrow : f16 to f32
    graph.yield %wide
  }
  %c = graph.map %x[i] -> [i] (%e) {
    %narrow = arith.truncf %e : f32 to bf16
    %wide = arith.extf %narrow : bf16 to f32
    graph.yield %wide
  }
  func.return %a, %b, %c : !x, !x, !x
}

// They take linalg as it is.
// CHECK-LABEL: @fills
// CHECK-NEXT:    %[[SIX:.*]] = arith.constant 6.0
// CHECK-NEXT:    %empty = tensor.empty
// CHECK-NEXT:    %a = linalg.fill ins(%[[SIX]]
// CHECK-NEXT:    func.return %a, %a
!t = tensor<4xf32>
func.func @fills() -> (!t, !t) {
  %three = arith.constant 3.0 : f32
  %six = arith.addf %three, %three : f32
  %empty = tensor.empty() : !t
  %a = linalg.fill ins(%six : f32) outs(%empty : !t) -> !t
  %unused = linalg.fill ins(%three : f32) outs(%empty : !t) -> !t
  %b = linalg.fill ins(%six : f32) outs(%empty : !t) -> !t
  func.return %a, %b : !t, !t
}

// RUN: kopt %s -p 'fold-movement{unroll=true}' | filecheck %s
// RUN: kopt %s -p fold-movement | filecheck %s --check-prefix PLAIN

!points = !graph.tensor<[n, 3], f32>
!row = !graph.tensor<[n], f32>

// CHECK-LABEL: @few_terms(
// CHECK-COUNT-3: graph.view %x[:, %{{\w+}}]
// CHECK-NEXT:    %y = graph.map {{.*}} -> [i]
// CHECK-COUNT-2:   arith.addf
// CHECK-NOT:     graph.contract
// CHECK:         func.return
// PLAIN-LABEL: @few_terms(
// PLAIN-NEXT:    graph.contract
func.func @few_terms(%x: !points) -> !row attributes {kopt.typical_shapes = [array<i64: 4096, 3>]} {
  %y = graph.contract %x[i, c], %x[i, c] -> [i]
  func.return %y : !row
}

// CHECK-LABEL: @few_results(
// CHECK-NEXT:    graph.reduce max
func.func @few_results(%x: !points) -> !row attributes {kopt.typical_shapes = [array<i64: 4095, 3>]} {
  %y = graph.reduce max %x[i, c] -> [i]
  func.return %y : !row
}

// CHECK-LABEL: @many_terms(
// CHECK-NEXT:    graph.reduce max
func.func @many_terms(%x: !graph.tensor<[4096, 9], f32>) -> !graph.tensor<[4096], f32> {
  %y = graph.reduce max %x[i, c] -> [i]
  func.return %y : !graph.tensor<[4096], f32>
}

// CHECK-LABEL: @written_loops(
// CHECK-NEXT:    graph.reduce max
func.func @written_loops(%x: !graph.tensor<[4096, 3], f32>) -> !graph.tensor<[4096], f32> {
  %y = graph.reduce max %x[i, c] -> [i] schedule<loops(c:2)>
  func.return %y : !graph.tensor<[4096], f32>
}

// CHECK-LABEL: @matrix_product(
// CHECK-NEXT:    graph.contract
func.func @matrix_product(%x: !graph.tensor<[64, 3], f32>) -> !graph.tensor<[64, 64], f32> {
  %y = graph.contract %x[i, c], %x[j, c] -> [i, j]
  func.return %y : !graph.tensor<[64, 64], f32>
}

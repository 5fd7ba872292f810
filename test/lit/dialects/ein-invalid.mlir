// RUN: not kopt %s --split-input-file 2>&1 | filecheck %s

// The rules within one expression are in diagnostics/einsum-*.test.

// CHECK: error: {{.*}} the expression takes 2 operands, got 1
func.func @f(%e: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %y = ein.expr "ij+ij~ij" %e : tensor<?x?xf32>
  func.return %e : tensor<?x?xf32>
}

// -----
// CHECK: error: {{.*}} pattern 'i' does not have the rank of tensor<?x?xf32>
func.func @f(%e: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %y = ein.expr "-i~i" %e : tensor<?xf32>
  func.return %e : tensor<?x?xf32>
}

// -----
// CHECK: error: {{.*}} pattern '.' does not have the rank of tensor<?xf32>
func.func @f(%e: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %y = ein.expr "+ij~." %e : tensor<?xf32>
  func.return %e : tensor<?x?xf32>
}

// -----
// CHECK: error: {{.*}} in this expression:
// CHECK-NEXT: expected '~' and the output pattern
func.func @f(%e: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %y = ein.expr "+ij" %e : tensor<?xf32>
  func.return %e : tensor<?x?xf32>
}

// -----
// CHECK: error: {{.*}} in this expression:
// CHECK-NEXT: needs the same splits on both sides
func.func @f(%e: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %exp = ein.expr "^ij~ij | j:4 |" %e : tensor<?x?xf32>
  %y = ein.expr "+ij~i || ij0" %exp : tensor<?xf32>
  func.return %e : tensor<?x?xf32>
}

// -----
// CHECK: error: {{.*}} a function cannot mix tensor<...> with !graph.tensor
func.func @f(%v: !graph.tensor<[m], f32>, %e: tensor<?x?xf32>) -> !graph.tensor<[m], f32> {
  %y = ein.expr "+ij~i" %e : tensor<?xf32>
  func.return %v : !graph.tensor<[m], f32>
}

// -----
// CHECK: error: {{.*}} a tensor holds
func.func @f(%x: tensor<?xcomplex<f32>>) -> tensor<?xcomplex<f32>> {
  func.return %x : tensor<?xcomplex<f32>>
}

// -----
// CHECK: error: {{.*}} a tensor has at most 32 axes
!deep = tensor<1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1xf32>
func.func @f(%x: !deep) -> !deep {
  func.return %x : !deep
}

// -----
// CHECK: error: {{.*}} a size is at most
func.func @f(%x: tensor<1000000000000000xf32>) -> tensor<1000000000000000xf32> {
  func.return %x : tensor<1000000000000000xf32>
}

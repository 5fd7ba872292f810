// RUN: not kopt %s --split-input-file 2>&1 | filecheck %s

// CHECK: error: {{.*}} sparse.einsum: expected one or two patterns
func.func @f(%a: !graph.tensor<[n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  sparse.einsum "i,i,i->i" %a, %a, %a into %y
  func.return
}
// -----
// CHECK: error: {{.*}} sparse.einsum: each pattern needs an operand
func.func @f(%a: !graph.tensor<[n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  sparse.einsum "i,i->i" %a into %y
  func.return
}
// -----
// CHECK: error: {{.*}} sparse.einsum: expected a block size for each upper-case letter
func.func @f(%a: !graph.tensor<[n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  sparse.einsum "I->i" %a into %y blocks(J: 2) by %a
  func.return
}
// -----
// CHECK: error: {{.*}} sparse.einsum: only floats can be mixed
func.func @f(%a: !graph.tensor<[n], i32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  sparse.einsum "i->i" %a into %y
  func.return
}
// -----
// CHECK: error: {{.*}} sparse.einsum: 'ij' needs 2 axes
func.func @f(%a: !graph.tensor<[n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  sparse.einsum "ij->i" %a into %y
  func.return
}
// -----
// CHECK: error: {{.*}} sparse.einsum: 'Ii' is packed, and repeats a letter
func.func @f(%a: !graph.tensor<[n, 4, n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  sparse.einsum "Ii->i" %a into %y blocks(I: 4) by %a
  func.return
}
// -----
// CHECK: error: {{.*}} sparse.einsum: I has two extents, 4 and 8
func.func @f(%a: !graph.tensor<[n, 8], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  sparse.einsum "I->i" %a into %y blocks(I: 4) by %a
  func.return
}
// -----
// CHECK: error: {{.*}} sparse.einsum: a result letter is in no operand
func.func @f(%a: !graph.tensor<[n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  sparse.einsum "j->i" %a into %y
  func.return
}
// -----
// CHECK: error: {{.*}} sparse.einsum: expected tables of indices with [2, 3, 1] columns
func.func @f(%a: !graph.tensor<[n, 4], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  sparse.einsum "I->i" %a into %y blocks(I: 4) by %a
  func.return
}
// -----
// CHECK: error: {{.*}} sparse.einsum: the operands and the tables cannot be writable
func.func @f(%a: !graph.tensor<[n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  sparse.einsum "i->i" %y into %y
  func.return
}
// -----
// CHECK: error: {{.*}} the result repeats a letter
func.func @f(%a: !graph.tensor<[n], f32>, %y: !graph.tensor<[n, n], f32> {kopt.out}) {
  sparse.einsum "i->ii" %a into %y
  func.return
}

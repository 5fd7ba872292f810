// RUN: kopt %s | kopt | filecheck %s

!packed = !graph.tensor<[live, 8, 4], f32>
!pairs = !graph.tensor<[rows, 2], index>

// CHECK-LABEL: @packed
// CHECK-NEXT:    sparse.einsum "MK,k->m" %a, %x into %y blocks(M: 8, K: 4) by %tasks, %groups, %terms
func.func @packed(%a: !packed, %x: !graph.tensor<[k], f16>, %tasks: !pairs,
    %groups: !graph.tensor<[g, 3], index>, %terms: !graph.tensor<[t, 2], index>,
    %y: !graph.tensor<[m], f32> {kopt.out}) {
  sparse.einsum "MK,k->m" %a, %x into %y blocks(M: 8, K: 4) by %tasks, %groups, %terms
  func.return
}

// CHECK-LABEL: @dense
// CHECK-NEXT:    sparse.einsum "ii->" %a into %y{{$}}
func.func @dense(%a: !graph.tensor<[n, n], i32>, %y: !graph.tensor<[], i32> {kopt.out}) {
  sparse.einsum "ii->" %a into %y
  func.return
}

// RUN: kopt %s --split-input-file -p sparse-to-graph,simplify | filecheck %s

// A strip of the dense operand is copied once, and the terms are one more summed index.
// CHECK-LABEL: @sparse_times_dense
// CHECK:         graph.parallel %strip in strips
// CHECK:           graph.bind width = %{{.*}} max 64
// CHECK:           graph.parallel %task in t
// CHECK:             %panel = graph.map %{{.*}}[k, n] -> [k, n] schedule<kernel>
// CHECK:             scf.for %group = %first to %stop
// CHECK:               graph.bind terms
// CHECK:               graph.gather %a[%{{\w+}}[term], m, k] -> [term, m, k]
// CHECK:               graph.gather %panel[k + 4 * %{{\w+}}[term], n] -> [term, k, n]
// CHECK:               graph.contract %{{.*}}[term, m, k], %{{.*}}[term, k, n] -> [m, n]
// CHECK:               graph.store
func.func @sparse_times_dense(%a: !graph.tensor<[live, 8, 4], f32>, %b: !graph.tensor<[k, n], f32>,
    %tasks: !graph.tensor<[t, 2], index>, %groups: !graph.tensor<[g, 3], index>,
    %terms: !graph.tensor<[u, 2], index>, %c: !graph.tensor<[m, n], f32> {kopt.out}) {
  sparse.einsum "MK,kn->mn" %a, %b into %c blocks(M: 8, K: 4) by %tasks, %groups, %terms
  func.return
}

// -----

// Where only the result is sparse, nothing is gathered.
// CHECK-LABEL: @sampled
// CHECK:         graph.parallel %task in t
// CHECK:           %panel = graph.map %{{.*}}[n, k] -> [k, n] schedule<kernel>
// CHECK:           scf.for %group
// CHECK-NOT:         graph.gather
// CHECK:             graph.contract %{{.*}}[m, k], %panel[k, n] -> [m, n]
func.func @sampled(%a: !graph.tensor<[m, k], f32>, %b: !graph.tensor<[n, k], f32>,
    %tasks: !graph.tensor<[t, 2], index>, %groups: !graph.tensor<[g, 5], index>,
    %terms: !graph.tensor<[u, 0], index>, %c: !graph.tensor<[live, 8, 8], f32> {kopt.out}) {
  sparse.einsum "mk,nk->MN" %a, %b into %c blocks(M: 8, N: 8) by %tasks, %groups, %terms
  func.return
}

// -----

// A vector is not worth a panel.
// CHECK-LABEL: @sparse_times_vector
// CHECK-NOT:     %panel
// CHECK:         graph.contract %{{.*}}[term, m, k], %{{.*}}[term, k] -> [m]
func.func @sparse_times_vector(%a: !graph.tensor<[live, 8, 4], f32>, %x: !graph.tensor<[k], f32>,
    %tasks: !graph.tensor<[t, 2], index>, %groups: !graph.tensor<[g, 3], index>,
    %terms: !graph.tensor<[u, 2], index>, %y: !graph.tensor<[m], f32> {kopt.out}) {
  sparse.einsum "MK,k->m" %a, %x into %y blocks(M: 8, K: 4) by %tasks, %groups, %terms
  func.return
}

// -----

// CHECK-LABEL: @dense_halves
// CHECK-NOT:     graph.parallel
// CHECK:         arith.extf
// CHECK:         graph.contract %{{.*}}[i, k], %{{.*}}[j, k] -> [i, j]
// CHECK:         arith.truncf
func.func @dense_halves(%a: !graph.tensor<[i, k], f16>, %c: !graph.tensor<[i, i], f16> {kopt.out}) {
  sparse.einsum "ik,jk->ij" %a, %a into %c
  func.return
}

// Without blocks, a capital is an index of its own.
// CHECK-LABEL: @capitals
// CHECK:         graph.reduce add %{{.*}}[a, A] -> [A]
func.func @capitals(%x: !graph.tensor<[m, n], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  sparse.einsum "aA->A" %x into %y
  func.return
}

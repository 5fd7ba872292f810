// RUN: kopt %s -t c | filecheck %s
// RUN: kopt %s -t c --print-ir-after-all 2>&1 >/dev/null | filecheck %s --check-prefix=IR

// A gathered block is checked once, and multiplied where it lies while the next is fetched.
// CHECK-LABEL: static void kernel_0
// CHECK:         if ([[LENGTH:n[0-9]*_len]]) { KOPT_CHECK({{.*}}, width); KOPT_CHECK({{.*}}, [[LENGTH]], 1), width); }
// CHECK-NEXT:    kopt_cached_f32({{.*}} (panel + {{.*}}KOPT_AHEAD
// CHECK-NOT:   static void kernel_1

// The products of all terms go into one tile.
// IR-LABEL: IR after plan-buffers
// IR:         tile.for %{{.*}} in terms by 1 carry(%[[TOTAL:.*]] = %{{.*}})
// IR:           tile.dot %{{.*}}, %{{.*}}, %[[TOTAL]] ->
func.func @product(%a: !graph.tensor<[live, 32, 32], f32>, %b: !graph.tensor<[k, n], f32>,
    %tasks: !graph.tensor<[t, 2], index>, %groups: !graph.tensor<[g, 3], index>,
    %terms: !graph.tensor<[u, 2], index>, %c: !graph.tensor<[m, n], f32> {kopt.out}) {
  sparse.einsum "MK,kn->mn" %a, %b into %c blocks(M: 32, K: 32) by %tasks, %groups, %terms
  func.return
}

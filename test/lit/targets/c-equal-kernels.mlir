// RUN: kopt %s -t c | filecheck %s

// Kernels that differ only in their arguments are one function, and one call launches them all.

!x = !graph.tensor<[m, n], f32>
!w = !graph.tensor<[n, n], f32>

// CHECK:      int kopt_run(
// CHECK-NOT:    kopt_launch
// CHECK:        kopt_job jobs_0[] = {
// CHECK-NEXT:     {kernel_0, &(struct kernel_0){{.*}} first,
// CHECK-NEXT:     {kernel_1, &(struct kernel_1){{.*}} second,
// CHECK-NEXT:     {kernel_1, &(struct kernel_1){{.*}} third,
// CHECK-NEXT:     {kernel_2, &(struct kernel_2){{.*}} fourth,
// CHECK-NEXT:   };
// CHECK-NEXT:   if (kopt_launch(jobs_0, 4,
// CHECK-NOT:    kopt_launch
func.func @layers(%x: !x, %first: !w, %second: !w, %third: !w, %fourth: !w) -> !x {
  %a = graph.contract %x[i, k], %first[k, j] -> [i, j]
  %b = graph.map math.tanh %a[i, j] -> [i, j] schedule<kernel>
  %c = graph.contract %b[i, k], %second[k, j] -> [i, j]
  %d = graph.map math.tanh %c[i, j] -> [i, j] schedule<kernel>
  %e = graph.contract %d[i, k], %third[k, j] -> [i, j]
  %f = graph.map math.tanh %e[i, j] -> [i, j] schedule<kernel>
  %g = graph.contract %f[i, k], %fourth[k, j] -> [i, j]
  %h = graph.map math.exp %g[i, j] -> [i, j]
  func.return %h : !x
}

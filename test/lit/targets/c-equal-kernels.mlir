// RUN: kopt %s -t c | filecheck %s

// Kernels that differ only in their arguments are one function, and one call launches them all.

!x = !graph.tensor<[m, n], f32>
!w = !graph.tensor<[n, n], f32>

// CHECK:      static void kernel_0(
// CHECK-NOT:  static void
// CHECK:      static void kernel_1(
// CHECK-NOT:  static void
// CHECK:      int kopt_run(
// CHECK-NOT:    kopt_launch
// CHECK:        kopt_job jobs_0[] = {
// CHECK-NEXT:     {kernel_0, &(struct kernel_0){{.*}} first,
// CHECK-NEXT:     {kernel_0, &(struct kernel_0){{.*}} second,
// CHECK-NEXT:     {kernel_1, &(struct kernel_1){{.*}} third,
// CHECK-NEXT:   };
// CHECK-NEXT:   if (kopt_launch(jobs_0, 3,
// CHECK-NOT:    kopt_launch
func.func @layers(%x: !x, %first: !w, %second: !w, %third: !w) -> !x {
  %a = graph.contract %x[i, k], %first[k, j] -> [i, j]
  %b = graph.map math.tanh %a[i, j] -> [i, j] schedule<kernel>
  %c = graph.contract %b[i, k], %second[k, j] -> [i, j]
  %d = graph.map math.tanh %c[i, j] -> [i, j] schedule<kernel>
  %e = graph.contract %d[i, k], %third[k, j] -> [i, j]
  %f = graph.map math.exp %e[i, j] -> [i, j]
  func.return %f : !x
}

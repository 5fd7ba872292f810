// RUN: kopt %s -t c -o %t.c
// RUN: filecheck %s --input-file %t.c

// The file needs nothing of kopt's to build.
// RUN: cc -fopenmp -Werror=implicit-function-declaration -fsyntax-only %t.c

// A grid is a parallel loop nest, whose last tiles are short.
// CHECK-LABEL: static void kernel_0(
// CHECK:         kopt_take(team, kopt_tiles(m, 3) * kopt_tiles(n, 16), &
// CHECK:           for (; point_ < end_; point_++, ([[K:\w+]] += 16) < n ? 0 : ([[K]] = 0, [[I:\w+]] += 3)) {
// CHECK-NEXT:        KOPT_POLL(
// CHECK:             kopt_min(3, m - [[I]])
// CHECK:             KOPT_SIMD for
// CHECK-NEXT:          kopt_exp(

// CHECK-LABEL: static void kernel_1(
// CHECK:         kopt_take(
// CHECK:         for (int [[LEFT:\w+]] = 16; [[LEFT]] && [[K:\w+]] < n; [[K]] += 5)
// CHECK:           kopt_dot_f32({{.*}}KOPT_AHEAD(
// CHECK:         kopt_levels_due(

// Symbolic extents are arguments, and the temporary is not.
// CHECK-LABEL: int kopt_run(int threads, int64_t m, int64_t n, const float *x,
// CHECK:         float *y) {
// CHECK:         malloc(
// CHECK:         kernel_0, {{.*}}raised
// CHECK:         kernel_1, {{.*}}raised
// CHECK:         free(

!matrix = !graph.tensor<[m, n], f32>

func.func @main(%x: !matrix, %w: !graph.tensor<[n, 64], f32>) -> !graph.tensor<[m, 64], f32> {
  %raised = graph.map math.exp %x[i, k] -> [i, k] schedule<kernel grid(i:3, k:16) loops()>
  %y = graph.contract %raised[i, k], %w[k, j] -> [i, j]
    schedule<kernel grid(i:12, j:32) loops(k:5) lanes(j)>
  func.return %y : !graph.tensor<[m, 64], f32>
}

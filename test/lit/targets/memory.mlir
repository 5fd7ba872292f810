// RUN: kopt %s --split-input-file -t c | filecheck %s --check-prefix C
// RUN: kopt %s --split-input-file -t numpy | filecheck %s --check-prefix NUMPY

// An index is checked before it is used, and a guarded one only where the guard holds.
// C-LABEL:     int kopt_run(
// C:             [[AT:\w+]] = where[0];
// C:             KOPT_CHECK(1, [[AT]], n);
// C-NEXT:        x{{.}}[[AT]]]
// C:             if ([[VALID:\w+]]) KOPT_CHECK(2, [[AT]], m);
// C-NEXT:        = [[VALID]] ? y{{.}}[[AT]]] :
// C:             KOPT_CHECK(3, [[AT]], m);
// C-NEXT:        y{{.}}[[AT]]] =
// NUMPY-LABEL: def run(
// NUMPY:         x[checked(1, x, [[AT:\w+]])]
// NUMPY:         y[checked(3, y, [[AT]])] =
func.func @elements(
    %x: !graph.tensor<[n], f32>, %where: !graph.tensor<[], index>, %flag: !graph.tensor<[], i1>,
    %y: !graph.tensor<[m], f32> {kopt.inout}) {
  %at = graph.read %where[]
  %valid = graph.read %flag[]
  %plain = graph.read %x[%at]
  %guarded = graph.read %y[%at] if %valid else %plain
  graph.write %y[%at] = %guarded
  func.return
}

// -----
// A window is checked once, and its elements are not.
// C-LABEL:     static void kernel_0(
// C-NOT:         KOPT_CHECK
// C:           int kopt_run(
// C:             if (m) { KOPT_CHECK(1, 3, n); KOPT_CHECK(1, kopt_last(3, m, 2), n); }
// C:             {kernel_0, &(struct kernel_0)
// NUMPY-LABEL: def run(
// NUMPY:         x[window(1, n, {{.*}}3{{.*}}, m, 2)]
func.func @strided(%x: !graph.tensor<[n], f32>, %y: !graph.tensor<[m], f32> {kopt.out}) {
  %at = arith.constant 3 : index
  %odd = graph.view %x[%at +: m by 2]
  graph.store %odd, %y
  func.return
}

// -----
// Workers race for a bin in C. NumPy has one worker.
// C-LABEL:     static void kernel_0(
// C:             kopt_take(
// C:             KOPT_CHECK(2, [[BIN:\w+]], m);
// C-NEXT:        &counts{{.}}[[BIN]]]
// C:             __atomic_compare_exchange(
// C:           int kopt_run(
// C:             kernel_0,
// C:             if (kopt_launch({{.*}} fault)) goto failed;
// NUMPY-LABEL: def kernel_0(
// NUMPY:         [[OLD:\w+]] = counts[checked(2, counts, [[BIN:\w+]])]
// NUMPY:         counts[checked(2, counts, [[BIN]])] = {{.*}}[[OLD]]
func.func @histogram(%bins: !graph.tensor<[n], index>, %counts: !graph.tensor<[m], f32> {kopt.inout}) {
  graph.parallel %i in n {
    %bin = graph.read %bins[%i]
    %old = graph.atomic %counts[%bin] (%count) {
      %one = arith.constant 1.0 : f32
      %next = arith.addf %count, %one : f32
      graph.yield %next
    }
  }
  func.return
}

// -----
// C-LABEL:     static void kernel_0(
// C:             [[DEAD:\w+]] = {{.*}} > 5;
// C-NEXT:        if ([[DEAD]]) continue;
// NUMPY-LABEL: def kernel_0(
// NUMPY:         if {{\w+}}:
// NUMPY-NEXT:      continue
func.func @skip(%y: !graph.tensor<[n], index> {kopt.out}) {
  %limit = arith.constant 5 : index
  tile.kernel {
    tile.for %i in n by 4 {
      %first = tile.first %i
      %is_dead = arith.cmpi sgt, %first, %limit : index
      tile.skip %is_dead
      %positions = tile.iota %i
      tile.store %positions, %y[%i]
      graph.yield
    }
  }
  func.return
}

// -----
// Counts that are numbers need no test, and compilers would warn of `2 && 3`.
// C:             {{^ *}}KOPT_CHECK(1, 1, n); KOPT_CHECK(1, kopt_last(kopt_last(1, 2, 1), 3, 1), n);
func.func @sliding(%x: !graph.tensor<[n], f32>, %y: !graph.tensor<[2, 3], f32> {kopt.out}) {
  %at = arith.constant 1 : index
  %windows = graph.view %x[%at +: 2 +: 3]
  graph.store %windows, %y
  func.return
}

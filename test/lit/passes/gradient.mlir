// RUN: kopt %s -p gradient | kopt | filecheck %s
// RUN: kopt %s -p 'gradient{part=forward}' | kopt | filecheck %s --check-prefix FORWARD
// RUN: kopt %s -p 'gradient{part=backward}' | kopt | filecheck %s --check-prefix SAVED
// RUN: kopt %s -p 'gradient{wrt=0}' | filecheck %s --check-prefix FIRST

!row = !graph.tensor<[n], f32>
!matrix = !graph.tensor<[m, n], f32>
!queries = !graph.tensor<[m, d], f32>
!keys = !graph.tensor<[n, d], f32>

// CHECK-LABEL: @product_backward(
// CHECK-SAME:    %a: {{.*}}, %b: {{.*}}, %dout: {{.*}}, %da: {{.*}} {kopt.out}, %db: {{.*}} {kopt.out})
// CHECK-NEXT:    graph.contract %dout[i, j], %b[j, k] -> [i, k]
// CHECK-NEXT:    graph.contract %dout[i, j], %a[i, k] -> [j, k]
// CHECK-NEXT:    graph.store %{{\w+}}, %da
// CHECK-NEXT:    graph.store %{{\w+}}, %db
// FIRST-LABEL: @product_backward(
// FIRST-NEXT:    graph.contract %dout[i, j], %b[j, k] -> [i, k]
// FIRST-NEXT:    graph.store %{{\w+}}, %da
// FIRST-NEXT:    func.return
func.func @product(%a: !queries, %b: !keys) -> !matrix {
  %c = graph.contract %a[i, k], %b[j, k] -> [i, j]
  func.return %c : !matrix
}

// The maximum cancels, and the divisor's cotangent comes of the output.
// CHECK-LABEL: @weighted_mean_backward(
// CHECK-NOT:     arith.cmpf
// CHECK:         graph.contract %dout[i, e], %mean[i, e] -> [i]
// CHECK-NOT:     arith.cmpf
// CHECK:         func.return
// FORWARD-LABEL: @weighted_mean(
// FORWARD-SAME:    %out: {{.*}}, %saved_peak: !graph.tensor<[m], f32> {kopt.out}, %saved_mass: !graph.tensor<[m], f32> {kopt.out})
// SAVED-LABEL: @weighted_mean_backward(
// SAVED-NOT:     graph.reduce
// SAVED:         graph.map arith.subf %scores[i, j], %saved_peak[i]
// SAVED:         graph.contract %dout[i, e], %out[i, e] -> [i]
func.func @weighted_mean(%q: !queries, %k: !keys) -> !queries {
  %scores = graph.contract %q[i, e], %k[j, e] -> [i, j]
  %peak = graph.reduce max %scores[i, j] -> [i]
  %shifted = graph.map arith.subf %scores[i, j], %peak[i] -> [i, j]
  %weights = graph.map math.exp %shifted[i, j] -> [i, j]
  %mass = graph.reduce add %weights[i, j] -> [i]
  %shares = graph.map arith.divf %weights[i, j], %mass[i] -> [i, j]
  %mean = graph.contract %shares[i, j], %k[j, e] -> [i, e]
  func.return %mean : !queries
}

// Here the result changes with the maximum, so its ties are looked for.
// CHECK-LABEL: @relative_backward(
// CHECK:         arith.cmpf oeq
func.func @relative(%x: !row) -> !row {
  %peak = graph.reduce max %x[i] -> []
  %shifted = graph.map arith.subf %x[i], %peak[] -> [i]
  %weights = graph.map math.exp %shifted[i] -> [i]
  func.return %weights : !row
}

// Each row has its own gradient, which is neither cleared nor read. All share that of the gain.
// CHECK-LABEL: @rows_backward(
// CHECK:         graph.bind parts = %parts parts
// CHECK:         %[[SUMS:\w+]] = graph.alloc : !graph.tensor<[parts, n], f32>
// CHECK:         graph.parallel %part in parts
// CHECK:           scf.for
// CHECK-NOT:         graph.load %dx
// CHECK:         graph.load %[[SUMS]]
// CHECK:         graph.reduce add %{{\w+}}[part, i0] -> [i0]
// FIRST-LABEL: @rows_backward(
// FIRST-NEXT:    graph.parallel %i in m
// FIRST-NOT:       scf.for
// FIRST:         func.return
func.func @rows(%x: !matrix, %gain: !row, %y: !matrix {kopt.out}) {
  graph.parallel %i in m {
    %row = graph.view %x[%i, :]
    %scaled = graph.map arith.mulf %row[j], %gain[j] -> [j]
    %place = graph.view %y[%i, :]
    graph.store %scaled, %place
  }
  func.return
}

// CHECK-LABEL: @carried_backward(
// CHECK:         %tape = graph.alloc : !graph.tensor<[steps, n], f32>
// CHECK:         scf.for %t
// CHECK:         scf.for %back
func.func @carried(%x: !matrix, %state: !row {kopt.inout}) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %m = graph.extent m
  scf.for %t = %zero to %m step %one {
    %row = graph.view %x[%t, :]
    %old = graph.load %state
    %new = graph.map math.powf %old[j], %row[j] -> [j]
    graph.store %new, %state
  }
  func.return
}

// No partial of a sum needs the state, so nothing is taped.
// CHECK-LABEL: @summed_backward(
// CHECK-NOT:     %tape
// CHECK:         func.return
func.func @summed(%x: !matrix, %state: !row {kopt.inout}) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %m = graph.extent m
  scf.for %t = %zero to %m step %one {
    %row = graph.view %x[%t, :]
    %old = graph.load %state
    %new = graph.map arith.addf %old[j], %row[j] -> [j]
    graph.store %new, %state
  }
  func.return
}

// The fill's operand only gives it a shape.
// CHECK-LABEL: @filled_backward(
// CHECK:         graph.store %{{\w+}}, %dx
func.func @filled(%x: !row) -> !row {
  %twos = graph.map %x[j] -> [j] (%element) {
    %two = arith.constant 2.0 : f32
    graph.yield %two
  }
  %y = graph.map arith.mulf %twos[j], %x[j] -> [j]
  func.return %y : !row
}

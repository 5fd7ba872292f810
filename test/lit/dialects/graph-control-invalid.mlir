// RUN: not kopt %s --split-input-file 2>&1 | filecheck %s

// Loops, branches, and the extents that a program names as it runs.

// CHECK: error: {{.*}} graph.bind: the extent n is already in use
func.func @f(%y: !graph.tensor<[n], f32> {kopt.out}) {
  %i = arith.constant 0 : index
  graph.bind n = %i
  func.return
}

// -----
// CHECK: error: {{.*}} expected a size from 1 to
func.func @f(%y: !graph.tensor<[n], f32> {kopt.out}) {
  %i = arith.constant 0 : index
  graph.bind size = %i max 0
  func.return
}

// -----
// CHECK: error: {{.*}} graph.iota: no argument has the extent later
func.func @f(%y: !graph.tensor<[n], f32> {kopt.out}) {
  %i = arith.constant 0 : index
  %t = graph.iota later
  graph.bind later = %i
  func.return
}

// -----
// CHECK: error: {{.*}} graph.iota: no argument has the extent inner
func.func @f(%y: !graph.tensor<[n], f32> {kopt.out}) {
  graph.parallel %i in n {
    graph.bind inner = %i
  }
  %t = graph.iota inner
  func.return
}

// -----
// CHECK: error: {{.*}} graph.parallel: no argument has the extent other
func.func @f(%y: !graph.tensor<[n], f32> {kopt.out}) {
  graph.parallel %i in other {
    %count = graph.workers
  }
  func.return
}

// -----
// CHECK: error: {{.*}} graph.parallel: the body takes one index
func.func @f(%y: !graph.tensor<[n], f32> {kopt.out}) {
  "graph.parallel"() <{count = "n"}> ({
  ^body(%i: i32):
  }) : () -> ()
  func.return
}

// -----
// CHECK: error: {{.*}} graph.yield: not supported inside graph.parallel
func.func @f(%y: !graph.tensor<[n], f32> {kopt.out}) {
  graph.parallel %i in n {
    graph.yield
  }
  func.return
}

// -----
// CHECK: error: {{.*}} scf.for: the step must be the constant 1 : index
func.func @f(%y: !graph.tensor<[n], f32> {kopt.out}) {
  %two = arith.constant 2 : index
  scf.for %i = %two to %two step %two {
  }
  func.return
}

// -----
// CHECK: error: {{.*}} scf.for: a loop or a branch carries no values
func.func @f(%y: !graph.tensor<[n], f32> {kopt.out}) {
  %one = arith.constant 1 : index
  %last = scf.for %i = %one to %one step %one iter_args(%kept = %one) -> (index) {
    scf.yield %i : index
  }
  func.return
}

// -----
// CHECK: error: {{.*}} scf.if: a loop or a branch carries no values
func.func @f(%y: !graph.tensor<[n], f32> {kopt.out}) {
  %true = arith.constant true
  %chosen = scf.if %true -> (i1) {
    scf.yield %true : i1
  } else {
    scf.yield %true : i1
  }
  func.return
}

// -----
// CHECK: error: {{.*}} scf.while: a loop or a branch carries no values
func.func @f(%y: !graph.tensor<[n], f32> {kopt.out}) {
  %true = arith.constant true
  scf.while (%go = %true) : (i1) -> () {
    scf.condition(%go)
  } do {
    scf.yield %true : i1
  }
  func.return
}

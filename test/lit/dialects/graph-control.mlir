// RUN: kopt %s | kopt | filecheck %s

!row = !graph.tensor<[n], f32>

// CHECK-LABEL: @parallel(
// CHECK-NEXT:    %count = graph.workers
// CHECK-NEXT:    graph.bind parts = %count{{$}}
// CHECK-NEXT:    graph.parallel %part in parts {
// CHECK-NEXT:      graph.bind length = %part max 64
// CHECK-NEXT:      graph.parallel %lane in 4 {
// CHECK-NEXT:        %positions = graph.iota length
func.func @parallel(%y: !row {kopt.out}) {
  %count = graph.workers
  graph.bind parts = %count
  graph.parallel %part in parts {
    graph.bind length = %part max 64
    graph.parallel %lane in 4 {
      %positions = graph.iota length
    }
  }
  func.return
}

// CHECK-LABEL: @sequential(
// CHECK:         scf.for %i = %one to %size step %one {
// CHECK:           scf.if %go {
// CHECK-NEXT:        cf.assert %go, "stopped"
// CHECK:         scf.while
// CHECK:           scf.condition(%again)
// CHECK-NEXT:    } do {
// CHECK-NEXT:      graph.write %flag[] = %false
func.func @sequential(%y: !row {kopt.out}, %flag: !graph.tensor<[], i1> {kopt.inout}) {
  %one = arith.constant 1 : index
  %false = arith.constant false
  %size = graph.extent n
  scf.for %i = %one to %size step %one {
    %go = graph.read %flag[]
    scf.if %go {
      cf.assert %go, "stopped"
    }
  }
  scf.while () : () -> () {
    %again = graph.read %flag[]
    scf.condition(%again)
  } do {
    graph.write %flag[] = %false
    scf.yield
  }
  func.return
}

// CHECK-LABEL: @axes_of_parts(
// CHECK:         graph.bind shares = %count parts
// CHECK-NEXT:    graph.bind few = %count max 8 parts
func.func @axes_of_parts(%y: !row {kopt.out}) {
  %count = graph.workers
  graph.bind shares = %count parts
  graph.bind few = %count max 8 parts
  func.return
}

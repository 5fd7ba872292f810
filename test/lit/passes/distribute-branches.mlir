// RUN: kopt %s -p 'distribute{arguments=0 axes=0}' | kopt | filecheck %s
// RUN: not kopt %s -p 'distribute{arguments=0 axes=0 wrt=0}' 2>&1 | filecheck %s --check-prefix BACK

// A scan would take the root of the negative gates too, and its NaN would reach the gradient.
// CHECK: graph.scan
// BACK:      a gradient through split tokens can take a select, but no branch
// BACK-NEXT: math.sqrt
func.func @skip(%gates: !graph.tensor<[n], f32>, %state: !graph.tensor<[k], f32> {kopt.inout}) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %least = arith.constant 0.0 : f32
  %n = graph.extent n
  scf.for %t = %zero to %n step %one {
    %gate = graph.read %gates[%t]
    %counts = arith.cmpf ogt, %gate, %least : f32
    scf.if %counts {
      %root = math.sqrt %gate : f32
      %old = graph.load %state
      %new = graph.map %old[j] -> [j] (%element) {
        %scaled = arith.mulf %element, %root : f32
        %sum = arith.addf %scaled, %gate : f32
        graph.yield %sum
      }
      graph.store %new, %state
    }
  }
  func.return
}

// Lines count from the top of the file, and an error in one part does not stop the next.

// RUN: not kopt %s --split-input-file 2>&1 | filecheck %s --strict-whitespace

// A parse error points at its token.
func.func @f(%x: tensor<?xf32>) -> tensor<?xf32> {
  // CHECK: malformed-ir.mlir:[[# @LINE + 3]]:24: %missing is not defined here
  // CHECK-NEXT: {{^}}    %y = ein.expr "^i~i" %missing : tensor<?xf32>
  // CHECK-NEXT: {{^}}                         ^{{$}}
  %y = ein.expr "^i~i" %missing : tensor<?xf32>
  func.return %y : tensor<?xf32>
}

// -----
// A verifier's error points at the start of its op.
func.func @f(%x: !graph.tensor<[m], f32>) -> !graph.tensor<[m], f32> {
  // CHECK: malformed-ir.mlir:[[# @LINE + 3]]:3: graph.reduce: no index is reduced
  // CHECK-NEXT: {{^}}    %y = graph.reduce add %x[i] -> [i]
  // CHECK-NEXT: {{^}}    ^{{$}}
  %y = graph.reduce add %x[i] -> [i]
  func.return %y : !graph.tensor<[m], f32>
}

// -----
func.func @f(%x: tensor<?xf32>) -> tensor<?xf32> {
  // CHECK: malformed-ir.mlir:[[# @LINE + 1]]:{{[0-9]+}}: {{.*}}graph.nothing
  %y = graph.nothing %x
  func.return %x : tensor<?xf32>
}

// -----
func.func @f(%x: tensor<?xf32>) -> tensor<?xf64> {
  // CHECK: malformed-ir.mlir:[[# @LINE + 1]]:3: func.return:
  func.return %x : tensor<?xf32>
}

// -----
// CHECK: malformed-ir.mlir:[[# @LINE + 1]]:{{[0-9]+}}: {{.*}}{{[Ee]xpected}}
func.func @f(%x: !graph.tensor<[m, f32>) {
}

// -----

// An undefined operand is found at its first use, also where the op fixes its type.
func.func @f() {
  // CHECK: malformed-ir.mlir:[[# @LINE + 1]]:18: %missing is not defined here
  graph.bind n = %missing
  func.return
}

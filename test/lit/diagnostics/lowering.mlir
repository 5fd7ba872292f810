// IR that verifies, but that cannot become a program.

// RUN: not kopt %s --split-input-file -t numpy 2>&1 | filecheck %s

func.func @f(%a: tensor<3xf32>, %b: tensor<4xf32>) -> tensor<?xf32> {
  // CHECK: lowering.mlir:[[# @LINE + 1]]:3: 'i' has two sizes, 3 and 4
  %y = ein.expr "i+i~i" %a, %b : tensor<?xf32>
  func.return %y : tensor<?xf32>
}

// -----
func.func @first(%x: tensor<f32>) -> tensor<f32> {
  func.return %x : tensor<f32>
}
// CHECK: lowering.mlir:[[# @LINE + 1]]:1: a program is one function, but this module has 2
func.func @second(%x: tensor<f32>) -> tensor<f32> {
  func.return %x : tensor<f32>
}

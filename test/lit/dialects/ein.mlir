// RUN: kopt %s | kopt | filecheck %s

// CHECK-LABEL: @expressions(
// CHECK-NEXT:    %product = ein.expr "ik*kj~ijk" %a, %b : tensor<?x8x?xf32>
// CHECK-NEXT:    %sum = ein.expr "+ijk~." %product : tensor<f32>
func.func @expressions(%a: tensor<?x?xf32>, %b: tensor<?x8xf32>) -> tensor<f32> {
  %product = ein.expr "ik*kj~ijk" %a, %b : tensor<?x8x?xf32>
  %sum = ein.expr "+ijk~." %product : tensor<f32>
  func.return %sum : tensor<f32>
}

// CHECK-LABEL: @schedule_stays_as_written(
// CHECK-NEXT:    %exp = ein.expr "^ij~ij | j:4:8 |" %x : tensor<?x?xf16>
// CHECK-NEXT:    %sum = ein.expr "+ij~i | j:4:8 | i!jj'0j''" %exp : tensor<?xf16>
func.func @schedule_stays_as_written(%x: tensor<?x?xf16>) -> tensor<?xf16> {
  %exp = ein.expr "^ij~ij | j:4:8 |" %x : tensor<?x?xf16>
  %sum = ein.expr "+ij~i | j:4:8 | i!jj'0j''" %exp : tensor<?xf16>
  func.return %sum : tensor<?xf16>
}

// CHECK-LABEL: @generic_form(
// CHECK-NEXT:    %y = ein.expr "-i~i" %x : tensor<?xf32>
func.func @generic_form(%x: tensor<?xf32>) -> tensor<?xf32> {
  %y = "ein.expr"(%x) <{text = "-i~i"}> : (tensor<?xf32>) -> tensor<?xf32>
  func.return %y : tensor<?xf32>
}

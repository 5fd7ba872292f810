// RUN: kopt %s -t c --print-ir-after-all -o %t.c 2> %t.mlir
// RUN: filecheck %s --input-file %t.mlir

// CHECK:      IR after ein-to-graph
// CHECK:        graph.reduce max
// CHECK:      IR after stream-reductions
// CHECK:        graph.fold
// CHECK:      IR after fuse
// CHECK:        tile.fold
// CHECK:      IR after plan-buffers
// CHECK:        tile.for

// Every stage parses back, and prints as it was. The first line is a separator.
// RUN: tail -n +2 %t.mlir > %t.stages.mlir
// RUN: kopt %t.stages.mlir --split-input-file | grep -v -e '^// -----' -e '^$' > %t.again
// RUN: grep -v -e '^// -----' -e '^$' %t.mlir | diff - %t.again

// Every stage compiles on from there, and no part may fail.
// RUN: kopt %t.stages.mlir --split-input-file -t c | filecheck %s --check-prefix AGAIN
// AGAIN: int kopt_run(

func.func @main(%x: tensor<?x?xf32>, %values: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %peak = ein.expr ">ij~i" %x : tensor<?xf32>
  %shifted = ein.expr "ij-i~ij" %x, %peak : tensor<?x?xf32>
  %exp = ein.expr "^ij~ij" %shifted : tensor<?x?xf32>
  %terms = ein.expr "ij*je~ije" %exp, %values : tensor<?x?x?xf32>
  %y = ein.expr "+ije~ie" %terms : tensor<?x?xf32>
  func.return %y : tensor<?x?xf32>
}

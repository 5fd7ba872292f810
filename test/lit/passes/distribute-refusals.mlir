// RUN: not kopt %s --split-input-file -p 'distribute{arguments=0 axes=0}' 2>&1 | filecheck %s

// CHECK:      this split cannot be served: a value here would be split along two axes
// CHECK-NEXT: %y = graph.map arith.mulf
func.func @outer(%x: !graph.tensor<[n], f32>) -> !graph.tensor<[n, n], f32> {
  %y = graph.map arith.mulf %x[i], %x[j] -> [i, j]
  func.return %y : !graph.tensor<[n, n], f32>
}

// -----

// CHECK: this picks positions of a split axis
func.func @neighbours(%x: !graph.tensor<[8], f32>) -> !graph.tensor<[6], f32> {
  %y = graph.reduce add %x[i + a] -> [i] over(i: 6, a: 3)
  func.return %y : !graph.tensor<[6], f32>
}

// -----

// CHECK: this reshapes a split axis
func.func @flat(%x: !graph.tensor<[4, 2], f32>) -> !graph.tensor<[8], f32> {
  %y = graph.reshape %x to [8]
  func.return %y : !graph.tensor<[8], f32>
}

// -----

// CHECK: this sorts along a split axis
func.func @order(%x: !graph.tensor<[n], f32>) -> !graph.tensor<[n], index> {
  %at = graph.argsort %x axis 0 first n
  func.return %at : !graph.tensor<[n], index>
}

// -----

// CHECK: a split loop writes memory here that every rank holds whole
func.func @any(%x: !graph.tensor<[n], f32>, %y: !graph.tensor<[], f32> {kopt.out}) {
  graph.parallel %i in n {
    %a = graph.read %x[%i]
    graph.write %y[] = %a
  }
  func.return
}

// -----

// CHECK: distribute: there is no axis 0 of argument 0
func.func @scalar(%x: !graph.tensor<[], f32>) -> !graph.tensor<[], f32> {
  func.return %x : !graph.tensor<[], f32>
}

// RUN: kopt %s -p fold-movement | filecheck %s
// RUN: kopt %s -p 'fold-movement{target=triton}' | filecheck %s --check-prefix GPU
// RUN: not kopt %s -p 'fold-movement{target=tenstorrent}' 2>&1 | filecheck %s --check-prefix TT

// What running totals and sorts become.

!row = !graph.tensor<[n], f32>
!cube = !graph.tensor<[b, m, n], f32>

// A slice's sums start from zero, and the state before it is added to each.
// CHECK-LABEL: @running_sum(
// CHECK-NOT:     graph.parallel
// CHECK:         graph.scan %x axis 0 as chunk
// CHECK-NEXT:      graph.alloc : !graph.tensor<[], f64>
// CHECK:         } emit(%[[SLICE:\w+]], %[[STATE:\w+]]) {
// CHECK:           %[[EARLIER:\w+]] = graph.read %[[STATE]][]
// CHECK:           scf.for %[[T:\w+]] =
// CHECK-NEXT:        %[[BEFORE:\w+]] = graph.read %[[RUNNING:\w+]][]
// CHECK-NEXT:        %[[TERM:\w+]] = graph.read %[[SLICE]][%[[T]]]
// CHECK-NEXT:        %[[WIDE:\w+]] = arith.extf %[[TERM]] : f32 to f64
// CHECK-NEXT:        %[[AFTER:\w+]] = arith.addf %[[BEFORE]], %[[WIDE]] : f64
// CHECK-NEXT:        %[[TOTAL:\w+]] = arith.addf %[[EARLIER]], %[[AFTER]] : f64
// CHECK-NEXT:        %[[OUT:\w+]] = arith.truncf %[[TOTAL]] : f64 to f32
// CHECK-NEXT:        graph.write %{{\w+}}[%[[T]]] = %[[OUT]]
// CHECK-NEXT:        graph.write %[[RUNNING]][] = %[[AFTER]]
// CHECK:         } summarizes
// GPU-LABEL:   @running_sum(
// GPU-NOT:       f64
// GPU:           func.return
func.func @running_sum(%x: !row) -> !row {
  %y = graph.cumulative add %x axis 0
  func.return %y : !row
}

// Earlier axes are parallel, and a step takes the later ones whole. A maximum is not widened.
// CHECK-LABEL: @peak_before(
// CHECK:           arith.constant 0xff800000 : f32
// CHECK:         graph.parallel %row in b {
// CHECK-NEXT:      %[[PLANE:\w+]] = graph.view %x[%row, :, :]
// CHECK-NEXT:      graph.scan %[[PLANE]] axis 0 as chunk
// CHECK-NEXT:        graph.alloc : !graph.tensor<[n], f32>
// CHECK:           } emit(%[[SLICE:\w+]], %[[STATE:\w+]]) {
// CHECK:             scf.for %[[T:\w+]] =
// CHECK-NEXT:          %[[BEFORE:\w+]] = graph.load
// CHECK-NEXT:          %[[TERMS:\w+]] = graph.view %[[SLICE]][%[[T]], :]
// CHECK-NEXT:          graph.map arith.maximumf %[[BEFORE]][i0], %[[TERMS]][i0]
// CHECK-NEXT:          graph.map arith.maximumf %[[STATE]][i0], %[[BEFORE]][i0]
func.func @peak_before(%x: !cube) -> !cube {
  %y = graph.cumulative max %x axis 1 exclusive
  func.return %y : !cube
}

// A merged run keeps three. The later key wins only if it is greater, or the first NaN.
// CHECK-LABEL: @best_three(
// CHECK-NEXT:    %[[THREE:\w+]] = arith.constant 3 : index
// CHECK:         cf.assert %{{\w+}}, "the axis has fewer elements than are asked for"
// CHECK:         graph.parallel %{{\w+}} in m {
// CHECK-NEXT:      %keys = graph.alloc : !graph.tensor<[2, n], f32>
// CHECK-NEXT:      %places = graph.alloc : !graph.tensor<[2, n], index>
// CHECK:           scf.for %run =
// CHECK:             arith.minsi %width, %[[THREE]] : index
// CHECK:               %[[LEFT:\w+]] = graph.read %keys
// CHECK:               %[[RIGHT:\w+]] = graph.read %keys
// CHECK:               arith.cmpf ugt, %[[RIGHT]], %[[LEFT]] : f32
// CHECK-NEXT:          arith.cmpf oeq, %[[LEFT]], %[[LEFT]] : f32
// TT: ordered.mlir:{{\d+}}:3: the tenstorrent target cannot run graph.argsort: it cannot store integers
func.func @best_three(%x: !graph.tensor<[m, n], f32>) -> !graph.tensor<[m, 3], index> {
  %y = graph.argsort %x axis 1 first 3 descending
  func.return %y : !graph.tensor<[m, 3], index>
}

// CHECK-LABEL: @all_integers(
// CHECK-NOT:     cf.assert
// CHECK:         graph.parallel %{{\w+}} in 1 {
// CHECK:           %[[LEFT:\w+]] = graph.read %keys
// CHECK:           %[[RIGHT:\w+]] = graph.read %keys
// CHECK:           arith.cmpi sgt, %[[LEFT]], %[[RIGHT]] : i32
func.func @all_integers(%x: !graph.tensor<[n], i32>) -> !graph.tensor<[n], index> {
  %y = graph.argsort %x axis 0 first n
  func.return %y : !graph.tensor<[n], index>
}

// RUN: kopt %s -p linalg-to-graph | filecheck %s

#rows = {
  indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i)>],
  iterator_types = ["parallel", "reduction"]
}

// Nothing is left of a result that is never used.
// CHECK-LABEL: @dead_index
// CHECK-NEXT:    %[[PEAK:.*]] = graph.reduce max %x[i, j] -> [i]
// CHECK-NEXT:    func.return %[[PEAK]]
func.func @dead_index(%x: tensor<4x?xf32>) -> (tensor<4xf32>) {
  %lowest = arith.constant dense<0xFF800000> : tensor<4xf32>
  %zeros = arith.constant dense<0> : tensor<4xi64>
  %r:2 = linalg.generic #rows ins(%x : tensor<4x?xf32>) outs(%lowest, %zeros : tensor<4xf32>, tensor<4xi64>) {
  ^bb0(%a: f32, %peak: f32, %where: i64):
    %j = linalg.index 1 : index
    %here = arith.index_cast %j : index to i64
    %new = arith.maximumf %a, %peak : f32
    %is_new = arith.cmpf ogt, %a, %peak : f32
    %at = arith.select %is_new, %here, %where : i64
    linalg.yield %new, %at : f32, i64
  } -> (tensor<4xf32>, tensor<4xi64>)
  func.return %r#0 : tensor<4xf32>
}

// The index needs the maximum, although that is not returned.
// CHECK-LABEL: @first
// CHECK-NOT:     scf.for
// CHECK:         graph.reduce max
// CHECK:         arith.cmpf oeq
// CHECK:         graph.reduce min
func.func @first(%x: tensor<4x?xf32>) -> (tensor<4xi64>) {
  %lowest = arith.constant dense<0xFF800000> : tensor<4xf32>
  %zeros = arith.constant dense<0> : tensor<4xi64>
  %r:2 = linalg.generic #rows ins(%x : tensor<4x?xf32>) outs(%lowest, %zeros : tensor<4xf32>, tensor<4xi64>) {
  ^bb0(%a: f32, %peak: f32, %where: i64):
    %j = linalg.index 1 : index
    %here = arith.index_cast %j : index to i64
    %is_new = arith.cmpf ogt, %a, %peak : f32
    %new = arith.select %is_new, %a, %peak : f32
    %at = arith.select %is_new, %here, %where : i64
    linalg.yield %new, %at : f32, i64
  } -> (tensor<4xf32>, tensor<4xi64>)
  func.return %r#1 : tensor<4xi64>
}

// Here the last of equal elements wins.
// CHECK-LABEL: @last
// CHECK-NOT:     scf.for
// CHECK:         graph.reduce max
// CHECK:         arith.cmpf oeq
// CHECK:         graph.reduce max
func.func @last(%x: tensor<4x?xf32>) -> (tensor<4xi64>) {
  %lowest = arith.constant dense<0xFF800000> : tensor<4xf32>
  %zeros = arith.constant dense<0> : tensor<4xi64>
  %r:2 = linalg.generic #rows ins(%x : tensor<4x?xf32>) outs(%lowest, %zeros : tensor<4xf32>, tensor<4xi64>) {
  ^bb0(%a: f32, %peak: f32, %where: i64):
    %j = linalg.index 1 : index
    %here = arith.index_cast %j : index to i64
    %is_new = arith.cmpf oge, %a, %peak : f32
    %new = arith.select %is_new, %a, %peak : f32
    %at = arith.select %is_new, %here, %where : i64
    linalg.yield %new, %at : f32, i64
  } -> (tensor<4xf32>, tensor<4xi64>)
  func.return %r#1 : tensor<4xi64>
}

// This one takes a NaN, and then whatever follows it.
// CHECK-LABEL: @restarts
// CHECK-NOT:     graph.reduce
// CHECK:         scf.for
func.func @restarts(%x: tensor<4x?xf32>) -> (tensor<4xi64>) {
  %lowest = arith.constant dense<0xFF800000> : tensor<4xf32>
  %zeros = arith.constant dense<0> : tensor<4xi64>
  %r:2 = linalg.generic #rows ins(%x : tensor<4x?xf32>) outs(%lowest, %zeros : tensor<4xf32>, tensor<4xi64>) {
  ^bb0(%a: f32, %peak: f32, %where: i64):
    %j = linalg.index 1 : index
    %here = arith.index_cast %j : index to i64
    %is_new = arith.cmpf ugt, %a, %peak : f32
    %new = arith.select %is_new, %a, %peak : f32
    %at = arith.select %is_new, %here, %where : i64
    linalg.yield %new, %at : f32, i64
  } -> (tensor<4xf32>, tensor<4xi64>)
  func.return %r#1 : tensor<4xi64>
}

// An unused result stays if another reads its total.
// CHECK-LABEL: @reads_the_index
// CHECK:         scf.for
// CHECK:           arith.sitofp
func.func @reads_the_index(%x: tensor<4x?xf32>) -> (tensor<4xf32>) {
  %lowest = arith.constant dense<0xFF800000> : tensor<4xf32>
  %zeros = arith.constant dense<0> : tensor<4xi64>
  %r:2 = linalg.generic #rows ins(%x : tensor<4x?xf32>) outs(%lowest, %zeros : tensor<4xf32>, tensor<4xi64>) {
  ^bb0(%a: f32, %peak: f32, %where: i64):
    %j = linalg.index 1 : index
    %here = arith.index_cast %j : index to i64
    %count = arith.sitofp %where : i64 to f32
    %sum = arith.addf %a, %count : f32
    %new = arith.maximumf %sum, %peak : f32
    %is_new = arith.cmpf ogt, %a, %peak : f32
    %at = arith.select %is_new, %here, %where : i64
    linalg.yield %new, %at : f32, i64
  } -> (tensor<4xf32>, tensor<4xi64>)
  func.return %r#0 : tensor<4xf32>
}

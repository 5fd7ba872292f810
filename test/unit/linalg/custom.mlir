#map = affine_map<(d0, d1, d2) -> (d0, d2)>
#map1 = affine_map<(d0, d1, d2) -> (d1, d2)>
#map2 = affine_map<(d0, d1, d2) -> (d0, d1)>
#map3 = affine_map<(d0, d1) -> (d0, d1)>
#map4 = affine_map<(d0, d1) -> (d0)>
#map5 = affine_map<(d0, d1, d2) -> (d0)>
module {
  func.func @attention(%arg0: tensor<?x?xf32>, %arg1: tensor<?x?xf32>, %arg2: tensor<?x?xf32>) -> tensor<?x?xf32> {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant 0xFF800000 : f32
    %dim = tensor.dim %arg0, %c0 : tensor<?x?xf32>
    %dim_1 = tensor.dim %arg1, %c0 : tensor<?x?xf32>
    %dim_2 = tensor.dim %arg2, %c1 : tensor<?x?xf32>
    %0 = tensor.empty(%dim, %dim_1) : tensor<?x?xf32>
    %1 = tensor.empty(%dim) : tensor<?xf32>
    %2 = tensor.empty(%dim, %dim_2) : tensor<?x?xf32>
    %3 = linalg.fill ins(%cst : f32) outs(%0 : tensor<?x?xf32>) -> tensor<?x?xf32>
    %4 = linalg.generic {indexing_maps = [#map, #map1, #map2], iterator_types = ["parallel", "parallel", "reduction"]} ins(%arg0, %arg1 : tensor<?x?xf32>, tensor<?x?xf32>) outs(%3 : tensor<?x?xf32>) {
    ^bb0(%in: f32, %in_3: f32, %out: f32):
      %cst_4 = arith.constant 5.000000e-01 : f32
      %11 = arith.mulf %in, %in_3 : f32
      %12 = arith.mulf %11, %cst_4 : f32
      %13 = arith.addf %out, %12 : f32
      linalg.yield %13 : f32
    } -> tensor<?x?xf32>
    %5 = linalg.fill ins(%cst_0 : f32) outs(%1 : tensor<?xf32>) -> tensor<?xf32>
    %6 = linalg.generic {indexing_maps = [#map3, #map4], iterator_types = ["parallel", "reduction"]} ins(%4 : tensor<?x?xf32>) outs(%5 : tensor<?xf32>) {
    ^bb0(%in: f32, %out: f32):
      %11 = arith.maximumf %in, %out : f32
      linalg.yield %11 : f32
    } -> tensor<?xf32>
    %7 = linalg.fill ins(%cst : f32) outs(%1 : tensor<?xf32>) -> tensor<?xf32>
    %8:2 = linalg.generic {indexing_maps = [#map3, #map4, #map3, #map4], iterator_types = ["parallel", "reduction"]} ins(%4, %6 : tensor<?x?xf32>, tensor<?xf32>) outs(%0, %7 : tensor<?x?xf32>, tensor<?xf32>) {
    ^bb0(%in: f32, %in_3: f32, %out: f32, %out_4: f32):
      %11 = arith.subf %in, %in_3 : f32
      %12 = math.exp %11 : f32
      %13 = arith.addf %12, %out_4 : f32
      linalg.yield %12, %13 : f32, f32
    } -> (tensor<?x?xf32>, tensor<?xf32>)
    %9 = linalg.fill ins(%cst : f32) outs(%2 : tensor<?x?xf32>) -> tensor<?x?xf32>
    %10 = linalg.generic {indexing_maps = [#map2, #map5, #map1, #map], iterator_types = ["parallel", "reduction", "parallel"]} ins(%8#0, %8#1, %arg2 : tensor<?x?xf32>, tensor<?xf32>, tensor<?x?xf32>) outs(%9 : tensor<?x?xf32>) {
    ^bb0(%in: f32, %in_3: f32, %in_4: f32, %out: f32):
      %11 = arith.divf %in, %in_3 : f32
      %12 = math.fma %11, %in_4, %out : f32
      linalg.yield %12 : f32
    } -> tensor<?x?xf32>
    return %10 : tensor<?x?xf32>
  }
}

// -----
#map = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map1 = affine_map<(d0, d1, d2) -> (d0, d1, 0)>
module {
  func.func @causal_attention(%arg0: tensor<2x70x8xf16>, %arg1: tensor<2x70x8xf16>, %arg2: tensor<2x70x8xf16>) -> tensor<2x70x8xf32> {
    %cst = arith.constant 0xFF800000 : f32
    %cst_0 = arith.constant dense<0.000000e+00> : tensor<2x70x70xf32>
    %cst_1 = arith.constant dense<0x7FC00000> : tensor<2x70x1xf32>
    %cst_2 = arith.constant dense<0.000000e+00> : tensor<2x70xf32>
    %cst_3 = arith.constant dense<0.000000e+00> : tensor<2x70x8xf32>
    %0 = tensor.empty() : tensor<2x70x70xf32>
    %1 = tensor.empty() : tensor<2x8x70xf16>
    %transposed = linalg.transpose ins(%arg1 : tensor<2x70x8xf16>) outs(%1 : tensor<2x8x70xf16>) permutation = [0, 2, 1] 
    %2 = linalg.batch_matmul ins(%arg0, %transposed : tensor<2x70x8xf16>, tensor<2x8x70xf16>) outs(%cst_0 : tensor<2x70x70xf32>) -> tensor<2x70x70xf32>
    %3 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel", "parallel", "parallel"]} outs(%2 : tensor<2x70x70xf32>) {
    ^bb0(%out: f32):
      %8 = linalg.index 1 : index
      %9 = linalg.index 2 : index
      %10 = arith.cmpi sle, %9, %8 : index
      %11 = arith.select %10, %out, %cst : f32
      linalg.yield %11 : f32
    } -> tensor<2x70x70xf32>
    %4 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "reduction"]} ins(%3 : tensor<2x70x70xf32>) outs(%cst_1 : tensor<2x70x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %8 = arith.maxnumf %in, %out : f32
      linalg.yield %8 : f32
    } -> tensor<2x70x1xf32>
    %5 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%3, %4 : tensor<2x70x70xf32>, tensor<2x70x1xf32>) outs(%0 : tensor<2x70x70xf32>) {
    ^bb0(%in: f32, %in_4: f32, %out: f32):
      %8 = arith.subf %in, %in_4 : f32
      %9 = math.exp %8 fastmath<fast> : f32
      linalg.yield %9 : f32
    } -> tensor<2x70x70xf32>
    %reduced = linalg.reduce { arith.addf } ins(%5 : tensor<2x70x70xf32>) outs(%cst_2 : tensor<2x70xf32>) dimensions = [2] 
    %broadcasted = linalg.broadcast ins(%reduced : tensor<2x70xf32>) outs(%0 : tensor<2x70x70xf32>) dimensions = [2] 
    %6 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%5, %broadcasted : tensor<2x70x70xf32>, tensor<2x70x70xf32>) outs(%0 : tensor<2x70x70xf32>) {
    ^bb0(%in: f32, %in_4: f32, %out: f32):
      %8 = arith.divf %in, %in_4 : f32
      linalg.yield %8 : f32
    } -> tensor<2x70x70xf32>
    %7 = linalg.batch_matmul ins(%6, %arg2 : tensor<2x70x70xf32>, tensor<2x70x8xf16>) outs(%cst_3 : tensor<2x70x8xf32>) -> tensor<2x70x8xf32>
    return %7 : tensor<2x70x8xf32>
  }
}

// -----
module {
  func.func @layouts(%arg0: tensor<?x3x?xf64>, %arg1: tensor<?xf64>, %arg2: f64) -> (tensor<3x?x?xf64>, tensor<?x3x?xf64>, tensor<?x3x?xf64>, tensor<?x?x?xf64>) {
    %c0 = arith.constant 0 : index
    %c2 = arith.constant 2 : index
    %dim = tensor.dim %arg0, %c0 : tensor<?x3x?xf64>
    %dim_0 = tensor.dim %arg0, %c2 : tensor<?x3x?xf64>
    %0 = tensor.empty(%dim_0, %dim) : tensor<3x?x?xf64>
    %transposed = linalg.transpose ins(%arg0 : tensor<?x3x?xf64>) outs(%0 : tensor<3x?x?xf64>) permutation = [1, 2, 0] 
    %broadcasted = linalg.broadcast ins(%arg1 : tensor<?xf64>) outs(%arg0 : tensor<?x3x?xf64>) dimensions = [1, 2] 
    %1 = linalg.fill ins(%arg2 : f64) outs(%arg0 : tensor<?x3x?xf64>) -> tensor<?x3x?xf64>
    %cast = tensor.cast %arg0 : tensor<?x3x?xf64> to tensor<?x?x?xf64>
    return %transposed, %broadcasted, %1, %cast : tensor<3x?x?xf64>, tensor<?x3x?xf64>, tensor<?x3x?xf64>, tensor<?x?x?xf64>
  }
}

// -----
#map = affine_map<(d0, d1, d2) -> (d0, d2)>
#map1 = affine_map<(d0, d1, d2) -> (d1, d2)>
#map2 = affine_map<(d0, d1, d2) -> (d0, d1)>
module {
  func.func @products(%arg0: tensor<?x?xbf16>, %arg1: tensor<?x?xbf16>, %arg2: tensor<5x7xi8>) -> (tensor<?x?xbf16>, tensor<5x5xi32>, tensor<5x5xi32>) {
    %0 = linalg.matmul ins(%arg0, %arg0 : tensor<?x?xbf16>, tensor<?x?xbf16>) outs(%arg1 : tensor<?x?xbf16>) -> tensor<?x?xbf16>
    %cst = arith.constant dense<1> : tensor<5x5xi32>
    %1 = linalg.matmul indexing_maps = [#map, #map1, #map2] ins(%arg2, %arg2 : tensor<5x7xi8>, tensor<5x7xi8>) outs(%cst : tensor<5x5xi32>) -> tensor<5x5xi32>
    %2 = linalg.matmul indexing_maps = [#map, #map1, #map2] {cast = #linalg.type_fn<cast_unsigned>} ins(%arg2, %arg2 : tensor<5x7xi8>, tensor<5x7xi8>) outs(%cst : tensor<5x5xi32>) -> tensor<5x5xi32>
    return %0, %1, %2 : tensor<?x?xbf16>, tensor<5x5xi32>, tensor<5x5xi32>
  }
}

// -----
module {
  func.func @float_reductions(%arg0: tensor<?x?xf32>, %arg1: tensor<?xf32>) -> (tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<?xf32>) {
    %reduced = linalg.reduce { arith.maximumf } ins(%arg0 : tensor<?x?xf32>) outs(%arg1 : tensor<?xf32>) dimensions = [1] 
    %reduced_0 = linalg.reduce { arith.maxnumf } ins(%arg0 : tensor<?x?xf32>) outs(%arg1 : tensor<?xf32>) dimensions = [1] 
    %reduced_1 = linalg.reduce { arith.minnumf } ins(%arg0 : tensor<?x?xf32>) outs(%arg1 : tensor<?xf32>) dimensions = [1] 
    %reduced_2 = linalg.reduce { arith.subf } ins(%arg0 : tensor<?x?xf32>) outs(%arg1 : tensor<?xf32>) dimensions = [1] 
    %reduced_3:2 = linalg.reduce ins(%arg0, %arg0 : tensor<?x?xf32>, tensor<?x?xf32>) outs(%arg1, %arg1 : tensor<?xf32>, tensor<?xf32>) dimensions = [1] 
      (%in: f32, %in_5: f32, %init: f32, %init_6: f32) {
        %0 = arith.cmpf olt, %in, %init : f32
        %1 = arith.select %0, %in, %init : f32
        %cst = arith.constant 1.000000e+00 : f32
        %2 = arith.addf %init_6, %cst : f32
        linalg.yield %1, %2 : f32, f32
      }
    %reduced_4 = linalg.reduce ins(%arg0 : tensor<?x?xf32>) outs(%arg1 : tensor<?xf32>) dimensions = [1] 
      (%in: f32, %init: f32) {
        %cst = arith.constant 5.000000e-01 : f32
        %0 = arith.mulf %init, %cst : f32
        %1 = arith.addf %0, %in : f32
        linalg.yield %1 : f32
      }
    return %reduced, %reduced_0, %reduced_1, %reduced_2, %reduced_3#0, %reduced_3#1, %reduced_4 : tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<?xf32>
  }
}

// -----
#map = affine_map<(d0, d1) -> (d0, d1)>
#map1 = affine_map<(d0, d1) -> (d1)>
module {
  func.func @integer_reductions(%arg0: tensor<?x4xi8>) -> (tensor<4xi8>, tensor<4xi8>, tensor<4xi1>, tensor<4xi1>, tensor<4xi1>) {
    %cst = arith.constant dense<3> : tensor<4xi8>
    %cst_0 = arith.constant dense<true> : tensor<4xi1>
    %cst_1 = arith.constant dense<false> : tensor<4xi1>
    %0:5 = linalg.generic {indexing_maps = [#map, #map1, #map1, #map1, #map1, #map1], iterator_types = ["reduction", "parallel"]} ins(%arg0 : tensor<?x4xi8>) outs(%cst, %cst, %cst_0, %cst_1, %cst_1 : tensor<4xi8>, tensor<4xi8>, tensor<4xi1>, tensor<4xi1>, tensor<4xi1>) {
    ^bb0(%in: i8, %out: i8, %out_2: i8, %out_3: i1, %out_4: i1, %out_5: i1):
      %1 = arith.addi %out, %in : i8
      %2 = arith.minsi %in, %out_2 : i8
      %3 = arith.trunci %in : i8 to i1
      %4 = arith.andi %out_3, %3 : i1
      %5 = arith.ori %3, %out_4 : i1
      %6 = arith.xori %out_5, %3 : i1
      linalg.yield %1, %2, %4, %5, %6 : i8, i8, i1, i1, i1
    } -> (tensor<4xi8>, tensor<4xi8>, tensor<4xi1>, tensor<4xi1>, tensor<4xi1>)
    return %0#0, %0#1, %0#2, %0#3, %0#4 : tensor<4xi8>, tensor<4xi8>, tensor<4xi1>, tensor<4xi1>, tensor<4xi1>
  }
}

// -----
#map = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map1 = affine_map<(d0, d1, d2) -> (d1)>
module {
  func.func @argmax(%arg0: tensor<?x5x3xf16>) -> (tensor<5xf16>, tensor<5xi64>) {
    %cst = arith.constant dense<0xFC00> : tensor<5xf16>
    %cst_0 = arith.constant dense<-1> : tensor<5xi64>
    %c3 = arith.constant 3 : index
    %0:2 = linalg.generic {indexing_maps = [#map, #map1, #map1], iterator_types = ["reduction", "parallel", "reduction"]} ins(%arg0 : tensor<?x5x3xf16>) outs(%cst, %cst_0 : tensor<5xf16>, tensor<5xi64>) {
    ^bb0(%in: f16, %out: f16, %out_1: i64):
      %1 = linalg.index 0 : index
      %2 = linalg.index 2 : index
      %3 = arith.muli %1, %c3 : index
      %4 = arith.addi %3, %2 overflow<nsw> : index
      %5 = arith.index_cast %4 : index to i64
      %6 = arith.cmpf ogt, %in, %out : f16
      %7 = arith.maximumf %in, %out : f16
      %8 = arith.select %6, %5, %out_1 : i64
      linalg.yield %7, %8 : f16, i64
    } -> (tensor<5xf16>, tensor<5xi64>)
    return %0#0, %0#1 : tensor<5xf16>, tensor<5xi64>
  }
}

// -----
#map = affine_map<(d0) -> (0, d0)>
#map1 = affine_map<(d0) -> (d0)>
#map2 = affine_map<(d0, d1) -> (d0 * 2 + d1)>
#map3 = affine_map<(d0, d1) -> (d1, d1)>
#map4 = affine_map<(d0, d1) -> (d0)>
module {
  func.func @windows(%arg0: tensor<?xf32>, %arg1: tensor<3x3xf32>, %arg2: tensor<1x?xf32>) -> tensor<?xf32> {
    %c1 = arith.constant 1 : index
    %dim = tensor.dim %arg2, %c1 : tensor<1x?xf32>
    %0 = tensor.empty(%dim) : tensor<?xf32>
    %1 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel"]} ins(%arg2 : tensor<1x?xf32>) outs(%0 : tensor<?xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<?xf32>
    %2 = linalg.generic {indexing_maps = [#map2, #map3, #map4], iterator_types = ["parallel", "reduction"]} ins(%arg0, %arg1 : tensor<?xf32>, tensor<3x3xf32>) outs(%1 : tensor<?xf32>) {
    ^bb0(%in: f32, %in_0: f32, %out: f32):
      %3 = arith.mulf %in, %in_0 : f32
      %4 = arith.addf %3, %out : f32
      linalg.yield %4 : f32
    } -> tensor<?xf32>
    return %2 : tensor<?xf32>
  }
}

// -----
#map = affine_map<(d0) -> (d0)>
#map1 = affine_map<(d0) -> ()>
module {
  func.func @scalars(%arg0: tensor<?xf32>, %arg1: tensor<?xi32>, %arg2: i32) -> (tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<?xi32>, tensor<?xi32>, tensor<?xi32>) {
    %c0 = arith.constant 0 : index
    %dim = tensor.dim %arg0, %c0 : tensor<?xf32>
    %0 = arith.index_cast %dim : index to i64
    %1 = arith.sitofp %0 : i64 to f32
    %2:6 = linalg.generic {indexing_maps = [#map, #map, #map1, #map, #map, #map, #map, #map, #map], iterator_types = ["parallel"]} ins(%arg0, %arg1, %arg2 : tensor<?xf32>, tensor<?xi32>, i32) outs(%arg0, %arg0, %arg0, %arg1, %arg1, %arg1 : tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<?xi32>, tensor<?xi32>, tensor<?xi32>) {
    ^bb0(%in: f32, %in_0: i32, %in_1: i32, %out: f32, %out_2: f32, %out_3: f32, %out_4: i32, %out_5: i32, %out_6: i32):
      %3 = math.absf %in : f32
      %4 = math.rsqrt %3 : f32
      %5 = math.log2 %3 : f32
      %6 = math.log10 %3 : f32
      %7 = math.fma %5, %6, %4 : f32
      %8 = math.ceil %in : f32
      %9 = math.tan %8 : f32
      %10 = math.fpowi %9, %in_1 : f32, i32
      %11 = arith.truncf %in fastmath<contract> : f32 to bf16
      %12 = arith.extf %11 fastmath<contract> : bf16 to f32
      %13 = arith.divf %12, %1 : f32
      %14 = arith.divsi %in_0, %in_1 : i32
      %15 = arith.remsi %in_0, %in_1 : i32
      %16 = arith.ceildivsi %in_0, %in_1 : i32
      %17 = math.absi %16 : i32
      %18 = arith.trunci %in_0 : i32 to i1
      %19 = arith.extsi %18 : i1 to i32
      %20 = arith.addi %17, %19 : i32
      linalg.yield %7, %10, %13, %14, %15, %20 : f32, f32, f32, i32, i32, i32
    } -> (tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<?xi32>, tensor<?xi32>, tensor<?xi32>)
    return %2#0, %2#1, %2#2, %2#3, %2#4, %2#5 : tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<?xi32>, tensor<?xi32>, tensor<?xi32>
  }
}


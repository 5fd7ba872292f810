#map = affine_map<(d0, d1, d2) -> (d0, d1)>
#map1 = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map2 = affine_map<(d0, d1, d2) -> (d0, d1, 0)>
#map3 = affine_map<(d0, d1, d2) -> (d2)>
#map4 = affine_map<()[s0] -> (s0 * 5)>
#map5 = affine_map<(d0, d1) -> (d0, d1)>
#map6 = affine_map<(d0, d1) -> (d1)>
#map7 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
#map8 = affine_map<(d0) -> (d0)>
#map9 = affine_map<(d0, d1) -> (0, d1)>
#map10 = affine_map<(d0, d1) -> (d0, 0)>
#map11 = affine_map<(d0, d1) -> ()>
#map12 = affine_map<()[s0] -> (s0 * 2)>
#map13 = affine_map<(d0, d1, d2, d3) -> (d2, d3)>
#map14 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2)>
#map15 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, 0)>
#map16 = affine_map<(d0, d1, d2, d3) -> ()>
#map17 = affine_map<(d0, d1, d2) -> (d1, d2)>
module {
  func.func @main(%arg0: tensor<?x5xi64>) -> tensor<?x5x8xf32> {
    %c0_i64 = arith.constant 0 : i64
    %c1 = arith.constant 1 : index
    %c0 = arith.constant 0 : index
    %c5 = arith.constant 5 : index
    %c11 = arith.constant 11 : index
    %c2 = arith.constant 2 : index
    %cst = arith.constant 0.000000e+00 : f64
    %cst_0 = arith.constant 0.000000e+00 : f32
    %cst_1 = arith.constant 0xFF800000 : f32
    %true = arith.constant true
    %cst_2 = arith.constant 1.000000e+00 : f32
    %cst_3 = arith.constant 5.000000e-01 : f32
    %cst_4 = arith.constant dense<0.000000e+00> : tensor<f32>
    %cst_5 = arith.constant dense<0xFF800000> : tensor<f32>
    %cst_6 = arith.constant dense<true> : tensor<5x5xi1>
    %cst_7 = arith.constant dense_resource<torch_tensor_8_torch.float32_2> : tensor<8xf32>
    %cst_8 = arith.constant dense_resource<torch_tensor_8_8_torch.float32> : tensor<8x8xf32>
    %cst_9 = arith.constant 0xFFF0000000000000 : f64
    %cst_10 = arith.constant 0.70710678118654757 : f64
    %cst_11 = arith.constant dense_resource<torch_tensor_24_torch.float32> : tensor<24xf32>
    %cst_12 = arith.constant dense_resource<torch_tensor_24_8_torch.float32> : tensor<24x8xf32>
    %cst_13 = arith.constant dense_resource<torch_tensor_8_torch.float32_1> : tensor<8xf32>
    %cst_14 = arith.constant dense_resource<torch_tensor_8_torch.float32> : tensor<8xf32>
    %cst_15 = arith.constant 1.000000e-05 : f64
    %cst_16 = arith.constant dense_resource<torch_tensor_11_8_torch.float32> : tensor<11x8xf32>
    %cst_17 = arith.constant 8.000000e+00 : f64
    %cst_18 = arith.constant 8.000000e+00 : f32
    %cst_19 = arith.constant 1.41421354 : f32
    %dim = tensor.dim %arg0, %c0 : tensor<?x5xi64>
    %0 = arith.index_cast %dim : index to i64
    %1 = tensor.empty(%dim) : tensor<?x5x8xf32>
    %2 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%arg0 : tensor<?x5xi64>) outs(%1 : tensor<?x5x8xf32>) {
    ^bb0(%in: i64, %out: f32):
      %94 = arith.index_cast %in : i64 to index
      %95 = linalg.index 2 : index
      %96 = arith.cmpi slt, %94, %c11 : index
      cf.assert %96, "index must be smaller than dim size"
      %97 = arith.cmpi sge, %in, %c0_i64 : i64
      cf.assert %97, "index must be larger or equal to 0"
      %extracted = tensor.extract %cst_16[%94, %95] : tensor<11x8xf32>
      linalg.yield %extracted : f32
    } -> tensor<?x5x8xf32>
    %3 = tensor.empty(%dim) : tensor<?x5x8xf64>
    %4 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%2 : tensor<?x5x8xf32>) outs(%3 : tensor<?x5x8xf64>) {
    ^bb0(%in: f32, %out: f64):
      %94 = arith.extf %in : f32 to f64
      linalg.yield %94 : f64
    } -> tensor<?x5x8xf64>
    %5 = tensor.empty(%dim) : tensor<?x5x1xf64>
    %6 = linalg.fill ins(%cst : f64) outs(%5 : tensor<?x5x1xf64>) -> tensor<?x5x1xf64>
    %7 = linalg.generic {indexing_maps = [#map1, #map2], iterator_types = ["parallel", "parallel", "reduction"]} ins(%4 : tensor<?x5x8xf64>) outs(%6 : tensor<?x5x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %94 = arith.addf %in, %out : f64
      linalg.yield %94 : f64
    } -> tensor<?x5x1xf64>
    %8 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%7 : tensor<?x5x1xf64>) outs(%5 : tensor<?x5x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %94 = arith.divf %in, %cst_17 : f64
      linalg.yield %94 : f64
    } -> tensor<?x5x1xf64>
    %9 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%4, %8 : tensor<?x5x8xf64>, tensor<?x5x1xf64>) outs(%3 : tensor<?x5x8xf64>) {
    ^bb0(%in: f64, %in_40: f64, %out: f64):
      %94 = arith.subf %in, %in_40 : f64
      linalg.yield %94 : f64
    } -> tensor<?x5x8xf64>
    %10 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%9, %9 : tensor<?x5x8xf64>, tensor<?x5x8xf64>) outs(%3 : tensor<?x5x8xf64>) {
    ^bb0(%in: f64, %in_40: f64, %out: f64):
      %94 = arith.mulf %in, %in_40 : f64
      linalg.yield %94 : f64
    } -> tensor<?x5x8xf64>
    %11 = linalg.generic {indexing_maps = [#map1, #map2], iterator_types = ["parallel", "parallel", "reduction"]} ins(%10 : tensor<?x5x8xf64>) outs(%6 : tensor<?x5x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %94 = arith.addf %in, %out : f64
      linalg.yield %94 : f64
    } -> tensor<?x5x1xf64>
    %12 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%11 : tensor<?x5x1xf64>) outs(%5 : tensor<?x5x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %94 = arith.divf %in, %cst_17 : f64
      linalg.yield %94 : f64
    } -> tensor<?x5x1xf64>
    %13 = tensor.empty(%dim) : tensor<?x5x1xf32>
    %14 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%12 : tensor<?x5x1xf64>) outs(%13 : tensor<?x5x1xf32>) {
    ^bb0(%in: f64, %out: f32):
      %94 = arith.truncf %in : f64 to f32
      linalg.yield %94 : f32
    } -> tensor<?x5x1xf32>
    %15 = linalg.fill ins(%cst_0 : f32) outs(%13 : tensor<?x5x1xf32>) -> tensor<?x5x1xf32>
    %16 = linalg.generic {indexing_maps = [#map1, #map2], iterator_types = ["parallel", "parallel", "reduction"]} ins(%2 : tensor<?x5x8xf32>) outs(%15 : tensor<?x5x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %94 = arith.addf %in, %out : f32
      linalg.yield %94 : f32
    } -> tensor<?x5x1xf32>
    %17 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%16 : tensor<?x5x1xf32>) outs(%13 : tensor<?x5x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %94 = arith.divf %in, %cst_18 : f32
      linalg.yield %94 : f32
    } -> tensor<?x5x1xf32>
    %18 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%14 : tensor<?x5x1xf32>) outs(%13 : tensor<?x5x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %94 = arith.truncf %cst_15 : f64 to f32
      %95 = arith.addf %in, %94 : f32
      linalg.yield %95 : f32
    } -> tensor<?x5x1xf32>
    %19 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%18 : tensor<?x5x1xf32>) outs(%13 : tensor<?x5x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %94 = math.rsqrt %in : f32
      linalg.yield %94 : f32
    } -> tensor<?x5x1xf32>
    %20 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%2, %17 : tensor<?x5x8xf32>, tensor<?x5x1xf32>) outs(%1 : tensor<?x5x8xf32>) {
    ^bb0(%in: f32, %in_40: f32, %out: f32):
      %94 = arith.subf %in, %in_40 : f32
      linalg.yield %94 : f32
    } -> tensor<?x5x8xf32>
    %21 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%20, %19 : tensor<?x5x8xf32>, tensor<?x5x1xf32>) outs(%1 : tensor<?x5x8xf32>) {
    ^bb0(%in: f32, %in_40: f32, %out: f32):
      %94 = arith.mulf %in, %in_40 : f32
      linalg.yield %94 : f32
    } -> tensor<?x5x8xf32>
    %22 = linalg.generic {indexing_maps = [#map1, #map3, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%21, %cst_14 : tensor<?x5x8xf32>, tensor<8xf32>) outs(%1 : tensor<?x5x8xf32>) {
    ^bb0(%in: f32, %in_40: f32, %out: f32):
      %94 = arith.mulf %in, %in_40 : f32
      linalg.yield %94 : f32
    } -> tensor<?x5x8xf32>
    %23 = linalg.generic {indexing_maps = [#map1, #map3, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%22, %cst_13 : tensor<?x5x8xf32>, tensor<8xf32>) outs(%1 : tensor<?x5x8xf32>) {
    ^bb0(%in: f32, %in_40: f32, %out: f32):
      %94 = arith.addf %in, %in_40 : f32
      linalg.yield %94 : f32
    } -> tensor<?x5x8xf32>
    %collapsed = tensor.collapse_shape %23 [[0, 1], [2]] : tensor<?x5x8xf32> into tensor<?x8xf32>
    %24 = tensor.empty() : tensor<8x24xf32>
    %transposed = linalg.transpose ins(%cst_12 : tensor<24x8xf32>) outs(%24 : tensor<8x24xf32>) permutation = [1, 0] 
    %25 = affine.apply #map4()[%dim]
    %26 = tensor.empty(%25) : tensor<?x24xf32>
    %27 = linalg.fill ins(%cst_0 : f32) outs(%26 : tensor<?x24xf32>) -> tensor<?x24xf32>
    %28 = linalg.matmul ins(%collapsed, %transposed : tensor<?x8xf32>, tensor<8x24xf32>) outs(%27 : tensor<?x24xf32>) -> tensor<?x24xf32>
    %29 = linalg.generic {indexing_maps = [#map5, #map6, #map5], iterator_types = ["parallel", "parallel"]} ins(%28, %cst_11 : tensor<?x24xf32>, tensor<24xf32>) outs(%26 : tensor<?x24xf32>) {
    ^bb0(%in: f32, %in_40: f32, %out: f32):
      %94 = arith.addf %in, %in_40 : f32
      linalg.yield %94 : f32
    } -> tensor<?x24xf32>
    %30 = arith.divsi %25, %c5 : index
    %expanded = tensor.expand_shape %29 [[0, 1], [2]] output_shape [%30, 5, 24] : tensor<?x24xf32> into tensor<?x5x24xf32>
    %extracted_slice = tensor.extract_slice %expanded[0, 0, 0] [%30, 5, 8] [1, 1, 1] : tensor<?x5x24xf32> to tensor<?x5x8xf32>
    %extracted_slice_20 = tensor.extract_slice %expanded[0, 0, 8] [%30, 5, 8] [1, 1, 1] : tensor<?x5x24xf32> to tensor<?x5x8xf32>
    %extracted_slice_21 = tensor.extract_slice %expanded[0, 0, 16] [%30, 5, 8] [1, 1, 1] : tensor<?x5x24xf32> to tensor<?x5x8xf32>
    %expanded_22 = tensor.expand_shape %extracted_slice [[0], [1], [2, 3]] output_shape [%30, 5, 2, 4] : tensor<?x5x8xf32> into tensor<?x5x2x4xf32>
    %31 = tensor.empty(%30) : tensor<?x2x5x4xf32>
    %transposed_23 = linalg.transpose ins(%expanded_22 : tensor<?x5x2x4xf32>) outs(%31 : tensor<?x2x5x4xf32>) permutation = [0, 2, 1, 3] 
    %expanded_24 = tensor.expand_shape %extracted_slice_20 [[0], [1], [2, 3]] output_shape [%30, 5, 2, 4] : tensor<?x5x8xf32> into tensor<?x5x2x4xf32>
    %expanded_25 = tensor.expand_shape %extracted_slice_21 [[0], [1], [2, 3]] output_shape [%30, 5, 2, 4] : tensor<?x5x8xf32> into tensor<?x5x2x4xf32>
    %transposed_26 = linalg.transpose ins(%expanded_25 : tensor<?x5x2x4xf32>) outs(%31 : tensor<?x2x5x4xf32>) permutation = [0, 2, 1, 3] 
    %32 = linalg.generic {indexing_maps = [#map7, #map7], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%transposed_23 : tensor<?x2x5x4xf32>) outs(%31 : tensor<?x2x5x4xf32>) {
    ^bb0(%in: f32, %out: f32):
      %94 = arith.truncf %cst_10 : f64 to f32
      %95 = arith.mulf %in, %94 : f32
      linalg.yield %95 : f32
    } -> tensor<?x2x5x4xf32>
    %33 = tensor.empty() : tensor<5xi64>
    %34 = linalg.generic {indexing_maps = [#map8], iterator_types = ["parallel"]} outs(%33 : tensor<5xi64>) {
    ^bb0(%out: i64):
      %94 = linalg.index 0 : index
      %95 = arith.index_cast %94 : index to i64
      linalg.yield %95 : i64
    } -> tensor<5xi64>
    %expanded_27 = tensor.expand_shape %34 [[0, 1]] output_shape [1, 5] : tensor<5xi64> into tensor<1x5xi64>
    %expanded_28 = tensor.expand_shape %34 [[0, 1]] output_shape [5, 1] : tensor<5xi64> into tensor<5x1xi64>
    %35 = tensor.empty() : tensor<5x5xi64>
    %36 = linalg.generic {indexing_maps = [#map9, #map10, #map5], iterator_types = ["parallel", "parallel"]} ins(%expanded_27, %expanded_28 : tensor<1x5xi64>, tensor<5x1xi64>) outs(%35 : tensor<5x5xi64>) {
    ^bb0(%in: i64, %in_40: i64, %out: i64):
      %94 = arith.subi %in, %in_40 : i64
      linalg.yield %94 : i64
    } -> tensor<5x5xi64>
    %37 = tensor.empty() : tensor<5x5xi1>
    %38 = linalg.generic {indexing_maps = [#map5, #map5], iterator_types = ["parallel", "parallel"]} ins(%36 : tensor<5x5xi64>) outs(%37 : tensor<5x5xi1>) {
    ^bb0(%in: i64, %out: i1):
      %94 = arith.cmpi sle, %in, %c0_i64 : i64
      linalg.yield %94 : i1
    } -> tensor<5x5xi1>
    %39 = linalg.generic {indexing_maps = [#map5, #map5, #map5], iterator_types = ["parallel", "parallel"]} ins(%38, %cst_6 : tensor<5x5xi1>, tensor<5x5xi1>) outs(%37 : tensor<5x5xi1>) {
    ^bb0(%in: i1, %in_40: i1, %out: i1):
      %94 = arith.andi %in, %in_40 : i1
      linalg.yield %94 : i1
    } -> tensor<5x5xi1>
    %40 = tensor.empty() : tensor<5x5xf32>
    %41 = linalg.generic {indexing_maps = [#map5, #map11, #map11, #map5], iterator_types = ["parallel", "parallel"]} ins(%39, %cst_4, %cst_5 : tensor<5x5xi1>, tensor<f32>, tensor<f32>) outs(%40 : tensor<5x5xf32>) {
    ^bb0(%in: i1, %in_40: f32, %in_41: f32, %out: f32):
      %94 = arith.select %in, %in_40, %in_41 : f32
      linalg.yield %94 : f32
    } -> tensor<5x5xf32>
    %42 = tensor.empty(%30) : tensor<?x2x4x5xf32>
    %transposed_29 = linalg.transpose ins(%expanded_24 : tensor<?x5x2x4xf32>) outs(%42 : tensor<?x2x4x5xf32>) permutation = [0, 2, 3, 1] 
    %43 = linalg.generic {indexing_maps = [#map7, #map7], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%transposed_29 : tensor<?x2x4x5xf32>) outs(%42 : tensor<?x2x4x5xf32>) {
    ^bb0(%in: f32, %out: f32):
      %94 = arith.truncf %cst_10 : f64 to f32
      %95 = arith.mulf %in, %94 : f32
      linalg.yield %95 : f32
    } -> tensor<?x2x4x5xf32>
    %44 = arith.cmpi sge, %0, %c0_i64 : i64
    cf.assert %44, "unimplemented: dynamic negative broadcast sizes"
    %45 = tensor.empty(%dim) : tensor<?x2x5x4xf32>
    %46 = linalg.generic {indexing_maps = [#map7], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} outs(%45 : tensor<?x2x5x4xf32>) {
    ^bb0(%out: f32):
      %94 = linalg.index 0 : index
      %95 = linalg.index 1 : index
      %96 = linalg.index 2 : index
      %97 = linalg.index 3 : index
      %98 = arith.cmpi eq, %30, %c1 : index
      %99 = arith.select %98, %c0, %94 : index
      %extracted = tensor.extract %32[%99, %95, %96, %97] : tensor<?x2x5x4xf32>
      linalg.yield %extracted : f32
    } -> tensor<?x2x5x4xf32>
    %collapsed_30 = tensor.collapse_shape %46 [[0, 1], [2], [3]] : tensor<?x2x5x4xf32> into tensor<?x5x4xf32>
    cf.assert %44, "unimplemented: dynamic negative broadcast sizes"
    %47 = tensor.empty(%dim) : tensor<?x2x4x5xf32>
    %48 = linalg.generic {indexing_maps = [#map7], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} outs(%47 : tensor<?x2x4x5xf32>) {
    ^bb0(%out: f32):
      %94 = linalg.index 0 : index
      %95 = linalg.index 1 : index
      %96 = linalg.index 2 : index
      %97 = linalg.index 3 : index
      %98 = arith.cmpi eq, %30, %c1 : index
      %99 = arith.select %98, %c0, %94 : index
      %extracted = tensor.extract %43[%99, %95, %96, %97] : tensor<?x2x4x5xf32>
      linalg.yield %extracted : f32
    } -> tensor<?x2x4x5xf32>
    %collapsed_31 = tensor.collapse_shape %48 [[0, 1], [2], [3]] : tensor<?x2x4x5xf32> into tensor<?x4x5xf32>
    %49 = affine.apply #map12()[%dim]
    %50 = tensor.empty(%49) : tensor<?x5x5xf32>
    %51 = linalg.fill ins(%cst_0 : f32) outs(%50 : tensor<?x5x5xf32>) -> tensor<?x5x5xf32>
    %52 = linalg.batch_matmul ins(%collapsed_30, %collapsed_31 : tensor<?x5x4xf32>, tensor<?x4x5xf32>) outs(%51 : tensor<?x5x5xf32>) -> tensor<?x5x5xf32>
    %53 = arith.divsi %49, %c2 : index
    %expanded_32 = tensor.expand_shape %52 [[0, 1], [2], [3]] output_shape [%53, 2, 5, 5] : tensor<?x5x5xf32> into tensor<?x2x5x5xf32>
    %54 = tensor.empty(%53) : tensor<?x2x5x5xf32>
    %55 = linalg.generic {indexing_maps = [#map7, #map13, #map7], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded_32, %41 : tensor<?x2x5x5xf32>, tensor<5x5xf32>) outs(%54 : tensor<?x2x5x5xf32>) {
    ^bb0(%in: f32, %in_40: f32, %out: f32):
      %94 = arith.addf %in, %in_40 : f32
      linalg.yield %94 : f32
    } -> tensor<?x2x5x5xf32>
    %56 = tensor.empty(%53) : tensor<?x2x5xi64>
    %57 = linalg.fill ins(%c0_i64 : i64) outs(%56 : tensor<?x2x5xi64>) -> tensor<?x2x5xi64>
    %58 = tensor.empty(%53) : tensor<?x2x5xf32>
    %59 = linalg.fill ins(%cst_1 : f32) outs(%58 : tensor<?x2x5xf32>) -> tensor<?x2x5xf32>
    %60:2 = linalg.generic {indexing_maps = [#map7, #map14, #map14], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%55 : tensor<?x2x5x5xf32>) outs(%59, %57 : tensor<?x2x5xf32>, tensor<?x2x5xi64>) {
    ^bb0(%in: f32, %out: f32, %out_40: i64):
      %94 = linalg.index 3 : index
      %95 = arith.index_cast %94 : index to i64
      %96 = arith.maximumf %in, %out : f32
      %97 = arith.cmpf ogt, %in, %out : f32
      %98 = arith.select %97, %95, %out_40 : i64
      linalg.yield %96, %98 : f32, i64
    } -> (tensor<?x2x5xf32>, tensor<?x2x5xi64>)
    %expanded_33 = tensor.expand_shape %60#0 [[0], [1], [2, 3]] output_shape [%53, 2, 5, 1] : tensor<?x2x5xf32> into tensor<?x2x5x1xf32>
    %61 = linalg.generic {indexing_maps = [#map7, #map15, #map7], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%55, %expanded_33 : tensor<?x2x5x5xf32>, tensor<?x2x5x1xf32>) outs(%54 : tensor<?x2x5x5xf32>) {
    ^bb0(%in: f32, %in_40: f32, %out: f32):
      %94 = arith.subf %in, %in_40 : f32
      linalg.yield %94 : f32
    } -> tensor<?x2x5x5xf32>
    %62 = linalg.generic {indexing_maps = [#map7, #map7], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%61 : tensor<?x2x5x5xf32>) outs(%54 : tensor<?x2x5x5xf32>) {
    ^bb0(%in: f32, %out: f32):
      %94 = math.exp %in : f32
      linalg.yield %94 : f32
    } -> tensor<?x2x5x5xf32>
    %63 = tensor.empty(%53) : tensor<?x2x5x1xf32>
    %64 = linalg.fill ins(%cst_0 : f32) outs(%63 : tensor<?x2x5x1xf32>) -> tensor<?x2x5x1xf32>
    %65 = linalg.generic {indexing_maps = [#map7, #map15], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%62 : tensor<?x2x5x5xf32>) outs(%64 : tensor<?x2x5x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %94 = arith.addf %in, %out : f32
      linalg.yield %94 : f32
    } -> tensor<?x2x5x1xf32>
    %66 = linalg.generic {indexing_maps = [#map7, #map15, #map7], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%62, %65 : tensor<?x2x5x5xf32>, tensor<?x2x5x1xf32>) outs(%54 : tensor<?x2x5x5xf32>) {
    ^bb0(%in: f32, %in_40: f32, %out: f32):
      %94 = arith.divf %in, %in_40 : f32
      linalg.yield %94 : f32
    } -> tensor<?x2x5x5xf32>
    %67 = tensor.empty(%53) : tensor<?x2x5x5xi1>
    %68 = linalg.generic {indexing_maps = [#map7, #map7], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%55 : tensor<?x2x5x5xf32>) outs(%67 : tensor<?x2x5x5xi1>) {
    ^bb0(%in: f32, %out: i1):
      %94 = arith.extf %in : f32 to f64
      %95 = arith.cmpf oeq, %94, %cst_9 : f64
      linalg.yield %95 : i1
    } -> tensor<?x2x5x5xi1>
    %69 = tensor.empty(%53) : tensor<?x2x5x1xi1>
    %70 = linalg.fill ins(%true : i1) outs(%69 : tensor<?x2x5x1xi1>) -> tensor<?x2x5x1xi1>
    %71 = linalg.generic {indexing_maps = [#map7, #map15], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%68 : tensor<?x2x5x5xi1>) outs(%70 : tensor<?x2x5x1xi1>) {
    ^bb0(%in: i1, %out: i1):
      %94 = arith.andi %in, %out : i1
      linalg.yield %94 : i1
    } -> tensor<?x2x5x1xi1>
    %72 = arith.index_cast %53 : index to i64
    %73 = arith.cmpi sge, %72, %c0_i64 : i64
    cf.assert %73, "negative values not allowed in new dimensions"
    %74 = tensor.empty(%53) : tensor<?x2x5x5xf32>
    %75 = linalg.generic {indexing_maps = [#map16, #map7], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%cst_4 : tensor<f32>) outs(%74 : tensor<?x2x5x5xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<?x2x5x5xf32>
    cf.assert %true, "mismatched size for broadcast"
    %76 = linalg.generic {indexing_maps = [#map15, #map7, #map7, #map7], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%71, %75, %66 : tensor<?x2x5x1xi1>, tensor<?x2x5x5xf32>, tensor<?x2x5x5xf32>) outs(%54 : tensor<?x2x5x5xf32>) {
    ^bb0(%in: i1, %in_40: f32, %in_41: f32, %out: f32):
      %94 = arith.select %in, %in_40, %in_41 : f32
      linalg.yield %94 : f32
    } -> tensor<?x2x5x5xf32>
    cf.assert %44, "unimplemented: dynamic negative broadcast sizes"
    %77 = tensor.empty(%dim) : tensor<?x2x5x5xf32>
    %78 = linalg.generic {indexing_maps = [#map7], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} outs(%77 : tensor<?x2x5x5xf32>) {
    ^bb0(%out: f32):
      %94 = linalg.index 0 : index
      %95 = linalg.index 1 : index
      %96 = linalg.index 2 : index
      %97 = linalg.index 3 : index
      %98 = arith.cmpi eq, %53, %c1 : index
      %99 = arith.select %98, %c0, %94 : index
      %extracted = tensor.extract %76[%99, %95, %96, %97] : tensor<?x2x5x5xf32>
      linalg.yield %extracted : f32
    } -> tensor<?x2x5x5xf32>
    %collapsed_34 = tensor.collapse_shape %78 [[0, 1], [2], [3]] : tensor<?x2x5x5xf32> into tensor<?x5x5xf32>
    cf.assert %44, "unimplemented: dynamic negative broadcast sizes"
    %79 = linalg.generic {indexing_maps = [#map7], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} outs(%45 : tensor<?x2x5x4xf32>) {
    ^bb0(%out: f32):
      %94 = linalg.index 0 : index
      %95 = linalg.index 1 : index
      %96 = linalg.index 2 : index
      %97 = linalg.index 3 : index
      %98 = arith.cmpi eq, %30, %c1 : index
      %99 = arith.select %98, %c0, %94 : index
      %extracted = tensor.extract %transposed_26[%99, %95, %96, %97] : tensor<?x2x5x4xf32>
      linalg.yield %extracted : f32
    } -> tensor<?x2x5x4xf32>
    %collapsed_35 = tensor.collapse_shape %79 [[0, 1], [2], [3]] : tensor<?x2x5x4xf32> into tensor<?x5x4xf32>
    %80 = tensor.empty(%49) : tensor<?x5x4xf32>
    %81 = linalg.fill ins(%cst_0 : f32) outs(%80 : tensor<?x5x4xf32>) -> tensor<?x5x4xf32>
    %82 = linalg.batch_matmul ins(%collapsed_34, %collapsed_35 : tensor<?x5x5xf32>, tensor<?x5x4xf32>) outs(%81 : tensor<?x5x4xf32>) -> tensor<?x5x4xf32>
    %expanded_36 = tensor.expand_shape %82 [[0, 1], [2], [3]] output_shape [%53, 2, 5, 4] : tensor<?x5x4xf32> into tensor<?x2x5x4xf32>
    %83 = tensor.empty(%53) : tensor<?x5x2x4xf32>
    %transposed_37 = linalg.transpose ins(%expanded_36 : tensor<?x2x5x4xf32>) outs(%83 : tensor<?x5x2x4xf32>) permutation = [0, 2, 1, 3] 
    %collapsed_38 = tensor.collapse_shape %transposed_37 [[0], [1], [2, 3]] : tensor<?x5x2x4xf32> into tensor<?x5x8xf32>
    %84 = tensor.empty() : tensor<8x8xf32>
    %transposed_39 = linalg.transpose ins(%cst_8 : tensor<8x8xf32>) outs(%84 : tensor<8x8xf32>) permutation = [1, 0] 
    cf.assert %44, "unimplemented: dynamic negative broadcast sizes"
    %85 = tensor.empty(%dim) : tensor<?x5x8xf32>
    %86 = linalg.generic {indexing_maps = [#map1], iterator_types = ["parallel", "parallel", "parallel"]} outs(%85 : tensor<?x5x8xf32>) {
    ^bb0(%out: f32):
      %94 = linalg.index 0 : index
      %95 = linalg.index 1 : index
      %96 = linalg.index 2 : index
      %97 = arith.cmpi eq, %53, %c1 : index
      %98 = arith.select %97, %c0, %94 : index
      %extracted = tensor.extract %collapsed_38[%98, %95, %96] : tensor<?x5x8xf32>
      linalg.yield %extracted : f32
    } -> tensor<?x5x8xf32>
    cf.assert %44, "negative values not allowed in new dimensions"
    %87 = tensor.empty(%dim) : tensor<?x8x8xf32>
    %88 = linalg.generic {indexing_maps = [#map17, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%transposed_39 : tensor<8x8xf32>) outs(%87 : tensor<?x8x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<?x8x8xf32>
    %89 = linalg.fill ins(%cst_0 : f32) outs(%85 : tensor<?x5x8xf32>) -> tensor<?x5x8xf32>
    %90 = linalg.batch_matmul ins(%86, %88 : tensor<?x5x8xf32>, tensor<?x8x8xf32>) outs(%89 : tensor<?x5x8xf32>) -> tensor<?x5x8xf32>
    %91 = linalg.generic {indexing_maps = [#map1, #map3, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%90, %cst_7 : tensor<?x5x8xf32>, tensor<8xf32>) outs(%85 : tensor<?x5x8xf32>) {
    ^bb0(%in: f32, %in_40: f32, %out: f32):
      %94 = arith.addf %in, %in_40 : f32
      linalg.yield %94 : f32
    } -> tensor<?x5x8xf32>
    %92 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%91 : tensor<?x5x8xf32>) outs(%85 : tensor<?x5x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %94 = arith.divf %in, %cst_19 : f32
      %95 = math.erf %94 : f32
      %96 = arith.addf %95, %cst_2 : f32
      %97 = arith.mulf %96, %cst_3 : f32
      %98 = arith.mulf %in, %97 : f32
      linalg.yield %98 : f32
    } -> tensor<?x5x8xf32>
    cf.assert %true, "mismatched size for broadcast"
    %93 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%2, %92 : tensor<?x5x8xf32>, tensor<?x5x8xf32>) outs(%1 : tensor<?x5x8xf32>) {
    ^bb0(%in: f32, %in_40: f32, %out: f32):
      %94 = arith.addf %in, %in_40 : f32
      linalg.yield %94 : f32
    } -> tensor<?x5x8xf32>
    return %93 : tensor<?x5x8xf32>
  }
}

{-#
  dialect_resources: {
    builtin: {
      torch_tensor_8_torch.float32_2: "0x040000004630A83E97F8FC3E02C7DA3ED060233E2DA33BBEBE33E1BE65ABFABE413E9EBE",
      torch_tensor_8_8_torch.float32: "0x040000008C0F0FBE77484F3EBD11E63EB14AF83E20BD953ED5E819BDFA2AB3BEE8D4FEBEE1A4D2BE6AC606BE2220573EA5ECE73E5B35F73EFD39923EC2393CBD9037B6BED934FFBE142BD0BE0DE7FCBD1EE85E3EC8B6E93E170EF63E38AC8E3E107D5EBDEB36B9BE4E82FFBE36A2CDBE7C2EECBD32A0663EFA6FEB3E0ED5F43E2D148B3EE25780BDF428BCBE45BDFFBE630ACBBE5065DBBD5B476E3E2118ED3E4C8AF33EF771873E746791BD5E0DBFBEBAE5FFBEF163C8BEC58BCABD7DDD753E20AFEE3EEA2DF23E0DC6833EFB6DA2BDDEE3C1BEAAFBFFBEFEAEC5BE0EA4B9BD9C617D3EF034F03E01C0F03E9A10803EC467B3BD56ACC4BE13FFFFBEBDEBC2BEE9AEA8BD",
      torch_tensor_24_torch.float32: "0x04000000107CF5BEBDF98CBE66B16E3DB69DBA3E89A0FF3EA769CC3E4D3DE43D1A426ABE053BECBE9F3AF4BED85C89BEEE6D883D4289BD3EBDD2FF3EE1CAC93E366CD33D62E171BE10DBEDBE81E7F2BE0FB685BE6979993D2667C03E6DF2FF3E811DC73E",
      torch_tensor_24_8_torch.float32: "0x04000000CFBDC1BEF8FAFFBEE4D3C5BED588BABD72FC7C3EC420F03EB9D3F03EED42803ED182B2BD0687C4BE5CFFFFBE5D11C3BE3D94A9BD9B37823E0B96F13E4855EF3E4509793E5570C3BD0542C7BE38F1FFBEB340C0BE019398BD9EE7853ED6F9F23E8BC5ED3EAB7A713EB54FD4BDABEEC9BE8DD0FFBE2A62BDBE388787BDE28D893E054CF43E8C24EC3EB3DA693E3320E5BDA08CCCBE5F9DFFBED575BABE3FE36CBD4D2A8D3E7E8CF53E7572EA3ECD29623E9FDFF5BDDB1BCFBEAF57FFBE2F7CB7BEEAA64ABD65BC903E4BBBF63E73AFE83E8A685A3EA04603BE049CD1BE86FFFEBEFD74B4BEEA5B28BD0344943E2CD8F73E9ADBE63E0497523EF0930BBE030DD4BEE994FEBEE960B1BEBD0206BDE7C0973E1CE3F83E0CF7E43EB4B64A3EA1D713BEA86ED6BEDF17FEBEFE3FAEBEB543C7BC02339B3E0ADCF93EEB01E33EB8C7423E23101CBEEBC0D8BE7288FDBE7712ABBE857382BCAE999E3EE2C2FA3E7CFCE03EA3CA3A3ED43D24BE5B03DBBEABE6FCBE5ED8A7BE8E67F6BBAEF4A13EA097FB3E87E6DE3E92BF323EAF5E2CBED235DDBE8C32FCBE8092A4BE5F06693A5844A53E115AFC3E6EC0DC3E81A82A3E017434BE8658DFBE426CFBBE5740A1BE8643183C0B88A83E550AFD3E9C8ADA3E2484223E557B3CBE0E6BE1BEAE93FABEE6E29DBED0FD903C2CBFAB3E46A8FD3EB744D83EF8541A3EF27544BE0A6DE3BEF5A8F9BEA3799ABE60C7D53C3DEAAE3ECA33FE3E29EFD53EAC19123E6C614CBECA5EE5BE47ACF8BE300597BEBA440D3D4908B23EF8ACFE3E668AD33ECCD3093E053F54BEB93FE7BE7C9DF7BE378693BE8A9B2F3DCD19B53EAA13FF3E0B16D13EE984013E410D5CBE2110E9BEE57CF6BE29FC8FBEA8E1513D361EB83EF267FF3ED992CE3E5D57F23DA8CA63BEAACFEABE564AF5BE18688CBE901C743DF114BB3EBBA9FF3E6700CC3E5095E13D78786BBE027EECBE0306F4BE73C988BEEA208B3D7BFEBD3EFDD8FF3E315FC93E07BFD03D7A1373BE6C1BEEBE2EB0F2BE542185BE7C299C3D42DAC03EC0F5FF3EB6AFC63E82DFBF3DA89E7ABE9AA7EFBEA148F1BE256F81BE",
      torch_tensor_8_torch.float32_1: "0x04000000C381903D58A387BE329CF3BE3202EDBE51E06DBE6A48DC3DCF2DCB3E9FBAFF3E",
      torch_tensor_8_torch.float32: "0x04000000B7C7E83E88D15A3E4CD602BE9B7AD1BEA404FFBE4A9EB4BEE02A2ABDA214943E",
      torch_tensor_11_8_torch.float32: "0x04000000A46AD73EBFDDFD3E26EBAC3E9650AA3CB7A29CBE6A3FFABE172AE2BEC06C3FBE57821F3E34B6D93E9546FD3E5CB8A93EA2F64A3C9A04A0BEA41EFBBEA21DE0BEDA6937BEAFAA273E02F2DB3E169DFC3E4479A63ED078823BF15AA3BEB0EBFBBEFD00DEBE9F592FBED5C62F3EE91DDE3E4EE1FB3E2A2EA33E150591BB69A5A6BE7EA6FCBE36D4DBBED03C27BE7FD6373EB539E03E4E13FB3E29D79F3E3E3A52BCE9E3A9BE044FFDBE9697D9BEAB131FBE9FD83F3E5545E23E1C33FA3EC8749C3E5DF1ADBC0616ADBE38E5FDBE254BD7BE7CDF16BEDCCC473E8640E43ED440F93EC906993E05B9F2BC9B3BB0BE0869FEBE30EFD4BEA99F0EBEA4B24F3E312BE63E833CF83EE88D953E8CB91BBD7054B3BE6EDAFEBED383D2BEFF5506BED789573E3505E83E3A26F73E350A923E52093EBD7760B6BE6239FFBE3909D0BE3805FCBDFD505F3E88CEE93E0EFEF53EF17B8E3E564B60BD1D5FB9BEE285FFBE917FCDBE"
    }
  }
#-}

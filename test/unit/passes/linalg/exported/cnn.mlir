#map = affine_map<(d0) -> (d0)>
#map1 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
#map2 = affine_map<(d0, d1, d2, d3) -> (d1, 0, 0)>
#map3 = affine_map<(d0, d1) -> (d0, d1)>
#map4 = affine_map<(d0, d1) -> (d1)>
module {
  func.func @main(%arg0: tensor<?x2x9x8xf32>) -> tensor<?x3xf32> {
    %c0 = arith.constant 0 : index
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant 1.000000e+00 : f32
    %cst_1 = arith.constant 0xFF800000 : f32
    %cst_2 = arith.constant dense_resource<torch_tensor_3_torch.float32> : tensor<3xf32>
    %cst_3 = arith.constant dense_resource<torch_tensor_3_24_torch.float32> : tensor<3x24xf32>
    %cst_4 = arith.constant dense_resource<torch_tensor_6_torch.float32> : tensor<6xf32>
    %cst_5 = arith.constant dense_resource<torch_tensor_6_2_1_1_torch.float32> : tensor<6x2x1x1xf32>
    %cst_6 = arith.constant dense_resource<torch_tensor_4_torch.float32_5> : tensor<4xf32>
    %cst_7 = arith.constant dense_resource<torch_tensor_4_1_3_3_torch.float32> : tensor<4x1x3x3xf32>
    %cst_8 = arith.constant dense_resource<torch_tensor_4_torch.float32_4> : tensor<4xf32>
    %cst_9 = arith.constant dense_resource<torch_tensor_4_torch.float32_3> : tensor<4xf32>
    %cst_10 = arith.constant 1.000000e-05 : f64
    %cst_11 = arith.constant dense_resource<torch_tensor_4_torch.float32_2> : tensor<4xf32>
    %cst_12 = arith.constant dense_resource<torch_tensor_4_torch.float32_1> : tensor<4xf32>
    %cst_13 = arith.constant dense_resource<torch_tensor_4_torch.float32> : tensor<4xf32>
    %cst_14 = arith.constant dense_resource<torch_tensor_4_2_3_3_torch.float32> : tensor<4x2x3x3xf32>
    %cst_15 = arith.constant 4.000000e+00 : f32
    %dim = tensor.dim %arg0, %c0 : tensor<?x2x9x8xf32>
    %padded = tensor.pad %arg0 low[0, 0, 1, 1] high[0, 0, 1, 1] {
    ^bb0(%arg1: index, %arg2: index, %arg3: index, %arg4: index):
      tensor.yield %cst : f32
    } : tensor<?x2x9x8xf32> to tensor<?x2x11x10xf32>
    %0 = tensor.empty(%dim) : tensor<?x4x9x8xf32>
    %broadcasted = linalg.broadcast ins(%cst_13 : tensor<4xf32>) outs(%0 : tensor<?x4x9x8xf32>) dimensions = [0, 2, 3] 
    %1 = linalg.conv_2d_nchw_fchw {dilations = dense<1> : vector<2xi64>, strides = dense<1> : vector<2xi64>} ins(%padded, %cst_14 : tensor<?x2x11x10xf32>, tensor<4x2x3x3xf32>) outs(%broadcasted : tensor<?x4x9x8xf32>) -> tensor<?x4x9x8xf32>
    %2 = tensor.empty() : tensor<4xf32>
    %3 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%cst_11 : tensor<4xf32>) outs(%2 : tensor<4xf32>) {
    ^bb0(%in: f32, %out: f32):
      %28 = arith.truncf %cst_10 : f64 to f32
      %29 = arith.addf %in, %28 : f32
      linalg.yield %29 : f32
    } -> tensor<4xf32>
    %4 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%3 : tensor<4xf32>) outs(%2 : tensor<4xf32>) {
    ^bb0(%in: f32, %out: f32):
      %28 = math.sqrt %in : f32
      linalg.yield %28 : f32
    } -> tensor<4xf32>
    %5 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%4 : tensor<4xf32>) outs(%2 : tensor<4xf32>) {
    ^bb0(%in: f32, %out: f32):
      %28 = arith.cmpf one, %in, %cst : f32
      cf.assert %28, "unimplemented: tensor with zero element"
      %29 = arith.divf %cst_0, %in : f32
      linalg.yield %29 : f32
    } -> tensor<4xf32>
    %expanded = tensor.expand_shape %cst_12 [[0, 1, 2]] output_shape [4, 1, 1] : tensor<4xf32> into tensor<4x1x1xf32>
    %expanded_16 = tensor.expand_shape %5 [[0, 1, 2]] output_shape [4, 1, 1] : tensor<4xf32> into tensor<4x1x1xf32>
    %6 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%1, %expanded : tensor<?x4x9x8xf32>, tensor<4x1x1xf32>) outs(%0 : tensor<?x4x9x8xf32>) {
    ^bb0(%in: f32, %in_28: f32, %out: f32):
      %28 = arith.subf %in, %in_28 : f32
      linalg.yield %28 : f32
    } -> tensor<?x4x9x8xf32>
    %7 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%6, %expanded_16 : tensor<?x4x9x8xf32>, tensor<4x1x1xf32>) outs(%0 : tensor<?x4x9x8xf32>) {
    ^bb0(%in: f32, %in_28: f32, %out: f32):
      %28 = arith.mulf %in, %in_28 : f32
      linalg.yield %28 : f32
    } -> tensor<?x4x9x8xf32>
    %expanded_17 = tensor.expand_shape %cst_9 [[0, 1, 2]] output_shape [4, 1, 1] : tensor<4xf32> into tensor<4x1x1xf32>
    %8 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%7, %expanded_17 : tensor<?x4x9x8xf32>, tensor<4x1x1xf32>) outs(%0 : tensor<?x4x9x8xf32>) {
    ^bb0(%in: f32, %in_28: f32, %out: f32):
      %28 = arith.mulf %in, %in_28 : f32
      linalg.yield %28 : f32
    } -> tensor<?x4x9x8xf32>
    %expanded_18 = tensor.expand_shape %cst_8 [[0, 1, 2]] output_shape [4, 1, 1] : tensor<4xf32> into tensor<4x1x1xf32>
    %9 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%8, %expanded_18 : tensor<?x4x9x8xf32>, tensor<4x1x1xf32>) outs(%0 : tensor<?x4x9x8xf32>) {
    ^bb0(%in: f32, %in_28: f32, %out: f32):
      %28 = arith.addf %in, %in_28 : f32
      linalg.yield %28 : f32
    } -> tensor<?x4x9x8xf32>
    %10 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%9 : tensor<?x4x9x8xf32>) outs(%0 : tensor<?x4x9x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %28 = arith.cmpf ugt, %in, %cst : f32
      %29 = arith.select %28, %in, %cst : f32
      linalg.yield %29 : f32
    } -> tensor<?x4x9x8xf32>
    %padded_19 = tensor.pad %10 low[0, 0, 1, 1] high[0, 0, 1, 1] {
    ^bb0(%arg1: index, %arg2: index, %arg3: index, %arg4: index):
      tensor.yield %cst_1 : f32
    } : tensor<?x4x9x8xf32> to tensor<?x4x11x10xf32>
    %11 = tensor.empty(%dim) : tensor<?x4x5x4xf32>
    %12 = linalg.fill ins(%cst_1 : f32) outs(%11 : tensor<?x4x5x4xf32>) -> tensor<?x4x5x4xf32>
    %13 = tensor.empty() : tensor<3x3xf32>
    %14 = linalg.pooling_nchw_max {dilations = dense<1> : vector<2xi64>, strides = dense<2> : vector<2xi64>} ins(%padded_19, %13 : tensor<?x4x11x10xf32>, tensor<3x3xf32>) outs(%12 : tensor<?x4x5x4xf32>) -> tensor<?x4x5x4xf32>
    %padded_20 = tensor.pad %14 low[0, 0, 2, 2] high[0, 0, 2, 2] {
    ^bb0(%arg1: index, %arg2: index, %arg3: index, %arg4: index):
      tensor.yield %cst : f32
    } : tensor<?x4x5x4xf32> to tensor<?x4x9x8xf32>
    %broadcasted_21 = linalg.broadcast ins(%cst_6 : tensor<4xf32>) outs(%11 : tensor<?x4x5x4xf32>) dimensions = [0, 2, 3] 
    %collapsed = tensor.collapse_shape %cst_7 [[0, 1], [2], [3]] : tensor<4x1x3x3xf32> into tensor<4x3x3xf32>
    %15 = linalg.depthwise_conv_2d_nchw_chw {dilations = dense<2> : vector<2xi64>, strides = dense<1> : vector<2xi64>} ins(%padded_20, %collapsed : tensor<?x4x9x8xf32>, tensor<4x3x3xf32>) outs(%broadcasted_21 : tensor<?x4x5x4xf32>) -> tensor<?x4x5x4xf32>
    %16 = tensor.empty(%dim) : tensor<?x6x5x4xf32>
    %broadcasted_22 = linalg.broadcast ins(%cst_4 : tensor<6xf32>) outs(%16 : tensor<?x6x5x4xf32>) dimensions = [0, 2, 3] 
    %expanded_23 = tensor.expand_shape %15 [[0], [1, 2], [3], [4]] output_shape [%dim, 2, 2, 5, 4] : tensor<?x4x5x4xf32> into tensor<?x2x2x5x4xf32>
    %expanded_24 = tensor.expand_shape %cst_5 [[0, 1], [2], [3], [4]] output_shape [2, 3, 2, 1, 1] : tensor<6x2x1x1xf32> into tensor<2x3x2x1x1xf32>
    %expanded_25 = tensor.expand_shape %broadcasted_22 [[0], [1, 2], [3], [4]] output_shape [%dim, 2, 3, 5, 4] : tensor<?x6x5x4xf32> into tensor<?x2x3x5x4xf32>
    %17 = linalg.conv_2d_ngchw_gfchw {dilations = dense<1> : vector<2xi64>, strides = dense<1> : vector<2xi64>} ins(%expanded_23, %expanded_24 : tensor<?x2x2x5x4xf32>, tensor<2x3x2x1x1xf32>) outs(%expanded_25 : tensor<?x2x3x5x4xf32>) -> tensor<?x2x3x5x4xf32>
    %collapsed_26 = tensor.collapse_shape %17 [[0], [1, 2], [3], [4]] : tensor<?x2x3x5x4xf32> into tensor<?x6x5x4xf32>
    %18 = tensor.empty(%dim) : tensor<?x6x2x2xf32>
    %19 = linalg.fill ins(%cst : f32) outs(%18 : tensor<?x6x2x2xf32>) -> tensor<?x6x2x2xf32>
    %20 = tensor.empty() : tensor<2x2xf32>
    %21 = linalg.pooling_nchw_sum {dilations = dense<1> : vector<2xi64>, strides = dense<2> : vector<2xi64>} ins(%collapsed_26, %20 : tensor<?x6x5x4xf32>, tensor<2x2xf32>) outs(%19 : tensor<?x6x2x2xf32>) -> tensor<?x6x2x2xf32>
    %22 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%21 : tensor<?x6x2x2xf32>) outs(%18 : tensor<?x6x2x2xf32>) {
    ^bb0(%in: f32, %out: f32):
      %28 = arith.divf %in, %cst_15 : f32
      linalg.yield %28 : f32
    } -> tensor<?x6x2x2xf32>
    %collapsed_27 = tensor.collapse_shape %22 [[0], [1, 2, 3]] : tensor<?x6x2x2xf32> into tensor<?x24xf32>
    %23 = tensor.empty() : tensor<24x3xf32>
    %transposed = linalg.transpose ins(%cst_3 : tensor<3x24xf32>) outs(%23 : tensor<24x3xf32>) permutation = [1, 0] 
    %24 = tensor.empty(%dim) : tensor<?x3xf32>
    %25 = linalg.fill ins(%cst : f32) outs(%24 : tensor<?x3xf32>) -> tensor<?x3xf32>
    %26 = linalg.matmul ins(%collapsed_27, %transposed : tensor<?x24xf32>, tensor<24x3xf32>) outs(%25 : tensor<?x3xf32>) -> tensor<?x3xf32>
    %27 = linalg.generic {indexing_maps = [#map3, #map4, #map3], iterator_types = ["parallel", "parallel"]} ins(%26, %cst_2 : tensor<?x3xf32>, tensor<3xf32>) outs(%24 : tensor<?x3xf32>) {
    ^bb0(%in: f32, %in_28: f32, %out: f32):
      %28 = arith.addf %in, %in_28 : f32
      linalg.yield %28 : f32
    } -> tensor<?x3xf32>
    return %27 : tensor<?x3xf32>
  }
}

{-#
  dialect_resources: {
    builtin: {
      torch_tensor_3_torch.float32: "0x04000000F8448BBE07E6F4BE2059EBBE",
      torch_tensor_3_24_torch.float32: "0x040000003201533E2F240BBE6CECD3BEFF9AFEBEDA8AB1BEC6D307BD1F92973E7AD5F83E0611E53EAC214B3E106813BEF34ED6BEEE1EFEBEA76AAEBEAFE6CABCA9049B3E62CFF93EC41CE33E7333433E27A11BBEE6A1D8BE7490FDBEB13DABBE221586BCEF6B9E3E2FB7FA3E1318E13EDE363B3E38CF23BE2CE5DABEA4EFFCBE6E04A8BEC17702BCBDC7A13ED68CFB3E0803DF3E332D333E6DF12BBE9A18DDBE863CFCBEEABEA4BE6506E8390718A53E4950FC3EE8DDDC3EDD152B3EF30634BE083CDFBE2777FBBE926DA1BEA103113C2D5CA83E7901FD3ECCA8DA3E9DF2223E720F3CBE6C4FE1BE959FFABE8B109EBE485A8D3C2494AB3E62A0FD3EDD63D83E92C31A3E550A44BE6252E3BED1B5F9BE13A89ABE8428D23CAFBFAE3EE72CFE3E220FD63E",
      torch_tensor_6_torch.float32: "0x040000009546FD3E5CB8A93EA2F64A3CA604A0BEA41EFBBEA21DE0BE",
      torch_tensor_6_2_1_1_torch.float32: "0x040000004630A83E97F8FC3E02C7DA3ED060233E2DA33BBEBE33E1BE65ABFABE413E9EBEB8B8893CE368AB3E7298FD3EDF82D83E",
      torch_tensor_4_torch.float32_5: "0x040000008C0F0FBE77484F3EBD11E63EB14AF83E",
      torch_tensor_4_1_3_3_torch.float32: "0x04000000107CF5BEBDF98CBE66B16E3DB69DBA3E89A0FF3EA769CC3E4D3DE43D1A426ABE053BECBE9F3AF4BED85C89BEEE6D883D4289BD3EBDD2FF3EE1CAC93E366CD33D62E171BE10DBEDBE81E7F2BE0FB685BE6979993D2667C03E6DF2FF3E811DC73E108CC23DF06E79BEE469EFBEC582F1BE7D0582BE8979AA3D0837C33E97FFFF3EC161C43E589DB13D387580BE6FE7F0BE",
      torch_tensor_4_torch.float32_4: "0x04000000CFBDC1BEF8FAFFBEE4D3C5BED588BABD",
      torch_tensor_4_torch.float32_3: "0x04000000C381903D58A387BE329CF3BE3202EDBE",
      torch_tensor_4_torch.float32_2: "0x040000000000803F0000803F0000803F0000803F",
      torch_tensor_4_torch.float32_1: "0x0400000000000000000000000000000000000000",
      torch_tensor_4_torch.float32: "0x04000000B7C7E83E88D15A3E4CD602BE9B7AD1BE",
      torch_tensor_4_2_3_3_torch.float32: "0x04000000A46AD73EBFDDFD3E26EBAC3E9650AA3CB7A29CBE6A3FFABE172AE2BEC06C3FBE57821F3E34B6D93E9546FD3E5CB8A93EA2F64A3C9A04A0BEA41EFBBEA21DE0BEDA6937BEAFAA273E02F2DB3E169DFC3E4479A63ED078823BF15AA3BEB0EBFBBEFD00DEBE9F592FBED5C62F3EE91DDE3E4EE1FB3E2A2EA33E150591BB69A5A6BE7EA6FCBE36D4DBBED03C27BE7FD6373EB539E03E4E13FB3E29D79F3E3E3A52BCE9E3A9BE044FFDBE9697D9BEAB131FBE9FD83F3E5545E23E1C33FA3EC8749C3E5DF1ADBC0616ADBE38E5FDBE254BD7BE7CDF16BEDCCC473E8640E43ED440F93EC906993E05B9F2BC9B3BB0BE0869FEBE30EFD4BEA99F0EBEA4B24F3E312BE63E833CF83EE88D953E8CB91BBD7054B3BE6EDAFEBED383D2BEFF5506BED789573E"
    }
  }
#-}

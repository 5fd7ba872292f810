#map = affine_map<(d0, d1) -> (d0, d1)>
#map1 = affine_map<(d0, d1) -> (d1)>
#map2 = affine_map<(d0, d1) -> (d0)>
#map3 = affine_map<(d0, d1) -> (d0, 0)>
module {
  func.func @main(%arg0: tensor<?x3x4xf32>) -> tensor<?x3xf32> {
    %c0_i64 = arith.constant 0 : i64
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant 0xFF800000 : f32
    %cst_1 = arith.constant dense_resource<torch_tensor_3_torch.float32> : tensor<3xf32>
    %cst_2 = arith.constant dense_resource<torch_tensor_3_7_torch.float32> : tensor<3x7xf32>
    %cst_3 = arith.constant dense_resource<torch_tensor_7_torch.float32> : tensor<7xf32>
    %cst_4 = arith.constant dense_resource<torch_tensor_7_12_torch.float32> : tensor<7x12xf32>
    %c0 = arith.constant 0 : index
    %collapsed = tensor.collapse_shape %arg0 [[0], [1, 2]] : tensor<?x3x4xf32> into tensor<?x12xf32>
    %0 = tensor.empty() : tensor<12x7xf32>
    %transposed = linalg.transpose ins(%cst_4 : tensor<7x12xf32>) outs(%0 : tensor<12x7xf32>) permutation = [1, 0] 
    %dim = tensor.dim %arg0, %c0 : tensor<?x3x4xf32>
    %1 = tensor.empty(%dim) : tensor<?x7xf32>
    %2 = linalg.fill ins(%cst : f32) outs(%1 : tensor<?x7xf32>) -> tensor<?x7xf32>
    %3 = linalg.matmul ins(%collapsed, %transposed : tensor<?x12xf32>, tensor<12x7xf32>) outs(%2 : tensor<?x7xf32>) -> tensor<?x7xf32>
    %4 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel"]} ins(%3, %cst_3 : tensor<?x7xf32>, tensor<7xf32>) outs(%1 : tensor<?x7xf32>) {
    ^bb0(%in: f32, %in_6: f32, %out: f32):
      %23 = arith.addf %in, %in_6 : f32
      linalg.yield %23 : f32
    } -> tensor<?x7xf32>
    %5 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%4 : tensor<?x7xf32>) outs(%1 : tensor<?x7xf32>) {
    ^bb0(%in: f32, %out: f32):
      %23 = arith.cmpf ugt, %in, %cst : f32
      %24 = arith.select %23, %in, %cst : f32
      linalg.yield %24 : f32
    } -> tensor<?x7xf32>
    %6 = tensor.empty() : tensor<7x3xf32>
    %transposed_5 = linalg.transpose ins(%cst_2 : tensor<3x7xf32>) outs(%6 : tensor<7x3xf32>) permutation = [1, 0] 
    %7 = tensor.empty(%dim) : tensor<?x3xf32>
    %8 = linalg.fill ins(%cst : f32) outs(%7 : tensor<?x3xf32>) -> tensor<?x3xf32>
    %9 = linalg.matmul ins(%5, %transposed_5 : tensor<?x7xf32>, tensor<7x3xf32>) outs(%8 : tensor<?x3xf32>) -> tensor<?x3xf32>
    %10 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel"]} ins(%9, %cst_1 : tensor<?x3xf32>, tensor<3xf32>) outs(%7 : tensor<?x3xf32>) {
    ^bb0(%in: f32, %in_6: f32, %out: f32):
      %23 = arith.addf %in, %in_6 : f32
      linalg.yield %23 : f32
    } -> tensor<?x3xf32>
    %11 = tensor.empty(%dim) : tensor<?xi64>
    %12 = linalg.fill ins(%c0_i64 : i64) outs(%11 : tensor<?xi64>) -> tensor<?xi64>
    %13 = tensor.empty(%dim) : tensor<?xf32>
    %14 = linalg.fill ins(%cst_0 : f32) outs(%13 : tensor<?xf32>) -> tensor<?xf32>
    %15:2 = linalg.generic {indexing_maps = [#map, #map2, #map2], iterator_types = ["parallel", "reduction"]} ins(%10 : tensor<?x3xf32>) outs(%14, %12 : tensor<?xf32>, tensor<?xi64>) {
    ^bb0(%in: f32, %out: f32, %out_6: i64):
      %23 = linalg.index 1 : index
      %24 = arith.index_cast %23 : index to i64
      %25 = arith.maximumf %in, %out : f32
      %26 = arith.cmpf ogt, %in, %out : f32
      %27 = arith.select %26, %24, %out_6 : i64
      linalg.yield %25, %27 : f32, i64
    } -> (tensor<?xf32>, tensor<?xi64>)
    %expanded = tensor.expand_shape %15#0 [[0, 1]] output_shape [%dim, 1] : tensor<?xf32> into tensor<?x1xf32>
    %16 = linalg.generic {indexing_maps = [#map, #map3, #map], iterator_types = ["parallel", "parallel"]} ins(%10, %expanded : tensor<?x3xf32>, tensor<?x1xf32>) outs(%7 : tensor<?x3xf32>) {
    ^bb0(%in: f32, %in_6: f32, %out: f32):
      %23 = arith.subf %in, %in_6 : f32
      linalg.yield %23 : f32
    } -> tensor<?x3xf32>
    %17 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%16 : tensor<?x3xf32>) outs(%7 : tensor<?x3xf32>) {
    ^bb0(%in: f32, %out: f32):
      %23 = math.exp %in : f32
      linalg.yield %23 : f32
    } -> tensor<?x3xf32>
    %18 = tensor.empty(%dim) : tensor<?x1xf32>
    %19 = linalg.fill ins(%cst : f32) outs(%18 : tensor<?x1xf32>) -> tensor<?x1xf32>
    %20 = linalg.generic {indexing_maps = [#map, #map3], iterator_types = ["parallel", "reduction"]} ins(%17 : tensor<?x3xf32>) outs(%19 : tensor<?x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %23 = arith.addf %in, %out : f32
      linalg.yield %23 : f32
    } -> tensor<?x1xf32>
    %21 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%20 : tensor<?x1xf32>) outs(%18 : tensor<?x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %23 = math.log %in : f32
      linalg.yield %23 : f32
    } -> tensor<?x1xf32>
    %22 = linalg.generic {indexing_maps = [#map, #map3, #map], iterator_types = ["parallel", "parallel"]} ins(%16, %21 : tensor<?x3xf32>, tensor<?x1xf32>) outs(%7 : tensor<?x3xf32>) {
    ^bb0(%in: f32, %in_6: f32, %out: f32):
      %23 = arith.subf %in, %in_6 : f32
      linalg.yield %23 : f32
    } -> tensor<?x3xf32>
    return %22 : tensor<?x3xf32>
  }
}

{-#
  dialect_resources: {
    builtin: {
      torch_tensor_3_torch.float32: "0x04000000CFBDC1BEF8FAFFBEE4D3C5BE",
      torch_tensor_3_7_torch.float32: "0x04000000C381903D58A387BE329CF3BE3202EDBE51E06DBE6A48DC3DCF2DCB3E9FBAFF3E6E01BC3E5CE27E3DF8448BBE07E6F4BE2059EBBE433866BEF610ED3DD1C4CD3EAD7EFF3EC50EB93E3FAE5C3D79DC8EBE251EF6BE",
      torch_tensor_7_torch.float32: "0x04000000B7C7E83E88D15A3E4CD602BE9B7AD1BEA404FFBE4A9EB4BEE02A2ABD",
      torch_tensor_7_12_torch.float32: "0x04000000A46AD73EBFDDFD3E26EBAC3E9650AA3CB7A29CBE6A3FFABE172AE2BEC06C3FBE57821F3E34B6D93E9546FD3E5CB8A93EA2F64A3C9A04A0BEA41EFBBEA21DE0BEDA6937BEAFAA273E02F2DB3E169DFC3E4479A63ED078823BF15AA3BEB0EBFBBEFD00DEBE9F592FBED5C62F3EE91DDE3E4EE1FB3E2A2EA33E150591BB69A5A6BE7EA6FCBE36D4DBBED03C27BE7FD6373EB539E03E4E13FB3E29D79F3E3E3A52BCE9E3A9BE044FFDBE9697D9BEAB131FBE9FD83F3E5545E23E1C33FA3EC8749C3E5DF1ADBC0616ADBE38E5FDBE254BD7BE7CDF16BEDCCC473E8640E43ED440F93EC906993E05B9F2BC9B3BB0BE0869FEBE30EFD4BEA99F0EBEA4B24F3E312BE63E833CF83EE88D953E8CB91BBD7054B3BE6EDAFEBED383D2BEFF5506BED789573E3505E83E3A26F73E350A923E52093EBD7760B6BE6239FFBE3909D0BE3805FCBDFD505F3E88CEE93E0EFEF53EF17B8E3E"
    }
  }
#-}

#map = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
module {
  func.func @main(%arg0: tensor<2x2x6x4xf32>) -> tensor<2x3x5x4xf32> {
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant dense_resource<torch_tensor_3_torch.float32> : tensor<3xf32>
    %cst_1 = arith.constant dense_resource<torch_tensor_4_3_2_2_torch.float32> : tensor<4x3x2x2xf32>
    %cst_2 = arith.constant dense_resource<torch_tensor_4_2_4_4_torch.float32> : tensor<4x2x4x4xf32>
    %cst_3 = arith.constant dense_resource<torch_tensor_4_torch.float32> : tensor<4xf32>
    %c1 = arith.constant 1 : index
    %c3 = arith.constant 3 : index
    %padded = tensor.pad %arg0 low[0, 0, 1, 1] high[0, 0, 1, 1] {
    ^bb0(%arg1: index, %arg2: index, %arg3: index, %arg4: index):
      tensor.yield %cst : f32
    } : tensor<2x2x6x4xf32> to tensor<2x2x8x6xf32>
    %0 = tensor.empty() : tensor<2x4x3x2xf32>
    %broadcasted = linalg.broadcast ins(%cst_3 : tensor<4xf32>) outs(%0 : tensor<2x4x3x2xf32>) dimensions = [0, 2, 3] 
    %1 = linalg.conv_2d_nchw_fchw {dilations = dense<1> : vector<2xi64>, strides = dense<2> : vector<2xi64>} ins(%padded, %cst_2 : tensor<2x2x8x6xf32>, tensor<4x2x4x4xf32>) outs(%broadcasted : tensor<2x4x3x2xf32>) -> tensor<2x4x3x2xf32>
    %2 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%1 : tensor<2x4x3x2xf32>) outs(%0 : tensor<2x4x3x2xf32>) {
    ^bb0(%in: f32, %out: f32):
      %13 = math.tanh %in : f32
      linalg.yield %13 : f32
    } -> tensor<2x4x3x2xf32>
    %3 = tensor.empty() : tensor<3x4x2x2xf32>
    %4 = linalg.fill ins(%cst : f32) outs(%3 : tensor<3x4x2x2xf32>) -> tensor<3x4x2x2xf32>
    %5 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} outs(%4 : tensor<3x4x2x2xf32>) {
    ^bb0(%out: f32):
      %13 = linalg.index 0 : index
      %14 = linalg.index 1 : index
      %15 = linalg.index 2 : index
      %16 = linalg.index 3 : index
      %17 = arith.subi %c1, %15 : index
      %18 = arith.subi %c1, %16 : index
      %extracted = tensor.extract %cst_1[%14, %13, %17, %18] : tensor<4x3x2x2xf32>
      linalg.yield %extracted : f32
    } -> tensor<3x4x2x2xf32>
    %6 = tensor.empty() : tensor<2x4x7x5xf32>
    %7 = linalg.fill ins(%cst : f32) outs(%6 : tensor<2x4x7x5xf32>) -> tensor<2x4x7x5xf32>
    %inserted_slice = tensor.insert_slice %2 into %7[0, 0, 1, 1] [2, 4, 3, 2] [1, 1, 2, 2] : tensor<2x4x3x2xf32> into tensor<2x4x7x5xf32>
    %8 = tensor.empty() : tensor<2x3x6x4xf32>
    %broadcasted_4 = linalg.broadcast ins(%cst_0 : tensor<3xf32>) outs(%8 : tensor<2x3x6x4xf32>) dimensions = [0, 2, 3] 
    %9 = linalg.conv_2d_nchw_fchw {dilations = dense<1> : vector<2xi64>, strides = dense<1> : vector<2xi64>} ins(%inserted_slice, %5 : tensor<2x4x7x5xf32>, tensor<3x4x2x2xf32>) outs(%broadcasted_4 : tensor<2x3x6x4xf32>) -> tensor<2x3x6x4xf32>
    %concat = tensor.concat dim(1) %9, %arg0 : (tensor<2x3x6x4xf32>, tensor<2x2x6x4xf32>) -> tensor<2x5x6x4xf32>
    %extracted_slice = tensor.extract_slice %concat[0, 0, 0, 0] [2, 3, 6, 4] [1, 2, 1, 1] : tensor<2x5x6x4xf32> to tensor<2x3x6x4xf32>
    %extracted_slice_5 = tensor.extract_slice %extracted_slice[0, 0, 1, 0] [2, 3, 5, 4] [1, 1, 1, 1] : tensor<2x3x6x4xf32> to tensor<2x3x5x4xf32>
    %10 = tensor.empty() : tensor<2x3x5x4xf32>
    %11 = linalg.fill ins(%cst : f32) outs(%10 : tensor<2x3x5x4xf32>) -> tensor<2x3x5x4xf32>
    %12 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%extracted_slice_5 : tensor<2x3x5x4xf32>) outs(%11 : tensor<2x3x5x4xf32>) {
    ^bb0(%in: f32, %out: f32):
      %13 = linalg.index 0 : index
      %14 = linalg.index 1 : index
      %15 = linalg.index 2 : index
      %16 = linalg.index 3 : index
      %17 = arith.subi %c3, %16 : index
      %extracted = tensor.extract %extracted_slice_5[%13, %14, %15, %17] : tensor<2x3x5x4xf32>
      linalg.yield %extracted : f32
    } -> tensor<2x3x5x4xf32>
    return %12 : tensor<2x3x5x4xf32>
  }
}

{-#
  dialect_resources: {
    builtin: {
      torch_tensor_3_torch.float32: "0x04000000CFBDC1BEF8FAFFBEE4D3C5BE",
      torch_tensor_4_3_2_2_torch.float32: "0x04000000C381903D58A387BE329CF3BE3202EDBE51E06DBE6A48DC3DCF2DCB3E9FBAFF3E6E01BC3E5CE27E3DF8448BBE07E6F4BE2059EBBE433866BEF610ED3DD1C4CD3EAD7EFF3EC50EB93E3FAE5C3D79DC8EBE251EF6BEFC9EE9BE6E7F5EBE59C8FD3DE54CD03E3D30FF3EB70EB63E296A3A3DBE6992BE6F44F7BEFCD3E7BE9CB656BE9036073EF7C5D23E56CFFE3E6501B33E1519183D4FEC95BEDB58F8BE35F8E5BE06DE4EBE2A7F0F3EC82FD53EFE5BFE3E35E7AF3EFD77EB3C206499BE3E5BF9BE",
      torch_tensor_4_2_4_4_torch.float32: "0x04000000A46AD73EBFDDFD3E26EBAC3E9650AA3CB7A29CBE6A3FFABE172AE2BEC06C3FBE57821F3E34B6D93E9546FD3E5CB8A93EA2F64A3C9A04A0BEA41EFBBEA21DE0BEDA6937BEAFAA273E02F2DB3E169DFC3E4479A63ED078823BF15AA3BEB0EBFBBEFD00DEBE9F592FBED5C62F3EE91DDE3E4EE1FB3E2A2EA33E150591BB69A5A6BE7EA6FCBE36D4DBBED03C27BE7FD6373EB539E03E4E13FB3E29D79F3E3E3A52BCE9E3A9BE044FFDBE9697D9BEAB131FBE9FD83F3E5545E23E1C33FA3EC8749C3E5DF1ADBC0616ADBE38E5FDBE254BD7BE7CDF16BEDCCC473E8640E43ED440F93EC906993E05B9F2BC9B3BB0BE0869FEBE30EFD4BEA99F0EBEA4B24F3E312BE63E833CF83EE88D953E8CB91BBD7054B3BE6EDAFEBED383D2BEFF5506BED789573E3505E83E3A26F73E350A923E52093EBD7760B6BE6239FFBE3909D0BE3805FCBDFD505F3E88CEE93E0EFEF53EF17B8E3E564B60BD1D5FB9BEE285FFBE917FCDBE354CEBBDF907673ED486EB3E15C4F43E26E38A3E903E81BD2E50BCBEDFBFFFBE09E7CABE3081DABD3CAE6E3EFC2DED3E5178F33EBA40873E174F92BDF533BFBE58E7FFBEAB3FC8BE4FA8C9BDAA43763E2AC4EE3E161BF23E1894833E0D53A3BDE309C2BE4FFCFFBE1E8AC5BEE0BEB8BD65C67D3E0F49F03E2CACF03EBABC7F3E2B4DB4BD73D1C4BEBDFEFFBEF4C5C2BE09CAA7BDD09B823E63BCF13ED52BEF3E",
      torch_tensor_4_torch.float32: "0x04000000B7C7E83E88D15A3E4CD602BE9B7AD1BE"
    }
  }
#-}

#map = affine_map<(d0, d1, d2, d3, d4, d5, d6) -> (d0, d4, d2 * 2 + d5, d3 * 2 + d6)>
#map1 = affine_map<(d0, d1, d2, d3, d4, d5, d6) -> (d1, d4, d5, d6)>
#map2 = affine_map<(d0, d1, d2, d3, d4, d5, d6) -> (d0, d1, d2, d3)>
#map3 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
#map4 = affine_map<(d0, d1, d2, d3, d4, d5, d6) -> (d0, d4, d2 + d5, d3 + d6)>
"builtin.module"() ({
  "func.func"() <{function_type = (tensor<2x2x6x4xf32>) -> tensor<2x3x5x4xf32>, sym_name = "main"}> ({
  ^bb0(%arg0: tensor<2x2x6x4xf32>):
    %0 = "arith.constant"() <{value = 0.000000e+00 : f32}> : () -> f32
    %1 = "arith.constant"() <{value = dense_resource<torch_tensor_3_torch.float32> : tensor<3xf32>}> : () -> tensor<3xf32>
    %2 = "arith.constant"() <{value = dense_resource<torch_tensor_4_3_2_2_torch.float32> : tensor<4x3x2x2xf32>}> : () -> tensor<4x3x2x2xf32>
    %3 = "arith.constant"() <{value = dense_resource<torch_tensor_4_2_4_4_torch.float32> : tensor<4x2x4x4xf32>}> : () -> tensor<4x2x4x4xf32>
    %4 = "arith.constant"() <{value = dense_resource<torch_tensor_4_torch.float32> : tensor<4xf32>}> : () -> tensor<4xf32>
    %5 = "arith.constant"() <{value = 1 : index}> : () -> index
    %6 = "arith.constant"() <{value = 3 : index}> : () -> index
    %7 = "tensor.pad"(%arg0) <{operandSegmentSizes = array<i32: 1, 0, 0>, static_high = array<i64: 0, 0, 1, 1>, static_low = array<i64: 0, 0, 1, 1>}> ({
    ^bb0(%arg22: index, %arg23: index, %arg24: index, %arg25: index):
      "tensor.yield"(%0) : (f32) -> ()
    }) : (tensor<2x2x6x4xf32>) -> tensor<2x2x8x6xf32>
    %8 = "tensor.empty"() : () -> tensor<2x4x3x2xf32>
    %9 = "linalg.broadcast"(%4, %8) <{dimensions = array<i64: 0, 2, 3>}> ({
    ^bb0(%arg20: f32, %arg21: f32):
      "linalg.yield"(%arg20) : (f32) -> ()
    }) : (tensor<4xf32>, tensor<2x4x3x2xf32>) -> tensor<2x4x3x2xf32>
    %10 = "linalg.conv_2d_nchw_fchw"(%7, %3, %9) <{dilations = dense<1> : vector<2xi64>, operandSegmentSizes = array<i32: 2, 1>, strides = dense<2> : vector<2xi64>}> ({
    ^bb0(%arg17: f32, %arg18: f32, %arg19: f32):
      %43 = "arith.mulf"(%arg17, %arg18) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %44 = "arith.addf"(%arg19, %43) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%44) : (f32) -> ()
    }) {linalg.memoized_indexing_maps = [#map, #map1, #map2]} : (tensor<2x2x8x6xf32>, tensor<4x2x4x4xf32>, tensor<2x4x3x2xf32>) -> tensor<2x4x3x2xf32>
    %11 = "linalg.generic"(%10, %8) <{indexing_maps = [#map3, #map3], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg15: f32, %arg16: f32):
      %42 = "math.tanh"(%arg15) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
      "linalg.yield"(%42) : (f32) -> ()
    }) : (tensor<2x4x3x2xf32>, tensor<2x4x3x2xf32>) -> tensor<2x4x3x2xf32>
    %12 = "tensor.empty"() : () -> tensor<3x4x2x2xf32>
    %13 = "linalg.fill"(%0, %12) <{operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg13: f32, %arg14: f32):
      "linalg.yield"(%arg13) : (f32) -> ()
    }) : (f32, tensor<3x4x2x2xf32>) -> tensor<3x4x2x2xf32>
    %14 = "linalg.generic"(%13) <{indexing_maps = [#map3], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 0, 1>}> ({
    ^bb0(%arg12: f32):
      %35 = "linalg.index"() <{dim = 0 : i64}> : () -> index
      %36 = "linalg.index"() <{dim = 1 : i64}> : () -> index
      %37 = "linalg.index"() <{dim = 2 : i64}> : () -> index
      %38 = "linalg.index"() <{dim = 3 : i64}> : () -> index
      %39 = "arith.subi"(%5, %37) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %40 = "arith.subi"(%5, %38) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %41 = "tensor.extract"(%2, %36, %35, %39, %40) : (tensor<4x3x2x2xf32>, index, index, index, index) -> f32
      "linalg.yield"(%41) : (f32) -> ()
    }) : (tensor<3x4x2x2xf32>) -> tensor<3x4x2x2xf32>
    %15 = "tensor.empty"() : () -> tensor<2x4x7x5xf32>
    %16 = "linalg.fill"(%0, %15) <{operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg10: f32, %arg11: f32):
      "linalg.yield"(%arg10) : (f32) -> ()
    }) : (f32, tensor<2x4x7x5xf32>) -> tensor<2x4x7x5xf32>
    %17 = "tensor.insert_slice"(%11, %16) <{operandSegmentSizes = array<i32: 1, 1, 0, 0, 0>, static_offsets = array<i64: 0, 0, 1, 1>, static_sizes = array<i64: 2, 4, 3, 2>, static_strides = array<i64: 1, 1, 2, 2>}> : (tensor<2x4x3x2xf32>, tensor<2x4x7x5xf32>) -> tensor<2x4x7x5xf32>
    %18 = "tensor.empty"() : () -> tensor<2x3x6x4xf32>
    %19 = "linalg.broadcast"(%1, %18) <{dimensions = array<i64: 0, 2, 3>}> ({
    ^bb0(%arg8: f32, %arg9: f32):
      "linalg.yield"(%arg8) : (f32) -> ()
    }) : (tensor<3xf32>, tensor<2x3x6x4xf32>) -> tensor<2x3x6x4xf32>
    %20 = "linalg.conv_2d_nchw_fchw"(%17, %14, %19) <{dilations = dense<1> : vector<2xi64>, operandSegmentSizes = array<i32: 2, 1>, strides = dense<1> : vector<2xi64>}> ({
    ^bb0(%arg5: f32, %arg6: f32, %arg7: f32):
      %33 = "arith.mulf"(%arg5, %arg6) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %34 = "arith.addf"(%arg7, %33) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%34) : (f32) -> ()
    }) {linalg.memoized_indexing_maps = [#map4, #map1, #map2]} : (tensor<2x4x7x5xf32>, tensor<3x4x2x2xf32>, tensor<2x3x6x4xf32>) -> tensor<2x3x6x4xf32>
    %21 = "tensor.concat"(%20, %arg0) <{dim = 1 : i64}> : (tensor<2x3x6x4xf32>, tensor<2x2x6x4xf32>) -> tensor<2x5x6x4xf32>
    %22 = "tensor.extract_slice"(%21) <{operandSegmentSizes = array<i32: 1, 0, 0, 0>, static_offsets = array<i64: 0, 0, 0, 0>, static_sizes = array<i64: 2, 3, 6, 4>, static_strides = array<i64: 1, 2, 1, 1>}> : (tensor<2x5x6x4xf32>) -> tensor<2x3x6x4xf32>
    %23 = "tensor.extract_slice"(%22) <{operandSegmentSizes = array<i32: 1, 0, 0, 0>, static_offsets = array<i64: 0, 0, 1, 0>, static_sizes = array<i64: 2, 3, 5, 4>, static_strides = array<i64: 1, 1, 1, 1>}> : (tensor<2x3x6x4xf32>) -> tensor<2x3x5x4xf32>
    %24 = "tensor.empty"() : () -> tensor<2x3x5x4xf32>
    %25 = "linalg.fill"(%0, %24) <{operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg3: f32, %arg4: f32):
      "linalg.yield"(%arg3) : (f32) -> ()
    }) : (f32, tensor<2x3x5x4xf32>) -> tensor<2x3x5x4xf32>
    %26 = "linalg.generic"(%23, %25) <{indexing_maps = [#map3, #map3], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg1: f32, %arg2: f32):
      %27 = "linalg.index"() <{dim = 0 : i64}> : () -> index
      %28 = "linalg.index"() <{dim = 1 : i64}> : () -> index
      %29 = "linalg.index"() <{dim = 2 : i64}> : () -> index
      %30 = "linalg.index"() <{dim = 3 : i64}> : () -> index
      %31 = "arith.subi"(%6, %30) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %32 = "tensor.extract"(%23, %27, %28, %29, %31) : (tensor<2x3x5x4xf32>, index, index, index, index) -> f32
      "linalg.yield"(%32) : (f32) -> ()
    }) : (tensor<2x3x5x4xf32>, tensor<2x3x5x4xf32>) -> tensor<2x3x5x4xf32>
    "func.return"(%26) : (tensor<2x3x5x4xf32>) -> ()
  }) : () -> ()
}) : () -> ()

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

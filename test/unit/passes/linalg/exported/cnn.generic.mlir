#map = affine_map<(d0, d1, d2, d3, d4, d5, d6) -> (d0, d4, d2 + d5, d3 + d6)>
#map1 = affine_map<(d0, d1, d2, d3, d4, d5, d6) -> (d1, d4, d5, d6)>
#map2 = affine_map<(d0, d1, d2, d3, d4, d5, d6) -> (d0, d1, d2, d3)>
#map3 = affine_map<(d0) -> (d0)>
#map4 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
#map5 = affine_map<(d0, d1, d2, d3) -> (d1, 0, 0)>
#map6 = affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d1, d2 * 2 + d4, d3 * 2 + d5)>
#map7 = affine_map<(d0, d1, d2, d3, d4, d5) -> (d4, d5)>
#map8 = affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d1, d2, d3)>
#map9 = affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d3, d1 + d4 * 2, d2 + d5 * 2)>
#map10 = affine_map<(d0, d1, d2, d3, d4, d5) -> (d3, d4, d5)>
#map11 = affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d3, d1, d2)>
#map12 = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7) -> (d0, d1, d5, d3 + d6, d4 + d7)>
#map13 = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7) -> (d1, d2, d5, d6, d7)>
#map14 = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7) -> (d0, d1, d2, d3, d4)>
#map15 = affine_map<(d0, d1, d2) -> (d0, d2)>
#map16 = affine_map<(d0, d1, d2) -> (d2, d1)>
#map17 = affine_map<(d0, d1, d2) -> (d0, d1)>
#map18 = affine_map<(d0, d1) -> (d0, d1)>
#map19 = affine_map<(d0, d1) -> (d1)>
"builtin.module"() ({
  "func.func"() <{function_type = (tensor<?x2x9x8xf32>) -> tensor<?x3xf32>, sym_name = "main"}> ({
  ^bb0(%arg0: tensor<?x2x9x8xf32>):
    %0 = "arith.constant"() <{value = 0 : index}> : () -> index
    %1 = "arith.constant"() <{value = 0.000000e+00 : f32}> : () -> f32
    %2 = "arith.constant"() <{value = 1.000000e+00 : f32}> : () -> f32
    %3 = "arith.constant"() <{value = 0xFF800000 : f32}> : () -> f32
    %4 = "arith.constant"() <{value = dense_resource<torch_tensor_3_torch.float32> : tensor<3xf32>}> : () -> tensor<3xf32>
    %5 = "arith.constant"() <{value = dense_resource<torch_tensor_3_24_torch.float32> : tensor<3x24xf32>}> : () -> tensor<3x24xf32>
    %6 = "arith.constant"() <{value = dense_resource<torch_tensor_6_torch.float32> : tensor<6xf32>}> : () -> tensor<6xf32>
    %7 = "arith.constant"() <{value = dense_resource<torch_tensor_6_2_1_1_torch.float32> : tensor<6x2x1x1xf32>}> : () -> tensor<6x2x1x1xf32>
    %8 = "arith.constant"() <{value = dense_resource<torch_tensor_4_torch.float32_5> : tensor<4xf32>}> : () -> tensor<4xf32>
    %9 = "arith.constant"() <{value = dense_resource<torch_tensor_4_1_3_3_torch.float32> : tensor<4x1x3x3xf32>}> : () -> tensor<4x1x3x3xf32>
    %10 = "arith.constant"() <{value = dense_resource<torch_tensor_4_torch.float32_4> : tensor<4xf32>}> : () -> tensor<4xf32>
    %11 = "arith.constant"() <{value = dense_resource<torch_tensor_4_torch.float32_3> : tensor<4xf32>}> : () -> tensor<4xf32>
    %12 = "arith.constant"() <{value = 1.000000e-05 : f64}> : () -> f64
    %13 = "arith.constant"() <{value = dense_resource<torch_tensor_4_torch.float32_2> : tensor<4xf32>}> : () -> tensor<4xf32>
    %14 = "arith.constant"() <{value = dense_resource<torch_tensor_4_torch.float32_1> : tensor<4xf32>}> : () -> tensor<4xf32>
    %15 = "arith.constant"() <{value = dense_resource<torch_tensor_4_torch.float32> : tensor<4xf32>}> : () -> tensor<4xf32>
    %16 = "arith.constant"() <{value = dense_resource<torch_tensor_4_2_3_3_torch.float32> : tensor<4x2x3x3xf32>}> : () -> tensor<4x2x3x3xf32>
    %17 = "arith.constant"() <{value = 4.000000e+00 : f32}> : () -> f32
    %18 = "tensor.dim"(%arg0, %0) : (tensor<?x2x9x8xf32>, index) -> index
    %19 = "tensor.pad"(%arg0) <{operandSegmentSizes = array<i32: 1, 0, 0>, static_high = array<i64: 0, 0, 1, 1>, static_low = array<i64: 0, 0, 1, 1>}> ({
    ^bb0(%arg66: index, %arg67: index, %arg68: index, %arg69: index):
      "tensor.yield"(%1) : (f32) -> ()
    }) : (tensor<?x2x9x8xf32>) -> tensor<?x2x11x10xf32>
    %20 = "tensor.empty"(%18) : (index) -> tensor<?x4x9x8xf32>
    %21 = "linalg.broadcast"(%15, %20) <{dimensions = array<i64: 0, 2, 3>}> ({
    ^bb0(%arg64: f32, %arg65: f32):
      "linalg.yield"(%arg64) : (f32) -> ()
    }) : (tensor<4xf32>, tensor<?x4x9x8xf32>) -> tensor<?x4x9x8xf32>
    %22 = "linalg.conv_2d_nchw_fchw"(%19, %16, %21) <{dilations = dense<1> : vector<2xi64>, operandSegmentSizes = array<i32: 2, 1>, strides = dense<1> : vector<2xi64>}> ({
    ^bb0(%arg61: f32, %arg62: f32, %arg63: f32):
      %85 = "arith.mulf"(%arg61, %arg62) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %86 = "arith.addf"(%arg63, %85) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%86) : (f32) -> ()
    }) {linalg.memoized_indexing_maps = [#map, #map1, #map2]} : (tensor<?x2x11x10xf32>, tensor<4x2x3x3xf32>, tensor<?x4x9x8xf32>) -> tensor<?x4x9x8xf32>
    %23 = "tensor.empty"() : () -> tensor<4xf32>
    %24 = "linalg.generic"(%13, %23) <{indexing_maps = [#map3, #map3], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg59: f32, %arg60: f32):
      %83 = "arith.truncf"(%12) : (f64) -> f32
      %84 = "arith.addf"(%arg59, %83) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%84) : (f32) -> ()
    }) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    %25 = "linalg.generic"(%24, %23) <{indexing_maps = [#map3, #map3], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg57: f32, %arg58: f32):
      %82 = "math.sqrt"(%arg57) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
      "linalg.yield"(%82) : (f32) -> ()
    }) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    %26 = "linalg.generic"(%25, %23) <{indexing_maps = [#map3, #map3], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg55: f32, %arg56: f32):
      %80 = "arith.cmpf"(%arg55, %1) <{fastmath = #arith.fastmath<none>, predicate = 6 : i64}> : (f32, f32) -> i1
      "cf.assert"(%80) <{msg = "unimplemented: tensor with zero element"}> : (i1) -> ()
      %81 = "arith.divf"(%2, %arg55) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%81) : (f32) -> ()
    }) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    %27 = "tensor.expand_shape"(%14) <{reassociation = [[0, 1, 2]], static_output_shape = array<i64: 4, 1, 1>}> : (tensor<4xf32>) -> tensor<4x1x1xf32>
    %28 = "tensor.expand_shape"(%26) <{reassociation = [[0, 1, 2]], static_output_shape = array<i64: 4, 1, 1>}> : (tensor<4xf32>) -> tensor<4x1x1xf32>
    %29 = "linalg.generic"(%22, %27, %20) <{indexing_maps = [#map4, #map5, #map4], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg52: f32, %arg53: f32, %arg54: f32):
      %79 = "arith.subf"(%arg52, %arg53) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%79) : (f32) -> ()
    }) : (tensor<?x4x9x8xf32>, tensor<4x1x1xf32>, tensor<?x4x9x8xf32>) -> tensor<?x4x9x8xf32>
    %30 = "linalg.generic"(%29, %28, %20) <{indexing_maps = [#map4, #map5, #map4], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg49: f32, %arg50: f32, %arg51: f32):
      %78 = "arith.mulf"(%arg49, %arg50) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%78) : (f32) -> ()
    }) : (tensor<?x4x9x8xf32>, tensor<4x1x1xf32>, tensor<?x4x9x8xf32>) -> tensor<?x4x9x8xf32>
    %31 = "tensor.expand_shape"(%11) <{reassociation = [[0, 1, 2]], static_output_shape = array<i64: 4, 1, 1>}> : (tensor<4xf32>) -> tensor<4x1x1xf32>
    %32 = "linalg.generic"(%30, %31, %20) <{indexing_maps = [#map4, #map5, #map4], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg46: f32, %arg47: f32, %arg48: f32):
      %77 = "arith.mulf"(%arg46, %arg47) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%77) : (f32) -> ()
    }) : (tensor<?x4x9x8xf32>, tensor<4x1x1xf32>, tensor<?x4x9x8xf32>) -> tensor<?x4x9x8xf32>
    %33 = "tensor.expand_shape"(%10) <{reassociation = [[0, 1, 2]], static_output_shape = array<i64: 4, 1, 1>}> : (tensor<4xf32>) -> tensor<4x1x1xf32>
    %34 = "linalg.generic"(%32, %33, %20) <{indexing_maps = [#map4, #map5, #map4], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg43: f32, %arg44: f32, %arg45: f32):
      %76 = "arith.addf"(%arg43, %arg44) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%76) : (f32) -> ()
    }) : (tensor<?x4x9x8xf32>, tensor<4x1x1xf32>, tensor<?x4x9x8xf32>) -> tensor<?x4x9x8xf32>
    %35 = "linalg.generic"(%34, %20) <{indexing_maps = [#map4, #map4], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg41: f32, %arg42: f32):
      %74 = "arith.cmpf"(%arg41, %1) <{fastmath = #arith.fastmath<none>, predicate = 9 : i64}> : (f32, f32) -> i1
      %75 = "arith.select"(%74, %arg41, %1) : (i1, f32, f32) -> f32
      "linalg.yield"(%75) : (f32) -> ()
    }) : (tensor<?x4x9x8xf32>, tensor<?x4x9x8xf32>) -> tensor<?x4x9x8xf32>
    %36 = "tensor.pad"(%35) <{operandSegmentSizes = array<i32: 1, 0, 0>, static_high = array<i64: 0, 0, 1, 1>, static_low = array<i64: 0, 0, 1, 1>}> ({
    ^bb0(%arg37: index, %arg38: index, %arg39: index, %arg40: index):
      "tensor.yield"(%3) : (f32) -> ()
    }) : (tensor<?x4x9x8xf32>) -> tensor<?x4x11x10xf32>
    %37 = "tensor.empty"(%18) : (index) -> tensor<?x4x5x4xf32>
    %38 = "linalg.fill"(%3, %37) <{operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg35: f32, %arg36: f32):
      "linalg.yield"(%arg35) : (f32) -> ()
    }) : (f32, tensor<?x4x5x4xf32>) -> tensor<?x4x5x4xf32>
    %39 = "tensor.empty"() : () -> tensor<3x3xf32>
    %40 = "linalg.pooling_nchw_max"(%36, %39, %38) <{dilations = dense<1> : vector<2xi64>, operandSegmentSizes = array<i32: 2, 1>, strides = dense<2> : vector<2xi64>}> ({
    ^bb0(%arg32: f32, %arg33: f32, %arg34: f32):
      %73 = "arith.maximumf"(%arg34, %arg32) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%73) : (f32) -> ()
    }) {linalg.memoized_indexing_maps = [#map6, #map7, #map8]} : (tensor<?x4x11x10xf32>, tensor<3x3xf32>, tensor<?x4x5x4xf32>) -> tensor<?x4x5x4xf32>
    %41 = "tensor.pad"(%40) <{operandSegmentSizes = array<i32: 1, 0, 0>, static_high = array<i64: 0, 0, 2, 2>, static_low = array<i64: 0, 0, 2, 2>}> ({
    ^bb0(%arg28: index, %arg29: index, %arg30: index, %arg31: index):
      "tensor.yield"(%1) : (f32) -> ()
    }) : (tensor<?x4x5x4xf32>) -> tensor<?x4x9x8xf32>
    %42 = "linalg.broadcast"(%8, %37) <{dimensions = array<i64: 0, 2, 3>}> ({
    ^bb0(%arg26: f32, %arg27: f32):
      "linalg.yield"(%arg26) : (f32) -> ()
    }) : (tensor<4xf32>, tensor<?x4x5x4xf32>) -> tensor<?x4x5x4xf32>
    %43 = "tensor.collapse_shape"(%9) <{reassociation = [[0, 1], [2], [3]]}> : (tensor<4x1x3x3xf32>) -> tensor<4x3x3xf32>
    %44 = "linalg.depthwise_conv_2d_nchw_chw"(%41, %43, %42) <{dilations = dense<2> : vector<2xi64>, operandSegmentSizes = array<i32: 2, 1>, strides = dense<1> : vector<2xi64>}> ({
    ^bb0(%arg23: f32, %arg24: f32, %arg25: f32):
      %71 = "arith.mulf"(%arg23, %arg24) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %72 = "arith.addf"(%arg25, %71) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%72) : (f32) -> ()
    }) {linalg.memoized_indexing_maps = [#map9, #map10, #map11]} : (tensor<?x4x9x8xf32>, tensor<4x3x3xf32>, tensor<?x4x5x4xf32>) -> tensor<?x4x5x4xf32>
    %45 = "tensor.empty"(%18) : (index) -> tensor<?x6x5x4xf32>
    %46 = "linalg.broadcast"(%6, %45) <{dimensions = array<i64: 0, 2, 3>}> ({
    ^bb0(%arg21: f32, %arg22: f32):
      "linalg.yield"(%arg21) : (f32) -> ()
    }) : (tensor<6xf32>, tensor<?x6x5x4xf32>) -> tensor<?x6x5x4xf32>
    %47 = "tensor.expand_shape"(%44, %18) <{reassociation = [[0], [1, 2], [3], [4]], static_output_shape = array<i64: -9223372036854775808, 2, 2, 5, 4>}> : (tensor<?x4x5x4xf32>, index) -> tensor<?x2x2x5x4xf32>
    %48 = "tensor.expand_shape"(%7) <{reassociation = [[0, 1], [2], [3], [4]], static_output_shape = array<i64: 2, 3, 2, 1, 1>}> : (tensor<6x2x1x1xf32>) -> tensor<2x3x2x1x1xf32>
    %49 = "tensor.expand_shape"(%46, %18) <{reassociation = [[0], [1, 2], [3], [4]], static_output_shape = array<i64: -9223372036854775808, 2, 3, 5, 4>}> : (tensor<?x6x5x4xf32>, index) -> tensor<?x2x3x5x4xf32>
    %50 = "linalg.conv_2d_ngchw_gfchw"(%47, %48, %49) <{dilations = dense<1> : vector<2xi64>, operandSegmentSizes = array<i32: 2, 1>, strides = dense<1> : vector<2xi64>}> ({
    ^bb0(%arg18: f32, %arg19: f32, %arg20: f32):
      %69 = "arith.mulf"(%arg18, %arg19) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %70 = "arith.addf"(%arg20, %69) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%70) : (f32) -> ()
    }) {linalg.memoized_indexing_maps = [#map12, #map13, #map14]} : (tensor<?x2x2x5x4xf32>, tensor<2x3x2x1x1xf32>, tensor<?x2x3x5x4xf32>) -> tensor<?x2x3x5x4xf32>
    %51 = "tensor.collapse_shape"(%50) <{reassociation = [[0], [1, 2], [3], [4]]}> : (tensor<?x2x3x5x4xf32>) -> tensor<?x6x5x4xf32>
    %52 = "tensor.empty"(%18) : (index) -> tensor<?x6x2x2xf32>
    %53 = "linalg.fill"(%1, %52) <{operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg16: f32, %arg17: f32):
      "linalg.yield"(%arg16) : (f32) -> ()
    }) : (f32, tensor<?x6x2x2xf32>) -> tensor<?x6x2x2xf32>
    %54 = "tensor.empty"() : () -> tensor<2x2xf32>
    %55 = "linalg.pooling_nchw_sum"(%51, %54, %53) <{dilations = dense<1> : vector<2xi64>, operandSegmentSizes = array<i32: 2, 1>, strides = dense<2> : vector<2xi64>}> ({
    ^bb0(%arg13: f32, %arg14: f32, %arg15: f32):
      %68 = "arith.addf"(%arg15, %arg13) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%68) : (f32) -> ()
    }) {linalg.memoized_indexing_maps = [#map6, #map7, #map8]} : (tensor<?x6x5x4xf32>, tensor<2x2xf32>, tensor<?x6x2x2xf32>) -> tensor<?x6x2x2xf32>
    %56 = "linalg.generic"(%55, %52) <{indexing_maps = [#map4, #map4], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg11: f32, %arg12: f32):
      %67 = "arith.divf"(%arg11, %17) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%67) : (f32) -> ()
    }) : (tensor<?x6x2x2xf32>, tensor<?x6x2x2xf32>) -> tensor<?x6x2x2xf32>
    %57 = "tensor.collapse_shape"(%56) <{reassociation = [[0], [1, 2, 3]]}> : (tensor<?x6x2x2xf32>) -> tensor<?x24xf32>
    %58 = "tensor.empty"() : () -> tensor<24x3xf32>
    %59 = "linalg.transpose"(%5, %58) <{permutation = array<i64: 1, 0>}> ({
    ^bb0(%arg9: f32, %arg10: f32):
      "linalg.yield"(%arg9) : (f32) -> ()
    }) : (tensor<3x24xf32>, tensor<24x3xf32>) -> tensor<24x3xf32>
    %60 = "tensor.empty"(%18) : (index) -> tensor<?x3xf32>
    %61 = "linalg.fill"(%1, %60) <{operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg7: f32, %arg8: f32):
      "linalg.yield"(%arg7) : (f32) -> ()
    }) : (f32, tensor<?x3xf32>) -> tensor<?x3xf32>
    %62 = "linalg.matmul"(%57, %59, %61) <{indexing_maps = [#map15, #map16, #map17], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg4: f32, %arg5: f32, %arg6: f32):
      %65 = "arith.mulf"(%arg4, %arg5) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %66 = "arith.addf"(%arg6, %65) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%66) : (f32) -> ()
    }) : (tensor<?x24xf32>, tensor<24x3xf32>, tensor<?x3xf32>) -> tensor<?x3xf32>
    %63 = "linalg.generic"(%62, %4, %60) <{indexing_maps = [#map18, #map19, #map18], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg1: f32, %arg2: f32, %arg3: f32):
      %64 = "arith.addf"(%arg1, %arg2) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%64) : (f32) -> ()
    }) : (tensor<?x3xf32>, tensor<3xf32>, tensor<?x3xf32>) -> tensor<?x3xf32>
    "func.return"(%63) : (tensor<?x3xf32>) -> ()
  }) : () -> ()
}) : () -> ()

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

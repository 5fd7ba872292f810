#map = affine_map<(d0, d1, d2) -> (d0, d2)>
#map1 = affine_map<(d0, d1, d2) -> (d1, d2)>
#map2 = affine_map<(d0, d1, d2) -> (d0, d1)>
#map3 = affine_map<(d0, d1) -> (d0, d1)>
#map4 = affine_map<(d0, d1) -> (d0)>
#map5 = affine_map<(d0, d1, d2) -> (d0)>
"builtin.module"() ({
  "func.func"() <{function_type = (tensor<?x?xf32>, tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>, sym_name = "attention"}> ({
  ^bb0(%arg0: tensor<?x?xf32>, %arg1: tensor<?x?xf32>, %arg2: tensor<?x?xf32>):
    %0 = "arith.constant"() <{value = 0 : index}> : () -> index
    %1 = "arith.constant"() <{value = 1 : index}> : () -> index
    %2 = "arith.constant"() <{value = 0.000000e+00 : f32}> : () -> f32
    %3 = "arith.constant"() <{value = 0xFF800000 : f32}> : () -> f32
    %4 = "tensor.dim"(%arg0, %0) : (tensor<?x?xf32>, index) -> index
    %5 = "tensor.dim"(%arg1, %0) : (tensor<?x?xf32>, index) -> index
    %6 = "tensor.dim"(%arg2, %1) : (tensor<?x?xf32>, index) -> index
    %7 = "tensor.empty"(%4, %5) : (index, index) -> tensor<?x?xf32>
    %8 = "tensor.empty"(%4) : (index) -> tensor<?xf32>
    %9 = "tensor.empty"(%4, %6) : (index, index) -> tensor<?x?xf32>
    %10 = "linalg.fill"(%2, %7) <{operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg22: f32, %arg23: f32):
      "linalg.yield"(%arg22) : (f32) -> ()
    }) : (f32, tensor<?x?xf32>) -> tensor<?x?xf32>
    %11 = "linalg.generic"(%arg0, %arg1, %10) <{indexing_maps = [#map, #map1, #map2], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>, #linalg.iterator_type<reduction>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg19: f32, %arg20: f32, %arg21: f32):
      %24 = "arith.constant"() <{value = 5.000000e-01 : f32}> : () -> f32
      %25 = "arith.mulf"(%arg19, %arg20) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %26 = "arith.mulf"(%25, %24) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %27 = "arith.addf"(%arg21, %26) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%27) : (f32) -> ()
    }) : (tensor<?x?xf32>, tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
    %12 = "linalg.fill"(%3, %8) <{operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg17: f32, %arg18: f32):
      "linalg.yield"(%arg17) : (f32) -> ()
    }) : (f32, tensor<?xf32>) -> tensor<?xf32>
    %13 = "linalg.generic"(%11, %12) <{indexing_maps = [#map3, #map4], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<reduction>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg15: f32, %arg16: f32):
      %23 = "arith.maximumf"(%arg15, %arg16) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%23) : (f32) -> ()
    }) : (tensor<?x?xf32>, tensor<?xf32>) -> tensor<?xf32>
    %14 = "linalg.fill"(%2, %8) <{operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg13: f32, %arg14: f32):
      "linalg.yield"(%arg13) : (f32) -> ()
    }) : (f32, tensor<?xf32>) -> tensor<?xf32>
    %15:2 = "linalg.generic"(%11, %13, %7, %14) <{indexing_maps = [#map3, #map4, #map3, #map4], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<reduction>], operandSegmentSizes = array<i32: 2, 2>}> ({
    ^bb0(%arg9: f32, %arg10: f32, %arg11: f32, %arg12: f32):
      %20 = "arith.subf"(%arg9, %arg10) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %21 = "math.exp"(%20) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
      %22 = "arith.addf"(%21, %arg12) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%21, %22) : (f32, f32) -> ()
    }) : (tensor<?x?xf32>, tensor<?xf32>, tensor<?x?xf32>, tensor<?xf32>) -> (tensor<?x?xf32>, tensor<?xf32>)
    %16 = "linalg.fill"(%2, %9) <{operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg7: f32, %arg8: f32):
      "linalg.yield"(%arg7) : (f32) -> ()
    }) : (f32, tensor<?x?xf32>) -> tensor<?x?xf32>
    %17 = "linalg.generic"(%15#0, %15#1, %arg2, %16) <{indexing_maps = [#map2, #map5, #map1, #map], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<reduction>, #linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 3, 1>}> ({
    ^bb0(%arg3: f32, %arg4: f32, %arg5: f32, %arg6: f32):
      %18 = "arith.divf"(%arg3, %arg4) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %19 = "math.fma"(%18, %arg5, %arg6) <{fastmath = #arith.fastmath<none>}> : (f32, f32, f32) -> f32
      "linalg.yield"(%19) : (f32) -> ()
    }) : (tensor<?x?xf32>, tensor<?xf32>, tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
    "func.return"(%17) : (tensor<?x?xf32>) -> ()
  }) : () -> ()
}) : () -> ()

// -----
#map = affine_map<(d0, d1, d2, d3) -> (d0, d1, d3)>
#map1 = affine_map<(d0, d1, d2, d3) -> (d0, d3, d2)>
#map2 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2)>
#map3 = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map4 = affine_map<(d0, d1, d2) -> (d0, d1, 0)>
"builtin.module"() ({
  "func.func"() <{function_type = (tensor<2x70x8xf16>, tensor<2x70x8xf16>, tensor<2x70x8xf16>) -> tensor<2x70x8xf32>, sym_name = "causal_attention"}> ({
  ^bb0(%arg0: tensor<2x70x8xf16>, %arg1: tensor<2x70x8xf16>, %arg2: tensor<2x70x8xf16>):
    %0 = "arith.constant"() <{value = 0xFF800000 : f32}> : () -> f32
    %1 = "arith.constant"() <{value = dense<0.000000e+00> : tensor<2x70x70xf32>}> : () -> tensor<2x70x70xf32>
    %2 = "arith.constant"() <{value = dense<0x7FC00000> : tensor<2x70x1xf32>}> : () -> tensor<2x70x1xf32>
    %3 = "arith.constant"() <{value = dense<0.000000e+00> : tensor<2x70xf32>}> : () -> tensor<2x70xf32>
    %4 = "arith.constant"() <{value = dense<0.000000e+00> : tensor<2x70x8xf32>}> : () -> tensor<2x70x8xf32>
    %5 = "tensor.empty"() : () -> tensor<2x70x70xf32>
    %6 = "tensor.empty"() : () -> tensor<2x8x70xf16>
    %7 = "linalg.transpose"(%arg1, %6) <{permutation = array<i64: 0, 2, 1>}> ({
    ^bb0(%arg22: f16, %arg23: f16):
      "linalg.yield"(%arg22) : (f16) -> ()
    }) : (tensor<2x70x8xf16>, tensor<2x8x70xf16>) -> tensor<2x8x70xf16>
    %8 = "linalg.batch_matmul"(%arg0, %7, %1) <{indexing_maps = [#map, #map1, #map2], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg19: f16, %arg20: f16, %arg21: f32):
      %28 = "arith.extf"(%arg19) : (f16) -> f32
      %29 = "arith.extf"(%arg20) : (f16) -> f32
      %30 = "arith.mulf"(%28, %29) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %31 = "arith.addf"(%arg21, %30) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%31) : (f32) -> ()
    }) : (tensor<2x70x8xf16>, tensor<2x8x70xf16>, tensor<2x70x70xf32>) -> tensor<2x70x70xf32>
    %9 = "linalg.generic"(%8) <{indexing_maps = [#map3], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 0, 1>}> ({
    ^bb0(%arg18: f32):
      %24 = "linalg.index"() <{dim = 1 : i64}> : () -> index
      %25 = "linalg.index"() <{dim = 2 : i64}> : () -> index
      %26 = "arith.cmpi"(%25, %24) <{predicate = 3 : i64}> : (index, index) -> i1
      %27 = "arith.select"(%26, %arg18, %0) : (i1, f32, f32) -> f32
      "linalg.yield"(%27) : (f32) -> ()
    }) : (tensor<2x70x70xf32>) -> tensor<2x70x70xf32>
    %10 = "linalg.generic"(%9, %2) <{indexing_maps = [#map3, #map4], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>, #linalg.iterator_type<reduction>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg16: f32, %arg17: f32):
      %23 = "arith.maxnumf"(%arg16, %arg17) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%23) : (f32) -> ()
    }) : (tensor<2x70x70xf32>, tensor<2x70x1xf32>) -> tensor<2x70x1xf32>
    %11 = "linalg.generic"(%9, %10, %5) <{indexing_maps = [#map3, #map4, #map3], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg13: f32, %arg14: f32, %arg15: f32):
      %21 = "arith.subf"(%arg13, %arg14) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %22 = "math.exp"(%21) <{fastmath = #arith.fastmath<fast>}> : (f32) -> f32
      "linalg.yield"(%22) : (f32) -> ()
    }) : (tensor<2x70x70xf32>, tensor<2x70x1xf32>, tensor<2x70x70xf32>) -> tensor<2x70x70xf32>
    %12 = "linalg.reduce"(%11, %3) <{dimensions = array<i64: 2>}> ({
    ^bb0(%arg11: f32, %arg12: f32):
      %20 = "arith.addf"(%arg12, %arg11) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%20) : (f32) -> ()
    }) : (tensor<2x70x70xf32>, tensor<2x70xf32>) -> tensor<2x70xf32>
    %13 = "linalg.broadcast"(%12, %5) <{dimensions = array<i64: 2>}> ({
    ^bb0(%arg9: f32, %arg10: f32):
      "linalg.yield"(%arg9) : (f32) -> ()
    }) : (tensor<2x70xf32>, tensor<2x70x70xf32>) -> tensor<2x70x70xf32>
    %14 = "linalg.generic"(%11, %13, %5) <{indexing_maps = [#map3, #map3, #map3], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg6: f32, %arg7: f32, %arg8: f32):
      %19 = "arith.divf"(%arg6, %arg7) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%19) : (f32) -> ()
    }) : (tensor<2x70x70xf32>, tensor<2x70x70xf32>, tensor<2x70x70xf32>) -> tensor<2x70x70xf32>
    %15 = "linalg.batch_matmul"(%14, %arg2, %4) <{indexing_maps = [#map, #map1, #map2], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg3: f32, %arg4: f16, %arg5: f32):
      %16 = "arith.extf"(%arg4) : (f16) -> f32
      %17 = "arith.mulf"(%arg3, %16) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %18 = "arith.addf"(%arg5, %17) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%18) : (f32) -> ()
    }) : (tensor<2x70x70xf32>, tensor<2x70x8xf16>, tensor<2x70x8xf32>) -> tensor<2x70x8xf32>
    "func.return"(%15) : (tensor<2x70x8xf32>) -> ()
  }) : () -> ()
}) : () -> ()

// -----
"builtin.module"() ({
  "func.func"() <{function_type = (tensor<?x3x?xf64>, tensor<?xf64>, f64) -> (tensor<3x?x?xf64>, tensor<?x3x?xf64>, tensor<?x3x?xf64>, tensor<?x?x?xf64>), sym_name = "layouts"}> ({
  ^bb0(%arg0: tensor<?x3x?xf64>, %arg1: tensor<?xf64>, %arg2: f64):
    %0 = "arith.constant"() <{value = 0 : index}> : () -> index
    %1 = "arith.constant"() <{value = 2 : index}> : () -> index
    %2 = "tensor.dim"(%arg0, %0) : (tensor<?x3x?xf64>, index) -> index
    %3 = "tensor.dim"(%arg0, %1) : (tensor<?x3x?xf64>, index) -> index
    %4 = "tensor.empty"(%3, %2) : (index, index) -> tensor<3x?x?xf64>
    %5 = "linalg.transpose"(%arg0, %4) <{permutation = array<i64: 1, 2, 0>}> ({
    ^bb0(%arg7: f64, %arg8: f64):
      "linalg.yield"(%arg7) : (f64) -> ()
    }) : (tensor<?x3x?xf64>, tensor<3x?x?xf64>) -> tensor<3x?x?xf64>
    %6 = "linalg.broadcast"(%arg1, %arg0) <{dimensions = array<i64: 1, 2>}> ({
    ^bb0(%arg5: f64, %arg6: f64):
      "linalg.yield"(%arg5) : (f64) -> ()
    }) : (tensor<?xf64>, tensor<?x3x?xf64>) -> tensor<?x3x?xf64>
    %7 = "linalg.fill"(%arg2, %arg0) <{operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg3: f64, %arg4: f64):
      "linalg.yield"(%arg3) : (f64) -> ()
    }) : (f64, tensor<?x3x?xf64>) -> tensor<?x3x?xf64>
    %8 = "tensor.cast"(%arg0) : (tensor<?x3x?xf64>) -> tensor<?x?x?xf64>
    "func.return"(%5, %6, %7, %8) : (tensor<3x?x?xf64>, tensor<?x3x?xf64>, tensor<?x3x?xf64>, tensor<?x?x?xf64>) -> ()
  }) : () -> ()
}) : () -> ()

// -----
#map = affine_map<(d0, d1, d2) -> (d0, d2)>
#map1 = affine_map<(d0, d1, d2) -> (d2, d1)>
#map2 = affine_map<(d0, d1, d2) -> (d0, d1)>
#map3 = affine_map<(d0, d1, d2) -> (d1, d2)>
"builtin.module"() ({
  "func.func"() <{function_type = (tensor<?x?xbf16>, tensor<?x?xbf16>, tensor<5x7xi8>) -> (tensor<?x?xbf16>, tensor<5x5xi32>, tensor<5x5xi32>), sym_name = "products"}> ({
  ^bb0(%arg0: tensor<?x?xbf16>, %arg1: tensor<?x?xbf16>, %arg2: tensor<5x7xi8>):
    %0 = "linalg.matmul"(%arg0, %arg0, %arg1) <{indexing_maps = [#map, #map1, #map2], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg9: bf16, %arg10: bf16, %arg11: bf16):
      %12 = "arith.mulf"(%arg9, %arg10) <{fastmath = #arith.fastmath<none>}> : (bf16, bf16) -> bf16
      %13 = "arith.addf"(%arg11, %12) <{fastmath = #arith.fastmath<none>}> : (bf16, bf16) -> bf16
      "linalg.yield"(%13) : (bf16) -> ()
    }) : (tensor<?x?xbf16>, tensor<?x?xbf16>, tensor<?x?xbf16>) -> tensor<?x?xbf16>
    %1 = "arith.constant"() <{value = dense<1> : tensor<5x5xi32>}> : () -> tensor<5x5xi32>
    %2 = "linalg.matmul"(%arg2, %arg2, %1) <{indexing_maps = [#map, #map3, #map2], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg6: i8, %arg7: i8, %arg8: i32):
      %8 = "arith.extsi"(%arg6) : (i8) -> i32
      %9 = "arith.extsi"(%arg7) : (i8) -> i32
      %10 = "arith.muli"(%8, %9) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %11 = "arith.addi"(%arg8, %10) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      "linalg.yield"(%11) : (i32) -> ()
    }) : (tensor<5x7xi8>, tensor<5x7xi8>, tensor<5x5xi32>) -> tensor<5x5xi32>
    %3 = "linalg.matmul"(%arg2, %arg2, %1) <{cast = #linalg.type_fn<cast_unsigned>, indexing_maps = [#map, #map3, #map2], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg3: i8, %arg4: i8, %arg5: i32):
      %4 = "arith.extui"(%arg3) : (i8) -> i32
      %5 = "arith.extui"(%arg4) : (i8) -> i32
      %6 = "arith.muli"(%4, %5) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      %7 = "arith.addi"(%arg5, %6) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      "linalg.yield"(%7) : (i32) -> ()
    }) : (tensor<5x7xi8>, tensor<5x7xi8>, tensor<5x5xi32>) -> tensor<5x5xi32>
    "func.return"(%0, %2, %3) : (tensor<?x?xbf16>, tensor<5x5xi32>, tensor<5x5xi32>) -> ()
  }) : () -> ()
}) : () -> ()

// -----
"builtin.module"() ({
  "func.func"() <{function_type = (tensor<?x?xf32>, tensor<?xf32>) -> (tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<?xf32>), sym_name = "float_reductions"}> ({
  ^bb0(%arg0: tensor<?x?xf32>, %arg1: tensor<?xf32>):
    %0 = "linalg.reduce"(%arg0, %arg1) <{dimensions = array<i64: 1>}> ({
    ^bb0(%arg14: f32, %arg15: f32):
      %16 = "arith.maximumf"(%arg15, %arg14) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%16) : (f32) -> ()
    }) : (tensor<?x?xf32>, tensor<?xf32>) -> tensor<?xf32>
    %1 = "linalg.reduce"(%arg0, %arg1) <{dimensions = array<i64: 1>}> ({
    ^bb0(%arg12: f32, %arg13: f32):
      %15 = "arith.maxnumf"(%arg13, %arg12) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%15) : (f32) -> ()
    }) : (tensor<?x?xf32>, tensor<?xf32>) -> tensor<?xf32>
    %2 = "linalg.reduce"(%arg0, %arg1) <{dimensions = array<i64: 1>}> ({
    ^bb0(%arg10: f32, %arg11: f32):
      %14 = "arith.minnumf"(%arg11, %arg10) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%14) : (f32) -> ()
    }) : (tensor<?x?xf32>, tensor<?xf32>) -> tensor<?xf32>
    %3 = "linalg.reduce"(%arg0, %arg1) <{dimensions = array<i64: 1>}> ({
    ^bb0(%arg8: f32, %arg9: f32):
      %13 = "arith.subf"(%arg9, %arg8) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%13) : (f32) -> ()
    }) : (tensor<?x?xf32>, tensor<?xf32>) -> tensor<?xf32>
    %4:2 = "linalg.reduce"(%arg0, %arg0, %arg1, %arg1) <{dimensions = array<i64: 1>}> ({
    ^bb0(%arg4: f32, %arg5: f32, %arg6: f32, %arg7: f32):
      %9 = "arith.cmpf"(%arg4, %arg6) <{fastmath = #arith.fastmath<none>, predicate = 4 : i64}> : (f32, f32) -> i1
      %10 = "arith.select"(%9, %arg4, %arg6) : (i1, f32, f32) -> f32
      %11 = "arith.constant"() <{value = 1.000000e+00 : f32}> : () -> f32
      %12 = "arith.addf"(%arg7, %11) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%10, %12) : (f32, f32) -> ()
    }) : (tensor<?x?xf32>, tensor<?x?xf32>, tensor<?xf32>, tensor<?xf32>) -> (tensor<?xf32>, tensor<?xf32>)
    %5 = "linalg.reduce"(%arg0, %arg1) <{dimensions = array<i64: 1>}> ({
    ^bb0(%arg2: f32, %arg3: f32):
      %6 = "arith.constant"() <{value = 5.000000e-01 : f32}> : () -> f32
      %7 = "arith.mulf"(%arg3, %6) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %8 = "arith.addf"(%7, %arg2) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%8) : (f32) -> ()
    }) : (tensor<?x?xf32>, tensor<?xf32>) -> tensor<?xf32>
    "func.return"(%0, %1, %2, %3, %4#0, %4#1, %5) : (tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<?xf32>) -> ()
  }) : () -> ()
}) : () -> ()

// -----
#map = affine_map<(d0, d1) -> (d0, d1)>
#map1 = affine_map<(d0, d1) -> (d1)>
"builtin.module"() ({
  "func.func"() <{function_type = (tensor<?x4xi8>) -> (tensor<4xi8>, tensor<4xi8>, tensor<4xi1>, tensor<4xi1>, tensor<4xi1>), sym_name = "integer_reductions"}> ({
  ^bb0(%arg0: tensor<?x4xi8>):
    %0 = "arith.constant"() <{value = dense<3> : tensor<4xi8>}> : () -> tensor<4xi8>
    %1 = "arith.constant"() <{value = dense<true> : tensor<4xi1>}> : () -> tensor<4xi1>
    %2 = "arith.constant"() <{value = dense<false> : tensor<4xi1>}> : () -> tensor<4xi1>
    %3:5 = "linalg.generic"(%arg0, %0, %0, %1, %2, %2) <{indexing_maps = [#map, #map1, #map1, #map1, #map1, #map1], iterator_types = [#linalg.iterator_type<reduction>, #linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 5>}> ({
    ^bb0(%arg1: i8, %arg2: i8, %arg3: i8, %arg4: i1, %arg5: i1, %arg6: i1):
      %4 = "arith.addi"(%arg2, %arg1) <{overflowFlags = #arith.overflow<none>}> : (i8, i8) -> i8
      %5 = "arith.minsi"(%arg1, %arg3) : (i8, i8) -> i8
      %6 = "arith.trunci"(%arg1) <{overflowFlags = #arith.overflow<none>}> : (i8) -> i1
      %7 = "arith.andi"(%arg4, %6) : (i1, i1) -> i1
      %8 = "arith.ori"(%6, %arg5) : (i1, i1) -> i1
      %9 = "arith.xori"(%arg6, %6) : (i1, i1) -> i1
      "linalg.yield"(%4, %5, %7, %8, %9) : (i8, i8, i1, i1, i1) -> ()
    }) : (tensor<?x4xi8>, tensor<4xi8>, tensor<4xi8>, tensor<4xi1>, tensor<4xi1>, tensor<4xi1>) -> (tensor<4xi8>, tensor<4xi8>, tensor<4xi1>, tensor<4xi1>, tensor<4xi1>)
    "func.return"(%3#0, %3#1, %3#2, %3#3, %3#4) : (tensor<4xi8>, tensor<4xi8>, tensor<4xi1>, tensor<4xi1>, tensor<4xi1>) -> ()
  }) : () -> ()
}) : () -> ()

// -----
#map = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map1 = affine_map<(d0, d1, d2) -> (d1)>
"builtin.module"() ({
  "func.func"() <{function_type = (tensor<?x5x3xf16>) -> (tensor<5xf16>, tensor<5xi64>), sym_name = "argmax"}> ({
  ^bb0(%arg0: tensor<?x5x3xf16>):
    %0 = "arith.constant"() <{value = dense<0xFC00> : tensor<5xf16>}> : () -> tensor<5xf16>
    %1 = "arith.constant"() <{value = dense<-1> : tensor<5xi64>}> : () -> tensor<5xi64>
    %2 = "arith.constant"() <{value = 3 : index}> : () -> index
    %3:2 = "linalg.generic"(%arg0, %0, %1) <{indexing_maps = [#map, #map1, #map1], iterator_types = [#linalg.iterator_type<reduction>, #linalg.iterator_type<parallel>, #linalg.iterator_type<reduction>], operandSegmentSizes = array<i32: 1, 2>}> ({
    ^bb0(%arg1: f16, %arg2: f16, %arg3: i64):
      %4 = "linalg.index"() <{dim = 0 : i64}> : () -> index
      %5 = "linalg.index"() <{dim = 2 : i64}> : () -> index
      %6 = "arith.muli"(%4, %2) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %7 = "arith.addi"(%6, %5) <{overflowFlags = #arith.overflow<nsw>}> : (index, index) -> index
      %8 = "arith.index_cast"(%7) : (index) -> i64
      %9 = "arith.cmpf"(%arg1, %arg2) <{fastmath = #arith.fastmath<none>, predicate = 2 : i64}> : (f16, f16) -> i1
      %10 = "arith.maximumf"(%arg1, %arg2) <{fastmath = #arith.fastmath<none>}> : (f16, f16) -> f16
      %11 = "arith.select"(%9, %8, %arg3) : (i1, i64, i64) -> i64
      "linalg.yield"(%10, %11) : (f16, i64) -> ()
    }) : (tensor<?x5x3xf16>, tensor<5xf16>, tensor<5xi64>) -> (tensor<5xf16>, tensor<5xi64>)
    "func.return"(%3#0, %3#1) : (tensor<5xf16>, tensor<5xi64>) -> ()
  }) : () -> ()
}) : () -> ()

// -----
#map = affine_map<(d0) -> (0, d0)>
#map1 = affine_map<(d0) -> (d0)>
#map2 = affine_map<(d0, d1) -> (d0 * 2 + d1)>
#map3 = affine_map<(d0, d1) -> (d1, d1)>
#map4 = affine_map<(d0, d1) -> (d0)>
"builtin.module"() ({
  "func.func"() <{function_type = (tensor<?xf32>, tensor<3x3xf32>, tensor<1x?xf32>) -> tensor<?xf32>, sym_name = "windows"}> ({
  ^bb0(%arg0: tensor<?xf32>, %arg1: tensor<3x3xf32>, %arg2: tensor<1x?xf32>):
    %0 = "arith.constant"() <{value = 1 : index}> : () -> index
    %1 = "tensor.dim"(%arg2, %0) : (tensor<1x?xf32>, index) -> index
    %2 = "tensor.empty"(%1) : (index) -> tensor<?xf32>
    %3 = "linalg.generic"(%arg2, %2) <{indexing_maps = [#map, #map1], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg6: f32, %arg7: f32):
      "linalg.yield"(%arg6) : (f32) -> ()
    }) : (tensor<1x?xf32>, tensor<?xf32>) -> tensor<?xf32>
    %4 = "linalg.generic"(%arg0, %arg1, %3) <{indexing_maps = [#map2, #map3, #map4], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<reduction>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg3: f32, %arg4: f32, %arg5: f32):
      %5 = "arith.mulf"(%arg3, %arg4) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %6 = "arith.addf"(%5, %arg5) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%6) : (f32) -> ()
    }) : (tensor<?xf32>, tensor<3x3xf32>, tensor<?xf32>) -> tensor<?xf32>
    "func.return"(%4) : (tensor<?xf32>) -> ()
  }) : () -> ()
}) : () -> ()

// -----
#map = affine_map<(d0) -> (d0)>
#map1 = affine_map<(d0) -> ()>
"builtin.module"() ({
  "func.func"() <{function_type = (tensor<?xf32>, tensor<?xi32>, i32) -> (tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<?xi32>, tensor<?xi32>, tensor<?xi32>), sym_name = "scalars"}> ({
  ^bb0(%arg0: tensor<?xf32>, %arg1: tensor<?xi32>, %arg2: i32):
    %0 = "arith.constant"() <{value = 0 : index}> : () -> index
    %1 = "tensor.dim"(%arg0, %0) : (tensor<?xf32>, index) -> index
    %2 = "arith.index_cast"(%1) : (index) -> i64
    %3 = "arith.sitofp"(%2) : (i64) -> f32
    %4:6 = "linalg.generic"(%arg0, %arg1, %arg2, %arg0, %arg0, %arg0, %arg1, %arg1, %arg1) <{indexing_maps = [#map, #map, #map1, #map, #map, #map, #map, #map, #map], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 3, 6>}> ({
    ^bb0(%arg3: f32, %arg4: i32, %arg5: i32, %arg6: f32, %arg7: f32, %arg8: f32, %arg9: i32, %arg10: i32, %arg11: i32):
      %5 = "math.absf"(%arg3) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
      %6 = "math.rsqrt"(%5) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
      %7 = "math.log2"(%5) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
      %8 = "math.log10"(%5) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
      %9 = "math.fma"(%7, %8, %6) <{fastmath = #arith.fastmath<none>}> : (f32, f32, f32) -> f32
      %10 = "math.ceil"(%arg3) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
      %11 = "math.tan"(%10) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
      %12 = "math.fpowi"(%11, %arg5) <{fastmath = #arith.fastmath<none>}> : (f32, i32) -> f32
      %13 = "arith.truncf"(%arg3) <{fastmath = #arith.fastmath<contract>}> : (f32) -> bf16
      %14 = "arith.extf"(%13) <{fastmath = #arith.fastmath<contract>}> : (bf16) -> f32
      %15 = "arith.divf"(%14, %3) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %16 = "arith.divsi"(%arg4, %arg5) : (i32, i32) -> i32
      %17 = "arith.remsi"(%arg4, %arg5) : (i32, i32) -> i32
      %18 = "arith.ceildivsi"(%arg4, %arg5) : (i32, i32) -> i32
      %19 = "math.absi"(%18) : (i32) -> i32
      %20 = "arith.trunci"(%arg4) <{overflowFlags = #arith.overflow<none>}> : (i32) -> i1
      %21 = "arith.extsi"(%20) : (i1) -> i32
      %22 = "arith.addi"(%19, %21) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      "linalg.yield"(%9, %12, %15, %16, %17, %22) : (f32, f32, f32, i32, i32, i32) -> ()
    }) : (tensor<?xf32>, tensor<?xi32>, i32, tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<?xi32>, tensor<?xi32>, tensor<?xi32>) -> (tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<?xi32>, tensor<?xi32>, tensor<?xi32>)
    "func.return"(%4#0, %4#1, %4#2, %4#3, %4#4, %4#5) : (tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<?xi32>, tensor<?xi32>, tensor<?xi32>) -> ()
  }) : () -> ()
}) : () -> ()


#loc2 = loc("written.mlir":6:22)
#loc3 = loc("written.mlir":6:35)
#loc4 = loc("written.mlir":6:48)
#loc16 = loc(unknown)
#loc18 = loc("written.mlir":19:8)
#loc19 = loc("written.mlir":19:17)
#loc20 = loc("written.mlir":19:26)
#loc28 = loc("written.mlir":28:8)
#loc29 = loc("written.mlir":28:17)
#loc34 = loc("written.mlir":34:8)
#loc35 = loc("written.mlir":34:17)
#loc36 = loc("written.mlir":34:29)
#loc37 = loc("written.mlir":34:40)
#loc44 = loc("written.mlir":42:8)
#loc45 = loc("written.mlir":42:22)
#loc46 = loc("written.mlir":42:33)
#loc47 = loc("written.mlir":42:46)
#map = affine_map<(d0, d1, d2) -> (d0, d2)>
#map1 = affine_map<(d0, d1, d2) -> (d1, d2)>
#map2 = affine_map<(d0, d1, d2) -> (d0, d1)>
#map3 = affine_map<(d0, d1) -> (d0, d1)>
#map4 = affine_map<(d0, d1) -> (d0)>
#map5 = affine_map<(d0, d1, d2) -> (d0)>
"builtin.module"() ({
  "func.func"() <{function_type = (tensor<?x?xf32>, tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>, sym_name = "attention"}> ({
  ^bb0(%arg0: tensor<?x?xf32> loc("written.mlir":6:22), %arg1: tensor<?x?xf32> loc("written.mlir":6:35), %arg2: tensor<?x?xf32> loc("written.mlir":6:48)):
    %0 = "arith.constant"() <{value = 0 : index}> : () -> index loc(#loc5)
    %1 = "arith.constant"() <{value = 1 : index}> : () -> index loc(#loc6)
    %2 = "arith.constant"() <{value = 0.000000e+00 : f32}> : () -> f32 loc(#loc7)
    %3 = "arith.constant"() <{value = 0xFF800000 : f32}> : () -> f32 loc(#loc8)
    %4 = "tensor.dim"(%arg0, %0) : (tensor<?x?xf32>, index) -> index loc(#loc9)
    %5 = "tensor.dim"(%arg1, %0) : (tensor<?x?xf32>, index) -> index loc(#loc10)
    %6 = "tensor.dim"(%arg2, %1) : (tensor<?x?xf32>, index) -> index loc(#loc11)
    %7 = "tensor.empty"(%4, %5) : (index, index) -> tensor<?x?xf32> loc(#loc12)
    %8 = "tensor.empty"(%4) : (index) -> tensor<?xf32> loc(#loc13)
    %9 = "tensor.empty"(%4, %6) : (index, index) -> tensor<?x?xf32> loc(#loc14)
    %10 = "linalg.fill"(%2, %7) <{operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg22: f32 loc(unknown), %arg23: f32 loc(unknown)):
      "linalg.yield"(%arg22) : (f32) -> () loc(#loc16)
    }) : (f32, tensor<?x?xf32>) -> tensor<?x?xf32> loc(#loc15)
    %11 = "linalg.generic"(%arg0, %arg1, %10) <{indexing_maps = [#map, #map1, #map2], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>, #linalg.iterator_type<reduction>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg19: f32 loc("written.mlir":19:8), %arg20: f32 loc("written.mlir":19:17), %arg21: f32 loc("written.mlir":19:26)):
      %24 = "arith.constant"() <{value = 5.000000e-01 : f32}> : () -> f32 loc(#loc21)
      %25 = "arith.mulf"(%arg19, %arg20) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32 loc(#loc22)
      %26 = "arith.mulf"(%25, %24) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32 loc(#loc23)
      %27 = "arith.addf"(%arg21, %26) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32 loc(#loc24)
      "linalg.yield"(%27) : (f32) -> () loc(#loc25)
    }) : (tensor<?x?xf32>, tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32> loc(#loc17)
    %12 = "linalg.fill"(%3, %8) <{operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg17: f32 loc(unknown), %arg18: f32 loc(unknown)):
      "linalg.yield"(%arg17) : (f32) -> () loc(#loc16)
    }) : (f32, tensor<?xf32>) -> tensor<?xf32> loc(#loc26)
    %13 = "linalg.generic"(%11, %12) <{indexing_maps = [#map3, #map4], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<reduction>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg15: f32 loc("written.mlir":28:8), %arg16: f32 loc("written.mlir":28:17)):
      %23 = "arith.maximumf"(%arg15, %arg16) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32 loc(#loc30)
      "linalg.yield"(%23) : (f32) -> () loc(#loc31)
    }) : (tensor<?x?xf32>, tensor<?xf32>) -> tensor<?xf32> loc(#loc27)
    %14 = "linalg.fill"(%2, %8) <{operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg13: f32 loc(unknown), %arg14: f32 loc(unknown)):
      "linalg.yield"(%arg13) : (f32) -> () loc(#loc16)
    }) : (f32, tensor<?xf32>) -> tensor<?xf32> loc(#loc32)
    %15:2 = "linalg.generic"(%11, %13, %7, %14) <{indexing_maps = [#map3, #map4, #map3, #map4], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<reduction>], operandSegmentSizes = array<i32: 2, 2>}> ({
    ^bb0(%arg9: f32 loc("written.mlir":34:8), %arg10: f32 loc("written.mlir":34:17), %arg11: f32 loc("written.mlir":34:29), %arg12: f32 loc("written.mlir":34:40)):
      %20 = "arith.subf"(%arg9, %arg10) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32 loc(#loc38)
      %21 = "math.exp"(%20) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32 loc(#loc39)
      %22 = "arith.addf"(%21, %arg12) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32 loc(#loc40)
      "linalg.yield"(%21, %22) : (f32, f32) -> () loc(#loc41)
    }) : (tensor<?x?xf32>, tensor<?xf32>, tensor<?x?xf32>, tensor<?xf32>) -> (tensor<?x?xf32>, tensor<?xf32>) loc(#loc33)
    %16 = "linalg.fill"(%2, %9) <{operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg7: f32 loc(unknown), %arg8: f32 loc(unknown)):
      "linalg.yield"(%arg7) : (f32) -> () loc(#loc16)
    }) : (f32, tensor<?x?xf32>) -> tensor<?x?xf32> loc(#loc42)
    %17 = "linalg.generic"(%15#0, %15#1, %arg2, %16) <{indexing_maps = [#map2, #map5, #map1, #map], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<reduction>, #linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 3, 1>}> ({
    ^bb0(%arg3: f32 loc("written.mlir":42:8), %arg4: f32 loc("written.mlir":42:22), %arg5: f32 loc("written.mlir":42:33), %arg6: f32 loc("written.mlir":42:46)):
      %18 = "arith.divf"(%arg3, %arg4) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32 loc(#loc48)
      %19 = "math.fma"(%18, %arg5, %arg6) <{fastmath = #arith.fastmath<none>}> : (f32, f32, f32) -> f32 loc(#loc49)
      "linalg.yield"(%19) : (f32) -> () loc(#loc50)
    }) : (tensor<?x?xf32>, tensor<?xf32>, tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32> loc(#loc43)
    "func.return"(%17) : (tensor<?x?xf32>) -> () loc(#loc51)
  }) : () -> () loc(#loc1)
}) : () -> () loc(#loc)
#loc = loc("written.mlir":0:0)
#loc1 = loc("written.mlir":6:1)
#loc5 = loc("written.mlir":7:9)
#loc6 = loc("written.mlir":8:9)
#loc7 = loc("written.mlir":9:11)
#loc8 = loc("written.mlir":10:13)
#loc9 = loc("written.mlir":11:14)
#loc10 = loc("written.mlir":12:11)
#loc11 = loc("written.mlir":13:12)
#loc12 = loc("written.mlir":14:13)
#loc13 = loc("written.mlir":15:13)
#loc14 = loc("written.mlir":16:11)
#loc15 = loc("written.mlir":17:9)
#loc17 = loc("written.mlir":18:8)
#loc21 = loc("written.mlir":20:13)
#loc22 = loc("written.mlir":21:16)
#loc23 = loc("written.mlir":22:15)
#loc24 = loc("written.mlir":23:12)
#loc25 = loc("written.mlir":24:5)
#loc26 = loc("written.mlir":26:9)
#loc27 = loc("written.mlir":27:8)
#loc30 = loc("written.mlir":29:15)
#loc31 = loc("written.mlir":30:5)
#loc32 = loc("written.mlir":32:9)
#loc33 = loc("written.mlir":33:12)
#loc38 = loc("written.mlir":35:16)
#loc39 = loc("written.mlir":36:15)
#loc40 = loc("written.mlir":37:12)
#loc41 = loc("written.mlir":38:5)
#loc42 = loc("written.mlir":40:9)
#loc43 = loc("written.mlir":41:8)
#loc48 = loc("written.mlir":43:14)
#loc49 = loc("written.mlir":44:12)
#loc50 = loc("written.mlir":45:5)
#loc51 = loc("written.mlir":47:3)

// -----
#loc2 = loc("written.mlir":55:29)
#loc3 = loc("written.mlir":55:41)
#loc4 = loc("written.mlir":55:53)
#loc10 = loc("written.mlir":61:13)
#loc11 = loc("written.mlir":62:11)
#loc14 = loc(unknown)
#loc16 = loc("written.mlir":66:8)
#loc23 = loc("written.mlir":74:8)
#loc24 = loc("written.mlir":74:17)
#loc28 = loc("written.mlir":79:8)
#loc29 = loc("written.mlir":79:17)
#loc30 = loc("written.mlir":79:29)
#loc34 = loc("written.mlir":84:8)
#loc37 = loc("written.mlir":87:8)
#loc38 = loc("written.mlir":87:17)
#loc39 = loc("written.mlir":87:26)
#map = affine_map<(d0, d1, d2, d3) -> (d0, d1, d3)>
#map1 = affine_map<(d0, d1, d2, d3) -> (d0, d3, d2)>
#map2 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2)>
#map3 = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map4 = affine_map<(d0, d1, d2) -> (d0, d1, 0)>
"builtin.module"() ({
  "func.func"() <{function_type = (tensor<2x70x8xf16>, tensor<2x70x8xf16>, tensor<2x70x8xf16>) -> tensor<2x70x8xf32>, sym_name = "causal_attention"}> ({
  ^bb0(%arg0: tensor<2x70x8xf16> loc("written.mlir":55:29), %arg1: tensor<2x70x8xf16> loc("written.mlir":55:41), %arg2: tensor<2x70x8xf16> loc("written.mlir":55:53)):
    %0 = "arith.constant"() <{value = 0xFF800000 : f32}> : () -> f32 loc(#loc5)
    %1 = "arith.constant"() <{value = dense<0.000000e+00> : tensor<2x70x70xf32>}> : () -> tensor<2x70x70xf32> loc(#loc6)
    %2 = "arith.constant"() <{value = dense<0x7FC00000> : tensor<2x70x1xf32>}> : () -> tensor<2x70x1xf32> loc(#loc7)
    %3 = "arith.constant"() <{value = dense<0.000000e+00> : tensor<2x70xf32>}> : () -> tensor<2x70xf32> loc(#loc8)
    %4 = "arith.constant"() <{value = dense<0.000000e+00> : tensor<2x70x8xf32>}> : () -> tensor<2x70x8xf32> loc(#loc9)
    %5 = "tensor.empty"() : () -> tensor<2x70x70xf32> loc(#loc10)
    %6 = "tensor.empty"() : () -> tensor<2x8x70xf16> loc(#loc11)
    %7 = "linalg.transpose"(%arg1, %6) <{permutation = array<i64: 0, 2, 1>}> ({
    ^bb0(%arg22: f16 loc("written.mlir":55:41), %arg23: f16 loc("written.mlir":62:11)):
      "linalg.yield"(%arg22) : (f16) -> () loc(#loc12)
    }) : (tensor<2x70x8xf16>, tensor<2x8x70xf16>) -> tensor<2x8x70xf16> loc(#loc12)
    %8 = "linalg.batch_matmul"(%arg0, %7, %1) <{indexing_maps = [#map, #map1, #map2], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg19: f16 loc(unknown), %arg20: f16 loc(unknown), %arg21: f32 loc(unknown)):
      %28 = "arith.extf"(%arg19) : (f16) -> f32 loc(#loc14)
      %29 = "arith.extf"(%arg20) : (f16) -> f32 loc(#loc14)
      %30 = "arith.mulf"(%28, %29) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32 loc(#loc14)
      %31 = "arith.addf"(%arg21, %30) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32 loc(#loc14)
      "linalg.yield"(%31) : (f32) -> () loc(#loc14)
    }) : (tensor<2x70x8xf16>, tensor<2x8x70xf16>, tensor<2x70x70xf32>) -> tensor<2x70x70xf32> loc(#loc13)
    %9 = "linalg.generic"(%8) <{indexing_maps = [#map3], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 0, 1>}> ({
    ^bb0(%arg18: f32 loc("written.mlir":66:8)):
      %24 = "linalg.index"() <{dim = 1 : i64}> : () -> index loc(#loc17)
      %25 = "linalg.index"() <{dim = 2 : i64}> : () -> index loc(#loc18)
      %26 = "arith.cmpi"(%25, %24) <{predicate = 3 : i64}> : (index, index) -> i1 loc(#loc19)
      %27 = "arith.select"(%26, %arg18, %0) : (i1, f32, f32) -> f32 loc(#loc20)
      "linalg.yield"(%27) : (f32) -> () loc(#loc21)
    }) : (tensor<2x70x70xf32>) -> tensor<2x70x70xf32> loc(#loc15)
    %10 = "linalg.generic"(%9, %2) <{indexing_maps = [#map3, #map4], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>, #linalg.iterator_type<reduction>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg16: f32 loc("written.mlir":74:8), %arg17: f32 loc("written.mlir":74:17)):
      %23 = "arith.maxnumf"(%arg16, %arg17) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32 loc(#loc25)
      "linalg.yield"(%23) : (f32) -> () loc(#loc26)
    }) : (tensor<2x70x70xf32>, tensor<2x70x1xf32>) -> tensor<2x70x1xf32> loc(#loc22)
    %11 = "linalg.generic"(%9, %10, %5) <{indexing_maps = [#map3, #map4, #map3], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg13: f32 loc("written.mlir":79:8), %arg14: f32 loc("written.mlir":79:17), %arg15: f32 loc("written.mlir":79:29)):
      %21 = "arith.subf"(%arg13, %arg14) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32 loc(#loc31)
      %22 = "math.exp"(%21) <{fastmath = #arith.fastmath<fast>}> : (f32) -> f32 loc(#loc32)
      "linalg.yield"(%22) : (f32) -> () loc(#loc33)
    }) : (tensor<2x70x70xf32>, tensor<2x70x1xf32>, tensor<2x70x70xf32>) -> tensor<2x70x70xf32> loc(#loc27)
    %12 = "linalg.reduce"(%11, %3) <{dimensions = array<i64: 2>}> ({
    ^bb0(%arg11: f32 loc(unknown), %arg12: f32 loc(unknown)):
      %20 = "arith.addf"(%arg12, %arg11) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32 loc(#loc34)
      "linalg.yield"(%20) : (f32) -> () loc(#loc34)
    }) : (tensor<2x70x70xf32>, tensor<2x70xf32>) -> tensor<2x70xf32> loc(#loc34)
    %13 = "linalg.broadcast"(%12, %5) <{dimensions = array<i64: 2>}> ({
    ^bb0(%arg9: f32 loc("written.mlir":84:8), %arg10: f32 loc("written.mlir":61:13)):
      "linalg.yield"(%arg9) : (f32) -> () loc(#loc35)
    }) : (tensor<2x70xf32>, tensor<2x70x70xf32>) -> tensor<2x70x70xf32> loc(#loc35)
    %14 = "linalg.generic"(%11, %13, %5) <{indexing_maps = [#map3, #map3, #map3], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg6: f32 loc("written.mlir":87:8), %arg7: f32 loc("written.mlir":87:17), %arg8: f32 loc("written.mlir":87:26)):
      %19 = "arith.divf"(%arg6, %arg7) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32 loc(#loc40)
      "linalg.yield"(%19) : (f32) -> () loc(#loc41)
    }) : (tensor<2x70x70xf32>, tensor<2x70x70xf32>, tensor<2x70x70xf32>) -> tensor<2x70x70xf32> loc(#loc36)
    %15 = "linalg.batch_matmul"(%14, %arg2, %4) <{indexing_maps = [#map, #map1, #map2], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg3: f32 loc(unknown), %arg4: f16 loc(unknown), %arg5: f32 loc(unknown)):
      %16 = "arith.extf"(%arg4) : (f16) -> f32 loc(#loc14)
      %17 = "arith.mulf"(%arg3, %16) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32 loc(#loc14)
      %18 = "arith.addf"(%arg5, %17) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32 loc(#loc14)
      "linalg.yield"(%18) : (f32) -> () loc(#loc14)
    }) : (tensor<2x70x70xf32>, tensor<2x70x8xf16>, tensor<2x70x8xf32>) -> tensor<2x70x8xf32> loc(#loc42)
    "func.return"(%15) : (tensor<2x70x8xf32>) -> () loc(#loc43)
  }) : () -> () loc(#loc1)
}) : () -> () loc(#loc)
#loc = loc("written.mlir":49:9)
#loc1 = loc("written.mlir":55:1)
#loc5 = loc("written.mlir":56:13)
#loc6 = loc("written.mlir":57:12)
#loc7 = loc("written.mlir":58:11)
#loc8 = loc("written.mlir":59:9)
#loc9 = loc("written.mlir":60:9)
#loc12 = loc("written.mlir":63:9)
#loc13 = loc("written.mlir":64:10)
#loc15 = loc("written.mlir":65:8)
#loc17 = loc("written.mlir":67:10)
#loc18 = loc("written.mlir":68:10)
#loc19 = loc("written.mlir":69:13)
#loc20 = loc("written.mlir":70:15)
#loc21 = loc("written.mlir":71:5)
#loc22 = loc("written.mlir":73:8)
#loc25 = loc("written.mlir":75:15)
#loc26 = loc("written.mlir":76:5)
#loc27 = loc("written.mlir":78:8)
#loc31 = loc("written.mlir":80:16)
#loc32 = loc("written.mlir":81:15)
#loc33 = loc("written.mlir":82:5)
#loc35 = loc("written.mlir":85:13)
#loc36 = loc("written.mlir":86:8)
#loc40 = loc("written.mlir":88:14)
#loc41 = loc("written.mlir":89:5)
#loc42 = loc("written.mlir":91:8)
#loc43 = loc("written.mlir":92:3)

// -----
#loc2 = loc("written.mlir":95:20)
#loc3 = loc("written.mlir":95:43)
#loc4 = loc("written.mlir":95:62)
#loc9 = loc("written.mlir":100:13)
#loc13 = loc(unknown)
"builtin.module"() ({
  "func.func"() <{function_type = (tensor<?x3x?xf64>, tensor<?xf64>, f64) -> (tensor<3x?x?xf64>, tensor<?x3x?xf64>, tensor<?x3x?xf64>, tensor<?x?x?xf64>), sym_name = "layouts"}> ({
  ^bb0(%arg0: tensor<?x3x?xf64> loc("written.mlir":95:20), %arg1: tensor<?xf64> loc("written.mlir":95:43), %arg2: f64 loc("written.mlir":95:62)):
    %0 = "arith.constant"() <{value = 0 : index}> : () -> index loc(#loc5)
    %1 = "arith.constant"() <{value = 2 : index}> : () -> index loc(#loc6)
    %2 = "tensor.dim"(%arg0, %0) : (tensor<?x3x?xf64>, index) -> index loc(#loc7)
    %3 = "tensor.dim"(%arg0, %1) : (tensor<?x3x?xf64>, index) -> index loc(#loc8)
    %4 = "tensor.empty"(%3, %2) : (index, index) -> tensor<3x?x?xf64> loc(#loc9)
    %5 = "linalg.transpose"(%arg0, %4) <{permutation = array<i64: 1, 2, 0>}> ({
    ^bb0(%arg7: f64 loc("written.mlir":95:20), %arg8: f64 loc("written.mlir":100:13)):
      "linalg.yield"(%arg7) : (f64) -> () loc(#loc10)
    }) : (tensor<?x3x?xf64>, tensor<3x?x?xf64>) -> tensor<3x?x?xf64> loc(#loc10)
    %6 = "linalg.broadcast"(%arg1, %arg0) <{dimensions = array<i64: 1, 2>}> ({
    ^bb0(%arg5: f64 loc("written.mlir":95:43), %arg6: f64 loc("written.mlir":95:20)):
      "linalg.yield"(%arg5) : (f64) -> () loc(#loc11)
    }) : (tensor<?xf64>, tensor<?x3x?xf64>) -> tensor<?x3x?xf64> loc(#loc11)
    %7 = "linalg.fill"(%arg2, %arg0) <{operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg3: f64 loc(unknown), %arg4: f64 loc(unknown)):
      "linalg.yield"(%arg3) : (f64) -> () loc(#loc13)
    }) : (f64, tensor<?x3x?xf64>) -> tensor<?x3x?xf64> loc(#loc12)
    %8 = "tensor.cast"(%arg0) : (tensor<?x3x?xf64>) -> tensor<?x?x?xf64> loc(#loc14)
    "func.return"(%5, %6, %7, %8) : (tensor<3x?x?xf64>, tensor<?x3x?xf64>, tensor<?x3x?xf64>, tensor<?x?x?xf64>) -> () loc(#loc15)
  }) : () -> () loc(#loc1)
}) : () -> () loc(#loc)
#loc = loc("written.mlir":94:9)
#loc1 = loc("written.mlir":95:1)
#loc5 = loc("written.mlir":96:9)
#loc6 = loc("written.mlir":97:9)
#loc7 = loc("written.mlir":98:8)
#loc8 = loc("written.mlir":99:8)
#loc10 = loc("written.mlir":101:8)
#loc11 = loc("written.mlir":102:8)
#loc12 = loc("written.mlir":103:8)
#loc14 = loc("written.mlir":104:11)
#loc15 = loc("written.mlir":105:3)

// -----
#loc2 = loc("written.mlir":108:21)
#loc3 = loc("written.mlir":108:43)
#loc4 = loc("written.mlir":108:65)
#loc6 = loc(unknown)
#map = affine_map<(d0, d1, d2) -> (d0, d2)>
#map1 = affine_map<(d0, d1, d2) -> (d2, d1)>
#map2 = affine_map<(d0, d1, d2) -> (d0, d1)>
#map3 = affine_map<(d0, d1, d2) -> (d1, d2)>
"builtin.module"() ({
  "func.func"() <{function_type = (tensor<?x?xbf16>, tensor<?x?xbf16>, tensor<5x7xi8>) -> (tensor<?x?xbf16>, tensor<5x5xi32>, tensor<5x5xi32>), sym_name = "products"}> ({
  ^bb0(%arg0: tensor<?x?xbf16> loc("written.mlir":108:21), %arg1: tensor<?x?xbf16> loc("written.mlir":108:43), %arg2: tensor<5x7xi8> loc("written.mlir":108:65)):
    %0 = "linalg.matmul"(%arg0, %arg0, %arg1) <{indexing_maps = [#map, #map1, #map2], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg9: bf16 loc(unknown), %arg10: bf16 loc(unknown), %arg11: bf16 loc(unknown)):
      %12 = "arith.mulf"(%arg9, %arg10) <{fastmath = #arith.fastmath<none>}> : (bf16, bf16) -> bf16 loc(#loc6)
      %13 = "arith.addf"(%arg11, %12) <{fastmath = #arith.fastmath<none>}> : (bf16, bf16) -> bf16 loc(#loc6)
      "linalg.yield"(%13) : (bf16) -> () loc(#loc6)
    }) : (tensor<?x?xbf16>, tensor<?x?xbf16>, tensor<?x?xbf16>) -> tensor<?x?xbf16> loc(#loc5)
    %1 = "arith.constant"() <{value = dense<1> : tensor<5x5xi32>}> : () -> tensor<5x5xi32> loc(#loc7)
    %2 = "linalg.matmul"(%arg2, %arg2, %1) <{indexing_maps = [#map, #map3, #map2], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg6: i8 loc(unknown), %arg7: i8 loc(unknown), %arg8: i32 loc(unknown)):
      %8 = "arith.extsi"(%arg6) : (i8) -> i32 loc(#loc6)
      %9 = "arith.extsi"(%arg7) : (i8) -> i32 loc(#loc6)
      %10 = "arith.muli"(%8, %9) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32 loc(#loc6)
      %11 = "arith.addi"(%arg8, %10) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32 loc(#loc6)
      "linalg.yield"(%11) : (i32) -> () loc(#loc6)
    }) : (tensor<5x7xi8>, tensor<5x7xi8>, tensor<5x5xi32>) -> tensor<5x5xi32> loc(#loc8)
    %3 = "linalg.matmul"(%arg2, %arg2, %1) <{cast = #linalg.type_fn<cast_unsigned>, indexing_maps = [#map, #map3, #map2], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg3: i8 loc(unknown), %arg4: i8 loc(unknown), %arg5: i32 loc(unknown)):
      %4 = "arith.extui"(%arg3) : (i8) -> i32 loc(#loc6)
      %5 = "arith.extui"(%arg4) : (i8) -> i32 loc(#loc6)
      %6 = "arith.muli"(%4, %5) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32 loc(#loc6)
      %7 = "arith.addi"(%arg5, %6) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32 loc(#loc6)
      "linalg.yield"(%7) : (i32) -> () loc(#loc6)
    }) : (tensor<5x7xi8>, tensor<5x7xi8>, tensor<5x5xi32>) -> tensor<5x5xi32> loc(#loc9)
    "func.return"(%0, %2, %3) : (tensor<?x?xbf16>, tensor<5x5xi32>, tensor<5x5xi32>) -> () loc(#loc10)
  }) : () -> () loc(#loc1)
}) : () -> () loc(#loc)
#loc = loc("written.mlir":107:9)
#loc1 = loc("written.mlir":108:1)
#loc5 = loc("written.mlir":109:10)
#loc7 = loc("written.mlir":110:11)
#loc8 = loc("written.mlir":111:13)
#loc9 = loc("written.mlir":112:15)
#loc10 = loc("written.mlir":113:3)

// -----
#loc2 = loc("written.mlir":118:29)
#loc3 = loc("written.mlir":118:42)
#loc5 = loc(unknown)
#loc10 = loc("written.mlir":124:6)
#loc11 = loc("written.mlir":124:15)
#loc12 = loc("written.mlir":124:24)
#loc13 = loc("written.mlir":124:35)
#loc20 = loc("written.mlir":132:6)
#loc21 = loc("written.mlir":132:15)
"builtin.module"() ({
  "func.func"() <{function_type = (tensor<?x?xf32>, tensor<?xf32>) -> (tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<?xf32>), sym_name = "float_reductions"}> ({
  ^bb0(%arg0: tensor<?x?xf32> loc("written.mlir":118:29), %arg1: tensor<?xf32> loc("written.mlir":118:42)):
    %0 = "linalg.reduce"(%arg0, %arg1) <{dimensions = array<i64: 1>}> ({
    ^bb0(%arg14: f32 loc(unknown), %arg15: f32 loc(unknown)):
      %16 = "arith.maximumf"(%arg15, %arg14) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32 loc(#loc4)
      "linalg.yield"(%16) : (f32) -> () loc(#loc4)
    }) : (tensor<?x?xf32>, tensor<?xf32>) -> tensor<?xf32> loc(#loc4)
    %1 = "linalg.reduce"(%arg0, %arg1) <{dimensions = array<i64: 1>}> ({
    ^bb0(%arg12: f32 loc(unknown), %arg13: f32 loc(unknown)):
      %15 = "arith.maxnumf"(%arg13, %arg12) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32 loc(#loc6)
      "linalg.yield"(%15) : (f32) -> () loc(#loc6)
    }) : (tensor<?x?xf32>, tensor<?xf32>) -> tensor<?xf32> loc(#loc6)
    %2 = "linalg.reduce"(%arg0, %arg1) <{dimensions = array<i64: 1>}> ({
    ^bb0(%arg10: f32 loc(unknown), %arg11: f32 loc(unknown)):
      %14 = "arith.minnumf"(%arg11, %arg10) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32 loc(#loc7)
      "linalg.yield"(%14) : (f32) -> () loc(#loc7)
    }) : (tensor<?x?xf32>, tensor<?xf32>) -> tensor<?xf32> loc(#loc7)
    %3 = "linalg.reduce"(%arg0, %arg1) <{dimensions = array<i64: 1>}> ({
    ^bb0(%arg8: f32 loc(unknown), %arg9: f32 loc(unknown)):
      %13 = "arith.subf"(%arg9, %arg8) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32 loc(#loc8)
      "linalg.yield"(%13) : (f32) -> () loc(#loc8)
    }) : (tensor<?x?xf32>, tensor<?xf32>) -> tensor<?xf32> loc(#loc8)
    %4:2 = "linalg.reduce"(%arg0, %arg0, %arg1, %arg1) <{dimensions = array<i64: 1>}> ({
    ^bb0(%arg4: f32 loc("written.mlir":124:6), %arg5: f32 loc("written.mlir":124:15), %arg6: f32 loc("written.mlir":124:24), %arg7: f32 loc("written.mlir":124:35)):
      %9 = "arith.cmpf"(%arg4, %arg6) <{fastmath = #arith.fastmath<none>, predicate = 4 : i64}> : (f32, f32) -> i1 loc(#loc14)
      %10 = "arith.select"(%9, %arg4, %arg6) : (i1, f32, f32) -> f32 loc(#loc15)
      %11 = "arith.constant"() <{value = 1.000000e+00 : f32}> : () -> f32 loc(#loc16)
      %12 = "arith.addf"(%arg7, %11) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32 loc(#loc17)
      "linalg.yield"(%10, %12) : (f32, f32) -> () loc(#loc18)
    }) : (tensor<?x?xf32>, tensor<?x?xf32>, tensor<?xf32>, tensor<?xf32>) -> (tensor<?xf32>, tensor<?xf32>) loc(#loc9)
    %5 = "linalg.reduce"(%arg0, %arg1) <{dimensions = array<i64: 1>}> ({
    ^bb0(%arg2: f32 loc("written.mlir":132:6), %arg3: f32 loc("written.mlir":132:15)):
      %6 = "arith.constant"() <{value = 5.000000e-01 : f32}> : () -> f32 loc(#loc22)
      %7 = "arith.mulf"(%arg3, %6) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32 loc(#loc23)
      %8 = "arith.addf"(%7, %arg2) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32 loc(#loc24)
      "linalg.yield"(%8) : (f32) -> () loc(#loc25)
    }) : (tensor<?x?xf32>, tensor<?xf32>) -> tensor<?xf32> loc(#loc19)
    "func.return"(%0, %1, %2, %3, %4#0, %4#1, %5) : (tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<?xf32>) -> () loc(#loc26)
  }) : () -> () loc(#loc1)
}) : () -> () loc(#loc)
#loc = loc("written.mlir":115:9)
#loc1 = loc("written.mlir":118:1)
#loc4 = loc("written.mlir":119:14)
#loc6 = loc("written.mlir":120:13)
#loc7 = loc("written.mlir":121:13)
#loc8 = loc("written.mlir":122:11)
#loc9 = loc("written.mlir":123:20)
#loc14 = loc("written.mlir":125:18)
#loc15 = loc("written.mlir":126:16)
#loc16 = loc("written.mlir":127:14)
#loc17 = loc("written.mlir":128:15)
#loc18 = loc("written.mlir":129:7)
#loc19 = loc("written.mlir":131:14)
#loc22 = loc("written.mlir":133:15)
#loc23 = loc("written.mlir":134:14)
#loc24 = loc("written.mlir":135:14)
#loc25 = loc("written.mlir":136:7)
#loc26 = loc("written.mlir":138:3)

// -----
#loc2 = loc("written.mlir":143:31)
#loc7 = loc("written.mlir":148:8)
#loc8 = loc("written.mlir":148:16)
#loc9 = loc("written.mlir":148:28)
#loc10 = loc("written.mlir":148:38)
#loc11 = loc("written.mlir":148:48)
#loc12 = loc("written.mlir":148:58)
#map = affine_map<(d0, d1) -> (d0, d1)>
#map1 = affine_map<(d0, d1) -> (d1)>
"builtin.module"() ({
  "func.func"() <{function_type = (tensor<?x4xi8>) -> (tensor<4xi8>, tensor<4xi8>, tensor<4xi1>, tensor<4xi1>, tensor<4xi1>), sym_name = "integer_reductions"}> ({
  ^bb0(%arg0: tensor<?x4xi8> loc("written.mlir":143:31)):
    %0 = "arith.constant"() <{value = dense<3> : tensor<4xi8>}> : () -> tensor<4xi8> loc(#loc3)
    %1 = "arith.constant"() <{value = dense<true> : tensor<4xi1>}> : () -> tensor<4xi1> loc(#loc4)
    %2 = "arith.constant"() <{value = dense<false> : tensor<4xi1>}> : () -> tensor<4xi1> loc(#loc5)
    %3:5 = "linalg.generic"(%arg0, %0, %0, %1, %2, %2) <{indexing_maps = [#map, #map1, #map1, #map1, #map1, #map1], iterator_types = [#linalg.iterator_type<reduction>, #linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 5>}> ({
    ^bb0(%arg1: i8 loc("written.mlir":148:8), %arg2: i8 loc("written.mlir":148:16), %arg3: i8 loc("written.mlir":148:28), %arg4: i1 loc("written.mlir":148:38), %arg5: i1 loc("written.mlir":148:48), %arg6: i1 loc("written.mlir":148:58)):
      %4 = "arith.addi"(%arg2, %arg1) <{overflowFlags = #arith.overflow<none>}> : (i8, i8) -> i8 loc(#loc13)
      %5 = "arith.minsi"(%arg1, %arg3) : (i8, i8) -> i8 loc(#loc14)
      %6 = "arith.trunci"(%arg1) <{overflowFlags = #arith.overflow<none>}> : (i8) -> i1 loc(#loc15)
      %7 = "arith.andi"(%arg4, %6) : (i1, i1) -> i1 loc(#loc16)
      %8 = "arith.ori"(%6, %arg5) : (i1, i1) -> i1 loc(#loc17)
      %9 = "arith.xori"(%arg6, %6) : (i1, i1) -> i1 loc(#loc18)
      "linalg.yield"(%4, %5, %7, %8, %9) : (i8, i8, i1, i1, i1) -> () loc(#loc19)
    }) : (tensor<?x4xi8>, tensor<4xi8>, tensor<4xi8>, tensor<4xi1>, tensor<4xi1>, tensor<4xi1>) -> (tensor<4xi8>, tensor<4xi8>, tensor<4xi1>, tensor<4xi1>, tensor<4xi1>) loc(#loc6)
    "func.return"(%3#0, %3#1, %3#2, %3#3, %3#4) : (tensor<4xi8>, tensor<4xi8>, tensor<4xi1>, tensor<4xi1>, tensor<4xi1>) -> () loc(#loc20)
  }) : () -> () loc(#loc1)
}) : () -> () loc(#loc)
#loc = loc("written.mlir":140:9)
#loc1 = loc("written.mlir":143:1)
#loc3 = loc("written.mlir":144:12)
#loc4 = loc("written.mlir":145:10)
#loc5 = loc("written.mlir":146:9)
#loc6 = loc("written.mlir":147:10)
#loc13 = loc("written.mlir":149:12)
#loc14 = loc("written.mlir":150:14)
#loc15 = loc("written.mlir":151:12)
#loc16 = loc("written.mlir":152:13)
#loc17 = loc("written.mlir":153:15)
#loc18 = loc("written.mlir":154:16)
#loc19 = loc("written.mlir":155:5)
#loc20 = loc("written.mlir":157:3)

// -----
#loc2 = loc("written.mlir":161:19)
#loc7 = loc("written.mlir":166:8)
#loc8 = loc("written.mlir":166:17)
#loc9 = loc("written.mlir":166:29)
#map = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map1 = affine_map<(d0, d1, d2) -> (d1)>
"builtin.module"() ({
  "func.func"() <{function_type = (tensor<?x5x3xf16>) -> (tensor<5xf16>, tensor<5xi64>), sym_name = "argmax"}> ({
  ^bb0(%arg0: tensor<?x5x3xf16> loc("written.mlir":161:19)):
    %0 = "arith.constant"() <{value = dense<0xFC00> : tensor<5xf16>}> : () -> tensor<5xf16> loc(#loc3)
    %1 = "arith.constant"() <{value = dense<-1> : tensor<5xi64>}> : () -> tensor<5xi64> loc(#loc4)
    %2 = "arith.constant"() <{value = 3 : index}> : () -> index loc(#loc5)
    %3:2 = "linalg.generic"(%arg0, %0, %1) <{indexing_maps = [#map, #map1, #map1], iterator_types = [#linalg.iterator_type<reduction>, #linalg.iterator_type<parallel>, #linalg.iterator_type<reduction>], operandSegmentSizes = array<i32: 1, 2>}> ({
    ^bb0(%arg1: f16 loc("written.mlir":166:8), %arg2: f16 loc("written.mlir":166:17), %arg3: i64 loc("written.mlir":166:29)):
      %4 = "linalg.index"() <{dim = 0 : i64}> : () -> index loc(#loc10)
      %5 = "linalg.index"() <{dim = 2 : i64}> : () -> index loc(#loc11)
      %6 = "arith.muli"(%4, %2) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index loc(#loc12)
      %7 = "arith.addi"(%6, %5) <{overflowFlags = #arith.overflow<nsw>}> : (index, index) -> index loc(#loc13)
      %8 = "arith.index_cast"(%7) : (index) -> i64 loc(#loc14)
      %9 = "arith.cmpf"(%arg1, %arg2) <{fastmath = #arith.fastmath<none>, predicate = 2 : i64}> : (f16, f16) -> i1 loc(#loc15)
      %10 = "arith.maximumf"(%arg1, %arg2) <{fastmath = #arith.fastmath<none>}> : (f16, f16) -> f16 loc(#loc16)
      %11 = "arith.select"(%9, %8, %arg3) : (i1, i64, i64) -> i64 loc(#loc17)
      "linalg.yield"(%10, %11) : (f16, i64) -> () loc(#loc18)
    }) : (tensor<?x5x3xf16>, tensor<5xf16>, tensor<5xi64>) -> (tensor<5xf16>, tensor<5xi64>) loc(#loc6)
    "func.return"(%3#0, %3#1) : (tensor<5xf16>, tensor<5xi64>) -> () loc(#loc19)
  }) : () -> () loc(#loc1)
}) : () -> () loc(#loc)
#loc = loc("written.mlir":159:9)
#loc1 = loc("written.mlir":161:1)
#loc3 = loc("written.mlir":162:13)
#loc4 = loc("written.mlir":163:11)
#loc5 = loc("written.mlir":164:9)
#loc6 = loc("written.mlir":165:10)
#loc10 = loc("written.mlir":167:10)
#loc11 = loc("written.mlir":168:10)
#loc12 = loc("written.mlir":169:12)
#loc13 = loc("written.mlir":170:13)
#loc14 = loc("written.mlir":171:13)
#loc15 = loc("written.mlir":172:15)
#loc16 = loc("written.mlir":173:15)
#loc17 = loc("written.mlir":174:11)
#loc18 = loc("written.mlir":175:5)
#loc19 = loc("written.mlir":177:3)

// -----
#loc2 = loc("written.mlir":180:20)
#loc3 = loc("written.mlir":180:39)
#loc4 = loc("written.mlir":180:60)
#loc9 = loc("written.mlir":185:8)
#loc10 = loc("written.mlir":185:17)
#loc13 = loc("written.mlir":189:8)
#loc14 = loc("written.mlir":189:17)
#loc15 = loc("written.mlir":189:26)
#map = affine_map<(d0) -> (0, d0)>
#map1 = affine_map<(d0) -> (d0)>
#map2 = affine_map<(d0, d1) -> (d0 * 2 + d1)>
#map3 = affine_map<(d0, d1) -> (d1, d1)>
#map4 = affine_map<(d0, d1) -> (d0)>
"builtin.module"() ({
  "func.func"() <{function_type = (tensor<?xf32>, tensor<3x3xf32>, tensor<1x?xf32>) -> tensor<?xf32>, sym_name = "windows"}> ({
  ^bb0(%arg0: tensor<?xf32> loc("written.mlir":180:20), %arg1: tensor<3x3xf32> loc("written.mlir":180:39), %arg2: tensor<1x?xf32> loc("written.mlir":180:60)):
    %0 = "arith.constant"() <{value = 1 : index}> : () -> index loc(#loc5)
    %1 = "tensor.dim"(%arg2, %0) : (tensor<1x?xf32>, index) -> index loc(#loc6)
    %2 = "tensor.empty"(%1) : (index) -> tensor<?xf32> loc(#loc7)
    %3 = "linalg.generic"(%arg2, %2) <{indexing_maps = [#map, #map1], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg6: f32 loc("written.mlir":185:8), %arg7: f32 loc("written.mlir":185:17)):
      "linalg.yield"(%arg6) : (f32) -> () loc(#loc11)
    }) : (tensor<1x?xf32>, tensor<?xf32>) -> tensor<?xf32> loc(#loc8)
    %4 = "linalg.generic"(%arg0, %arg1, %3) <{indexing_maps = [#map2, #map3, #map4], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<reduction>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg3: f32 loc("written.mlir":189:8), %arg4: f32 loc("written.mlir":189:17), %arg5: f32 loc("written.mlir":189:26)):
      %5 = "arith.mulf"(%arg3, %arg4) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32 loc(#loc16)
      %6 = "arith.addf"(%5, %arg5) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32 loc(#loc17)
      "linalg.yield"(%6) : (f32) -> () loc(#loc18)
    }) : (tensor<?xf32>, tensor<3x3xf32>, tensor<?xf32>) -> tensor<?xf32> loc(#loc12)
    "func.return"(%4) : (tensor<?xf32>) -> () loc(#loc19)
  }) : () -> () loc(#loc1)
}) : () -> () loc(#loc)
#loc = loc("written.mlir":179:9)
#loc1 = loc("written.mlir":180:1)
#loc5 = loc("written.mlir":181:9)
#loc6 = loc("written.mlir":182:8)
#loc7 = loc("written.mlir":183:12)
#loc8 = loc("written.mlir":184:12)
#loc11 = loc("written.mlir":186:5)
#loc12 = loc("written.mlir":188:8)
#loc16 = loc("written.mlir":190:16)
#loc17 = loc("written.mlir":191:12)
#loc18 = loc("written.mlir":192:5)
#loc19 = loc("written.mlir":194:3)

// -----
#loc2 = loc("written.mlir":200:20)
#loc3 = loc("written.mlir":200:33)
#loc4 = loc("written.mlir":200:48)
#loc10 = loc("written.mlir":206:8)
#loc11 = loc("written.mlir":206:17)
#loc12 = loc("written.mlir":206:26)
#loc13 = loc("written.mlir":206:36)
#loc14 = loc("written.mlir":206:46)
#loc15 = loc("written.mlir":206:56)
#loc16 = loc("written.mlir":206:66)
#loc17 = loc("written.mlir":206:76)
#loc18 = loc("written.mlir":206:86)
#map = affine_map<(d0) -> (d0)>
#map1 = affine_map<(d0) -> ()>
"builtin.module"() ({
  "func.func"() <{function_type = (tensor<?xf32>, tensor<?xi32>, i32) -> (tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<?xi32>, tensor<?xi32>, tensor<?xi32>), sym_name = "scalars"}> ({
  ^bb0(%arg0: tensor<?xf32> loc("written.mlir":200:20), %arg1: tensor<?xi32> loc("written.mlir":200:33), %arg2: i32 loc("written.mlir":200:48)):
    %0 = "arith.constant"() <{value = 0 : index}> : () -> index loc(#loc5)
    %1 = "tensor.dim"(%arg0, %0) : (tensor<?xf32>, index) -> index loc(#loc6)
    %2 = "arith.index_cast"(%1) : (index) -> i64 loc(#loc7)
    %3 = "arith.sitofp"(%2) : (i64) -> f32 loc(#loc8)
    %4:6 = "linalg.generic"(%arg0, %arg1, %arg2, %arg0, %arg0, %arg0, %arg1, %arg1, %arg1) <{indexing_maps = [#map, #map, #map1, #map, #map, #map, #map, #map, #map], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 3, 6>}> ({
    ^bb0(%arg3: f32 loc("written.mlir":206:8), %arg4: i32 loc("written.mlir":206:17), %arg5: i32 loc("written.mlir":206:26), %arg6: f32 loc("written.mlir":206:36), %arg7: f32 loc("written.mlir":206:46), %arg8: f32 loc("written.mlir":206:56), %arg9: i32 loc("written.mlir":206:66), %arg10: i32 loc("written.mlir":206:76), %arg11: i32 loc("written.mlir":206:86)):
      %5 = "math.absf"(%arg3) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32 loc(#loc19)
      %6 = "math.rsqrt"(%5) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32 loc(#loc20)
      %7 = "math.log2"(%5) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32 loc(#loc21)
      %8 = "math.log10"(%5) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32 loc(#loc22)
      %9 = "math.fma"(%7, %8, %6) <{fastmath = #arith.fastmath<none>}> : (f32, f32, f32) -> f32 loc(#loc23)
      %10 = "math.ceil"(%arg3) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32 loc(#loc24)
      %11 = "math.tan"(%10) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32 loc(#loc25)
      %12 = "math.fpowi"(%11, %arg5) <{fastmath = #arith.fastmath<none>}> : (f32, i32) -> f32 loc(#loc26)
      %13 = "arith.truncf"(%arg3) <{fastmath = #arith.fastmath<contract>}> : (f32) -> bf16 loc(#loc27)
      %14 = "arith.extf"(%13) <{fastmath = #arith.fastmath<contract>}> : (bf16) -> f32 loc(#loc28)
      %15 = "arith.divf"(%14, %3) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32 loc(#loc29)
      %16 = "arith.divsi"(%arg4, %arg5) : (i32, i32) -> i32 loc(#loc30)
      %17 = "arith.remsi"(%arg4, %arg5) : (i32, i32) -> i32 loc(#loc31)
      %18 = "arith.ceildivsi"(%arg4, %arg5) : (i32, i32) -> i32 loc(#loc32)
      %19 = "math.absi"(%18) : (i32) -> i32 loc(#loc33)
      %20 = "arith.trunci"(%arg4) <{overflowFlags = #arith.overflow<none>}> : (i32) -> i1 loc(#loc34)
      %21 = "arith.extsi"(%20) : (i1) -> i32 loc(#loc35)
      %22 = "arith.addi"(%19, %21) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32 loc(#loc36)
      "linalg.yield"(%9, %12, %15, %16, %17, %22) : (f32, f32, f32, i32, i32, i32) -> () loc(#loc37)
    }) : (tensor<?xf32>, tensor<?xi32>, i32, tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<?xi32>, tensor<?xi32>, tensor<?xi32>) -> (tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<?xi32>, tensor<?xi32>, tensor<?xi32>) loc(#loc9)
    "func.return"(%4#0, %4#1, %4#2, %4#3, %4#4, %4#5) : (tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<?xi32>, tensor<?xi32>, tensor<?xi32>) -> () loc(#loc38)
  }) : () -> () loc(#loc1)
}) : () -> () loc(#loc)
#loc = loc("written.mlir":196:9)
#loc1 = loc("written.mlir":200:1)
#loc5 = loc("written.mlir":201:9)
#loc6 = loc("written.mlir":202:11)
#loc7 = loc("written.mlir":203:12)
#loc8 = loc("written.mlir":204:12)
#loc9 = loc("written.mlir":205:10)
#loc19 = loc("written.mlir":207:18)
#loc20 = loc("written.mlir":208:16)
#loc21 = loc("written.mlir":209:13)
#loc22 = loc("written.mlir":210:15)
#loc23 = loc("written.mlir":211:14)
#loc24 = loc("written.mlir":212:11)
#loc25 = loc("written.mlir":213:14)
#loc26 = loc("written.mlir":214:14)
#loc27 = loc("written.mlir":215:14)
#loc28 = loc("written.mlir":216:16)
#loc29 = loc("written.mlir":217:13)
#loc30 = loc("written.mlir":218:17)
#loc31 = loc("written.mlir":219:18)
#loc32 = loc("written.mlir":220:16)
#loc33 = loc("written.mlir":221:17)
#loc34 = loc("written.mlir":222:12)
#loc35 = loc("written.mlir":223:14)
#loc36 = loc("written.mlir":224:13)
#loc37 = loc("written.mlir":225:5)
#loc38 = loc("written.mlir":227:3)


#map = affine_map<(d0) -> (d0)>
#map1 = affine_map<(d0) -> ()>
module {
  func.func @linalg.dot(%arg0: tensor<3xf32>, %arg1: tensor<3xf32>, %arg2: tensor<f32>) -> tensor<f32> {
    %0 = linalg.generic {indexing_maps = [#map, #map, #map1], iterator_types = ["reduction"]} ins(%arg0, %arg1 : tensor<3xf32>, tensor<3xf32>) outs(%arg2 : tensor<f32>) {
    ^bb0(%in: f32, %in_0: f32, %out: f32):
      %1 = arith.mulf %in, %in_0 : f32
      %2 = arith.addf %out, %1 : f32
      linalg.yield %2 : f32
    } -> tensor<f32>
    return %0 : tensor<f32>
  }
}

// -----
#map = affine_map<(d0, d1) -> (d0, d1)>
#map1 = affine_map<(d0, d1) -> (d1)>
#map2 = affine_map<(d0, d1) -> (d0)>
module {
  func.func @linalg.matvec(%arg0: tensor<5x3xf32>, %arg1: tensor<3xf32>, %arg2: tensor<5xf32>) -> tensor<5xf32> {
    %0 = linalg.generic {indexing_maps = [#map, #map1, #map2], iterator_types = ["parallel", "reduction"]} ins(%arg0, %arg1 : tensor<5x3xf32>, tensor<3xf32>) outs(%arg2 : tensor<5xf32>) {
    ^bb0(%in: f32, %in_0: f32, %out: f32):
      %1 = arith.mulf %in, %in_0 : f32
      %2 = arith.addf %out, %1 : f32
      linalg.yield %2 : f32
    } -> tensor<5xf32>
    return %0 : tensor<5xf32>
  }
}

// -----
#map = affine_map<(d0, d1) -> (d1)>
#map1 = affine_map<(d0, d1) -> (d1, d0)>
#map2 = affine_map<(d0, d1) -> (d0)>
module {
  func.func @linalg.vecmat(%arg0: tensor<3xf32>, %arg1: tensor<3x4xf32>, %arg2: tensor<4xf32>) -> tensor<4xf32> {
    %0 = linalg.generic {indexing_maps = [#map, #map1, #map2], iterator_types = ["parallel", "reduction"]} ins(%arg0, %arg1 : tensor<3xf32>, tensor<3x4xf32>) outs(%arg2 : tensor<4xf32>) {
    ^bb0(%in: f32, %in_0: f32, %out: f32):
      %1 = arith.mulf %in, %in_0 : f32
      %2 = arith.addf %out, %1 : f32
      linalg.yield %2 : f32
    } -> tensor<4xf32>
    return %0 : tensor<4xf32>
  }
}

// -----
#map = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map1 = affine_map<(d0, d1, d2) -> (d0, d2)>
#map2 = affine_map<(d0, d1, d2) -> (d0, d1)>
module {
  func.func @linalg.batch_matvec(%arg0: tensor<2x5x3xf32>, %arg1: tensor<2x3xf32>, %arg2: tensor<2x5xf32>) -> tensor<2x5xf32> {
    %0 = linalg.generic {indexing_maps = [#map, #map1, #map2], iterator_types = ["parallel", "parallel", "reduction"]} ins(%arg0, %arg1 : tensor<2x5x3xf32>, tensor<2x3xf32>) outs(%arg2 : tensor<2x5xf32>) {
    ^bb0(%in: f32, %in_0: f32, %out: f32):
      %1 = arith.mulf %in, %in_0 : f32
      %2 = arith.addf %out, %1 : f32
      linalg.yield %2 : f32
    } -> tensor<2x5xf32>
    return %0 : tensor<2x5xf32>
  }
}

// -----
#map = affine_map<(d0, d1, d2) -> (d0, d2)>
#map1 = affine_map<(d0, d1, d2) -> (d0, d2, d1)>
#map2 = affine_map<(d0, d1, d2) -> (d0, d1)>
module {
  func.func @linalg.batch_vecmat(%arg0: tensor<2x3xf32>, %arg1: tensor<2x3x4xf32>, %arg2: tensor<2x4xf32>) -> tensor<2x4xf32> {
    %0 = linalg.generic {indexing_maps = [#map, #map1, #map2], iterator_types = ["parallel", "parallel", "reduction"]} ins(%arg0, %arg1 : tensor<2x3xf32>, tensor<2x3x4xf32>) outs(%arg2 : tensor<2x4xf32>) {
    ^bb0(%in: f32, %in_0: f32, %out: f32):
      %1 = arith.mulf %in, %in_0 : f32
      %2 = arith.addf %out, %1 : f32
      linalg.yield %2 : f32
    } -> tensor<2x4xf32>
    return %0 : tensor<2x4xf32>
  }
}

// -----
#map = affine_map<(d0, d1) -> (d0 + d1)>
#map1 = affine_map<(d0, d1) -> (d1)>
#map2 = affine_map<(d0, d1) -> (d0)>
module {
  func.func @linalg.conv_1d(%arg0: tensor<12xf32>, %arg1: tensor<2xf32>, %arg2: tensor<4xf32>) -> tensor<4xf32> {
    %0 = linalg.generic {indexing_maps = [#map, #map1, #map2], iterator_types = ["parallel", "reduction"]} ins(%arg0, %arg1 : tensor<12xf32>, tensor<2xf32>) outs(%arg2 : tensor<4xf32>) {
    ^bb0(%in: f32, %in_0: f32, %out: f32):
      %1 = arith.mulf %in, %in_0 : f32
      %2 = arith.addf %out, %1 : f32
      linalg.yield %2 : f32
    } -> tensor<4xf32>
    return %0 : tensor<4xf32>
  }
}

// -----
#map = affine_map<(d0, d1, d2, d3) -> (d0 + d2, d1 + d3)>
#map1 = affine_map<(d0, d1, d2, d3) -> (d2, d3)>
#map2 = affine_map<(d0, d1, d2, d3) -> (d0, d1)>
module {
  func.func @linalg.conv_2d(%arg0: tensor<12x12xf32>, %arg1: tensor<2x2xf32>, %arg2: tensor<3x4xf32>) -> tensor<3x4xf32> {
    %0 = linalg.generic {indexing_maps = [#map, #map1, #map2], iterator_types = ["parallel", "parallel", "reduction", "reduction"]} ins(%arg0, %arg1 : tensor<12x12xf32>, tensor<2x2xf32>) outs(%arg2 : tensor<3x4xf32>) {
    ^bb0(%in: f32, %in_0: f32, %out: f32):
      %1 = arith.mulf %in, %in_0 : f32
      %2 = arith.addf %out, %1 : f32
      linalg.yield %2 : f32
    } -> tensor<3x4xf32>
    return %0 : tensor<3x4xf32>
  }
}

// -----
#map = affine_map<(d0, d1, d2, d3, d4, d5) -> (d0 + d3, d1 + d4, d2 + d5)>
#map1 = affine_map<(d0, d1, d2, d3, d4, d5) -> (d3, d4, d5)>
#map2 = affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d1, d2)>
module {
  func.func @linalg.conv_3d(%arg0: tensor<12x12x12xf32>, %arg1: tensor<3x2x2xf32>, %arg2: tensor<2x3x4xf32>) -> tensor<2x3x4xf32> {
    %0 = linalg.generic {indexing_maps = [#map, #map1, #map2], iterator_types = ["parallel", "parallel", "parallel", "reduction", "reduction", "reduction"]} ins(%arg0, %arg1 : tensor<12x12x12xf32>, tensor<3x2x2xf32>) outs(%arg2 : tensor<2x3x4xf32>) {
    ^bb0(%in: f32, %in_0: f32, %out: f32):
      %1 = arith.mulf %in, %in_0 : f32
      %2 = arith.addf %out, %1 : f32
      linalg.yield %2 : f32
    } -> tensor<2x3x4xf32>
    return %0 : tensor<2x3x4xf32>
  }
}

// -----
#map = affine_map<(d0, d1, d2, d3, d4) -> (d0, d3, d2 * 3 + d4)>
#map1 = affine_map<(d0, d1, d2, d3, d4) -> (d1, d3, d4)>
#map2 = affine_map<(d0, d1, d2, d3, d4) -> (d0, d1, d2)>
module {
  func.func @linalg.conv_1d_ncw_fcw(%arg0: tensor<2x3x12xf32>, %arg1: tensor<4x3x2xf32>, %arg2: tensor<2x4x4xf32>) -> tensor<2x4x4xf32> {
    %0 = linalg.generic {indexing_maps = [#map, #map1, #map2], iterator_types = ["parallel", "parallel", "parallel", "reduction", "reduction"]} ins(%arg0, %arg1 : tensor<2x3x12xf32>, tensor<4x3x2xf32>) outs(%arg2 : tensor<2x4x4xf32>) {
    ^bb0(%in: f32, %in_0: f32, %out: f32):
      %1 = arith.mulf %in, %in_0 : f32
      %2 = arith.addf %out, %1 : f32
      linalg.yield %2 : f32
    } -> tensor<2x4x4xf32>
    return %0 : tensor<2x4x4xf32>
  }
}

// -----
#map = affine_map<(d0, d1, d2, d3, d4) -> (d0, d1 * 3 + d3, d4)>
#map1 = affine_map<(d0, d1, d2, d3, d4) -> (d3, d4, d2)>
#map2 = affine_map<(d0, d1, d2, d3, d4) -> (d0, d1, d2)>
module {
  func.func @linalg.conv_1d_nwc_wcf(%arg0: tensor<2x12x3xf32>, %arg1: tensor<2x3x4xf32>, %arg2: tensor<2x4x4xf32>) -> tensor<2x4x4xf32> {
    %0 = linalg.generic {indexing_maps = [#map, #map1, #map2], iterator_types = ["parallel", "parallel", "parallel", "reduction", "reduction"]} ins(%arg0, %arg1 : tensor<2x12x3xf32>, tensor<2x3x4xf32>) outs(%arg2 : tensor<2x4x4xf32>) {
    ^bb0(%in: f32, %in_0: f32, %out: f32):
      %1 = arith.mulf %in, %in_0 : f32
      %2 = arith.addf %out, %1 : f32
      linalg.yield %2 : f32
    } -> tensor<2x4x4xf32>
    return %0 : tensor<2x4x4xf32>
  }
}

// -----
#map = affine_map<(d0, d1, d2, d3, d4, d5, d6) -> (d0, d4, d2 * 2 + d5 * 3, d3 * 3 + d6)>
#map1 = affine_map<(d0, d1, d2, d3, d4, d5, d6) -> (d1, d4, d5, d6)>
#map2 = affine_map<(d0, d1, d2, d3, d4, d5, d6) -> (d0, d1, d2, d3)>
module {
  func.func @linalg.conv_2d_nchw_fchw(%arg0: tensor<2x3x12x12xf32>, %arg1: tensor<4x3x2x2xf32>, %arg2: tensor<2x4x3x4xf32>) -> tensor<2x4x3x4xf32> {
    %0 = linalg.generic {indexing_maps = [#map, #map1, #map2], iterator_types = ["parallel", "parallel", "parallel", "parallel", "reduction", "reduction", "reduction"]} ins(%arg0, %arg1 : tensor<2x3x12x12xf32>, tensor<4x3x2x2xf32>) outs(%arg2 : tensor<2x4x3x4xf32>) {
    ^bb0(%in: f32, %in_0: f32, %out: f32):
      %1 = arith.mulf %in, %in_0 : f32
      %2 = arith.addf %out, %1 : f32
      linalg.yield %2 : f32
    } -> tensor<2x4x3x4xf32>
    return %0 : tensor<2x4x3x4xf32>
  }
}

// -----
#map = affine_map<(d0, d1, d2, d3, d4, d5, d6) -> (d0, d1 * 2 + d4 * 3, d2 * 3 + d5, d6)>
#map1 = affine_map<(d0, d1, d2, d3, d4, d5, d6) -> (d3, d4, d5, d6)>
#map2 = affine_map<(d0, d1, d2, d3, d4, d5, d6) -> (d0, d1, d2, d3)>
module {
  func.func @linalg.conv_2d_nhwc_fhwc(%arg0: tensor<2x12x12x3xf32>, %arg1: tensor<4x2x2x3xf32>, %arg2: tensor<2x3x4x4xf32>) -> tensor<2x3x4x4xf32> {
    %0 = linalg.generic {indexing_maps = [#map, #map1, #map2], iterator_types = ["parallel", "parallel", "parallel", "parallel", "reduction", "reduction", "reduction"]} ins(%arg0, %arg1 : tensor<2x12x12x3xf32>, tensor<4x2x2x3xf32>) outs(%arg2 : tensor<2x3x4x4xf32>) {
    ^bb0(%in: f32, %in_0: f32, %out: f32):
      %1 = arith.mulf %in, %in_0 : f32
      %2 = arith.addf %out, %1 : f32
      linalg.yield %2 : f32
    } -> tensor<2x3x4x4xf32>
    return %0 : tensor<2x3x4x4xf32>
  }
}

// -----
#map = affine_map<(d0, d1, d2, d3, d4, d5, d6) -> (d0, d1 * 2 + d4 * 3, d2 * 3 + d5, d6)>
#map1 = affine_map<(d0, d1, d2, d3, d4, d5, d6) -> (d4, d5, d6, d3)>
#map2 = affine_map<(d0, d1, d2, d3, d4, d5, d6) -> (d0, d1, d2, d3)>
module {
  func.func @linalg.conv_2d_nhwc_hwcf(%arg0: tensor<2x12x12x3xf32>, %arg1: tensor<2x2x3x4xf32>, %arg2: tensor<2x3x4x4xf32>) -> tensor<2x3x4x4xf32> {
    %0 = linalg.generic {indexing_maps = [#map, #map1, #map2], iterator_types = ["parallel", "parallel", "parallel", "parallel", "reduction", "reduction", "reduction"]} ins(%arg0, %arg1 : tensor<2x12x12x3xf32>, tensor<2x2x3x4xf32>) outs(%arg2 : tensor<2x3x4x4xf32>) {
    ^bb0(%in: f32, %in_0: f32, %out: f32):
      %1 = arith.mulf %in, %in_0 : f32
      %2 = arith.addf %out, %1 : f32
      linalg.yield %2 : f32
    } -> tensor<2x3x4x4xf32>
    return %0 : tensor<2x3x4x4xf32>
  }
}

// -----
#map = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7) -> (d0, d1, d5, d3 * 2 + d6 * 3, d4 * 3 + d7)>
#map1 = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7) -> (d2, d1, d5, d6, d7)>
#map2 = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7) -> (d0, d1, d2, d3, d4)>
module {
  func.func @linalg.conv_2d_ngchw_fgchw(%arg0: tensor<2x2x3x12x12xf32>, %arg1: tensor<4x2x3x2x2xf32>, %arg2: tensor<2x2x4x3x4xf32>) -> tensor<2x2x4x3x4xf32> {
    %0 = linalg.generic {indexing_maps = [#map, #map1, #map2], iterator_types = ["parallel", "parallel", "parallel", "parallel", "parallel", "reduction", "reduction", "reduction"]} ins(%arg0, %arg1 : tensor<2x2x3x12x12xf32>, tensor<4x2x3x2x2xf32>) outs(%arg2 : tensor<2x2x4x3x4xf32>) {
    ^bb0(%in: f32, %in_0: f32, %out: f32):
      %1 = arith.mulf %in, %in_0 : f32
      %2 = arith.addf %out, %1 : f32
      linalg.yield %2 : f32
    } -> tensor<2x2x4x3x4xf32>
    return %0 : tensor<2x2x4x3x4xf32>
  }
}

// -----
#map = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7) -> (d0, d1, d5, d3 * 2 + d6 * 3, d4 * 3 + d7)>
#map1 = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7) -> (d1, d2, d5, d6, d7)>
#map2 = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7) -> (d0, d1, d2, d3, d4)>
module {
  func.func @linalg.conv_2d_ngchw_gfchw(%arg0: tensor<2x2x3x12x12xf32>, %arg1: tensor<2x4x3x2x2xf32>, %arg2: tensor<2x2x4x3x4xf32>) -> tensor<2x2x4x3x4xf32> {
    %0 = linalg.generic {indexing_maps = [#map, #map1, #map2], iterator_types = ["parallel", "parallel", "parallel", "parallel", "parallel", "reduction", "reduction", "reduction"]} ins(%arg0, %arg1 : tensor<2x2x3x12x12xf32>, tensor<2x4x3x2x2xf32>) outs(%arg2 : tensor<2x2x4x3x4xf32>) {
    ^bb0(%in: f32, %in_0: f32, %out: f32):
      %1 = arith.mulf %in, %in_0 : f32
      %2 = arith.addf %out, %1 : f32
      linalg.yield %2 : f32
    } -> tensor<2x2x4x3x4xf32>
    return %0 : tensor<2x2x4x3x4xf32>
  }
}

// -----
#map = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7) -> (d0, d1 * 2 + d5 * 3, d2 * 3 + d6, d3, d7)>
#map1 = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7) -> (d3, d4, d5, d6, d7)>
#map2 = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7) -> (d0, d1, d2, d3, d4)>
module {
  func.func @linalg.conv_2d_nhwgc_gfhwc(%arg0: tensor<2x12x12x2x3xf32>, %arg1: tensor<2x4x2x2x3xf32>, %arg2: tensor<2x3x4x2x4xf32>) -> tensor<2x3x4x2x4xf32> {
    %0 = linalg.generic {indexing_maps = [#map, #map1, #map2], iterator_types = ["parallel", "parallel", "parallel", "parallel", "parallel", "reduction", "reduction", "reduction"]} ins(%arg0, %arg1 : tensor<2x12x12x2x3xf32>, tensor<2x4x2x2x3xf32>) outs(%arg2 : tensor<2x3x4x2x4xf32>) {
    ^bb0(%in: f32, %in_0: f32, %out: f32):
      %1 = arith.mulf %in, %in_0 : f32
      %2 = arith.addf %out, %1 : f32
      linalg.yield %2 : f32
    } -> tensor<2x3x4x2x4xf32>
    return %0 : tensor<2x3x4x2x4xf32>
  }
}

// -----
#map = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7, d8) -> (d0, d5, d2 + d6 * 2, d3 * 2 + d7 * 3, d4 * 3 + d8)>
#map1 = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7, d8) -> (d1, d5, d6, d7, d8)>
#map2 = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7, d8) -> (d0, d1, d2, d3, d4)>
module {
  func.func @linalg.conv_3d_ncdhw_fcdhw(%arg0: tensor<2x3x12x12x12xf32>, %arg1: tensor<4x3x3x2x2xf32>, %arg2: tensor<2x4x2x3x4xf32>) -> tensor<2x4x2x3x4xf32> {
    %0 = linalg.generic {indexing_maps = [#map, #map1, #map2], iterator_types = ["parallel", "parallel", "parallel", "parallel", "parallel", "reduction", "reduction", "reduction", "reduction"]} ins(%arg0, %arg1 : tensor<2x3x12x12x12xf32>, tensor<4x3x3x2x2xf32>) outs(%arg2 : tensor<2x4x2x3x4xf32>) {
    ^bb0(%in: f32, %in_0: f32, %out: f32):
      %1 = arith.mulf %in, %in_0 : f32
      %2 = arith.addf %out, %1 : f32
      linalg.yield %2 : f32
    } -> tensor<2x4x2x3x4xf32>
    return %0 : tensor<2x4x2x3x4xf32>
  }
}

// -----
#map = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7, d8) -> (d0, d1 + d5 * 2, d2 * 2 + d6 * 3, d3 * 3 + d7, d8)>
#map1 = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7, d8) -> (d5, d6, d7, d8, d4)>
#map2 = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7, d8) -> (d0, d1, d2, d3, d4)>
module {
  func.func @linalg.conv_3d_ndhwc_dhwcf(%arg0: tensor<2x12x12x12x3xf32>, %arg1: tensor<3x2x2x3x4xf32>, %arg2: tensor<2x2x3x4x4xf32>) -> tensor<2x2x3x4x4xf32> {
    %0 = linalg.generic {indexing_maps = [#map, #map1, #map2], iterator_types = ["parallel", "parallel", "parallel", "parallel", "parallel", "reduction", "reduction", "reduction", "reduction"]} ins(%arg0, %arg1 : tensor<2x12x12x12x3xf32>, tensor<3x2x2x3x4xf32>) outs(%arg2 : tensor<2x2x3x4x4xf32>) {
    ^bb0(%in: f32, %in_0: f32, %out: f32):
      %1 = arith.mulf %in, %in_0 : f32
      %2 = arith.addf %out, %1 : f32
      linalg.yield %2 : f32
    } -> tensor<2x2x3x4x4xf32>
    return %0 : tensor<2x2x3x4x4xf32>
  }
}

// -----
#map = affine_map<(d0, d1, d2, d3) -> (d0, d2, d1 * 3 + d3)>
#map1 = affine_map<(d0, d1, d2, d3) -> (d2, d3)>
#map2 = affine_map<(d0, d1, d2, d3) -> (d0, d2, d1)>
module {
  func.func @linalg.depthwise_conv_1d_ncw_cw(%arg0: tensor<2x3x12xf32>, %arg1: tensor<3x2xf32>, %arg2: tensor<2x3x4xf32>) -> tensor<2x3x4xf32> {
    %0 = linalg.generic {indexing_maps = [#map, #map1, #map2], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%arg0, %arg1 : tensor<2x3x12xf32>, tensor<3x2xf32>) outs(%arg2 : tensor<2x3x4xf32>) {
    ^bb0(%in: f32, %in_0: f32, %out: f32):
      %1 = arith.mulf %in, %in_0 : f32
      %2 = arith.addf %out, %1 : f32
      linalg.yield %2 : f32
    } -> tensor<2x3x4xf32>
    return %0 : tensor<2x3x4xf32>
  }
}

// -----
#map = affine_map<(d0, d1, d2, d3) -> (d0, d1 * 3 + d3, d2)>
#map1 = affine_map<(d0, d1, d2, d3) -> (d3, d2)>
#map2 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2)>
module {
  func.func @linalg.depthwise_conv_1d_nwc_wc(%arg0: tensor<2x12x3xf32>, %arg1: tensor<2x3xf32>, %arg2: tensor<2x4x3xf32>) -> tensor<2x4x3xf32> {
    %0 = linalg.generic {indexing_maps = [#map, #map1, #map2], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%arg0, %arg1 : tensor<2x12x3xf32>, tensor<2x3xf32>) outs(%arg2 : tensor<2x4x3xf32>) {
    ^bb0(%in: f32, %in_0: f32, %out: f32):
      %1 = arith.mulf %in, %in_0 : f32
      %2 = arith.addf %out, %1 : f32
      linalg.yield %2 : f32
    } -> tensor<2x4x3xf32>
    return %0 : tensor<2x4x3xf32>
  }
}

// -----
#map = affine_map<(d0, d1, d2, d3, d4) -> (d0, d1 * 3 + d4, d2)>
#map1 = affine_map<(d0, d1, d2, d3, d4) -> (d4, d2, d3)>
#map2 = affine_map<(d0, d1, d2, d3, d4) -> (d0, d1, d2, d3)>
module {
  func.func @linalg.depthwise_conv_1d_nwc_wcm(%arg0: tensor<2x12x3xf32>, %arg1: tensor<2x3x2xf32>, %arg2: tensor<2x4x3x2xf32>) -> tensor<2x4x3x2xf32> {
    %0 = linalg.generic {indexing_maps = [#map, #map1, #map2], iterator_types = ["parallel", "parallel", "parallel", "parallel", "reduction"]} ins(%arg0, %arg1 : tensor<2x12x3xf32>, tensor<2x3x2xf32>) outs(%arg2 : tensor<2x4x3x2xf32>) {
    ^bb0(%in: f32, %in_0: f32, %out: f32):
      %1 = arith.mulf %in, %in_0 : f32
      %2 = arith.addf %out, %1 : f32
      linalg.yield %2 : f32
    } -> tensor<2x4x3x2xf32>
    return %0 : tensor<2x4x3x2xf32>
  }
}

// -----
#map = affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d3, d1 * 2 + d4 * 3, d2 * 3 + d5)>
#map1 = affine_map<(d0, d1, d2, d3, d4, d5) -> (d3, d4, d5)>
#map2 = affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d3, d1, d2)>
module {
  func.func @linalg.depthwise_conv_2d_nchw_chw(%arg0: tensor<2x3x12x12xf32>, %arg1: tensor<3x2x2xf32>, %arg2: tensor<2x3x3x4xf32>) -> tensor<2x3x3x4xf32> {
    %0 = linalg.generic {indexing_maps = [#map, #map1, #map2], iterator_types = ["parallel", "parallel", "parallel", "parallel", "reduction", "reduction"]} ins(%arg0, %arg1 : tensor<2x3x12x12xf32>, tensor<3x2x2xf32>) outs(%arg2 : tensor<2x3x3x4xf32>) {
    ^bb0(%in: f32, %in_0: f32, %out: f32):
      %1 = arith.mulf %in, %in_0 : f32
      %2 = arith.addf %out, %1 : f32
      linalg.yield %2 : f32
    } -> tensor<2x3x3x4xf32>
    return %0 : tensor<2x3x3x4xf32>
  }
}

// -----
#map = affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d1 * 2 + d4 * 3, d2 * 3 + d5, d3)>
#map1 = affine_map<(d0, d1, d2, d3, d4, d5) -> (d4, d5, d3)>
#map2 = affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d1, d2, d3)>
module {
  func.func @linalg.depthwise_conv_2d_nhwc_hwc(%arg0: tensor<2x12x12x3xf32>, %arg1: tensor<2x2x3xf32>, %arg2: tensor<2x3x4x3xf32>) -> tensor<2x3x4x3xf32> {
    %0 = linalg.generic {indexing_maps = [#map, #map1, #map2], iterator_types = ["parallel", "parallel", "parallel", "parallel", "reduction", "reduction"]} ins(%arg0, %arg1 : tensor<2x12x12x3xf32>, tensor<2x2x3xf32>) outs(%arg2 : tensor<2x3x4x3xf32>) {
    ^bb0(%in: f32, %in_0: f32, %out: f32):
      %1 = arith.mulf %in, %in_0 : f32
      %2 = arith.addf %out, %1 : f32
      linalg.yield %2 : f32
    } -> tensor<2x3x4x3xf32>
    return %0 : tensor<2x3x4x3xf32>
  }
}

// -----
#map = affine_map<(d0, d1, d2, d3, d4, d5, d6) -> (d0, d1 * 2 + d5 * 3, d2 * 3 + d6, d3)>
#map1 = affine_map<(d0, d1, d2, d3, d4, d5, d6) -> (d5, d6, d3, d4)>
#map2 = affine_map<(d0, d1, d2, d3, d4, d5, d6) -> (d0, d1, d2, d3, d4)>
module {
  func.func @linalg.depthwise_conv_2d_nhwc_hwcm(%arg0: tensor<2x12x12x3xf32>, %arg1: tensor<2x2x3x2xf32>, %arg2: tensor<2x3x4x3x2xf32>) -> tensor<2x3x4x3x2xf32> {
    %0 = linalg.generic {indexing_maps = [#map, #map1, #map2], iterator_types = ["parallel", "parallel", "parallel", "parallel", "parallel", "reduction", "reduction"]} ins(%arg0, %arg1 : tensor<2x12x12x3xf32>, tensor<2x2x3x2xf32>) outs(%arg2 : tensor<2x3x4x3x2xf32>) {
    ^bb0(%in: f32, %in_0: f32, %out: f32):
      %1 = arith.mulf %in, %in_0 : f32
      %2 = arith.addf %out, %1 : f32
      linalg.yield %2 : f32
    } -> tensor<2x3x4x3x2xf32>
    return %0 : tensor<2x3x4x3x2xf32>
  }
}

// -----
#map = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7) -> (d0, d7, d1 + d4 * 2, d2 * 2 + d5 * 3, d3 * 3 + d6)>
#map1 = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7) -> (d7, d4, d5, d6)>
#map2 = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7) -> (d0, d7, d1, d2, d3)>
module {
  func.func @linalg.depthwise_conv_3d_ncdhw_cdhw(%arg0: tensor<2x3x12x12x12xf32>, %arg1: tensor<3x3x2x2xf32>, %arg2: tensor<2x3x2x3x4xf32>) -> tensor<2x3x2x3x4xf32> {
    %0 = linalg.generic {indexing_maps = [#map, #map1, #map2], iterator_types = ["parallel", "parallel", "parallel", "parallel", "reduction", "reduction", "reduction", "parallel"]} ins(%arg0, %arg1 : tensor<2x3x12x12x12xf32>, tensor<3x3x2x2xf32>) outs(%arg2 : tensor<2x3x2x3x4xf32>) {
    ^bb0(%in: f32, %in_0: f32, %out: f32):
      %1 = arith.mulf %in, %in_0 : f32
      %2 = arith.addf %out, %1 : f32
      linalg.yield %2 : f32
    } -> tensor<2x3x2x3x4xf32>
    return %0 : tensor<2x3x2x3x4xf32>
  }
}

// -----
#map = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7) -> (d0, d1 + d4 * 2, d2 * 2 + d5 * 3, d3 * 3 + d6, d7)>
#map1 = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7) -> (d4, d5, d6, d7)>
#map2 = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7) -> (d0, d1, d2, d3, d7)>
module {
  func.func @linalg.depthwise_conv_3d_ndhwc_dhwc(%arg0: tensor<2x12x12x12x3xf32>, %arg1: tensor<3x2x2x3xf32>, %arg2: tensor<2x2x3x4x3xf32>) -> tensor<2x2x3x4x3xf32> {
    %0 = linalg.generic {indexing_maps = [#map, #map1, #map2], iterator_types = ["parallel", "parallel", "parallel", "parallel", "reduction", "reduction", "reduction", "parallel"]} ins(%arg0, %arg1 : tensor<2x12x12x12x3xf32>, tensor<3x2x2x3xf32>) outs(%arg2 : tensor<2x2x3x4x3xf32>) {
    ^bb0(%in: f32, %in_0: f32, %out: f32):
      %1 = arith.mulf %in, %in_0 : f32
      %2 = arith.addf %out, %1 : f32
      linalg.yield %2 : f32
    } -> tensor<2x2x3x4x3xf32>
    return %0 : tensor<2x2x3x4x3xf32>
  }
}

// -----
#map = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7, d8) -> (d0, d1 + d5 * 2, d2 * 2 + d6 * 3, d3 * 3 + d7, d8)>
#map1 = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7, d8) -> (d5, d6, d7, d8, d4)>
#map2 = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7, d8) -> (d0, d1, d2, d3, d8, d4)>
module {
  func.func @linalg.depthwise_conv_3d_ndhwc_dhwcm(%arg0: tensor<2x12x12x12x3xf32>, %arg1: tensor<3x2x2x3x2xf32>, %arg2: tensor<2x2x3x4x3x2xf32>) -> tensor<2x2x3x4x3x2xf32> {
    %0 = linalg.generic {indexing_maps = [#map, #map1, #map2], iterator_types = ["parallel", "parallel", "parallel", "parallel", "parallel", "reduction", "reduction", "reduction", "parallel"]} ins(%arg0, %arg1 : tensor<2x12x12x12x3xf32>, tensor<3x2x2x3x2xf32>) outs(%arg2 : tensor<2x2x3x4x3x2xf32>) {
    ^bb0(%in: f32, %in_0: f32, %out: f32):
      %1 = arith.mulf %in, %in_0 : f32
      %2 = arith.addf %out, %1 : f32
      linalg.yield %2 : f32
    } -> tensor<2x2x3x4x3x2xf32>
    return %0 : tensor<2x2x3x4x3x2xf32>
  }
}

// -----
#map = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2 * 3 + d3)>
#map1 = affine_map<(d0, d1, d2, d3) -> (d3)>
#map2 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2)>
module {
  func.func @linalg.pooling_ncw_max(%arg0: tensor<2x3x12xf32>, %arg1: tensor<2xf32>, %arg2: tensor<2x3x4xf32>) -> tensor<2x3x4xf32> {
    %0 = linalg.generic {indexing_maps = [#map, #map1, #map2], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%arg0, %arg1 : tensor<2x3x12xf32>, tensor<2xf32>) outs(%arg2 : tensor<2x3x4xf32>) {
    ^bb0(%in: f32, %in_0: f32, %out: f32):
      %1 = arith.maximumf %out, %in : f32
      linalg.yield %1 : f32
    } -> tensor<2x3x4xf32>
    return %0 : tensor<2x3x4xf32>
  }
}

// -----
#map = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2 * 3 + d3)>
#map1 = affine_map<(d0, d1, d2, d3) -> (d3)>
#map2 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2)>
module {
  func.func @linalg.pooling_ncw_sum(%arg0: tensor<2x3x12xf32>, %arg1: tensor<2xf32>, %arg2: tensor<2x3x4xf32>) -> tensor<2x3x4xf32> {
    %0 = linalg.generic {indexing_maps = [#map, #map1, #map2], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%arg0, %arg1 : tensor<2x3x12xf32>, tensor<2xf32>) outs(%arg2 : tensor<2x3x4xf32>) {
    ^bb0(%in: f32, %in_0: f32, %out: f32):
      %1 = arith.addf %out, %in : f32
      linalg.yield %1 : f32
    } -> tensor<2x3x4xf32>
    return %0 : tensor<2x3x4xf32>
  }
}

// -----
#map = affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d1, d2 * 2 + d4 * 3, d3 * 3 + d5)>
#map1 = affine_map<(d0, d1, d2, d3, d4, d5) -> (d4, d5)>
#map2 = affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d1, d2, d3)>
module {
  func.func @linalg.pooling_nchw_max(%arg0: tensor<2x3x12x12xf32>, %arg1: tensor<2x2xf32>, %arg2: tensor<2x3x3x4xf32>) -> tensor<2x3x3x4xf32> {
    %0 = linalg.generic {indexing_maps = [#map, #map1, #map2], iterator_types = ["parallel", "parallel", "parallel", "parallel", "reduction", "reduction"]} ins(%arg0, %arg1 : tensor<2x3x12x12xf32>, tensor<2x2xf32>) outs(%arg2 : tensor<2x3x3x4xf32>) {
    ^bb0(%in: f32, %in_0: f32, %out: f32):
      %1 = arith.maximumf %out, %in : f32
      linalg.yield %1 : f32
    } -> tensor<2x3x3x4xf32>
    return %0 : tensor<2x3x3x4xf32>
  }
}

// -----
#map = affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d1, d2 * 2 + d4 * 3, d3 * 3 + d5)>
#map1 = affine_map<(d0, d1, d2, d3, d4, d5) -> (d4, d5)>
#map2 = affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d1, d2, d3)>
module {
  func.func @linalg.pooling_nchw_sum(%arg0: tensor<2x3x12x12xf32>, %arg1: tensor<2x2xf32>, %arg2: tensor<2x3x3x4xf32>) -> tensor<2x3x3x4xf32> {
    %0 = linalg.generic {indexing_maps = [#map, #map1, #map2], iterator_types = ["parallel", "parallel", "parallel", "parallel", "reduction", "reduction"]} ins(%arg0, %arg1 : tensor<2x3x12x12xf32>, tensor<2x2xf32>) outs(%arg2 : tensor<2x3x3x4xf32>) {
    ^bb0(%in: f32, %in_0: f32, %out: f32):
      %1 = arith.addf %out, %in : f32
      linalg.yield %1 : f32
    } -> tensor<2x3x3x4xf32>
    return %0 : tensor<2x3x3x4xf32>
  }
}

// -----
#map = affine_map<(d0, d1, d2, d3) -> (d0, d1 * 3 + d3, d2)>
#map1 = affine_map<(d0, d1, d2, d3) -> (d3)>
#map2 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2)>
module {
  func.func @linalg.pooling_nwc_max(%arg0: tensor<2x12x3xf32>, %arg1: tensor<2xf32>, %arg2: tensor<2x4x3xf32>) -> tensor<2x4x3xf32> {
    %0 = linalg.generic {indexing_maps = [#map, #map1, #map2], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%arg0, %arg1 : tensor<2x12x3xf32>, tensor<2xf32>) outs(%arg2 : tensor<2x4x3xf32>) {
    ^bb0(%in: f32, %in_0: f32, %out: f32):
      %1 = arith.maximumf %out, %in : f32
      linalg.yield %1 : f32
    } -> tensor<2x4x3xf32>
    return %0 : tensor<2x4x3xf32>
  }
}

// -----
#map = affine_map<(d0, d1, d2, d3) -> (d0, d1 * 3 + d3, d2)>
#map1 = affine_map<(d0, d1, d2, d3) -> (d3)>
#map2 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2)>
module {
  func.func @linalg.pooling_nwc_max_unsigned(%arg0: tensor<2x12x3xi8>, %arg1: tensor<2xi8>, %arg2: tensor<2x4x3xi8>) -> tensor<2x4x3xi8> {
    %0 = linalg.generic {indexing_maps = [#map, #map1, #map2], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%arg0, %arg1 : tensor<2x12x3xi8>, tensor<2xi8>) outs(%arg2 : tensor<2x4x3xi8>) {
    ^bb0(%in: i8, %in_0: i8, %out: i8):
      %1 = arith.maxui %out, %in : i8
      linalg.yield %1 : i8
    } -> tensor<2x4x3xi8>
    return %0 : tensor<2x4x3xi8>
  }
}

// -----
#map = affine_map<(d0, d1, d2, d3) -> (d0, d1 * 3 + d3, d2)>
#map1 = affine_map<(d0, d1, d2, d3) -> (d3)>
#map2 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2)>
module {
  func.func @linalg.pooling_nwc_min(%arg0: tensor<2x12x3xf32>, %arg1: tensor<2xf32>, %arg2: tensor<2x4x3xf32>) -> tensor<2x4x3xf32> {
    %0 = linalg.generic {indexing_maps = [#map, #map1, #map2], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%arg0, %arg1 : tensor<2x12x3xf32>, tensor<2xf32>) outs(%arg2 : tensor<2x4x3xf32>) {
    ^bb0(%in: f32, %in_0: f32, %out: f32):
      %1 = arith.minimumf %out, %in : f32
      linalg.yield %1 : f32
    } -> tensor<2x4x3xf32>
    return %0 : tensor<2x4x3xf32>
  }
}

// -----
#map = affine_map<(d0, d1, d2, d3) -> (d0, d1 * 3 + d3, d2)>
#map1 = affine_map<(d0, d1, d2, d3) -> (d3)>
#map2 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2)>
module {
  func.func @linalg.pooling_nwc_min_unsigned(%arg0: tensor<2x12x3xi8>, %arg1: tensor<2xi8>, %arg2: tensor<2x4x3xi8>) -> tensor<2x4x3xi8> {
    %0 = linalg.generic {indexing_maps = [#map, #map1, #map2], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%arg0, %arg1 : tensor<2x12x3xi8>, tensor<2xi8>) outs(%arg2 : tensor<2x4x3xi8>) {
    ^bb0(%in: i8, %in_0: i8, %out: i8):
      %1 = arith.minui %out, %in : i8
      linalg.yield %1 : i8
    } -> tensor<2x4x3xi8>
    return %0 : tensor<2x4x3xi8>
  }
}

// -----
#map = affine_map<(d0, d1, d2, d3) -> (d0, d1 * 3 + d3, d2)>
#map1 = affine_map<(d0, d1, d2, d3) -> (d3)>
#map2 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2)>
module {
  func.func @linalg.pooling_nwc_sum(%arg0: tensor<2x12x3xf32>, %arg1: tensor<2xf32>, %arg2: tensor<2x4x3xf32>) -> tensor<2x4x3xf32> {
    %0 = linalg.generic {indexing_maps = [#map, #map1, #map2], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%arg0, %arg1 : tensor<2x12x3xf32>, tensor<2xf32>) outs(%arg2 : tensor<2x4x3xf32>) {
    ^bb0(%in: f32, %in_0: f32, %out: f32):
      %1 = arith.addf %out, %in : f32
      linalg.yield %1 : f32
    } -> tensor<2x4x3xf32>
    return %0 : tensor<2x4x3xf32>
  }
}

// -----
#map = affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d1 * 2 + d4 * 3, d2 * 3 + d5, d3)>
#map1 = affine_map<(d0, d1, d2, d3, d4, d5) -> (d4, d5)>
#map2 = affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d1, d2, d3)>
module {
  func.func @linalg.pooling_nhwc_max(%arg0: tensor<2x12x12x3xf32>, %arg1: tensor<2x2xf32>, %arg2: tensor<2x3x4x3xf32>) -> tensor<2x3x4x3xf32> {
    %0 = linalg.generic {indexing_maps = [#map, #map1, #map2], iterator_types = ["parallel", "parallel", "parallel", "parallel", "reduction", "reduction"]} ins(%arg0, %arg1 : tensor<2x12x12x3xf32>, tensor<2x2xf32>) outs(%arg2 : tensor<2x3x4x3xf32>) {
    ^bb0(%in: f32, %in_0: f32, %out: f32):
      %1 = arith.maximumf %out, %in : f32
      linalg.yield %1 : f32
    } -> tensor<2x3x4x3xf32>
    return %0 : tensor<2x3x4x3xf32>
  }
}

// -----
#map = affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d1 * 2 + d4 * 3, d2 * 3 + d5, d3)>
#map1 = affine_map<(d0, d1, d2, d3, d4, d5) -> (d4, d5)>
#map2 = affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d1, d2, d3)>
module {
  func.func @linalg.pooling_nhwc_max_unsigned(%arg0: tensor<2x12x12x3xi8>, %arg1: tensor<2x2xi8>, %arg2: tensor<2x3x4x3xi8>) -> tensor<2x3x4x3xi8> {
    %0 = linalg.generic {indexing_maps = [#map, #map1, #map2], iterator_types = ["parallel", "parallel", "parallel", "parallel", "reduction", "reduction"]} ins(%arg0, %arg1 : tensor<2x12x12x3xi8>, tensor<2x2xi8>) outs(%arg2 : tensor<2x3x4x3xi8>) {
    ^bb0(%in: i8, %in_0: i8, %out: i8):
      %1 = arith.maxui %out, %in : i8
      linalg.yield %1 : i8
    } -> tensor<2x3x4x3xi8>
    return %0 : tensor<2x3x4x3xi8>
  }
}

// -----
#map = affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d1 * 2 + d4 * 3, d2 * 3 + d5, d3)>
#map1 = affine_map<(d0, d1, d2, d3, d4, d5) -> (d4, d5)>
#map2 = affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d1, d2, d3)>
module {
  func.func @linalg.pooling_nhwc_min(%arg0: tensor<2x12x12x3xf32>, %arg1: tensor<2x2xf32>, %arg2: tensor<2x3x4x3xf32>) -> tensor<2x3x4x3xf32> {
    %0 = linalg.generic {indexing_maps = [#map, #map1, #map2], iterator_types = ["parallel", "parallel", "parallel", "parallel", "reduction", "reduction"]} ins(%arg0, %arg1 : tensor<2x12x12x3xf32>, tensor<2x2xf32>) outs(%arg2 : tensor<2x3x4x3xf32>) {
    ^bb0(%in: f32, %in_0: f32, %out: f32):
      %1 = arith.minimumf %out, %in : f32
      linalg.yield %1 : f32
    } -> tensor<2x3x4x3xf32>
    return %0 : tensor<2x3x4x3xf32>
  }
}

// -----
#map = affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d1 * 2 + d4 * 3, d2 * 3 + d5, d3)>
#map1 = affine_map<(d0, d1, d2, d3, d4, d5) -> (d4, d5)>
#map2 = affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d1, d2, d3)>
module {
  func.func @linalg.pooling_nhwc_min_unsigned(%arg0: tensor<2x12x12x3xi8>, %arg1: tensor<2x2xi8>, %arg2: tensor<2x3x4x3xi8>) -> tensor<2x3x4x3xi8> {
    %0 = linalg.generic {indexing_maps = [#map, #map1, #map2], iterator_types = ["parallel", "parallel", "parallel", "parallel", "reduction", "reduction"]} ins(%arg0, %arg1 : tensor<2x12x12x3xi8>, tensor<2x2xi8>) outs(%arg2 : tensor<2x3x4x3xi8>) {
    ^bb0(%in: i8, %in_0: i8, %out: i8):
      %1 = arith.minui %out, %in : i8
      linalg.yield %1 : i8
    } -> tensor<2x3x4x3xi8>
    return %0 : tensor<2x3x4x3xi8>
  }
}

// -----
#map = affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d1 * 2 + d4 * 3, d2 * 3 + d5, d3)>
#map1 = affine_map<(d0, d1, d2, d3, d4, d5) -> (d4, d5)>
#map2 = affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d1, d2, d3)>
module {
  func.func @linalg.pooling_nhwc_sum(%arg0: tensor<2x12x12x3xf32>, %arg1: tensor<2x2xf32>, %arg2: tensor<2x3x4x3xf32>) -> tensor<2x3x4x3xf32> {
    %0 = linalg.generic {indexing_maps = [#map, #map1, #map2], iterator_types = ["parallel", "parallel", "parallel", "parallel", "reduction", "reduction"]} ins(%arg0, %arg1 : tensor<2x12x12x3xf32>, tensor<2x2xf32>) outs(%arg2 : tensor<2x3x4x3xf32>) {
    ^bb0(%in: f32, %in_0: f32, %out: f32):
      %1 = arith.addf %out, %in : f32
      linalg.yield %1 : f32
    } -> tensor<2x3x4x3xf32>
    return %0 : tensor<2x3x4x3xf32>
  }
}

// -----
#map = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7) -> (d0, d1 + d5 * 2, d2 * 2 + d6 * 3, d3 * 3 + d7, d4)>
#map1 = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7) -> (d5, d6, d7)>
#map2 = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7) -> (d0, d1, d2, d3, d4)>
module {
  func.func @linalg.pooling_ndhwc_max(%arg0: tensor<2x12x12x12x3xf32>, %arg1: tensor<3x2x2xf32>, %arg2: tensor<2x2x3x4x3xf32>) -> tensor<2x2x3x4x3xf32> {
    %0 = linalg.generic {indexing_maps = [#map, #map1, #map2], iterator_types = ["parallel", "parallel", "parallel", "parallel", "parallel", "reduction", "reduction", "reduction"]} ins(%arg0, %arg1 : tensor<2x12x12x12x3xf32>, tensor<3x2x2xf32>) outs(%arg2 : tensor<2x2x3x4x3xf32>) {
    ^bb0(%in: f32, %in_0: f32, %out: f32):
      %1 = arith.maximumf %out, %in : f32
      linalg.yield %1 : f32
    } -> tensor<2x2x3x4x3xf32>
    return %0 : tensor<2x2x3x4x3xf32>
  }
}

// -----
#map = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7) -> (d0, d1 + d5 * 2, d2 * 2 + d6 * 3, d3 * 3 + d7, d4)>
#map1 = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7) -> (d5, d6, d7)>
#map2 = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7) -> (d0, d1, d2, d3, d4)>
module {
  func.func @linalg.pooling_ndhwc_min(%arg0: tensor<2x12x12x12x3xf32>, %arg1: tensor<3x2x2xf32>, %arg2: tensor<2x2x3x4x3xf32>) -> tensor<2x2x3x4x3xf32> {
    %0 = linalg.generic {indexing_maps = [#map, #map1, #map2], iterator_types = ["parallel", "parallel", "parallel", "parallel", "parallel", "reduction", "reduction", "reduction"]} ins(%arg0, %arg1 : tensor<2x12x12x12x3xf32>, tensor<3x2x2xf32>) outs(%arg2 : tensor<2x2x3x4x3xf32>) {
    ^bb0(%in: f32, %in_0: f32, %out: f32):
      %1 = arith.minimumf %out, %in : f32
      linalg.yield %1 : f32
    } -> tensor<2x2x3x4x3xf32>
    return %0 : tensor<2x2x3x4x3xf32>
  }
}

// -----
#map = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7) -> (d0, d1 + d5 * 2, d2 * 2 + d6 * 3, d3 * 3 + d7, d4)>
#map1 = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7) -> (d5, d6, d7)>
#map2 = affine_map<(d0, d1, d2, d3, d4, d5, d6, d7) -> (d0, d1, d2, d3, d4)>
module {
  func.func @linalg.pooling_ndhwc_sum(%arg0: tensor<2x12x12x12x3xf32>, %arg1: tensor<3x2x2xf32>, %arg2: tensor<2x2x3x4x3xf32>) -> tensor<2x2x3x4x3xf32> {
    %0 = linalg.generic {indexing_maps = [#map, #map1, #map2], iterator_types = ["parallel", "parallel", "parallel", "parallel", "parallel", "reduction", "reduction", "reduction"]} ins(%arg0, %arg1 : tensor<2x12x12x12x3xf32>, tensor<3x2x2xf32>) outs(%arg2 : tensor<2x2x3x4x3xf32>) {
    ^bb0(%in: f32, %in_0: f32, %out: f32):
      %1 = arith.addf %out, %in : f32
      linalg.yield %1 : f32
    } -> tensor<2x2x3x4x3xf32>
    return %0 : tensor<2x2x3x4x3xf32>
  }
}


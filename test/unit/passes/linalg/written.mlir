// custom.mlir and generic.mlir are what mlir-opt 22 prints for this file: see `make linalg-inputs`.
#all = affine_map<(i, j) -> (i, j)>
#rows = affine_map<(i, j) -> (i)>
!matrix = tensor<?x?xf32>
!vector = tensor<?xf32>
func.func @attention(%q: !matrix, %k: !matrix, %v: !matrix) -> !matrix {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %lowest = arith.constant 0xFF800000 : f32
  %queries = tensor.dim %q, %c0 : !matrix
  %keys = tensor.dim %k, %c0 : !matrix
  %width = tensor.dim %v, %c1 : !matrix
  %square = tensor.empty(%queries, %keys) : !matrix
  %column = tensor.empty(%queries) : !vector
  %wide = tensor.empty(%queries, %width) : !matrix
  %s0 = linalg.fill ins(%zero : f32) outs(%square : !matrix) -> !matrix
  %s = linalg.generic {indexing_maps = [affine_map<(i, j, d) -> (i, d)>, affine_map<(i, j, d) -> (j, d)>, affine_map<(i, j, d) -> (i, j)>], iterator_types = ["parallel", "parallel", "reduction"]} ins(%q, %k : !matrix, !matrix) outs(%s0 : !matrix) {
  ^bb0(%a: f32, %b: f32, %total: f32):
    %half = arith.constant 0.5 : f32
    %product = arith.mulf %a, %b : f32
    %scaled = arith.mulf %product, %half : f32
    %sum = arith.addf %total, %scaled : f32
    linalg.yield %sum : f32
  } -> !matrix
  %m0 = linalg.fill ins(%lowest : f32) outs(%column : !vector) -> !vector
  %m = linalg.generic {indexing_maps = [#all, #rows], iterator_types = ["parallel", "reduction"]} ins(%s : !matrix) outs(%m0 : !vector) {
  ^bb0(%a: f32, %peak: f32):
    %larger = arith.maximumf %a, %peak : f32
    linalg.yield %larger : f32
  } -> !vector
  %l0 = linalg.fill ins(%zero : f32) outs(%column : !vector) -> !vector
  %p, %l = linalg.generic {indexing_maps = [#all, #rows, #all, #rows], iterator_types = ["parallel", "reduction"]} ins(%s, %m : !matrix, !vector) outs(%square, %l0 : !matrix, !vector) {
  ^bb0(%a: f32, %peak: f32, %old: f32, %total: f32):
    %shifted = arith.subf %a, %peak : f32
    %weight = math.exp %shifted : f32
    %sum = arith.addf %weight, %total : f32
    linalg.yield %weight, %sum : f32, f32
  } -> (!matrix, !vector)
  %o0 = linalg.fill ins(%zero : f32) outs(%wide : !matrix) -> !matrix
  %o = linalg.generic {indexing_maps = [affine_map<(i, j, e) -> (i, j)>, affine_map<(i, j, e) -> (i)>, affine_map<(i, j, e) -> (j, e)>, affine_map<(i, j, e) -> (i, e)>], iterator_types = ["parallel", "reduction", "parallel"]} ins(%p, %l, %v : !matrix, !vector, !matrix) outs(%o0 : !matrix) {
  ^bb0(%weight: f32, %all: f32, %value: f32, %total: f32):
    %share = arith.divf %weight, %all : f32
    %sum = math.fma %share, %value, %total : f32
    linalg.yield %sum : f32
  } -> !matrix
  return %o : !matrix
}
// -----
// Named ops, f16 inputs, a causal mask, and a maximum that keeps its axis and starts from NaN.
#all = affine_map<(b, i, j) -> (b, i, j)>
#kept = affine_map<(b, i, j) -> (b, i, 0)>
!heads = tensor<2x70x8xf16>
!scores = tensor<2x70x70xf32>
func.func @causal_attention(%q: !heads, %k: !heads, %v: !heads) -> tensor<2x70x8xf32> {
  %lowest = arith.constant 0xFF800000 : f32
  %zeros = arith.constant dense<0.0> : !scores
  %nans = arith.constant dense<0x7FC00000> : tensor<2x70x1xf32>
  %l0 = arith.constant dense<0.0> : tensor<2x70xf32>
  %o0 = arith.constant dense<0.0> : tensor<2x70x8xf32>
  %square = tensor.empty() : !scores
  %flat = tensor.empty() : tensor<2x8x70xf16>
  %kt = linalg.transpose ins(%k : !heads) outs(%flat : tensor<2x8x70xf16>) permutation = [0, 2, 1]
  %raw = linalg.batch_matmul ins(%q, %kt : !heads, tensor<2x8x70xf16>) outs(%zeros : !scores) -> !scores
  %s = linalg.generic {indexing_maps = [#all], iterator_types = ["parallel", "parallel", "parallel"]} outs(%raw : !scores) {
  ^bb0(%a: f32):
    %i = linalg.index 1 : index
    %j = linalg.index 2 : index
    %seen = arith.cmpi sle, %j, %i : index
    %masked = arith.select %seen, %a, %lowest : f32
    linalg.yield %masked : f32
  } -> !scores
  %m = linalg.generic {indexing_maps = [#all, #kept], iterator_types = ["parallel", "parallel", "reduction"]} ins(%s : !scores) outs(%nans : tensor<2x70x1xf32>) {
  ^bb0(%a: f32, %peak: f32):
    %larger = arith.maxnumf %a, %peak : f32
    linalg.yield %larger : f32
  } -> tensor<2x70x1xf32>
  %p = linalg.generic {indexing_maps = [#all, #kept, #all], iterator_types = ["parallel", "parallel", "parallel"]} ins(%s, %m : !scores, tensor<2x70x1xf32>) outs(%square : !scores) {
  ^bb0(%a: f32, %peak: f32, %old: f32):
    %shifted = arith.subf %a, %peak : f32
    %weight = math.exp %shifted fastmath<fast> : f32
    linalg.yield %weight : f32
  } -> !scores
  %l = linalg.reduce { arith.addf } ins(%p : !scores) outs(%l0 : tensor<2x70xf32>) dimensions = [2]
  %spread = linalg.broadcast ins(%l : tensor<2x70xf32>) outs(%square : !scores) dimensions = [2]
  %w = linalg.generic {indexing_maps = [#all, #all, #all], iterator_types = ["parallel", "parallel", "parallel"]} ins(%p, %spread : !scores, !scores) outs(%square : !scores) {
  ^bb0(%a: f32, %b: f32, %old: f32):
    %share = arith.divf %a, %b : f32
    linalg.yield %share : f32
  } -> !scores
  %o = linalg.batch_matmul ins(%w, %v : !scores, !heads) outs(%o0 : tensor<2x70x8xf32>) -> tensor<2x70x8xf32>
  return %o : tensor<2x70x8xf32>
}
// -----
func.func @layouts(%x: tensor<?x3x?xf64>, %y: tensor<?xf64>, %a: f64) -> (tensor<3x?x?xf64>, tensor<?x3x?xf64>, tensor<?x3x?xf64>, tensor<?x?x?xf64>) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %m = tensor.dim %x, %c0 : tensor<?x3x?xf64>
  %n = tensor.dim %x, %c2 : tensor<?x3x?xf64>
  %turned = tensor.empty(%n, %m) : tensor<3x?x?xf64>
  %t = linalg.transpose ins(%x : tensor<?x3x?xf64>) outs(%turned : tensor<3x?x?xf64>) permutation = [1, 2, 0]
  %b = linalg.broadcast ins(%y : tensor<?xf64>) outs(%x : tensor<?x3x?xf64>) dimensions = [1, 2]
  %f = linalg.fill ins(%a : f64) outs(%x : tensor<?x3x?xf64>) -> tensor<?x3x?xf64>
  %same = tensor.cast %x : tensor<?x3x?xf64> to tensor<?x?x?xf64>
  return %t, %b, %f, %same : tensor<3x?x?xf64>, tensor<?x3x?xf64>, tensor<?x3x?xf64>, tensor<?x?x?xf64>
}
// -----
func.func @products(%a: tensor<?x?xbf16>, %c: tensor<?x?xbf16>, %n: tensor<5x7xi8>) -> (tensor<?x?xbf16>, tensor<5x5xi32>, tensor<5x5xi32>) {
  %sum = linalg.matmul ins(%a, %a : tensor<?x?xbf16>, tensor<?x?xbf16>) outs(%c : tensor<?x?xbf16>) -> tensor<?x?xbf16>
  %ones = arith.constant dense<1> : tensor<5x5xi32>
  %signed = linalg.matmul indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (j, k)>, affine_map<(i, j, k) -> (i, j)>] ins(%n, %n : tensor<5x7xi8>, tensor<5x7xi8>) outs(%ones : tensor<5x5xi32>) -> tensor<5x5xi32>
  %unsigned = linalg.matmul indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (j, k)>, affine_map<(i, j, k) -> (i, j)>] {cast = #linalg.type_fn<cast_unsigned>} ins(%n, %n : tensor<5x7xi8>, tensor<5x7xi8>) outs(%ones : tensor<5x5xi32>) -> tensor<5x5xi32>
  return %sum, %signed, %unsigned : tensor<?x?xbf16>, tensor<5x5xi32>, tensor<5x5xi32>
}
// -----
!matrix = tensor<?x?xf32>
!vector = tensor<?xf32>
func.func @float_reductions(%x: !matrix, %start: !vector) -> (!vector, !vector, !vector, !vector, !vector, !vector, !vector) {
  %maximum = linalg.reduce { arith.maximumf } ins(%x : !matrix) outs(%start : !vector) dimensions = [1]
  %maxnum = linalg.reduce { arith.maxnumf } ins(%x : !matrix) outs(%start : !vector) dimensions = [1]
  %minnum = linalg.reduce { arith.minnumf } ins(%x : !matrix) outs(%start : !vector) dimensions = [1]
  %rest = linalg.reduce { arith.subf } ins(%x : !matrix) outs(%start : !vector) dimensions = [1]
  %least, %count = linalg.reduce ins(%x, %x : !matrix, !matrix) outs(%start, %start : !vector, !vector) dimensions = [1]
    (%a: f32, %b: f32, %low: f32, %total: f32) {
      %is_less = arith.cmpf olt, %a, %low : f32
      %lower = arith.select %is_less, %a, %low : f32
      %one = arith.constant 1.0 : f32
      %more = arith.addf %total, %one : f32
      linalg.yield %lower, %more : f32, f32
    }
  %decayed = linalg.reduce ins(%x : !matrix) outs(%start : !vector) dimensions = [1]
    (%a: f32, %total: f32) {
      %half = arith.constant 0.5 : f32
      %old = arith.mulf %total, %half : f32
      %new = arith.addf %old, %a : f32
      linalg.yield %new : f32
    }
  return %maximum, %maxnum, %minnum, %rest, %least, %count, %decayed : !vector, !vector, !vector, !vector, !vector, !vector, !vector
}
// -----
#all = affine_map<(i, j) -> (i, j)>
#columns = affine_map<(i, j) -> (j)>
func.func @integer_reductions(%x: tensor<?x4xi8>) -> (tensor<4xi8>, tensor<4xi8>, tensor<4xi1>, tensor<4xi1>, tensor<4xi1>) {
  %three = arith.constant dense<3> : tensor<4xi8>
  %yes = arith.constant dense<true> : tensor<4xi1>
  %no = arith.constant dense<false> : tensor<4xi1>
  %r:5 = linalg.generic {indexing_maps = [#all, #columns, #columns, #columns, #columns, #columns], iterator_types = ["reduction", "parallel"]} ins(%x : tensor<?x4xi8>) outs(%three, %three, %yes, %no, %no : tensor<4xi8>, tensor<4xi8>, tensor<4xi1>, tensor<4xi1>, tensor<4xi1>) {
  ^bb0(%a: i8, %total: i8, %low: i8, %all: i1, %any: i1, %parity: i1):
    %sum = arith.addi %total, %a : i8
    %lower = arith.minsi %a, %low : i8
    %odd = arith.trunci %a : i8 to i1
    %both = arith.andi %all, %odd : i1
    %either = arith.ori %odd, %any : i1
    %flipped = arith.xori %parity, %odd : i1
    linalg.yield %sum, %lower, %both, %either, %flipped : i8, i8, i1, i1, i1
  } -> (tensor<4xi8>, tensor<4xi8>, tensor<4xi1>, tensor<4xi1>, tensor<4xi1>)
  return %r#0, %r#1, %r#2, %r#3, %r#4 : tensor<4xi8>, tensor<4xi8>, tensor<4xi1>, tensor<4xi1>, tensor<4xi1>
}
// -----
#middle = affine_map<(i, j, k) -> (j)>
func.func @argmax(%x: tensor<?x5x3xf16>) -> (tensor<5xf16>, tensor<5xi64>) {
  %lowest = arith.constant dense<0xFC00> : tensor<5xf16>
  %none = arith.constant dense<-1> : tensor<5xi64>
  %c3 = arith.constant 3 : index
  %r:2 = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, #middle, #middle], iterator_types = ["reduction", "parallel", "reduction"]} ins(%x : tensor<?x5x3xf16>) outs(%lowest, %none : tensor<5xf16>, tensor<5xi64>) {
  ^bb0(%a: f16, %peak: f16, %where: i64):
    %i = linalg.index 0 : index
    %k = linalg.index 2 : index
    %row = arith.muli %i, %c3 : index
    %flat = arith.addi %row, %k overflow<nsw> : index
    %here = arith.index_cast %flat : index to i64
    %is_new = arith.cmpf ogt, %a, %peak : f16
    %larger = arith.maximumf %a, %peak : f16
    %at = arith.select %is_new, %here, %where : i64
    linalg.yield %larger, %at : f16, i64
  } -> (tensor<5xf16>, tensor<5xi64>)
  return %r#0, %r#1 : tensor<5xf16>, tensor<5xi64>
}
// -----
func.func @windows(%x: tensor<?xf32>, %w: tensor<3x3xf32>, %bias: tensor<1x?xf32>) -> tensor<?xf32> {
  %c1 = arith.constant 1 : index
  %n = tensor.dim %bias, %c1 : tensor<1x?xf32>
  %empty = tensor.empty(%n) : tensor<?xf32>
  %start = linalg.generic {indexing_maps = [affine_map<(i) -> (0, i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]} ins(%bias : tensor<1x?xf32>) outs(%empty : tensor<?xf32>) {
  ^bb0(%a: f32, %old: f32):
    linalg.yield %a : f32
  } -> tensor<?xf32>
  %y = linalg.generic {indexing_maps = [affine_map<(i, k) -> (2 * i + k)>, affine_map<(i, k) -> (k, k)>, affine_map<(i, k) -> (i)>], iterator_types = ["parallel", "reduction"]} ins(%x, %w : tensor<?xf32>, tensor<3x3xf32>) outs(%start : tensor<?xf32>) {
  ^bb0(%a: f32, %b: f32, %total: f32):
    %product = arith.mulf %a, %b : f32
    %sum = arith.addf %product, %total : f32
    linalg.yield %sum : f32
  } -> tensor<?xf32>
  return %y : tensor<?xf32>
}
// -----
#all = affine_map<(i) -> (i)>
!floats = tensor<?xf32>
!integers = tensor<?xi32>
func.func @scalars(%x: !floats, %n: !integers, %d: i32) -> (!floats, !floats, !floats, !integers, !integers, !integers) {
  %c0 = arith.constant 0 : index
  %size = tensor.dim %x, %c0 : !floats
  %whole = arith.index_cast %size : index to i64
  %count = arith.sitofp %whole : i64 to f32
  %r:6 = linalg.generic {indexing_maps = [#all, #all, affine_map<(i) -> ()>, #all, #all, #all, #all, #all, #all], iterator_types = ["parallel"]} ins(%x, %n, %d : !floats, !integers, i32) outs(%x, %x, %x, %n, %n, %n : !floats, !floats, !floats, !integers, !integers, !integers) {
  ^bb0(%a: f32, %b: i32, %by: i32, %o0: f32, %o1: f32, %o2: f32, %o3: i32, %o4: i32, %o5: i32):
    %magnitude = math.absf %a : f32
    %inverse = math.rsqrt %magnitude : f32
    %bits = math.log2 %magnitude : f32
    %digits = math.log10 %magnitude : f32
    %mixed = math.fma %bits, %digits, %inverse : f32
    %up = math.ceil %a : f32
    %slope = math.tan %up : f32
    %power = math.fpowi %slope, %by : f32, i32
    %short = arith.truncf %a fastmath<contract> : f32 to bf16
    %rounded = arith.extf %short fastmath<contract> : bf16 to f32
    %mean = arith.divf %rounded, %count : f32
    %quotient = arith.divsi %b, %by : i32
    %remainder = arith.remsi %b, %by : i32
    %ceiling = arith.ceildivsi %b, %by : i32
    %positive = math.absi %ceiling : i32
    %odd = arith.trunci %b : i32 to i1
    %minus = arith.extsi %odd : i1 to i32
    %less = arith.addi %positive, %minus : i32
    linalg.yield %mixed, %power, %mean, %quotient, %remainder, %less : f32, f32, f32, i32, i32, i32
  } -> (!floats, !floats, !floats, !integers, !integers, !integers)
  return %r#0, %r#1, %r#2, %r#3, %r#4, %r#5 : !floats, !floats, !floats, !integers, !integers, !integers
}

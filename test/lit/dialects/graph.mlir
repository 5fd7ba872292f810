// RUN: kopt %s | kopt | filecheck %s

!row = !graph.tensor<[m], f32>
!matrix = !graph.tensor<[m, n], f32>

// CHECK-LABEL: @tensor_types(
// CHECK-SAME:    %scalar: !graph.tensor<[], f64>
// CHECK-SAME:    %empty: !graph.tensor<[0], f16>
// CHECK-SAME:    %mixed: !graph.tensor<[batch, 64], bf16>
// CHECK-SAME:    %columns: !graph.tensor<[m, n], f32> {kopt.unit_stride = 0 : i64}
func.func @tensor_types(
    %scalar: !graph.tensor<[], f64>, %empty: !graph.tensor<[0], f16>,
    %mixed: !graph.tensor<[batch, 64], bf16>, %columns: !matrix {kopt.unit_stride = 0}) -> !matrix {
  func.return %columns : !matrix
}

// CHECK-LABEL: @short_maps(
// CHECK-NEXT:    %transposed = graph.map %x[i, j] -> [j, i]
// CHECK-NEXT:    %shifted = graph.map arith.subf %transposed[j, i], %peak[i] -> [i, j]
// CHECK-NEXT:    %exp = graph.map math.exp %shifted[i, j] -> [i, j]
func.func @short_maps(%x: !matrix, %peak: !row) -> !matrix {
  %transposed = graph.map %x[i, j] -> [j, i]
  %shifted = graph.map arith.subf %transposed[j, i], %peak[i] -> [i, j]
  %exp = graph.map math.exp %shifted[i, j] -> [i, j]
  func.return %exp : !matrix
}

// CHECK-LABEL: @map_with_a_body(
// CHECK-NEXT:    %y = graph.map %x[i] -> [i] (%a) {
// CHECK-NEXT:      %size = graph.extent m
// CHECK-NEXT:      %one = arith.constant 1 : index
// CHECK-NEXT:      %is_single = arith.cmpi eq, %size, %one : index
// CHECK-NEXT:      %square = arith.mulf %a, %a : f32
// CHECK-NEXT:      %chosen = arith.select %is_single, %a, %square : f32
// CHECK-NEXT:      graph.yield %chosen
// CHECK-NEXT:    }
func.func @map_with_a_body(%x: !row) -> !row {
  %y = graph.map %x[i] -> [i] (%a) {
    %size = graph.extent m
    %one = arith.constant 1 : index
    %is_single = arith.cmpi eq, %size, %one : index
    %square = arith.mulf %a, %a : f32
    %chosen = arith.select %is_single, %a, %square : f32
    graph.yield %chosen
  }
  func.return %y : !row
}

// CHECK-LABEL: @one_function_prints_short(
// CHECK-NEXT:    %y = graph.map arith.subf %x[i], %w[i] -> [i]{{$}}
func.func @one_function_prints_short(%x: !row, %w: !row) -> !row {
  %y = graph.map %x[i], %w[i] -> [i] (%a, %b) {
    %difference = arith.subf %a, %b : f32
    graph.yield %difference
  }
  func.return %y : !row
}

// CHECK-LABEL: @swapped_operands_keep_the_body(
// CHECK-NEXT:    %y = graph.map %x[i], %w[i] -> [i] (%a, %b) {
// CHECK-NEXT:      %difference = arith.subf %b, %a : f32
// CHECK-NEXT:      graph.yield %difference
// CHECK-NEXT:    }
func.func @swapped_operands_keep_the_body(%x: !row, %w: !row) -> !row {
  %y = graph.map %x[i], %w[i] -> [i] (%a, %b) {
    %difference = arith.subf %b, %a : f32
    graph.yield %difference
  }
  func.return %y : !row
}

// CHECK-LABEL: @fastmath_keeps_the_body(
// CHECK-NEXT:    %y = graph.map %x[i] -> [i] (%a) {
// CHECK-NEXT:      %exp = math.exp %a fastmath<afn> : f32
// CHECK-NEXT:      graph.yield %exp
// CHECK-NEXT:    }
func.func @fastmath_keeps_the_body(%x: !row) -> !row {
  %y = graph.map %x[i] -> [i] (%a) {
    %exp = math.exp %a fastmath<afn> : f32
    graph.yield %exp
  }
  func.return %y : !row
}

// CHECK-LABEL: @reductions(
// CHECK-NEXT:    %sum = graph.reduce add %x[i, j] -> [i]
// CHECK-NEXT:    %product = graph.reduce mul %x[i, j] -> [j]
// CHECK-NEXT:    %peak = graph.reduce max %x[i, j] -> []
// CHECK-NEXT:    %least = graph.reduce min %x[i, j] -> [i]
// CHECK-NEXT:    %gram = graph.contract %x[i, k], %x[j, k] -> [i, j]
func.func @reductions(%x: !matrix) -> !row {
  %sum = graph.reduce add %x[i, j] -> [i]
  %product = graph.reduce mul %x[i, j] -> [j]
  %peak = graph.reduce max %x[i, j] -> []
  %least = graph.reduce min %x[i, j] -> [i]
  %gram = graph.contract %x[i, k], %x[j, k] -> [i, j]
  func.return %sum : !row
}

// CHECK-LABEL: @fold(
// CHECK-NEXT:    %sum, %peak = graph.fold %x[i, j] -> [i], [i] schedule<loops(j:16)> over j as chunk identity(0.000000e+00 : f32, 0xff800000 : f32) summarize(%part) {
// CHECK-NEXT:      %part_sum = graph.reduce add %part[i, j] -> [i]
// CHECK-NEXT:      %part_peak = graph.reduce max %part[i, j] -> [i]
// CHECK-NEXT:      graph.yield %part_sum, %part_peak
// CHECK-NEXT:    } combine(%old_sum, %old_peak, %new_sum, %new_peak) {
// CHECK-NEXT:      %both_sums = graph.map arith.addf %old_sum[i], %new_sum[i] -> [i]
// CHECK-NEXT:      %both_peaks = graph.map arith.maximumf %old_peak[i], %new_peak[i] -> [i]
// CHECK-NEXT:      graph.yield %both_sums, %both_peaks
// CHECK-NEXT:    }
func.func @fold(%x: !matrix) -> !row {
  %sum, %peak = graph.fold %x[i, j] -> [i], [i] schedule<loops(j:16)> over j as chunk identity(0.000000e+00 : f32, 0xff800000 : f32) summarize(%part) {
    %part_sum = graph.reduce add %part[i, j] -> [i]
    %part_peak = graph.reduce max %part[i, j] -> [i]
    graph.yield %part_sum, %part_peak
  } combine(%old_sum, %old_peak, %new_sum, %new_peak) {
    %both_sums = graph.map arith.addf %old_sum[i], %new_sum[i] -> [i]
    %both_peaks = graph.map arith.maximumf %old_peak[i], %new_peak[i] -> [i]
    graph.yield %both_sums, %both_peaks
  }
  func.return %sum : !row
}

// CHECK-LABEL: @schedules(
// CHECK-NEXT:    %fused = graph.map %x[i, j] -> [i, j] schedule<fused>
// CHECK-NEXT:    %staged = graph.reduce add %x[i, j] -> [i] schedule<staged loops(j:64, i, j:8)>
// CHECK-NEXT:    %serial = graph.reduce add %x[i, j] -> [i] schedule<grid() loops()>
// CHECK-NEXT:    %all = graph.contract %x[i, k], %x[j, k] -> [i, j] schedule<kernel grid(i:64, j) loops(k:256) lanes(j)>
func.func @schedules(%x: !matrix) -> !row {
  %fused = graph.map %x[i, j] -> [i, j] schedule<fused>
  %staged = graph.reduce add %x[i, j] -> [i] schedule<staged loops(j:64, i, j:8)>
  %serial = graph.reduce add %x[i, j] -> [i] schedule<grid() loops()>
  %all = graph.contract %x[i, k], %x[j, k] -> [i, j] schedule<kernel grid(i:64, j) loops(k:256) lanes(j)>
  func.return %staged : !row
}

// CHECK-LABEL: @attributes_alone(
// CHECK-SAME:    indices = #graph.indices<[i, k], []>
// CHECK-SAME:    schedule = #graph.schedule<kernel grid(i:8)>
func.func @attributes_alone(%x: !row) -> !row attributes {
    indices = #graph.indices<[i, k], []>, schedule = #graph.schedule<kernel grid(i:8)>} {
  func.return %x : !row
}

// CHECK-LABEL: @generic_form(
// CHECK-NEXT:    %y = graph.reduce max %x[i, j] -> [i] schedule<fused>
func.func @generic_form(%x: !matrix) -> !row {
  %y = "graph.reduce"(%x) <{
    kind = "max", input_indices = #graph.indices<[i, j]>, output_indices = #graph.indices<[i]>,
    schedule = #graph.schedule<fused>
  }> : (!matrix) -> !row
  func.return %y : !row
}

// CHECK-LABEL: @joined_results(
// CHECK-NEXT:    %columns = graph.reduce add %x[i, j] -> [j] schedule<joined>
func.func @joined_results(%x: !matrix) -> (!graph.tensor<[n], f32>, !row) {
  %columns = graph.reduce add %x[i, j] -> [j] schedule<joined>
  %rows = graph.reduce add %x[i, j] -> [i] schedule<kernel>
  func.return %columns, %rows : !graph.tensor<[n], f32>, !row
}

// CHECK-LABEL: @fold_that_gathers_and_counts(
// CHECK-NEXT:    graph.fold %ids[t] -> [] over t as one each identity(
// CHECK-NEXT:      %picked = graph.gather %table[%part[t]] -> [t]
// CHECK:             %length = graph.extent one
// CHECK-NEXT:        %b = graph.read %table[%length]
func.func @fold_that_gathers_and_counts(%table: !row, %ids: !graph.tensor<[n], index>)
    -> !graph.tensor<[], f32> {
  %total = graph.fold %ids[t] -> [] over t as one each identity(0.0 : f32) summarize(%part) {
    %picked = graph.gather %table[%part[t]] -> [t]
    %read = graph.map %picked[t] -> [t] (%a) {
      %length = graph.extent one
      %b = graph.read %table[%length]
      graph.yield %b
    }
    %sum = graph.reduce add %read[t] -> []
    graph.yield %sum
  } combine(%earlier, %later) {
    %both = graph.map arith.addf %earlier[], %later[] -> []
    graph.yield %both
  }
  func.return %total : !graph.tensor<[], f32>
}

// CHECK-LABEL: @a_product_of_bytes(
// CHECK-NEXT:    %y = graph.contract bytes %a[i, k], %a[j, k] -> [i, j]
func.func @a_product_of_bytes(%a: !graph.tensor<[m, n], i32>) -> !graph.tensor<[m, m], i32> {
  %y = graph.contract bytes %a[i, k], %a[j, k] -> [i, j]
  func.return %y : !graph.tensor<[m, m], i32>
}

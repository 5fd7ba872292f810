// RUN: kopt %s -p ein-to-graph | filecheck %s

// CHECK-LABEL: @joined_axes_share_an_extent(
// CHECK-SAME:    %a: !graph.tensor<[ni, nk], f32>, %b: !graph.tensor<[nk, nj], f32>
// CHECK-NEXT:    %product = graph.map arith.mulf %a[i, k], %b[k, j] -> [i, j, k]{{$}}
// CHECK-NEXT:    %sum = graph.reduce add %product[a, b, c] -> [a, b]{{$}}
func.func @joined_axes_share_an_extent(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %product = ein.expr "ik*kj~ijk" %a, %b : tensor<?x?x?xf32>
  %sum = ein.expr "+abc~ab" %product : tensor<?x?xf32>
  func.return %sum : tensor<?x?xf32>
}

// CHECK-LABEL: @letters_are_local(
// CHECK-SAME:    %a: !graph.tensor<[ni], f32>, %b: !graph.tensor<[ni1], f32>
func.func @letters_are_local(%a: tensor<?xf32>, %b: tensor<?xf32>) -> (tensor<f32>, tensor<f32>) {
  %first = ein.expr "+i~." %a : tensor<f32>
  %second = ein.expr "+i~." %b : tensor<f32>
  func.return %first, %second : tensor<f32>, tensor<f32>
}

// CHECK-LABEL: @a_static_size_spreads(
// CHECK-SAME:    %a: !graph.tensor<[8], f32>, %b: !graph.tensor<[8], f32>
func.func @a_static_size_spreads(%a: tensor<?xf32>, %b: tensor<8xf32>) -> tensor<?xf32> {
  %y = ein.expr "i+i~i" %a, %b : tensor<?xf32>
  func.return %y : tensor<?xf32>
}

// CHECK-LABEL: @greater_has_three_meanings(
// CHECK-NEXT:    %larger = graph.map arith.maximumf %x[i], %x[j] -> [i, j]
// CHECK-NEXT:    %relu = graph.map %larger[i, j] -> [i, j] (%[[A:\w+]]) {
// CHECK-NEXT:      %[[ZERO:\w+]] = arith.constant 0.0
// CHECK-NEXT:      arith.maximumf %[[A]], %[[ZERO]]
// CHECK:         %peak = graph.reduce max %relu[i, j] -> [i]
func.func @greater_has_three_meanings(%x: tensor<?xf32>) -> tensor<?xf32> {
  %larger = ein.expr "i>j~ij" %x, %x : tensor<?x?xf32>
  %relu = ein.expr ">ij~ij" %larger : tensor<?x?xf32>
  %peak = ein.expr ">ij~i" %relu : tensor<?xf32>
  func.return %peak : tensor<?xf32>
}

// CHECK-LABEL: @the_base_of_a_log_is_on_the_left(
// CHECK-NEXT:    graph.map %base[], %x[i] -> [i] (%[[BASE:\w+]], %[[X:\w+]]) {
// CHECK-NEXT:      %[[OF_X:\w+]] = math.log %[[X]]
// CHECK-NEXT:      %[[OF_BASE:\w+]] = math.log %[[BASE]]
// CHECK-NEXT:      arith.divf %[[OF_X]], %[[OF_BASE]]
func.func @the_base_of_a_log_is_on_the_left(%base: tensor<f32>, %x: tensor<?xf32>) -> tensor<?xf32> {
  %y = ein.expr ".$i~i" %base, %x : tensor<?xf32>
  func.return %y : tensor<?xf32>
}

// CHECK-LABEL: @nan_is_only_unequal(
// CHECK:         arith.cmpf oge
// CHECK-NEXT:    arith.uitofp
// CHECK:         arith.cmpf une
// CHECK-NEXT:    arith.uitofp
func.func @nan_is_only_unequal(%x: tensor<?xf32>) -> tensor<?xf32> {
  %at_least = ein.expr ">=i~i" %x : tensor<?xf32>
  %unequal = ein.expr "i!=i~i" %at_least, %x : tensor<?xf32>
  func.return %unequal : tensor<?xf32>
}

// CHECK-LABEL: @halves_compute_in_f32(
// CHECK:         arith.extf %{{.*}} : f16 to f32
// CHECK:         graph.reduce add
// CHECK:         arith.truncf %{{.*}} : f32 to f16
func.func @halves_compute_in_f32(%x: tensor<?xf16>) -> tensor<f16> {
  %y = ein.expr "+i~." %x : tensor<f16>
  func.return %y : tensor<f16>
}

// Factors are trip counts, so j:4:8 is tiles of 32, cut into tiles of 8.
// CHECK-LABEL: @splits_become_tile_sizes(
// CHECK-NEXT:    graph.reduce add {{.*}} schedule<kernel loops(j:32, i, j:8)>
func.func @splits_become_tile_sizes(%x: tensor<?x?xf32>) -> tensor<?xf32> {
  %y = ein.expr "+ij~i | j:4:8 | jij'j''" %x : tensor<?xf32>
  func.return %y : tensor<?xf32>
}

// CHECK-LABEL: @only_a_digit_fuses(
// CHECK-NEXT:    %left = {{.*}} schedule<kernel>
// CHECK-NEXT:    %right = {{.*}} schedule<fused>
func.func @only_a_digit_fuses(%x: tensor<?xf32>) -> tensor<?xf32> {
  %left = ein.expr "^i~i" %x : tensor<?xf32>
  %right = ein.expr "$i~i" %x : tensor<?xf32>
  %y = ein.expr "i+i~i || i1" %left, %right : tensor<?xf32>
  func.return %y : tensor<?xf32>
}

// RUN: kopt %s -p schedule | filecheck %s
// RUN: kopt %s -p 'schedule{target=numpy}' | filecheck %s --check-prefix NUMPY
// RUN: kopt %s -p 'schedule{cache=262144}' | filecheck %s --check-prefix SMALL

// CHECK-LABEL: @short_axes_fill_an_edge(
// CHECK:         grid(o:256, y:16, x:14) loops(c:32, u:3, v:3)
// NUMPY-LABEL: @short_axes_fill_an_edge(
// NUMPY:         y:1,
func.func @short_axes_fill_an_edge(
    %w: !graph.tensor<[500, 100, 3, 3], f32>, %x: !graph.tensor<[100, 3, 3, 50, 14], f32>
) -> !graph.tensor<[500, 50, 14], f32> {
  %y = graph.contract %w[o, c, u, v], %x[c, u, v, y, x] -> [o, y, x]
  func.return %y : !graph.tensor<[500, 50, 14], f32>
}

// CHECK-LABEL: @a_long_axis_is_an_edge_alone(
// CHECK:         grid(o:500, y:1, x:256)
// SMALL-LABEL: @a_long_axis_is_an_edge_alone(
// SMALL:         grid(o:500, y:1, x:128)
func.func @a_long_axis_is_an_edge_alone(
    %w: !graph.tensor<[500, 100], f32>, %x: !graph.tensor<[100, 50, 300], f32>
) -> !graph.tensor<[500, 50, 300], f32> {
  %y = graph.contract %w[o, c], %x[c, y, x] -> [o, y, x]
  func.return %y : !graph.tensor<[500, 50, 300], f32>
}

!image = !graph.tensor<[100, 52, 42], f32>

// CHECK-LABEL: @windows_are_the_rows(
// CHECK:         grid(o:64, y:16, x:40) loops(c:32, u:3, v:3) lanes(o)
// NUMPY-LABEL: @windows_are_the_rows(
// NUMPY:         lanes(x)
func.func @windows_are_the_rows(%w: !graph.tensor<[500, 100, 3, 3], f32>, %image: !image)
    -> !graph.tensor<[500, 50, 40], f32> {
  %0 = arith.constant 0 : index
  %x = graph.view %image[:, %0 +: 50 +: 3, %0 +: 40 +: 3]
  %y = graph.contract %w[o, c, u, v], %x[c, y, u, x, v] -> [o, y, x]
  func.return %y : !graph.tensor<[500, 50, 40], f32>
}

// CHECK-LABEL: @not_beside_few_filters(
// CHECK:         lanes(x)
func.func @not_beside_few_filters(%w: !graph.tensor<[12, 100, 3, 3], f32>, %image: !image)
    -> !graph.tensor<[12, 50, 40], f32> {
  %0 = arith.constant 0 : index
  %x = graph.view %image[:, %0 +: 50 +: 3, %0 +: 40 +: 3]
  %y = graph.contract %w[o, c, u, v], %x[c, y, u, x, v] -> [o, y, x]
  func.return %y : !graph.tensor<[12, 50, 40], f32>
}

// CHECK-LABEL: @a_computed_factor_has_fewer_rows(
// CHECK:         grid(o:256, x:256) loops(c:256)
func.func @a_computed_factor_has_fewer_rows(
    %w: !graph.tensor<[500, 300], f32>, %x: !graph.tensor<[300, 300], f32>
) -> !graph.tensor<[500, 300], f32> {
  %negated = graph.map arith.negf %w[o, c] -> [o, c]
  %y = graph.contract %negated[o, c], %x[c, x] -> [o, x]
  func.return %y : !graph.tensor<[500, 300], f32>
}

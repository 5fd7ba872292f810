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
// CHECK:         grid(o:256, y:1, x:256)
// SMALL-LABEL: @a_long_axis_is_an_edge_alone(
// SMALL:         grid(o:128, y:1, x:256)
func.func @a_long_axis_is_an_edge_alone(
    %w: !graph.tensor<[500, 100], f32>, %x: !graph.tensor<[100, 50, 300], f32>
) -> !graph.tensor<[500, 50, 300], f32> {
  %y = graph.contract %w[o, c], %x[c, y, x] -> [o, y, x]
  func.return %y : !graph.tensor<[500, 50, 300], f32>
}

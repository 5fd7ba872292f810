// RUN: kopt %s -p fold-movement | filecheck %s
// RUN: kopt %s -p 'fold-movement{target=tenstorrent}' | filecheck %s --check-prefix TT

// What each kind of movement becomes. Tenstorrent's loads cannot leave out elements.

!row = !graph.tensor<[n], f32>
!part = !graph.tensor<[m], f32>
!matrix = !graph.tensor<[m, n], f32>

// CHECK-LABEL: @slice_is_a_view(
// CHECK-NEXT:    %[[AT:\w+]] = arith.constant 3 : index
// CHECK-NEXT:    %[[ODD:\w+]] = graph.view %x[%[[AT]], %[[AT]] +: 8 by 2]
// CHECK-NEXT:    %y = graph.map math.exp %[[ODD]][i]
func.func @slice_is_a_view(%x: !matrix) -> !graph.tensor<[8], f32> {
  %at = arith.constant 3 : index
  %row = graph.slice %x[%at, :]
  %odd = graph.slice %row[%at +: 8 by 2]
  %y = graph.map math.exp %odd[i] -> [i]
  func.return %y : !graph.tensor<[8], f32>
}

// CHECK-LABEL: @slice_of_writable_memory(
// CHECK-NOT:     graph.load
// CHECK:         %[[WINDOW:\w+]] = graph.view %x[%{{\w+}} +: m]
// CHECK-NEXT:    graph.load %[[WINDOW]]
func.func @slice_of_writable_memory(%x: !row {kopt.inout}, %y: !part {kopt.out}) {
  %at = arith.constant 3 : index
  %all = graph.load %x
  %some = graph.slice %all[%at +: m]
  graph.store %some, %y
  func.return
}

// CHECK-LABEL: @convolution(
// CHECK:         %[[WINDOWS:\w+]] = graph.view %x[%{{\w+}} +: m by 2 +: k]
// CHECK-NEXT:    %y = graph.contract %[[WINDOWS]][i, a], %w[a] -> [i]{{$}}
func.func @convolution(%x: !row, %w: !graph.tensor<[k], f32>, %like: !part) -> !part {
  %y = graph.contract %x[2 * i + a], %w[a] -> [i] over(i: m)
  func.return %y : !part
}

// CHECK-LABEL: @diagonal_is_no_view(
// CHECK-NEXT:    %[[DIAGONAL:\w+]] = graph.gather %x[i, i + 1] -> [i]
// CHECK-NEXT:    %y = graph.map math.exp %[[DIAGONAL]][i]
func.func @diagonal_is_no_view(%x: !matrix) -> !part {
  %y = graph.map math.exp %x[i, i + 1] -> [i]
  func.return %y : !part
}

// CHECK-LABEL: @pad_with_zeros(
// CHECK-NEXT:    %y = graph.gather padded %x[i0 - 2] -> [i0] over(i0: m)
// CHECK-NEXT:    func.return %y
// TT-LABEL:    @pad_with_zeros(
// TT:            %[[BUFFER:\w+]] = graph.alloc : !graph.tensor<[m], f32>
// TT:            graph.store %{{\w+}}, %[[BUFFER]]
// TT:            %[[SKIPPED:\w+]] = arith.maxsi
// TT-NEXT:       %start = arith.maxsi
// TT:            %[[COUNT:\w+]] = arith.minsi
// TT-NEXT:       graph.bind kept = %[[COUNT]]
// TT-NEXT:       %[[KEPT:\w+]] = graph.view %x[%[[SKIPPED]] +: kept]
// TT-NEXT:       %[[INSIDE:\w+]] = graph.view %[[BUFFER]][%start +: kept]
// TT-NEXT:       graph.store %[[KEPT]], %[[INSIDE]]
func.func @pad_with_zeros(%x: !row, %like: !part) -> !part {
  %before = arith.constant 2 : index
  %zero = arith.constant 0.0 : f32
  %y = graph.pad %x[%before] to [m] with %zero
  func.return %y : !part
}

// TT-LABEL:    @pad_that_cannot_crop(
// TT-NOT:        graph.bind
// TT:            %[[INSIDE:\w+]] = graph.view %{{\w+}}[%{{\w+}} +: 6]
// TT-NEXT:       graph.store %x, %[[INSIDE]]
func.func @pad_that_cannot_crop(%x: !graph.tensor<[6], f32>) -> !graph.tensor<[8], f32> {
  %before = arith.constant 2 : index
  %zero = arith.constant 0.0 : f32
  %y = graph.pad %x[%before] to [8] with %zero
  func.return %y : !graph.tensor<[8], f32>
}

// CHECK-LABEL: @pad_with_negative_zeros(
// CHECK:         graph.gather padded %x[i0 - 2]
// CHECK:           arith.select %{{\w+}}, %{{\w+}}, %fill
func.func @pad_with_negative_zeros(%x: !row, %like: !part) -> !part {
  %before = arith.constant 2 : index
  %fill = arith.constant -0.0 : f32
  %y = graph.pad %x[%before] to [m] with %fill
  func.return %y : !part
}

// CHECK-LABEL: @concat_is_a_select(
// CHECK:         cf.assert %{{\w+}}, "the parts' extents do not add up"
// CHECK-NEXT:    %[[B:\w+]] = graph.gather padded %b[i0 - @n]
// CHECK-NEXT:    %[[A:\w+]] = graph.gather padded %a[i0]
// CHECK:         graph.map %inside[i0], %[[A]][i0], %[[B]][i0]
// CHECK-NEXT:      arith.select
// TT-LABEL:    @concat_is_a_select(
// TT-NOT:        graph.gather
// TT:            graph.store %a,
// TT:            graph.store %b,
func.func @concat_is_a_select(%a: !row, %b: !row, %like: !part) -> !part {
  %y = graph.concat %a, %b axis 0 to m
  func.return %y : !part
}

// The caller vouches for the sizes here.
// CHECK-LABEL: @concat_into_its_store(
// CHECK-NOT:     {{cf.assert|graph.alloc}}
// CHECK:         graph.store %a,
// CHECK-NEXT:    %[[END:\w+]] = graph.extent n
// CHECK-NEXT:    %[[REST:\w+]] = graph.view %y[%[[END]] +: n]
// CHECK-NEXT:    graph.store %b, %[[REST]]
func.func @concat_into_its_store(%a: !row, %b: !row, %y: !part {kopt.out})
    attributes {kopt.sizes_agree} {
  %both = graph.concat %a, %b axis 0 to m
  graph.store %both, %y
  func.return
}

// The sums have to be stored, so they are stored in their place.
// CHECK-LABEL: @concat_of_a_reduction(
// CHECK:         graph.alloc : !graph.tensor<[n], f32>
// CHECK:         graph.store %sums,
// CHECK:         graph.store %b,
func.func @concat_of_a_reduction(%x: !matrix, %b: !part, %like: !row) -> !row {
  %sums = graph.reduce add %x[i, j] -> [i]
  %y = graph.concat %sums, %b axis 0 to n
  func.return %y : !row
}

// CHECK-LABEL: @reshape_that_splits(
// CHECK-NOT:     {{cf.assert|graph.alloc}}
// CHECK:         graph.view %x[:, %{{\w+}} +: 4 by 16 +: 16]
func.func @reshape_that_splits(%x: !graph.tensor<[m, 64], f32>) -> !graph.tensor<[m, 4, 16], f32> {
  %y = graph.reshape %x to [m, 4, 16]
  func.return %y : !graph.tensor<[m, 4, 16], f32>
}

// CHECK-LABEL: @reshape_that_merges(
// CHECK:         cf.assert %{{\w+}}, "the shapes differ in their elements"
// CHECK-NEXT:    %[[FLAT:\w+]] = graph.alloc : !graph.tensor<[all], f32>
// CHECK:         %[[ROWS:\w+]] = graph.view %[[FLAT]][%{{\w+}} +: m by n +: n]
// CHECK-NEXT:    graph.store %x, %[[ROWS]]
func.func @reshape_that_merges(%x: !matrix, %like: !graph.tensor<[all], f32>)
    -> !graph.tensor<[all], f32> {
  %y = graph.reshape %x to [all]
  func.return %y : !graph.tensor<[all], f32>
}

// CHECK-LABEL: @later_readers_of_what_is_merged(
// CHECK:         graph.store %raised, %[[ROWS:\w+]]
// CHECK-NEXT:    %[[STORED:\w+]] = graph.load %[[ROWS]]
// CHECK:         arith.negf %[[STORED]][
func.func @later_readers_of_what_is_merged(%x: !matrix, %like: !graph.tensor<[all], f32>)
    -> (!graph.tensor<[all], f32>, !matrix) {
  %raised = graph.map math.exp %x[i, j] -> [i, j]
  %y = graph.reshape %raised to [all]
  %z = graph.map arith.negf %raised[i, j] -> [i, j]
  func.return %y, %z : !graph.tensor<[all], f32>, !matrix
}

// Pairs are never stored, so each element finds its row and column by division.
// CHECK-LABEL: @reshape_that_merges_pairs(
// CHECK-NOT:     graph.alloc
// CHECK:           arith.floordivsi
// CHECK:         %[[A:\w+]] = graph.gather %a[%{{\w+}}[i]] -> [i]
// CHECK-NEXT:    %[[B:\w+]] = graph.gather %b[%{{\w+}}[i]] -> [i]
// CHECK-NEXT:    graph.map arith.subf %[[A]][i], %[[B]][i] -> [i]
func.func @reshape_that_merges_pairs(%a: !part, %b: !row, %like: !graph.tensor<[all], f32>)
    -> !graph.tensor<[], f32> {
  %pairs = graph.map arith.subf %a[i], %b[j] -> [i, j]
  %flat = graph.reshape %pairs to [all]
  %y = graph.reduce max %flat[i] -> []
  func.return %y : !graph.tensor<[], f32>
}

// CHECK-LABEL: @positions_become_subscripts(
// CHECK-NEXT:    graph.gather %x[16 * %pages[p] + j] -> [p, j] over(j: 16)
func.func @positions_become_subscripts(%x: !row, %pages: !graph.tensor<[m], index>)
    -> !graph.tensor<[m, 16], f32> {
  %offsets = graph.iota 16
  %at = graph.map %pages[p], %offsets[j] -> [p, j] (%page, %offset) {
    %size = arith.constant 16 : index
    %start = arith.muli %page, %size : index
    %position = arith.addi %start, %offset : index
    graph.yield %position
  }
  %y = graph.gather %x[%at[p, j]] -> [p, j]
  func.return %y : !graph.tensor<[m, 16], f32>
}

// CHECK-LABEL: @squares_are_no_subscript(
// CHECK:         graph.gather %x[%at[i]] -> [i]
func.func @squares_are_no_subscript(%x: !row) -> !row {
  %positions = graph.iota n
  %at = graph.map %positions[i] -> [i] (%position) {
    %square = arith.muli %position, %position : index
    graph.yield %square
  }
  %y = graph.gather %x[%at[i]] -> [i]
  func.return %y : !row
}

// Workers share the columns, and each adds the rows in order. Any number may meet, hence f64.
// CHECK-LABEL: @scatter_add(
// CHECK-NEXT:    %[[SUMS:\w+]] = graph.alloc : !graph.tensor<[m, n], f64>
// CHECK:         graph.parallel %strip in strips {
// CHECK:           scf.for %row =
// CHECK-NEXT:        %at = graph.read %ids[%row]
// CHECK-NEXT:        %[[PLACE:\w+]] = graph.view %[[SUMS]][%at, %start +: width]
// CHECK:               arith.addf {{.*}} : f64
// CHECK:             graph.store %{{\w+}}, %[[PLACE]]
// CHECK:           arith.truncf
func.func @scatter_add(
    %rows: !graph.tensor<[t, n], f32>, %ids: !graph.tensor<[t], index>, %table: !matrix) -> !matrix {
  %y = graph.scatter_add %rows at %ids into %table
  func.return %y : !matrix
}

// Nothing is added, so nothing is widened.
// CHECK-LABEL: @scatter(
// CHECK-NEXT:    %[[TABLE:\w+]] = graph.alloc : !graph.tensor<[m, n], f32>
// CHECK:         graph.parallel %strip in strips {
// CHECK:           scf.for %row =
// CHECK-NEXT:        %at = graph.read %ids[%row]
// CHECK-NEXT:        %[[PLACE:\w+]] = graph.view %[[TABLE]][%at, %start +: width]
// CHECK-NEXT:        %[[ROW:\w+]] = graph.view %rows[%row, %start +: width]
// CHECK-NEXT:        graph.store %[[ROW]], %[[PLACE]]
func.func @scatter(
    %rows: !graph.tensor<[t, n], f32>, %ids: !graph.tensor<[t], index>, %table: !matrix) -> !matrix {
  %y = graph.scatter %rows at %ids into %table
  func.return %y : !matrix
}

// CHECK-LABEL: @scatter_of_elements(
// CHECK-NEXT:    %[[TABLE:\w+]] = graph.alloc : !graph.tensor<[m, n], f16>
// CHECK:           scf.for %row =
// CHECK-NEXT:        %[[I:\w+]] = graph.read %i[%row]
// CHECK-NEXT:        %[[J:\w+]] = graph.read %j[%row]
// CHECK-NEXT:        %[[NEW:\w+]] = graph.read %new[%row]
// CHECK-NEXT:        graph.write %[[TABLE]][%[[I]], %[[J]]] = %[[NEW]]
func.func @scatter_of_elements(
    %new: !graph.tensor<[t], f16>, %i: !graph.tensor<[t], index>, %j: !graph.tensor<[t], index>,
    %table: !graph.tensor<[m, n], f16>) -> !graph.tensor<[m, n], f16> {
  %y = graph.scatter %new at %i, %j into %table
  func.return %y : !graph.tensor<[m, n], f16>
}

// Rows that keep their own position cannot meet. The table is the argument that it ends in.
// CHECK-LABEL: @scatter_within_rows(
// CHECK-NOT:     graph.alloc
// CHECK:         graph.parallel %[[OWN:\w+]] in m {
// CHECK:           scf.for %[[COLUMN:\w+]] =
// CHECK-NEXT:        %[[AT:\w+]] = graph.read %ids[%[[OWN]], %[[COLUMN]]]
// CHECK:             graph.write %out[%[[OWN]], %[[AT]]]
func.func @scatter_within_rows(
    %new: !matrix, %ids: !graph.tensor<[m, n], index>, %table: !matrix, %out: !matrix {kopt.out}) {
  %rows = graph.iota m
  %own = graph.map %rows[i], %new[i, j] -> [i, j] (%row, %unused) {
    graph.yield %row
  }
  %y = graph.scatter %new at %own, %ids into %table
  graph.store %y, %out
  func.return
}

// CHECK-LABEL: @scatter_where_it_lies(
// CHECK-NOT:     graph.alloc
// CHECK:           graph.write {{.*}}%x[
// CHECK-NOT:     graph.store
func.func @scatter_where_it_lies(
    %ids: !graph.tensor<[n], index>, %new: !row, %x: !graph.tensor<[m], f32> {kopt.inout}
) {
  %old = graph.load %x
  %y = graph.scatter %new at %ids into %old
  graph.store %y, %x
  func.return
}

// CHECK-LABEL: @scatter_into_what_it_reads(
// CHECK:         graph.alloc
// CHECK:         graph.parallel %{{\w+}} in 1 {
func.func @scatter_into_what_it_reads(%ids: !graph.tensor<[m], index>, %x: !graph.tensor<[m], f32> {kopt.inout}) {
  %old = graph.load %x
  %y = graph.scatter %old at %ids into %old
  graph.store %y, %x
  func.return
}

// CHECK-LABEL: @scatter_add_of_few_elements(
// CHECK-NEXT:    %[[SUMS:\w+]] = graph.alloc : !graph.tensor<[8], f32>
// CHECK:         graph.parallel %{{\w+}} in 1 {
// CHECK:           scf.for
// CHECK:             graph.write %[[SUMS]][%at]
func.func @scatter_add_of_few_elements(
    %weights: !graph.tensor<[64], f32>, %ids: !graph.tensor<[64], index>,
    %bins: !graph.tensor<[8], f32>) -> !graph.tensor<[8], f32> {
  %y = graph.scatter_add %weights at %ids into %bins
  func.return %y : !graph.tensor<[8], f32>
}

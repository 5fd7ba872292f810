// RUN: kopt %s -p alias-analysis | filecheck %s

// A load that is a kernel of its own is a copy. One with no schedule is free to be fused.

!row = !graph.tensor<[n], f32>
!square = !graph.tensor<[n, n], f32>

// CHECK-LABEL: @elementwise_update_is_in_place(
// CHECK-NOT:     schedule
// CHECK:         func.return
func.func @elementwise_update_is_in_place(%y: !row {kopt.inout}) {
  %old = graph.load %y
  %new = graph.map math.exp %old[i] -> [i]
  graph.store %new, %y
  func.return
}

// CHECK-LABEL: @transpose_is_copied(
// CHECK-NEXT:    %old = graph.load %y schedule<kernel>
func.func @transpose_is_copied(%y: !square {kopt.inout}) {
  %old = graph.load %y
  %new = graph.map %old[i, j] -> [j, i]
  graph.store %new, %y
  func.return
}

// CHECK-LABEL: @shifted_window_is_copied(
// CHECK:         %old = graph.load %from schedule<kernel>
func.func @shifted_window_is_copied(%y: !row {kopt.inout}) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %from = graph.view %y[%zero +: 8]
  %to = graph.view %y[%one +: 8]
  %old = graph.load %from
  graph.store %old, %to
  func.return
}

// CHECK-LABEL: @swap_copies_one_side(
// CHECK-NEXT:    %left = graph.load %a schedule<kernel>
// CHECK-NEXT:    %right = graph.load %b{{$}}
func.func @swap_copies_one_side(%a: !row {kopt.inout}, %b: !row {kopt.inout}) {
  %left = graph.load %a
  %right = graph.load %b
  graph.store %right, %a
  graph.store %left, %b
  func.return
}

// CHECK-LABEL: @reduction_finishes_before_the_write(
// CHECK-NEXT:    %old = graph.load %y{{$}}
// CHECK-NEXT:    %sum = graph.reduce {{.*}} schedule<kernel>
func.func @reduction_finishes_before_the_write(%y: !row {kopt.inout}) {
  %old = graph.load %y
  %sum = graph.reduce add %old[i] -> []
  %new = graph.map arith.divf %old[i], %sum[] -> [i]
  graph.store %new, %y
  func.return
}

// CHECK-LABEL: @write_inside_a_loop_counts(
// CHECK-NEXT:    %old = graph.load %y schedule<kernel>
func.func @write_inside_a_loop_counts(%y: !row {kopt.inout}, %z: !row {kopt.out}) {
  %old = graph.load %y
  %zero = arith.constant 0.0 : f32
  graph.parallel %i in n {
    graph.write %y[%i] = %zero
  }
  graph.store %old, %z
  func.return
}

// CHECK-LABEL: @arguments_that_may_overlap(
// CHECK-NEXT:    %old = graph.load %x schedule<kernel>
func.func @arguments_that_may_overlap(
    %x: !row {kopt.may_alias}, %y: !row {kopt.out, kopt.may_alias}) {
  %old = graph.load %x
  graph.store %old, %y
  func.return
}

// CHECK-LABEL: @only_gathers_from_writable_memory_are_pinned(
// CHECK:         %steady = graph.map %positions[i] -> [i] (
// CHECK:         %changing = graph.map %positions[i] -> [i] schedule<kernel>
func.func @only_gathers_from_writable_memory_are_pinned(%x: !row, %y: !row {kopt.inout}) {
  %positions = graph.iota n
  %steady = graph.map %positions[i] -> [i] (%p) {
    %a = graph.read %x[%p]
    graph.yield %a
  }
  %changing = graph.map %positions[i] -> [i] (%q) {
    %b = graph.read %y[%q]
    graph.yield %b
  }
  %new = graph.map arith.addf %steady[i], %changing[i] -> [i]
  graph.store %new, %y
  func.return
}

// CHECK-LABEL: @only_the_next_write_is_apart(
// CHECK:         %early = graph.load apart %from{{$}}
// CHECK-NEXT:    %late = graph.load apart %from schedule<kernel>
func.func @only_the_next_write_is_apart(%y: !row {kopt.inout}) {
  %zero = arith.constant 0 : index
  %eight = arith.constant 8 : index
  %from = graph.view %y[%zero +: 8]
  %to = graph.view %y[%eight +: 8]
  %early = graph.load apart %from
  %late = graph.load apart %from
  graph.store %early, %to
  %exp = graph.map math.exp %late[i] -> [i]
  %even = graph.view %y[%zero +: 8 by 2]
  graph.store %exp, %even
  func.return
}

// CHECK-LABEL: @gather_is_stored_only_if_its_table_changes(
// CHECK-NEXT:    %before = graph.gather %y[%ids[i]] -> [i] schedule<kernel>
// CHECK:         %after = graph.gather %y[%ids[i]] -> [i]{{$}}
func.func @gather_is_stored_only_if_its_table_changes(
    %ids: !graph.tensor<[n], index>, %y: !row {kopt.inout}, %z: !row {kopt.out}) {
  %before = graph.gather %y[%ids[i]] -> [i]
  graph.store %before, %y
  %after = graph.gather %y[%ids[i]] -> [i]
  graph.store %after, %z
  func.return
}

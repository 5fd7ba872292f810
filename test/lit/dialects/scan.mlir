// RUN: kopt %s | kopt | filecheck %s

!scalar = !graph.tensor<[], f32>
!row = !graph.tensor<[n], f32>
!matrix = !graph.tensor<[m, n], f32>

// An output is joined along whichever of its axes has the length of the slice.
// CHECK-LABEL: @scan(
// CHECK-NEXT:    %all, %last = graph.scan %x axis 1, %v axis 0 as chunk identity(%zero) initial(%start)
// CHECK-SAME:      summarize(%columns, %part) {
// CHECK:         } combine(%earlier, %later) {
// CHECK:         } apply(%summary, %before) {
// CHECK:         } emit(%block, %piece, %state) {
// CHECK-NEXT:      graph.yield %block, %zero
// CHECK-NEXT:    } summarizes
func.func @scan(%x: !matrix, %v: !row, %zero: !scalar, %start: !row) -> (!matrix, !row) {
  %all, %last = graph.scan %x axis 1, %v axis 0 as chunk identity(%zero) initial(%start)
      summarize(%columns, %part) {
    graph.yield %zero
  } combine(%earlier, %later) {
    graph.yield %later
  } apply(%summary, %before) {
    graph.yield %before
  } emit(%block, %piece, %state) {
    graph.yield %block, %zero
  } summarizes
  func.return %all, %last : !matrix, !row
}

// CHECK-LABEL: @region_fold(
// CHECK-NEXT:    %total = intent.region_fold %v axis 0 as chunk identity(%zero) summarize(%part) {
// CHECK-NEXT:      %sum = graph.reduce add %part[i] -> []
// CHECK:         } combine(%earlier, %later) {
func.func @region_fold(%v: !row, %zero: !scalar) -> !scalar {
  %total = intent.region_fold %v axis 0 as chunk identity(%zero) summarize(%part) {
    %sum = graph.reduce add %part[i] -> []
    graph.yield %sum
  } combine(%earlier, %later) {
    graph.yield %later
  }
  func.return %total : !scalar
}

// A stored file may yield the next state, which is not needed.
// CHECK-LABEL: @region_scan(
// CHECK-NEXT:    %all, %last = intent.region_scan %v axis 0 as chunk identity(%zero) initial(%zero)
// CHECK:         } emit(%piece, %state) {
// CHECK-NEXT:      graph.yield %piece{{$}}
func.func @region_scan(%v: !row, %zero: !scalar) -> (!row, !scalar) {
  %all, %last = intent.region_scan %v axis 0 as chunk identity(%zero) initial(%zero)
      summarize(%part) {
    graph.yield %zero
  } combine(%earlier, %later) {
    graph.yield %later
  } apply(%summary, %before) {
    graph.yield %before
  } emit(%piece, %state) {
    graph.yield %piece, %state
  }
  func.return %all, %last : !row, !scalar
}

// CHECK-LABEL: @advancing(
// CHECK-NEXT:    graph.scan %v axis 0 as chunk max 16 identity(%zero) initial(%zero)
// CHECK:           graph.yield %piece, %state
// CHECK-NEXT:    } advances sequential
func.func @advancing(%v: !row, %zero: !scalar) -> (!row, !scalar) {
  %all, %last = graph.scan %v axis 0 as chunk max 16 identity(%zero) initial(%zero)
      summarize(%part) {
    graph.yield %zero
  } combine(%earlier, %later) {
    graph.yield %later
  } apply(%summary, %before) {
    graph.yield %before
  } emit(%piece, %state) {
    graph.yield %piece, %state
  } advances sequential
  func.return %all, %last : !row, !scalar
}

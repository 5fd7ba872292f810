// RUN: kopt %s -p interleave-folds | filecheck %s

// Whole rows of lanes, then the lanes, then the rest.
// CHECK-LABEL: @ragged(
// CHECK:         graph.gather %x[i, 32 * j + lane]
// CHECK:         %[[LANES:.*]] = graph.fold {{.*}}[i, j, lane] -> [i, lane] {{.*}} over j as one1 each identity
// CHECK:         graph.fold %[[LANES]][i, lane] -> [i] {{.*}} over lane
// CHECK:         graph.bind rest
// CHECK:         graph.fold {{.*}}[i, j] -> [i] {{.*}} over j
// CHECK:         arith.select
func.func @ragged(%x: !graph.tensor<[m, n], f32>) -> !graph.tensor<[m], f32> {
  %y = graph.fold %x[i, j] -> [i] over j as one each commutes identity(0.0 : f32) summarize(%part) {
    %element = graph.reduce max %part[i, j] -> [i]
    graph.yield %element
  } combine(%a, %b) {
    %sum = graph.map arith.addf %a[i], %b[i] -> [i]
    graph.yield %sum
  }
  func.return %y : !graph.tensor<[m], f32>
}

// A long axis gets more lanes, and this one has no rest.
// CHECK-LABEL: @even(
// CHECK-NEXT:    graph.gather %x[i, 256 * j + lane]
// CHECK:         over lane
// CHECK-NOT:     graph.fold
func.func @even(%x: !graph.tensor<[m, 65536], f32>) -> !graph.tensor<[m], f32> {
  %y = graph.fold %x[i, j] -> [i] over j as one each commutes identity(0.0 : f32) summarize(%part) {
    %element = graph.reduce max %part[i, j] -> [i]
    graph.yield %element
  } combine(%a, %b) {
    %sum = graph.map arith.addf %a[i], %b[i] -> [i]
    graph.yield %sum
  }
  func.return %y : !graph.tensor<[m], f32>
}

// Three columns fill no vector.
// CHECK-LABEL: @narrow(
// CHECK:         graph.gather %x[32 * i + lane, j]
func.func @narrow(%x: !graph.tensor<[m, 3], f32>) -> !graph.tensor<[3], f32> {
  %y = graph.fold %x[i, j] -> [j] over i as one each commutes identity(0.0 : f32) summarize(%part) {
    %element = graph.reduce max %part[i, j] -> [j]
    graph.yield %element
  } combine(%a, %b) {
    %sum = graph.map arith.addf %a[j], %b[j] -> [j]
    graph.yield %sum
  }
  func.return %y : !graph.tensor<[3], f32>
}

// The kept axis gives the lanes.
// CHECK-LABEL: @across(
// CHECK-NEXT:    graph.fold %x[i, j] -> [j] {{.*}}loops(i:1){{.*}} over i
func.func @across(%x: !graph.tensor<[m, n], f32>) -> !graph.tensor<[n], f32> {
  %y = graph.fold %x[i, j] -> [j] over i as one each commutes identity(0.0 : f32) summarize(%part) {
    %element = graph.reduce max %part[i, j] -> [j]
    graph.yield %element
  } combine(%a, %b) {
    %sum = graph.map arith.addf %a[j], %b[j] -> [j]
    graph.yield %sum
  }
  func.return %y : !graph.tensor<[n], f32>
}

// So it does where the folded one is short.
// CHECK-LABEL: @short(
// CHECK-NEXT:    graph.fold %x[i, j] -> [i] {{.*}}loops(i:64, j:1){{.*}} over j
func.func @short(%x: !graph.tensor<[m, 20], f32>) -> !graph.tensor<[m], f32> {
  %y = graph.fold %x[i, j] -> [i] over j as one each commutes identity(0.0 : f32) summarize(%part) {
    %element = graph.reduce max %part[i, j] -> [i]
    graph.yield %element
  } combine(%a, %b) {
    %sum = graph.map arith.addf %a[i], %b[i] -> [i]
    graph.yield %sum
  }
  func.return %y : !graph.tensor<[m], f32>
}

// Without `commutes` the order stays.
// CHECK-LABEL: @ordered(
// CHECK-NEXT:    graph.fold %x[i, j] -> [i] {{.*}}loops(j:1){{.*}} over j
func.func @ordered(%x: !graph.tensor<[m, n], f32>) -> !graph.tensor<[m], f32> {
  %y = graph.fold %x[i, j] -> [i] over j as one each identity(0.0 : f32) summarize(%part) {
    %element = graph.reduce max %part[i, j] -> [i]
    graph.yield %element
  } combine(%a, %b) {
    %sum = graph.map arith.addf %a[i], %b[i] -> [i]
    graph.yield %sum
  }
  func.return %y : !graph.tensor<[m], f32>
}

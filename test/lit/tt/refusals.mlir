// RUN: not kopt %s -p tile-to-tt,tt-size-buffers --split-input-file 2>&1 | filecheck %s

// CHECK: refusals.mlir:6:5: the tenstorrent target cannot run tile.load: it has no f64
func.func @f(%x: !graph.tensor<[m], f64> {kopt.inout}) {
  tile.kernel %i in m by 32 {
    %t = tile.load %x[%i]
    tile.store %t, %x[%i]
  }
  func.return
}

// -----
// CHECK: refusals.mlir:18:7: the tenstorrent target cannot run graph.special: the vector unit has no such function
func.func @f(%x: !graph.tensor<[m], f32> {kopt.inout}) {
  tile.kernel %i in m by 32 {
    %t = tile.load %x[%i]
    %u = tile.map %t -> [%i] (%a) {
      %b = graph.special lgamma %a
      graph.yield %b
    }
    tile.store %u, %x[%i]
  }
  func.return
}

// -----
// CHECK: cannot run tile.load: a tile has at most two axes that are longer than 1
func.func @f(%x: !graph.tensor<[m, m, m], f32> {kopt.inout}) {
  tile.kernel %i in m by 2, %j in m by 2, %k in m by 2 {
    %t = tile.load %x[%i, %j, %k]
    tile.store %t, %x[%i, %j, %k]
  }
  func.return
}

// -----
// CHECK: cannot run tt.program: the kernel's tiles need 2,097,280 bytes of L1, which has 1,376,256
func.func @f(%x: !graph.tensor<[m, m], f32> {kopt.inout}) {
  tile.kernel %i in m by 512, %j in m by 512 {
    %t = tile.load %x[%i, %j]
    tile.store %t, %x[%i, %j]
  }
  func.return
}

// -----
// CHECK: cannot run scf.if: a size, an index or a condition cannot depend on floats
func.func @f(%x: !graph.tensor<[], f32> {kopt.inout}) {
  tile.kernel {
    %a = graph.read %x[]
    %is_number = arith.cmpf oeq, %a, %a : f32
    scf.if %is_number {
      graph.write %x[] = %a
    }
  }
  func.return
}

// -----
// CHECK: cannot run tile.load: its array overlaps another that has been written
func.func @f(%x: !graph.tensor<[m], f32> {kopt.may_alias}, %y: !graph.tensor<[m], f32> {kopt.out, kopt.may_alias}) {
  tile.kernel %i in m by 32 {
    %t = tile.load %x[%i]
    tile.store %t, %y[%i]
    %u = tile.load %x[%i]
    tile.store %u, %y[%i]
  }
  func.return
}

// -----
// CHECK: cannot run graph.view: a window's step must be a number
func.func @f(%x: !graph.tensor<[m], f32>, %y: !graph.tensor<[n], f32> {kopt.out}) {
  %first = arith.constant 0 : index
  %some = graph.view %x[%first +: n by n]
  tile.kernel %i in n by 32 {
    %t = tile.load %some[%i]
    tile.store %t, %y[%i]
  }
  func.return
}

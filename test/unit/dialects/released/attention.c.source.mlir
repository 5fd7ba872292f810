builtin.module {
  func.func @attention(%q: tensor<?x?xf32>, %k: tensor<?x?xf32>, %v: tensor<?x?xf32>) -> tensor<?x?xf32> {
    %pairs = ein.expr "ik*jk~ijk" %q, %k : tensor<?x?x?xf32>
    %scores = ein.expr "+ijk~ij" %pairs : tensor<?x?xf32>
    %peak = ein.expr ">ij~i" %scores : tensor<?xf32>
    %shifted = ein.expr "ij-i~ij" %scores, %peak : tensor<?x?xf32>
    %weights = ein.expr "^ij~ij" %shifted : tensor<?x?xf32>
    %total = ein.expr "+ij~i" %weights : tensor<?xf32>
    %shares = ein.expr "ij/i~ij" %weights, %total : tensor<?x?xf32>
    %terms = ein.expr "ij*je~ije" %shares, %v : tensor<?x?x?xf32>
    %out = ein.expr "+ije~ie" %terms : tensor<?x?xf32>
    func.return %out : tensor<?x?xf32>
  }
}

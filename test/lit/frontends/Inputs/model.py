import kopt
from kopt import Component as i

print("loading the model")

matmul = i("ik*kj~ijk") >> "+ijk~ij"
compiled = kopt.compile(i("^i~i"), target="numpy")

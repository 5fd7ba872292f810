"""Common kernels as einsum strings, with no schedule: the compiler picks one."""

from kopt import Component as i
from kopt import I

matmul = i("ik*kj~ijk") >> "+ijk~ij"

softmax = (I & ">ij~i") >> "ij-i~ij" >> "^ij~ij" >> (I & "+ij~i") >> "ij/i~ij"

attention = i("ik*jk~ijk") >> "+ijk~ij" >> softmax >> "ij*je~ije" >> "+ije~ie"

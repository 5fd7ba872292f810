"""The names that Intent kernels use, as in `import kopt.intent.language as I`."""

import enum as _enum
import math as _math
from typing import Any as _Any

from ..errors import Error as _Error
from ..frontends.common.dtypes import DTYPES as _DTYPES
from ..frontends.intent.definitions import Annotation as _Annotation
from ..frontends.intent.definitions import Builtin as _Builtin
from ..frontends.intent.definitions import Constraints as _Constraints

In: _Any = _Annotation("In")
Out: _Any = _Annotation("Out")
InOut: _Any = _Annotation("InOut")
Constexpr: _Any = _Annotation("Constexpr")
constraints = _Constraints

inf = _math.inf
LOG2E = _math.log2(_math.e)


class Enum(_enum.IntEnum):
    """The base of the enumerations that a constexpr may hold."""


def dtype(name: str) -> _Any:
    if name not in _DTYPES:
        raise _Error(f"there is no dtype {name!r}: use one of {', '.join(_DTYPES)}")
    return _DTYPES[name]


def _functions(names: str) -> list[_Any]:
    return [_Builtin(name) for name in names.split()]


def _group(name: str, members: str) -> _Any:
    return _Builtin(name, *members.split())


f16, bf16, f32, f64 = map(dtype, ("f16", "bf16", "f32", "f64"))
f8e4m3fn, f8e5m2 = map(dtype, ("f8e4m3fn", "f8e5m2"))
i8, i16, i32, i64, index = map(dtype, ("i8", "i16", "i32", "i64", "index"))
u8, u16, u32, u64, bool = map(dtype, ("u8", "u16", "u32", "u64", "bool"))

domain, parallel, indices, end = _functions("domain parallel indices end")
ragged, members, assume_in_bounds = _functions("ragged members assume_in_bounds")
cast, bitcast, select, mask = _functions("cast bitcast select mask")
add, fdiv, maximum, minimum = _functions("add fdiv maximum minimum")
maximum_num, minimum_num = _functions("maximum_num minimum_num")
exp, exp2, log, log1p, sqrt, rsqrt = _functions("exp exp2 log log1p sqrt rsqrt")
sin, cos, asin, tanh, sigmoid = _functions("sin cos asin tanh sigmoid")
abs, floor, erf, erfc, lgamma, i0 = _functions("abs floor erf erfc lgamma i0")
round, softplus = _functions("round softplus")
zeros, full, record = _functions("zeros full record")
reshape, transpose, join = _functions("reshape transpose join")
reduce = _group("reduce", "sum max min any all")
arg_reduce = _group("arg_reduce", "max min")
logsumexp, sort, argsort, topk = _functions("logsumexp sort argsort topk")
scan, cumsum, cummax, histogram = _functions("scan cumsum cummax histogram")
region_fold, region_scan = _functions("region_fold region_scan")
matmul, matvec, vecmat, dot, outer, contract = _functions("matmul matvec vecmat dot outer contract")
einsum, conv1d, conv2d, conv3d = _functions("einsum conv1d conv2d conv3d")
max_pool1d, max_pool2d, max_pool3d = _functions("max_pool1d max_pool2d max_pool3d")
avg_pool1d, avg_pool2d, avg_pool3d = _functions("avg_pool1d avg_pool2d avg_pool3d")
scatter, scatter_add, index_add = _functions("scatter scatter_add index_add")
gather, scatter_unique, scatter_reduce = _functions("gather scatter_unique scatter_reduce")
buffer, mutable_load, store = _functions("buffer mutable_load store")
atomic = _group("atomic", "add exchange max min and_ or_ xor load store compare_exchange")
random = _group("random", "bits uniform")
scaled_matmul, scaled_contract = _functions("scaled_matmul scaled_contract")
e2m1, e4m3, e8m0 = _functions("e2m1 e4m3 e8m0")
sparse_matmul, sparse_contract = _functions("sparse_matmul sparse_contract")
sparse_contract_2to4, quantize = _functions("sparse_contract_2to4 quantize")
(quantized_dot,) = _functions("quantized_dot")
sparse = _group("sparse", "one_of_two two_of_four")
quant = _group("quant", "q8_k q4_k")

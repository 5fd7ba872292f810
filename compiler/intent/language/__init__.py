"""The names that Intent kernels use, as in `import kopt.intent.language as I`.

The functions are only declared here. `frontends/intent/functions/` traces them.
"""

import enum as _enum
import math as _math
from typing import Any as _Any

from ...errors import Error as _Error
from ...frontends.common.dtypes import DTYPES as _DTYPES
from ...frontends.intent.definitions import Annotation as _Annotation
from ...frontends.intent.definitions import Constraints as _Constraints
from ._elementwise import *  # noqa: F403
from ._memory import *  # noqa: F403
from ._packed import *  # noqa: F403
from ._products import *  # noqa: F403
from ._reductions import *  # noqa: F403
from ._shapes import *  # noqa: F403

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
    """The dtype of this name, such as "f32"."""
    if name not in _DTYPES:
        raise _Error(f"there is no dtype {name!r}: use one of {', '.join(_DTYPES)}")
    return _DTYPES[name]


f16, bf16, f32, f64 = map(dtype, ("f16", "bf16", "f32", "f64"))
f8e4m3fn, f8e5m2 = map(dtype, ("f8e4m3fn", "f8e5m2"))
i8, i16, i32, i64, index = map(dtype, ("i8", "i16", "i32", "i64", "index"))
u8, u16, u32, u64, bool = map(dtype, ("u8", "u16", "u32", "u64", "bool"))

"""The types of elements. Unlike those of the IR, an integer's says whether it is signed."""

from dataclasses import dataclass
from typing import Literal

from ...dialects.float8s import FLOAT8S

Number = bool | int | float


@dataclass(frozen=True)
class DType:
    name: str
    kind: Literal["bool", "signed", "unsigned", "float"]
    bits: int

    def __repr__(self) -> str:
        return self.name

    @property
    def is_float(self) -> bool:
        return self.kind == "float"

    @property
    def is_float8(self) -> bool:
        return self.is_float and self.bits == 8

    @property
    def is_integer(self) -> bool:
        return self.kind in ("signed", "unsigned")

    @property
    def integers(self) -> range:
        least = -(2 ** (self.bits - 1)) if self.kind == "signed" else 0
        return range(least, least + 2**self.bits)


DTYPES = {
    dtype.name: dtype
    for dtype in (
        DType("bool", "bool", 1),
        DType("index", "signed", 64),
        *(DType(f"i{bits}", "signed", bits) for bits in (8, 16, 32, 64)),
        *(DType(f"u{bits}", "unsigned", bits) for bits in (8, 16, 32, 64)),
        *(DType(f"f{bits}", "float", bits) for bits in (16, 32, 64)),
        DType("bf16", "float", 16),
        *(DType(name, "float", 8) for name in FLOAT8S),
    )
}
BOOL, INDEX, I32, I64, U8, U32, U64, F32, F64 = (
    DTYPES[name] for name in ("bool", "index", "i32", "i64", "u8", "u32", "u64", "f32", "f64")
)

COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
"""The operators that give `BOOL`."""

"""Philox4x32-10, from Salmon and others, "Parallel random numbers: as easy as 1, 2, 3" (2011)."""

from __future__ import annotations

from typing import Any

from xdsl.dialects import arith
from xdsl.ir import SSAValue

from ...common.dtypes import F32, INDEX, U32, U64
from ...common.formulas import convert, literal
from ...common.refusal import Refusal
from .. import pointwise
from ..builder import Builder
from .registry import builtin

_MULTIPLIERS, _KEY_STEPS, _ROUNDS = (0xD2511F53, 0xCD9E8D57), (0x9E3779B9, 0xBB67AE85), 10


def _halves(x: SSAValue) -> list[SSAValue]:
    """The low word, then the high."""
    return [convert(part, U64, U32) for part in (x, arith.ShRUIOp(x, literal(32, U64)).result)]


def _philox(seed: SSAValue, counter: SSAValue) -> SSAValue:
    def xor(a: SSAValue, b: SSAValue, c: SSAValue) -> SSAValue:
        return arith.XOrIOp(arith.XOrIOp(a, b), c).result

    def has_bit(bit: int) -> arith.CmpiOp:
        return arith.CmpiOp(arith.AndIOp(counter, literal(bit, U64)), literal(0, U64), "ne")

    key, block = _halves(seed), arith.ShRUIOp(counter, literal(2, U64)).result
    words = [*_halves(block), literal(0, U32), literal(0, U32)]
    for number in range(_ROUNDS):
        if number:
            key = [
                arith.AddiOp(k, literal(step, U32)).result
                for k, step in zip(key, _KEY_STEPS, strict=True)
            ]
        (low0, high0), (low1, high1) = (
            _halves(arith.MuliOp(convert(word, U32, U64), literal(multiplier, U64)).result)
            for word, multiplier in zip(words[::2], _MULTIPLIERS, strict=True)
        )
        words = [xor(high1, words[1], key[0]), low1, xor(high0, words[3], key[1]), low0]
    pairs = (arith.SelectOp(has_bit(1), words[at + 1], words[at]) for at in (2, 0))
    return arith.SelectOp(has_bit(2), *pairs).result


@builtin("random.bits")
def _bits(b: Builder, seed: Any, logical_counter: Any) -> Any:
    seed, counter = (
        pointwise.with_dtype(b, seed, U64, "the seed"),
        pointwise.operand(b, logical_counter),
    )
    if pointwise.own_dtype(counter) == INDEX:
        counter = pointwise.cast(b, counter, U64)
    counter = pointwise.with_dtype(b, counter, U64, "the counter")
    return pointwise.apply(b, _philox, U32, (seed, U64), (counter, U64))


@builtin("random.uniform")
def _uniform(b: Builder, seed: Any, logical_counter: Any, dtype: Any = F32) -> Any:
    if dtype != F32:
        raise Refusal("I.random.uniform gives only f32")
    top = pointwise.binary(b, ">>", _bits(b, seed, logical_counter), 8)
    return pointwise.binary(b, "*", pointwise.cast(b, top, F32), 2.0**-24)

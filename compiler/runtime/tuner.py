"""Giving a call the best schedule for its class of sizes: from a record, or else by a search."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np

from ..errors import Error
from ..targets import C, NumPy, Target
from ..targets.c import toolchain
from ..targets.host import processor
from .cache import digest
from .recall import OWN_CODE, compiling, recalled
from .records import Choice, Result, Subject, add_result, read_record
from .shortcuts import Passed
from .trials import Bench, Trial, Tuning
from .variant import Recipe, Variant


def _require_host(target: Target) -> None:
    if not isinstance(target, C | NumPy):
        raise Error(f"the tuner measures on the host, so it cannot tune for {target.name}")


def _program_hash(recipe: Recipe) -> str:
    """Of the IR, which stays the same when the user's text only moves."""

    def work_out() -> str:
        from ..dialects.text import print_module

        return digest(print_module(recipe.module()).encode())

    return recalled(recipe.key and f"hash {recipe.key}", work_out)


def _subject(recipe: Recipe, threads: int, sizes: Sequence[int]) -> Subject:
    pipeline = recipe.pipeline
    options = (
        f"unit_axes={list(recipe.unit_axes or ())} chunk={pipeline.chunk} form={pipeline.form} "
        f"passes={list(map(str, pipeline.first))}"
    )
    name = pipeline.target.name
    return Subject(processor(), _program_hash(recipe), name, options, threads, list(sizes))


def _compiler_hash(target: Target) -> str:
    tools = toolchain.fingerprint(toolchain.require_compiler()) if isinstance(target, C) else ""
    return digest(f"{OWN_CODE} {tools}".encode(errors="replace"))


class Tuner:
    def __init__(self, tuning: Tuning, target: Target) -> None:
        _require_host(target)
        self._tuning = tuning
        self._winners: dict[Hashable, Variant] = {}

    def best(
        self,
        recipe: Recipe,
        default: Variant,
        threads: int,
        extents: Sequence[int],
        tensors: Sequence[Passed],
    ) -> Variant:
        _require_host(default.target)
        if not any(tensor.array.size for tensor in tensors if tensor.is_written):
            return default
        classes = tuple(extent and 1 << (extent - 1).bit_length() for extent in extents)
        key = default, default.target.workers(threads), classes
        if key not in self._winners:
            with compiling:
                if key not in self._winners:
                    recipe = replace(recipe, pipeline=replace(recipe.pipeline, observer=None))
                    subject = _subject(recipe, *key[1:])
                    self._winners[key] = self._find(subject, recipe, default, extents, tensors)
        return self._winners[key]

    def _find(
        self,
        subject: Subject,
        recipe: Recipe,
        default: Variant,
        extents: Sequence[int],
        tensors: Sequence[Passed],
    ) -> Variant:
        results, compiler = read_record(subject), _compiler_hash(default.target)
        for result in results:
            if result.compiler == compiler and result.budget >= self._tuning.seconds:
                return _recorded(subject, recipe.rescheduled(result.choice))
        from .search import Search

        for tensor in (tensor for tensor in tensors if tensor.position is None):
            np.copyto(tensor.array, 0, "unsafe")  # A kernel need not fill all of a new array.
        trial = Trial(Choice(), default, Bench(tensors, subject.threads, extents))
        sizes = dict(zip(default.interface.symbols, extents, strict=True))
        earlier = [result.choice for result in reversed(results) if result.choice != Choice()]
        winner, speedup = Search(recipe, trial, self._tuning).run(sizes, earlier)
        add_result(subject, Result(compiler, self._tuning.seconds, speedup, winner.choice))
        return winner.variant


def _recorded(subject: Subject, recipe: Recipe) -> Variant:
    try:
        return recipe.variant()
    except Error as error:
        raise Error(
            f"the schedule in {subject.path} is refused: delete it to tune again\n{error}"
        ) from None

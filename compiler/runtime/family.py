"""The variants that one recipe has for different sizes, and the choice among them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from ..passes.guards import Call
from .arrays import Shape
from .recall import compiling
from .variant import Recipe, Variant


class Member(NamedTuple):
    recipe: Recipe
    variant: Variant


class Family:
    def __init__(self, recipe: Recipe) -> None:
        self._recipe, self._members = recipe, list[Member]()

    @cached_property
    def general(self) -> Variant:
        """Right for all sizes."""
        return self._recipe.variant()

    def choose(self, shapes: Sequence[Shape], threads: int) -> Member:
        call = Call(shapes, self._recipe.pipeline.target.workers(threads))
        if member := self._serving(call):
            return member
        with compiling:
            if not (member := self._serving(call)):
                recipe = replace(self._recipe, call=call)
                self._members.append(member := Member(recipe, recipe.variant()))
            return member

    def _serving(self, call: Call) -> Member | None:
        return next((x for x in self._members if not call.departure(x.variant.guards)), None)

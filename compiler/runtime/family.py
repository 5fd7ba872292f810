"""The variants that one recipe has for different sizes, and the choice among them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from .arrays import Shape
from .recall import recalled
from .size_classes import Profile, SizeClass, profile_of
from .variant import Recipe, Variant


class Member(NamedTuple):
    recipe: Recipe
    variant: Variant


class Family:
    def __init__(self, recipe: Recipe) -> None:
        self._recipe, self._members = recipe, dict[SizeClass, Member]()

    @cached_property
    def _profile(self) -> Profile:
        module, key, first = self._recipe.module, self._recipe.key, self._recipe.pipeline.first
        key = f"profile {key}" if key and not first else None
        return recalled(key, lambda: profile_of(module(), first))

    def member(self, size_class: SizeClass) -> Member:
        if size_class not in self._members:
            pipeline = replace(self._recipe.pipeline, size_class=size_class)
            recipe = replace(self._recipe, pipeline=pipeline)
            self._members.setdefault(size_class, Member(recipe, recipe.variant()))
        return self._members[size_class]

    def choose(self, shapes: Sequence[Shape], threads: int) -> Member:
        pipeline = self._recipe.pipeline
        if not pipeline.target.has_size_classes:
            return self.member(SizeClass())
        sizes = self._profile.sizes(shapes)
        if sizes is None:  # The general variant has the words to refuse such shapes.
            return self.member(SizeClass())
        size_class = self._profile.size_class(sizes)
        whole = self.member(size_class)
        if pipeline.form is not None:
            return whole
        workers = pipeline.target.workers(threads)
        split = tuple(x.kernel for x in whole.variant.folds if x.wants_splitting(sizes, workers))
        return self.member(size_class._replace(split=split))

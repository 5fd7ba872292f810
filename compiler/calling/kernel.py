"""What every compiled program offers, however its calls pass their arguments."""

from __future__ import annotations

import os
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple

from ..compiling.cache import compiler
from ..compiling.jobs import Job, Variants
from ..compiling.options import Options
from ..compiling.outputs import output_shapes
from ..compiling.programs import InputType, Program, refuse_clash
from ..errors import BadTypeError, Error
from ..explain import explain
from ..runtime import arrays
from ..runtime.arrays import Deferred, Shape, needs_gradient
from ..runtime.cache import slow_work
from ..runtime.settings import target_for, thread_count
from ..runtime.shortcuts import DECLINED, Passed, Route, Shortcuts
from ..runtime.signatures import Printed
from ..runtime.torch_tensors import untraced
from ..runtime.variants import Plan, Sizes, Variant
from ..targets.base import HostLaunch, Target
from ..tuning.trials import Tuning
from ..tuning.tuner import Tuner
from .derived import Derived
from .gradients import refuse_gradient
from .interception import recorder
from .pullbacks import CUT, Pullback, holds_floats

if TYPE_CHECKING:
    from ..explain.explanation import Explanation
    from .distributed import Distributed


@cache
def _physical_memory() -> int:
    """Windows promises no memory that it lacks, so there the allocation itself fails."""
    if os.name == "nt":
        return sys.maxsize
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def _out_of_memory(outputs: Sequence[Shape], sizes: Sizes) -> Error:
    return Error(
        f"out of memory for outputs of shapes {list(outputs)} "
        f"and {sizes.arena_bytes + sizes.local_bytes:,} bytes or more of temporaries"
    )


@contextmanager
def enough_memory(outputs: Sequence[Shape], sizes: Sizes) -> Iterator[None]:
    try:
        if sizes.arena_bytes > _physical_memory():
            raise MemoryError
        yield
    except MemoryError:
        raise _out_of_memory(outputs, sizes) from None


def joined(arguments: tuple[Any, ...], out: Any) -> tuple[tuple[Any, ...], int | None]:
    """A call's values, and where among them those begin that were given as `out`."""
    if out is None:
        return arguments, None
    return arguments + (tuple(out) if isinstance(out, (list, tuple)) else (out,)), len(arguments)


class Numbered(NamedTuple):
    types: tuple[InputType, ...]
    given: dict[int, Any]
    names: list[str]
    returned: Sequence[int]


class Kernel(ABC):
    """A compiled program, from `kopt.compile`. It takes inputs of any sizes and strides."""

    def __init__(self, program: Program, options: Options, tuning: Tuning | None = None) -> None:
        self._program, self._options, self._tuning = program, options, tuning
        self._shortcuts = Shortcuts()
        self._source: str | None = None
        self._tuner = tuning and Tuner(tuning, options.target)
        self._jobs: dict[Variant, Job] = {}
        self._rules: dict[object, Derived] = {}

    def __repr__(self) -> str:
        return f"<kopt.Kernel for {self.target}>"

    def __deepcopy__(self, copies: object) -> Kernel:
        return self  # It never changes, and native code cannot be copied.

    def __reduce__(self) -> tuple[Any, ...]:
        """What it has built stays behind, and is found again in the cache."""
        return type(self), (self._program, self._options, self._tuning)

    @property
    def target(self) -> str:
        return self._options.target.name

    @property
    def source(self) -> str:
        """Standalone source for the target, right for all sizes."""
        if self._source is None:
            general = Job(self._program.module, self._program.key, self._options)
            self._source = general.variant().source.text
        return self._source

    @property
    def mlir(self) -> str:
        """The program as IR, before any pass. `kopt.compile` takes it back."""
        with slow_work:
            return compiler().print_module(self._program.module())

    def plan(self, *inputs: Any) -> Plan:
        """Describe a call with these inputs, without building or running anything."""
        variant, shapes = self._choose(inputs)
        return variant.plan(variant.call(shapes, thread_count()))

    def explain(self, *inputs: Any) -> Explanation:
        """What the compiler does for a call with these inputs, or with none for any call."""
        if not inputs:
            return explain(Job(self._program.module, None, self._options))
        if any(map(arrays.is_distributed, inputs)):
            return self._distributed.explain(*self._numbered(inputs, None)[:3])
        return explain(self._job_for(inputs))

    def _job_for(self, inputs: Sequence[Any]) -> Job:
        variant, shapes = self._choose(inputs)
        return replace(self._jobs[variant], call=variant.call(shapes, thread_count()))

    @cached_property
    def _distributed(self) -> Distributed:
        from .distributed import Distributed

        return Distributed(self, self._load)

    def as_torch_op(self, name: str | None = None) -> Any:
        """Register `run` as the PyTorch operator "namespace::name"."""
        from ..torch.operators import register_torch_op

        return register_torch_op(name, self)

    def run(self, *arguments: Any, out: Any = None) -> Any:
        """Compute the outputs: one array, or a tuple of several, of the inputs' kind.

        Arrays for the outputs may be given as `out`, or except for a `Component` as arguments.
        """
        values, split = (arguments, None) if out is None else joined(arguments, out)
        if (result := self._shortcuts.follow(values, split, thread_count())) is DECLINED:
            if (
                (record := recorder.get())
                and any(isinstance(x, Deferred) for x in values)
                and not any(map(needs_gradient, values))
            ):
                return record(Kernel.run, output_shapes, (self, *arguments), {"out": out})
            return untraced(Kernel._run_and_remember)(self, values, split)
        return result

    __call__ = run

    def vjp(self, *inputs: Any) -> tuple[Any, Pullback]:
        """The outputs, and a function from their cotangents to a gradient for each input.

        It changes no input: the final contents of an `InOut` are among the outputs.
        """
        return untraced(Kernel._vjp)(self, inputs)

    def _vjp(self, inputs: Sequence[Any]) -> tuple[Any, Pullback]:
        wanted: list[int] = []
        for number, each in enumerate(self._input_types(inputs)):
            refuse_gradient(role := f"input {number}", inputs[number], CUT)
            if holds_floats(inputs[number], role) and each.is_float:
                wanted.append(number)
        rule, own = self._rule(inputs, tuple(wanted)), list(map(arrays.snapshot, inputs))
        outputs, saved = rule.forward(own)
        return arrays.none_one_or_tuple(outputs), Pullback(rule, own, outputs, saved)

    def _rule(self, inputs: Sequence[Any], wanted: tuple[int, ...]) -> Derived:
        """It reads only the inputs' shapes, dtypes and devices."""
        target = target_for(arrays.on_devices(inputs), self._options.target)
        types = self._input_types(inputs)
        if not (rule := self._rules.get(key := (types, target, wanted))):
            for number in wanted:
                if not types[number].is_float:
                    problem = f"needs a gradient, but is declared as {types[number].element}"
                    where = self._program.locate_input(number)
                    raise BadTypeError(f"input {number} {problem}", where)
            rule = self._rules[key] = self._derive(types, target, wanted)
        return rule

    def _run_and_remember(self, values: tuple[Any, ...], split: int | None) -> Any:
        if any(map(arrays.is_distributed, values)):
            types, given, names, returned = self._numbered(values, split)
            written = self._distributed.run(types, given, names)
            return arrays.none_one_or_tuple([written[number] for number in returned])
        if any(map(needs_gradient, values)) and self._gives_floats:
            return self._run_with_gradients(values, split)
        result, route = self._run(values, split)
        if route:
            self._shortcuts.add(route, values, split)
        return result

    def _sized(
        self, variants: Variants, shapes: Sequence[Shape], threads: int
    ) -> tuple[Variant, Sizes]:
        job, variant = variants.choose(shapes, threads)
        self._jobs[variant] = job
        call, refuse = variant.call(shapes, threads), partial(refuse_clash, self._program)
        try:
            return variant, variant.sizes(call, refuse)
        except Error as error:
            refusal = error
        variants.general.sizes(call, refuse)  # It knows which axes must be equal.
        raise refusal

    def _launch(
        self, variant: Variant, sizes: Sizes, tensors: Sequence[Passed], returned: Sequence[int]
    ) -> Route:
        coded = [tensor._replace(array=arrays.as_codes(tensor.array)) for tensor in tensors]
        passed, count = [tensor.array for tensor in coded], len(variant.interface.inputs)
        threads = thread_count()
        if self._tuner:
            job = self._jobs[variant]
            variant = self._tuner.best(job, variant, threads, sizes.extents, coded)
        if isinstance(variant.launch, HostLaunch):
            self._shortcuts.open()
        variant.launch(threads, sizes.extents, passed[:count], passed[count:])
        refusal = partial(_out_of_memory, [passed[number].shape for number in returned], sizes)
        return Route(variant.launch, threads, sizes.extents, tensors, returned, refusal)

    @abstractmethod
    def _run(self, values: tuple[Any, ...], split: int | None) -> tuple[Any, Route | None]:
        """A call with all its checks: its result, and its route if others may follow that."""

    @cached_property
    @abstractmethod
    def _gives_floats(self) -> bool:
        """If not, no gradient flows through it."""

    @abstractmethod
    def _run_with_gradients(self, values: tuple[Any, ...], split: int | None) -> Any:
        """A call in which some value needs a gradient."""

    @abstractmethod
    def _input_types(self, inputs: Sequence[Any]) -> tuple[InputType, ...]:
        """The types to read them as. Their sizes may be symbolic."""

    @abstractmethod
    def _derive(
        self, types: tuple[InputType, ...], target: Target, wanted: tuple[int, ...]
    ) -> Derived:
        """A new rule, which gives gradients to the wanted inputs."""

    @abstractmethod
    def _choose(self, inputs: Sequence[Any]) -> tuple[Variant, Sequence[Shape]]:
        """The variant for these inputs, and the shapes of all its arguments."""

    @abstractmethod
    def _numbered(self, values: Sequence[Any], split: int | None) -> Numbered:
        """A call's values, by parameter. Results count as parameters after the inputs."""

    def _as_declared(self, types: Sequence[InputType], number: int, value: Any) -> Any:
        """An argument with its parameter's dtype, if this kind of kernel converts it."""
        return value

    @abstractmethod
    def _load(self, function: Printed) -> Kernel:
        """A function that the compiler made of this one."""

"""One random program on one target."""

import os
import warnings
from collections import Counter
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from unittest.mock import patch
from zlib import crc32

import numpy as np

import kopt
from fuzz.generators import (
    random_attention,
    random_decoding,
    random_derivatives,
    random_gradients,
    random_graphs,
    random_kernels,
    random_lazy,
    random_products,
    random_programs,
    random_properties,
    random_recurrences,
    random_scalars,
    random_sparse,
    random_tensors,
)
from kopt.compiling import cache as artifacts
from kopt.compiling import lowering
from kopt.dialects.text import parse_module, print_module
from kopt.dialects.verify import verify_module
from kopt.targets import TARGETS
from kopt.targets.c import emitter, toolchain
from kopt.targets.c.support import declarations_for, routine_units
from kopt.targets.interface import Unit

from .cases import Expected, Refused, TooLong
from .evaluated import Evaluated

GENERATORS = {
    "einsum": random_programs.case,
    "tensors": random_tensors.case,
    "windows": random_kernels.case,
    "sparse": random_sparse.case,
    "lazy": random_lazy.case,
    "gradients": random_gradients.case,
    "products": random_products.case,
    "attention": random_attention.case,
    "decoded": random_decoding.case,
    "movement": random_graphs.movement,
    "pairs": random_graphs.pairs,
    "streams": random_graphs.streams,
    "scalars": random_scalars.case,
    "recurrences": random_recurrences.case,
    "bits": random_properties.same_bits,
    "scales": random_properties.extreme_scales,
    "lengths": random_properties.long_axes,
    "narrow": random_properties.narrow_types,
}
_DERIVED = ("einsum", "tensors", "windows", "movement", "pairs", "streams", "scalars")
_DERIVED += ("recurrences",)
GENERATORS |= {f"d-{name}": random_derivatives.of(GENERATORS[name]) for name in _DERIVED}
_TURNS = ("einsum", "tensors", "sparse", "einsum", "tensors", "lazy", "products") * 2
_TURNS += ("windows", "attention", "attention", "bits", "bits", "scales", "lengths", "narrow")
_TURNS += ("movement", "pairs", "streams") * 3
_TURNS += ("gradients",) * 3 + ("decoded",) * 2 + ("scalars",) * 4 + ("recurrences",) * 2
_TURNS += tuple(f"d-{name}" for name in _DERIVED)
_QUICK_SHARES = {
    **{name: 3 if name.startswith("d-") else 12 for name in GENERATORS},
    **dict.fromkeys(("recurrences", "gradients"), 5),
    **dict.fromkeys(("tensors", "decoded", "lengths"), 30),
    **dict.fromkeys(("narrow", "scales", "sparse"), 70),
    "d-recurrences": 1,
    "einsum": 110,
    "lazy": 200,
    "products": 250,
}
_QUICK_TURNS = tuple(Counter(_QUICK_SHARES).elements())
_ROOM = {"c": 400_000, "numpy": 60_000, "triton": 6_000, "tenstorrent": 5_000}
"""About how many points a program's loops may have."""
_MOST_ACCESSES = 3000
"""The loads and stores that Triton's interpreter is given for one program."""
_THRESHOLDS = {
    "sizes._OUTGROWN": 0,
    "parts._LEAST_LENGTH": 32,
    "parts._LEAST_ELEMENTS": 1,
    "interleave_folds._LENGTH_FOR_FEW": 4,
    "interleave_folds._FEW_LANES": 3,
    "join_results._BEYOND_CACHE": 1,
    "strip_pairs._MANY": 1,
    "strip_pairs._WIDE": 0,
    "strip_pairs._LENGTHS": (5,),
    "split_folds._LONGEST_RUN": 2,
    "schedule.boundaries._BEYOND_CACHE": 1,
    "fold_movement.few_terms.MANY_RESULTS": 1,
    "fold_movement.scatters._LONG": 1,
}
"""With these, small programs take the paths of large ones."""
STRICT = ("-Wall", "-Wextra", "-Werror")


def generator_for(seed, is_quick=False):
    """By a hash, so that every Nth seed still meets every generator."""
    turns = _QUICK_TURNS if is_quick else _TURNS
    return turns[crc32(str(seed).encode()) % len(turns)]


def generate(generator, rng, target):
    """A case, and the thread count for it."""
    threads = rng.choice((1, 2, 3, 7))
    return GENERATORS[generator](rng, _ROOM[target.partition("{")[0]]), threads


@contextmanager
def _checking_ir():
    """After each pass the IR verifies, and its text reads back as the same."""
    run_passes, seen = lowering.run_passes, set()

    def check(done, module):
        if (text := print_module(module)) not in seen:
            seen.add(text)
            try:
                verify_module(module)
                verify_module(parsed := parse_module(text, "<printed>"))
            except kopt.Error as error:
                raise AssertionError(f"after {done}: {error}\n{text}") from None
            assert print_module(parsed) == text, f"after {done}, this reads back changed:\n{text}"

    def checked(module, passes, _=None):
        check("the frontend", module)
        return run_passes(module, passes, lambda done, module: check(done.name, module))

    with patch.object(lowering, "run_passes", checked):
        yield


@contextmanager
def _guard_bands():
    """Triton's interpreter would not notice a store beyond a temporary."""
    from targets.gpu.bands import Banded

    from kopt.targets.triton import interpreter

    with patch.object(interpreter, "empty", (memory := Banded()).empty):
        yield
    memory.check()


@contextmanager
def _few_accesses():
    from triton.runtime.interpreter import interpreter_builder as builder

    accesses, is_over = count(), False

    def counted(access):
        def call(*arguments, **options):
            nonlocal is_over
            if is_over := next(accesses) > _MOST_ACCESSES:
                raise TooLong
            return access(*arguments, **options)

        return call

    names = "create_masked_load", "create_masked_store"
    try:
        with patch.multiple(builder, **{name: counted(getattr(builder, name)) for name in names}):
            yield
    except Exception:
        if is_over:  # Triton wraps what a kernel raises.
            raise TooLong from None
        raise


def _one_plain_unit(kernels, entry, _):
    """Unoptimised, a kernel takes the C compiler less time than its start does."""
    code = "".join([*(each.arguments + each.function for each in kernels), entry])
    return [*routine_units(code), Unit(declarations_for(code) + code, is_optimised=False)]


@contextmanager
def _strict_c(threads, is_optimised):
    """A warning fails the build. With an odd thread count even small kernels start their team."""
    with ExitStack() as undo:
        undo.enter_context(patch.object(toolchain, "FLAGS", (*toolchain.FLAGS, *STRICT)))
        if not is_optimised:
            undo.enter_context(patch.object(emitter, "units_of", _one_plain_unit))
        if threads % 2:
            undo.enter_context(patch.object(emitter, "effort", lambda *_: "__builtin_inf()"))
        yield


def _run(case, target):
    try:
        with ExitStack() as undo:
            if target.startswith("triton"):
                undo.enter_context(_guard_bands())
                undo.enter_context(_few_accesses())
            return case.run(target)
    except kopt.Error as error:
        if "the tenstorrent target" in str(error):
            raise Refused(str(error)) from None
        raise


def check(case, threads, target, checks_ir=False, card=None, is_optimised=True):
    """Raises `Refused`, or anything else for a fault. With a card, Triton also compiles for it."""
    with ExitStack() as undo:
        undo.enter_context(patch.dict(os.environ, KOPT_THREADS=str(threads)))
        undo.enter_context(patch.dict(TARGETS, reference=Evaluated))
        undo.enter_context(patch.object(artifacts, "OWN_CODE", None))  # Every pass must really run.
        undo.enter_context(np.errstate(all="ignore"))
        undo.enter_context(warnings.catch_warnings())
        warnings.simplefilter("ignore")
        undo.enter_context(_strict_c(threads, is_optimised))
        for name, value in _THRESHOLDS.items() if threads > 2 and case.evaluate else ():
            undo.enter_context(patch(f"kopt.passes.{name}", value))
        if checks_ir:
            undo.enter_context(_checking_ir())
        expected = Expected(case)
        if case.evaluate:
            expected.check("the evaluator", case.evaluate())
        expected.check(target, _run(case, target))
        if card and target.startswith("triton"):
            from targets.gpu.offline import SHARED_BYTES, compiling

            with compiling(card) as built, suppress(Refused):
                case.run(target)
            assert all(x.shared_bytes <= SHARED_BYTES[card] for x in built), (
                "too much shared memory"
            )

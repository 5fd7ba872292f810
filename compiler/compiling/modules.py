"""What a miss in the cache needs: each frontend's way to IR, and on from there."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from xdsl.dialects.arith import CmpiOp
from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import BlockArgument

from ..dialects.function import (
    Mark,
    declared_type,
    derived_extents,
    encoding,
    has_mark,
    parameter_name,
    required_strides,
    set_mark,
)
from ..dialects.graph import tensor_type
from ..dialects.graph.arithmetic import predicate_of
from ..dialects.locations import locate, set_location
from ..dialects.text import parse_module, print_module
from ..dialects.verify import verify_module
from ..dialects.weights import weights_of
from ..errors import Error
from ..frontends.common.small_floats import NO_GRADIENT
from ..frontends.ilang.to_ein import to_ein
from ..frontends.intent.definitions import KernelDefinition
from ..frontends.intent.signature import trace_kernel
from ..frontends.lazy.to_lazy import to_lazy
from ..frontends.sparse.to_graph import to_dense
from ..frontends.sparse.to_sparse import to_sparse
from ..passes.cleanup import erase_unused
from ..passes.distribute import Course, Distribute, make_pure
from ..passes.gradient import Gradient
from ..passes.gradient.activity import active_values
from ..passes.gradient.parameters import write_results
from ..runtime import rounds
from ..runtime.signatures import Declared, Derivation, Printed, Signature, Weight, Writable
from ..targets.base import Target
from .lowering import lower, sole_function

__all__ = [
    "lower",
    "parse_module",
    "print_module",
    "to_dense",
    "to_ein",
    "to_lazy",
    "to_sparse",
    "verify_module",
]

_SIGNED = ("si", "sitofp", "index_cast", "absi", "powi")
_UNSIGNED = ("ui", "uitofp")
_ROLES = {Mark.OUT: "out", Mark.INOUT: "inout"}


def _unsigned_elements(function: FuncOp) -> frozenset[str]:
    """The IR's integers have no sign. These are the types that its ops read only as unsigned."""
    signed, unsigned = set[str](), set[str]()
    for op in function.walk():
        name = f"{predicate_of(op)[0]}i" if isinstance(op, CmpiOp) else op.name
        if name.endswith(_SIGNED + _UNSIGNED):
            (signed if name.endswith(_SIGNED) else unsigned).update(map(str, op.operand_types))
    return frozenset(unsigned - signed)


def _writable(argument: BlockArgument) -> Writable:
    tensor, strides = tensor_type(argument), required_strides(argument)
    return Writable(
        parameter_name(argument),
        next((role for mark, role in _ROLES.items() if has_mark(argument, mark)), "in"),
        str(tensor.element),
        tuple(text or n for text, n in zip(derived_extents(argument), tensor.shape, strict=True)),
        has_mark(argument, Mark.UNSIGNED),
        encoding(argument),
        has_mark(argument, Mark.NO_ALIAS),
        tuple(strides) if strides else None,
    )


def signature_of(module: ModuleOp) -> Signature:
    function = sole_function(module)
    arguments = [
        Declared(rank, str(element), str(argument.type))
        for argument in function.args
        for rank, element in [declared_type(argument)]
    ]
    if count := len(function.function_type.outputs):
        weights = tuple(Weight(each.get_shape(), each.data.data) for each in weights_of(function))
        unsigned = _unsigned_elements(function)
        return Signature(locate(function), arguments, count, [], unsigned, weights)
    return Signature(locate(function), arguments, 0, list(map(_writable, function.args)))


def mark_overlaps(module: ModuleOp, arguments: frozenset[int]) -> None:
    for number in arguments:
        set_mark(sole_function(module).args[number], Mark.MAY_ALIAS)


def traced(
    kernel: KernelDefinition, constexprs: Mapping[str, object], overlapping: frozenset[int]
) -> ModuleOp:
    erase_unused(module := trace_kernel(kernel, constexprs, overlapping))
    return module


def printed(module: ModuleOp) -> Printed:
    return Printed(print_module(module), tuple(map(locate, module.walk())))


def parsed(source: Printed) -> ModuleOp:
    module = parse_module(source.text, "<mlir>")
    for op, location in zip(module.walk(), source.locations, strict=True):
        if location:
            set_location(op, location)
    return module


def _refuse_lost_gradients(function: FuncOp, wanted: Sequence[int]) -> None:
    active = active_values(function.args[number] for number in wanted)
    for op in function.walk():
        if (
            isinstance(cause := op.attributes.get(NO_GRADIENT), StringAttr)
            and op.results[0] in active
        ):
            raise Error(f"no gradient flows through {cause.data}: detach the input", locate(op))


def derived(
    module: ModuleOp, wanted: Sequence[int], seeded: Sequence[int] | None, target: Target
) -> Derivation:
    """Parameters are counted with one output after the inputs for each result."""
    _refuse_lost_gradients(sole_function(module), wanted)
    forward, backward, kept, saved = Gradient(tuple(wanted), target=target.name).pair(
        module, seeded
    )
    return Derivation(printed(ModuleOp([forward])), printed(ModuleOp([backward])), kept, saved)


def _printed_course(course: Course) -> rounds.Course:
    def text(function: FuncOp) -> Printed:
        return printed(ModuleOp([function]))

    steps = [
        rounds.Round(kind, text(own), merge and text(merge), is_sum)
        for kind, own, merge, is_sum in course.rounds
    ]
    return rounds.Course(steps, text(course.finish))


def distributed(
    module: ModuleOp,
    target: Target,
    axes: Sequence[tuple[int, int]],
    wanted: Sequence[int],
    given: Sequence[int],
) -> rounds.Distribution:
    """`axes` has pairs of a parameter and its split axis. The call has arrays for the `given`."""
    numbers, along = tuple(n for n, _ in axes), tuple(axis for _, axis in axes)
    (distribute := Distribute(numbers, along, tuple(wanted), target.name)).lower(module)
    with distribute.refusing(function := sole_function(module)):
        write_results(function)
        _refuse_lost_gradients(function, wanted)
        signature, count = signature_of(module), len(function.args)
        extents = [list(tensor_type(each).shape) for each in function.args]
        results = list(
            map(
                parameter_name,
                make_pure(function, [n for n in given if has_mark(function.args[n], Mark.OUT)]),
            )
        )
        names = list(map(parameter_name, function.args[:count]))
        plan = distribute.plan(function)
    courses = _printed_course(plan.course), plan.shortcut and _printed_course(plan.shortcut)
    return rounds.Distribution(signature, extents, names, results, *courses, *plan[2:])

"""One loop as a scan for each of its states, in the order in which they feed each other."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from xdsl.dialects import arith, scf
from xdsl.dialects.builtin import bf16, f16, f32
from xdsl.ir import Attribute, Block, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialects import graph
from ...dialects.graph import Access, tensor_type
from ...dialects.graph.arithmetic import extent_value as index
from ...dialects.graph.indexed import default_extents
from ...dialects.nesting import function_around
from ..base import fresh_name
from ..expressions import stamp
from ..machines import Recurrences
from ..parts import wants_parts
from ..reaches import polynomial
from ..sizes import Sizes
from ..terms import Term
from .algebra import Algebra, Recurrence
from .drafts import Draft
from .ends import ends_of
from .products import Products
from .stages import Form
from .steps import Steps
from .strips import Strips, Width
from .tokens import TOKEN, Output, Outside, State, Tokens

_MANY_TOKENS = 64
"""A loop that carries only numbers gains nothing with fewer."""
_NARROWEST = 16


class _Plan(NamedTuple):
    form: Form
    sources: dict[Term, Access | Term]
    factors: dict[Term, Access | Term]
    """What the tokens need to be done again."""

    @property
    def needs(self) -> list[SSAValue]:
        return _values_in([*self.sources.values(), *self.factors.values()])


def _values_in(parts: Iterable[Access | Term]) -> list[SSAValue]:
    heads = (
        x for y in parts for x in ([y] if isinstance(y, Access) else (z.head for z in y.leaves()))
    )
    return [each.value if isinstance(each, Access) else each for each in heads]


class Rewriting:
    def __init__(self, loop: scf.ForOp, choices: Recurrences, symbols: set[str]) -> None:
        self.loop, self.choices, self.symbols = loop, choices, symbols
        self.count, self.counting = (polynomial(loop.ub) - polynomial(loop.lb)).extent, []
        self.sizes, self.draft = Sizes(function_around(loop)), Draft(Block())  # pyright: ignore[reportArgumentType]

    def __enter__(self) -> Rewriting:
        if self.count is None:
            self.count, size = (
                fresh_name("tokens", self.symbols),
                arith.SubiOp(self.loop.ub, self.loop.lb),
            )
            self.counting = [size, graph.BindOp(self.count, size.result)]
            Rewriter.insert_op(self.counting, InsertPoint.before(self.loop))
        return self

    def __exit__(self, *_: object) -> None:
        self.draft.erase()
        for op in reversed(self.counting) if self.loop.parent else ():
            Rewriter.erase_op(op)

    def _readers_first(self) -> Iterator[State]:
        """A state comes before those that feed it, and otherwise a matrix before a vector."""
        left = sorted(self.tokens.states.values(), key=lambda x: -len(tensor_type(x.memory).shape))
        while left:
            feeding = {
                op for x in left for op in self.draft.behind([x.after]) if op is not x.before.owner
            }
            if not (state := next((x for x in left if x.before.owner not in feeding), None)):
                raise Outside(left[0].writer, "this state and another feed each other")
            left.remove(state)
            yield state

    def _recurrence(self, state: State, wanted: list[SSAValue]) -> tuple[Recurrence, bool]:
        """With whether it goes by products."""
        if self.choices.prefers_products:
            found = Algebra(self.tokens, state, reads_after=False).recurrence(wanted)
            if found.is_of_products:
                return found, True
        return Algebra(self.tokens, state, reads_after=True).recurrence(wanted), False

    def _narrow_factors(self, recurrence: Recurrence) -> Attribute | None:
        """The 16-bit type of all reads' weights, if the outputs are rounded to that anyway."""
        kinds: list[Attribute | None] = []
        for read in recurrence.reads:
            ops = self.draft.behind(_values_in(read.weights or ()))
            tensors = (tensor_type(op.source) for op in ops if isinstance(op, graph.GatherOp))
            kinds.append(next((x.element for x in tensors if x.element in (f16, bf16)), None))
        kinds += [tensor_type(each.value).element for each in self.tokens.outputs.values()]
        is_narrow = len(set(kinds)) == 1 and self.tokens.outputs and recurrence.reads
        return (
            kinds[0] if is_narrow and tensor_type(recurrence.state.memory).element == f32 else None
        )

    def _plan(self, recurrence: Recurrence, is_of_products: bool) -> _Plan:
        new, symbol, choices = self.tokens, fresh_name("chunk", self.symbols), self.choices
        if is_of_products:
            form = Products(new, recurrence, symbol, choices.product_chunk)
            form.is_redone = choices.redoes
            if choices.has_tensor_cores:
                # A warp then keeps its own columns, and multiplies them where they are.
                form.axes, form.narrow = form.axes[::-1], self._narrow_factors(recurrence)
        else:
            form = Steps(new, recurrence, symbol, choices.step_chunk)

        def tensors(terms: Iterable[Term]) -> dict[Term, Access | Term]:
            return {term: term if term.is_scalar else new.tensor(term) for term in terms}

        sources = tensors([*form.sources, *filter(None, [form.keeps])])
        if not any(TOKEN in term.indices for term in sources):
            positions = form.positions(TOKEN, new.count)
            sources[new.term_of(positions)] = positions
        return _Plan(form, sources, tensors(recurrence.factors if form.is_redone else ()))

    def _in_order(self, plans: list[_Plan], outputs: list[Output]) -> list[_Plan]:
        """Each comes after those whose reads it needs."""
        owners = {
            x: n for n, plan in enumerate(plans) for x in plan.form.recurrence.outputs.values()
        }
        needs: dict[int, set[int]] = {}
        wanted = [*(x.needs for x in plans), [x.value for x in outputs]]
        for number, values in enumerate(wanted):
            results = {result for op in self.draft.behind(values) for result in op.results}
            if state := next((x for x in self.tokens.states.values() if x.before in results), None):
                raise Outside(state.writer, "this state and another meet in a product")
            needs[number] = {owners[each] for each in results if each in owners}
        del needs[len(plans)]
        try:
            return [plans[number] for number in TopologicalSorter(needs).static_order()]
        except CycleError as error:
            state = plans[error.args[1][0]].form.recurrence.state
            raise Outside(state.writer, "this state and another feed each other") from None

    def _width(self, form: Form) -> Width:
        """Strips are narrower where that gives idle workers one each."""
        recurrence, extents = form.recurrence, default_extents(form.recurrence.state.memory)
        choices, sizes, tokens = self.choices, self.sizes, self.tokens.count
        if not recurrence.columns or not choices.strip_bytes:
            return Width(None, choices.shares_strips)
        apart = sizes.product((n for x, n in extents.items() if x not in form.axes), self.loop)
        width = choices.strip_bytes // graph.ELEMENT_BYTES[form.element]
        width *= 1 if recurrence.rows else choices.strips_in_a_row
        columns, terms = (
            sizes.of(extents[recurrence.columns], self.loop),
            [(tokens, *extents.values())],
        )

        def leaves_idle(strips: object) -> bool:
            return bool(wants_parts(self.loop, apart * strips, tokens, terms, sizes))  # pyright: ignore

        if choices.shares_strips or not leaves_idle(1):
            return Width(width, choices.shares_strips)
        while width > _NARROWEST and leaves_idle(columns.tiles(width)):
            width //= 2
        return Width(width, True)

    def _is_worth_it(self, recurrences: list[Recurrence], is_forced: bool) -> bool:
        """A loop that only adds up is a reduction, and its chunks would gain nothing."""
        if self.choices.takes_sums:
            return True
        if any(x.columns or x.rows for x in recurrences):
            return any(x.reads or x.gates not in ([], [()]) for x in recurrences)
        is_long = is_forced or (self.sizes.of(self.tokens.count, self.loop) >= _MANY_TOKENS).decide(
            1
        )
        return any(x.reads for x in recurrences) and bool(is_long)

    def run(self, is_forced: bool) -> list[Form]:
        """Gives the form of each scan that it has made."""
        assert self.count is not None
        new = self.tokens = Tokens(self.loop, self.count, self.draft.block)
        plans, outputs = list[_Plan](), list(new.outputs.values())
        for state in self._readers_first():
            sources = [x for plan in plans for x in plan.needs]
            recurrence, is_of_products = self._recurrence(
                state, [*(x.value for x in outputs), *sources]
            )
            plans.append(self._plan(recurrence, is_of_products))
            for old, value in recurrence.replaced.items():
                old.replace_all_uses_with(value)
                outputs = [x._replace(value=value) if x.value is old else x for x in outputs]
                for own in (x for plan in plans for x in (plan.sources, plan.factors)):
                    own |= {
                        x: Access(value, y.indices)
                        for x, y in own.items()
                        if old in _values_in([y])
                    }
            new.terms.forget_maps()
        if not self._is_worth_it([plan.form.recurrence for plan in plans], is_forced):
            return []
        self._replace(self._in_order(plans, outputs), outputs)
        return [plan.form for plan in plans]

    def _replace(self, plans: list[_Plan], outputs: list[Output]) -> None:
        new, draft, loop = self.tokens, self.draft, self.loop
        ends = [ends_of(new, x.form.recurrence.state.memory, loop, new.needs_tokens) for x in plans]
        new.block, guard = Block(), None
        for bind in new.binds:
            draft.share(bind.size, new.block)
            new.block.add_op(bind.clone())
        if new.needs_tokens:
            guard = new.add(arith.CmpiOp(index(new.count), index(0), "sgt"), "has_tokens")
        for (form, sources, factors), own in zip(plans, ends, strict=True):
            strips = Strips(loop, draft, form, self._width(form), self.symbols)
            stored = strips.stored_in_strips(outputs) if form is plans[-1].form else {}
            strips.build(sources, factors, own, stored, guard)
            outputs = [each for each in outputs if each not in stored]
        with new.only_if(guard) if guard else nullcontext():
            new.store([each.value for each in outputs], [each.memory for each in outputs])
            draft.fetch(new.block, {})
        draft.fetch(new.block, {})
        stamp(new.block, loop)
        Rewriter.inline_block(new.block, InsertPoint.before(loop))
        for op in filter(None, [loop, *(each.spared for each in ends)]):
            Rewriter.erase_op(op)

"""Print one kernel as a C function."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from typing import Any

from xdsl.dialects.builtin import IndexType
from xdsl.ir import Attribute, Block, Operation, SSAValue

from ...dialects import tile
from ...dialects.graph.scalar import has_reads
from ...dialects.layout import only_moves
from ...dialects.narrow import narrow_type
from ...dialects.tile.choices import Choice, Home, homes_of, lies_in_memory
from ...passes.c.decoding import decoded_factor
from ...passes.c.products import Product, long_spans
from ...passes.c.select_microkernels import microkernel_of
from ...passes.c.sums import Sum, sum_from
from ..writer import Names, Writer
from .decoding import DecodedFactors
from .statements import Resources
from .storage import Held, Positions, View, times
from .support import STORED_TYPES
from .tensors import strides_of

_LEAST_STEP = 64


def _even_spans(kernel: tile.KernelOp) -> list[SSAValue]:
    return [kernel.grid[number] for number in Choice.EVEN.numbers(kernel)]


def _tile_count(steps: Mapping[Any, object], names: Names) -> str:
    counts = (f"kopt_tiles({names[tile.span_of(x).extent]}, {step})" for x, step in steps.items())
    return " * ".join(counts) or "1"


def most_tiles(kernel: tile.KernelOp, names: Names) -> str:
    steps: dict[SSAValue, int] = {span: tile.span_of(span).size for span in kernel.grid}
    return _tile_count(steps | {x: min(steps[x], _LEAST_STEP) for x in _even_spans(kernel)}, names)


class KernelEmitter(DecodedFactors):
    """Prints the loops over tiles, and each tile where `bufferize` has put it."""

    def __init__(
        self,
        root: tile.KernelOp,
        resources: Resources,
        names: Names,
        out: Writer,
        reserved: int,
    ) -> None:
        super().__init__(root, resources, names, out, reserved)
        self.steps: dict[SSAValue, str] = {}
        self.stored: dict[Operation, str] = {}
        """For a store, whether its tile is there already."""

    def _step(self, span: SSAValue) -> str:
        return self.steps.get(span) or str(tile.span_of(span).size)

    def _even_out(self, spans: Sequence[SSAValue]) -> None:
        others = {span: self._step(span) for span in self.root.grid if span not in spans}
        edges = ", ".join(f"{self._extent(span)}, {self._step(span)}" for span in spans)
        arguments = f"{edges}, {_tile_count(others, self.names)}, team->workers"
        self.out.line(f"const kopt_steps steps_ = kopt_even_steps({arguments});")
        self.steps = dict(zip(spans, ("steps_.rows", "steps_.columns"), strict=True))

    def launch(self) -> None:
        for op in filter(Choice.KEEPS.holds, self.root.walk()):
            assert isinstance(op, tile.DotOp)
            self._find_kept(op)
        with self.stoppable(), self._share() if self.root.grid else nullcontext():
            self.block(self.root.body.block)

    @contextmanager
    def _share(self) -> Iterator[None]:
        """A loop over the points of the grid that this worker gets. OpenMP's cannot be left."""
        out, grid = self.out, self.root.grid
        if spans := _even_spans(self.root):
            self._even_out(spans)
        count = _tile_count({span: self._step(span) for span in grid}, self.names)
        points = f"kopt_take(team, {count}, &point_, &end_)"
        with out.block(f"for (int64_t point_, end_; {points};) {{", "}"):
            outer, step = "point_", ""
            for span in reversed(grid):
                at, size = f"{self.names[span]}_at", self._step(span)
                count = f"kopt_tiles({self._extent(span)}, {size})"
                number = outer if span is grid[0] else f"{outer} % {count}"
                out.line(f"int64_t {at} = {times(number, size)};")
                outer = f"{outer} / {count}"
            for span in grid:
                at, size = f"{self.names[span]}_at", self._step(span)
                carry = f"({at} += {size}) < {self._extent(span)} ? 0 : ({at} = 0, {step})"
                step = carry if step else f"{at} += {size}"
            with out.block(f"for (; point_ < end_; point_++, {step}) {{", "}"):
                self.poll(self.root.body.block)
                for span in grid:
                    self._define_length(span, None)
                yield

    def kernel(self, op: tile.KernelOp) -> None:
        with ExitStack() as loops:
            for span in op.grid:
                header, is_last = self._loop_header(span, None), span is op.grid[-1]
                loops.enter_context(self.out.block(header + " {" * is_last, "}" * is_last))
            if op.grid:
                self.poll(op.body.block)
            for span in op.grid:
                self._define_length(span, None)
            self.block(op.body.block)

    def _loop_header(self, span: SSAValue, within: SSAValue | None) -> str:
        at, start = f"{self.names[span]}_at", f"{self.names[within]}_at" if within else "0"
        step = tile.span_of(span).size
        return f"for (int64_t {at} = {start}; {at} < {self._end(span, within)}; {at} += {step})"

    def _define_length(self, span: SSAValue, within: SSAValue | None) -> None:
        if tile.span_of(span).size > 1:
            size, rest = self._step(span), f"{self._end(span, within)} - {self.names[span]}_at"
            self.out.line(f"const int64_t {self._length(span)} = kopt_min({size}, {rest});")

    def block(self, block: Block) -> None:
        super().block(block)
        self._catch_up()

    def statement(self, op: Operation) -> None:
        is_plain_map = isinstance(op, tile.MapOp) and not has_reads(op.body)
        may_share = is_plain_map or Choice.SHARES_LOOP.holds(op)
        if not may_share and not isinstance(op, tile.LoadOp | tile.StoreOp | tile.IotaOp):
            self._catch_up()
        match op:
            case tile.ForOp():
                self._for(op)
            case tile.SkipOp():
                self.out.line(f"if ({self.text(op.condition)}) continue;")
            case tile.LoadOp():
                self._load(op)
            case tile.GatherOp() if Choice.IN_RESULT.holds(op):
                self._gather(op, self._in_next_store(op))
            case tile.GatherOp() if lies_in_memory(op):
                self.views[op.result] = self._gather_in_place(op)
            case tile.GatherOp():
                self._gather(op, self._result(op))
            case tile.StoreOp():
                self._store(op)
            case tile.MapOp() if Choice.CELL.holds(op):
                if not Choice.IN_REGISTERS.holds(op):
                    self._decode(op, self._result(op))
            case tile.DotOp() | tile.ReduceOp() if decoded := decoded_factor(op):
                self._multiply_decoded(decoded, self._result(op))
            case tile.MapOp():
                if not Choice.BLANK.holds(op):
                    self._map(op)
            case tile.ReduceOp():
                self._in_next_store(op) if Choice.IN_RESULT.holds(op) else self._result(op)
                self._reduce(op)
            case tile.DotOp():
                self._dot(op, self._result(op))
            case tile.IotaOp():
                first = f"{self.names[op.span]}_at"
                self.views[op.result] = Positions(first, IndexType(), {op.span: 1})
            case tile.BoundOp():
                rest = f" + {self._length(op.span)} - 1" * isinstance(op, tile.LastOp)
                name = self.names[op.result]
                self.scalars.define(name, IndexType(), f"{self.names[op.span]}_at{rest}")
            case _:
                super().statement(op)

    def _declared(
        self, op: Operation, value: SSAValue, home: Home, element: Attribute | None = None
    ) -> View:
        """A tile that takes the place of an operand, or of a carried one, keeps its name."""
        loop, element = op.parent_op(), element or tile.element(value)
        for old in (*op.operands, *(loop.carried if isinstance(loop, tile.ForOp) else ())):
            if old in self.views and self.views[old].home == home:
                return self.views[old]
        name, kind = self.names.fresh(value.name_hint), STORED_TYPES[element]
        if home.place == "local":
            self.out.line(f"{kind} {name}[1] = {{0}};")  # gcc cannot tell that its loop runs.
            return View(name, element, {}, home)
        self.out.line(f"{kind} *const {name} = (void *)({self._scratch(home.at)});")
        strides, reach = dict[SSAValue, str | int](), "1"
        for span, stride in zip(reversed(tile.axes(value)), reversed(home.strides), strict=True):
            strides = {span: stride or reach, **strides}
            reach = times(self._length(span), strides[span]) if long_spans((span,)) else reach
        return View(name, element, strides, home)

    def _result(self, op: Operation, element: Attribute | None = None) -> View:
        (result,), (home,) = op.results, homes_of(op)
        self.views[result] = self._declared(op, result, home, element)
        return self.views[result]

    def _window(self, tensor: SSAValue, spans: Sequence[SSAValue], role: str) -> View:
        strides = dict(zip(spans, strides_of(tensor, self.names), strict=True))
        offsets = [times(f"{self.names[span]}_at", stride) for span, stride in strides.items()]
        element, name = tensor.type.element, self.names.fresh(self.names[tensor] + role)  # pyright: ignore[reportAttributeAccessIssue]
        qualifier = "const " if role == "from" else ""
        address = " + ".join([self.names[tensor], *offsets])
        self.out.line(f"{qualifier}{STORED_TYPES[element]} *const {name} = {address};")
        return View(name, element, strides)

    def _load(self, op: tile.LoadOp) -> None:
        view = self.views[op.result] = self._window(op.source, op.spans, "from")
        if not lies_in_memory(op):
            self._copy(view, self._result(op))

    def _store(self, op: tile.StoreOp) -> None:
        last = op.tile.owner
        if isinstance(last, tile.MapOp) and lies_in_memory(last):
            return
        if isinstance(last, tile.GatherOp | tile.ReduceOp) and Choice.IN_RESULT.holds(last):
            return
        unless = op in self.stored and f"if (!{self.stored[op]}) {{"
        with self.out.block(unless, "}") if unless else nullcontext():
            self._copy(self.views[op.tile], self._window(op.buffer, op.spans, "to"))

    def _in_result(self, own: View, total: Sum, store: tile.StoreOp) -> View:
        window, span = self._window(store.buffer, store.spans, "to"), total.loop.span
        columns = microkernel_of(total.dot).edges(Product(total.dot)).columns
        tests = [f"{self._extent(span)} <= {tile.span_of(span).size}"]
        tests += [f"{window.strides[x]} == {own.strides[x]}" for x in columns[:-1]]
        test = self.stored[store] = self.names.fresh("is_stored")
        self.out.line(f"const int {test} = {' && '.join(tests)};")
        name = self.names.fresh(own.pointer)
        kind = STORED_TYPES[own.element]
        self.out.line(f"{kind} *const {name} = {test} ? {window.pointer} : {own.pointer};")
        strides = {
            x: by if x in columns else f"({test} ? {window.strides[x]} : {by})"
            for x, by in own.strides.items()
        }
        return View(name, own.element, strides, own.home)

    def _leave_blank(self, zeros: tile.MapOp) -> None:
        """Unless the loop is empty."""
        total, view = sum_from(zeros), self._result(zeros)
        assert total
        self.blank[total.dot] = total
        if Choice.IN_RESULT.holds(zeros) and (store := total.store):
            view = self.views[zeros.result] = self._in_result(view, total, store)
        with self.out.block(f"if (!{self._extent(total.loop.span)}) {{", "}"):
            self._put_off(zeros, view)
            self._catch_up()

    def _for(self, op: tile.ForOp) -> None:
        for zeros in (each.owner for each in op.initial):
            if isinstance(zeros, tile.MapOp) and Choice.BLANK.holds(zeros):
                self._leave_blank(zeros)
        carries = zip(op.initial, op.carried, op.final, homes_of(op), strict=True)
        for initial, carried, final, home in carries:
            view = self.views[carried] = self.views[final] = self._declared(op, carried, home)
            self._copy(self.views[initial], view)
        if op.runs:
            self._in_runs(op, op.runs)
            return
        with self.out.block(f"{self._loop_header(op.span, op.within)} {{", "}"):
            self._iteration(op)

    def _iteration(self, op: tile.ForOp) -> None:
        if tile.span_of(op.span).extent != 1:
            self.poll(op.body.block)
        self._define_length(op.span, op.within)
        self._update(op, op.body.block)

    def _update(self, op: tile.ForOp, block: Block) -> None:
        """Print a block, and move what it yields to where the loop keeps its tiles."""
        self.block(block)
        for carried, (_, update) in zip(op.carried, op.updates(block), strict=True):
            self._copy(self.views[update], self.views[carried])

    def _in_runs(self, op: tile.ForOp, runs: tile.Runs) -> None:
        """The merge is printed once, and a loop of one run never reaches it."""
        out, name = self.out, self.names[op.span]
        homes = [self.views[carried] for carried in op.carried]
        places = Choice.ASIDE.numbers(op)
        start = f"{self.names[op.within]}_at" if op.within else "0"
        is_unfinished = f"{name}_at < {self._end(op.span, op.within)}"

        def set_aside(level: str) -> list[View]:
            return [
                View(f"(({kind} *)({start} + {level} * {size}))", home.element, home.strides)
                for home, at, size in zip(homes, places[::2], places[1::2], strict=True)
                for kind, start in [(STORED_TYPES[home.element], self._scratch(at))]
            ]

        header = f"for (int64_t {name}_at = {start}, {name}_runs = 0;; {name}_runs++) {{"
        with out.block(header, "}"):
            step = f"{name}_at += {tile.span_of(op.span).size}"
            within_run = f"int {name}_left = {runs.length}; {name}_left && {is_unfinished}"
            with out.block(f"for ({within_run}; {step}) {{", "}"):
                self._iteration(op)
                out.line(f"{name}_left--;")
            due = f"kopt_levels_due({name}_runs, {runs.levels}, !({is_unfinished}))"
            each_level = f"unsigned {name}_due = {due}; {name}_due; {name}_due &= {name}_due - 1"
            with out.block(f"for ({each_level}) {{", "}"):
                states = [*set_aside(f"(int64_t)__builtin_ctz({name}_due)"), *homes]
                self.views.update(zip(runs.merge.args, states, strict=True))
                self._update(op, runs.merge)
            out.line(f"if (!({is_unfinished})) break;")
            out.line(f"const int64_t {name}_level = kopt_level_after({name}_runs, {runs.levels});")
            for home, aside, identity in zip(
                homes, set_aside(f"{name}_level"), runs.identities, strict=True
            ):
                with self._loops(list(home.strides), home.adjacent) as at:
                    out.line(f"{aside.at(at)} = {home.at(at)};")
                    out.line(f"{home.at(at)} = {self.scalars.literal(identity, home.element)};")

    def _in_next_store(self, op: tile.MapOp | tile.GatherOp | tile.ReduceOp) -> View:
        store = op.next_op
        assert isinstance(store, tile.StoreOp)
        self.views[op.result] = self._window(store.buffer, store.spans, "to")
        return self.views[op.result]

    def _map(self, op: tile.MapOp) -> None:
        is_narrow = Choice.NARROW.holds(op)
        if Choice.UNSTORED.holds(op):
            name, strides = self.names.fresh(op.result.name_hint), dict.fromkeys(op.spans, 0)
            result = self.views[op.result] = Held(name, tile.element(op.result), strides)
        elif not lies_in_memory(op):
            result = self._result(op, narrow_type(op.result) if is_narrow else None)
        elif is_narrow:
            self.views[op.result] = self.views[op.inputs[0]]
            return
        else:
            result = self._in_next_store(op)
        if only_moves(op) and not Choice.SHARES_LOOP.holds(op):
            self._copy(self.views[op.inputs[0]], result)
        elif has_reads(op.body):
            self._read_each(op, result)
        else:
            self._put_off(op, result)

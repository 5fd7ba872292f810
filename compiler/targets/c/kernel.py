"""Print one kernel as a C function."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import replace

from xdsl.dialects.builtin import IndexType
from xdsl.ir import Attribute, Block, Operation, SSAValue

from ...dialects import tile
from ...dialects.effects import is_overwritten
from ...dialects.function import memory_of
from ...dialects.graph.scalar import has_reads, is_copy
from ...dialects.layout import is_window, widened_load
from ...dialects.narrow import narrow_type
from ..writer import Names, Writer
from .gathers import GatherLoops
from .prefetch import tiles_ahead
from .products import Product, stays_narrow
from .statements import Resources
from .storage import Liveness, Positions, Scratch, View, times
from .support import STORED_TYPES
from .tensors import strides_of


def tile_count(kernel: tile.KernelOp, names: Names) -> str:
    spans = map(tile.span_of, kernel.grid)
    return " * ".join(f"kopt_tiles({names[span.extent]}, {span.size})" for span in spans)


class KernelEmitter(GatherLoops):
    """Prints the loops over tiles, and decides where each tile lives."""

    def __init__(
        self,
        root: tile.KernelOp,
        resources: Resources,
        names: Names,
        out: Writer,
        reserved: int,
        bf16: bool,
    ) -> None:
        super().__init__(root, resources, names, out)
        self.scratch, self.liveness, self.bf16 = Scratch(reserved), Liveness(root), bf16

    def launch(self) -> None:
        with self.stoppable(), self._share() if self.root.grid else nullcontext():
            self.block(self.root.body.block)

    @contextmanager
    def _share(self) -> Iterator[None]:
        """A loop over the points of the grid that this worker gets. OpenMP's cannot be left."""
        out, grid = self.out, self.root.grid
        points = f"kopt_take(team, {tile_count(self.root, self.names)}, &point_, &end_)"
        with out.block(f"for (int64_t point_, end_; {points};) {{", "}"):
            outer, step = "point_", ""
            for span in reversed(grid):
                at, size = f"{self.names[span]}_at", tile.span_of(span).size
                count = f"kopt_tiles({self._extent(span)}, {size})"
                number = outer if span is grid[0] else f"{outer} % {count}"
                out.line(f"int64_t {at} = {times(number, size)};")
                outer = f"{outer} / {count}"
            for span in grid:
                at, size = f"{self.names[span]}_at", tile.span_of(span).size
                carry = f"({at} += {size}) < {self._extent(span)} ? 0 : ({at} = 0, {step})"
                step = carry if step else f"{at} += {size}"
            with out.block(f"for (; point_ < end_; point_++, {step}) {{", "}"):
                self.poll(self.root.body.block)
                for span in grid:
                    self._define_length(span, None)
                yield

    def kernel(self, op: tile.KernelOp) -> None:
        with ExitStack() as loops, self.scratch.scope():
            for span in op.grid:
                header, is_last = self._loop_header(span, None), span is op.grid[-1]
                loops.enter_context(self.out.block(header + " {" * is_last, "}" * is_last))
            if op.grid:
                self.poll(op.body.block)
            for span in op.grid:
                self._define_length(span, None)
            self.block(op.body.block)

    def _end(self, span: SSAValue, within: SSAValue | None) -> str:
        return f"{self.names[within]}_at + {self._length(within)}" if within else self._extent(span)

    def _loop_header(self, span: SSAValue, within: SSAValue | None) -> str:
        at, start = f"{self.names[span]}_at", f"{self.names[within]}_at" if within else "0"
        step = tile.span_of(span).size
        return f"for (int64_t {at} = {start}; {at} < {self._end(span, within)}; {at} += {step})"

    def _define_length(self, span: SSAValue, within: SSAValue | None) -> None:
        if (size := tile.span_of(span).size) > 1:
            rest = f"{self._end(span, within)} - {self.names[span]}_at"
            self.out.line(f"const int64_t {self._length(span)} = kopt_min({size}, {rest});")

    def block(self, block: Block) -> None:
        super().block(block)
        self._catch_up()

    def statement(self, op: Operation) -> None:
        is_plain_map = isinstance(op, tile.MapOp) and not has_reads(op.body)
        if not is_plain_map and not isinstance(op, tile.LoadOp | tile.StoreOp | tile.IotaOp):
            self._catch_up()
        match op:
            case tile.ForOp():
                self._for(op)
            case tile.SkipOp():
                self.out.line(f"if ({self.text(op.condition)}) continue;")
            case tile.LoadOp():
                self._load(op)
            case tile.GatherOp():
                self.views[op.result] = self._gathered(op)
            case tile.StoreOp():
                if self._direct_store(op.tile) is not op:
                    self._copy(self.views[op.tile], self._window(op.buffer, op.spans, "to"))
            case tile.MapOp():
                self._map(op)
            case tile.ReduceOp():
                self.views[op.result] = self._new_tile(op.result)
                self._reduce(op)
            case tile.DotOp():
                self._dot(op)
            case tile.IotaOp():
                first = f"{self.names[op.span]}_at"
                self.views[op.result] = Positions(first, IndexType(), {op.span: 1}, False)
            case tile.BoundOp():
                rest = f" + {self._length(op.span)} - 1" * isinstance(op, tile.LastOp)
                name = self.names[op.result]
                self.scalars.define(name, IndexType(), f"{self.names[op.span]}_at{rest}")
            case _:
                super().statement(op)

    def _new_tile(
        self, like: SSAValue, element: Attribute | None = None, last: SSAValue | None = None
    ) -> View:
        name, element = self.names.fresh(like.name_hint), element or tile.element(like)
        if not tile.axes(like):
            self.out.line(f"{STORED_TYPES[element]} {name}[1];")
            return View(name, element, {}, is_scratch=True)
        spans = tuple(sorted(tile.axes(like), key=lambda span: span is last))
        offset, strides = self.scratch.push(spans, element)
        self.out.line(f"{STORED_TYPES[element]} *const {name} = (void *)(own + {offset});")
        return View(name, element, strides, is_scratch=True)

    def _window(self, tensor: SSAValue, spans: Sequence[SSAValue], role: str) -> View:
        strides = dict(zip(spans, strides_of(tensor, self.names), strict=True))
        offsets = [times(f"{self.names[span]}_at", stride) for span, stride in strides.items()]
        element, name = tensor.type.element, self.names.fresh(self.names[tensor] + role)  # pyright: ignore[reportAttributeAccessIssue]
        qualifier = "const " if role == "from" else ""
        address = " + ".join([self.names[tensor], *offsets])
        self.out.line(f"{qualifier}{STORED_TYPES[element]} *const {name} = {address};")
        return View(name, element, strides, is_scratch=False)

    def _reuse(self, op: tile.ComputeOp | tile.ForOp, old: SSAValue, new: SSAValue) -> View | None:
        is_free = self.views[old].is_scratch and self.liveness.may_overwrite(op, old, new)
        return self.views[old] if is_free else None

    def _own_copy(self, op: tile.DotOp | tile.ForOp, old: SSAValue, new: SSAValue) -> View:
        """A tile with the contents of `old`, which `op` may update."""
        reads = [use for use in old.uses if op.is_ancestor(use.operation)]
        if len(reads) == 1 and (view := self._reuse(op, old, new)):
            return view
        self._copy(self.views[old], view := self._new_tile(new))
        return view

    @staticmethod
    def _direct_store(value: SSAValue) -> tile.StoreOp | None:
        """The store that a map can do itself, with no tile in between."""
        op, store = value.owner, value.get_user_of_unique_use()
        is_next = isinstance(op, tile.MapOp) and op.next_op is store
        if not is_next or not isinstance(store, tile.StoreOp):
            return None
        assert isinstance(op, tile.MapOp)
        overlaps = any(
            isinstance(load := operand.owner, tile.LoadOp)
            and memory_of(load.source) == memory_of(store.buffer)
            and tuple(load.operands) != tuple(store.operands)[1:]
            for operand in op.inputs
        )
        return store if store.spans[-1:] == tile.axes(value)[-1:] and not overlaps else None

    def _destination(self, op: tile.MapOp) -> View:
        if store := self._direct_store(op.result):
            return self._window(store.buffer, store.spans, "to")
        carried: list[SSAValue] = []
        if isinstance(loop := op.parent_op(), tile.ForOp):
            carried = [c for c, t in loop.updates(op.parent) if t is op.result]
        operands = [t for t in op.inputs if not isinstance(t.owner, Block)]
        reused = (self._reuse(op, old, op.result) for old in carried + operands)
        return next(filter(None, reused), None) or self._new_tile(op.result)

    def _load(self, op: tile.LoadOp) -> None:
        view = self._window(op.source, op.spans, "from")
        if is_overwritten(op.source, op, op.result):
            self._copy(view, view := self._new_tile(op.result))
        self.views[op.result] = view

    def _for(self, op: tile.ForOp) -> None:
        for initial, carried, final in zip(op.initial, op.carried, op.final, strict=True):
            self.views[carried] = self.views[final] = self._own_copy(op, initial, carried)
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
        with self.scratch.scope():
            self.block(block)
            homes = [self.views[carried] for carried in op.carried]
            moves: list[tuple[View, View]] = []
            for (_, update), home in zip(op.updates(block), homes, strict=True):
                if (view := self.views[update]) is home:
                    continue
                if any(view is other for other in homes):  # Another move would overwrite it.
                    self._copy(view, view := self._new_tile(update))
                moves.append((view, home))
            for move in moves:
                self._copy(*move)

    def _in_runs(self, op: tile.ForOp, runs: tile.Runs) -> None:
        """The merge is printed once, and a loop of one run never reaches it."""
        out, name = self.out, self.names[op.span]
        homes = [self.views[carried] for carried in op.carried]
        start = f"{self.names[op.within]}_at" if op.within else "0"
        is_unfinished = f"{name}_at < {self._end(op.span, op.within)}"

        def set_aside(level: str) -> list[View]:
            return [
                replace(home, pointer=f"(({kind} *)(own + {offset} + {level} * {size}))")
                for home, (offset, size) in zip(homes, places, strict=True)
                for kind in [STORED_TYPES[home.element]]
            ]

        header = f"for (int64_t {name}_at = {start}, {name}_runs = 0;; {name}_runs++) {{"
        with out.block(header, "}"), self.scratch.scope():
            places = [self.scratch.reserve_copies(home, runs.levels) for home in homes]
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

    def _map(self, op: tile.MapOp) -> None:
        narrow = narrow_type(op.result) if stays_narrow(op.result, self.bf16) else None
        if narrow and (loaded := widened_load(op.result)):
            self.views[op.result] = self.views[loaded]
            return
        result = self._new_tile(op.result, narrow) if narrow else self._destination(op)
        self.views[op.result] = result
        if is_copy(op.body) and set(tile.axes(op.inputs[0])) == set(op.spans):
            self._copy(self.views[op.inputs[0]], result)
        elif has_reads(op.body):
            self._read_each(op, result)
        else:
            self._put_off(op, result, self._direct_store(op.result))

    def _gathered(self, op: tile.GatherOp) -> View:
        """A product reads only its first factor with any strides."""
        dots = (use.operation for use in op.result.uses if isinstance(use.operation, tile.DotOp))
        if is_window(op) and not any(op.result is dot.factors[1] for dot in dots):
            return self._gather_in_place(op)
        self._gather(op, result := self._new_tile(op.result))
        return result

    def _dot(self, op: tile.DotOp) -> None:
        product = Product(op, self.bf16)
        c = self._own_copy(op, op.addend, op.result) if op.addend else self._new_tile(op.result)
        self.views[op.result] = c
        views = {value: self.views[value] for value in (*op.factors, op.result)}
        others = [span for span in (*op.spans, *op.reduced) if span not in product.edges]
        with self.scratch.scope():
            for factor, last in product.misfits(*(views[each] for each in op.factors)).items():
                views[factor] = self._new_tile(factor, last=last)
                self._copy(self.views[factor], views[factor])
            room = f"own + {self.scratch.reserve(product.room_bytes())}"
            with self._loops(others) as at:
                ahead = tiles_ahead(op, self.views, self._length)
                self.out.line(product.call(views, at, self._length, room, ahead))

"""Print imperative code as Python: loops, branches, buffers, views and single elements."""

from __future__ import annotations

from xdsl.dialects import cf, scf
from xdsl.ir import Block, SSAValue

from ...dialects import graph
from ...dialects.graph import tensor_type
from ..python import as_tuple
from ..statements import StatementEmitter, has_else, loop_condition
from .scalars import DTYPES, NumpyScalars


class NumpyStatements(StatementEmitter):
    scalars: NumpyScalars

    def block(self, block: Block) -> None:
        lines = len(self.out.lines)
        super().block(block)
        if len(self.out.lines) == lines:
            self.out.line("pass")

    def define(self, value: SSAValue, expression: str) -> None:
        self.out.line(f"{self.names[value]} = {expression}")

    def layout(self, tensor: SSAValue) -> str:
        """The shape and the dtype, as arguments."""
        shape, element = tensor_type(tensor).data
        return f"{as_tuple([self.names[extent] for extent in shape])}, {DTYPES[element]}"

    def alloc(self, op: graph.AllocOp) -> None:
        self.define(op.buffer, f"np.empty({self.layout(op.buffer)})")

    def view(self, op: graph.ViewOp) -> None:
        terms, source = list[str](), self.names[op.source]
        cuts = list(zip(op.cuts, tensor_type(op.source).shape, strict=True))
        for number, (cut, extent) in reversed(list(enumerate(cuts))):
            if cut is None:
                terms[:0] = [":"]
                continue
            site, start = self.scalars.sites[op], f"int({self.text(cut.start)})"
            runs = [", ".join(self.names[n] for n in run) for run in cut.runs]
            axis = ", ".join([str(site), self.names[extent], start, *runs])
            if runs[1:] or any(isinstance(x.step, str) for x in cut.runs):  # A size may be 0.
                source = f"spread({source}, {number}, {axis})"
                terms[:0] = ":" * len(runs)
            else:
                terms[:0] = [f"window({axis})" if runs else f"position({axis})"]
        terms += [] if op.result.type.shape else ["..."]
        self.define(op.result, f"{source}[{', '.join(terms)}]")

    def write(self, op: graph.WriteOp) -> None:
        element = self.scalars.element(op, list(map(self.text, op.indices)))
        self.out.line(f"{element} = {self.text(op.value)}")

    def atomic(self, op: graph.AtomicOp) -> None:
        element = self.scalars.element(op, list(map(self.text, op.indices)))
        self.define(op.old, element)
        self.out.line(f"{element} = {self.scalars.body(op.body, [self.names[op.old]])}")

    def bind(self, op: graph.BindOp) -> None:
        size = f"max(0, min(int({self.text(op.size)}), {op.largest}))"
        self.out.line(f"{self.names[op.symbol.data]} = {size}")

    def check(self, op: cf.AssertOp) -> None:
        with self.out.block(f"if not {self.text(op.arg)}:"):
            self.out.line(f"raise Fault({self.scalars.sites[op]}, 0, 0)")

    def counted_loop(self, op: scf.ForOp) -> None:
        bounds = f"{self.text(op.lb)}, {self.text(op.ub)}"
        with self.out.block(f"for {self.names[op.body.block.args[0]]} in range({bounds}):"):
            self.block(op.body.block)

    def while_loop(self, op: scf.WhileOp) -> None:
        with self.out.block("while True:"):
            self.block(op.before_region.block)
            with self.out.block(f"if not {self.text(loop_condition(op))}:"):
                self.out.line("break")
            self.block(op.after_region.block)

    def branch(self, op: scf.IfOp) -> None:
        with self.out.block(f"if {self.text(op.cond)}:"):
            self.block(op.true_region.block)
        if has_else(op):
            with self.out.block("else:"):
                self.block(op.false_region.block)

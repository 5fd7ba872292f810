"""Tracing one function's statements.

`scf` has no jumps. Where a branch may `break`, `continue` or `return`, the statements after it
are traced once in each of its arms, so that every path just ends.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, Literal

from xdsl.dialects import scf
from xdsl.ir import BlockArgument, SSAValue

from ..common.dtypes import BOOL, DType, Number
from ..common.refusal import Refusal
from . import cells, indexing, pointwise
from .builder import Scope, suggest_name
from .definitions import Helper, KernelDefinition
from .expressions import Call, ExpressionTracer, Unavailable, operator_of, unsupported
from .values import Domain, Parallel, Scalar, Tensor, View, named_leaves

Exit = Literal["end", "break", "continue", "return"]
Finish = Callable[[Exit, Any], None]
"""Called where a path ends, with the value if it returns one."""

_LOOPS = (ast.For, ast.While)


def _contains(node: ast.AST, kinds: tuple[type, ...], inside_loops: bool = False) -> bool:
    children = () if isinstance(node, _LOOPS) and not inside_loops else ast.iter_child_nodes(node)
    return isinstance(node, kinds) or any(_contains(each, kinds, inside_loops) for each in children)


def _assigned(nodes: Iterable[ast.AST]) -> list[str]:
    names = (each for node in nodes for each in ast.walk(node) if isinstance(each, ast.Name))
    return list(dict.fromkeys(name.id for name in names if isinstance(name.ctx, ast.Store)))


def _counters(loop: ast.stmt) -> list[str]:
    return _assigned(each.target for each in ast.walk(loop) if isinstance(each, ast.For))


class FunctionTracer(ExpressionTracer):
    frozen: frozenset[str] = frozenset()
    """The names from outside the innermost parallel loop."""

    def trace(self, arguments: dict[str, Any]) -> Any:
        """Trace the whole function, and give what it returns."""
        self.names, start = dict(arguments), self.b.scope
        ends: list[tuple[Scope, Any]] = []
        self._block(self.definition.tree.body, lambda _, value: ends.append((self.b.scope, value)))
        if cells.are_same([value for _, value in ends]):
            return ends[0][1]
        if any(value is None for _, value in ends):
            raise Refusal(f"{self.definition.name} returns a value on some paths only")
        branch = next(op for op in reversed(start.block.ops) if isinstance(op, scf.IfOp))
        return cells.join(self.b, "the result", branch, ends).read()

    def call_helper(
        self, helper: Helper, arguments: Sequence[Any], keywords: dict[str, Any]
    ) -> Any:
        if any(call.helper is helper for call in self.calls):
            raise Refusal(f"a helper cannot call itself, as {helper.name} does here")
        try:
            bound = helper.signature.bind(*arguments, **keywords)
        except TypeError as error:
            raise Refusal(f"{helper.name}: {error}") from None
        bound.apply_defaults()
        tracer = FunctionTracer(self.b, helper, [*self.calls, Call(helper, self.b.location)])
        return tracer.trace(bound.arguments)

    def _block(self, statements: Sequence[ast.stmt], finish: Finish) -> None:
        pending = list(statements)
        while pending:
            node = pending.pop(0)
            with self.at(node):
                if isinstance(node, ast.Break | ast.Continue):
                    return finish("break" if isinstance(node, ast.Break) else "continue", None)
                if isinstance(node, ast.Return):
                    return finish("return", self._returned(node))
                if not isinstance(node, ast.If):
                    self._statement(node)
                elif isinstance(test := self.evaluate(node.test), Number):
                    pending[:0] = node.body if test else node.orelse
                elif _contains(node, (ast.Break, ast.Continue, ast.Return)):
                    self._branch(test, [*node.body, *pending], [*node.orelse, *pending], finish)
                    return None
                else:
                    self._joining_branch(test, node)
        return finish("end", None)

    def _returned(self, node: ast.Return) -> Any:
        value = node.value and self.evaluate(node.value)
        if isinstance(self.definition, KernelDefinition):
            if value is not None:
                raise Refusal("a kernel returns nothing: store into an I.Out")
            if self.b.scope.parent:
                raise Refusal("a kernel's 'return' cannot stand inside a loop or a run-time 'if'")
        return value

    def _statement(self, node: ast.stmt) -> None:
        match node:
            case ast.Assign(targets, source):
                value = self.evaluate(source)
                for target in targets:
                    self._assign(target, value)
            case ast.AnnAssign(target, annotation, source) if source:
                self._assign(
                    target, self._annotated(self.evaluate(annotation), self.evaluate(source))
                )
            case ast.AugAssign(target, operator, source):
                self._update(target, operator_of(operator), source)
            case ast.For(orelse=[]):
                self._for(node)
            case ast.While(orelse=[]):
                self._forget_counters(node)
                self._while(node.body, lambda: self.evaluate(node.test))
            case ast.For() | ast.While():
                raise Refusal("a loop has no 'else' in a kernel")
            case ast.Assert(test):
                if not isinstance(holds := self.evaluate(test), Number):
                    raise Refusal("assert takes a compile-time value")
                if not holds:
                    raise Refusal(f"assertion failed: {ast.unparse(node.msg or test)}")
            case ast.Expr(ast.Constant()) | ast.Pass():
                pass
            case ast.Expr(source):
                self._evaluate_for_effect(source)
            case _:
                raise unsupported(node)

    def _evaluate_for_effect(self, node: ast.expr) -> None:
        writes = len(self.b.written)
        if self.evaluate(node) is not None and len(self.b.written) == writes:
            raise Refusal("this value is never used")

    def _annotated(self, annotation: Any, value: Any) -> Any:
        if not isinstance(annotation, DType):
            raise Refusal("a variable is annotated with a dtype, such as I.f32")
        value = pointwise.with_dtype(self.b, value, annotation, "this value")
        return pointwise.cast(self.b, value, annotation)

    def _assign(self, target: ast.expr, value: Any) -> None:
        b = self.b
        with self.at(target):
            match target:
                case ast.Name(name):
                    if name in self.frozen:
                        raise Refusal(f"a parallel loop cannot rebind '{name}', from outside it")
                    if self._is_last_name_of_output(name):
                        raise Refusal(f"this would leave {name} unwritten: write {name}[...] =")
                    self._bind(name, value)
                case ast.Tuple(items) | ast.List(items):
                    if not isinstance(value, tuple) or len(value) != len(items):
                        got = (
                            f"{len(value)} values"
                            if isinstance(value, tuple)
                            else b.describe(value)
                        )
                        raise Refusal(f"cannot unpack {got} into {len(items)} names")
                    for item, part in zip(items, value, strict=True):
                        self._assign(item, part)
                case ast.Subscript(owner, index):
                    view = indexing.writable(b, self.evaluate(owner))
                    indexing.write(b, view, indexing.terms_of(b, view, self.evaluate(index)), value)
                case ast.Attribute():
                    raise Refusal("a record cannot be changed: make a new one with I.record")
                case _:
                    raise unsupported(target)

    def _is_own_memory(self, value: Any) -> bool:
        """A helper may be given a view for a tensor. A kernel knows which it has."""
        return not self.calls and isinstance(value, View) and not value.is_read_only

    def _is_last_name_of_output(self, name: str) -> bool:
        view: Any = self.names.get(name)
        if not self._is_own_memory(view) or view.value in self.b.written:
            return False
        holders = [leaf for _, leaf in named_leaves(tuple(self.names.values())) if leaf is view]
        return isinstance(view.value, BlockArgument) and len(holders) == 1

    def _bind(self, name: str, value: Any) -> None:
        self.names[name] = value
        for field, leaf in named_leaves(value, name):
            if isinstance(leaf, Scalar | Tensor | View) and isinstance(leaf.value, SSAValue):
                suggest_name(leaf.value, field)

    def _update(self, target: ast.expr, operator: str, source: ast.expr) -> None:
        b = self.b
        if not isinstance(target, ast.Subscript):
            if self._is_own_memory(old := self.evaluate(target)):
                raise Refusal(f"to change memory, write {ast.unparse(target)}[...] {operator}=")
            self._assign(target, pointwise.binary(b, operator, old, self.evaluate(source)))
            return
        view = indexing.writable(b, self.evaluate(target.value))
        terms = indexing.terms_of(b, view, self.evaluate(target.slice))
        old = indexing.read(b, view, terms)
        indexing.write(b, view, terms, pointwise.binary(b, operator, old, self.evaluate(source)))

    def _condition(self, value: Any) -> SSAValue:
        is_scalar = isinstance(value, bool) or (isinstance(value, Scalar) and value.dtype == BOOL)
        if not is_scalar:
            raise Refusal(f"a condition must be a bool scalar, not {self.b.describe(value)}")
        return self.b.value(pointwise.scalar(self.b, value))

    def _branch(
        self, test: Any, chosen: Sequence[ast.stmt], otherwise: Sequence[ast.stmt], finish: Finish
    ) -> scf.IfOp:
        condition, before, regions = self._condition(test), self.names, []
        for arm in (chosen, otherwise):
            with self.b.nested() as scope:
                self.names, scope.is_open_arm = dict(before), True
                self._block(arm, finish)
                scope.is_open_arm = False
            regions.append(scope.region(scf.YieldOp()))
        self.b.add(op := scf.IfOp(condition, [], *regions))
        self.names = before
        return op

    def _joining_branch(self, test: Any, node: ast.If) -> None:
        ends: list[tuple[Scope, dict[str, Any]]] = []
        op = self._branch(
            test, node.body, node.orelse, lambda *_: ends.append((self.b.scope, self.names))
        )
        joined: dict[str, Any] = {}
        for name in dict.fromkeys(name for _, names in ends for name in names):
            unset = Unavailable("only one branch sets it")
            values = [(scope, names.get(name, unset)) for scope, names in ends]
            missing = [value for _, value in values if isinstance(value, Unavailable)]
            if missing or cells.are_same([value for _, value in values]):
                joined[name] = missing[0] if missing else values[0][1]
                continue
            try:
                joined[name] = cells.join(self.b, name, op, values)
            except Refusal as refusal:
                if name in self._live_names():
                    raise
                joined[name] = Unavailable(str(refusal))
        for name, value in joined.items():
            self._bind(name, value.read() if isinstance(value, cells.Variable) else value)

    def _live_names(self) -> list[str]:
        return [name for name, value in self.names.items() if not isinstance(value, Unavailable)]

    def _forget_counters(self, loop: ast.stmt) -> None:
        """Else a name's earlier value would come back after the loop, unlike in Python."""
        gone = Unavailable("it is the variable of a loop")
        self.names.update(dict.fromkeys(_counters(loop), gone))

    @contextmanager
    def _loop_scope(self) -> Iterator[None]:
        before, self.names = self.names, dict(self.names)
        yield
        gone = Unavailable("it was first set inside a loop")
        self.names = {**dict.fromkeys(self.names, gone), **before}

    @contextmanager
    def _carrying(self, body: Sequence[ast.stmt]) -> Iterator[tuple[Callable[[], None], Finish]]:
        """Gives a function that starts an iteration, and one that ends it."""
        names = [name for name in _assigned(body) if name in self._live_names()]
        carried = {n: cells.carry(self.b, n, self.names[n]) for n in names if n not in self.frozen}

        def start() -> None:
            for name, variable in carried.items():
                self._bind(name, variable.read())

        def finish(exit: Exit, value: Any) -> None:
            if exit == "return":
                raise Refusal("'return' cannot stand inside a loop")
            for name, variable in carried.items():
                variable.write(self.names[name])

        with self._loop_scope():
            yield start, finish
        start()

    def _while(
        self,
        body: Sequence[ast.stmt],
        test: Callable[[], Any],
        enter: Callable[[], None] | None = None,
    ) -> None:
        b = self.b
        is_running = cells.carry(b, "running", True)
        with self._carrying(body) as (start, finish):

            def end(exit: Exit, value: Any) -> None:
                finish(exit, value)
                if exit == "break":
                    is_running.write(False)

            # After a break the test is not evaluated again: it might read out of range.
            with b.nested() as before:
                with b.nested() as testing:
                    start()
                    is_running.write(b.scalar(BOOL, self._condition(test())))
                b.add(scf.IfOp(b.value(is_running.read()), [], testing.region(scf.YieldOp())))
                go_on = scf.ConditionOp(b.value(is_running.read()))
            with b.nested() as after:
                start()
                if enter:
                    enter()
                self._block(body, end)
            b.add(scf.WhileOp([], [], before.region(go_on), after.region(scf.YieldOp())))

    def _for(self, node: ast.For) -> None:
        b, over = self.b, self.evaluate(node.iter)
        self._forget_counters(node)
        if isinstance(over, Parallel):
            self._parallel(node, over)
            return
        if not isinstance(over, Domain):
            raise Refusal(f"a loop runs over a domain, range or I.parallel, not {b.describe(over)}")
        if not isinstance(node.target, ast.Name):
            raise Refusal("a sequential loop has one variable")
        name = node.target.id
        if not any(_contains(statement, (ast.Break,)) for statement in node.body):
            with self._carrying(node.body) as (start, finish), b.loop(over, name=name) as position:
                start()
                self.names[name] = Scalar.of_size(position)
                self._block(node.body, finish)
            return
        counter = cells.carry(b, name, Scalar.of_size(over.start))

        def count() -> None:
            self.names[name] = counter.read()
            counter.write(pointwise.binary(b, "+", self.names[name], 1))

        stop = Scalar.of_size(over.stop)
        self._while(node.body, lambda: pointwise.binary(b, "<", counter.read(), stop), count)

    def _parallel(self, node: ast.For, over: Parallel) -> None:
        is_many = isinstance(over.domains, tuple)
        domains = over.domains if isinstance(over.domains, tuple) else (over.domains,)
        targets = node.target.elts if isinstance(node.target, ast.Tuple) else [node.target]
        hints = [target.id if isinstance(target, ast.Name) else "" for target in targets]

        def finish(exit: Exit, value: Any) -> None:
            if exit in ("break", "return"):
                raise Refusal(f"'{exit}' cannot stand inside a parallel loop")

        outer = self.frozen
        with self._loop_scope(), ExitStack() as loops:
            points: tuple[Scalar, ...] = tuple(
                Scalar.of_size(loops.enter_context(self.b.loop(domain, True, hint)))
                for domain, hint in zip(domains, hints + [""] * len(domains), strict=False)
            )
            self.frozen = frozenset()
            is_unpacked = is_many and (len(points) > 1 or isinstance(node.target, ast.Tuple))
            self._assign(node.target, points if is_unpacked else next(iter(points)))
            self.frozen = frozenset(self._live_names()) - set(hints)
            self._block(node.body, finish)
        self.frozen = outer

"""The order of lazy writes: a version's writer, then its readers, then the next one's writer.

Where a reader cannot finish in time, only its read goes first, and `snapshots` then makes a copy.
A strict write is refused instead.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from heapq import heapify, heappop, heappush
from typing import NoReturn

from xdsl.ir import Block, Operation
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialects.lazy import AssignOp, ReadOp, WriteOp
from ...dialects.locations import locate
from ...dialects.scope import free_values
from ...errors import Error
from ..base import goes_elementwise, users

_REMEDY = "call .contiguous() on the value that uses the old contents"


def split_assigns(block: Block) -> None:
    for op in [op for op in block.ops if isinstance(op, AssignOp)]:
        reads, end = list(map(ReadOp, op.sources, op.read)), op.body.block.last_op
        assert end
        Rewriter.replace_op(end, write := WriteOp(end.operands[0], op.target, op.written))
        for each in (*reads, write):
            each.location = op.location
        Rewriter.insert_op(reads, InsertPoint.before(op))
        Rewriter.inline_block(op.body.block, InsertPoint.before(op), [x.result for x in reads])
        Rewriter.erase_op(op)


def _refuse(write: WriteOp, problem: str, read: ReadOp) -> NoReturn:
    """Quote the write, then the first use of the read."""
    assert read.parent
    used = users(read.result)
    where = locate(next((op for op in read.parent.ops if op in used), read))
    quoted = where.annotate("this is the read") if where else ""
    raise Error(f"{Error(problem, locate(write))}\n{quoted}".rstrip())


def _ancestors(op: Operation, known: set[Operation]) -> Iterator[Operation]:
    """Those that are not known yet, and then the op, each after its operands."""
    pending = [op]
    while pending:
        owners = (value.owner for value in free_values(pending[-1]))
        missing = [x for x in owners if isinstance(x, Operation) and x not in known]
        if missing and pending[-1] not in known:
            pending += reversed(missing)
        elif (last := pending.pop()) not in known:
            known.add(last)
            yield last


def _is_elementwise(read: ReadOp, write: WriteOp) -> bool:
    """Whether each element that a read gives to a write goes only into the same element."""
    cone = set(_ancestors(write, set())) - {write}
    return goes_elementwise(read.result, cone.__contains__)


def _bits(number: int) -> Iterator[int]:
    while number:
        yield (lowest := number & -number).bit_length() - 1
        number ^= lowest


class _Order:
    def __init__(self, block: Block) -> None:
        self.writes = [op for op in block.ops if isinstance(op, WriteOp)]
        self.reads = [op for op in block.ops if isinstance(op, ReadOp)]
        self.writer = {op.version[:2]: number for number, op in enumerate(self.writes)}
        reached: dict[object, int] = {op: 1 << n for n, op in enumerate(self.reads)}
        for op in block.ops:
            reached.setdefault(op, 0)
            for value in free_values(op):
                reached[op] |= reached.get(value.owner, 0)
        self.needs = [set[int]() for _ in self.writes]
        """For each write, those that make the versions which it reads or follows."""
        self.outlives = [dict[int, ReadOp]() for _ in self.writes]
        """For each write, the others that read what it overwrites."""
        for number, write in enumerate(self.writes):
            self._relate(number, write, [self.reads[n] for n in _bits(reached[write])])

    def _relate(self, number: int, write: WriteOp, reads: list[ReadOp]) -> None:
        buffer, version, fact = write.version
        if self.writer[buffer, version] != number:
            raise Error(f"version {version} of {buffer} is written twice", locate(write))
        if fact == "repeats":
            raise Error(
                f"this writes elements of {buffer} twice: its target is expanded", locate(write)
            )
        for name, needed in ((buffer, version - 1), *(read.version[:2] for read in reads)):
            if needed and (name, needed) not in self.writer:
                raise Error(f"nothing writes version {needed} of {name}", locate(write))
            self.needs[number].update([self.writer[name, needed]] if needed else [])
        for read in reads:
            later = self.writer.get((read.version.buffer, read.version.number + 1))
            if later is not None and later != number:
                self.outlives[later][number] = read
            is_own = later == number and fact == "strict" and read.version.fact != "apart"
            if is_own and (read.view is not write.view or not _is_elementwise(read, write)):
                problem = f"this assign reads {buffer} at other positions than it writes"
                _refuse(write, f"{problem}: {_REMEDY}", read)

    def sorted(self) -> Iterator[WriteOp]:
        """Each write as early as its readers allow, and otherwise in the order given."""
        followers: dict[int, list[int]] = defaultdict(list)
        for number, (needs, outlives) in enumerate(zip(self.needs, self.outlives, strict=True)):
            for earlier in {*needs, *outlives}:
                followers[earlier].append(number)
        ready = [(bool(self.outlives[n]), n) for n, needs in enumerate(self.needs) if not needs]
        heapify(ready)
        done: set[int] = set()
        while ready:
            _, number = heappop(ready)
            if number in done:
                continue
            write = self.writes[number]
            for read in self.outlives[number].values() if write.version.fact == "strict" else ():
                problem = (
                    f"this assign overwrites {write.version.buffer}, whose old contents are read"
                )
                _refuse(write, f"{problem} by something that must also follow it: {_REMEDY}", read)
            done.add(number)
            yield write
            for later in followers[number]:
                self.needs[later].discard(number)
                self.outlives[later].pop(number, None)
                if not self.needs[later]:
                    heappush(ready, (bool(self.outlives[later]), later))
        for number in set(range(len(self.writes))) - done:
            raise Error("these writes need each other's results", locate(self.writes[number]))


def order_writes(block: Block) -> None:
    """Put each write after what it is computed from, and after every read of what it overwrites."""
    split_assigns(block)
    if not any(isinstance(op, WriteOp) for op in block.ops):
        return
    order, readers = _Order(block), defaultdict[object, list[Operation]](list)
    for read in order.reads:
        readers[read.version.buffer, read.version.number + 1].append(read)
    known, ops = set[Operation](), list[Operation]()
    for write in order.sorted():
        for op in (write.value.owner, *readers[write.version[:2]], write):
            ops += _ancestors(op, known) if isinstance(op, Operation) else ()
    for op in [*ops, *(op for op in block.ops if op not in known)]:
        op.detach()
        block.add_op(op)

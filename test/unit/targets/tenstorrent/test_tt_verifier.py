"""No step can be left out of a generated program without the verifier noticing."""

import numpy as np
import pytest
from support import MATMUL, SOFTMAX

import kopt
from kopt.dialects import tt
from kopt.dialects.text import parse_module, print_module
from kopt.dialects.verify import verify_module
from kopt.passes.pipelines import run_passes
from kopt.targets.tenstorrent import Tenstorrent
from kopt.targets.tenstorrent.interpreter import Interpreter
from kopt.targets.tenstorrent.printer import Parameters

# It has a loop whose length comes from a table, a skip, and a buffer that is written and read.
RAGGED = """
!matrix = !graph.tensor<[m, n], bf16>
func.func @f(%x: !matrix, %lengths: !graph.tensor<[m], index>, %y: !matrix {kopt.out}) {
  tile.kernel %i in m by 1 {
    %own = graph.alloc : !graph.tensor<[n], bf16>
    %row = tile.first %i
    %length = graph.read %lengths[%row]
    %from = graph.view %x[%row, :]
    %to = graph.view %y[%row, :]
    tile.for %j in n by 32 {
      %first = tile.first %j
      %is_past = arith.cmpi sge, %first, %length : index
      tile.skip %is_past
      %t = tile.load %from[%j]
      tile.store %t, %own[%j]
      %u = tile.load %own[%j]
      tile.store %u, %to[%j]
    }
  }
  func.return
}
"""
PROGRAMS = {"matmul": MATMUL, "softmax": SOFTMAX, "ragged": RAGGED}
STEPS = (tt.QueueOp, tt.SetupOp, tt.AcquireOp, tt.CommitOp, tt.ReleaseOp)


def lowered(name):
    module, target = parse_module(kopt.compile(PROGRAMS[name]).mlir, name), Tenstorrent()
    run_passes(module, (*target.passes(None, "sequential"), *target.final_passes()))
    return module


@pytest.mark.parametrize("name", PROGRAMS)
def test_removing_any_one_step_is_caught(name):
    (program,) = tt.programs(lowered(name))
    steps = [op for op in program.walk() if isinstance(op, STEPS)]
    assert {tt.PushOp, tt.PopOp, tt.InitOp, tt.ConfigureOp} <= set(map(type, steps))
    for op in steps:
        block, following = op.parent, op.next_op
        op.detach()
        with pytest.raises(kopt.Error):
            program.verify_()
        block.insert_op_before(op, following) if following else block.add_op(op)
    program.verify_()


def test_a_printed_program_compiles_again():
    text = print_module(lowered("softmax"))
    verify_module(parse_module(text, "softmax"))
    x = np.float32([[0, np.log(3)]])
    np.testing.assert_allclose(
        kopt.compile(text, "tenstorrent{interpret}")(x), [[0.25, 0.75]], 1e-6
    )


@pytest.mark.parametrize(
    ("role", "kind", "message"),
    [
        (tt.Role.READER, tt.PushOp, "deadlocked, with .* the compute kernel at tt.wait %in0_in"),
        (tt.Role.COMPUTE, tt.PopOp, "deadlocked, with the reader kernel at tt.reserve %in._in"),
    ],
)
def test_the_interpreter_reports_a_deadlock(role, kind, message):
    (program,) = tt.programs(lowered("matmul"))
    next(op for op in program.kernels[role].walk() if isinstance(op, kind)).detach()
    tensors = [np.ones(shape, np.float32) for shape in [(2, 500), (500, 2), (2, 2)]]
    # One block on one core, with a depth of more blocks than a buffer holds.
    scalars = [{"ni": 2, "nj": 2, "nk": 500}.get(x, 1) for x in Parameters.of(program).scalars]
    with pytest.raises(kopt.Error, match=message):
        Interpreter(program).run(1, [*tensors, *scalars])

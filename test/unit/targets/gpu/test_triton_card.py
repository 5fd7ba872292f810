"""What would go wrong only on a card, where threads run at once and the autotuner chooses."""

import re
from unittest.mock import patch

import numpy as np
import pytest
import triton
from offline import compiling
from support import ATTENTION, MATMUL, assert_close, normal
from support.kernels import define

import kopt
from kopt.targets.triton import interpreter, launcher

pytestmark = pytest.mark.filterwarnings("ignore:there is no GPU")

WITH_A_BUFFER = """
!square = !graph.tensor<[n, n], f32>
func.func @f(%a: !square, %b: !square) -> !square {
  %c = graph.alloc : !square
  tile.kernel %i in n by 64, %j in n by 64 {
    %copy = graph.alloc : !square
    %total = tile.fold %k in n by 32 identity(0.0 : f32) {
      %left = tile.load %a[%i, %k]
      %right = tile.load %b[%k, %j]
      %part = tile.dot %left, %right -> [%i, %j]
      graph.yield %part
    } combine(%earlier, %later) {
      %sum = tile.map arith.addf %earlier, %later -> [%i, %j]
      graph.yield %sum
    }
    tile.store %total, %copy[%i, %j]
    %again = tile.load %copy[%i, %j]
    tile.store %again, %c[%i, %j]
  }
  func.return %c : !square
}"""


def test_the_last_candidate_covers_a_grid_with_buffers(monkeypatch):
    def launch_last(tuner, *arguments, **options):
        interpreter._launch(tuner.fn, *arguments, **options, **tuner.configs[-1].kwargs)

    monkeypatch.setattr(interpreter, "_launch_first", launch_last)
    a, b = normal((70, 70), (70, 70))
    assert_close(kopt.compile(WITH_A_BUFFER, "triton")(a, b, out=np.zeros_like(a)), a @ b)


@pytest.mark.parametrize("element", ["f16", "f32"])
@pytest.mark.slow
def test_a_programs_threads_agree_on_what_others_may_write(element):
    """Else some would leave the loop while the rest wait at its barrier."""
    kernel = define(f"""
        @intent.kernel
        def kernel(x: I.In[I.{element}, ("N",)], top: I.InOut[I.{element}, ("M",)]):
            for n in I.parallel(I.domain(0, x.shape[0])):
                I.atomic.max(top, (n % 2,), x[n], "relaxed")
    """)
    x, top = np.arange(9).astype(f"float{element[1:]}"), np.zeros(2, f"float{element[1:]}")
    kopt.compile(kernel, "triton")(x, top)
    assert top.tolist() == [8, 7]
    with compiling("sm_90") as built:
        kopt.compile(kernel, "triton")(x, top)
    (assembly,) = (each.assembly for each in built)
    assert ".cas." in assembly and not re.search(r"ld\.volatile\.global", assembly)


def test_an_atomic_waits_for_the_stores_before_it():
    kernel = define("""
        @intent.kernel
        def kernel(x: I.In[I.f32, ("M", 8)], y: I.Out[I.f32, ("M", 8)], done: I.InOut[I.i32, (1,)]):
            for m in I.parallel(I.domain(0, x.shape[0])):
                y[m, :] = x[m, :]
                I.atomic.add(done, (0,), 1, "release")
    """)
    source = kopt.compile(kernel, "triton").source
    assert re.search(r"(?s)tl\.store\(y_.*tl\.debug_barrier\(\).*tl\.atomic_add", source)


ACCUMULATE = """
    @intent.kernel
    def kernel(a: I.In[I.f32, ("M", 20)], b: I.In[I.f32, (20, "N")], y: I.InOut[I.f32, ("M", "N")]):
        y[:, :] = y[:, :] + I.matmul(a[:, :], b[:, :], acc_dtype=I.f32)
    """
_AUTOTUNE = triton.runtime.Autotuner.run


@pytest.mark.parametrize("is_on_host", [False, True])
def test_the_autotuners_trials_leave_no_trace(is_on_host, to_card):
    trials = []

    def try_once(launch, quantiles):
        trials.append(launch())
        return [-len(trials)] * len(quantiles)

    a, b, y = normal((70, 20), (20, 70), (70, 70))
    expected, given = y + a @ b, [x if is_on_host else to_card(x) for x in (a, b, y)]
    with patch.multiple(triton.runtime.Autotuner, run=_AUTOTUNE, do_bench=staticmethod(try_once)):
        kopt.compile(define(ACCUMULATE), "triton")(*given)
    assert len(trials) > 1
    assert_close(np.float32(given[2].tolist()), expected)


def test_a_kernel_that_does_not_fit_the_card_is_an_error(to_card):
    refusal = triton.runtime.errors.OutOfResources(99_000, 65_536, "shared memory")
    with (
        patch.object(triton.runtime.Autotuner, "run", side_effect=refusal),
        pytest.raises(kopt.Error, match="more shared memory than this GPU has, 99000 against"),
    ):
        kopt.compile(MATMUL)(*map(to_card, normal((4, 4), (4, 4))))


def test_the_module_itself_refuses_shapes_that_it_would_read_past():
    module = launcher.load_module(kopt.compile(MATMUL).source, interpreter.STAND_INS)
    with pytest.raises(AssertionError):
        module.run(*map(interpreter.window, normal((4, 5), (4, 5))))


def test_no_literal_makes_f32_arithmetic_f64():
    source = kopt.compile(ATTENTION, "triton").source
    literals = map(float, re.findall(r"\d\.\d+e\+\d+", source))
    assert max(literals) == float(np.finfo(np.float32).max)


def test_a_rounded_factor_is_stored_in_16_bits():
    kernel = kopt.compile("""
    func.func @f(%x: !graph.tensor<[m, 3, 8], f32>, %w: !graph.tensor<[24, n], f16>)
        -> !graph.tensor<[m, n], f32> {
      %rounded = graph.map %x[i, j, k] -> [i, j, k] schedule<kernel> (%a) {
        %half = arith.truncf %a : f32 to f16
        %wide = arith.extf %half : f16 to f32
        graph.yield %wide
      }
      %flat = graph.reshape %rounded to [m, 24]
      %widened = graph.map %w[k, j] -> [k, j] (%a) {
        %wide = arith.extf %a : f16 to f32
        graph.yield %wide
      }
      %y = graph.contract %flat[i, k], %widened[k, j] -> [i, j]
      func.return %y : !graph.tensor<[m, n], f32>
    }""")
    x, w = normal((37, 3, 8), (24, 21))
    exact = [np.float16(each).astype(float) for each in (x.reshape(37, 24), w)]
    assert_close(kernel(x, np.float16(w)), exact[0] @ exact[1])
    assert "dtype=torch.float16" in kernel.source and "ieee" not in kernel.source

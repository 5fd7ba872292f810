"""New processes with a warm cache, forks, and threads with small stacks."""

import os
import shlex

import pytest
from support.processes import run, script

_EVERY_KIND = '''
from pathlib import Path
from ml_dtypes import bfloat16
from kopt import intent, ops
import kopt.intent.language as I

TEXT = """func.func @sums(%x: tensor<?x?xf32>) -> tensor<?xf32> {
  %sums = ein.expr "+ij~i" %x : tensor<?xf32>
  func.return %sums : tensor<?xf32>
}"""

@intent.fn
def scaled(value, by=2.0):
    return value * by

@intent.kernel
def pick(x: I.In[I.f32, ("m", "n")], at: I.index, y: I.Out[I.f32, ("n",)], SHIFT: I.Constexpr[int]):
    y[...] = scaled(x[at + SHIFT])

(file := Path(__file__).with_suffix(".mlir")).write_text(TEXT)
for program in (i("+ij~i"), TEXT, file):
    for target in ("c", "numpy"):
        assert (kopt.compile(program, target)(x) == x.sum(1)).all()
assert i("+ij~i").exec([[1, 2]]).data == [3] and "kopt_run" in kopt.compile(TEXT).source
kernel = kopt.compile(pick, constexprs={"SHIFT": 1})
assert (kernel(x, 2) == 2 * x[3]).all() and kernel.plan(x, 2).kernels == 1
assert np.allclose(ops.softmax(x).sum(1), 1)
packed, layouts = np.ones((2, 2, 2)), {"MK": np.eye(2, dtype=bool)}
assert kopt.einsum("MK,kn,n->", packed, np.ones((4, 3)), [1, 1, 1], layouts, {"M": 2, "K": 2}) == 24
q = np.ones((1, 2, 3, 4), bfloat16)
for result in (ops.attention(q, q, q, causal=True), ops.rms_norm(q, q[0, 0, 0])):
    assert result.dtype == bfloat16 and (result == 1).all()
for bad_call in (lambda: kernel(x, 2000), lambda: kernel(x[0], 0), lambda: kopt.compile(TEXT)(q)):
    try:
        bad_call()
    except kopt.Error as error:
        print(error)
print("xdsl" in sys.modules)
'''


@pytest.mark.slow
def test_a_warm_cache_needs_neither_xdsl_nor_the_c_compiler(tmp_path, cache, monkeypatch):
    log, wrapper = tmp_path / "log", tmp_path / "logging-cc"
    wrapper.write_text(f'#!/bin/sh\necho >> {shlex.quote(str(log))}\nexec cc "$@"\n')
    wrapper.chmod(0o755)
    monkeypatch.setenv("CC", shlex.quote(str(wrapper)))
    command = script(tmp_path, _EVERY_KIND)
    *errors, has_xdsl = run(command).splitlines()
    assert has_xdsl == "True" and "index 2001 is out of range" in errors[0] and len(errors) == 9
    log.unlink()
    assert run(command).splitlines() == [*errors, "False"]
    assert not log.exists()


def test_a_child_runs_and_compiles_after_a_parallel_call_and_beside_a_compiling_thread(tmp_path):
    text = """
        import threading, warnings
        from kopt.compiling import lowering
        warnings.simplefilter("ignore", DeprecationWarning)
        kernel, entered, lower = kopt.compile(i("+ij~i")), threading.Event(), lowering.to_tiles
        for _ in range(2):
            expected = kernel(x)
        assert len(os.listdir("/proc/self/task")) >= 3
        lowering.to_tiles = lambda *arguments: entered.set() or lower(*arguments)
        threading.Thread(target=kopt.compile(i("<ij~j")), args=[x]).start()
        entered.wait()
        if (child := os.fork()) == 0:
            import signal
            signal.alarm(200)
            is_right = (kernel(x) == expected).all() and (i("<ij~j").exec_numpy(x) == 0).all()
            os._exit(0 if is_right else 1)
        print(os.waitpid(child, 0)[1], (kernel(x) == expected).all())
        """
    settings = {"KOPT_THREADS": "3", "OPENBLAS_NUM_THREADS": "1", "KOPT_CACHE": str(tmp_path)}
    assert run(script(tmp_path, text), env=os.environ | settings) == "0 True"


@pytest.mark.slow
def test_small_stacks_are_enough_to_compile_and_to_run(tmp_path, cache):
    """Threads have 128 kB with musl. A kernel's tiles are never on the stack."""
    text = """
        import threading
        from kopt import ops
        q = np.ones((1, 2, 600, 128), np.float32)
        def attend():
            print(np.allclose(ops.attention(q, q, q, causal=True), 1))
        for size in (128, 32):
            threading.stack_size(max(size * 1024, os.sysconf("SC_THREAD_STACK_MIN") + 16384))
            (thread := threading.Thread(target=attend)).start()
            thread.join()
        """
    settings = {"KOPT_THREADS": "3", "OMP_STACKSIZE": f"{os.sysconf('SC_THREAD_STACK_MIN')}B"}
    assert run(script(tmp_path, text), env=os.environ | settings).split() == ["True"] * 2

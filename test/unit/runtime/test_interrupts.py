"""Ctrl-C ends a kernel that would run for days, or for ever."""

import pytest
from support.processes import run, script

_PRELUDE = """
import signal
from kopt import intent
from kopt.intent import language as I

def is_interrupted(call):
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, 0.05)
    try:
        call()
    except KeyboardInterrupt:
        return True

@intent.kernel
def countdown(starts: I.In[I.i64, ("N",)], steps: I.Out[I.i64, ("N",)]):
    for n in I.parallel(I.domain(0, starts.shape[0])):
        left, count = starts[n], I.cast(0, I.i64)
        while left != 0:
            left, count = left - 2, count + 1
        steps[n] = count
"""


@pytest.fixture(autouse=True)
def _on_two_threads(monkeypatch):
    monkeypatch.setenv("KOPT_THREADS", "2")
    monkeypatch.setenv("KOPT_TARGET", "c")


@pytest.mark.slow
def test_endless_loops_and_long_products(tmp_path):
    text = """
@intent.kernel
def vast(count: I.index, out: I.Out[I.index, (1,)]):
    for n in I.parallel(I.domain(0, count)):
        if n == -1:
            out[0] = n

@intent.kernel
def launches(count: I.index, x: I.InOut[I.f32, ("N",)]):
    for _ in I.domain(0, count):
        x[:] = x[:] * 0.5

kernel, matmul = kopt.compile(countdown), kopt.compile(i("ik*kj~ijk") >> "+ijk~ij")
for endless in (0, 1):  # On the calling thread, and on another.
    starts = np.int64([2 * 10**7] * 2)
    assert kernel(starts).tolist() == [10**7] * 2
    starts[endless] = 1
    assert is_interrupted(lambda: kernel(starts))
assert kernel(np.int64([4, 6])).tolist() == [2, 3]

ones = np.broadcast_to(np.float32(1), (2**40, 300))
assert matmul(ones[:400].T, ones[:400])[0, 0] == 400
matmul.plan(ones.T, ones)
assert is_interrupted(lambda: matmul(ones.T, ones))
for kernel, rest in ((kopt.compile(vast), ()), (kopt.compile(launches), (np.ones(9, "f"),))):
    kernel(3, *rest)
    assert is_interrupted(lambda: kernel(2**47, *rest))
print("ended")
"""
    assert run(script(tmp_path, _PRELUDE + text)) == "ended"


def test_a_handler_that_returns_lets_the_kernel_go_on(tmp_path):
    text = """
@intent.kernel
def wait(flag: I.InOut[I.i32, (1,)]):
    while I.atomic.load(flag, (0,), order="relaxed") == 0:
        pass
    flag[0] = 7

kernel, flag = kopt.compile(wait), np.ones(1, np.int32)
kernel(flag)
flag[0] = 0
signal.signal(signal.SIGALRM, lambda *_: flag.fill(1))
signal.setitimer(signal.ITIMER_REAL, 0.05)
kernel(flag)
print(flag[0])
"""
    assert run(script(tmp_path, _PRELUDE + text)) == "7"


def test_in_a_process_that_another_thread_forked(tmp_path):
    text = """
import threading, warnings
warnings.simplefilter("ignore", DeprecationWarning)

def fork():
    if not (child := os.fork()):
        import resource
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))  # A deaf child must not outlive the test.
        os._exit(7 if is_interrupted(lambda: kernel(np.int64([1]))) else 1)
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))

(kernel := kopt.compile(countdown))(np.int64([2]))
(thread := threading.Thread(target=fork)).start()
thread.join()
"""
    assert run(script(tmp_path, _PRELUDE + text)) == "7"

"""Lazy writes beside bad indices, failed allocations, signals, other libraries and threads."""

import os
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from inspect import CO_GENERATOR
from itertools import count

import numpy as np
import pytest
import torch
from support.processes import run, script
from support.replays import counted

import kopt
from kopt import Tensor, jit
from kopt.lazy import launches, realize
from kopt.runtime import arrays

GOOD, BAD = np.zeros(5000, np.int32), np.r_[np.zeros(4999, np.int32), np.int32(9)]


@pytest.mark.parametrize("value", ["table[at]", "table[at].contiguous()"])
def test_only_the_write_with_a_bad_index_is_lost(value, target):
    total, table = Tensor(GOOD), Tensor([100])
    total += 1
    total += eval(value, {"table": table, "at": Tensor(BAD)})
    total += 10
    with pytest.raises(kopt.Error, match="out of range"):
        total.realize()
    assert set(total.tolist()) == {11}


def test_a_replay_with_a_bad_index_writes_nothing(target):
    total, table = Tensor(GOOD), Tensor([100])
    add = counted(lambda at: total.assign(total + table[at]))
    for _ in range(3):
        add(Tensor(GOOD))
    with pytest.raises(kopt.Error, match="out of range"):
        add(Tensor(BAD))
    assert set(add(Tensor(GOOD)).tolist()) == {400} and add.plain_calls == 2


def test_a_joined_tensor_with_a_bad_part_never_has_a_value(monkeypatch):
    monkeypatch.setenv("KOPT_TARGET", "numpy")
    total, table = Tensor([0, 0]), Tensor([100])
    total += (joined := table.cat(table[Tensor([9])]))
    for failing in (total, joined, joined):
        with pytest.raises(kopt.Error, match="out of range"):
            failing.realize()
    assert total.tolist() == [0, 0]


@pytest.mark.parametrize("at", [9, [9], [0, -9]])
@pytest.mark.parametrize(
    "table", ["Tensor([7])", "Tensor([7]).expand(5)", "Tensor.ones(4)", "Tensor.arange(5)"]
)
def test_a_position_is_checked_where_nothing_is_read_at_it(table, at, monkeypatch):
    monkeypatch.setenv("KOPT_TARGET", "numpy")
    with pytest.raises(kopt.Error, match="out of range"):
        eval(table)[Tensor(at)].realize()


def test_a_bad_write_that_waits_through_a_replay_fails_by_itself():
    total, table = Tensor(GOOD), Tensor([100])
    bump = jit(lambda: table.assign(table + 1))
    for _ in range(3):
        bump()
    total += table[Tensor(BAD)]
    assert bump().item() == 104
    with pytest.raises(kopt.Error, match="out of range"):
        total.realize()
    assert set(total.tolist()) == {0}


def test_a_write_that_memory_cannot_hold_is_lost_and_no_other():
    total, other = Tensor([0]), Tensor([0])
    total += Tensor.ones(2**60, dtype=np.int32).contiguous()[:1]
    other += 1
    with pytest.raises(kopt.Error, match="out of memory"):
        total.realize(other)
    assert (total.item(), other.item()) == (0, 1)


def test_a_kernel_that_runs_out_of_memory_halfway_is_undone(monkeypatch):
    monkeypatch.setenv("KOPT_TARGET", "numpy")
    small, large = Tensor([0, 0]), Tensor([7, 7])
    guarded = launches._whole_or_not_at_all

    def fail_on_large(kernel, targets):
        def run_and_fail():
            kernel()
            if any(8 in target for target in targets):
                raise MemoryError

        guarded(run_and_fail, targets)

    monkeypatch.setattr(launches, "_whole_or_not_at_all", fail_on_large)
    small += 1
    large += 1
    with pytest.raises(kopt.Error, match="out of memory"):
        small.realize(large)
    assert (small.tolist(), large.tolist()) == ([1, 1], [7, 7])


def interrupted(action, point, number):
    """Send a signal at one of the calls, where Python runs handlers. False if there are fewer."""
    points = count()

    def profile(frame, event, argument):
        # What is raised while a generator is closed is only printed.
        is_point = event in ("call", "c_return") and not frame.f_code.co_flags & CO_GENERATOR
        if is_point and next(points) == point:
            signal.raise_signal(number)

    try:
        sys.setprofile(profile)
        action()
        sys.setprofile(None)
    except KeyboardInterrupt:
        return True
    finally:
        sys.setprofile(None)
    assert next(points) <= point, "the signal was lost"
    return False


@pytest.mark.parametrize("way", ["plain", "recording", "replay"])
def test_a_signal_anywhere_leaves_each_write_done_once_or_not_at_all(way, target):
    def step(a, b):
        a += 1
        b += 1

    replayed, number = counted(step), signal.SIGUSR1 if way == "replay" else signal.SIGINT
    pairs = [(Tensor([0, 0]), Tensor([0, 0, 0])) for _ in range(2)]
    for a, b in pairs:
        replayed(a, b)
    action = {
        "plain": lambda: a.realize(b),
        "recording": lambda: jit(step)(a, b),
        "replay": lambda: replayed(a, b),
    }[way]
    previous = signal.signal(number, signal.default_int_handler)
    try:
        for point in count(0, 1 if way == "replay" else 7):
            a, b = Tensor([0, 0]), Tensor([0, 0, 0])
            if way == "plain":
                step(a, b)
            has_more = interrupted(action, point, number)
            allowed = [{1}] if way == "plain" or not has_more else [{0}, {1}]
            assert set(a.tolist()) in allowed and set(b.tolist()) in allowed
            assert signal.getsignal(number) is signal.default_int_handler
            assert realize.tracing.get() is None
            if not has_more:
                break
    finally:
        signal.signal(number, previous)
    assert point > 100 and replayed.plain_calls == 2


def test_a_kernel_for_a_new_tensor_can_be_interrupted(monkeypatch):
    checked, finished = launches.Launch._run, []

    def signalled(*arguments):
        signal.raise_signal(signal.SIGINT)
        finished.append(checked(*arguments))

    result = Tensor([0, 0]) + 1
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(launches.Launch, "_run", signalled)
        result.realize()
    assert not finished and result.tolist() == [1, 1]


@pytest.mark.parametrize("share", [np.from_dlpack, torch.from_dlpack])
def test_writes_through_dlpack_come_in_program_order(share):
    x, copy = Tensor([1, 2]), Tensor([0, 0])
    before = x + 1
    copy += x
    shared = share(x)
    shared[0] = 10
    between, spread = x + 1, x[:1].expand(2) + 1
    x += 1
    assert shared.tolist() == [11, 3]
    shared[0] = 20
    results = [each.tolist() for each in (before, copy, between, spread, x)]
    assert results == [[2, 3], [1, 2], [11, 3], [11, 11], [20, 3]]


def test_dlpack_costs_no_copy_where_nothing_could_change(monkeypatch):
    x = Tensor([1, 2])
    (x + 1).realize()
    with monkeypatch.context() as patch:
        patch.setattr(arrays, "empty", None)
        assert np.from_dlpack(x).tolist() == [1, 2]
        later = x + 1
    assert later.tolist() == [2, 3]


def test_a_shared_tensor_is_replayed_and_what_a_call_leaves_behind_is_kept():
    x, kept = Tensor([0, 0]), []
    shared, add, keep = np.from_dlpack(x), counted(lambda: x + 1), jit(lambda: kept.append(x + 1))
    for shared[0] in range(4):
        assert add().tolist() == [shared[0] + 1, 1]
        keep()
    assert [each.tolist()[0] for each in kept] == [1, 2, 3, 4] and add.plain_calls == 2


def test_threads_that_share_no_tensor():
    def work(_):
        waiting, total = [], Tensor([0, 0])
        for _ in range(60):
            waiting = [*waiting[-20:], Tensor([0, 0]).assign(1)]
            total += 1
            total.realize()
        return total.tolist()

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(3) as pool:
            assert list(pool.map(work, range(3))) == [[60, 60]] * 3
    finally:
        sys.setswitchinterval(interval)


def test_a_jitted_function_may_wait_for_another_thread():
    results = []

    @jit
    def wait():
        thread = threading.Thread(target=lambda: results.append((Tensor([0, 0]) + 1).tolist()))
        thread.start()
        thread.join(60)
        return len(results)

    assert wait() == 1


def test_forks_and_workers(tmp_path):
    text = """
        import multiprocessing, signal, threading, warnings
        from kopt import Tensor
        from kopt.lazy.launches import Launch
        warnings.simplefilter("ignore", DeprecationWarning)
        Tensor.manual_seed(1)

        def draw(queue):
            queue.put(Tensor.rand(1).item())

        def draws(method):
            context = multiprocessing.get_context(method)
            queue = context.SimpleQueue()
            for _ in range(2):
                (worker := context.Process(target=draw, args=[queue])).start()
                worker.join()
            return [queue.get(), queue.get(), Tensor.rand(1).item()]

        if __name__ == "__main__":
            first = draws("fork")
            Tensor.manual_seed(1)
            print(draws("fork") == first, len({*first, *draws("spawn")}))

            total, entered, forking = Tensor([0]), threading.Event(), threading.Event()
            checked = Launch._run
            Launch._run = lambda *a: (checked(*a), entered.set(), forking.wait())[0]
            os.register_at_fork(before=forking.set)
            threading.Thread(target=total.assign(total + 1).realize).start()
            entered.wait()
            if (child := os.fork()) == 0:
                signal.alarm(200)
                os._exit(total.assign(total + 1).item())
            print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), total.item())
        """
    output = run(script(tmp_path, text), env=os.environ | {"KOPT_TARGET": "numpy"})
    assert output.split() == ["True", "6", "2", "1"]


def test_a_native_handler_before_pythons_outlasts_a_write(tmp_path):
    text = """
        import faulthandler, signal, tempfile
        signal.signal(signal.SIGUSR1, lambda *_: print("handled"))
        with tempfile.TemporaryFile() as log:
            faulthandler.register(signal.SIGUSR1, log, chain=True)
            total = kopt.Tensor([1.0])
            total.assign(total + 1).realize()
            signal.raise_signal(signal.SIGUSR1)
            log.seek(0)
            print(b"script.py" in log.read())
    """
    assert run(script(tmp_path, text)).split() == ["handled", "True"]

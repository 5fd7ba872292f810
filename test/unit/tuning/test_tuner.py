"""The tuner, with a clock and measurements that the tests make up."""

import json
from dataclasses import replace
from math import log2

import numpy as np
import pytest
from support import ATTENTION, MATMUL, assert_close, assert_computes, attention, normal

import kopt
import kopt.intent.language as I
from kopt import Component as i
from kopt import intent
from kopt.api import as_kernel, as_program
from kopt.compiling.options import Options
from kopt.targets import parse_target
from kopt.tuning import search, tuner
from kopt.tuning.store import Choice
from kopt.tuning.trials import Trial, Tuning, agrees, fastest_run, rescheduled

SUMS = i("+ij~i")
(X,) = normal((300, 40))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("KOPT_TUNING", str(tmp_path / "tuning"))
    return tmp_path / "tuning"


class Machine:
    """Each measurement takes a second, and gives the cost of the choice."""

    def __init__(self, cost):
        self.cost, self.now, self.measured = cost, 0.0, []

    def measure(self, trial, clock):
        self.now += 1
        self.measured.append(trial)
        return self.cost(trial.choice)

    def compile(self, program, seconds=200, target="numpy", **options):
        tuning = Tuning(seconds, lambda: self.now, self.measure)
        return as_kernel(as_program(program), Options(parse_target(target), **options), tuning)

    @property
    def choices(self):
        return {trial.choice for trial in self.measured}


def prefers(name, size, default):
    return lambda choice: 1 + abs(log2(dict(choice.tiles).get(name, default) / size))


ROWS_OF_16 = prefers("0.i", 16, default=64)


def stored(folder):
    (path,) = folder.iterdir()
    return json.loads(path.read_text())["results"][-1]


def in_use(kernel):
    (variant,) = kernel._tuner._winners.values()
    return variant.source.text


def test_the_fastest_schedule_is_found_used_and_recorded(folder, capsys):
    kernel = (machine := Machine(ROWS_OF_16)).compile(SUMS)
    assert_close(kernel(X), X.sum(1))
    assert stored(folder)["tiles"] == {"0.i": 16}
    assert stored(folder)["speedup"] == 3
    assert in_use(kernel) == machine.measured[-2].variant.source.text != kernel.source
    bar = capsys.readouterr().err
    assert "kopt: tuning: 100%" in bar and "3.00x" in bar


def test_a_record_serves_its_sizes_threads_and_processor(folder, monkeypatch):
    first = Machine(ROWS_OF_16).compile(SUMS)
    first(X)
    kernel = (machine := Machine(ROWS_OF_16)).compile(SUMS, seconds=20)
    assert_close(kernel(X[:257, :33]), X[:257, :33].sum(1))
    assert in_use(kernel) == in_use(first) and not machine.measured
    kernel(X[:256])
    monkeypatch.setattr(tuner, "processor", lambda: "another")
    machine.compile(SUMS, seconds=20)(X)
    assert len(list(folder.iterdir())) == 3


def test_c_kernels_are_tuned_for_each_thread_count(folder, monkeypatch):
    kernel = (machine := Machine(lambda choice: 1 + (not choice.tiles))).compile(MATMUL, 27, "c")
    for threads in "122":
        monkeypatch.setenv("KOPT_THREADS", threads)
        assert_computes(kernel, np.matmul, *normal((200, 30), (30, 50)))
    assert len(machine.choices) == 2
    assert len(list(folder.iterdir())) == 2


def test_every_candidate_for_attention_is_right(capsys):
    kernel = (machine := Machine(lambda choice: 1)).compile(ATTENTION)
    assert_computes(kernel, attention, *normal((300, 9), (600, 9), (600, 11)))
    assert len(machine.choices) > 4 and "refused" not in capsys.readouterr().err


@pytest.mark.parametrize("seconds", [1, 30, 40])
def test_the_budget_is_kept(seconds):
    machine = Machine(lambda choice: 0.5 ** len(choice.tiles) * prefers("0.i", 1, 64)(choice))
    machine.compile(SUMS, seconds)(X)
    assert machine.now <= seconds and (len(machine.choices) > 1) == (seconds > 1)


@pytest.mark.parametrize("luck", ["runs out", "comes and goes", "is within the margin"])
def test_a_winner_by_luck_gives_way_to_the_default(folder, luck):
    def cost(choice):
        if choice.tiles != (("0.i", 128),):
            return 1
        count = sum(trial.choice == choice for trial in machine.measured)
        later = {"runs out": 1.1, "comes and goes": 1.1 if count % 3 else 0.5}.get(luck, 0.98)
        return 0.5 if count <= 3 else later

    kernel = (machine := Machine(cost)).compile(SUMS)
    kernel(X)
    last = [bool(trial.choice.tiles) for trial in machine.measured[-18:]]
    assert last == [True, False, False, True] * 4 + [True, False]
    assert stored(folder)["tiles"] == {} and in_use(kernel) == kernel.source


def test_a_candidate_that_is_wrong_or_refused_never_wins(folder, monkeypatch, capsys):
    def miscompiled(job, choice):
        if dict(choice.tiles).get("0.i") == 128:
            raise kopt.Error("this tile is too large")
        return replace(rescheduled(job, choice), module=as_program(i(">ij~i")).module, key=None)

    monkeypatch.setattr(search, "rescheduled", miscompiled)
    machine = Machine(lambda choice: 0.1 if choice.tiles else 1)
    assert_close(machine.compile(SUMS)(X), X.sum(1))
    assert machine.choices == {Choice()} and stored(folder)["tiles"] == {}
    assert "4 schedules, 3 refused" in capsys.readouterr().err


def test_results_agree_up_to_the_order_of_sums():
    x = np.float32([1, 1e-9, 0, np.inf, np.nan, 3, 1e30])
    assert agrees(x * np.float32(1 + 1e-6), x) and agrees(x + np.float32(1e-6), x)
    for at, wrong in enumerate([1.001, 1e-3, np.nan, -np.inf, 0]):
        assert not agrees(np.where(np.arange(7) == at, np.float32(wrong), x), x)
    assert not agrees(np.array([2**60 + 1]), np.array([2**60]))


@intent.kernel
def accumulate(x: I.In[I.f32, ("m", "n")], y: I.InOut[I.f32, ("m", "n")]):
    y[...] = y + x


@pytest.mark.parametrize("window", [np.s_[300:], np.s_[1:301], np.s_[::-2]])
def test_arrays_are_updated_in_place_exactly_once(window, capsys):
    (memory,) = normal((600, 40))
    expected = memory.copy()
    expected[window] += memory[:300]
    machine = Machine(ROWS_OF_16)
    machine.compile(accumulate)(memory[:300], memory[window])
    assert_close(memory, expected, 0, 0)
    assert len(machine.choices) > 1 and "refused" not in capsys.readouterr().err


@intent.kernel
def running_sum(x: I.In[I.f32, ("n",)], y: I.Out[I.f32, ("n",)]):
    y[...] = I.cumsum(x, axis=0)


def test_a_scans_chunk_is_tuned_unless_it_was_given(folder):
    x = np.ones(700, np.float32)
    machine = Machine(lambda choice: 1 if choice.chunk == 32 else 2)
    assert_close(machine.compile(running_sum, 45)(x), x.cumsum())
    assert stored(folder)["chunk"] == 32
    (machine := Machine(lambda choice: 1)).compile(running_sum, 30, chunk=64)(x)
    assert {choice.chunk for choice in machine.choices} == {None}


def test_written_sizes_stay():
    (machine := Machine(lambda choice: 1)).compile(i("+ij~i | j:16 | ijj'"))(X)
    assert {name for choice in machine.choices for name, _ in choice.tiles} == {"0.i"}


_VERSION_1 = """{
  "version": 1,
  "subject": {
    "processor": "a processor",
    "program": "09705e2094bbc44b8b5ffbb52235d2f5",
    "target": "numpy",
    "options": "unit_axes=[1] chunk=None form=None passes=[]",
    "threads": 1,
    "sizes": [512, 64]
  },
  "results": [
    {"compiler": "early", "budget": 900.0, "speedup": 1.5, "chunk": null, "tiles": {"0.i": 4}}
  ]
}"""


@pytest.fixture
def old_record(folder, monkeypatch):
    monkeypatch.setattr(tuner, "processor", lambda: "a processor")
    folder.mkdir()
    (path := folder / "2d70ccde5a6bda9d44f58740d0255be7.json").write_text(_VERSION_1)
    return path


@pytest.mark.parametrize("is_still_faster", [True, False])
def test_a_record_of_version_1_is_read_and_measured_again(folder, old_record, is_still_faster):
    old_record.write_text(_VERSION_1.replace("\n", "\r\n"), "utf-8-sig")
    machine = Machine(lambda choice: 1 if not choice.tiles else 0.5 if is_still_faster else 2)
    machine.compile(SUMS, seconds=1)(X)
    assert machine.choices == {Choice(), Choice(tiles=(("0.i", 4),))}
    assert stored(folder)["tiles"] == ({"0.i": 4} if is_still_faster else {})
    assert json.loads(old_record.read_text())["results"][:1] == json.loads(_VERSION_1)["results"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', "has version 2, but this kopt reads up to 1"),
        ('"version": 1', '"version": "1"', "damaged .its version"),
        ('"results"', '"other"', "damaged .it has no 'results'"),
        ('"0.i": 4', '"0.i": 0', "damaged .a size"),
        ('{"0.i": 4}', "[4]", "damaged"),
        ('"threads": 1', '"threads": 2', "damaged .it is for another"),
        ("]\n}", "", "damaged .*delete it"),
    ],
)
def test_a_damaged_or_newer_record_is_named_and_left(old_record, old, new, message):
    old_record.write_text(text := _VERSION_1.replace(old, new))
    with pytest.raises(kopt.Error, match=f"{old_record.name} .*{message}"):
        kopt.compile(SUMS, "numpy", tune=True)(X)
    assert old_record.read_text() == text
    assert_close(kopt.compile(SUMS, "numpy")(X), X.sum(1))


def test_a_record_that_cannot_be_kept_is_a_warning(folder):
    folder.touch()
    with pytest.warns(UserWarning, match="KOPT_TUNING"):
        assert_close(Machine(ROWS_OF_16).compile(SUMS, 1)(X), X.sum(1))


def test_a_measurement_is_the_fastest_of_several_runs():
    class Bench:
        def prepared(self, variant):
            return lambda: None

    readings = iter([0, 0, 0.004, 0.005, 0.007, 0.008, 0.011])
    assert fastest_run(Trial(Choice(), None, Bench()), readings.__next__) == pytest.approx(0.002)


def test_compile_takes_a_budget(folder):
    assert_close(kopt.compile(SUMS, "numpy", tune=1e-9)(X), X.sum(1))
    assert stored(folder)["budget"] == 1e-9
    for tune in (0, -1, float("nan"), "long"):
        with pytest.raises(kopt.Error, match="tune must be"):
            kopt.compile(SUMS, tune=tune)
    with pytest.raises(kopt.Error, match="cannot tune for triton"):
        kopt.compile(SUMS, "triton", tune=True)

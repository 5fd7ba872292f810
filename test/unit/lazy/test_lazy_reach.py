"""`kopt.jit` replays while what a function reaches is unchanged, and no longer."""

import copy
import dataclasses
import gc
import pickle
import textwrap
import weakref
from types import ModuleType

import numpy as np
import pytest
from support.replays import counted

from kopt import Tensor, Variable, jit
from kopt.lazy.reach import Reach

_PRELUDE = """
import collections, dataclasses, enum, functools, itertools, math, random, time, types, typing
import numpy as np
from kopt import Tensor
class Box:
    def __init__(self, **attributes): vars(self).update(attributes)
box, arguments = Box(rate=2.0), ()
"""

CHANGES = {
    "global": ("rate = 2.0\ndef f(): return rate", "rate = 3.0"),
    "sign of zero": ("z = 0.0\ndef f(): return math.copysign(1, z)", "z = -0.0"),
    "shadowed builtin": ("def f(): return abs(-2.0)", "abs = float"),
    "cell": (
        """
        def make(rate):
            def put(new):
                nonlocal rate
                rate = new
            return lambda: rate, put
        f, put = make(2.0)""",
        "put(3.0)",
    ),
    "default": ("def f(*, rates=[2.0]): return rates[0]", "f.__kwdefaults__['rates'][0] = 3.0"),
    "argument": ("arguments = [box]\ndef f(it): return it.rate", "box.rate = 3.0"),
    "nested": ("all_ = {'a': [(box,)]}\ndef f(): return all_['a'][0][0].rate", "box.rate = 3.0"),
    "long list": ("rates = [2.0] * 99\ndef f(): return rates[50]", "rates[50] = 3.0"),
    "set": ("on = {1}\ndef f(): return 2.0 + (2 in on)", "on.add(2)"),
    "order": (
        "d = collections.OrderedDict(a=2.0, b=3.0)\ndef f(): return next(iter(d.values()))",
        "d.move_to_end('a')",
    ),
    "slot": (
        "class S: __slots__ = ('rate',)\ns = S(); s.rate = 2.0\ndef f(): return s.rate",
        "s.rate = 3.0",
    ),
    "class attribute": ("Box.gain = 2.0\ndef f(): return box.gain", "Box.gain = 3.0"),
    "shadowed class attribute": ("Box.gain = 2.0\ndef f(): return box.gain", "box.gain = 3.0"),
    "metaclass": (
        "A, B = (type('M', (type,), {'k': k}) for k in (2.0, 3.0))\nC = A('C', (), {})\n"
        "def f(): return C.k",
        "C.__class__ = B",
    ),
    "new attribute": ("def f(): return getattr(box, 'gain', 2.0)", "box.gain = 3.0"),
    "computed name": ("a = 'ra'\ndef f(): return getattr(box, a + 'te')", "box.rate = 3.0"),
    "format": ("def f(): return float('{0.rate}'.format(box))", "box.rate = 3.0"),
    "template": ("text = '{0.rate}'\ndef f(): return float(text.format(box))", "box.rate = 3.0"),
    "equal namespaces": (
        "a, b = (types.SimpleNamespace(n=1) for _ in 'ab')\ndef f(): return 2.0 + (a == b)",
        "a.n = 2",
    ),
    "deque's limit": (
        "d = collections.deque([], 2)\ndef f(): return d.maxlen",
        "d = collections.deque([], 3)",
    ),
    "wrapper's name": (
        "w = lambda g: functools.wraps(g)(lambda: 0)\ng = w(abs)\nf = lambda: len(g.__name__)",
        "g = w(round)",
    ),
    "protocol": (
        """
        @typing.runtime_checkable
        class Gains(typing.Protocol): gain: float
        def f(): return 2.0 + isinstance(box, Gains)""",
        "box.gain = 3.0",
    ),
    "property": (
        "Box.twice = property(lambda self: 2 * self.rate)\ndef f(): return box.twice",
        "box.rate = 3.0",
    ),
    "cached property, among all attributes": (
        """
        class C:
            gain = functools.cached_property(lambda self: 2.0)
        c = C()
        def f(): return sum(getattr(c, name) for name in ["gain"])""",
        "c.gain = 3.0",
    ),
    "operator": (
        "Box.__getitem__ = lambda self, n: self.rate\ndef f(): return box[0]",
        "box.rate = 3.0",
    ),
    "super": (
        """
        class A:
            def __call__(self): return box.rate
        class B(A):
            def __call__(self): return super().__call__()
        f = B()""",
        "box.rate = 3.0",
    ),
    "constructor": (
        "class C:\n def __init__(self): self.gain = box.rate\nc = C()\nf = lambda: type(c)().gain",
        "box.rate = 3.0",
    ),
    "helper": ("def g(): return 2.0\ndef f(): return g()", "def g(): return 3.0"),
    "partial": ("f = functools.partial(lambda it: it.rate, box)", "box.rate = 3.0"),
    "inner jit": ("from kopt import jit\nf = jit(lambda: box.rate)", "box.rate = 3.0"),
    "module": (
        "m = types.ModuleType('m'); m.rate = 2.0\ndef f(): return m.rate * np.sqrt(4)",
        "m.rate = 3.0",
    ),
    "array": ("a = np.float32([1, 2])\ndef f(): return a.sum()", "a[1] = 3"),
    "array argument": ("arguments = [np.ones(2)]\ndef f(a): return a[1]", "arguments[0][1] = 3"),
    "dataclass": (
        """
        @dataclasses.dataclass
        class D: rate: float
        arguments = [D(2.0)]
        def f(d): return d.rate""",
        "arguments[0].rate = 3.0",
    ),
    "named tuple": (
        "class N(typing.NamedTuple): it: Box\narguments = [N(box)]\ndef f(n): return n.it.rate",
        "box.rate = 3.0",
    ),
    "enum": (
        "Mode = enum.Enum('Mode', 'A B'); mode = Mode.A\nf = lambda: mode.value + (mode is Mode.B)",
        "mode = Mode.B",
    ),
    "sentinel": ("a, b = object(), object()\ndef f(): return 2.0 + (a is b)", "a = b"),
    "address": ("d = {id(box): 2.0}\nf = lambda: d.get(id(box), 3.0)", "old, box = box, Box()"),
    "tensor": ("w = Tensor([2.0])\ndef f(): return w", "w = Tensor([3.0])"),
    "view": ("t = Tensor([2.0, 3.0]); w = t[:1]\ndef f(): return w", "w = t[1:]"),
    "tensor's attribute": ("t = Tensor(0); t.gain = 2.0\ndef f(): return t.gain", "t.gain = 3.0"),
    "beside what is never run": (
        """
        class Model:
            rate = 2.0
            def __init__(self): self.born, self.log = time.time(), []
            def save(self): print(self.log)
            def rated(self): return self.rate if isinstance(self, Model) else type(self).__name__
        f = Model().rated""",
        "Model.rate = 3.0",
    ),
}

EFFECTS = {
    "counter": "n = 0\ndef f():\n global n\n n += 1\n return n // 4",
    "attribute": "def f():\n box.rate += 1\n return box.rate // 6",
    "function's attribute": "def f():\n f.n += 1\n return f.n // 4\nf.n = 0",
    "append": "log = []\ndef f():\n log.append(0)\n return len(log) // 4",
    "list argument": "arguments = [[]]\ndef f(log):\n log.append(0)\n return len(log) // 4",
    "dict argument": "arguments = [{0: 0}]\ndef f(d):\n d[0] += 1\n return d[0] // 4",
    "array": "a = np.zeros(1)\ndef f():\n a[0] += 1\n return a[0] // 4",
    "iterator": "c = itertools.count()\ndef f(): return next(c) // 4",
    "generator": "g = (n // 4 for n in range(9))\ndef f(): return next(g)",
    "random": "r = random.Random(0)\ndef f(): return r.random() < 0.5",
    "numpy's random": "r = np.random.default_rng(1)\ndef f(): return r.random() < 0.5",
    "clock": "def f(): return time.time() > 0",
    "print": "def f(): return print(end='') or 1",
    "import": "def f():\n import os\n return os.getpid() > 0",
    "eval": "def f(): return eval('box.rate')",
    "seed": "def f(): return Tensor.manual_seed(0) or 1",
}


def program(text):
    """Its names, and a function that multiplies a tensor by what the text's `f` gives."""
    source = f"{_PRELUDE}{textwrap.dedent(text)}\ndef scaled(x, *more): return x * f(*more)"
    exec(source, names := vars(ModuleType("program")))
    return names, names["scaled"]


def values(function, names, count):
    return [function(Tensor([1.0]), *names["arguments"]).item() for _ in range(count)]


@pytest.mark.parametrize("case", CHANGES)
@pytest.mark.parametrize("calls", [4, 16], ids=["walked", "shortcut"])
def test_it_replays_until_a_change_and_again_after_it(case, calls):
    text, change = CHANGES[case]
    names, plain = program(text)
    jitted, before = counted(plain), values(plain, names, 1)
    x = Tensor([1.0])
    assert [jitted(x, *names["arguments"]).item() for _ in range(calls)] == before * calls
    exec(change, names)
    assert (after := values(plain, names, 1)) != before
    assert [jitted(x, *names["arguments"]).item() for _ in range(4)] == after * 4
    assert jitted.plain_calls == 4


@pytest.mark.parametrize("case", EFFECTS)
def test_a_function_with_an_effect_stays_plain(case):
    (names, function), (other_names, plain) = program(EFFECTS[case]), program(EFFECTS[case])
    assert values(jitted := counted(function), names, 6) == values(plain, other_names, 6)
    assert jitted.plain_calls == 6


def test_states_that_take_turns_are_both_replayed_and_unused_attributes_do_not_count():
    class Model:
        @counted
        def __call__(self, x):
            return x * (2.0 if self.is_training else 3.0)

    model = Model()
    for step in range(8):
        model.is_training, model.step = step % 2 == 0, step
        assert model(Tensor([1.0])).item() == 2 + step % 2
    assert Model.__call__.plain_calls == 4


def test_arguments_that_are_new_but_equal_are_replayed():
    @dataclasses.dataclass(frozen=True)
    class Settings:
        rate: float

    function = counted(lambda x, settings, gains: x * (settings.rate * gains[0]))
    for rate in (2.0, 2.0, 2.0, 2.0, 3.0):
        assert function(Tensor([1.0]), Settings(rate), np.ones(1)).item() == rate
    assert function.plain_calls == 3


def test_a_method_that_is_added_to_tensor_is_followed(monkeypatch):
    rates = [2.0]
    monkeypatch.setattr(Tensor, "scaled", lambda x: x * rates[0], raising=False)
    function = counted(lambda x: x.scaled())
    for rates[0] in (2.0, 2.0, 2.0, 3.0):
        assert function(Tensor([1.0])).item() == rates[0]
    assert function.plain_calls == 3


def test_a_function_gets_and_gives_the_callers_own_objects():
    @counted
    def step(state):
        state["total"] += state["at"][0]
        return state["total"], state

    total = Tensor([0])
    for n in range(5):
        at = [bound := Variable("n", 0, 9).bind(n)]
        result, state = step(given := {"total": total, "at": at})
        assert result is total and state is given and at[0] is bound
    assert (total.item(), step.plain_calls) == (10, 2)


def test_an_equal_tensor_or_variable_that_is_left_behind_is_an_effect():
    kept = {}
    keep = jit(lambda x, n: kept.update(window=x[:n], n=n))
    x = Tensor([1, 2, 3])
    for n in (1, 1, 1, 1, 2):
        keep(x, Variable("n", 0, 3).bind(n))
        assert (kept["window"].shape, kept["n"]) == ((n,), n)


def test_numpy_arguments():
    function, array = jit(lambda x, gain: x * gain), np.ones(1, np.float32)
    for array[0] in (2, 2, 2, 3):
        assert function(Tensor([1.0]), array).item() == array[0]


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x, 5))])
def test_a_copy_has_the_values_and_the_sharing_and_is_captured(duplicate):
    original = Tensor([1.0, 2.0])
    original *= 2.0
    original._storage.born += 10**9  # As if from a process that has run for longer.
    whole, part = duplicate((original, original[1:]))
    whole *= 2.0
    function = counted(lambda x: x * part)
    assert [function(Tensor([1.0])).item() for _ in range(4)] == [8] * 4
    assert (function.plain_calls, original.tolist()) == (2, [2, 4])


def test_recordings_keep_no_model_and_no_replaced_tensor_alive():
    class Model:
        @jit
        def scale(self, x):
            return x * self.owner.weight

    model, memories = Model(), []
    model.owner = model
    for _ in range(2):
        model.weight = Tensor([2.0])
        memories.append(weakref.ref(model.weight._storage))
        assert [model.scale(Tensor([1.0])).item() for _ in range(3)] == [2] * 3
    assert memories[0]() is None
    del model
    gc.collect()
    assert memories[1]() is None


class Layered:
    def __init__(self):
        self.layers = [{"gain": Tensor([2.0])}]

    @jit
    def apply(self, x):
        return (x * self.layers[0]["gain"]).contiguous() + 1


def test_a_models_method_is_soon_replayed_without_a_walk(monkeypatch):
    model, other, x = Layered(), Layered(), np.ones(1, np.float32)
    other.layers[0]["gain"] = Tensor([5.0])
    results = [model.apply(Tensor(x * n)) for n in range(16)]
    with monkeypatch.context() as patch:
        patch.setattr(Reach, "of", None)
        assert model.apply(Tensor(x)).item() == 3
    assert [each.item() for each in results] == list(range(1, 33, 2))
    assert other.apply(Tensor(x)).item() == 6
    model.layers.insert(0, other.layers[0])
    assert model.apply(Tensor(x)).item() == 6


@pytest.mark.parametrize("has_cycle", [False, True])
def test_a_shortcut_keeps_no_model_alive(has_cycle):
    model = Layered()
    model.unused = [model] * has_cycle
    assert [model.apply(Tensor([1.0])).item() for _ in range(16)] == [3] * 16
    memory = weakref.ref(model.layers[0]["gain"]._storage)
    del model
    if has_cycle:
        gc.collect()
    assert memory() is None


@pytest.mark.parametrize("same", [lambda w: w, lambda w: w[:]], ids=["itself", "a view"])
def test_an_argument_that_was_a_captured_tensor_is_told_from_it(same):
    weight = Tensor([1.0, 2.0])
    function = jit(lambda x: x * weight)
    assert [function(same(weight)).tolist() for _ in range(16)] == [[1, 4]] * 16
    assert function(Tensor([10.0, 20.0])).tolist() == [10, 40]

import numpy as np
import pytest
import torch
from support.replays import counted, of_formula

import kopt
from kopt import Tensor, Variable, dtypes, intent, jit
from kopt.compat.tinygrad import GlobalCounters
from kopt.compiling.cache import compiler
from kopt.intent import language as I
from kopt.lazy import realize
from kopt.lazy.tensor import StrictTensor

X, Y = np.random.default_rng(0).standard_normal((2, 5, 7), np.float32)


def launches(action):
    before = GlobalCounters.kernel_count
    action()
    return GlobalCounters.kernel_count - before


@pytest.fixture
def built(monkeypatch):
    """The modules that are built from here on."""
    modules, build = [], compiler().to_lazy
    monkeypatch.setattr(compiler(), "to_lazy", lambda *a, **k: modules.append(a) or build(*a, **k))
    return modules


FORMULAS = [
    "(x + y * 2 - 1) / (y.abs() + 1) + x[0] - y[:, :1] ** 2",
    "(x > y).where(x.exp(), -y.tanh()) + x.relu().sqrt() + y.sigmoid()",
    "x.softmax(0) + x.log_softmax(-1) + x.mean(1, True) + y.var() + x.sum((0, 1))",
    "x @ y.T @ x[:, 0] + x[0] @ y[1]",
    "x.reshape(5, 1, 7, 1) @ y.reshape(5, 1, 7)",
    "(x + 1).permute(1, 0).reshape(-1)[3:30:4] + x.flip(0, 1).flatten()[:7]",
    "x[None, 1:, ..., -2].expand(3, 4).sum(0)",
    "x.argmax(1) * 100 + x.argmin() + (x > 0).sum(1)",
    "x.tril(1) + y.triu(-1) + x.clip(-0.5, 0.5)",
    "x[:, at] + x[at[0], :2][0] + y.gather(1, at.abs()[:1].expand(5, 2))[:, None]",
    "x.repeat(2, 1, 3)[1, :, 5:19] + y.repeat_interleave(2, 1) + x.repeat_interleave(3)[:14]",
    "x.split(3, 1)[2] + x.split([1, 4, 2], -1)[1] + y.chunk(2, 1)[0] + y.unbind(1)[6][:, None]",
    "x[:4].unflatten(0, (2, -1)).mT.double().clamp(0, 1) + x[0].outer(y[1])[:, :2] * x.size(1)",
    "x[:0].sum(0) + (x[:, :0] @ y[:, :0].T).sum()",
]


@pytest.mark.parametrize("formula", FORMULAS)
@pytest.mark.sampled
def test_formulas_are_torchs(formula, target):
    at = np.array([[3, -1], [0, 3]])
    tensors = {name: Tensor(array) for name, array in (("x", X), ("y", Y), ("at", at))}
    eager = formula.replace("(x > y).where(", "torch.where(x > y, ")
    expected = eval(
        eager, {"torch": torch}, {k: torch.from_numpy(v.numpy()) for k, v in tensors.items()}
    )
    got = eval(formula, {}, tensors).numpy()
    assert got.shape == expected.shape
    np.testing.assert_allclose(got, expected, 1e-5, 1e-5)


def test_constructors_padding_and_joining(target):
    assert Tensor.arange(2, 11, 3).tolist() == [2, 5, 8]
    assert (Tensor.eye(2) + Tensor.ones(2, 1) + Tensor.full((), 3)).tolist() == [[5, 4], [4, 5]]
    joined = Tensor([[1, 2]]).pad(((0, 1), (1, 0)), 9).cat(Tensor([[0.5], [1.5]]), dim=1)
    assert joined.tolist() == [[9, 1, 2, 0.5], [9, 9, 9, 1.5]]
    assert Tensor([1, 2]).stack([3, 4], dim=-1).long().tolist() == [[1, 3], [2, 4]]


def test_dtypes_mix_as_in_torch():
    small, half = Tensor([250, 3], dtypes.uint8), Tensor([0.5, 2], dtypes.bfloat16)
    results = [small + 10, small * half, small / 2, small.sum(), small.max(), half.sum(), ~small]
    assert [(str(each.dtype), each.tolist()) for each in results] == [
        *(("uint8", [4, 13]), ("bfloat16", [125, 6]), ("float32", [125, 1.5])),
        *(("int64", 253), ("uint8", 250), ("bfloat16", 2.5), ("uint8", [5, 252])),
    ]


@pytest.mark.parametrize(
    "statement",
    [
        *("x + x.T", "x @ x", "x.reshape(4, -1)", "x.permute(0, 0)", "x[5]", "x[0, 0, 0]"),
        *("x.sum(2)", "x.shrink(((0, 6), None))", "x.item()", "x & x", "x[Tensor([5])].numpy()"),
        *("x.cast(dtypes.int32).assign(x)", "x[0].assign(x)", "Tensor('a')", "x[:0].max()"),
        *("Variable('v', 0, 3).bind(4)", "x.cat(x.T)", "Tensor.zeros(-1)", "x[0.5]"),
        *("x.split(0)", "x.split([1, 2])", "x.repeat(2)", "x.outer(x)", "Tensor.stack([x, x])"),
    ],
)
def test_mistakes_are_refused(statement):
    with pytest.raises(kopt.Error):
        eval(statement, globals(), {"x": Tensor(X)})


def test_a_strict_refusal_quotes_the_assign_and_the_read_and_changes_nothing():
    a, b = StrictTensor(X), StrictTensor(Y)
    tripled = a * 3
    a.assign(b)
    b += 1
    with pytest.raises(kopt.Error, match=r"(?s)\.contiguous\(\).*a\.assign\(b\).*tripled = a \* 3"):
        (a + tripled).realize(b)
    np.testing.assert_array_equal(a.lazydata.base.realized.memory, X.ravel())
    np.testing.assert_array_equal(b.lazydata.base.realized.memory, Y.ravel())
    np.testing.assert_array_equal((a + tripled.contiguous() - b).numpy(), Y + X * 3 - (Y + 1))


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("a.assign(a.flip(0)).realize()", "at other positions"),
        ("a.assign(a - a.sum()).realize()", "at other positions"),
        ("a[0].expand(2, 7).assign(1.0).realize()", "twice"),
    ],
)
def test_a_strict_tensor_refuses_hazards(statement, message):
    with pytest.raises(kopt.Error, match=message):
        eval(statement, {"a": StrictTensor(X)})


def test_hazards_give_the_eager_result(target):
    a, b = Tensor(X), Tensor(Y)
    old = a + 0
    np.testing.assert_array_equal(a.assign(a.flip(0)).numpy(), X[::-1])
    np.testing.assert_allclose(b.assign(b - b.sum()).numpy(), Y - Y.sum(), 1e-5, 1e-5)
    np.testing.assert_array_equal(old.numpy(), X)


def test_a_waiting_write_is_saved_before_its_input_is_overwritten():
    a, b = Tensor(X), Tensor(Y)
    b.assign(a * 2)
    a.assign(0.0).realize()
    np.testing.assert_array_equal(b.numpy(), X * 2)


def test_attention_is_one_kernel(target):
    q, k, v = map(Tensor, (X, Y, X))
    out = (q @ k.T * 0.5).softmax() @ v
    assert launches(out.realize) == 1
    expected = (torch.tensor(X @ Y.T) * 0.5).softmax(1) @ torch.tensor(X)
    np.testing.assert_allclose(out.numpy(), expected, 1e-5, 1e-6)


def test_an_adam_step_is_one_kernel_with_no_temporary(monkeypatch):
    p, g, m, v = map(Tensor, (X, Y, 0 * X, 0 * X))
    m.assign(0.9 * m + 0.1 * g)
    v.assign(0.99 * v + 0.01 * g * g)
    p -= 0.1 * m / (v.sqrt() + 1e-8)
    interface = p._job([m, v]).variant().interface
    assert interface.kernels == 1 and not interface.slots
    monkeypatch.setattr(realize, "allocate", None)
    p.realize(m, v)
    np.testing.assert_allclose(p.numpy(), X - 0.1 * np.sign(Y), 1e-4)


@pytest.mark.slow
def test_a_long_chain():
    x = Tensor([0, 1])
    for _ in range(600):
        x = x + 3 - 2
    assert x.tolist() == [600, 601]


def test_a_kernel_has_a_bounded_length():
    x = Tensor([0.0, 1.0])
    for _ in range(260):
        x = x.sin()
    assert x.plan().kernels == 2


def test_a_graph_seen_before_builds_no_ir_at_any_size(built):
    def step(size, rate):
        x = Tensor.ones(size).contiguous().realize()
        x -= x * rate
        return x.sum().item()

    assert step(4, 0.5) == 2
    built.clear()
    assert step(8, 0.25) == 6 and not built


def test_decoding_replays_and_writes_only_the_new_row(built, target):
    cache = Tensor(np.full((40, 7), np.nan, np.float32))

    @counted
    def decode(row, position):
        cache[position : position + 1] = row
        seen = cache[: position + 1]
        return (row @ seen.T).softmax() @ seen + position

    rows = np.random.default_rng(0).standard_normal((12, 7), np.float32)
    results = []
    for at in range(12):
        results.append(decode(Tensor(rows[at : at + 1]), Variable("at", 0, 39).bind(at)))
        built[:] = built if at else []
    for at, result in enumerate(results):
        weights = np.exp(rows[at] @ rows[: at + 1].T)
        np.testing.assert_allclose(
            result.numpy()[0], weights / weights.sum() @ rows[: at + 1] + at, 1e-5, 1e-5
        )
    assert decode.plain_calls <= 3 and not built
    assert np.isnan(cache.numpy()[12:]).all()


def test_a_replay_follows_branches_on_a_variable():
    f = jit(lambda x, n: x + 1 if n < 4 else x * n)
    got = [f(Tensor([10]), Variable("n", 0, 9).bind(n)).item() for n in range(9)]
    assert got == [11, 11, 11, 11, 40, 50, 60, 70, 80]


def test_effects_that_a_replay_would_miss_keep_it_plain():
    class Model:
        state, total = Tensor([0]), Tensor([0])

        @jit
        def rebind(self, x):
            self.state = (self.state + x).realize()
            return self.state

        @jit
        def remember(self, x):
            self.last = (x * 2).realize()

        @jit
        def look(self, x):
            return x + x.item()

        @jit
        def mix(self, x):
            self.total += x

    model = Model()
    for step in range(1, 6):
        assert model.rebind(Tensor([1])).item() == step
        model.remember(Tensor([step]))
        assert model.last.item() == model.look(Tensor([step])).item() == 2 * step
    model.total.assign(1)
    for _ in range(4):
        model.mix(model.total)
    model.mix(other := Tensor([5]))
    assert (model.total.item(), other.item()) == (21, 5)


@intent.kernel
def double(x: I.InOut[I.f32, ("M", "N")]):
    x[:] = x[:] * 2


def test_kernels_and_other_libraries_take_tensors():
    x = Tensor(X) + 1
    result = kopt.ops.softmax(x)
    assert isinstance(result, Tensor)
    np.testing.assert_allclose(kopt.einsum("ij->i", result).numpy(), 1, 1e-6)
    old, kept = x * 1, (x * 1).contiguous()
    kopt.compile(double)(x)
    np.testing.assert_array_equal(torch.from_dlpack(x.T), (X.T + 1) * 2)
    np.testing.assert_array_equal(kept.numpy(), X + 1)
    np.testing.assert_array_equal(old.numpy(), X + 1)


def test_a_python_counter_is_not_baked_in():
    total, steps = Tensor([0]), []

    @jit
    def count():
        steps.append(None)
        total.assign(total + len(steps))

    for _ in range(5):
        count()
    assert total.item() == 15


def test_a_result_or_an_argument_that_is_also_kept_stays_current():
    kept = {}
    result = jit(lambda x: kept.update(result=x * 2) or kept["result"])
    argument = jit(lambda x: kept.update(argument=x))
    for step in range(5):
        result(Tensor([step]))
        argument(Tensor([step]))
        assert (kept["result"].item(), kept["argument"].item()) == (2 * step, step)


def test_a_captured_result_is_not_taken_for_the_argument():
    captured = Tensor([1])
    f = jit(lambda x: captured)
    assert [f(x).item() for x in (captured, captured, captured, Tensor([2]))] == [1] * 4


def test_writes_waiting_on_a_captured_tensor_run_first_and_are_not_replayed():
    rate, total = Tensor([0]), Tensor([0])
    f = counted(lambda: total.assign(total + rate))
    for _ in range(5):
        rate += 1
        f()
    assert (f().item(), rate.item(), f.plain_calls) == (20, 5, 2)


@pytest.mark.parametrize(
    "formula",
    [
        "x[:n].reshape(n, 2, -1) + 1",
        "x[: n + 0].reshape(-1, 2) + 1",
        "(x[:n] @ x[:n].T).reshape(n, -1)",
        "(x[:n] * 2).reshape(n, 2, 2).sum(1)",
    ],
)
def test_a_reshape_keeps_its_variable(formula, built):
    x, f = np.arange(32, dtype=np.float32).reshape(8, 4), of_formula("x, n", formula)
    for at in range(8):
        got = f(Tensor(x), Variable("at", 0, 7).bind(at) + 1)
        np.testing.assert_array_equal(got.numpy(), eval(formula, {"x": x, "n": at + 1}))
        built[:] = built if at else []
    assert f.plain_calls <= 4 and not built


@pytest.mark.parametrize(
    "formula",
    [
        "float(f'{n}.5')",
        "n / 2",
        "0.5**n",
        "7 % n",
        "abs(2 - n)",
        "(6 * n + 3) // 3",
        "(n * n + 1) // n",
    ],
)
def test_a_variable_acts_as_its_integer(formula):
    f = of_formula("n", f"Tensor.ones(1) * ({formula})", Tensor=Tensor)
    for n in (1, 1, 1, 2, 3, 4):
        assert f(Variable("n", 1, 4).bind(n)).item() == eval(formula)


def test_a_failed_gather_leaves_other_tensors_working():
    count, total, table = Tensor([0, 0]), Tensor([0, 0]), Tensor([1, 2])
    count += 1
    total += table[Tensor([0, 9])]
    with pytest.raises(kopt.Error, match="out of range"):
        count.realize(total)
    table += 1
    assert (count.tolist(), table.tolist()) == ([1, 1], [2, 3])


def test_a_failed_gather_quotes_its_own_line(target, built):
    table, good, bad = Tensor([1, 2]), Tensor([0, 1]), Tensor([0, 9])
    first = table[good]
    second = table[bad - 0]
    (table[good] + table[Tensor([1, 0]) - 0]).realize()
    built.clear()
    with pytest.raises(kopt.Error, match=r"index 9 is out of range.*\n *second = "):
        (first + second).realize()
    assert not built
    replayed = jit(lambda at: table[at])
    with pytest.raises(kopt.Error, match=r"index 9 is out of range.*\n *replayed = "):
        [replayed(at) for at in (good, good, good, bad)]


def test_a_refused_write_does_not_keep_others_from_being_saved():
    a, refused, saved = map(StrictTensor, ([1, 2], [0, 0], [0, 0]))
    refused.assign(refused.flip(0) + a)
    saved.assign(a * 2)
    a.assign(0).realize()
    assert saved.tolist() == [2, 4]


def test_integers_do_not_wrap_unasked():
    small = Tensor([192, 0], dtypes.uint8)
    assert small.sigmoid().tolist() == [1, 0.5] and (small / 256).tolist() == [0.75, 0]
    assert ((small < 300) & (small != -1)).all()
    assert int(Tensor([2**40 + 1]).floor()) == 2**40 + 1 and Tensor([2**63]).item() == 2**63
    assert Tensor.arange(2**31, 2**31 + 1).item() == 2**31
    assert Tensor(np.int64([-128, 127]), dtypes.int8).tolist() == [-128, 127]
    for data in ([300], np.int64([300]), np.int8(-1)):
        with pytest.raises(kopt.Error, match="cannot hold"):
            Tensor(data, dtypes.uint8)


def test_a_tensor_subscript_goes_with_the_integers_next_to_it():
    x = np.arange(24).reshape(2, 3, 4)
    assert Tensor(x)[:, 1, Tensor([3, 0])].tolist() == x[:, 1, [3, 0]].tolist()


def test_torch_takes_a_flipped_tensor():
    np.testing.assert_array_equal(torch.from_dlpack(Tensor(X).flip(0)), X[::-1])


def test_arange_starts_at_a_variable():
    f = jit(lambda n: Tensor.arange(n, n + 2))
    assert [f(Variable("n", 0, 3).bind(n)).tolist() for n in range(4)][::3] == [[0, 1], [3, 4]]

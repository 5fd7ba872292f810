"""The operations of `Tensor` that sort, scan, scatter, convolve and pool, against torch's."""

import ml_dtypes
import numpy as np
import pytest
import torch
import torch.nn.functional as F
from support.replays import of_formula

import kopt
from kopt import Tensor

RANDOM = np.random.default_rng(0)
ARRAYS = {
    "x": RANDOM.standard_normal((3, 5, 37)).astype("f"),
    "ties": RANDOM.integers(-3, 3, (4, 70)),
    "odd": np.float32([[np.nan, 1, -np.inf, 0.5, -0.5, 1.5, 2.5, np.inf, np.nan], [-np.inf] * 9]),
    "image": RANDOM.standard_normal((2, 4, 11, 14)).astype("f"),
    "filters": RANDOM.standard_normal((6, 4, 3, 2)).astype("f"),
    "i": np.array([2, 0, -1, 2]),
    "j": np.array([[1], [4]]),
    "each": RANDOM.permuted(np.tile(np.arange(37), (2, 4, 1)), axis=2)[..., :9],
}
ALIKE = [
    "x.cumsum(2), x.cumsum(dim=1), (x * 2).cumsum(0) + 1, x[:1].cumsum(0), (ties > 0).cumsum(1)",
    "x.cumprod(1), x.prod(dim=1)",
    "x.logsumexp(dim=-1), x.logsumexp((0, 2), keepdim=True), odd[:, 1:7].logsumexp(1)",
    "odd[:, :8].logsumexp(0), x[:, :0].logsumexp(1)",
    "(x * 3).round(), odd.round(), 1 / odd.round(), odd.ceil(), ties << 3, ties >> (ties + 3)",
    "*x.sort(dim=1, stable=True), *ties.sort(stable=True, descending=True)",
    "*odd.sort(stable=True), odd.argsort(stable=True, descending=True), x[0, 0].argsort()",
    "*x.topk(4), *x.topk(1, dim=0, largest=False), *(x + 1).topk(37), *x.topk(0)",
    "x[i, j], x[:, j, i], x[i, :, i], (x + 1)[i, None, j], x[1, j, i], x.index_select(1, i + 1)",
    "x.scatter(2, each, x * 2), x.scatter(2, each, 1.5), x.scatter_add(1, each % 5, x[:, 1:])",
    "x.index_add(1, i + 1, x[:, 1:], alpha=2), ties.index_add(0, i + 1, ties)",
    "x.softmax(dim=1), x.sum(dim=(0, 1)), x.var(dim=0), x.argmax(dim=2), x.flip(dims=(1,))",
]
FUNCTIONS = [
    "softplus(x * 30), softplus(x, 2, 1), gelu(x, approximate='none'), gelu(x, approximate='tanh')",
    "einsum('bik,bjk->bij', x, x), einsum('...k,k', x, x[0, 0]), einsum('bii->b', x[..., :5])",
    "einsum('ik,jk,jl,ml->mi', x[0], x[1], x[2], x[0, :2]), einsum('bik,bik->', x, x[:1, :, :1])",
    "einsum('ij->ji', ties), einsum('i,j', i, i), einsum('bij->j', x)",
    "conv2d(image, filters), conv2d(image * 2, filters, filters[:, 0, 0, 0], (2, 1), 2, (1, 3))",
    "conv2d(image, filters[:, :2], groups=2, padding=1), conv2d(image[0], filters[..., :1, :1])",
    "conv2d(image, filters[:4, :1, :, :1], None, 1, 'same', 2, 4)",
    "conv1d(x, x[:2, :, :4], stride=3)",
    "max_pool2d(image, 2), max_pool2d(image, 3, 2, 1, ceil_mode=True), max_pool1d(x, 3, 1, 1, 2)",
    "avg_pool2d(image, (3, 2)), avg_pool2d(image, 3, 2, 1, True, False)",
    "avg_pool1d(x, 4, 3, 2, True)",
]
OURS = {name: getattr(Tensor, name) for name in dir(F) if hasattr(Tensor, name)}


def assert_alike(ours, theirs):
    for result, expected in zip(ours, theirs, strict=True):
        assert result.shape == expected.shape
        np.testing.assert_allclose(result.numpy(), expected.numpy(), rtol=2e-5, atol=2e-4)


@pytest.mark.parametrize("formula", ALIKE + FUNCTIONS)
@pytest.mark.sampled
def test_an_operation_is_torchs(formula, target):
    names = {**OURS, "einsum": Tensor.einsum, **{k: Tensor(x) for k, x in ARRAYS.items()}}
    ours = eval(f"({formula})", names)
    ours[0].realize(*ours)
    names = {**vars(F), "einsum": torch.einsum, **{k: torch.tensor(x) for k, x in ARRAYS.items()}}
    assert_alike(ours, eval(f"({formula})", names))


@pytest.mark.parametrize(
    "statement",
    [
        "x[i[:3]] = 1.5",
        "x[:, j, i[:2]] = x[:, :2, :2] * 2",
        "x[i[:2], 1:, i[:2]] = x[0, 0, :4]",
        "x[1][j] += 1",
        "x = x * 2; x[i[:2]] = x[1] + 0",
    ],
)
def test_a_write_through_index_tensors(statement, target):
    ours, theirs = ({k: kind(x) for k, x in ARRAYS.items()} for kind in (Tensor, torch.tensor))
    for names in (ours, theirs):
        exec(f"old = x + 0; {statement}", names)
    assert_alike([ours["x"], ours["old"]], [theirs["x"], theirs["old"]])


def test_the_last_of_several_writes_to_an_element_stays_and_a_bad_index_writes_nothing(target):
    x = Tensor.zeros(3).realize()
    x[Tensor([1, 1, 0, 1])] = Tensor([1.0, 2, 3, 4])
    assert x.tolist() == [3, 4, 0]
    x[Tensor([0, 3])] = 9
    with pytest.raises(kopt.Error, match=r"index 3 is out of range.*\n *x.Tensor"):
        x.realize()
    assert x.tolist() == [3, 4, 0]


def test_unsigned_and_narrow_keys_are_sorted_by_value():
    for array in (
        np.uint64([2**63 + 1, 5, 2**64 - 1, 0]),
        np.float16([2, -1, 0]),
        np.uint8([200, 3]),
    ):
        assert Tensor(array).sort().values.tolist() == np.sort(array).tolist()


@pytest.mark.parametrize(
    "formula",
    [
        "x.topk(38)",
        "x[x > 0]",
        "x.scatter(1, i, 1.0)",
        "x.index_add(0, i, x)",
        "Tensor.einsum('ij,jk->ik', x, x)",
        "Tensor.einsum('bij,bjk->bik', x, x)",
        "Tensor.einsum('bij->bb', x)",
        "image.conv2d(filters, groups=2)",
        "image.conv2d(filters, stride=2, padding='same')",
        "image.max_pool2d(12)",
        "image.avg_pool2d(2, padding=2)",
        "x.gelu(approximate='fast')",
        "x.sum(axis=0, dim=1)",
        "x << 1",
    ],
)
def test_a_mistake_is_refused(formula):
    with pytest.raises(kopt.Error):
        eval(formula, {"Tensor": Tensor, **{k: Tensor(x) for k, x in ARRAYS.items()}})


@pytest.mark.parametrize(
    "formula",
    [
        "(x @ x.T / x.shape[1] ** 0.5).softmax() @ x",
        "x[None].conv1d(x[:, :3].expand(2, -1, -1), stride=2, padding=1)",
        "x[: len(x[0]) - 4].cumsum(0).T.reshape(-1).topk(3)[0]",
        "x[: x.shape[0] // 2].sum(0) * np.sqrt(x.shape[1]) + isinstance(x.shape[0], int)",
        "x[1:, ::2].T.contiguous() + {6: 1}[x.shape[1]] + len(f'{x.shape[1]:3d}')",
    ],
)
@pytest.mark.sampled
def test_jit_replays_at_new_sizes(formula, target):
    jitted = of_formula("x", formula, np=np)
    for rows in (7, 9, 12, 8, 33, 7, 20):
        x = Tensor(RANDOM.standard_normal((rows, 6)).astype("f"))
        result = jitted(x)
        assert {type(size) for size in result.shape} == {int}
        assert_alike([result], [jitted.__wrapped__(x)])
    assert jitted.plain_calls == 2


def test_jit_follows_branches_on_sizes_and_sizes_that_were_equal_by_chance():
    jitted = of_formula("a, b", "a.sum() + b[1:].sum() * (len(a) if a.shape[0] > 5 else -1)")
    whole = Tensor(np.arange(64.0))
    for sizes in [(4, 4), (4, 4), (4, 6), (9, 3), (5, 5), (1, 3), (3, 0), (7, 2), (3, 8)] * 2:
        for a, b in ([Tensor.ones(n) for n in sizes], [whole[n : 3 * n : 2] for n in sizes]):
            assert jitted(a, b).item() == jitted.__wrapped__(a, b).item()


def test_a_jitted_function_is_inspected_and_its_writes_are_undone():
    total, x = Tensor.ones(4).realize(), Tensor(ARRAYS["x"][0, :4])

    @kopt.jit
    def step(x):
        total.assign(total + x.sum(1)).realize()
        return (x @ x.T).softmax() @ total

    assert step.plan(x).kernels == step.explain(x).kernels == 2
    assert step.mlir(x).count("func.func") == step.explain(x).html.count("<h1>") == 2
    assert total.tolist() == [1] * 4


@pytest.mark.slow
def test_a_pool_of_floats_with_no_infinity_pads_with_their_least():
    x = Tensor(np.full((1, 1, 3, 3), -2, np.float32)).cast(ml_dtypes.float8_e4m3fn)
    assert x.max_pool2d(2, padding=1).float().tolist() == [[[[-2, -2], [-2, -2]]]]

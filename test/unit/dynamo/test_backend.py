import copy
import os
import subprocess
import sys
import termios

import pytest
import torch
import torch.nn.functional as F
from torch.testing import assert_close
from torch.utils.checkpoint import checkpoint

import kopt
from kopt.lazy import launches


@pytest.fixture(autouse=True)
def _fresh():
    torch._dynamo.reset()
    torch.manual_seed(0)


def compiled(function, **options):
    return torch.compile(function, backend="kopt", options={"strict": True}, **options)


def test_a_gate_is_one_kernel():
    def gate(x, y):
        return F.silu(x) * y + 1

    x, y = torch.randn(2, 7, 13)
    launches.GlobalCounters.reset()
    assert_close(compiled(gate)(x, y.T.contiguous().T), gate(x, y))
    assert launches.GlobalCounters.kernel_count == 1


def test_outputs_are_views_as_in_eager():
    t = torch.arange(7)[1:]
    first, second = compiled(lambda t: (t[:-1], t[1:]))(t)
    t += 10
    assert (first.tolist(), second.tolist()) == ([11, 12, 13, 14, 15], [12, 13, 14, 15, 16])


def test_a_python_float_may_change():
    clipped = compiled(lambda x, c: x.clamp(max=c).square().sum())
    x = torch.tensor([0.5, 1.5, 2.5, 3.5])
    assert [clipped(x, c).item() for c in (1.0, 2.0, 3.0)] == [3.25, 10.5, 17.75]


WRITES = {
    "a shift": lambda x, y: x[1:].copy_(x[:-1] + y[1:]).sum(),
    "a swap": lambda x, y: [(old := x.clone()), x.copy_(y), y.copy_(old)],
    "a transposed view": lambda x, y: x.T.mul_(2) + y,
    "the old value": lambda x, y: (x @ y, x.add_(1) @ y),
    "by position": lambda x, y: x.index_add_(0, torch.arange(5) // 2, y),
    "under windows": lambda x, y: x[2:].copy_(x.unfold(0, 3, 1).sum(-1)) + y[2:],
    "after windows": lambda x, y: (x.unfold(0, 3, 1) * 2, x[1].copy_(y[0]))[0] + x[2:, :, None],
    "one tensor twice": lambda x, y: x.add_(x.flip(0)) * x,
}


@pytest.mark.sampled
@pytest.mark.parametrize("name", WRITES)
def test_writes_reach_the_inputs(name, target):
    ours = torch.randn(2, 5, 5)
    theirs = ours.clone()
    assert_close(compiled(WRITES[name])(*ours), WRITES[name](*theirs))
    assert_close(ours, theirs)


def assert_trains_as_in_eager(function, make, **options):
    results = []
    for each in (compiled(function, **options), function):
        torch.manual_seed(0)
        out = each(*(inputs := make()))
        leaves = [x for x in inputs if x.requires_grad]
        results.append((out, inputs, torch.autograd.grad(out, leaves, torch.randn(out.shape))))
    assert_close(*results, rtol=1e-4, atol=1e-4)


def leaf(*shape):
    return torch.randn(shape, requires_grad=True)


READS = {
    "a row": lambda queue, x: (queue[0] + x).sin(),
    "pairs": lambda queue, x: (x @ queue.T.clone()).softmax(-1),
    "a checkpoint": lambda queue, x: checkpoint(torch.mul, queue[:] * 2, x, use_reentrant=False),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", READS)
def test_the_backward_sees_a_buffer_as_it_was_read(name):
    def step(queue, x):
        out = READS[name](queue, x)
        queue[:3] = x[:3].detach()
        return out

    assert_trains_as_in_eager(step, lambda: (torch.randn(40, 2), leaf(40, 2)))


@pytest.mark.slow
@pytest.mark.parametrize(
    "function", [lambda x, w: x.add_(w).relu_() * 2, lambda x, w: x.mul_(w).sin_() @ w.T]
)
def test_an_input_that_needs_a_gradient_may_be_written(function):
    ours, inputs = compiled(function), (leaf(3, 4), leaf(3, 4))
    outputs = (each(inputs[0] * 1, inputs[1]).sum() for each in (ours, function))
    assert_close(*(torch.autograd.grad(x, inputs) for x in outputs))


@pytest.mark.slow
@pytest.mark.parametrize("dynamic", [False, True])
def test_a_write_reaches_an_input_that_overlaps(dynamic):
    def doubled(a, b):
        return a.mul_(2) + b

    ours = torch.randn(7, 4)
    theirs = ours.clone()
    found = compiled(doubled, dynamic=dynamic)(ours[1:], ours[:-1])
    assert_close((found, ours), (doubled(theirs[1:], theirs[:-1]), theirs))


LAYERS = {
    "a pool": (lambda x: F.adaptive_avg_pool2d(x.permute(0, 3, 1, 2) * 2, 1), [(2, 5, 3, 4)]),
    "a norm of rows": (lambda v, g: torch._weight_norm(v, g, 0), [(3, 4, 5), (3, 1, 1)]),
    "a norm of columns": (lambda v, g: torch._weight_norm(v, g, 2), [(3, 4, 5), (1, 1, 5)]),
    "diagonals": (lambda x: x.diagonal(1, 2, 0) * x.diagonal(-2, -1, 0), [(4, 3, 5)]),
    "a resize": (
        lambda x: F.interpolate(F.max_pool2d(x, 2), scale_factor=2.0, mode="bilinear"),
        [(2, 3, 10, 6)],
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize("name", LAYERS)
def test_common_layers_train_wholly_in_kopt(name, dynamic):
    function, shapes = LAYERS[name]
    assert_trains_as_in_eager(function, lambda: [leaf(*x) for x in shapes], dynamic=dynamic)


def test_floor_division_of_floats_is_eagers():
    sizes = torch.tensor([0, 1e-30, 0.1, 0.3, 1, 3, 7.5, torch.inf, torch.nan])
    b = torch.cat([sizes, -sizes])
    a = b[b.abs() != 1e-30, None]
    assert_close(compiled(lambda a, b: a // b)(a, b), a // b, rtol=1e-6, atol=0, equal_nan=True)


def test_strides_are_eagers():
    x = torch.randn(2, 3, 4, 5).to(memory_format=torch.channels_last)
    assert compiled(lambda x: x.relu() * 2)(x).stride() == (x.relu() * 2).stride()


def test_new_sizes_build_nothing():
    def mixed(x, w):
        return (x @ w).softmax(-1).reshape(-1)[1:] * x.shape[0]

    ours, w = compiled(mixed, dynamic=True), torch.randn(6, 9)
    ours(torch.randn(11, 6), w)
    programs = launches._program.cache_info().misses
    for rows in (12, 9, 6, 70):
        assert_close(ours(x := torch.randn(rows, 6), w), mixed(x, w))
    assert launches._program.cache_info().misses == programs


def test_an_op_that_kopt_lacks_runs_in_torch():
    def mixed(x):
        return torch.special.bessel_j0(x * 2).cummax(0).values + x

    x = torch.randn(9)
    with pytest.warns(UserWarning, match="kopt lacks .*cummax.*bessel_j0") as said:
        assert_close(torch.compile(mixed, backend="kopt")(x), mixed(x))
    assert sum("kopt lacks" in str(each.message) for each in said) == 1
    torch._dynamo.reset()
    with pytest.raises(Exception, match="`strict` forbids"):
        compiled(mixed)(x)


def test_an_unknown_option_is_refused():
    with pytest.raises(Exception, match="strict and explain, not 'fast'"):
        torch.compile(lambda x: x + 1, backend="kopt", options={"fast": True})(torch.ones(2))


def test_a_position_out_of_range_is_an_error():
    for position in (4, -1):
        with pytest.raises(kopt.Error):
            compiled(F.embedding)(torch.tensor([0, position]), torch.ones(4, 3))


@pytest.mark.slow
def test_each_graph_gets_a_page(tmp_path):
    x = torch.randn(5, requires_grad=True)
    options = {"explain": tmp_path / "page.html"}
    torch.compile(lambda x: x.sin().sum(), backend="kopt", options=options)(x).backward()
    assert sorted(each.name for each in tmp_path.iterdir()) == ["page-1.html", "page.html"]


def capped(q, k, v):
    scores = (q @ k.mT / 20).tanh() * 5
    hidden = torch.ones(scores.shape[-2:], dtype=torch.bool).triu(1)
    return scores.masked_fill(hidden, -torch.inf).softmax(-1) @ v


def sigmoid(q, k, v):
    return torch.einsum("hij,hje->hie", torch.einsum("hid,hjd->hij", q, k).sigmoid(), v)


@pytest.mark.parametrize("formula", [pytest.param(capped, marks=pytest.mark.slow), sigmoid])
def test_attention_saves_no_pairs(formula):
    inputs = [torch.randn(2, 301, 16, requires_grad=True) for _ in range(3)]
    out, sizes = saved_by(compiled(formula), *inputs)
    assert max(sizes) == inputs[0].numel()
    seed = torch.randn_like(out)
    found, expected = (torch.autograd.grad(x, inputs, seed) for x in (out, formula(*inputs)))
    assert_close(found, expected, rtol=1e-4, atol=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("optimiser", [torch.optim.SGD, torch.optim.AdamW])
def test_a_model_trains_as_in_eager(optimiser):
    theirs = torch.nn.Sequential(torch.nn.Linear(5, 9), torch.nn.GELU(), torch.nn.Linear(9, 2))
    ours, x = copy.deepcopy(theirs), torch.randn(7, 5)
    for model, wrap in ((theirs, lambda f: f), (ours, compiled)):
        own = optimiser(model.parameters(), lr=0.1)
        forward, step = wrap(model), wrap(own.step)
        for _ in range(3):
            own.zero_grad()
            forward(x).square().mean().backward()
            step()
    assert_close(ours.state_dict(), theirs.state_dict())


@pytest.mark.slow
def test_autocast():
    model, x = torch.nn.Sequential(torch.nn.Linear(20, 9), torch.nn.Softmax(1)), torch.randn(7, 20)
    with torch.autocast("cpu", torch.bfloat16):
        assert_close(compiled(model)(x), model(x))


def saved_by(function, *inputs):
    sizes = []
    hooks = (lambda x: sizes.append(x.numel()) or x), (lambda x: x)
    with torch.autograd.graph.saved_tensors_hooks(*hooks):
        return function(*inputs), sizes


@pytest.mark.slow
def test_the_backward_keeps_a_decision_about_a_window_of_pairs():
    def gated(a, b, w):
        scores = a @ b.T
        return torch.where(scores[:, 0] >= scores.amax(1), w, 0.0)

    keys, w = torch.randn(1100, 64), torch.ones(1100, requires_grad=True)
    compiled(gated)(keys[:1] + torch.randn(1100, 64) / 10, keys, w).sum().backward()
    assert w.grad.all()


def test_a_checkpoint_saves_only_its_inputs():
    def wide(x, w):
        return checkpoint(lambda x: (x @ w).tanh() @ w.T, x, use_reentrant=False).sin()

    inputs = [torch.randn(shape).div(9).requires_grad_() for shape in ((30, 20), (20, 50))]
    out, sizes = saved_by(compiled(wide), *inputs)
    assert 30 * 50 not in sizes
    assert_close(*(torch.autograd.grad(x.sum(), inputs) for x in (out, wide(*inputs))))


def layers(x, weights, caches, at):
    """Each writes a row of its cache, and all share a mask."""
    places = torch.arange(caches[0].shape[0])
    hidden = places > at[:, None]
    for weight, cache in zip(weights, caches, strict=True):
        cache[at] = x @ weight
        x = x + (x @ cache.T).masked_fill(hidden, -torch.inf).softmax(-1) @ cache
    return x


@pytest.mark.sampled
@pytest.mark.parametrize("dynamic", [False, True])
def test_equal_layers_are_lowered_once(dynamic, target):
    programs = []
    for count in (5, 8):
        torch._dynamo.reset()
        x, weights, at = torch.randn(2, 6), torch.randn(count, 6, 6) / 9, torch.tensor([3, 4])
        ours, theirs = ([each.clone() for each in weights[:, :1].repeat(1, 7, 1)] for _ in range(2))
        found = compiled(layers, dynamic=dynamic)(x, [w.clone() for w in weights], ours, at)
        assert_close((found, ours), (layers(x, weights, theirs, at), theirs))
        programs.append(launches._program.cache_info().misses)
    assert programs[0] == programs[1]


@pytest.mark.slow
def test_a_fault_in_a_later_layer_names_its_line():
    def chained(at, tables):
        for table in tables:
            at = table[at].cumsum(0).sort().values.cumsum(0) % 3
        return at

    tables = [torch.arange(3) for _ in range(6)]
    ours, at = compiled(chained), torch.tensor([2, 1, 0, 2])
    assert_close(ours(at, tables), chained(at, tables))
    with pytest.raises(kopt.Error, match=r"table\[at\]"):
        ours(at, [*tables[:4], torch.arange(1), tables[5]])


@pytest.mark.slow
@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize("dropout", [0, 0.3])
def test_a_softmax_needs_no_pass_for_its_own_gradient(dropout, dynamic):
    def attention(q, k, v):
        return F.dropout((q @ k.mT).softmax(-1), dropout) @ v

    inputs, results = [torch.randn(2, 3, 301, 16, requires_grad=True) for _ in range(3)], []
    for function in (compiled(attention, dynamic=dynamic), attention):
        torch.manual_seed(1)
        out, sizes = saved_by(function, *inputs)
        results.append((torch.autograd.grad(out.sum() + out[0].square().sum(), inputs), sizes))
    assert_close(results[0][0], results[1][0], rtol=1e-4, atol=1e-3)
    assert results[0][1].count(inputs[0].numel()) == 4


@pytest.mark.slow
def test_a_terminal_is_shown_progress():
    script = "import time, kopt.dynamo as d\nwith d._showing_progress(): time.sleep(3.5)"
    ours, theirs = os.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    subprocess.run([sys.executable, "-c", script], stderr=theirs, check=True)
    assert b"kopt is compiling" in os.read(ours, 999)

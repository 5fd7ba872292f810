"""Whole models train as they do in eager torch."""

import re
import runpy
from itertools import islice, pairwise
from pathlib import Path

import pytest
import torch
from support.small_models import RIGHT, TOKENS, build
from torch.testing import assert_close

import kopt
from kopt import ops

EXAMPLE = Path(__file__).parents[3] / "examples" / "train.py"
ENDS = [0, 7, 8, 19]
POSITIONS = torch.cat([torch.arange(stop - start) for start, stop in pairwise(ENDS)])[None]

pytestmark = pytest.mark.slow


def step(model, run=None, **inputs):
    """The output, and the gradient of each parameter that has one."""
    output = (model if run is None else run)(**inputs, use_cache=False)[0]
    if (mask := inputs.get("attention_mask")) is not None and "decoder_input_ids" not in inputs:
        output = output * mask[..., None]  # Padding may see no key, where "eager" sees all.
    cotangent = torch.randn(output.shape, generator=torch.Generator().manual_seed(1))
    model.zero_grad()
    output.backward(cotangent)
    gradients = {name: x.grad for name, x in model.named_parameters() if x.grad is not None}
    return {"output": output.detach(), **gradients}


def assert_same(actual, expected):
    """A gradient that is 0 in exact arithmetic, as a key's bias has, is only rounding errors."""
    assert actual.keys() == expected.keys()
    noise = 1e-6 * max(x.abs().max().item() for x in expected.values())
    for name, exact in expected.items():
        limit = 1e-4 * exact.abs().max().item() + noise
        assert_close({name: actual[name]}, {name: exact}, rtol=0, atol=limit)


def inputs_of(kind, mask):
    decoder = {"decoder_input_ids": TOKENS.flip(0)[:, :11]} if kind == "t5" else {}
    return {"input_ids": TOKENS, "attention_mask": mask, **decoder}


@pytest.mark.parametrize("kind", ["llama", "bert", "gpt2", "t5", "gemma2", "gpt_oss"])
def test_gradients_are_those_of_eager(kind):
    ours, theirs = build(kind), build(kind, "eager")
    for inputs in (inputs_of(kind, None), inputs_of(kind, RIGHT)):
        assert_same(step(ours, **inputs), step(theirs, **inputs))


@pytest.mark.parametrize(
    ("kind", "backend"),
    [("llama", "inductor"), ("t5", "aot_eager"), ("gemma2", "aot_eager"), ("gpt_oss", "aot_eager")],
)
def test_gradients_under_torch_compile(kind, backend):
    ours, inputs = build(kind), inputs_of(kind, RIGHT)
    compiled = torch.compile(ours, backend=backend, fullgraph=True)
    assert_same(step(ours, compiled, **inputs), step(build(kind, "eager"), **inputs))


def test_dropout_follows_torchs_generator():
    model, inputs = build("llama", attention_dropout=0.5), inputs_of("llama", None)
    still = step(model, **inputs)
    model.train()

    def from_seed(run=None):
        torch.manual_seed(5)
        return [step(model, run, **inputs) for _ in range(2)]

    first, second = from_seed()
    assert not any(torch.allclose(first["output"], x["output"], atol=0.1) for x in (still, second))
    compiled = from_seed(torch.compile(model, backend="aot_eager", fullgraph=True))
    model.activation_checkpointing_enable()
    for steps in (compiled, from_seed()):
        assert_same(steps[0], first)
        assert_same(steps[1], second)


@pytest.mark.parametrize("kind", ["llama", "gemma2"])
@pytest.mark.parametrize("is_compiled", [False, True])
def test_packed_sequences_do_not_see_each_other(kind, is_compiled):
    ours, theirs = build(kind), build(kind, "eager")
    run = torch.compile(ours, backend="aot_eager", fullgraph=True) if is_compiled else ours
    packed = {"input_ids": TOKENS[:1], "position_ids": POSITIONS}
    expected = step(theirs, **packed)
    apart = [theirs(TOKENS[:1, start:stop]).logits for start, stop in pairwise(ENDS)]
    assert_close(expected["output"], torch.cat(apart, 1), rtol=1e-4, atol=1e-4)
    assert_same(step(ours, run, **packed), expected)
    # With a mask, positions no longer say where sequences end.
    ends = {"cu_seq_lens_q": torch.tensor(ENDS).int(), "attention_mask": RIGHT[:1]}
    assert_same(step(ours, run, **packed, **ends), expected)


def test_the_example_has_the_loss_curve_of_eager_torch():
    names, text = runpy.run_path(str(EXAMPLE)), Path(re.__file__).read_bytes()
    ours = kopt.compile(names["fading_attention"]), ops.linear_cross_entropy
    theirs = names["attention_in_torch"], names["loss_in_torch"]
    actual, expected = (list(islice(names["train"](text, *each), 20)) for each in (ours, theirs))
    assert_close(actual, expected, rtol=1e-5, atol=0)
    assert actual[-1] < actual[0] - 1


def test_the_example_reports_its_progress(capsys):
    runpy.run_path(str(EXAMPLE))["main"](["--steps", "3", "--compare"])
    lines = re.findall(r"step +(\d): loss (\S+) in kopt, (\S+) in torch", capsys.readouterr().out)
    assert [number for number, *_ in lines] == ["1", "3"]
    assert all(float(ours) == pytest.approx(float(theirs), abs=2e-4) for _, ours, theirs in lines)

"""`use_recurrences` against the PyTorch that `transformers` has, on tiny random models."""

import sys

import pytest
import torch
import transformers

import kopt
from kopt.transformers import use_recurrences

SMALL = {"vocab_size": 50, "hidden_size": 32, "num_hidden_layers": 2}
CONFIGS = {
    "mamba": lambda: transformers.MambaConfig(**SMALL, state_size=8, initializer_range=0.5),
    "qwen3_next": lambda: transformers.Qwen3NextConfig(
        **SMALL,
        layer_types=["linear_attention", "full_attention"],
        intermediate_size=32,
        num_attention_heads=2,
        num_key_value_heads=1,
        head_dim=16,
        linear_key_head_dim=16,
        linear_value_head_dim=24,
        linear_num_key_heads=1,
        linear_num_value_heads=2,
        mlp_only_layers=[0, 1],
        initializer_range=0.2,
    ),
}
TOKENS = torch.arange(2 * 37).view(2, 37) * 7 % 50


def build(kind):
    torch.manual_seed(0)
    return transformers.AutoModelForCausalLM.from_config(CONFIGS[kind]()).eval()


def logits_and_gradients(model):
    out = model(TOKENS, labels=TOKENS, use_cache=False)
    return out.logits, torch.autograd.grad(out.loss, [*model.parameters()])


@pytest.mark.slow
@pytest.mark.sampled
@pytest.mark.parametrize("is_compiled", [False, True])
@pytest.mark.parametrize("kind", CONFIGS)
def test_training_is_as_in_torch(kind, is_compiled):
    expected = logits_and_gradients(model := build(kind))
    run = torch.compile(model, backend="aot_eager") if is_compiled else model
    with use_recurrences(model):
        torch.testing.assert_close(logits_and_gradients(run), expected, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("kind", CONFIGS)
@pytest.mark.slow
def test_generation_hands_the_state_on(kind):
    model, options = build(kind), {"output_logits": True, "return_dict_in_generate": True}
    code, options = sys.modules[type(model).__module__], options | {"max_new_tokens": 4}
    before, expected = dict(vars(code)), model.generate(TOKENS, **options).logits
    with use_recurrences(model), torch.profiler.profile() as profile:
        ours = model.generate(TOKENS, **options).logits
    torch.testing.assert_close(ours, expected, rtol=1e-3, atol=1e-4)
    assert any(event.name.startswith("kopt::") for event in profile.events())
    assert vars(code) == before


def test_a_model_with_none_is_refused():
    with pytest.raises(kopt.Error, match="Linear has no gated delta rule"):
        use_recurrences(torch.nn.Linear(2, 2))

"""`attn_implementation="kopt"` against `sdpa` and `eager`, on tiny models with random weights."""

import pytest
import torch
from support.hugging_face import load_model
from support.small_models import PADDINGS, RIGHT, TOKENS, build

import kopt


@pytest.fixture(autouse=True)
def _inference():
    with torch.no_grad():
        yield


@pytest.mark.parametrize("kind", ["llama", "mistral", "gpt2", "bert", "t5"])
@pytest.mark.sampled
def test_outputs_are_those_of_sdpa(kind, monkeypatch):
    ours, theirs = build(kind), build(kind, "sdpa")
    for mask in PADDINGS.values():
        inputs = {"input_ids": TOKENS, "attention_mask": mask}
        inputs |= {"decoder_input_ids": TOKENS.flip(0)} if kind == "t5" else {}
        expected = theirs(**inputs)[0]
        with monkeypatch.context() as patch:
            patch.delattr(torch.nn.functional, "scaled_dot_product_attention")
            torch.testing.assert_close(ours(**inputs)[0], expected, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("cache", ["dynamic", "static"])
@pytest.mark.parametrize("kind", ["llama", "mistral"])
@pytest.mark.sampled
def test_generation_from_a_saved_model(kind, cache, tmp_path):
    build(kind, "sdpa").save_pretrained(tmp_path)
    ours, theirs = (load_model(tmp_path, attn_implementation=name) for name in ("kopt", "sdpa"))
    for padding in ("none", "left"):
        options = {"max_new_tokens": 6, "cache_implementation": cache, "pad_token_id": 0}
        options |= {"output_logits": True, "return_dict_in_generate": True}
        a, b = (
            model.generate(TOKENS, attention_mask=PADDINGS[padding], **options)
            for model in (ours, theirs)
        )
        assert torch.equal(a.sequences, b.sequences)
        torch.testing.assert_close(a.logits, b.logits, rtol=1e-4, atol=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["gemma2", "gpt_oss"])
def test_generation_with_soft_caps_and_sinks(kind):
    options = {"max_new_tokens": 4, "pad_token_id": 0, "attention_mask": PADDINGS["left"]}
    options |= {"output_logits": True, "return_dict_in_generate": True}
    a, b = (build(kind, name).generate(TOKENS, **options).logits for name in ("kopt", "eager"))
    torch.testing.assert_close(a, b, rtol=1e-4, atol=1e-4)


def test_a_model_that_drops_queries_unless_it_is_told_of_sdpa():
    ours, theirs = build("gemma4_text"), build("gemma4_text", "eager")
    a, b = (model(TOKENS, logits_to_keep=3).logits for model in (ours, theirs))
    torch.testing.assert_close(a, b, rtol=1e-4, atol=1e-4)
    options = {"max_new_tokens": 2, "cache_implementation": "static", "pad_token_id": 0}
    options |= {"output_logits": True, "return_dict_in_generate": True}
    a, b = (model.generate(TOKENS, **options).logits for model in (ours, theirs))
    torch.testing.assert_close(a, b, rtol=1e-4, atol=1e-4)


def test_other_models_get_no_mask_for_an_unpadded_prompt(monkeypatch):
    calls, attend = [], kopt.ops.attention
    monkeypatch.setattr(kopt.ops, "attention", lambda *x, **y: calls.append(y) or attend(*x, **y))
    build("llama")(TOKENS)
    assert [(call["mask"], call["causal"]) for call in calls] == [(None, True)] * 2


def test_a_model_compiles_as_one_graph():
    model, inputs = build("llama"), {"attention_mask": RIGHT, "use_cache": False}
    traced = torch.compile(model, backend="eager", fullgraph=True)
    torch.testing.assert_close(traced(TOKENS, **inputs).logits, model(TOKENS, **inputs).logits)


def packed_after_a_prompt(model):
    cache = model(TOKENS).cache
    model(TOKENS, cache=cache, cu_seq_lens_q=torch.tensor([0, 7, TOKENS.numel()]))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: build("llama")(TOKENS, output_attentions=True), "output_attentions"),
        (lambda: build("llama")(TOKENS, head_mask=torch.ones(4)), "a head mask"),
        (lambda: packed_after_a_prompt(build("llama")), "packed sequences with a cache"),
        (lambda: build("bloom")(TOKENS), "bloom models"),
        (lambda: build("gemma4_audio")(torch.ones(1, 16, 128)), "gemma4_audio models"),
    ],
)
def test_what_cannot_be_honoured_is_refused(call, cause):
    with pytest.raises(kopt.Error, match=cause):
        call()

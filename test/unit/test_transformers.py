"""`attn_implementation="kopt"` against `sdpa`, on tiny models with random weights."""

import pytest
import torch
from hugging_face import AutoConfig, AutoModel, AutoModelForCausalLM, load_model

import kopt
import kopt.transformers

SMALL = {"vocab_size": 99, "hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4}
DECODER = SMALL | {"intermediate_size": 48, "num_key_value_heads": 2, "initializer_range": 0.3}
MODELS = {
    "llama": DECODER,
    "mistral": DECODER | {"sliding_window": 5},
    "gpt2": SMALL | {"initializer_range": 0.3, "bos_token_id": 1, "eos_token_id": 2},
    "bert": SMALL | {"intermediate_size": 48, "initializer_range": 0.3},
    "t5": SMALL | {"d_kv": 8, "d_ff": 48},
    "gemma2": DECODER | {"head_dim": 8},
    "bloom": SMALL,
    "gemma4_text": DECODER
    | {"num_hidden_layers": 4, "num_kv_shared_layers": 2, "head_dim": 8, "global_head_dim": 8}
    | {"layer_types": ["sliding_attention", "full_attention"] * 2}
    | {"vocab_size_per_layer_input": 99, "hidden_size_per_layer_input": 8},
    "gemma4_audio": {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 4},
}
TOKENS = torch.randint(3, 99, (3, 19), generator=torch.Generator().manual_seed(0))
RIGHT = (torch.arange(19) < torch.tensor([[19], [11], [2]])).long()
PADDINGS = {"none": torch.ones_like(RIGHT), "right": RIGHT, "left": RIGHT.flip(1)}


@pytest.fixture(autouse=True)
def _inference():
    kopt.transformers.register()
    with torch.no_grad():
        yield


def build(kind, attention="kopt", **changes):
    torch.manual_seed(0)
    config = AutoConfig.for_model(kind, **MODELS[kind], **changes)
    auto = AutoModel if kind in ("bert", "t5", "gemma4_audio") else AutoModelForCausalLM
    return auto.from_config(config, attn_implementation=attention).eval()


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


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: build("llama", attention_dropout=0.1).train()(TOKENS), "no dropout"),
        (lambda: torch.enable_grad()(build("llama"))(TOKENS), "needs a gradient"),
        (lambda: build("llama")(TOKENS, output_attentions=True), "output_attentions"),
        (lambda: build("llama")(TOKENS, softcap=50.0), "soft cap"),
        (lambda: build("gemma2")(TOKENS), "gemma2 models"),
        (lambda: build("bloom")(TOKENS), "bloom models"),
        (lambda: build("gemma4_audio")(torch.ones(1, 16, 128)), "gemma4_audio models"),
    ],
)
def test_what_cannot_be_honoured_is_refused(call, cause):
    with pytest.raises(kopt.Error, match=cause):
        call()

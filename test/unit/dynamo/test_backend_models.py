import copy

import pytest
import torch
from support.hugging_face import transformers
from torch.testing import assert_close

pytestmark = pytest.mark.slow

SMALL = {
    "hidden_size": 32,
    "num_attention_heads": 2,
    "num_hidden_layers": 1,
    "intermediate_size": 48,
    "vocab_size": 50,
}
DECODER = SMALL | {"num_key_value_heads": 1, "head_dim": 16, "pad_token_id": 0}
MODELS = {
    "BertForMaskedLM": SMALL,
    "GPT2LMHeadModel": {"n_embd": 32, "n_head": 2, "n_layer": 1, "vocab_size": 50},
    "LlamaForCausalLM": DECODER,
    "Gemma2ForCausalLM": DECODER,
    "T5ForConditionalGeneration": {
        "d_model": 32,
        "d_kv": 16,
        "d_ff": 48,
        "num_layers": 1,
        "num_heads": 2,
        "vocab_size": 50,
        "decoder_start_token_id": 0,
    },
    "ViTForImageClassification": SMALL | {"image_size": 32, "patch_size": 8},
    "ResNetForImageClassification": {
        "embedding_size": 8,
        "hidden_sizes": [8, 16],
        "depths": [1, 1],
    },
}


def built(name):
    torch._dynamo.reset()
    torch.manual_seed(0)
    kind = getattr(transformers, name)
    return kind(kind.config_class(**MODELS[name]))


@pytest.mark.parametrize("name", MODELS)
def test_outputs_gradients_and_buffers_are_eagers(name):
    theirs = built(name).train()
    ours, tokens = copy.deepcopy(theirs), torch.randint(1, 50, (2, 9))
    mask = torch.arange(9) < torch.tensor([[9], [6]])
    inputs = {"input_ids": tokens, "labels": tokens, "attention_mask": mask.long()}
    if "Image" in name:
        inputs = {"pixel_values": torch.randn(2, 3, 32, 32), "labels": torch.tensor([0, 1])}
    results = []
    for model in (torch.compile(ours, backend="kopt", options={"strict": True}), theirs):
        torch.manual_seed(1)
        (out := model(**inputs)).loss.backward()
        results.append([out.logits, *model.buffers(), *(x.grad for x in model.parameters())])
    assert_close(*results, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("kind", ["static", "dynamic"])
def test_generating_with_a_cache(kind):
    model, prompt = built("LlamaForCausalLM").eval(), torch.tensor([[5, 6, 7]])
    options = {"max_new_tokens": 5, "output_logits": True, "return_dict_in_generate": True}
    expected = model.generate(prompt, cache_implementation=kind, **options).logits
    model.forward = torch.compile(model.forward, backend="kopt", options={"strict": True})
    assert_close(model.generate(prompt, cache_implementation=kind, **options).logits, expected)


CAUSAL = torch.ones(9, 9, dtype=torch.bool).triu(1)
PADDING = torch.arange(9) >= torch.tensor([[9], [6]])


@pytest.mark.parametrize(
    ("options", "masks"),
    [
        ({}, ()),
        ({"norm_first": True, "activation": "gelu"}, (None, PADDING)),
        ({"layer_norm_eps": 0.1}, (CAUSAL, PADDING)),
    ],
)
@torch.no_grad()
def test_torchs_fused_encoder_layer(options, masks):
    layer = randomized(torch.nn.TransformerEncoderLayer(16, 2, 24, batch_first=True, **options))
    assert_decomposed("_transformer_encoder_layer_fwd", layer, torch.randn(2, 9, 16), *masks)


@pytest.mark.parametrize(
    "options",
    [
        {"need_weights": False, "attn_mask": CAUSAL},
        {"key_padding_mask": PADDING},
        {"average_attn_weights": False},
    ],
)
@torch.no_grad()
def test_torchs_fused_attention(options):
    layer = randomized(torch.nn.MultiheadAttention(16, 2, batch_first=True))
    x = torch.randn(2, 9, 16)
    assert_decomposed("_native_multi_head_attention", lambda x: layer(x, x, x, **options), x)


def randomized(layer):
    torch._dynamo.reset()
    torch.manual_seed(0)
    for parameter in layer.parameters():
        parameter.normal_(std=0.3)
    return layer.eval()


def assert_decomposed(op, function, *inputs):
    with torch.profiler.profile() as eager:
        expected = function(*inputs)
    assert f"aten::{op}" in {event.name for event in eager.events()}
    compiled = torch.compile(function, backend="kopt", fullgraph=True, options={"strict": True})
    assert_close(compiled(*inputs), expected)

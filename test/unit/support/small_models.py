"""Tiny models of `transformers` with random weights, and their inputs."""

import torch

import kopt.transformers
from support.hugging_face import AutoConfig, AutoModel, AutoModelForCausalLM

SMALL = {"vocab_size": 99, "hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4}
DECODER = SMALL | {"intermediate_size": 48, "num_key_value_heads": 2, "initializer_range": 0.3}
MODELS = {
    "llama": DECODER,
    "mistral": DECODER | {"sliding_window": 5},
    "gpt2": SMALL | {"initializer_range": 0.3, "bos_token_id": 1, "eos_token_id": 2},
    "bert": SMALL | {"intermediate_size": 48, "initializer_range": 0.3},
    "t5": SMALL | {"d_kv": 8, "d_ff": 48},
    "gemma2": DECODER
    | {
        "head_dim": 8,
        "sliding_window": 5,
        "query_pre_attn_scalar": 8,
        "attn_logit_softcapping": 2.0,
    },
    "gpt_oss": DECODER
    | {"head_dim": 8, "sliding_window": 5, "num_local_experts": 2, "num_experts_per_tok": 2},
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


def build(kind, attention="kopt", **changes):
    kopt.transformers.register()
    torch.manual_seed(0)
    config = AutoConfig.for_model(kind, **MODELS[kind], **changes)
    auto = AutoModel if kind in ("bert", "t5", "gemma4_audio") else AutoModelForCausalLM
    return auto.from_config(config, attn_implementation=attention).eval()

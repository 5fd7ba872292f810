"""Reading a model for llama.py: a folder as `transformers` saves it, or a GGUF file."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator
from functools import lru_cache
from math import ceil, floor, log, pi
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from huggingface_hub import snapshot_download
from ml_dtypes import bfloat16
from safetensors import safe_open
from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers, processors

from kopt import ops

Weights = Iterator[tuple[str, Any]]

GGUF_NAMES = {
    "token_embd": "model.embed_tokens",
    "output_norm": "model.norm",
    "output": "lm_head",
    "blk": "model.layers",
    "attn_norm": "input_layernorm",
    "ffn_norm": "post_attention_layernorm",
    "attn_output": "self_attn.o_proj",
    **{f"attn_{name}": f"self_attn.{name}_proj" for name in "qkv"},
    **{f"ffn_{name}": f"mlp.{name}_proj" for name in ("gate", "up", "down")},
}
LLAMA_3_WORDS = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
SPLITTERS = {
    "gpt-2": [pre_tokenizers.ByteLevel(False)],
    "smollm": [pre_tokenizers.Digits(individual_digits=True), pre_tokenizers.ByteLevel(False)],
    "llama-bpe": [
        pre_tokenizers.Split(Regex(LLAMA_3_WORDS), "isolated"),
        pre_tokenizers.ByteLevel(False, use_regex=False),
    ],
}


def read_json(path: Path) -> dict[str, Any]:
    return json.loads(path.read_bytes())


def weight_files(folder: Path) -> list[str]:
    """Those that `transformers` reads. Others beside them may be stale, or of another precision."""
    index = folder / "model.safetensors.index.json"
    if (folder / "model.safetensors").exists() or not index.exists():
        return ["model.safetensors"]
    return sorted(set(read_json(index)["weight_map"].values()))


def find_model(name: str) -> Path:
    if Path(name).exists() or name.lower().endswith(".gguf"):
        return Path(name)
    folder = Path(snapshot_download(name, allow_patterns=["*.json", "model.safetensors"]))
    return Path(snapshot_download(name, allow_patterns=["*.json", *weight_files(folder)]))


def scaled_rates(rope: dict[str, Any], depth: int) -> tuple[np.ndarray, float]:
    """The angle that each pair of a head turns by for a token, and a factor for the result."""
    base, kind = rope["rope_theta"], rope.get("rope_type", rope.get("type", "default"))
    rates = 1 / np.float32(base) ** (np.arange(0, depth, 2, dtype=np.float32) / depth)
    factor, trained = rope.get("factor") or 1, rope["original_max_position_embeddings"]
    if kind in ("default", "none", "linear"):
        return rates / np.float32(factor if kind == "linear" else 1), 1
    if kind == "llama3":
        low, high = rope["low_freq_factor"], rope["high_freq_factor"]
        kept, gain = (trained * rates / (2 * pi) - low) / (high - low), 1
    elif kind == "yarn" and not rope.get("mscale") and rope.get("truncate", True):
        turns = rope.get("beta_fast") or 32, rope.get("beta_slow") or 1
        low, high = (depth * log(trained / (2 * pi * each)) / (2 * log(base)) for each in turns)
        low, high = max(floor(low), 0), min(ceil(high), depth - 1)
        kept = 1 - (np.arange(depth // 2) - low) / (high - low or 0.001)
        gain = rope.get("attention_factor") or 1 + 0.1 * log(max(factor, 1))
    else:
        raise ValueError(f"this example has no such {kind} scaling of positions")
    kept = np.clip(kept, 0, 1)
    return np.asarray(rates * kept + rates / factor * (1 - kept), np.float32), gain


def read_folder(folder: Path) -> tuple[dict[str, Any], Weights, np.ndarray]:
    config = read_json(folder / "config.json")
    if (config.get("model_type"), config.get("hidden_act")) != ("llama", "silu"):
        raise ValueError(f"{folder} is no Llama model with SiLU")
    if config.get("quantization_config") is not None:
        raise ValueError(f"{folder} has a quantization_config, which this example cannot read")
    files = [safe_open(folder / name, "numpy") for name in weight_files(folder)]
    homes = {name: file for file in files for name in file.keys()}  # noqa: SIM118
    if "lm_head.weight" not in homes and not config.get("tie_word_embeddings"):
        raise ValueError(f"{folder} has no lm_head.weight, and does not tie it")
    heads = config["num_attention_heads"]
    config["num_key_value_heads"] = config.get("num_key_value_heads") or heads
    rope = {"rope_theta": config.get("rope_theta", 10_000)}
    rope["original_max_position_embeddings"] = config.get("max_position_embeddings", 2048)
    rope |= config.get("rope_scaling") or config.get("rope_parameters") or {}
    rates, gain = scaled_rates(rope, config.get("head_dim") or config["hidden_size"] // heads)
    return config | {"rope_gain": gain}, ((n, x.get_tensor(n)) for n, x in homes.items()), rates


@lru_cache(1)
def open_gguf(path: Path) -> tuple[dict[str, Any], dict[str, gguf.ReaderTensor]]:
    try:
        reader = gguf.GGUFReader(path)
        fields = {name: field.contents() for name, field in reader.fields.items()}
    except (ValueError, IndexError) as error:
        raise ValueError(f"{path} is no whole GGUF file: {error}") from None
    if fields.get("general.architecture") != "llama" or fields.get("llama.expert_count"):
        raise ValueError(f"{path} is no Llama model")
    if fields.get("split.count", 1) > 1:
        raise ValueError(f"{path} is one of several parts: merge them with llama-gguf-split")
    return fields, {tensor.name: tensor for tensor in reader.tensors}


def gguf_weight(tensor: gguf.ReaderTensor, depth: int) -> Any:
    data, kind = tensor.data, tensor.tensor_type.name.lower()
    if "attn_q." in tensor.name or "attn_k." in tensor.name:  # GGUF interleaves a head's halves.
        data = data.reshape(-1, depth // 2, 2, *data.shape[1:]).swapaxes(1, 2).reshape(data.shape)
    if kind in ("q8_0", "q4_0", "q4_k"):
        return ops.Quantized.from_blocks(data, kind)
    if kind in ("f32", "f16", "bf16"):
        return data.view(bfloat16) if kind == "bf16" else data
    return gguf.dequantize(data, tensor.tensor_type)


def read_gguf(path: Path) -> tuple[dict[str, Any], Weights, np.ndarray]:
    fields, tensors = open_gguf(path)
    own = {name.removeprefix("llama."): value for name, value in fields.items()}
    heads = own["attention.head_count"]
    depth = own.get("attention.key_length") or own["embedding_length"] // heads
    rope = {
        "rope_theta": own.get("rope.freq_base", 10_000),
        "rope_type": own.get("rope.scaling.type", "linear"),
        "factor": own.get("rope.scaling.factor"),
        "original_max_position_embeddings": own.get("rope.scaling.original_context_length")
        or own.get("context_length"),
    }
    rates, gain = scaled_rates(rope, depth)
    rates = rates / tensors["rope_freqs.weight"].data if "rope_freqs.weight" in tensors else rates
    config = {
        "num_hidden_layers": own["block_count"],
        "num_key_value_heads": own.get("attention.head_count_kv", heads),
        "rms_norm_eps": own["attention.layer_norm_rms_epsilon"],
        "rope_gain": gain,
    }
    kinds = {each.tensor_type.name for each in tensors.values()}
    if others := sorted(kinds - {"Q8_0", "Q4_0", "Q4_K", "F32", "F16", "BF16"}):
        print(f"note: tensors of {' and '.join(others)} are held as f32", file=sys.stderr)
    named = (
        (".".join(GGUF_NAMES.get(part, part) for part in name.split(".")), gguf_weight(each, depth))
        for name, each in tensors.items()
    )
    return config, named, rates


def read_model(path: Path) -> tuple[dict[str, Any], Weights, np.ndarray]:
    """Its settings, its weights by their names in `transformers`, and its rates of rotation."""
    return read_folder(path) if path.is_dir() else read_gguf(path)


def gguf_tokenizer(path: Path) -> tuple[Tokenizer, list[int]]:
    own = {name.removeprefix("tokenizer.ggml."): x for name, x in open_gguf(path)[0].items()}
    if own.get("model") != "gpt2" or own.get("pre") not in SPLITTERS:
        kind = f"{own.get('model')}, {own.get('pre')}"
        raise ValueError(
            f"this example cannot build the tokenizer of {path} ({kind}): pass --tokenizer"
        )
    words, merges = own["tokens"], [tuple(each.split(" ")) for each in own["merges"]]
    vocabulary = {word: number for number, word in enumerate(words)}
    tokenizer = Tokenizer(models.BPE(vocabulary, merges, ignore_merges=own["pre"] == "llama-bpe"))
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(SPLITTERS[own["pre"]])
    tokenizer.decoder, kinds = decoders.ByteLevel(), zip(words, own["token_type"], strict=True)
    tokenizer.add_special_tokens([word for word, kind in kinds if kind == gguf.TokenType.CONTROL])
    if own.get("add_bos_token", own["pre"] == "llama-bpe"):
        first = words[own["bos_token_id"]], own["bos_token_id"]
        tokenizer.post_processor = processors.TemplateProcessing(
            f"{first[0]} $A", special_tokens=[first]
        )
    return tokenizer, [own[name] for name in ("eos_token_id", "eot_token_id") if name in own]


def read_tokenizer(path: Path) -> tuple[Tokenizer, list[int]]:
    """With the tokens that end a text."""
    if not path.is_dir():
        return gguf_tokenizer(path)
    tokenizer = Tokenizer.from_str((path / "tokenizer.json").read_text("utf-8-sig"))
    for file in (path / "generation_config.json", path / "config.json"):
        if file.exists() and (ends := read_json(file).get("eos_token_id")) is not None:
            return tokenizer, np.ravel(ends).tolist()
    return tokenizer, []

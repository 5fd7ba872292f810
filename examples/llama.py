"""A Llama-style language model on lazy tensors. It needs the extra `llama`.

python examples/llama.py "The capital of France is" [--model NAME_OR_FOLDER]
"""

from __future__ import annotations

import argparse
import json
from collections.abc import Iterator, Sequence
from itertools import islice, takewhile
from pathlib import Path
from typing import Any

import numpy as np
from huggingface_hub import snapshot_download
from safetensors import safe_open
from tokenizers import Tokenizer
from tokenizers.decoders import DecodeStream

import kopt
from kopt import Tensor, Variable, ops

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def read_json(path: Path) -> dict[str, Any]:
    return json.loads(path.read_text("utf-8"))


def weight_files(folder: Path) -> list[str]:
    """Those that `transformers` reads. Others beside them may be stale, or of another precision."""
    index = folder / "model.safetensors.index.json"
    if (folder / "model.safetensors").exists() or not index.exists():
        return ["model.safetensors"]
    return sorted(set(read_json(index)["weight_map"].values()))


def find_model(name: str) -> Path:
    if Path(name).is_dir():
        return Path(name)
    folder = Path(snapshot_download(name, allow_patterns=["*.json", "model.safetensors"]))
    return Path(snapshot_download(name, allow_patterns=["*.json", *weight_files(folder)]))


def load_weights(folder: Path, dtype: Any) -> dict[str, Tensor]:
    weights: dict[str, Tensor] = {}
    for path in weight_files(folder):
        with safe_open(folder / path, "numpy") as file:
            weights |= {name: Tensor(file.get_tensor(name), dtype) for name in file.keys()}  # noqa: SIM118
    return weights


def end_tokens(folder: Path) -> list[int]:
    for path in (folder / "generation_config.json", folder / "config.json"):
        if path.exists() and (ends := read_json(path).get("eos_token_id")) is not None:
            return np.ravel(ends).tolist()
    return []


def rotations(config: dict[str, Any], context: int, depth: int) -> Tensor:
    """For each position, the factors of a head's two halves, and those of the swapped halves."""
    rope = config.get("rope_scaling") or config.get("rope_parameters") or {}
    if (kind := rope.get("rope_type", rope.get("type", "default"))) != "default":
        raise ValueError(f"this example has no {kind} scaling of positions")
    base = rope.get("rope_theta", config.get("rope_theta", 10_000))
    rates = 1 / np.float32(base) ** (np.arange(0, depth, 2, dtype=np.float32) / depth)
    angles = np.arange(context, dtype=np.float32)[:, None, None, None] * rates
    return Tensor([np.cos(angles) * [[1], [1]], np.sin(angles) * [[-1], [1]]])


class Llama:
    """One sequence, computed in f32. The weights stay as they are stored, unless `dtype` is set."""

    def __init__(self, folder: Path, context: int = 2048, dtype: Any = None) -> None:
        self.config = config = read_json(folder / "config.json")
        if (config["model_type"], config["hidden_act"]) != ("llama", "silu"):
            raise ValueError(f"{folder} is no Llama model with SiLU")
        if config.get("quantization_config") is not None:
            raise ValueError(f"{folder} has a quantization_config, which this example cannot read")
        self.weights, self.context = load_weights(folder, dtype), context
        if "lm_head.weight" not in self.weights and not config.get("tie_word_embeddings"):
            raise ValueError(f"{folder} has no lm_head.weight, and does not tie it")
        heads = config["num_attention_heads"]
        self.depth = config.get("head_dim") or config["hidden_size"] // heads
        self.rotations = rotations(config, context, self.depth)
        self.layers = [
            {n.removeprefix(prefix): w for n, w in self.weights.items() if n.startswith(prefix)}
            for prefix in (f"model.layers.{n}." for n in range(config["num_hidden_layers"]))
        ]
        width = (config.get("num_key_value_heads") or heads) * self.depth
        self.caches = [Tensor.zeros(2, context, width).realize() for _ in self.layers]

    def rotate(self, x: Tensor, at: Any) -> Tensor:
        halves = x.reshape(x.shape[0], -1, 2, self.depth // 2)
        cos, sin = self.rotations[:, at : at + x.shape[0]]
        return halves * cos + halves.flip(2) * sin

    def split_heads(self, x: Tensor) -> Tensor:
        return x.reshape(1, x.shape[0], -1, self.depth).transpose(1, 2)

    @kopt.jit  # The weights are arguments, so a prompt's later layers replay its first.
    def layer(self, x: Tensor, weights: dict[str, Tensor], cache: Tensor, at: Any) -> Tensor:
        def linear(x: Tensor, name: str) -> Tensor:
            return x.linear(weights[f"{name}_proj.weight"].T, weights.get(f"{name}_proj.bias"))

        end, eps = at + x.shape[0], self.config["rms_norm_eps"]
        h = ops.rms_norm(x, weights["input_layernorm.weight"], eps)
        q, k = (self.rotate(linear(h, name), at) for name in ("self_attn.q", "self_attn.k"))
        cache[0, at:end].reshape(k.shape).assign(k)
        cache[1, at:end] = linear(h, "self_attn.v")
        seen = ops.attention(*map(self.split_heads, (q, *cache[:, :end])), causal=True)
        x = (x + linear(seen[0].transpose(0, 1).flatten(1), "self_attn.o")).contiguous()
        h = ops.rms_norm(x, weights["post_attention_layernorm.weight"], eps)
        gated = (linear(h, "mlp.gate").silu() * linear(h, "mlp.up")).contiguous()
        return x + linear(gated, "mlp.down")

    def read(self, tokens: Tensor, at: Any) -> Tensor:
        """Put tokens into the cache from position `at` on, and give their last states."""
        x = self.weights["model.embed_tokens.weight"][tokens].float().contiguous()
        for weights, cache in zip(self.layers, self.caches, strict=True):
            x = self.layer(x, weights, cache, at)
        return x

    @kopt.jit
    def step(self, token: Tensor, at: Any) -> Tensor:
        return self.logits(self.read(token, at))[0]

    def logits(self, x: Tensor) -> Tensor:
        head = self.weights.get("lm_head.weight", self.weights["model.embed_tokens.weight"])
        x = ops.rms_norm(x, self.weights["model.norm.weight"], self.config["rms_norm_eps"])
        return x @ head.T

    def generate(self, prompt: Sequence[int], temperature: float = 0.0) -> Iterator[int]:
        """The tokens that follow, until the cache is full."""
        if not 0 < len(prompt) <= self.context:
            raise ValueError(f"a prompt has 1 to {self.context} tokens, not {len(prompt)}")
        position, random = Variable("position", 0, self.context - 1), np.random.default_rng()
        # The last token takes the path of all later ones, so nothing compiles after it.
        *earlier, token = prompt
        if earlier:
            self.read(Tensor(earlier), position.bind(0))
        for at in range(len(earlier), self.context):
            scores = self.step(Tensor([token]), position.bind(at)).numpy()
            noise = temperature and temperature * random.gumbel(size=scores.shape)
            yield (token := int(np.argmax(scores + noise)))


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description="Continue a text with a Llama-style model.")
    parser.add_argument("prompt", nargs="?", default="The three laws of motion are")
    parser.add_argument("--model", default=DEFAULT_MODEL, help="a name on the hub, or a folder")
    parser.add_argument("--tokens", type=int, default=100, help="the most to generate")
    parser.add_argument("--temperature", type=float, default=0.0, help="0 takes the likeliest")
    options = parser.parse_args(arguments)
    try:
        folder, count = find_model(options.model), max(options.tokens, 0)
        tokenizer = Tokenizer.from_str((folder / "tokenizer.json").read_text("utf-8"))
        if not (prompt := tokenizer.encode(options.prompt).ids):
            raise ValueError("the prompt is empty")
        model, stream = Llama(folder, len(prompt) + count), DecodeStream(prompt, True)
        ends = end_tokens(folder)
        tokens = islice(model.generate(prompt, options.temperature), count)
        print(options.prompt, end="", flush=True)
        for token in takewhile(lambda token: token not in ends, tokens):
            print(stream.step(tokenizer, token) or "", end="", flush=True)
    except (OSError, ValueError) as error:
        parser.exit(1, f"error: {error}\n")
    print()


if __name__ == "__main__":
    main()

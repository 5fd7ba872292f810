"""A Llama-style language model on lazy tensors. It needs the extra `llama`.

python examples/llama.py "The capital of France is" ["Another prompt" ...]
    [--model NAME_OR_FOLDER_OR_GGUF] [--weights q8_0]
"""

# Intent's annotations are values, which pyright would read as types.
# pyright: reportInvalidTypeForm=false, reportGeneralTypeIssues=false

import argparse
import runpy
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from ml_dtypes import bfloat16
from tokenizers.decoders import DecodeStream

import kopt
from kopt import Tensor, intent, ops
from kopt.intent import language as I

FILES = runpy.run_path(str(Path(__file__).with_name("llama_files.py")))
find_model, read_tokenizer = FILES["find_model"], FILES["read_tokenizer"]

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
FORMATS = {"f32": np.float32, "bf16": bfloat16, "q8_0": "q8_0", "q4_0": "q4_0"}
PAGE = 16


@kopt.compile
@intent.kernel
def remember(
    rows: I.In[I.f32, (2, "B", "T", "H", "D")],
    positions: I.In[I.i64, ("B", "T")],
    table: I.In[I.i64, ("B", "L")],
    pages: I.InOut[I.f32, (2, "P", "H", PAGE, "D")],
) -> None:
    """Put keys and values where their sequence's table says."""
    for b, t in I.parallel((I.domain(0, table.shape[0]), I.domain(0, rows.shape[2]))):
        pages[:, table[b, positions[b, t] // PAGE], :, positions[b, t] % PAGE] = rows[:, b, t]


def converted(weight: Any, format: Any) -> Any:
    """As lazy tensors. Only a matrix is quantised."""
    if isinstance(weight, ops.Quantized):
        is_kept = format is None or format == weight.format
        return weight.map(Tensor) if is_kept else converted(weight.dequantize(), format)
    if not isinstance(format, str):
        return Tensor(weight, format)
    return ops.quantize(weight, format).map(Tensor) if weight.ndim == 2 else Tensor(weight)


class Llama:
    """It computes in f32. The weights stay as they are stored, unless `format` is set."""

    def __init__(self, path: Path, context: int = 2048, format: Any = None, batch: int = 1) -> None:
        """The cache has pages for `batch` sequences of `context` tokens."""
        self.config, weights, rates = FILES["read_model"](path)
        self.weights, self.context = {name: converted(x, format) for name, x in weights}, context
        self.depth, heads = 2 * len(rates), self.config["num_key_value_heads"]
        angles = np.arange(context, dtype=np.float32)[:, None, None, None] * rates
        turns = [np.cos(angles) * [[1], [1]], np.sin(angles) * [[-1], [1]]]
        self.rotations = Tensor(np.stack(turns) * self.config["rope_gain"], np.float32)
        self.layers = [
            {n.removeprefix(prefix): w for n, w in self.weights.items() if n.startswith(prefix)}
            for prefix in (f"model.layers.{n}." for n in range(self.config["num_hidden_layers"]))
        ]
        count = -(-context // PAGE)
        self.tables = np.arange(count * batch).reshape(count, batch).T
        shape = 2, count * batch, heads, PAGE, self.depth
        self.caches = [Tensor.zeros(*shape).realize() for _ in self.layers]

    def norm(self, x: Tensor, gain: Tensor) -> Tensor:
        return (
            x * (x.square().mean(-1, True) + self.config["rms_norm_eps"]).rsqrt() * gain
        ).contiguous()

    @kopt.jit  # The weights are arguments, so a prompt's later layers replay its first.
    def layer(self, x: Tensor, weights: dict[str, Any], pages: Tensor, places: Any) -> Tensor:
        """`x` has a row for each token of each sequence."""
        positions, table, lengths, (cos, sin) = places

        def linear(x: Tensor, name: str) -> Tensor:
            return ops.linear(x, weights[f"{name}_proj.weight"], weights.get(f"{name}_proj.bias"))

        def heads(x: Tensor, name: str, is_rotated: bool = True) -> Tensor:
            halves = linear(x, name).reshape(x.shape[0], -1, 2, self.depth // 2)
            halves = halves * cos + halves.flip(2) * sin if is_rotated else halves
            return halves.reshape(*positions.shape, -1, self.depth)

        h = self.norm(x, weights["input_layernorm.weight"])
        rows = heads(h, "self_attn.k").stack(heads(h, "self_attn.v", False))
        q = heads(h, "self_attn.q").realize(rows)
        remember(rows, positions, table, pages)
        seen = ops.paged_attention(q.transpose(1, 2), pages[0], pages[1], table, lengths)
        x = (x + linear(seen.transpose(1, 2).reshape(x.shape[0], -1), "self_attn.o")).contiguous()
        h = self.norm(x, weights["post_attention_layernorm.weight"])
        gated = (linear(h, "mlp.gate").silu() * linear(h, "mlp.up")).contiguous()
        return x + linear(gated, "mlp.down")

    def read(self, tokens: Tensor, positions: Tensor, table: Tensor) -> Tensor:
        """Put (sequences, tokens) into the cache, and give their last states."""
        embedding, flat = self.weights["model.embed_tokens.weight"], tokens.flatten()
        is_dense = isinstance(embedding, Tensor)
        x = embedding[flat].float() if is_dense else embedding.map(lambda x: x[flat]).dequantize()
        turns, lengths = self.rotations[:, positions.flatten()], positions[:, -1] + 1
        x.realize(turns, lengths)
        for weights, pages in zip(self.layers, self.caches, strict=True):
            x = self.layer(x, weights, pages, (positions, table, lengths, turns))
        return x

    def logits(self, x: Tensor) -> Tensor:
        head = self.weights.get("lm_head.weight", self.weights["model.embed_tokens.weight"])
        return ops.linear(self.norm(x, self.weights["model.norm.weight"]), head)

    @kopt.jit
    def step(self, tokens: Tensor, positions: Tensor, table: Tensor) -> Tensor:
        return self.logits(self.read(tokens, positions, table))

    def begin(self, tokens: Sequence[int], sequence: int = 0) -> Tensor:
        given = [tokens], [range(len(tokens))], self.tables[sequence : sequence + 1]
        return self.read(*(Tensor(np.array(each, np.int64)) for each in given))

    def generate_all(
        self, prompts: Sequence[Sequence[int]], temperature: float = 0.0
    ) -> Iterator[list[int]]:
        """The next token of each prompt, until the longest has filled its pages."""
        if not all(0 < len(each) <= self.context for each in prompts):
            raise ValueError(f"a prompt has 1 to {self.context} tokens")
        # The last token takes the path of all later ones, so nothing compiles after it.
        for number, prompt in enumerate(prompts):
            if prompt[1:]:
                self.begin(prompt[:-1], number)
        tokens, at = np.array([(each[-1], len(each) - 1) for each in prompts], np.int64).T
        table, random = Tensor(self.tables[: len(prompts)]), np.random.default_rng()
        for step in range(self.context - at.max()):
            scores = self.step(Tensor(tokens[:, None]), Tensor(at[:, None] + step), table).numpy()
            scores += temperature and temperature * random.gumbel(size=scores.shape)
            yield (tokens := scores.argmax(-1)).tolist()

    def generate(self, prompt: Sequence[int], temperature: float = 0.0) -> Iterator[int]:
        return (token for (token,) in self.generate_all([prompt], temperature))


def continue_texts(options: argparse.Namespace) -> None:
    """The first is shown as it grows, and the others once all have ended."""
    path, count = find_model(options.model), max(options.tokens, 0)
    if not options.temperature >= 0:
        raise ValueError("the temperature must be 0 or more")
    "".join(options.prompts).encode()  # Bytes that are no text get a message here.
    tokenizer, ends = read_tokenizer(find_model(options.tokenizer) if options.tokenizer else path)
    if not all(prompts := [tokenizer.encode(each).ids for each in options.prompts]):
        raise ValueError("the prompt is empty")
    model = Llama(path, max(map(len, prompts)) + count, FORMATS.get(options.weights), len(prompts))
    texts, streams = (
        list(options.prompts),
        {n: DecodeStream(x, True) for n, x in enumerate(prompts)},
    )
    print(texts[0], end="", flush=True)
    for tokens in islice(model.generate_all(prompts, options.temperature), count):
        streams = {n: stream for n, stream in streams.items() if tokens[n] not in ends}
        for number, stream in streams.items():
            texts[number] += (piece := stream.step(tokenizer, tokens[number]) or "")
            print("" if number else piece, end="", flush=True)
        if not streams:
            break
    print("", *texts[1:], sep="\n\n")


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description="Continue texts with a Llama-style model.")
    parser.add_argument("prompts", nargs="*", default=["The three laws of motion are"])
    parser.add_argument(
        "--model", default=DEFAULT_MODEL, help="a hub name, a folder or a GGUF file"
    )
    parser.add_argument("--tokenizer", help="another model's name or folder, to take its tokenizer")
    parser.add_argument("--weights", choices=FORMATS, type=str.lower, help="by default as stored")
    parser.add_argument("--tokens", type=int, default=100, help="the most to generate")
    parser.add_argument("--temperature", type=float, default=0.0, help="0 takes the likeliest")
    try:
        continue_texts(parser.parse_args(arguments))
    except (OSError, ValueError, MemoryError, kopt.Error) as error:
        parser.exit(1, f"error: {error}\n")


if __name__ == "__main__":
    main()

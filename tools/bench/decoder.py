"""`python -m kopt.tools.bench.decoder`: examples/llama.py beside `transformers`."""

from __future__ import annotations

import argparse
import json
import runpy
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tqdm import tqdm
from transformers import AutoModelForCausalLM

from kopt import Tensor
from kopt.runtime.settings import thread_count

Generate = Callable[[Sequence[int]], Iterator[int]]

EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "llama.py"
TEXT = "The history of science is the study of how our knowledge of the natural world grew. "
SHORT_PROMPT, TOLERANCE = 16, 1e-3
PAUSE_SECONDS = 0.25
"""Thread pools spin after a call, and would take the next contestant's cores."""


@torch.inference_mode()
def _generate(model: Any, prompt: Sequence[int]) -> Iterator[int]:
    """A bare greedy loop, which has less overhead than `model.generate`."""
    tokens, cache = torch.tensor([prompt]), None
    while True:
        output = model(tokens, cache=cache, use_cache=True, logits_to_keep=1)
        tokens, cache = output.logits.argmax(-1), output.cache
        yield int(tokens)


def _check_logits(ours: Any, peer: Any, prompt: Sequence[int]) -> float:
    with torch.inference_mode():
        expected = peer(torch.tensor([prompt])).logits[0].numpy()
    actual = ours.logits(ours.read(Tensor(prompt), 0)).numpy()
    np.testing.assert_allclose(actual, expected, rtol=0, atol=TOLERANCE)
    return float(np.abs(actual - expected).max())


def _seconds(generate: Generate, prompt: Sequence[int], count: int) -> tuple[float, float]:
    """Until the first token, and for `count` more."""
    time.sleep(PAUSE_SECONDS)
    start, tokens = time.perf_counter(), generate(prompt)
    next(tokens)
    first = time.perf_counter()
    list(islice(tokens, count))
    return first - start, time.perf_counter() - first


def _parse_arguments(arguments: Sequence[str] | None, default_model: str) -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m kopt.tools.bench.decoder")
    parser.add_argument("--model", default=default_model, help="a name on the hub, or a folder")
    parser.add_argument("--prompt", type=int, default=512, help="the long prompt's tokens")
    parser.add_argument("--tokens", type=int, default=50, help="the tokens to decode")
    parser.add_argument("--rounds", type=int, default=5, help="turns for each contestant")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the results here")
    options = parser.parse_args(arguments)
    if min(options.prompt, options.tokens, options.rounds) < 1:
        parser.error("the counts must be positive")
    return options


def _report(results: dict[str, Any]) -> None:
    rates = results["tokens_per_second"]
    peers = [row for name, row in rates.items() if name.startswith("transformers")]
    print(f"{results['model']}, {results['threads']} threads, computed in f32")
    print(f"Logits differ by {results['logit_error']:.1e} at most, and the tokens are the same.")
    print(f"{'tokens a second (over the best peer)':40}{'decoding':>18}{'prompt':>18}")
    for name, row in rates.items():
        cells = (
            f"{x:.1f} ({x / max(peer[task] for peer in peers):.2f}x)" for task, x in row.items()
        )
        print(f"{name:40}" + "".join(f"{cell:>18}" for cell in cells))


def main(arguments: Sequence[str] | None = None) -> None:
    if not EXAMPLE.exists():
        raise SystemExit("error: this benchmark needs examples/llama.py: run it from a checkout")
    example = runpy.run_path(str(EXAMPLE))
    options = _parse_arguments(arguments, example["DEFAULT_MODEL"])
    torch.set_num_threads(thread_count())
    folder = example["find_model"](options.model)
    text = example["Tokenizer"].from_file(str(folder / "tokenizer.json")).encode(TEXT).ids
    short, long = (np.resize(text, size).tolist() for size in (SHORT_PROMPT, options.prompt))
    context = max(len(short), len(long)) + options.tokens
    ours = {
        "kopt, weights in f32": example["Llama"](folder, context, np.float32),
        "kopt, weights as stored": example["Llama"](folder, context),
    }
    # Plain PyTorch: by default `transformers` would download compiled layers.
    plain = {"dtype": torch.float32, "use_kernels": False}
    load = partial(AutoModelForCausalLM.from_pretrained, folder, **plain)
    peers = {f"transformers, {name}": load(attn_implementation=name) for name in ("sdpa", "eager")}
    contestants: dict[str, Generate] = {name: model.generate for name, model in ours.items()}
    contestants |= {name: partial(_generate, model) for name, model in peers.items()}

    error = max(_check_logits(model, peers["transformers, sdpa"], long) for model in ours.values())
    for prompt, count in ((short, options.tokens + 1), (long, 1)):
        tokens = {name: tuple(islice(run(prompt), count)) for name, run in contestants.items()}
        if len(set(tokens.values())) > 1:
            raise SystemExit(f"error: the tokens differ: {tokens}")

    rates = {name: {"decoding": 0.0, "prompt": 0.0} for name in contestants}
    for _ in tqdm(range(options.rounds), unit="round", leave=False, disable=None):
        for name, generate in contestants.items():
            decoding = options.tokens / _seconds(generate, short, options.tokens)[1]
            reading = len(long) / _seconds(generate, long, 0)[0]
            rates[name]["decoding"] = max(rates[name]["decoding"], decoding)
            rates[name]["prompt"] = max(rates[name]["prompt"], reading)
    results = {"model": options.model, "threads": thread_count(), "logit_error": error}
    _report(results := results | {"tokens_per_second": rates})
    if options.json:
        options.json.parent.mkdir(parents=True, exist_ok=True)
        options.json.write_text(json.dumps(results, indent=2) + "\n")


if __name__ == "__main__":
    main()

"""`python -m kopt.tools.bench.decoder`: examples/llama.py beside llama.cpp or `transformers`."""

from __future__ import annotations

import argparse
import codecs
import json
import runpy
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import redirect_stdout
from functools import partial
from importlib import import_module
from itertools import islice
from math import exp, floor
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tqdm import tqdm
from transformers import AutoModelForCausalLM

from kopt.ops import Quantized
from kopt.runtime.settings import thread_count

from .measure import PAUSE_SECONDS, measure_limits

Generate = Callable[[Sequence[Sequence[int]]], Iterator[Any]]
Rates = dict[str, float]

EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "llama.py"
SHORT_PROMPT, SEQUENCES, TOLERANCE = 16, 8, 1e-3
PEER = "llama-batched-bench"
TASKS = "decoding", "prompt", f"{SEQUENCES} sequences"


def public_text() -> str:
    """The Zen of Python, by Tim Peters, which is in the public domain and in every Python."""
    with redirect_stdout(None):
        return codecs.decode(import_module("this").s, "rot13")


@torch.inference_mode()
def _generate(model: Any, prompts: Sequence[Sequence[int]]) -> Iterator[Any]:
    """A bare greedy loop, which has less overhead than `model.generate`."""
    tokens, cache = torch.tensor(prompts), None
    while True:
        output = model(tokens, cache=cache, use_cache=True, logits_to_keep=1)
        tokens, cache = output.logits.argmax(-1), output.cache
        yield tokens.flatten().tolist()


def _with_same_weights(ours: Any, folder: Path) -> Any:
    # Plain PyTorch: by default `transformers` would download compiled layers.
    peer = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32, use_kernels=False)
    own = peer.state_dict()
    for name, weight in ours.weights.items():
        if name in own:
            dense = weight.dequantize() if isinstance(weight, Quantized) else weight.float()
            own[name].copy_(torch.tensor(dense.numpy()))
    return peer


@torch.inference_mode()
def _checked_logits(ours: Any, peer: Any, text: list[int]) -> list[torch.Tensor]:
    """Ours and the peer's. It has the same weights, so no format needs more room than f32."""
    found = torch.tensor(ours.logits(ours.begin(text)).numpy())
    expected = peer(torch.tensor([text])).logits[0]
    if not (error := float((found - expected).abs().max())) <= TOLERANCE:
        raise SystemExit(f"error: the logits differ from transformers' by {error}")
    return [found, expected]


def _check(ours: Any, peer: Any, text: list[int], options: argparse.Namespace) -> None:
    """What will be timed gives the peer's logits and tokens."""
    _checked_logits(ours, peer, long := np.resize(text, options.prompt).tolist())
    short, count = [text[n : n + SHORT_PROMPT] for n in range(SEQUENCES)], options.tokens + 1
    for prompts, steps in (([long], 1), (short[:1], count), (short, count)):
        runs = ours.generate_all(prompts), _generate(peer, prompts)
        found, expected = (list(islice(run, steps)) for run in runs)
        if found != expected:
            raise SystemExit(f"error: the tokens are {found}, and {expected} in transformers")


def _perplexities(ours: Any, peer: Any, text: list[int]) -> list[float]:
    loss = partial(torch.nn.functional.cross_entropy, target=torch.tensor(text[1:]))
    return [exp(loss(each[:-1])) for each in _checked_logits(ours, peer, text)]


def _in_python(generate: Generate, text: list[int], options: argparse.Namespace) -> Rates:
    def seconds(length: int, sequences: int, count: int) -> tuple[float, float]:
        """Until the first token, and for `count` more."""
        time.sleep(PAUSE_SECONDS)
        start, tokens = (
            time.perf_counter(),
            generate([np.resize(text, length).tolist()] * sequences),
        )
        next(tokens)
        first = time.perf_counter()
        list(islice(tokens, count))
        return first - start, time.perf_counter() - first

    alone, together = (
        n * options.tokens / seconds(SHORT_PROMPT, n, options.tokens)[1] for n in (1, SEQUENCES)
    )
    reading = options.prompt / seconds(options.prompt, 1, 0)[0]
    return dict(zip(TASKS, (alone, reading, together), strict=True))


def _in_llama_cpp(file: Path, options: argparse.Namespace) -> Rates:
    def lines(prompt: int, tokens: int, sequences: str) -> list[dict[str, float]]:
        time.sleep(PAUSE_SECONDS)
        command = [PEER, "-m", file, "-t", thread_count(), "-npp", prompt, "-ntg", tokens]
        command += ["-npl", sequences, "--output-format", "jsonl"]
        done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
        if done.returncode:
            raise SystemExit(f"error: {PEER} failed:\n{done.stderr[-1000:]}")
        return [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]

    alone, together = lines(SHORT_PROMPT, options.tokens, f"1,{SEQUENCES}")
    reading = max(each["speed_pp"] for each in lines(options.prompt, 1, "1,1"))
    return dict(zip(TASKS, (alone["speed_tg"], reading, together["speed_tg"]), strict=True))


def _bytes_per_token(model: Any) -> int:
    """An embedding is read whole only if it is also the head."""
    weights = dict(model.weights)
    if "lm_head.weight" in weights:
        del weights["model.embed_tokens.weight"]
    fields = (x.fields if isinstance(x, Quantized) else [x] for x in weights.values())
    return sum(each.numel() * each.dtype.itemsize for some in fields for each in some)


def _measure(example: dict[str, Any], weights: str, options: argparse.Namespace) -> dict[str, Any]:
    folder, is_file = example["find_model"](options.model), weights not in example["FORMATS"]
    text = example["read_tokenizer"](folder)[0].encode(public_text()).ids
    context = max(options.prompt + 1, len(text), SHORT_PROMPT + options.tokens + 4)
    path, format = Path(weights) if is_file else folder, example["FORMATS"].get(weights)
    ours = example["Llama"](path, context, format, SEQUENCES)
    same = _with_same_weights(ours, folder)
    _check(ours, same, text, options)
    perplexity = _perplexities(ours, same, text)
    contestants = {"kopt": partial(_in_python, ours.generate_all, text, options)}
    if is_file:
        contestants["llama.cpp"] = partial(_in_llama_cpp, path, options)
    else:
        contestants["transformers"] = partial(_in_python, partial(_generate, same), text, options)
    contestants["kopt"]()
    rates, bandwidth = {name: dict.fromkeys(TASKS, 0.0) for name in contestants}, 0.0
    for _ in tqdm(range(options.rounds), unit="round", leave=False, disable=None):
        for name, run in contestants.items():
            rates[name] = {task: max(rate, rates[name][task]) for task, rate in run().items()}
        bandwidth = max(bandwidth, measure_limits(thread_count()).bytes)
    share = rates["kopt"]["decoding"] * _bytes_per_token(ours) / bandwidth
    return {"tokens_per_second": rates, "of_bandwidth": share, "perplexity": perplexity}


def _line(weights: str, row: dict[str, Any]) -> str:
    (_, ours), (peer, theirs) = row["tokens_per_second"].items()
    cells = [
        f"{floor(ours[x])}, {floor(theirs[x])}: {floor(100 * ours[x] / theirs[x]) / 100:.2f}x"
        for x in TASKS
    ]
    cells += [f"{floor(100 * row['of_bandwidth'])}%", "{:.3f}, {:.3f}".format(*row["perplexity"])]
    return f"| {' | '.join([Path(weights).name, peer, *cells])} |"


def _parse_arguments(arguments: Sequence[str] | None, example: Any) -> argparse.Namespace:
    parser, formats = (
        argparse.ArgumentParser("python -m kopt.tools.bench.decoder"),
        example["FORMATS"],
    )
    about = f"formats, timed beside transformers, or the model's GGUF files, beside {PEER}"
    parser.add_argument("weights", nargs="*", default=list(formats), help=about)
    parser.add_argument("--model", default=example["DEFAULT_MODEL"], help="a hub name, or a folder")
    parser.add_argument("--prompt", type=int, default=512, help="the long prompt's tokens")
    parser.add_argument("--tokens", type=int, default=64, help="the tokens to decode")
    parser.add_argument("--rounds", type=int, default=3, help="turns for each contestant")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the results here")
    options = parser.parse_args(arguments)
    if min(options.prompt, options.tokens, options.rounds) < 1:
        parser.error("the counts must be positive")
    for each in (each for each in options.weights if each not in formats):
        if not Path(each).is_file():
            parser.error(f"{each} is no file, and none of {', '.join(formats)}")
        if not shutil.which(PEER):
            parser.error(f"a file is timed beside llama.cpp's {PEER}, which is not on the PATH")
    return options


def main(arguments: Sequence[str] | None = None) -> None:
    if not EXAMPLE.exists():
        raise SystemExit("error: this benchmark needs examples/llama.py: run it from a checkout")
    example = runpy.run_path(str(EXAMPLE))
    options, results = _parse_arguments(arguments, example), dict[str, Any]()
    torch.set_num_threads(thread_count())
    print(f"{options.model}, {thread_count()} threads. Tokens a second: kopt's, the peer's.\n")
    print(f"| Weights | Peer | {' | '.join(TASKS)} | Of bandwidth | Perplexity |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for weights in options.weights:
        results[weights] = _measure(example, weights, options)
        print(_line(weights, results[weights]), flush=True)
    if options.json:
        options.json.parent.mkdir(parents=True, exist_ok=True)
        options.json.write_text(json.dumps(results, indent=2) + "\n")


if __name__ == "__main__":
    main()

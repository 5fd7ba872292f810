"""`python -m kopt.tools.bench.models`: torch's models under `torch.compile`, with each back end."""

from __future__ import annotations

import argparse
import os
import resource
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from typing import Any, NamedTuple

import numpy as np
import torch
import transformers

from kopt.runtime.settings import thread_count

from .measure import best_of_turn

Wrap = Callable[[Any], Any]
Call = Callable[[], torch.Tensor]
_ROUNDS, _NEW_TOKENS = 5, 32


def _encoding(batch: int, length: int, wrap: Wrap) -> Call:
    model = wrap(transformers.AutoModel.from_pretrained("sentence-transformers/all-MiniLM-L6-v2"))
    tokens = torch.randint(1000, 9000, (batch, length))
    return torch.no_grad()(lambda: model(tokens).last_hidden_state)


def _classifying(wrap: Wrap) -> Call:
    kind = transformers.AutoModelForImageClassification
    model, images = wrap(kind.from_pretrained("microsoft/resnet-50")), torch.randn(4, 3, 224, 224)
    return torch.no_grad()(lambda: model(images).logits)


def _llama_step(wrap: Wrap) -> Call:
    sizes: dict[str, Any] = {"hidden_size": 256, "intermediate_size": 688, "vocab_size": 4096}
    sizes |= {"num_hidden_layers": 2, "num_attention_heads": 4, "use_cache": False}
    model = transformers.LlamaForCausalLM(transformers.LlamaConfig(**sizes))
    forward, tokens = wrap(model), torch.randint(4096, (4, 256))
    parameters = list(model.parameters())
    return lambda: torch.autograd.grad(forward(tokens, labels=tokens).loss, parameters)[0]


def _capped_step(wrap: Wrap) -> Call:
    def attention(q: Any, k: Any, v: Any) -> Any:
        scores = (q @ k.mT / 8 / 30).tanh() * 30
        at = torch.arange(q.shape[-2])
        return scores.masked_fill(at > at[:, None], -torch.inf).softmax(-1) @ v

    *inputs, seed = (torch.randn(1, 8, 2048, 64, requires_grad=True) for _ in range(4))
    forward = wrap(attention)
    return lambda: torch.autograd.grad(forward(*inputs), inputs, seed)[1]


def _generating(name: str, wrap: Wrap) -> Call:
    model: Any = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    model.forward, prompt = wrap(model.forward), torch.randint(1000, 9000, (1, 32))
    options = {"cache_implementation": "static", "do_sample": False, "pad_token_id": 0}
    options |= {"min_new_tokens": _NEW_TOKENS, "max_new_tokens": _NEW_TOKENS}
    return lambda: model.generate(prompt, attention_mask=torch.ones_like(prompt), **options)


def _scoring(name: str, wrap: Wrap) -> Call:
    model = wrap(transformers.AutoModelForCausalLM.from_pretrained(name, use_cache=False))
    tokens = torch.randint(1000, 9000, (1, 128))
    return torch.no_grad()(lambda: model(tokens).logits)


ROWS: dict[str, Callable[[Wrap], Call]] = {
    "MiniLM, 1 x 16 tokens": partial(_encoding, 1, 16),
    "MiniLM, 8 x 128 tokens": partial(_encoding, 8, 128),
    "distilgpt2, 128 tokens": partial(_scoring, "distilbert/distilgpt2"),
    "SmolLM2, `generate`": partial(_generating, "HuggingFaceTB/SmolLM2-135M-Instruct"),
    "resnet-50, batch 4": _classifying,
    "Small Llama, forward and backward": _llama_step,
    "Naive soft-capped attention, forward and backward": _capped_step,
}


class Figures(NamedTuple):
    output: np.ndarray
    seconds: float
    first_seconds: float
    peak_megabytes: int


def _measure(row: str, backend: str | None) -> Figures:
    torch.set_num_threads(thread_count())
    torch.manual_seed(0)
    with tempfile.TemporaryDirectory() as cache:
        os.environ.update(KOPT_CACHE=cache, TORCHINDUCTOR_CACHE_DIR=cache)
        call = ROWS[row](partial(torch.compile, backend=backend) if backend else lambda x: x)
        start = time.perf_counter()
        output = call().numpy()
        first = time.perf_counter() - start
        seconds = min(best_of_turn(call) for _ in range(_ROUNDS))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    return Figures(output, seconds, first, peak)


def _in_a_new_process(row: str, backend: str | None) -> Figures:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_measure, row, backend).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-k", default="", metavar="WORD", help="only rows whose name holds it")
    word = parser.parse_args().k
    print("| Row | ms: kopt, eager, Inductor | Speed-up | First call, s | Peak MB |")
    for row in (each for each in ROWS if word in each):
        ours, eager, inductor = (_in_a_new_process(row, x) for x in ("kopt", None, "inductor"))
        for each in (ours, inductor):
            slack = 1e-4 * np.abs(eager.output).max()
            np.testing.assert_allclose(each.output, eager.output, rtol=1e-4, atol=slack)
        ratio = min(eager.seconds, inductor.seconds) / ours.seconds
        cells = [
            ", ".join(f"{1e3 * each.seconds:.1f}" for each in (ours, eager, inductor)),
            f"{int(100 * ratio) / 100:.2f}x",
            f"{ours.first_seconds:.0f}, {inductor.first_seconds:.0f}",
            ", ".join(str(each.peak_megabytes) for each in (ours, eager, inductor)),
        ]
        print(f"| {row} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()

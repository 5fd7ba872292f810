"""`python -m kopt.tools.bench.models`: torch's models under `torch.compile`, with each back end."""

from __future__ import annotations

import argparse
import os
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from typing import Any, NamedTuple

import numpy as np
import onnxruntime
import torch
import transformers
from huggingface_hub import hf_hub_download

from kopt.runtime.settings import thread_count

from .measure import best_of_turn
from .memory import peak_megabytes

Wrap = Callable[[Any], Any]
Call = Callable[[], torch.Tensor]
_ROUNDS, _NEW_TOKENS = 4, 32
_ONE_QUERY = "MiniLM, 1 x 16 tokens"


def _tokens(*shape: int) -> torch.Tensor:
    return torch.randint(1000, 9000, shape, generator=torch.Generator().manual_seed(0))


def _encoding(batch: int, length: int, wrap: Wrap) -> Call:
    model = wrap(transformers.AutoModel.from_pretrained("sentence-transformers/all-MiniLM-L6-v2"))
    tokens = _tokens(batch, length)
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
    model.forward, prompt = wrap(model.forward), _tokens(1, 32)
    options = {"cache_implementation": "static", "do_sample": False, "pad_token_id": 0}
    options |= {"min_new_tokens": _NEW_TOKENS, "max_new_tokens": _NEW_TOKENS}
    return lambda: model.generate(prompt, attention_mask=torch.ones_like(prompt), **options)


def _scoring(name: str, wrap: Wrap) -> Call:
    model = wrap(transformers.AutoModelForCausalLM.from_pretrained(name, use_cache=False))
    tokens = _tokens(1, 128)
    return torch.no_grad()(lambda: model(tokens).logits)


ROWS: dict[str, Callable[[Wrap], Call]] = {
    _ONE_QUERY: partial(_encoding, 1, 16),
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


def _timed(call: Call) -> Figures:
    start = time.perf_counter()
    output = call().numpy()
    first = time.perf_counter() - start
    seconds = min(best_of_turn(call) for _ in range(_ROUNDS))
    return Figures(output, seconds, first, peak_megabytes())


def _in_torch(row: str, backend: str | None, cache: str) -> Figures:
    torch.set_num_threads(thread_count())
    torch.manual_seed(0)
    os.environ.update(KOPT_CACHE=cache, TORCHINDUCTOR_CACHE_DIR=cache)
    wrap = partial(torch.compile, backend=backend) if backend else lambda x: x
    return _timed(ROWS[row](wrap))


def _in_onnx_runtime() -> Figures:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = thread_count()
    path = hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    session, tokens = onnxruntime.InferenceSession(path, options), _tokens(1, 16).numpy()
    inputs = {"attention_mask": tokens * 0 + 1, "token_type_ids": tokens * 0, "input_ids": tokens}
    return _timed(lambda: torch.from_numpy(session.run(None, inputs)[0]))


def _in_a_new_process(measure: Callable[..., Figures], *arguments: Any) -> Figures:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(measure, *arguments).result()


def _cold_and_warm(row: str, backend: str) -> list[Figures]:
    with tempfile.TemporaryDirectory() as cache:
        return [_in_a_new_process(_in_torch, row, backend, cache) for _ in range(2)]


def _cells(row: str) -> list[str]:
    ours, inductor = (_cold_and_warm(row, backend) for backend in ("kopt", "inductor"))
    eager = [_in_a_new_process(_in_torch, row, None, "") for _ in range(2)]
    onnx = [_in_a_new_process(_in_onnx_runtime) for _ in range(2 * (row == _ONE_QUERY))]
    for each in (*ours, *inductor, *onnx):
        slack = 1e-4 * np.abs(eager[0].output).max()
        np.testing.assert_allclose(each.output, eager[0].output, rtol=1e-4, atol=slack)
    own, *peers = (min(x.seconds for x in each) for each in (ours, eager, inductor, onnx) if each)
    ratios = [f"{int(100 * each / own) / 100:.2f}x" for each in (min(peers[:2]), *peers[2:])]
    return [
        ", ".join(f"{1e3 * each:.1f}" for each in (own, *peers)),
        "; ".join(ratios),
        *(
            f"{a.first_seconds:.1f}, {b.first_seconds:.1f}"
            for a, b in zip(ours, inductor, strict=True)
        ),
        ", ".join(str(each[1].peak_megabytes) for each in (ours, eager, inductor)),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-k", default="", metavar="WORD", help="only rows whose name holds it")
    word = parser.parse_args().k
    print(
        "| Row | ms: kopt, eager, Inductor | Speed-up | Cold start, s: kopt, Inductor "
        "| Warm start, s | Peak MB: kopt, eager, Inductor |\n|---|--:|--:|--:|--:|--:|"
    )
    for row in (each for each in ROWS if word in each):
        print(f"| {row} | {' | '.join(_cells(row))} |", flush=True)


if __name__ == "__main__":
    main()

"""`python -m kopt.tools.bench.programs`: what whole lazy programs cost to compile and to call."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from math import ceil
from statistics import median
from timeit import timeit
from typing import Any

import numpy as np
import torch

import kopt
from kopt import Tensor
from kopt.runtime.settings import thread_count

from .measure import PAUSE_SECONDS, best_of_turn
from .workload import normal

_WORDS, _PLACES, _WIDTH, _HEADS, _HIDDEN = 30522, 512, 384, 12, 1536
"""MiniLM's sizes."""
_SENTENCE, _ROUNDS = 12, 3


class Encoder:
    """BERT, with random weights, in the methods that torch's tensors and kopt's share."""

    def __init__(self, layers: int, tensor: Callable[[np.ndarray], Any]) -> None:
        random = np.random.default_rng(0)

        def weights(*shape: int) -> Any:
            return tensor(0.05 * random.standard_normal(shape, np.float32))

        square, up, down = (_WIDTH, _WIDTH), (_HIDDEN, _WIDTH), (_WIDTH, _HIDDEN)
        self.words, self.places = weights(_WORDS, _WIDTH), weights(_PLACES, _WIDTH)
        self.layers = [
            [(weights(*shape), weights(shape[0])) for shape in (*[square] * 4, up, down)]
            + [(1 + weights(_WIDTH), weights(_WIDTH)) for _ in range(2)]
            for _ in range(layers)
        ]

    @staticmethod
    def linear(x: Any, weight: Any, bias: Any) -> Any:
        return x @ weight.T + bias

    @staticmethod
    def norm(x: Any, gain: Any, bias: Any) -> Any:
        return x.layernorm() * gain + bias

    @staticmethod
    def attend(q: Any, k: Any, v: Any) -> Any:
        return (q @ k.transpose(-1, -2) / (_WIDTH // _HEADS) ** 0.5).softmax(-1) @ v

    @staticmethod
    def gelu(x: Any) -> Any:
        return x.gelu(approximate="none")

    def __call__(self, tokens: Any) -> Any:
        count = tokens.shape[0]
        x = self.words[tokens] + self.places[:count]
        for *projections, out, up, down, first, second in self.layers:
            heads = (self.linear(x, *each).reshape(1, count, _HEADS, -1) for each in projections)
            mixed = self.attend(*(each.transpose(1, 2) for each in heads)).transpose(1, 2)
            x = self.norm(x + self.linear(mixed.reshape(count, _WIDTH), *out), *first)
            x = self.norm(x + self.linear(self.gelu(self.linear(x, *up)), *down), *second)
        return x.mean(0)


class TorchEncoder(Encoder):
    """With torch's own operators, which are faster than the formulas."""

    linear = staticmethod(torch.nn.functional.linear)  # pyright: ignore
    attend = staticmethod(torch.nn.functional.scaled_dot_product_attention)  # pyright: ignore
    gelu = staticmethod(torch.nn.functional.gelu)  # pyright: ignore

    @staticmethod
    def norm(x: Any, gain: Any, bias: Any) -> Any:
        return torch.nn.functional.layer_norm(x, (_WIDTH,), gain, bias)


def _tokens(count: int) -> np.ndarray:
    return np.random.default_rng(count).integers(_WORDS, size=count)


def _caller(model: Any, tensor: Callable[[np.ndarray], Any]) -> Callable[[np.ndarray], np.ndarray]:
    return lambda tokens: model(tensor(tokens)).numpy()


def _in_turns(*contestants: Callable[[], Any]) -> list[float]:
    rounds = [list(map(best_of_turn, contestants)) for _ in range(_ROUNDS)]
    return list(map(min, zip(*rounds, strict=True)))


def _encoder_rows() -> Iterator[tuple[str, float, float]]:
    model, sentence = Encoder(6, Tensor), _tokens(_SENTENCE)
    plain, jitted = _caller(model, Tensor), _caller(kopt.jit(model), Tensor)
    peer = _caller(TorchEncoder(6, torch.from_numpy), torch.from_numpy)
    for tokens in (sentence, sentence, _tokens(_SENTENCE + 1), _tokens(_SENTENCE - 1)):
        for ours in (plain, jitted):
            np.testing.assert_allclose(ours(tokens), peer(tokens), 1e-4, 1e-4)
    *ours, theirs = _in_turns(*(partial(each, sentence) for each in (plain, jitted, peer)))
    yield "Encoder with no `jit`, over eager torch", ours[0], theirs
    yield "Encoder under `jit`, over eager torch", ours[1], theirs

    def at_new_lengths(run: Callable[[np.ndarray], np.ndarray]) -> float:
        time.sleep(PAUSE_SECONDS)
        run(sentence)
        lengths = (_SENTENCE + step for step in (-4, 4, -3, 3, -2, 2))
        return median(timeit(partial(run, _tokens(count)), number=1) for count in lengths)

    yield "The same, first call at a new length", at_new_lengths(jitted), at_new_lengths(peer)


def _depth_row() -> tuple[str, float, float]:
    calls = [partial(_caller(Encoder(n, Tensor), Tensor), _tokens(_SENTENCE)) for n in (50, 5)]
    return "50 layers with no `jit`, over 5", *_in_turns(*calls)  # pyright: ignore


def _realize_in_turn(count: int) -> float:
    tensors = [Tensor(np.full(16, number, np.float32)) for number in range(count)]
    start = time.perf_counter()
    for each in tensors:
        each += 1
    for each in tensors:
        each.realize()
    seconds = time.perf_counter() - start
    assert [each.tolist()[0] for each in tensors] == list(range(1, count + 1))
    return seconds


def _waiting_row() -> tuple[str, float, float]:
    many, few = (min(_realize_in_turn(count) for _ in range(9)) for count in (1000, 100))
    return "1,000 tensors with waiting writes, over 100", many, few


def _unrolled_seconds() -> float:
    a, b = normal("f32", (48, 256), (48, 256))
    start = time.perf_counter()
    gates, inputs, states = Tensor(a), Tensor(b), [Tensor.zeros(256)]
    for step in range(len(a)):
        states.append(gates[step] * states[-1] + inputs[step])
    Tensor.realize(*states[1:])
    seconds, expected = time.perf_counter() - start, 0
    for step, state in enumerate(states[1:]):
        expected = a[step] * expected + b[step]
        np.testing.assert_allclose(state.numpy(), expected, 1e-5, 1e-5)
    return seconds


def _encoder_seconds() -> float:
    run = _caller(Encoder(6, Tensor), Tensor)
    return timeit(partial(run, _tokens(_SENTENCE)), number=1)


_COLD = {
    "48 unrolled steps of `h = a*h + b`, with an output each": _unrolled_seconds,
    "The encoder": _encoder_seconds,
}


def _cold_seconds(name: str) -> float:
    """In a new process whose cache is empty."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", f"{__package__}.programs", name]
        return float(subprocess.check_output(command, env=os.environ | {"KOPT_CACHE": folder}))


def main() -> None:
    torch.set_num_threads(thread_count())
    print("| Warm | ms | Over, ms | Ratio |\n|---|--:|--:|--:|")
    for what, ours, other in (*_encoder_rows(), _depth_row(), _waiting_row()):
        ratio = ceil(100 * ours / other) / 100  # Lower is better.
        print(f"| {what} | {ours * 1e3:.3g} | {other * 1e3:.3g} | {ratio:.2f}x |")
    print("\n| Cold: compile and call | Seconds |\n|---|--:|")
    for name in _COLD:
        print(f"| {name} | {_cold_seconds(name):.2f} |")


if __name__ == "__main__":
    if sys.argv[1:]:
        print(_COLD[sys.argv[1]]())
    else:
        main()

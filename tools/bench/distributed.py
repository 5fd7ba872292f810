"""Attention on ranks of one thread each, beside one such process: time, and a rank's memory.

python -m kopt.tools.bench.distributed [--tokens N] [--ranks 2] [--memory-ranks 1 2 4]
"""

from __future__ import annotations

import argparse
import os
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from statistics import median
from typing import Any

import torch
import torch.distributed as dist
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.tensor import Shard, distribute_tensor
from torch.multiprocessing.spawn import spawn

from kopt import ops
from kopt.distributed import striped
from kopt.runtime import recycling

from .memory import bytes_beyond_results

_CASES = (
    ("no mask", False, Shard(2)),
    ("causal, Shard", True, Shard(2)),
    ("causal, striped", True, striped(2)),
)


def _whole(options: argparse.Namespace) -> list[torch.Tensor]:
    torch.manual_seed(0)
    return [torch.randn(1, options.heads, options.tokens, options.depth) for _ in range(3)]


def _split(tensors: Sequence[torch.Tensor], mesh: Any, placement: Any) -> list[Any]:
    return [distribute_tensor(x, mesh, [placement], src_data_rank=None) for x in tensors]


def _step(inputs: Sequence[Any], causal: bool, trains: bool) -> list[Any]:
    """The output, and any gradients."""
    leaves = [each.detach().requires_grad_(trains) for each in inputs]
    out = ops.attention(*leaves, causal=causal)
    return [out.detach(), *(torch.autograd.grad(out, leaves, leaves[0].detach()) if trains else ())]


def _seconds(run: Callable[[], object]) -> float:
    """Until the last rank is done."""
    dist.barrier()
    start = time.perf_counter()
    run()
    dist.barrier()
    return time.perf_counter() - start


def _times(mesh: Any, options: argparse.Namespace) -> None:
    is_first, whole = not dist.get_rank(), _whole(options)
    for trains in (False, True):
        for name, causal, placement in _CASES:
            alone = partial(_step, whole, causal, trains) if is_first else list
            shared = partial(_step, _split(whole, mesh, placement), causal, trains)
            found = [each.full_tensor() for each in shared()]
            if is_first:
                torch.testing.assert_close(found, alone(), rtol=1e-3, atol=1e-3)
            turns = [(_seconds(alone), _seconds(shared)) for _ in range(options.repeats)]
            one, many = map(median, zip(*turns, strict=True))
            if is_first:
                what = name + ", with gradients" * trains
                print(
                    f"| {what} | {1e3 * one:.1f} | {1e3 * many:.1f} | {many / one:.3f} |",
                    flush=True,
                )


def _memory(mesh: Any, options: argparse.Namespace) -> None:
    inputs, peaks = _split(_whole(options), mesh, striped(2)), list[int]()
    for trains in (False, True):
        (step := partial(_step, inputs, True, trains))()
        recycling._blocks.clear()  # Or the outputs of that call would serve this one.
        peaks.append(bytes_beyond_results(lambda step=step: step() and []))
    held = sum(each.to_local().nbytes for each in inputs)
    dist.all_reduce(most := torch.tensor([held, *peaks]), dist.ReduceOp.MAX)
    if not dist.get_rank():
        print(
            f"| {mesh.size()} | {' | '.join(f'{n / 1e6:.1f}' for n in most.tolist())} |", flush=True
        )


def _rank(rank: int, count: int, store: str, work: Callable[..., None], options: Any) -> None:
    torch.set_num_threads(1)
    dist.init_process_group("gloo", f"file://{store}/store", world_size=count, rank=rank)
    work(init_device_mesh("cpu", (count,)), options)
    dist.barrier()
    dist.destroy_process_group()


def _on_ranks(count: int, work: Callable[..., None], options: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory() as store:
        spawn(_rank, (count, store, work, options), count)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {
        "tokens": 16384,
        "heads": 4,
        "depth": 64,
        "ranks": 2,
        "repeats": 3,
    }.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--memory-ranks", type=int, nargs="*", default=[1, 2, 4])
    options = parser.parse_args()
    os.environ.update(KOPT_THREADS="1", GLOO_SOCKET_IFNAME="lo")
    print(f"Attention in f32: {options.tokens:,} tokens, {options.heads} heads of {options.depth}.")
    print(
        f"\n| | One process, ms | {options.ranks} ranks, ms | Ratio |\n|---|---|---|---|",
        flush=True,
    )
    _on_ranks(options.ranks, _times, options)
    print(
        "\nThe most MB on any rank, causal and striped. A peak is beyond the inputs, with results."
    )
    print("\n| Ranks | Inputs | Peak | Peak with gradients |\n|---|---|---|---|", flush=True)
    for count in options.memory_ranks:
        _on_ranks(count, _memory, options)


if __name__ == "__main__":
    main()

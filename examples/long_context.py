"""One sequence, split over processes: attention, a formula of your own, and a scan. It needs torch.

torchrun --nproc-per-node 2 examples/long_context.py [--tokens N] [--check] [--explain]

On several machines, run that on each, with torchrun's --nnodes, --node-rank and --master-addr.
"""

# Intent's annotations are values, which pyright would read as types.
# pyright: reportInvalidTypeForm=false, reportGeneralTypeIssues=false

import argparse
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
import torch.distributed as dist
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.tensor import DTensor, Shard

import kopt
from kopt import intent, ops
from kopt.distributed import striped
from kopt.intent import language as I

HEADS, DEPTH, STRIPES = 2, 64, 32
Heads = I.In[I.f32, ("B", "H", "T", "D")]


@intent.kernel
def sigmoid_attention(
    q: Heads, k: Heads, v: Heads, out: I.Out[I.f32, ("B", "H", "T", "D")]
) -> None:
    """Written for one process. Its ring, and the ring of its gradients, are derived."""
    B, H, T, _ = q.shape
    at = I.indices(I.domain(0, T))
    for b, h in I.parallel((I.domain(0, B), I.domain(0, H))):
        scores = I.matmul(q[b, h], k[b, h], transpose_rhs=True, acc_dtype=I.f32) * DEPTH**-0.5
        gates = I.select(at <= at[:, None], I.sigmoid(scores - I.log(I.cast(T, I.f32))), 0.0)
        out[b, h] = I.matmul(gates, v[b, h], acc_dtype=I.f32)


def random_inputs(mesh: Any, tokens: int, placement: Any) -> list[DTensor]:
    """Each rank draws its own part, so none ever holds the whole."""
    parts = (torch.randn(1, HEADS, tokens // mesh.size(), DEPTH) for _ in range(3))
    return [DTensor.from_local(each, mesh, [placement]) for each in parts]


def step(layer: Callable[..., Any], inputs: Sequence[Any]) -> list[Any]:
    """The output, and the gradients of half its sum of squares."""
    leaves = [each.detach().requires_grad_() for each in inputs]
    out = layer(*leaves)
    return [out.detach(), *torch.autograd.grad(out, leaves, out.detach())]


def largest_error(
    layer: Callable[..., Any], inputs: Sequence[Any], results: Sequence[Any]
) -> float:
    alone = step(layer, [each.full_tensor() for each in inputs])
    pairs = zip(results, alone, strict=True)
    return max(float((x.full_tensor() - y).abs().max() / y.abs().max()) for x, y in pairs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tokens", type=int, default=8192, help="rounded up to whole stripes")
    parser.add_argument("--check", action="store_true", help="gather, and compare with one process")
    parser.add_argument("--explain", action="store_true", help="print the formula's plan")
    options = parser.parse_args()

    dist.init_process_group("gloo")
    mesh, formula = (
        init_device_mesh("cpu", (dist.get_world_size(),)),
        kopt.compile(sigmoid_attention),
    )
    say = partial(print, flush=True) if dist.get_rank() == 0 else lambda _: None
    tokens = max(options.tokens, 1)
    tokens += -tokens % (STRIPES * mesh.size())
    torch.manual_seed(dist.get_rank())
    say(f"{tokens:,} tokens on {mesh.size()} ranks, forward and backward")
    # Stripes even out a causal mask. A scan needs each rank's tokens in one run.
    layers = {
        "causal attention": (partial(ops.attention, causal=True), striped(2, STRIPES)),
        "sigmoid attention": (formula, striped(2, STRIPES)),
        "linear attention": (lambda *qkv: ops.linear_attention(*qkv)[0], Shard(2)),
    }
    for name, (layer, placement) in layers.items():
        inputs = random_inputs(mesh, tokens, placement)
        step(layer, inputs)  # The first call compiles.
        dist.barrier()
        start, results = time.perf_counter(), step(layer, inputs)
        dist.barrier()
        line = f"{name:<18} {time.perf_counter() - start:7.3f} s"
        if options.check:
            line += f", off by {largest_error(layer, inputs, results):.1e} from one process"
        say(line)
        if options.explain and layer is formula:
            say(formula.explain(*(each.requires_grad_() for each in inputs)).text)
    dist.destroy_process_group()


if __name__ == "__main__":
    main()

"""Train a small language model whose attention PyTorch has no kernel for. It needs torch.

python examples/train.py [--text FILE] [--steps N] [--compare]
"""

# Intent's annotations are values, which pyright would read as types.
# pyright: reportInvalidTypeForm=false, reportGeneralTypeIssues=false

import argparse
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import torch
from torch import Tensor, nn
from tqdm import tqdm

import kopt
from kopt import intent, ops
from kopt.intent import language as I

BATCH, TOKENS, HEADS, DEPTH, LAYERS, BYTES = 8, 128, 4, 16, 2, 256
WIDTH = HEADS * DEPTH
Attention = Callable[[Tensor, Tensor, Tensor, Tensor], Tensor]
Loss = Callable[[Tensor, Tensor, Tensor], Tensor]


@intent.kernel
def fading_attention(
    q: I.In[I.f32, ("B", "H", "T", "D")],
    k: I.In[I.f32, ("B", "H", "T", "D")],
    v: I.In[I.f32, ("B", "H", "T", "D")],
    fading: I.In[I.f32, ("H",)],
    out: I.Out[I.f32, ("B", "H", "T", "D")],
) -> None:
    """Each key has a gate in place of a softmax, which closes with age at a learned rate.

    This is all that kopt is told. It derives the backward, and neither stores the T x T gates.
    """
    B, H, T, _ = q.shape
    at = I.indices(I.domain(0, T))
    for b, h in I.parallel((I.domain(0, B), I.domain(0, H))):
        scores = I.matmul(q[b, h], k[b, h], transpose_rhs=True, acc_dtype=I.f32)
        age = I.cast(at[:, None] - at, I.f32)
        gates = I.select(at <= at[:, None], I.sigmoid(scores - fading[h] * age), 0.0)
        mass = 1.0 + I.reduce.sum(gates, axis=1)
        out[b, h] = I.matmul(gates, v[b, h], acc_dtype=I.f32) / mass[:, None]


def attention_in_torch(q: Tensor, k: Tensor, v: Tensor, fading: Tensor) -> Tensor:
    at = torch.arange(q.shape[2])
    gates = torch.sigmoid(q @ k.mT - fading[:, None, None] * (at[:, None] - at)).tril()
    return gates @ v / (1 + gates.sum(-1, keepdim=True))


def loss_in_torch(x: Tensor, weight: Tensor, following: Tensor) -> Tensor:
    return nn.functional.cross_entropy((x @ weight.T).flatten(0, 1), following.flatten())


class Layer(nn.Module):
    def __init__(self, attention: Attention) -> None:
        super().__init__()
        self.attention = attention
        self.split = nn.Sequential(nn.RMSNorm(WIDTH), nn.Linear(WIDTH, 3 * WIDTH))
        self.log_fading = nn.Parameter(torch.linspace(-4, 0, HEADS))
        self.join = nn.Linear(WIDTH, WIDTH)
        self.think = nn.Sequential(
            nn.RMSNorm(WIDTH), nn.Linear(WIDTH, 4 * WIDTH), nn.GELU(), nn.Linear(4 * WIDTH, WIDTH)
        )

    def forward(self, x: Tensor) -> Tensor:
        q, k, v = self.split(x).unflatten(2, (3, HEADS, DEPTH)).permute(2, 0, 3, 1, 4)
        heads = self.attention(q * DEPTH**-0.5, k, v, self.log_fading.exp())
        x = x + self.join(heads.transpose(1, 2).flatten(2))
        return x + self.think(x)


def train(text: bytes, attention: Attention, loss_of: Loss) -> Iterator[float]:
    """The loss of each step. Every run has the same first weights and the same batches."""
    torch.manual_seed(0)
    layers = [Layer(attention) for _ in range(LAYERS)]
    model = nn.Sequential(nn.Embedding(BYTES, WIDTH), *layers, nn.RMSNorm(WIDTH))
    head = nn.Parameter(torch.randn(BYTES, WIDTH) * 0.02)
    optimiser = torch.optim.AdamW([*model.parameters(), head], lr=3e-3)
    passages = torch.tensor(list(text)).unfold(0, TOKENS + 1, 1)
    order = torch.Generator().manual_seed(0)
    while True:
        batch = passages[torch.randint(len(passages), (BATCH,), generator=order)]
        loss = loss_of(model(batch[:, :-1]), head, batch[:, 1:])
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        yield loss.item()


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description="Train a model to predict a text's next byte.")
    parser.add_argument(
        "--text", type=Path, default=Path(argparse.__file__), help="by default, some Python"
    )
    parser.add_argument("--steps", type=int, default=300)
    parser.add_argument("--compare", action="store_true", help="also train in eager torch")
    options = parser.parse_args(arguments)
    try:
        text = options.text.read_bytes()
    except OSError as error:
        parser.error(str(error))
    if len(text) <= TOKENS or options.steps < 1:
        parser.error(f"it takes a text of more than {TOKENS} bytes, and at least one step")
    runs = {"kopt": train(text, kopt.compile(fading_attention), ops.linear_cross_entropy)}
    if options.compare:
        runs["torch"] = train(text, attention_in_torch, loss_in_torch)
    steps = islice(zip(*runs.values(), strict=True), options.steps)
    for step, losses in enumerate(tqdm(steps, total=options.steps, leave=False, disable=None), 1):
        if step in (1, options.steps) or step % 25 == 0:
            each = (f"{loss:.4f} in {name}" for name, loss in zip(runs, losses, strict=True))
            tqdm.write(f"step {step:4}: loss {', '.join(each)}")


if __name__ == "__main__":
    main()

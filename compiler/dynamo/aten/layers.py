"""The fused ops that torch's transformer layers take in inference, as simpler ops."""

from __future__ import annotations

from math import inf

import torch
from torch import Tensor
from torch.nn import functional

_OF_KEYS = 1
"""The `mask_type` of a mask over (batch, keys). The other types broadcast as they are."""


def multi_head_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    width: int,
    heads: int,
    in_weight: Tensor,
    in_bias: Tensor,
    out_weight: Tensor,
    out_bias: Tensor,
    mask: Tensor | None = None,
    need_weights: bool = True,
    averages: bool = True,
    mask_type: int | None = None,
) -> tuple[Tensor, Tensor]:
    """As in eager mode, a mask of floats is no bias: it hides wherever it is not 0."""
    q, k, v = (
        functional.linear(*each).unflatten(-1, (heads, width // heads)).transpose(1, 2)
        for each in zip((query, key, value), in_weight.chunk(3), in_bias.chunk(3), strict=True)
    )
    scores = q @ k.mT * (width // heads) ** -0.5
    if mask is not None:
        hidden = mask[:, None, None] if mask_type == _OF_KEYS else mask
        scores = torch.where(hidden.bool(), -inf, scores)
    weights = scores.softmax(-1)
    out = functional.linear((weights @ v).transpose(1, 2).flatten(2), out_weight, out_bias)
    if not need_weights:
        return out, query.new_empty(0)
    return out, weights.mean(1) if averages else weights


def encoder_layer(
    x: Tensor,
    width: int,
    heads: int,
    in_weight: Tensor,
    in_bias: Tensor,
    out_weight: Tensor,
    out_bias: Tensor,
    use_gelu: bool,
    norm_first: bool,
    eps: float,
    first_scale: Tensor,
    first_shift: Tensor,
    second_scale: Tensor,
    second_shift: Tensor,
    up_weight: Tensor,
    up_bias: Tensor,
    down_weight: Tensor,
    down_bias: Tensor,
    mask: Tensor | None = None,
    mask_type: int | None = None,
) -> Tensor:
    def attend(x: Tensor) -> Tensor:
        given = (x, x, x, width, heads, in_weight, in_bias, out_weight, out_bias)
        return multi_head_attention(*given, mask, need_weights=False, mask_type=mask_type)[0]

    def feed_forward(x: Tensor) -> Tensor:
        activate = functional.gelu if use_gelu else functional.relu
        inner = activate(functional.linear(x, up_weight, up_bias))
        return functional.linear(inner, down_weight, down_bias)

    norms = (first_scale, first_shift), (second_scale, second_shift)
    for step, norm in zip((attend, feed_forward), norms, strict=True):
        if norm_first:
            x = x + step(functional.layer_norm(x, (width,), *norm, eps))
        else:
            x = functional.layer_norm(x + step(x), (width,), *norm, eps)
    return x

"""On a GPU torch traces SDPA as one of three ops. Each becomes the one that the table has."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from math import inf
from typing import Any

import torch
from torch._ops import OpOverload
from torch.fx.experimental.proxy_tensor import disable_proxy_modes_tracing
from torch.nn.functional import pad

from .table import aten


def _by_name(op: OpOverload, arguments: tuple[Any, ...], keywords: Any) -> dict[str, Any]:
    return (
        dict(zip((each.name for each in op._schema.arguments), arguments, strict=False)) | keywords
    )


def _options(op: OpOverload, given: dict[str, Any]) -> dict[str, Any]:
    query, bias, is_causal = given["query"], given.get("attn_bias"), given.get("is_causal", False)
    rows, columns = query.shape[2], given["key"].shape[2]
    # Unlike the others', flash's diagonal ends at the last query and key.
    if is_causal and "flash" in op.name() and rows != columns:
        bias, is_causal = query.new_full((rows, columns), -inf).triu(columns - rows + 1), False
    named = {"attn_mask": bias, "scale": given.get("scale")}
    return {"dropout_p": 0.0, "is_causal": is_causal, **named}


def _forward(op: OpOverload, *arguments: Any, **keywords: Any) -> Any:
    """Its other results keep their shapes, since the backward may be left to torch."""
    given = _by_name(op, arguments, keywords)
    if given.get("dropout_p"):
        return NotImplemented
    with disable_proxy_modes_tracing():
        _, sums, *rest = op(*arguments, **keywords)
    out, own = aten._scaled_dot_product_flash_attention_for_cpu(
        *arguments[:3], **_options(op, given)
    )
    if sums is not None and given.get("compute_log_sumexp", True):
        # torch's own backward reads the padding, and counts on its giving weights of 0.
        padded = pad(own, (0, sums.shape[2] - own.shape[2]), value=inf)
        sums = padded.reshape(sums.shape).contiguous()
    else:
        sums = _unset(sums)
    return out, sums, *map(_unset, rest)


def _unset(like: Any) -> Any:
    if not isinstance(like, torch.Tensor):
        return like
    return torch.empty(like.shape, dtype=like.dtype, device=like.device)


def _backward(op: OpOverload, *arguments: Any, **keywords: Any) -> Any:
    given = _by_name(op, arguments, keywords)
    if given["dropout_p"] or any(given.get("grad_input_mask", ())[3:]):
        return NotImplemented
    sums = given["logsumexp"].flatten(2)[:, :, : given["query"].shape[2]]
    gradients = aten._scaled_dot_product_flash_attention_for_cpu_backward(
        *arguments[:4], given["out"], sums, **_options(op, given)
    )
    return *gradients, *[None] * (len(op._schema.returns) - len(gradients))


DECOMPOSITIONS: dict[OpOverload, Callable[..., Any]] = {
    op: partial(rule, op)
    for kind in ("flash", "efficient", "cudnn")
    for rule, ending in ((_forward, ""), (_backward, "_backward"))
    for op in [getattr(aten, f"_scaled_dot_product_{kind}_attention{ending}").default]
}

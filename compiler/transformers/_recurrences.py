"""kopt's recurrences in the place of the ones that models have in PyTorch."""

from __future__ import annotations

import sys
from contextlib import ExitStack
from functools import partial
from typing import Any

import torch
from torch import Tensor

from .. import ops
from ..errors import Error
from ..torch.operators import define_operator

_NORM_EPSILON = 1e-6


def _tensors(*names: str, optional: tuple[str, ...]) -> list[tuple[str, str]]:
    return [*(("Tensor", name) for name in names), *(("Tensor?", name) for name in optional)]


def _with_state(like: Tensor, *shape: Any) -> tuple[Tensor, Tensor]:
    dtype = torch.promote_types(like.dtype, torch.float32)
    return like.new_empty(like.shape), like.new_empty(shape, dtype=dtype)


_delta_rule = define_operator(
    "kopt::gated_delta_rule",
    _tensors("q", "k", "v", "log_gate", "beta", optional=("state",)),
    2,
    ops.gated_delta_rule,
    lambda q, _, v, *__: _with_state(v, *q.shape[:2], q.shape[3], v.shape[3]),
)
_scan = define_operator(
    "kopt::selective_scan",
    [*_tensors("u", "delta", "A", "B", "C", optional=("D", "z", "bias")), ("bool", "softplus")],
    2,
    partial(ops.selective_scan, return_last_state=True),
    lambda u, _, A, *__: _with_state(u, *u.shape[:2], A.shape[1]),
)


def _refuse_packing(options: dict[str, Any]) -> None:
    if any(options.get(name) is not None for name in ("cu_seqlens", "seq_idx")):
        raise Error("kopt's recurrences do not support packed sequences: pad them")


def _gated_delta_rule(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    g: Tensor,
    beta: Tensor,
    *,
    initial_state: Tensor | None = None,
    output_final_state: bool = False,
    use_qk_l2norm_in_kernel: bool = False,
    **options: Any,
) -> tuple[Tensor, Tensor | None]:
    """The tokens come before the heads here, and each key may serve several heads of values."""
    _refuse_packing(options)
    wide = torch.promote_types(query.dtype, torch.float32)
    q, k, v = (x.to(wide) for x in (query, key, value))
    if use_qk_l2norm_in_kernel:
        q, k = (x * torch.rsqrt((x * x).sum(-1, keepdim=True) + _NORM_EPSILON) for x in (q, k))
    q = q * q.shape[-1] ** -0.5
    if (group := v.shape[2] // k.shape[2]) > 1:
        q, k = (x.repeat_interleave(group, dim=2) for x in (q, k))
    if query.is_cuda:  # Its tensor cores take them narrow.
        q, k, v = (x.to(query.dtype) for x in (q, k, v))
    out, state = _delta_rule(*(x.transpose(1, 2) for x in (q, k, v, g, beta)), initial_state)
    out = out.transpose(1, 2).to(query.dtype).contiguous()
    return out, state if output_final_state else None


def _selective_scan(
    u: Tensor,
    delta: Tensor,
    A: Tensor,
    B: Tensor,
    C: Tensor,
    D: Tensor | None = None,
    z: Tensor | None = None,
    delta_bias: Tensor | None = None,
    delta_softplus: bool = False,
    return_last_state: bool = False,
    **options: Any,
) -> Any:
    _refuse_packing(options)
    out, state = _scan(u, delta, A, B, C, D, z, delta_bias, delta_softplus)
    return (out, state) if return_last_state else out


_REPLACEMENTS = {
    "torch_chunk_gated_delta_rule": _gated_delta_rule,
    "torch_recurrent_gated_delta_rule": _gated_delta_rule,
    "mamba_selective_scan": _selective_scan,
}


def use_recurrences(model: Any) -> ExitStack:
    """Make a model's architecture run its gated delta rules and selective scans in kopt.

    That holds for every model of the architecture, until the result's `close`, or the end of its
    `with` block.
    """
    if not isinstance(model, torch.nn.Module):
        raise Error(f"use_recurrences takes a model, not {type(model).__name__}")
    homes = {type_.__module__ for layer in model.modules() for type_ in type(layer).__mro__}
    codes = [sys.modules[home] for home in sorted(homes) if home in sys.modules]
    found = [(code, name) for code in codes for name in _REPLACEMENTS if name in vars(code)]
    if not found:
        raise Error(f"{type(model).__name__} has no gated delta rule and no selective scan")
    undo = ExitStack()
    for code, name in found:
        undo.callback(setattr, code, name, getattr(code, name))
        setattr(code, name, _REPLACEMENTS[name])
    return undo

"""ATen's ops as formulas of lazy tensors. torch decomposes the others into these."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

import torch
from torch._decomp import core_aten_decompositions, get_decompositions
from torch.fx.experimental.proxy_tensor import disable_proxy_modes_tracing
from torch.fx.experimental.symbolic_shapes import statically_known_true

from . import elementwise, gpu_attention, layers, movement, products, reductions, windows
from .table import TABLE, aten

__all__ = [
    "TABLE",
    "decompositions",
    "elementwise",
    "movement",
    "products",
    "reductions",
    "windows",
]

_BEYOND_THE_CORE = """
    _log_softmax _softmax _native_batch_norm_legit _native_batch_norm_legit_functional
    _native_batch_norm_legit_no_training _batch_norm_with_update _batch_norm_no_update
    _batch_norm_with_update_functional batch_norm_backward native_batch_norm
    native_batch_norm_backward native_layer_norm_backward native_group_norm
    native_group_norm_backward elu hardtanh leaky_relu col2im grid_sampler_2d linalg_vector_norm
    reflection_pad1d reflection_pad2d reflection_pad3d replication_pad1d replication_pad2d
    replication_pad3d upsample_bilinear2d upsample_nearest1d upsample_nearest2d upsample_nearest3d
    upsample_bicubic2d arange lerp addmv dot mv max_unpool2d max_unpool3d empty_like var std
    floor_divide _foreach_add _foreach_mul
"""


def _dropout(x: torch.Tensor, p: float, train: bool | None) -> Any:
    """The mask is drawn as eager draws it. It needs no tensor, so it precedes the kernels."""
    if train is False or p in (0, 1):
        keeps = torch.full_like(x, train is False or not p, dtype=torch.bool)
        return x * keeps, keeps
    keeps = aten.bernoulli.p(torch.empty(x.shape, dtype=torch.bool, device=x.device), 1 - p)
    return x * (keeps.type_as(x) * (1 / (1 - p))), keeps


def _as_strided_scatter(
    x: torch.Tensor, part: torch.Tensor, shape: Any, strides: Any, offset: Any = None
) -> Any:
    """Only for a tensor that is all of its storage, since the positions count from that."""
    with disable_proxy_modes_tracing():
        is_whole = statically_known_true(x.untyped_storage().nbytes() == x.numel() * x.itemsize)
    if not is_whole or not x.is_contiguous():
        return NotImplemented
    at = x.new_full((), offset or 0, dtype=torch.int64)
    for size, stride in zip(shape, strides, strict=True):
        at = at.unsqueeze(-1) + torch.arange(size, device=x.device) * stride
    return x.view(-1).index_put((at.view(-1),), part.reshape(-1).to(x.dtype)).view(x.shape)


def _weight_norm_backward(
    seed: torch.Tensor, direction: torch.Tensor, length: torch.Tensor, norms: torch.Tensor, dim: int
) -> Any:
    unit, others = direction / norms, [axis for axis in range(direction.ndim) if axis != dim]
    along = (seed * unit).sum(others, keepdim=True) if others else seed * unit
    across = (seed - unit * along) * (length / norms)
    return across.to(direction.dtype), along.to(length.dtype)


@cache
def decompositions() -> dict[Any, Callable[..., Any]]:
    """An op in the table keeps its own formula. So SDPA and its backward stay a pair."""
    more = get_decompositions([getattr(aten, name) for name in _BEYOND_THE_CORE.split()])
    known = {**core_aten_decompositions(), **more}
    own = {
        op: decompose
        for op, decompose in known.items()
        if op not in TABLE and torch.Tag.nondeterministic_seeded not in getattr(op, "tags", ())
    }
    return own | {
        **gpu_attention.DECOMPOSITIONS,
        aten.native_dropout.default: _dropout,
        aten.as_strided_scatter.default: _as_strided_scatter,
        aten._weight_norm_interface_backward.default: _weight_norm_backward,
        aten._native_multi_head_attention.default: layers.multi_head_attention,
        aten._transformer_encoder_layer_fwd.default: layers.encoder_layer,
    }

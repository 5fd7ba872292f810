"""kopt's attention inside Hugging Face `transformers`."""

from __future__ import annotations

import inspect
import re
import sys
from functools import cache
from types import ModuleType
from typing import Any

import torch
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.masking_utils import sdpa_mask

from . import ops
from .errors import Error
from .torch.operators import define_operator

__all__ = ["register"]

_REFUSED = {
    "softcap": "a soft cap on the scores",
    "s_aux": "attention sinks",
    "sinks": "attention sinks",
    "indices": "keys chosen by index",
    "block_indices": "keys chosen by index",
    "head_mask": "a head mask",
}
_TEST_FOR_SDPA = re.compile(r"""(==|!=|\bin\b).*["']sdpa["']|["']sdpa["']\s*(==|!=|(not )?in\b)""")

_operator = define_operator(
    "kopt::attention",
    [
        *(("Tensor", "query"), ("Tensor", "key"), ("Tensor", "value")),
        *(("Tensor?", "mask"), ("float?", "scale"), ("bool", "causal")),
    ],
    1,
    lambda q, k, v, mask, scale, causal: ops.attention(
        q, k, v, mask=mask, scale=scale, causal=causal
    ),
    lambda q, k, v, *_: q.new_empty((*q.shape[:3], v.shape[3])),
)


def _refusal(what: str) -> Error:
    return Error(f'kopt\'s attention does not support {what}: use attn_implementation="eager"')


def _check(module: Any, mask: Any, dropout: float, options: dict[str, Any]) -> None:
    if dropout:
        raise Error("kopt's attention has no dropout: call model.eval()")
    _check_model(config := getattr(module, "config", None))
    asked = getattr(config, "output_attentions", False)
    if options.get("output_attentions", asked):
        raise _refusal("output_attentions, since it never stores the weights")
    for name, what in _REFUSED.items():
        if options.get(name) is not None:
            raise _refusal(what)
    if mask is None and (ends := options.get("cu_seq_lens_q")) is not None and len(ends) > 2:
        raise _refusal("packed sequences without a mask")


def _attention(
    module: Any,
    query: Any,
    key: Any,
    value: Any,
    attention_mask: Any,
    dropout: float = 0.0,
    scaling: float | None = None,
    is_causal: bool | None = None,
    position_bias: Any = None,
    **options: Any,
) -> tuple[Any, None]:
    """As with `sdpa`, a mask holds the padding, the causal order and the window, if it is given."""
    _check(module, mask := attention_mask, dropout, options)
    is_causal = getattr(module, "is_causal", True) if is_causal is None else is_causal
    count, causal = query.shape[2], False
    if is_causal and mask is None and count > 1:
        # The first query goes with the first key, and the rest of a static cache is empty.
        if key.shape[2] < count:
            raise _refusal("a causal order with more queries than keys")
        key, value, causal = key[:, :, :count], value[:, :, :count], True
    if mask is not None:
        mask = mask[..., : key.shape[2]]
    if position_bias is not None:
        bias = position_bias[..., : key.shape[2]]
        is_boolean = mask is not None and mask.dtype == torch.bool
        mask = bias.where(mask, -torch.inf) if is_boolean else bias if mask is None else bias + mask
    if mask is not None:
        mask = mask.expand(*mask.shape[:-1], key.shape[2])
    # Learned queries may have a batch of 1, and autocast leaves rotated ones wider than values.
    batch = torch.broadcast_shapes(query.shape[:1], key.shape[:1])
    inputs = (x.to(value.dtype).expand(*batch, -1, -1, -1) for x in (query, key, value))
    return _operator(*inputs, mask, scaling, causal).transpose(1, 2).contiguous(), None


def _model_code(config_module: str) -> ModuleType | None:
    name = config_module.replace(".configuration_", ".modeling_")
    return sys.modules.get(name) if name != config_module else None


@torch.compiler.assume_constant_result
def _has_own_attention(config_module: str, config_name: str) -> bool:
    """A model that calls no registered attention, or cannot use `sdpa`, may misread its masks."""
    return _lacks_sdpa(_model_code(config_module), config_name)


@cache
def _lacks_sdpa(code: ModuleType | None, config_name: str) -> bool:
    """One file may hold several towers, of which only some can use it."""
    names = vars(code) if code else {}
    models = [x for x in names.values() if isinstance(x, type) and hasattr(x, "_supports_sdpa")]
    own = [x for x in models if getattr(x.config_class, "__name__", None) == config_name] or models
    return bool(own) and not (
        any(model._supports_sdpa for model in own) and "ALL_ATTENTION_FUNCTIONS" in names
    )


def _check_model(config: Any) -> None:
    if _has_own_attention(type(config).__module__, type(config).__name__):
        raise _refusal(f"{config.model_type} models")


@torch.compiler.assume_constant_result
def _needs_every_mask(config_module: str) -> bool:
    """A model that asks whether its attention is `sdpa` expects no other to leave a mask out."""
    return _may_test_for_sdpa(_model_code(config_module))


@cache
def _may_test_for_sdpa(code: ModuleType | None) -> bool:
    try:
        return code is None or bool(_TEST_FOR_SDPA.search(inspect.getsource(code)))
    except (OSError, TypeError):
        return True


def _mask(*arguments: Any, config: Any = None, **options: Any) -> Any:
    _check_model(config)
    if _needs_every_mask(type(config).__module__):
        options |= {"allow_is_causal_skip": False, "allow_is_bidirectional_skip": False}
    return sdpa_mask(*arguments, config=config, **options)


def register() -> None:
    """Make `attn_implementation="kopt"` work, for inference."""
    AttentionInterface.register("kopt", _attention)
    AttentionMaskInterface.register("kopt", _mask)

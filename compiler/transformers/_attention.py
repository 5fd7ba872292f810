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

from .. import ops
from ..errors import Error
from ..torch.operators import define_operator

_REFUSED = {
    "indices": "keys chosen by index",
    "block_indices": "keys chosen by index",
    "head_mask": "a head mask",
}
_TEST_FOR_SDPA = re.compile(r"""(==|!=|\bin\b).*["']sdpa["']|["']sdpa["']\s*(==|!=|(not )?in\b)""")
_OPTIONS = {
    "mask": "Tensor?",
    "scale": "float?",
    "causal": "bool",
    "softcap": "float?",
    "sinks": "Tensor?",
    "dropout": "float",
    "seed": "Tensor?",
}

_operator = define_operator(
    "kopt::attention",
    [
        *(("Tensor", "query"), ("Tensor", "key"), ("Tensor", "value")),
        *((kind, name) for name, kind in _OPTIONS.items()),
    ],
    1,
    lambda q, k, v, *options: ops.attention(q, k, v, **dict(zip(_OPTIONS, options, strict=True))),
    lambda q, k, v, *_: q.new_empty((*q.shape[:3], v.shape[3])),
)


def _refusal(what: str) -> Error:
    return Error(f'kopt\'s attention does not support {what}: use attn_implementation="eager"')


def _check(module: Any, options: dict[str, Any]) -> None:
    _check_model(config := getattr(module, "config", None))
    asked = getattr(config, "output_attentions", False)
    if options.get("output_attentions", asked):
        raise _refusal("output_attentions, since it never stores the weights")
    for name, what in _REFUSED.items():
        if options.get(name) is not None:
            raise _refusal(what)


def _sequence_numbers(ends: Any, tokens: Any) -> Any:
    """Of (batch, 1, length). `ends` counts through all the rows of the batch."""
    batch, _, length, _ = tokens.shape
    at = torch.arange(batch * length, device=tokens.device).view(batch, 1, length)
    return torch.bucketize(at, ends.to(at), right=True)


def _within_sequences(query: Any, key: Any, is_causal: bool, options: dict[str, Any]) -> Any:
    """Which keys are in each query's own sequence, or None if the sequences are not packed."""
    ends, key_ends = options.get("cu_seq_lens_q"), options.get("cu_seq_lens_k")
    if ends is None or len(ends) <= 2:
        return None
    if query.shape[2] != key.shape[2] and (is_causal or key_ends is None):
        raise _refusal("packed sequences with a cache, or without cu_seq_lens_k")
    of_keys = _sequence_numbers(ends if key_ends is None else key_ends, key)
    return _sequence_numbers(ends, query)[..., None] == of_keys[..., None, :]


def _both(first: Any, second: Any) -> Any:
    """Each is a mask of bool, a bias or None."""
    if first is None or second is None:
        return second if first is None else first
    if first.dtype == torch.bool:
        return first & second if second.dtype == torch.bool else _both(second, first)
    return first.where(second, -torch.inf) if second.dtype == torch.bool else first + second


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
    softcap: float | None = None,
    s_aux: Any = None,
    **options: Any,
) -> tuple[Any, None]:
    """As with `sdpa`, a mask holds the padding, the causal order and the window, if it is given."""
    _check(module, options)
    is_causal = getattr(module, "is_causal", True) if is_causal is None else is_causal
    mask, count, causal = attention_mask, query.shape[2], False
    if is_causal and mask is None and count > 1:
        # The first query goes with the first key, and the rest of a static cache is empty.
        if key.shape[2] < count:
            raise _refusal("a causal order with more queries than keys")
        key, value, causal = key[:, :, :count], value[:, :, :count], True
    mask, bias = (x if x is None else x[..., : key.shape[2]] for x in (mask, position_bias))
    mask = _both(_both(mask, _within_sequences(query, key, bool(is_causal), options)), bias)
    if mask is not None:
        mask = mask.expand(*mask.shape[:-1], key.shape[2])
    # Learned queries may have a batch of 1, and autocast leaves rotated ones wider than values.
    batch = torch.broadcast_shapes(query.shape[:1], key.shape[:1])
    inputs = (x.to(value.dtype).expand(*batch, -1, -1, -1) for x in (query, key, value))
    # Drawn out here, the seed is part of a compiled graph, and the operator is a pure function.
    seed = torch.randint(2**62, (), device=query.device) if dropout else None
    sinks = options.get("sinks") if s_aux is None else s_aux
    out = _operator(*inputs, mask, scaling, causal, softcap, sinks, dropout, seed)
    return out.transpose(1, 2).contiguous(), None


def _model_code(config_module: str) -> ModuleType | None:
    name = config_module.replace(".configuration_", ".modeling_")
    return sys.modules.get(name) if name != config_module else None


@torch.compiler.assume_constant_result
def _has_own_attention(config_module: str, config_name: str) -> bool:
    """A model that calls no registered attention, or only eager ones, may misread its masks."""
    return _is_only_eager(_model_code(config_module), config_name)


def _takes_others(model: Any) -> bool:
    """One with a soft cap or sinks cannot use `sdpa`, but hands those to `flex_attention`."""
    return model._supports_sdpa or (model._supports_flex_attn and model._supports_attention_backend)


@cache
def _is_only_eager(code: ModuleType | None, config_name: str) -> bool:
    """One file may hold several towers, which differ in this."""
    names = vars(code) if code else {}
    models = [x for x in names.values() if isinstance(x, type) and hasattr(x, "_supports_sdpa")]
    own = [x for x in models if getattr(x.config_class, "__name__", None) == config_name] or models
    return bool(own) and not (any(map(_takes_others, own)) and "ALL_ATTENTION_FUNCTIONS" in names)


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
    """Make `attn_implementation="kopt"` work."""
    AttentionInterface.register("kopt", _attention)
    AttentionMaskInterface.register("kopt", _mask)

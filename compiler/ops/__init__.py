"""Ready-made kernels, written in the frontends like any user's.

They take NumPy arrays, torch tensors or lazy tensors of f16, bf16, f32 or f64, and give the same
kind back.
"""

from . import _attention, _cross_entropy, _linear_attention, _norms, _paged_attention, _recurrences
from ._calling import public
from ._linear import linear
from ._quantized import Quantized, quantize

attention = public(_attention.attention, _attention.shapes)
gated_delta_rule = public(_recurrences.gated_delta_rule, _recurrences.gated_shapes)
gated_linear_attention = public(_recurrences.gated_linear_attention, _recurrences.gated_shapes)
layer_norm = public(_norms.layer_norm, lambda x, *_, **__: [x.shape])
linear_attention = public(_linear_attention.linear_attention, _linear_attention.shapes)
linear_cross_entropy = public(_cross_entropy.linear_cross_entropy, _cross_entropy.shapes)
paged_attention = public(_paged_attention.paged_attention)
rms_norm = public(_norms.rms_norm, lambda x, *_, **__: [x.shape])
selective_scan = public(_recurrences.selective_scan)
softmax = public(_norms.softmax, lambda x, *_, **__: [x.shape])

__all__ = [
    "Quantized",
    "attention",
    "gated_delta_rule",
    "gated_linear_attention",
    "layer_norm",
    "linear",
    "linear_attention",
    "linear_cross_entropy",
    "paged_attention",
    "quantize",
    "rms_norm",
    "selective_scan",
    "softmax",
]

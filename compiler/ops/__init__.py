"""Ready-made kernels, written in the frontends like any user's.

They take NumPy arrays, torch tensors or lazy tensors of f16, bf16, f32 or f64, and give the same
kind back.
"""

from . import _attention, _cross_entropy, _linear_attention, _norms
from ._calling import public

attention = public(_attention.attention, _attention.shapes)
layer_norm = public(_norms.layer_norm, lambda x, *_, **__: [x.shape])
linear_attention = public(_linear_attention.linear_attention, _linear_attention.shapes)
linear_cross_entropy = public(_cross_entropy.linear_cross_entropy, _cross_entropy.shapes)
rms_norm = public(_norms.rms_norm, lambda x, *_, **__: [x.shape])
softmax = public(_norms.softmax, lambda x, *_, **__: [x.shape])

__all__ = [
    "attention",
    "layer_norm",
    "linear_attention",
    "linear_cross_entropy",
    "rms_norm",
    "softmax",
]

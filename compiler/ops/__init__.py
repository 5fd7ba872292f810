"""Ready-made kernels, written in the frontends like any user's.

They take NumPy arrays, torch tensors or lazy tensors of f16, bf16, f32 or f64, and give the same
kind back.
"""

from . import _attention, _linear_attention, _norms
from ._calling import public

attention = public(_attention.attention, _attention.shapes)
linear_attention = public(_linear_attention.linear_attention, _linear_attention.shapes)
rms_norm = public(_norms.rms_norm, lambda x, *_, **__: [x.shape])
softmax = public(_norms.softmax, lambda x, *_, **__: [x.shape])

__all__ = ["attention", "linear_attention", "rms_norm", "softmax"]

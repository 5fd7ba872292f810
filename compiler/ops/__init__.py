"""Ready-made kernels, written in the frontends like any user's.

They take NumPy arrays or torch tensors of f16, bf16, f32 or f64, and give the same kind back.
"""

from ._attention import attention
from ._linear_attention import linear_attention
from ._norms import rms_norm, softmax

__all__ = ["attention", "linear_attention", "rms_norm", "softmax"]

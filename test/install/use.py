"""The main job, with only the base install."""

from importlib.util import find_spec
from pathlib import Path

import numpy as np

import kopt
from kopt import Component as i
from kopt import I

assert "site-packages" in kopt.__file__
assert Path(kopt.__file__).with_name("py.typed").exists()
assert not find_spec("torch") and not find_spec("triton")

softmax = (I & ">ij~i") >> "ij-i~ij" >> "^ij~ij" >> (I & "+ij~i") >> "ij/i~ij"
attention = i("ik*jk~ijk") >> "+ijk~ij" >> softmax >> "ij*je~ije" >> "+ije~ie"
q, k, v = np.random.default_rng(0).standard_normal((3, 300, 16), np.float32)
weights = np.exp(q.astype(float) @ k.T)
expected = weights / weights.sum(1, keepdims=True) @ v

kernel = kopt.compile(attention, "c")
np.testing.assert_allclose(kernel(q, k, v), expected, atol=1e-4)
assert "1 kernel" in kernel.explain(q, k, v).html
ready_made = kopt.ops.attention(q[None, None], k[None, None], v[None, None], scale=1.0)
np.testing.assert_allclose(ready_made[0, 0], expected, atol=1e-4)
np.testing.assert_allclose(kopt.compile(attention, "numpy")(q, k, v), expected, atol=1e-4)

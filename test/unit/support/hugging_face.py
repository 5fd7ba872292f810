"""`transformers`, which needs Python 3.11. Import this before anything else that imports it."""

import sys
from functools import partial

import pytest

# It would take this folder's kernels.py for the package of that name, and remembers the answer.
with pytest.MonkeyPatch.context() as patch:
    patch.setitem(sys.modules, "kernels", None)
    transformers = pytest.importorskip("transformers")
    assert not transformers.utils.is_kernels_available()

AutoConfig, AutoModel = transformers.AutoConfig, transformers.AutoModel
AutoModelForCausalLM = transformers.AutoModelForCausalLM
load_model = partial(AutoModelForCausalLM.from_pretrained, use_kernels=False)

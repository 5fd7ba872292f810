"""What the reference evaluator refuses. The other tests compare the targets with it."""

from unittest.mock import patch

import numpy as np
import pytest

import kopt
from kopt.targets.devices import DeviceArray


@patch.object(DeviceArray, "__abstractmethods__", frozenset())
def test_a_tensor_on_a_device_is_refused():
    tensor = DeviceArray(None, (3,), (4,), np.dtype(np.float32))
    with pytest.raises(kopt.Error, match="move the inputs to the CPU"):
        kopt.reference.evaluate(kopt.Component("-i~i"), tensor)

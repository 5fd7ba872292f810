"""The 8-bit floats, by the names that `kopt.unsigned` gives them. The IR has only their codes."""

import ml_dtypes
import numpy as np

FLOAT8S = {"f8e4m3fn": np.dtype(ml_dtypes.float8_e4m3fn), "f8e5m2": np.dtype(ml_dtypes.float8_e5m2)}
ENCODINGS = {dtype: name for name, dtype in FLOAT8S.items()}

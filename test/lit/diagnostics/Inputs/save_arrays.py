import ml_dtypes
import numpy as np

np.save("x.npy", np.array([1, 2, 3], np.float32))
np.save("half.npy", np.array([4, 8], ml_dtypes.bfloat16))
np.save("ten.npy", np.float32(10))
np.save("at.npy", np.array([2, 0, 1], np.int32))
np.save("longer.npy", np.zeros(4, np.int32))

"""Running lazy tensors. The public names are `kopt.Tensor`, `Variable`, `dtypes` and `jit`."""

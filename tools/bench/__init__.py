"""The benchmark: kopt beside NumPy, torch and `torch.compile`."""

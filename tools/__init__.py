"""The `kopt` driver and the benchmark."""

"""Lazy tensors: expressions and writes are recorded, and run when a value is needed."""

"""Intent kernels: Python functions that are compiled from their syntax tree, and never run."""

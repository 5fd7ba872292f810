"""NumPy's einsum, in which an upper-case letter marks a tensor as block-sparse along it."""

"""How large a program may be, in any frontend. docs/reference/api.md lists the narrower limits."""

MAX_RANK = 32
MAX_EXTENT = 2**48
MAX_NESTING = 64
MAX_OPS = 50_000
MAX_CHARACTERS = 2**24
"""Of IR as text, which is measured so because lowering multiplies its ops."""
MAX_TENSORS = 1024
"""The arguments of a function, and likewise its results."""

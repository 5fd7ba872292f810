"""Einsum strings as written: `syntax` parses, `rules` checks, and `ops` is the dialect.

Only `ops` imports xDSL, so building a program does not pay for that import.
"""

"""Einsum strings and the combinators that wire them into programs."""

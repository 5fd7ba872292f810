"""Differential testing: random programs on every target, against the evaluator and NumPy.

The programs come from the `random_*.py` files beside this folder. See `make fuzz ARGS=--help`.
"""
